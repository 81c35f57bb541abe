#include "formats/simgrid/options.h"

#include <algorithm>
#include <array>

#include "core/code.h"
#include "core/error.h"
#include "core/text.h"
#include "core/units.h"
#include "formats/simgrid/quantities.h"
#include "schedules/simgrid_algorithms.h"
#include "schedules/simgrid_stand_ins.h"

namespace ringside::simgrid {
namespace {

// SimGrid 3.32's defaults.
constexpr std::string_view smpi_latency_factors =
    "0:2.01467;257:1.95341;732:1.9503;1426:1.61075;3484:1.88101;5776:2.18796;9376:2.59299;15424:3.48845;65472:11.6436";
constexpr std::string_view smpi_bandwidth_factors =
    "0:0.812084;257:0.338112;732:0.341987;1426:0.608902;3484:0.77493;5776:1.08739;9376:0.58729;15424:0.697866;"
    "65472:0.940694";

/// Options that can't change the time of a replay.
struct IdleOptions {
  std::string_view keys;
  std::string_view reason;
};
constexpr auto idle_options = std::to_array<IdleOptions>({
    {"contexts/factory contexts/guard-size contexts/stack-size contexts/synchro debug/clean-atexit debug/verbose-exit "
     "exception/cutpath help-nostop path smpi/keep-temps smpi/tmpdir",
     "only concerns how SimGrid itself runs"},
    {"smpi/auto-shared-malloc-thresh smpi/cpu-threshold smpi/errors-are-fatal smpi/host-speed smpi/pedantic "
     "smpi/privatization smpi/privatize-libs smpi/running-power smpi/shared-malloc smpi/shared-malloc-blocksize "
     "smpi/shared-malloc-hugepage smpi/wtime",
     "only concerns programs that really run"},
    {"smpi/display-allocs smpi/display-timing smpi/list-leaks smpi/map smpi/trace-call-location "
     "smpi/trace-call-use-absolute-path tracing tracing/actor tracing/basic tracing/categorized tracing/comment "
     "tracing/comment-file tracing/disable-destroy tracing/disable-link tracing/disable-power tracing/filename "
     "tracing/platform tracing/platform/topology tracing/precision tracing/smpi tracing/smpi/computing "
     "tracing/smpi/display-sizes tracing/smpi/format tracing/smpi/format/ti-one-file tracing/smpi/group "
     "tracing/smpi/internals tracing/smpi/sleeping tracing/uncategorized tracing/vm",
     "only concerns SimGrid's output; --timeline writes a trace"},
    {"bmf/max-iterations bmf/precision disk/model disk/solver host/solver ns3/seed ns3/tcpmodel "
     "smpi/ib-penalty-factors",
     "belongs to a model that is not in use"},
    {"cpu/maxmin-selective-update cpu/optim", "only changes how soon SimGrid finds the same shares of a processor"},
});

/// Options of which only these values are taken. Others would change the time in ways that aren't modelled.
constexpr auto limited_options = std::to_array<std::pair<std::string_view, std::string_view>>({
    {"contexts/nthreads", "1"},  // more change the order of tests and probes
    {"cpu/model", "Cas01"},
    {"cpu/optim", "Lazy Full TI"},
    {"cpu/solver", "maxmin"},
    {"debug/breakpoint", "-1"},
    {"host/model", "default compound"},
    {"maxmin/concurrency-limit", "-1"},
    {"network/solver", "maxmin"},
    {"plugin", ""},
    {"smpi/barrier-collectives", "no off false 0"},
    {"smpi/comp-adjustment-file", ""},
    {"smpi/grow-injected-times", "yes on true 1"},
    {"smpi/init", "0"},
    {"smpi/iprobe-cpu-usage", "1"},
});
/// The default tolerance of a replay, which a coarser solver would exceed.
constexpr double coarsest_solver_precision = 1e-3;

/// The names from SimGrid 3.34 and 4.1 on, with those of 3.32.
constexpr auto renamed_options = std::to_array<std::pair<std::string_view, std::string_view>>({
    {"network/bandwidth-factor", "smpi/bw-factor"},
    {"network/latency-factor", "smpi/lat-factor"},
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

/// The first piece with more numbers than the option reads, as when a colon is typed for a semicolon; else nothing.
std::string_view overlong_piece(std::string_view key, std::string_view value) {
  const bool overheads = is_among(key, "smpi/os smpi/ois smpi/or");
  if (!overheads && !is_among(key, "smpi/lat-factor smpi/bw-factor")) return {};
  for (const std::string_view piece : split(value, ';')) {
    if (split(piece, ':').size() > (overheads ? 3U : 2U)) return piece;
  }
  return {};
}

struct MessagingOption {
  std::string_view key;
  void (*set)(Messaging& messaging, std::string_view value);
};

constexpr auto messaging_options = std::to_array<MessagingOption>({
    {"network/crosstraffic", [](auto& m, auto value) { m.reverse_share = option_switch(value) ? 0.05 : 0; }},
    {"network/tcp-gamma", [](auto& m, auto value) { m.window_bytes = option_number(value); }},
    {"smpi/async-small-thresh", [](auto& m, auto value) { m.eager_below_bytes = option_number(value); }},
    {"smpi/finalization-barrier", [](auto& m, auto value) { m.barrier_at_end = option_switch(value); }},
    {"smpi/iprobe", [](auto& m, auto value) { m.probe_seconds = option_number(value); }},
    {"smpi/ois", [](auto& m, auto value) { m.isend_overhead_seconds = option_overheads(value); }},
    {"smpi/or", [](auto& m, auto value) { m.receive_overhead_seconds = option_overheads(value); }},
    {"smpi/os", [](auto& m, auto value) { m.send_overhead_seconds = option_overheads(value); }},
    {"smpi/send-is-detached-thresh", [](auto& m, auto value) { m.detached_below_bytes = option_number(value); }},
    {"smpi/simulate-computation", [](auto& m, auto value) { m.skips_computing = !option_switch(value); }},
    {"smpi/test", [](auto& m, auto value) { m.test_seconds = option_number(value); }},
    {"surf/precision", [](auto& m, auto value) { m.event_window_seconds = option_number(value); }},
});

std::vector<std::string> option_keys() {
  std::vector<std::string> keys = {"network/model",        "smpi/lat-factor",  "smpi/bw-factor",
                                   "smpi/coll-selector",   "network/weight-S", "network/loopback-bw",
                                   "network/loopback-lat", "network/optim",    "network/maxmin-selective-update",
                                   "maxmin/precision"};
  for (const auto& names : renamed_options) keys.emplace_back(names.first);
  for (const MessagingOption& option : messaging_options) keys.emplace_back(option.key);
  for (const auto& limited : limited_options) keys.emplace_back(limited.first);
  for (const std::string_view key : split_blanks(algorithm_options)) keys.emplace_back(key);
  for (const IdleOptions& idle : idle_options) {
    for (const std::string_view key : split_blanks(idle.keys)) keys.emplace_back(key);
  }
  return keys;
}

/// False unless the option's values are limited. Throws for a value that is not taken.
bool check_limited_option(const std::string& key, std::string_view value) {
  for (const auto& [limited, values] : limited_options) {
    if (key != limited) continue;
    if (value == values || is_among(value, values) || (to_number(value) && to_number(value) == to_number(values)))
      return true;
    throw InputError(text("{} is not supported; {}", in_quotes(value),
                          values.empty() ? "leave the option out" : text("Ringside models only: {}", values)));
  }
  return false;
}

/// Empty for an option that matters or is unknown.
std::string_view why_option_is_idle(const std::string& key) {
  for (const IdleOptions& idle : idle_options) {
    if (is_among(key, idle.keys)) return idle.reason;
  }
  return {};
}

std::string plain_option_key(std::string_view key) {
  std::string plain = lower(trim(key));
  std::replace(plain.begin(), plain.end(), '_', '-');  // as older versions spell them
  for (const auto& [newer, older] : renamed_options) {
    if (plain == newer) plain = older;
  }
  return plain;
}

Collective collective_of_option(std::string_view key) { return parse_collective(key.substr(key.find('/') + 1)); }

/// The name as SimGrid spells it.
std::string checked_algorithm(Collective collective, std::string_view typed) {
  std::vector<std::string> names = names_with_stand_ins(collective);
  names.emplace_back("default");
  for (const std::string& name : names) {
    if (equal_ignoring_case(name, typed)) return name;
  }
  throw InputError(text("the {} algorithm {} is not supported; {}", name_of(collective), in_quotes(typed),
                        suggestion(typed, names)));
}

}  // namespace

Options::Options()
    : messaging_{.envelope_bytes = 16,
                 .window_bytes = 4194304,
                 .favour_short_routes = true,
                 .reverse_share = 0.05,
                 .detached_below_bytes = 65536,
                 .test_seconds = 1e-4,
                 .probe_seconds = 1e-4,
                 .event_window_seconds = 1e-9} {}

void Options::set_from_platform(std::string_view key, std::string_view value) {
  const std::string plain = plain_option_key(key);
  if (plain != "network/model" && plain != "surf/precision") return set(key, value);
  overridden_[plain] = trim(value);
}

void Options::set(std::string_view key, std::string_view value) {
  const std::string plain = plain_option_key(key);
  overlong_.erase(plain);
  if (const std::string_view piece = overlong_piece(plain, trim(value)); !piece.empty()) {
    overlong_[plain] = text("option {}: the last numbers of {} have no effect, as in SimGrid; separate pieces with ';'",
                            trim(key), in_quotes(piece));
  }
  try {
    if (set_modelled(plain, trim(value)) || set_solver(plain, trim(value))) return;
    const bool is_limited = check_limited_option(plain, trim(value));
    if (const std::string_view reason = why_option_is_idle(plain); !reason.empty())
      return void(idle_[reason].emplace(trim(key)));
    if (is_limited) return;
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
    const Collective collective = collective_of_option(key);
    messaging_.algorithms.erase(collective);
    if (!value.empty()) messaging_.algorithms[collective] = checked_algorithm(collective, value);
  } else if (key == "smpi/coll-selector") {
    if (!is_among(value, "default") && !is_among(value, simgrid_selectors))
      throw InputError(text("{} is no selector; expected one of: default {}", in_quotes(value), simgrid_selectors));
    selector_ = lower(value);
  } else if (key == "network/model") {
    if (!is_among(value, "SMPI LV08 CM02")) {
      throw InputError(text("the model {} is not supported; expected SMPI, LV08 or CM02", in_quotes(value)));
    }
    model_ = lower(value);
  } else if (key == "smpi/lat-factor") {
    latency_factor_ = option_factors(value);
  } else if (key == "smpi/bw-factor") {
    bandwidth_factor_ = option_bandwidth_factors(value);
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

bool Options::set_solver(const std::string& key, std::string_view value) {
  if (key == "network/optim") {
    if (!is_among(value, "Lazy Full TI"))
      throw InputError(text("{} is not supported; expected Lazy, Full or TI", in_quotes(value)));
    update_ = lower(value);
  } else if (key == "network/maxmin-selective-update") {
    updates_selectively_ = option_switch(value);
  } else if (key == "maxmin/precision") {
    solver_precision_ = option_number(value);
    if (solver_precision_ > coarsest_solver_precision)
      throw InputError(
          text("above {} it is not supported; --tolerance trades precision for speed", coarsest_solver_precision));
  } else {
    return false;
  }
  return true;
}

Messaging Options::messaging() const {
  Messaging messaging = messaging_;
  for (const std::string_view key : split_blanks(algorithm_options)) {
    if (selector_ != "default") messaging.algorithms.emplace(collective_of_option(key), selector_);
  }
  std::erase_if(messaging.algorithms, [](const auto& choice) { return choice.second == "default"; });
  if (model_ == "smpi") {
    messaging.latency_factor = latency_factor_.value_or(option_factors(smpi_latency_factors));
    messaging.bandwidth_factor = bandwidth_factor_.value_or(option_bandwidth_factors(smpi_bandwidth_factors));
    messaging.queue_bytes = queue_bytes_.value_or(8775);
    return messaging;
  }
  const bool lv08 = model_ == "lv08";
  messaging.latency_factor = latency_factor_.value_or(BySize{.lowest = lv08 ? 13.01 : 1});
  messaging.bandwidth_factor = bandwidth_factor_.value_or(BySize{.lowest = lv08 ? 0.97 : 1});
  messaging.queue_bytes = queue_bytes_.value_or(lv08 ? 20537 : 0);
  return messaging;
}

void Options::apply_to(Machine& machine) const {
  if (update_ == "full" && updates_selectively_) {
    throw InputError(
        "option network/maxmin-selective-update: it is not supported with network/optim:Full, as SimGrid then misses "
        "some changes of shares; leave it out");
  }
  machine.messaging = messaging();
  std::vector<std::string> named;
  bool uses_selector = false;
  for (const auto& [collective, name] : machine.messaging.algorithms) {
    const std::vector<std::string> ours = simgrid_stand_ins(collective, name);
    for (const std::string& one : ours) machine.library.push_back(text("{}:{}", name_of(collective), one));
    if (simgrid_schedule(collective, machine.messaging.algorithms)) continue;
    uses_selector = uses_selector || name == selector_;
    if (name == selector_) continue;
    named.push_back(text("the {} algorithm {} runs as {}{}", name_of(collective), name,
                         ours.size() > 1 ? "the fastest of " : "", join(ours, ", ")));
  }
  if (uses_selector) {
    named.push_back(
        text("under the selector {}, a collective runs as the fastest at its size among those of Ringside's "
             "algorithms that the selector has too",
             selector_));
  }
  if (!named.empty()) {
    machine.notices.push_back({Code::own_algorithms, Severity::info,
                               text("These times are Ringside's own, not SimGrid's: {}.", join(named, "; ")),
                               "To compare with smpirun, name only the algorithms that Ringside reproduces exactly."});
  }
  if (update_ == "lazy" || updates_selectively_) {
    machine.notices.push_back({Code::own_algorithms, Severity::info,
                               "The lazy update of the links' shares is Ringside's own, which gives the times of "
                               "network/optim:Full. SimGrid's "
                               "sometimes misses a change of shares, and can then be a few percent off.",
                               "To compare with smpirun, give it --cfg=network/optim:Full."});
  }
  machine.idle_options = idle_option_notes();
}

std::vector<std::string> Options::idle_option_notes() const {
  std::vector<std::string> notes;
  notes.reserve(overlong_.size() + idle_.size() + overridden_.size());
  for (const auto& [key, warning] : overlong_) notes.push_back(warning);
  for (const auto& [reason, keys] : idle_)
    notes.push_back(text("without effect on a replay's time: {}. Such an option {}.",
                         join({keys.begin(), keys.end()}, ", "), reason));
  for (const auto& [key, value] : overridden_) {
    if (equal_ignoring_case(value, model_) || to_number(value) == messaging_.event_window_seconds) continue;
    notes.push_back(text("the platform's {} {} is overridden, as smpirun overrides it. To use it, give it with --cfg.",
                         key, in_quotes(value)));
  }
  return notes;
}

}  // namespace ringside::simgrid
