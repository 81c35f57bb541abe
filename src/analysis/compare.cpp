// Compares two sets of logs, or each variant in one set with its reference. Runs are paired (compare/pairing.h), each
// size of a pair gets a verdict (sizes.h), and the change is described and traced to a layer (explain.h). This file
// gathers those results, and the faults that belong to no pair, into one verdict.
#include "analysis/compare.h"

#include <algorithm>
#include <array>
#include <iterator>
#include <map>
#include <set>
#include <tuple>

#include "analysis/compare/caveats.h"
#include "analysis/compare/explain.h"
#include "analysis/compare/hosts.h"
#include "analysis/compare/layers.h"
#include "analysis/compare/sizes.h"
#include "analysis/compare/slowdowns.h"
#include "analysis/compare/types.h"
#include "analysis/compare/variants.h"
#include "analysis/training/compare_jobs.h"
#include "core/code.h"
#include "core/text.h"
#include "formats/logs/selection.h"
#include "records/date.h"

namespace ringside {
namespace {

/// Two sets of logs to compare. They are nameless unless they are variants.
struct LogPair {
  const Logs& base;
  const Logs& changed;
  std::string reference;
  std::string variant;
};

std::string run_and_its_labels(const Run& run) {
  std::string words = describe(run);
  for (const auto& [key, value] : run.labels) words += text(", {}={}", key, value);
  return words;
}

/// Merges equal findings of several comparisons, and says which comparisons a finding is about unless it is all.
class FindingMerger {
 public:
  void add(const std::string& variant, const Run& run, const std::vector<Finding>& findings) {
    const std::string subject = run_and_its_labels(run);
    scales_.insert(describe(run));
    subjects_of_variant_[variant].insert(subject);
    for (const Finding& finding : findings) {
      const auto [number, fresh] =
          numbers_.try_emplace({variant, finding.code, finding.severity, finding.message}, entries_.size());
      Entry& entry = fresh ? entries_.emplace_back(finding, variant) : entries_[number->second];
      if (entry.subjects.empty() || entry.subjects.back() != subject) entry.subjects.push_back(subject);
      if (fresh) continue;
      if (!finding.evidence.empty()) entry.finding.evidence.push_back(finding.evidence.front());
      std::vector<std::string>& hosts = entry.finding.hosts;
      for (const std::string& host : finding.hosts) {
        if (std::find(hosts.begin(), hosts.end(), host) == hosts.end()) hosts.push_back(host);
      }
    }
  }

  /// Errors first.
  std::vector<Finding> findings() const {
    std::vector<Finding> all;
    for (const Entry& entry : entries_) {
      std::vector<std::string> names;
      if (!entry.variant.empty()) names.push_back(entry.variant);
      const std::size_t count = entry.subjects.size();
      const std::size_t of_variant = subjects_of_variant_.at(entry.variant).size();
      if (count < of_variant || (count == 1 && scales_.size() > 1))
        names.push_back(entry.subjects.front() + (count > 1 ? text(" and {} more", count - 1) : ""));
      Finding& finding = all.emplace_back(entry.finding);
      if (!names.empty()) finding.message.insert(0, join(names, ", ") + ": ");
      std::set<std::string> seen;
      std::erase_if(finding.evidence,
                    [&](const Place& place) { return place.file.empty() || !seen.insert(to_string(place)).second; });
    }
    sort_findings(all);
    return all;
  }

