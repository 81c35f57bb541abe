#include "analysis/compare/caveats.h"

#include <algorithm>
#include <set>

#include "analysis/check/validity.h"
#include "analysis/compare/layers.h"
#include "analysis/compare/shape.h"
#include "analysis/compare/sizes.h"
#include "core/code.h"
#include "core/text.h"

namespace ringside {
namespace {

void weigh_for_side(Finding& finding, Side side) {
  const bool void_times = finding.code == Code::wrong_data || finding.code == Code::ranks_ran_alone;
  if (side == Side::base && !void_times) finding.severity = std::min(finding.severity, Severity::warning);
}

Findings faults_of_run(const Run& run, Side side) {
  Findings found = validity_of(run);
  std::erase_if(found, [](const Finding& one) { return one.severity == Severity::info; });
  for (Finding& finding : found) {
    weigh_for_side(finding, side);
    finding.message.insert(0, side == Side::base ? "In the base: " : "On the new side: ");
  }
  return found;
}

std::vector<std::uint64_t> sizes_only_in(const PairSide& side, const PairSide& other) {
  std::vector<std::uint64_t> sizes;
  for (const auto& size : side.samples) {
    if (!other.samples.contains(size.first)) sizes.push_back(size.first);
  }
  return sizes;
}

/// What differs among the runs of one side, which are nevertheless taken as repeats.
std::set<std::string> differences_within(const PairSide& side) {
  std::set<std::string> names;
  std::map<std::string, std::string> first_values;
  for (const Run* run : side.timed) {
    std::map<std::string, std::string> values;
    for (const Fact& fact : run->facts) {
      if (fact.topic == Topic::library_version) values.emplace("the library's version", fact.value);
      if (fact.topic == Topic::setting && affects_times(fact.subject)) values.emplace(fact.subject, fact.value);
    }
    for (const auto& [name, value] : values) {
      if (first_values.try_emplace(name, value).first->second != value) names.insert(name);
    }
  }
  return names;
}

}  // namespace

Findings faults_of_runs(const Logs& logs, Side side) {
  Findings all;
  for (const std::vector<Run>* runs : {&logs.runs, &logs.evidence}) {
    for (const Run& run : *runs) {
      // People keep only the beginning of a debug log.
      if (runs == &logs.evidence && run.status != RunStatus::failed) continue;
      for (Finding& finding : faults_of_run(run, side)) all.push_back(std::move(finding));
    }
  }
  return all;
}

Findings notes_of_side(const Logs& logs, Side side) {
  Findings notes = logs.notes;
  for (Finding& note : notes) weigh_for_side(note, side);
  return notes;
}

bool has_invalid_run(const RunPair& pair) {
  const auto any_on = [](const PairSide& runs, Side side) {
    return std::any_of(runs.timed.begin(), runs.timed.end(),
                       [&](const Run* run) { return verdict_of(faults_of_run(*run, side)) == Verdict::invalid; });
  };
  return any_on(pair.base, Side::base) || any_on(pair.changed, Side::changed);
}

Finding missing_partner(const Unmatched& unmatched) {
  return {Code::run_unmatched,
          Severity::warning,
          text("The base has {}, but {}.", describe(Comparison{.subject = unmatched.run}), unmatched.reason),
          "Run that on the new side too, or leave it out of the base with --where.",
          {unmatched.run.place},
          unmatched.run.hosts};
}

std::vector<std::uint64_t> missing_sizes(const RunPair& pair) {
  if (pair.base.run.source != Source::measured) return {};
  std::vector<std::uint64_t> sizes = sizes_only_in(pair.base, pair.changed);
  // A call that moves nothing may be too short for the digits that were printed.
  std::erase(sizes, 0);
  return sizes;
}

std::vector<Finding> caveats_of(const RunPair& pair, const Comparison& comparison) {
  std::vector<Finding> found;
  const std::vector<Place> both = {pair.changed.run.place, pair.base.run.place};
  const auto lone = [](const SizeComparison& size) { return size.lone_sample; };
  if (std::any_of(comparison.sizes.begin(), comparison.sizes.end(), lone)) {
    found.push_back({Code::one_sample, Severity::warning,
                     "A side has one sample per size, so its noise is unknown. A change counts only where neighbouring "
                     "sizes agree.",
                     "Run each side two or three times, alternating between them, and pass all the logs."});
  }

  std::set<std::string> unlike(pair.pooled_labels.begin(), pair.pooled_labels.end());
  unlike.merge(differences_within(pair.base));
  unlike.merge(differences_within(pair.changed));
  if (!unlike.empty()) {
    found.push_back(
        {Code::mixed_runs, Severity::warning,
         text("Runs that differ in {} were taken as repeats of each other.", some_of({unlike.begin(), unlike.end()})),
         "Select with --where, and pass debug runs with --base-evidence and --new-evidence.", both});
  }

  std::vector<std::string> lacks;
  if (const auto sizes = sizes_only_in(pair.base, pair.changed); !sizes.empty())
    lacks.push_back("only the base has times " + at_sizes(sizes));
  if (const auto sizes = sizes_only_in(pair.changed, pair.base); !sizes.empty())
    lacks.push_back("only the new side has times " + at_sizes(sizes));
  if (lacks.empty()) return found;
  const bool matters = !missing_sizes(pair).empty();
  found.push_back({Code::sizes_unmatched, matters ? Severity::warning : Severity::info,
                   text("Not compared: {}.", join(lacks, "; ")),
                   matters ? "Run the new side with the sizes of the base." : "", both});
  return found;
}

}  // namespace ringside
