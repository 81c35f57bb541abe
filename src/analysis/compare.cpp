#include "analysis/compare.h"

#include <algorithm>
#include <array>
#include <map>
#include <set>
#include <tuple>

#include "analysis/compare/caveats.h"
#include "analysis/compare/explain.h"
#include "analysis/compare/layers.h"
#include "analysis/compare/slowdowns.h"
#include "analysis/compare/variants.h"
#include "core/text.h"

namespace ringside {
namespace {

/// Two sets of logs to compare. They are nameless unless they are variants.
struct Contest {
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

/// Merges what is said of several comparisons in the same words, and names them where there is a choice.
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
      if (!fresh && !finding.evidence.empty()) entry.finding.evidence.push_back(finding.evidence.front());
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

Comparisons hold_contests(const std::vector<Contest>& contests, const CompareOptions& options) {
  Comparisons result;
  FindingMerger merger;
  std::vector<Slowdown> worst;
  for (const Contest& contest : contests) {
    RunPairing pairing = pair_runs(contest.base, contest.changed);
    for (const RunPair& pair : pairing.pairs) {
      auto [comparison, findings] = explain_pair(pair, options);
      comparison.variant = contest.variant;
      comparison.reference = contest.reference;
      merger.add(contest.variant, comparison.subject, findings);
      result.verdict = std::max(result.verdict, comparison.verdict);
      result.invalid = result.invalid || comparison.invalid;
      keep_if_among_worst(pair, comparison, worst);
      result.comparisons.push_back(std::move(comparison));
    }
    for (const Run* run : pairing.unmatched_new_runs) {
      const std::vector<Finding> faults = validity_of_unmatched(*run);
      if (faults.empty()) continue;
      merger.add(contest.variant, *run, faults);
      result.invalid = result.invalid || faults.front().severity == Severity::error;
    }
    for (Unmatched& one : pairing.unmatched) {
      one.variant = contest.variant;
      result.unmatched.push_back(std::move(one));
    }
  }
  if (result.comparisons.empty() && !result.invalid) refuse_unpaired(result.unmatched);
  for (const Slowdown& one : worst) merger.add(one.variant, one.subject, simulated_causes_of(one, options));
  result.findings = merger.findings();
  return result;
}

void add_reading_notes(Comparisons& result, const Logs& logs) {
  for (const Finding& note : logs.notes) {
    const auto known = std::find_if(result.findings.begin(), result.findings.end(),
                                    [&](const Finding& other) { return other.message == note.message; });
    if (known == result.findings.end()) {
      result.findings.push_back(note);
    } else {
      known->evidence.insert(known->evidence.end(), note.evidence.begin(), note.evidence.end());
    }
  }
}

}  // namespace

std::string_view name_of(Change change) {
  constexpr std::array<std::string_view, 4> names = {"same", "unstable", "faster", "slower"};
  return names.at(static_cast<std::size_t>(change));
}

std::string_view verdict_name(const Comparisons& result) {
  const bool validly_slower =
      std::any_of(result.comparisons.begin(), result.comparisons.end(),
                  [](const Comparison& one) { return one.verdict == Change::slower && !one.invalid; });
  return result.invalid && !validly_slower ? "invalid" : name_of(result.verdict);
}

std::string describe(const Comparison& comparison) {
  return (comparison.variant.empty() ? "" : text("{} against {}: ", comparison.variant, comparison.reference)) +
         run_and_its_labels(comparison.subject);
}

Comparisons compare(const Logs& base, const Logs& changed, const CompareOptions& options) {
  Comparisons result = hold_contests({{base, changed}}, options);
  add_reading_notes(result, base);
  add_reading_notes(result, changed);
  return result;
}

Comparisons compare_variants(const Logs& logs, const std::string& by, const std::string& reference,
                             const CompareOptions& options) {
  const std::vector<VariantLogs> variants = split_variants(logs, by, reference);
  std::vector<Contest> contests;
  for (const VariantLogs& variant : variants) {
    const auto base = std::find_if(variants.begin(), variants.end(),
                                   [&](const VariantLogs& other) { return other.name == variant.reference; });
    if (base != variants.end()) contests.push_back({base->logs, variant.logs, base->name, variant.name});
  }
  Comparisons result = hold_contests(contests, options);
  add_reading_notes(result, logs);
  return result;
}

}  // namespace ringside
