#include "formats/simgrid/options.h"

#include <algorithm>
#include <array>

#include "core/error.h"
#include "core/text.h"
#include "core/units.h"
#include "formats/simgrid/quantities.h"

namespace ringside::simgrid {
namespace {

// SimGrid 3.32's defaults.
constexpr std::string_view smpi_latency_factors =
    "0:2.01467;257:1.95341;732:1.9503;1426:1.61075;3484:1.88101;5776:2.18796;9376:2.59299;15424:3.48845;65472:11.6436";
constexpr std::string_view smpi_bandwidth_factors =
    "0:0.812084;257:0.338112;732:0.341987;1426:0.608902;3484:0.77493;5776:1.08739;9376:0.58729;15424:0.697866;"
    "65472:0.940694";

// These concern SimGrid's own workings, its output, or programs that really run.
constexpr auto idle_option_families =
    std::to_array<std::string_view>({"contexts/", "debug/", "tracing", "exception/", "disk/", "bmf/", "ns3/"});
constexpr std::string_view idle_options =
    "cpu/maxmin-selective-update cpu/optim maxmin/precision network/maxmin-selective-update network/optim path "
    "smpi/auto-shared-malloc-thresh smpi/cpu-threshold smpi/display-allocs smpi/display-timing smpi/errors-are-fatal "
    "smpi/host-speed smpi/ib-penalty-factors smpi/keep-temps smpi/list-leaks smpi/map smpi/pedantic "
    "smpi/privatization smpi/privatize-libs smpi/running-power smpi/shared-malloc smpi/shared-malloc-blocksize "
    "smpi/shared-malloc-hugepage smpi/tmpdir smpi/trace-call-location smpi/trace-call-use-absolute-path smpi/wtime";

/// Options that would change the time in ways that aren't modelled, with the values that change nothing.
constexpr auto fixed_options = std::to_array<std::pair<std::string_view, std::string_view>>({
    {"cpu/model", "Cas01"},
    {"cpu/solver", "maxmin"},
    {"host/model", "default compound"},
    {"maxmin/concurrency-limit", "-1"},
    {"network/solver", "maxmin"},
    {"plugin", ""},
    {"smpi/coll-selector", "default"},
    {"smpi/comp-adjustment-file", ""},
    {"smpi/grow-injected-times", "yes on true 1"},
    {"smpi/init", "0"},
    {"smpi/iprobe-cpu-usage", "1 1.0"},
    {"smpi/simulate-computation", "yes on true 1"},
});

/// The names from SimGrid 3.34 and 4.1 on, with those of 3.32.
constexpr auto renamed_options = std::to_array<std::pair<std::string_view, std::string_view>>({
    {"precision/timing", "surf/precision"},
    {"precision/work-amount", "maxmin/precision"},
    {"smpi/barrier-finalization", "smpi/finalization-barrier"},
});

constexpr std::string_view algorithm_options =
    "smpi/allgather smpi/allgatherv smpi/allreduce smpi/alltoall smpi/alltoallv smpi/barrier smpi/bcast smpi/gather "
    "smpi/reduce smpi/reduce-scatter smpi/scatter";

bool is_among(std::string_view word, std::string_view words) {
  const std::vector<std::string_view> each = split_blanks(words);
  return std::any_of(each.begin(), each.end(), [&](std::string_view one) { return equal_ignoring_case(one, word); });
}

double option_number(std::string_view word) {
  const std::optional<double> number = to_number(word);
  if (!number || *number < 0) throw InputError(text("expected a number of 0 or more, but found {}", in_quotes(word)));
  return *number;
}

double above_zero(double number) {
  if (number <= 0) throw InputError("expected a number above 0");
  return number;
}

bool option_switch(std::string_view word) {
  if (!is_among(word, "yes on true 1 no off false 0")) {
    throw InputError(text("expected yes or no, but found {}", in_quotes(word)));
  }
  return is_among(word, "yes on true 1");
}

/// "BYTES:A;..." or "BYTES:A:B;...", in any order.
std::vector<BySize::Piece> option_pieces(std::string_view value, bool per_byte) {
  std::vector<BySize::Piece> pieces;
  for (const std::string_view entry : split(value, ';')) {
    if (entry.empty()) continue;
    const std::vector<std::string_view> words = split(entry, ':');
    if (words.size() < (per_byte ? 3 : 2)) {
      throw InputError(text("expected {};..., but found {}",
                            per_byte ? "BYTES:SECONDS:SECONDS_PER_BYTE" : "BYTES:FACTOR", in_quotes(entry)));
    }
    pieces.push_back({option_number(words[0]), per_byte ? to_seconds(words[1]) : option_number(words[1]),
                      per_byte ? to_seconds(words[2]) : 0});
  }
  std::stable_sort(pieces.begin(), pieces.end(), [](auto& a, auto& b) { return a.above_bytes < b.above_bytes; });
  return pieces;
}

/// One factor for all sizes, or pieces.
BySize option_factors(std::string_view value) {
  if (!value.empty() && value.find(':') == std::string_view::npos) return {.lowest = option_number(value)};
  return {.lowest = 1, .pieces = option_pieces(value, false)};
}

BySize option_bandwidth_factors(std::string_view value) {
  BySize factors = option_factors(value);
  above_zero(factors.lowest);
  for (const BySize::Piece& piece : factors.pieces) above_zero(piece.constant);
  return factors;
}

BySize option_overheads(std::string_view value) {
  std::vector<BySize::Piece> pieces = option_pieces(value, true);
  if (pieces.empty()) return {};
  return {pieces[0].constant, pieces[0].per_byte, {pieces.begin() + 1, pieces.end()}};
}

struct MessagingOption {
  std::string_view key;
  void (*set)(Messaging& messaging, std::string_view value);
};

constexpr auto messaging_options = std::to_array<MessagingOption>({
    {"network/crosstraffic", [](auto& m, auto value) { m.reverse_share = option_switch(value) ? 0.05 : 0; }},
    {"network/tcp-gamma", [](auto& m, auto value) { m.window_bytes = option_number(value); }},
    {"smpi/async-small-thresh", [](auto& m, auto value) { m.eager_below_bytes = option_number(value); }},
    {"smpi/bw-factor", [](auto& m, auto value) { m.bandwidth_factor = option_bandwidth_factors(value); }},
    {"smpi/finalization-barrier", [](auto& m, auto value) { m.barrier_at_end = option_switch(value); }},
    {"smpi/iprobe", [](auto& m, auto value) { m.probe_seconds = option_number(value); }},
    {"smpi/lat-factor", [](auto& m, auto value) { m.latency_factor = option_factors(value); }},
    {"smpi/ois", [](auto& m, auto value) { m.isend_overhead_seconds = option_overheads(value); }},
    {"smpi/or", [](auto& m, auto value) { m.receive_overhead_seconds = option_overheads(value); }},
    {"smpi/os", [](auto& m, auto value) { m.send_overhead_seconds = option_overheads(value); }},
    {"smpi/send-is-detached-thresh", [](auto& m, auto value) { m.detached_below_bytes = option_number(value); }},
    {"smpi/test", [](auto& m, auto value) { m.test_seconds = option_number(value); }},
    {"surf/precision", [](auto& m, auto value) { m.event_window_seconds = option_number(value); }},
});

std::vector<std::string> option_keys() {
  std::vector<std::string> keys = {"network/model",    "network/latency-factor", "network/bandwidth-factor",
                                   "network/weight-S", "network/loopback-bw",    "network/loopback-lat"};
  for (const MessagingOption& option : messaging_options) keys.emplace_back(option.key);
  for (const std::string_view words : {algorithm_options, idle_options}) {
    for (const std::string_view key : split_blanks(words)) keys.emplace_back(key);
  }
  return keys;
}

bool option_changes_nothing(const std::string& key, std::string_view value) {
  for (const auto& [fixed, values] : fixed_options) {
    if (key != fixed) continue;
    if (value == values || is_among(value, values)) return true;
    throw InputError(text("{} is not supported; only SimGrid's default is modelled", in_quotes(value)));
  }
  return is_among(key, idle_options) || std::any_of(idle_option_families.begin(), idle_option_families.end(),
                                                    [&](std::string_view family) { return key.starts_with(family); });
}

}  // namespace

Options::Options()
    : messaging_{.envelope_bytes = 16,
                 .latency_factor = option_factors(smpi_latency_factors),
                 .bandwidth_factor = option_factors(smpi_bandwidth_factors),
                 .window_bytes = 4194304,
                 .favour_short_routes = true,
                 .reverse_share = 0.05,
                 .detached_below_bytes = 65536,
                 .test_seconds = 1e-4,
                 .probe_seconds = 1e-4,
                 .event_window_seconds = 1e-9} {}

void Options::set(std::string_view key, std::string_view value) {
  std::string plain = lower(trim(key));
  std::replace(plain.begin(), plain.end(), '_', '-');  // as older versions spell them
  for (const auto& [newer, older] : renamed_options) {
    if (plain == newer) plain = older;
  }
  try {
    if (set_modelled(plain, trim(value)) || option_changes_nothing(plain, trim(value))) return;
  } catch (const InputError& error) {
    throw InputError(text("option {}: {}", key, error.what()));
  }
  throw InputError(
      text("the option {} is unknown or not supported; {}", in_quotes(key), suggestion(key, option_keys())));
}

bool Options::set_modelled(const std::string& key, std::string_view value) {
  const auto* const option = std::find_if(messaging_options.begin(), messaging_options.end(),
                                          [&](const MessagingOption& one) { return one.key == key; });
  if (option != messaging_options.end()) {
    option->set(messaging_, value);
  } else if (is_among(key, algorithm_options)) {
    const Collective collective = parse_collective(key.substr(key.find('/') + 1));
    messaging_.algorithms[collective] = value;
    if (value.empty() || value == "default") messaging_.algorithms.erase(collective);
  } else if (key == "network/model") {
    if (!is_among(value, "SMPI LV08 CM02")) {
      throw InputError(text("the model {} is not supported; expected SMPI, LV08 or CM02", in_quotes(value)));
    }
    model_ = lower(value);
  } else if (key == "network/latency-factor") {
    messaging_.latency_factor = latency_factor_.emplace(option_factors(value));
  } else if (key == "network/bandwidth-factor") {
    messaging_.bandwidth_factor = bandwidth_factor_.emplace(option_bandwidth_factors(value));
  } else if (key == "network/weight-s") {
    queue_bytes_ = option_number(value);
  } else if (key == "network/loopback-bw") {
    loopback_.bytes_per_second = above_zero(to_bytes_per_second(value));
  } else if (key == "network/loopback-lat") {
    loopback_.latency_seconds = to_seconds(value);
  } else {
    return false;
  }
  return true;
}

Messaging Options::messaging() const {
  Messaging messaging = messaging_;
  if (model_ == "smpi") {
    messaging.queue_bytes = queue_bytes_.value_or(8775);
    return messaging;
  }
  const bool lv08 = model_ == "lv08";
  messaging.latency_factor = latency_factor_.value_or(BySize{.lowest = lv08 ? 13.01 : 1});
  messaging.bandwidth_factor = bandwidth_factor_.value_or(BySize{.lowest = lv08 ? 0.97 : 1});
  messaging.queue_bytes = queue_bytes_.value_or(lv08 ? 20537 : 0);
  return messaging;
}

}  // namespace ringside::simgrid
