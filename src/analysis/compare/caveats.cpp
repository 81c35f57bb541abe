#include "analysis/compare/caveats.h"

#include <algorithm>
#include <set>

#include "analysis/compare/layers.h"
#include "analysis/compare/shape.h"
#include "analysis/compare/sizes.h"
#include "core/code.h"
#include "core/text.h"

namespace ringside {
namespace {

/// `cut_matters` says whether a run that ends early leaves the question open.
void add_faults_of_run(const Run& run, std::string_view side, bool cut_matters, std::vector<Finding>& found) {
  const auto add = [&](Code code, bool fatal, std::string_view what, std::vector<Place> places) {
    if (places.empty()) places.push_back(run.place);
    found.push_back({code, fatal ? Severity::error : Severity::warning, text("A {} run {}.", side, what),
                     "'ringside check' on that log says more.", std::move(places)});
  };
  std::vector<Place> wrong = places_of(facts_about(run.facts, Topic::wrong_data));
  for (const Row& row : run.rows) {
    if (row.wrong_values.value_or(0) != 0) wrong.push_back({run.place.file, row.line});
  }
  const FactList alone = facts_about(run.facts, Topic::ran_alone);
  if (!wrong.empty()) {
    add(Code::wrong_data, true, "gave wrong results, so its speed means nothing", wrong);
  } else if (!alone.empty()) {
    add(Code::ranks_ran_alone, true, "was many small jobs, with nothing crossing between them", places_of(alone));
  } else if (run.status == RunStatus::failed) {
    add(Code::run_failed, side == "new", "failed; only the rows before that are compared",
        places_of(facts_about(run.facts, Topic::failure)));
  } else if (run.status == RunStatus::truncated) {
    add(Code::run_truncated, cut_matters, "is cut short: it hung, was killed, or its log is incomplete", {});
  }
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

std::vector<Finding> validity_of(const RunPair& pair) {
  std::vector<Finding> found;
  const auto is_last = [&](const Row& row) { return row.total_bytes >= pair.base.samples.rbegin()->first; };
  for (const Run* run : pair.base.timed) add_faults_of_run(*run, "base", false, found);
  for (const Run* run : pair.changed.timed)
    add_faults_of_run(*run, "new", std::none_of(run->rows.begin(), run->rows.end(), is_last), found);
  return found;
}

std::vector<Finding> validity_of_unmatched(const Run& run) {
  std::vector<Finding> found;
  add_faults_of_run(run, "new", run.rows.empty(), found);
  return found;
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
  if (!lacks.empty())
    found.push_back({Code::sizes_unmatched, Severity::info, text("Not compared: {}.", join(lacks, "; ")), "", both});
  return found;
}

}  // namespace ringside
