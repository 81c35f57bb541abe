// Changes in what the library chose: channels, graphs, algorithms and protocols.
#include <algorithm>
#include <map>

#include "analysis/compare/layers.h"
#include "analysis/compare/shape.h"
#include "core/code.h"
#include "core/text.h"
#include "core/units.h"

namespace ringside::layers {
namespace {

std::int64_t highest_count(const FactList& facts) {
  std::int64_t highest = 0;
  for (const Fact* fact : facts) highest = std::max(highest, to_integer(fact->value).value_or(0));
  return highest;
}

void report_channels(std::int64_t before, std::int64_t after, std::vector<Place> places, Found& found) {
  if (after > before) {
    found.push_back({Code::more_channels, Severity::info, text("NCCL uses {} channels, up from {}.", after, before), "",
                     std::move(places)});
  } else if (after < before) {
    found.push_back({Code::fewer_channels, Severity::warning,
                     text("NCCL uses {}, down from {}.", counted(after, "channel"), before),
                     "Look for NCCL_MAX_NCHANNELS, NCCL_MAX_CTAS or NCCL_TOPO_FILE. If none is set, NCCL found fewer "
                     "paths: compare 'nvidia-smi topo -m' and the NICs.",
                     std::move(places)});
  }
}

int channels_in_rows(const Run& run) {
  int highest = 0;
  for (const Row& row : run.rows) highest = std::max(highest, row.channels);
  return highest;
}

struct SizeChoice {
  std::string algorithm;
  std::string protocol;
  Place place;
};
using SizeChoices = std::map<std::uint64_t, SizeChoice>;

/// By the size that NCCL's tuning lines print.
SizeChoices choices_in_lines(const Run& run) {
  SizeChoices choices;
  for (const Fact* fact : facts_about(run.facts, Topic::tuning)) {
    const std::vector<std::string_view> call = split_blanks(fact->subject);
    const std::vector<std::string_view> choice = split_blanks(fact->value);
    if (call.empty() || choice.empty()) continue;
    if (call.size() > 1 && run.collective && call.front() != name_of(*run.collective)) continue;
    if (const std::optional<std::int64_t> bytes = to_integer(call.back()))
      choices.try_emplace(*bytes, std::string(choice[0]), std::string(choice.size() > 1 ? choice[1] : ""), fact->place);
  }
  return choices;
}

/// By total size, for the sizes that were timed.
SizeChoices choices_of(const PairSide& side) {
  SizeChoices choices;
  for (const RunPointers* runs : {&side.timed, &side.evidence}) {
    for (const Run* run : *runs) {
      if (run->collective && side.run.collective && run->collective != side.run.collective) continue;
      for (const Row& row : run->rows) {
        if (!row.algorithm.empty() || !row.protocol.empty())
          choices.try_emplace(row.total_bytes, row.algorithm, row.protocol, Place{run->place.file, row.line});
      }
    }
  }
  // A debug run may have no table, and its lines are better evidence than a row that they were applied to.
  for (const auto& [bytes, line] : choices_in_lines(side.run)) {
    SizeChoice& choice = choices.try_emplace(bytes, line).first->second;
    if (choice.algorithm == line.algorithm && choice.protocol == line.protocol) choice.place = line.place;
  }
  return choices;
}

struct ChoiceKind {
  std::string SizeChoice::* field;
  Code code;
  const char* noun;
  const char* variable;
};

void compare_one_choice(const RunPair& pair, const SizeChoices& before, const SizeChoices& after,
                        const ChoiceKind& kind, Found& found) {
  std::map<std::string, std::vector<std::uint64_t>> sizes_by_switch;
  std::vector<Place> places;
  bool compared = false;
  for (const auto& [bytes, choice] : after) {
    if (!before.contains(bytes)) continue;
    const std::string& old_name = before.at(bytes).*kind.field;
    const std::string& new_name = choice.*kind.field;
    if (old_name.empty() || new_name.empty()) continue;
    compared = true;
    if (equal_ignoring_case(old_name, new_name)) continue;
    std::vector<std::uint64_t>& sizes = sizes_by_switch[text("from {} to {}", old_name, new_name)];
    if (sizes.empty()) places.insert(places.end(), {choice.place, before.at(bytes).place});
    sizes.push_back(bytes);
  }
  std::vector<std::string> switches;
  switches.reserve(sizes_by_switch.size());
  for (const auto& [words, sizes] : sizes_by_switch) switches.push_back(words + " " + at_sizes(sizes));

  // Without tuning lines, an override is all there is to go by.
  const Difference forced(pair, Topic::environment, kind.variable);
  if (!compared && values_of(forced.before) != values_of(forced.after) &&
      (forced.shown() || (has_debug_lines(pair.base.run) && has_debug_lines(pair.changed.run)))) {
    const auto value = [](const FactList& facts) { return facts.empty() ? "NCCL's choice" : facts.front()->value; };
    switches.push_back(text("from {} to {}, by {}", value(forced.before), value(forced.after), kind.variable));
    places = forced.places();
  }
  if (switches.empty()) return;
  const bool nccl = has_debug_lines(pair.base.run) || !forced.after.empty();
  found.push_back({kind.code, Severity::warning, text("The {} went {}.", kind.noun, some_of(switches, "; ")),
                   text("Force the base's {}{} on the new side. If the time comes back, the choice is to blame.",
                        kind.noun, nccl ? text(" with {}", kind.variable) : ""),
                   places});
}

}  // namespace

void compare_channels(const RunPair& pair, Found& found) {
  const std::optional<Collective> collective = pair.changed.run.collective;
  const bool point_to_point = collective == Collective::sendrecv || collective == Collective::alltoall ||
                              collective == Collective::gather || collective == Collective::scatter;
  for (const char* kind : {"p2p", "coll", "rings"}) {
    const Difference counts(pair, Topic::channels, kind);
    if (counts.before.empty() || counts.after.empty() || (kind == std::string_view("p2p") && !point_to_point)) continue;
    return report_channels(highest_count(counts.before), highest_count(counts.after), counts.places(), found);
  }
  const int before = channels_in_rows(pair.base.run);
  const int after = channels_in_rows(pair.changed.run);
  if (before > 0 && after > 0) report_channels(before, after, {pair.changed.run.place, pair.base.run.place}, found);
}

void compare_nvls(const RunPair& pair, Found& found) {
  const Difference channels(pair, Topic::channels, "nvls");
  const Difference support(pair, Topic::nvls);
  const auto unavailable = [](const Run& run) {
    return find_value(run.facts, Topic::nvls, "not available") != nullptr;
  };
  const bool no_channels = channels.shown() && highest_count(channels.after) == 0;
  if (!no_channels && !(support.shown() && unavailable(pair.changed.run) && !unavailable(pair.base.run))) return;
  found.push_back({Code::nvls_off, Severity::warning,
                   "NVLS, the reduction inside the NVLink switches, is no longer used.",
                   "Look for NCCL_NVLS_ENABLE=0, and check that the fabric manager is running.",
                   no_channels ? channels.places() : support.places()});
}

void compare_graphs(const RunPair& pair, Found& found) {
  std::vector<std::string> changes;
  std::vector<Place> places;
  for (const std::string& pattern : subjects_of(pair, Topic::graph)) {
    const Difference graph(pair, Topic::graph, pattern);
    if (!graph.shown()) continue;
    changes.push_back(text("{} {}", pattern, graph.words()));
    if (places.empty()) places = graph.places();
  }
  if (changes.empty()) return;
  found.push_back({Code::graph_changed, Severity::warning,
                   text("NCCL's search of the topology found other paths: {}.", join(changes, "; ")),
                   "Write both topologies with NCCL_TOPO_DUMP_FILE, and compare the files.", places});
}

void compare_choices(const RunPair& pair, Found& found) {
  const SizeChoices before = choices_of(pair.base);
  const SizeChoices after = choices_of(pair.changed);
  compare_one_choice(pair, before, after, {&SizeChoice::algorithm, Code::algorithm_changed, "algorithm", "NCCL_ALGO"},
                     found);
  compare_one_choice(pair, before, after, {&SizeChoice::protocol, Code::protocol_changed, "protocol", "NCCL_PROTO"},
                     found);
}

}  // namespace ringside::layers