 private:
  struct Entry {
    Finding finding;
    std::string variant;
    std::vector<std::string> subjects;
  };
  std::vector<Entry> entries_;
  std::map<std::tuple<std::string, Code, Severity, std::string>, std::size_t> numbers_;
  std::set<std::string> scales_;
  std::map<std::string, std::set<std::string>> subjects_of_variant_;
};

[[noreturn]] void refuse_unpaired(const std::vector<Unmatched>& unmatched) {
  const auto side = [&](bool in_base) {
    std::vector<std::string> runs;
    for (const Unmatched& one : unmatched) {
      if (one.in_base == in_base) runs.push_back(run_and_its_labels(one.run));
    }
    return runs.empty() ? "no timings" : some_of(runs, "; ");
  };
  throw InputError(
      text("nothing to compare: the base has {}, and the new side has {}; expected the same collective, "
           "ranks, nodes and group, and a readable row of one size on both",
           side(true), side(false)));
}

void note_setup(const Logs& logs, RunSetup& setup) {
  for (const std::vector<Run>* runs : {&logs.runs, &logs.evidence}) {
    for (const Run& run : *runs) setup.add(run);
  }
}

/// A finding that belongs to no single comparison can still make the whole invalid or unjudged.
void count_in_verdict(const Finding& finding, Comparisons& result) {
  const bool failure = role_of(finding.code) == Role::failure;
  const bool doubt = finding.code == Code::run_unmatched || finding.code == Code::ambiguous_number;
  result.invalid = result.invalid || (failure && finding.severity == Severity::error);
  if ((failure || doubt) && finding.severity != Severity::info)
    result.verdict = std::max(result.verdict, Change::unjudged);
}

class Comparer {
 public:
  explicit Comparer(const CompareOptions& options) : options_(options) {}

  void add_pair(const LogPair& logs, const OnProgress& on_progress) {
    note_setup(logs.base, result_.base);
    note_setup(logs.changed, result_.changed);
    add_general(logs.variant, faults_of_runs(logs.base, Side::base));
    add_general(logs.variant, faults_of_runs(logs.changed, Side::changed));
    const bool debug_only = has_only_debug_lines(logs.base) || has_only_debug_lines(logs.changed);
    if (debug_only) return add_general(logs.variant, explain_untimed(pair_evidence(logs.base, logs.changed)));

    const auto [base, changed] = timings_by_type(logs.base, logs.changed);
    RunPairing pairing = pair_runs(base, changed);
    std::map<std::size_t, std::vector<HostChange>> by_job;
    bool slower = false;
    StepsProgress progress(on_progress, pairing.pairs.size());
    for (const RunPair& pair : pairing.pairs) {
      const Comparison& comparison = compare_pair(logs, pair);
      progress.step();
      slower = slower || comparison.verdict == Change::slower;
      if (pair.host_sets > 1) by_job[pair.job].push_back(host_change_of(pair, comparison));
    }
    for (const auto& [job, changes] : by_job) add_general(logs.variant, blame_slower_hosts(changes));
    if (!slower) compare_in_place(logs, in_place_timings(base), in_place_timings(changed));
    for (Unmatched& one : pairing.unmatched) {
      one.variant = logs.variant;
      if (one.in_base && one.run.source == Source::measured) add_general(logs.variant, {missing_partner(one)});
      result_.unmatched.push_back(std::move(one));
    }
  }

  void add_faults(const Logs& logs) { add_general("", faults_of_runs(logs, Side::changed)); }
  /// What the readers say of one side's files.
  void add_notes(const Logs& logs, Side side) { add_general("", notes_of_side(logs, side)); }

  Comparisons finish() {
    const auto explains_lack = [](const Finding& one) { return role_of(one.code) == Role::failure; };
    if (result_.comparisons.empty() && std::none_of(general_.begin(), general_.end(), explains_lack))
      refuse_unpaired(result_.unmatched);
    for (const Slowdown& one : worst_) merger_.add(one.variant, one.subject, simulated_causes_of(one, options_));
    result_.findings = merger_.findings();
    result_.findings.insert(result_.findings.end(), general_.begin(), general_.end());
    sort_findings(result_.findings);
    if (result_.comparisons.empty()) result_.verdict = Change::unjudged;
    return std::move(result_);
  }

 private:
  const Comparison& compare_pair(const LogPair& logs, const RunPair& pair) {
    auto [comparison, findings] = explain_pair(pair, options_);
    comparison.variant = logs.variant;
    comparison.reference = logs.reference;
    comparison.base_date = date_of(*pair.base.timed.front());
    comparison.changed_date = date_of(*pair.changed.timed.front());
    merger_.add(logs.variant, comparison.subject, findings);
    result_.verdict = std::max(result_.verdict, comparison.verdict);
    keep_if_among_worst(pair, comparison, worst_);
    return result_.comparisons.emplace_back(std::move(comparison));
  }

  /// In-place times mostly repeat the others, and a second test would double the false alarms. So they are shown only
  /// where they alone got slower, and by much.
  void compare_in_place(const LogPair& logs, const Logs& base, const Logs& changed) {
    constexpr double least_percent = 20;
    CompareOptions coarse = options_;
    coarse.same_within_percent = std::max(coarse.same_within_percent, least_percent);
    for (const RunPair& pair : pair_runs(base, changed).pairs) {
      if (verdict_of_sizes(compare_sizes(pair, coarse), coarse) == Change::slower) compare_pair(logs, pair);
    }
  }

  /// Findings that belong to no single comparison, and name their runs themselves.
  void add_general(const std::string& variant, Findings findings) {
    for (Finding& finding : findings) {
      count_in_verdict(finding, result_);
      if (!variant.empty()) finding.message.insert(0, variant + ": ");
      const auto [number, fresh] = numbers_.try_emplace({finding.severity, finding.message}, general_.size());
      if (fresh) {
        general_.push_back(std::move(finding));
      } else {
        std::vector<Place>& evidence = general_[number->second].evidence;
        evidence.insert(evidence.end(), finding.evidence.begin(), finding.evidence.end());
      }
    }
  }

  const CompareOptions& options_;
  Comparisons result_;
  FindingMerger merger_;
  Findings general_;
  std::map<std::pair<Severity, std::string>, std::size_t> numbers_;  // into general_
  std::vector<Slowdown> worst_;
};

Comparisons compare_training(const Logs& base, const Logs& changed, const CompareOptions& options) {
  Comparisons result = compare_jobs(base.job, changed.job, options);
  for (const Findings& more : {faults_of_runs(changed, Side::changed), notes_of_side(changed, Side::changed),
                               faults_of_runs(base, Side::base)}) {
    for (const Finding& finding : more) count_in_verdict(result.findings.emplace_back(finding), result);
  }
  sort_findings(result.findings);
  return result;
}

}  // namespace

std::string_view name_of(Change change) {
  constexpr std::array<std::string_view, 5> names = {"same", "faster", "unjudged", "unstable", "slower"};
  return names.at(static_cast<std::size_t>(change));
}

std::string_view verdict_name(const Comparisons& result) {
  const bool validly_slower =
      std::any_of(result.comparisons.begin(), result.comparisons.end(),
                  [](const Comparison& one) { return one.verdict == Change::slower && !one.invalid; });
  return result.invalid && !validly_slower ? "invalid" : name_of(result.verdict);
}

Verdict verdict_of(const Comparisons& result) {
  if (result.invalid) return Verdict::invalid;
  if (result.verdict == Change::slower) return Verdict::fail;
  return result.verdict <= Change::faster ? Verdict::pass : Verdict::unjudged;
}

std::string describe(const Comparison& comparison) {
  return (comparison.variant.empty() ? "" : text("{} against {}: ", comparison.variant, comparison.reference)) +
         run_and_its_labels(comparison.subject);
}

Comparisons compare(const Logs& base, const Logs& changed, const CompareOptions& options) {
  const auto is_job = [](const Logs& logs) { return !logs.job.empty() && logs.runs.empty(); };
  if (is_job(base) || is_job(changed)) return compare_training(base, changed, options);
  Comparer comparer(options);
  comparer.add_pair({base, changed}, options.on_progress);
  comparer.add_notes(base, Side::base);
  comparer.add_notes(changed, Side::changed);
  return comparer.finish();
}

Comparisons compare_variants(const Logs& logs, const std::string& by, const std::string& reference,
                             const CompareOptions& options) {
  const std::vector<VariantLogs> variants = split_variants(logs, by, reference);
  Comparer comparer(options);
  PartsProgress progress(options.on_progress, variants.size());
  for (const VariantLogs& variant : variants) {
    const auto base = std::find_if(variants.begin(), variants.end(),
                                   [&](const VariantLogs& other) { return other.name == variant.reference; });
    if (base != variants.end())
      comparer.add_pair({base->logs, variant.logs, base->name, variant.name},
                        progress.of_part(&variant - variants.data()));
  }
  // A run that died before it could say which variant it was belongs to none.
  Logs nameless;
  std::copy_if(logs.runs.begin(), logs.runs.end(), std::back_inserter(nameless.runs),
               [&](const Run& run) { return run.rows.empty() && value_in(run, by).empty(); });
  comparer.add_faults(nameless);
  comparer.add_notes(logs, Side::changed);
  return comparer.finish();
}

}  // namespace ringside
