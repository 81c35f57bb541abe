#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "analysis/setup.h"
#include "analysis/statistics.h"
#include "core/finding.h"
#include "core/progress.h"
#include "core/verdict.h"
#include "formats/logs/logs.h"
#include "records/run.h"

namespace ringside {

struct JobChange;
struct MachineSpec;

struct CompareOptions {
  double same_within_percent = 5;
  double unstable_cv_percent = 5;
  const MachineSpec* machine = nullptr;  // for simulating faults; without one it is guessed from the logs
  OnProgress on_progress;                // takes the share of the pairs of runs that have been compared
};

/// In rising order of precedence: bad outranks can't tell, which outranks good. A single size is never `unjudged`.
enum class Change : std::uint8_t { same, faster, unjudged, unstable, slower };
std::string_view name_of(Change change);

struct SizeComparison {
  std::uint64_t total_bytes = 0;
  Statistics base;
  Statistics changed;
  double change_percent = 0;         // of the median time
  std::optional<Interval> interval;  // 95%, around change_percent; unknown with one sample on each side
  Change verdict = Change::same;
  bool lone_sample = false;          // a measured side has one sample only, so that its noise can't be seen
  bool slower_in_place_too = false;  // of a large size: both of nccl-tests' times grew clearly
};

struct Comparison {
  Run subject;  // the collective, scale, group, hosts and shared labels; it has no rows
  std::string variant;
  std::string reference;
  Change verdict = Change::same;
  bool invalid = false;  // a run failed or gave wrong data
  std::string shape;     // of the change: "fixed-latency", "bandwidth", "step", "tail-noise" or empty
  std::string summary;   // the verdict, where it holds, and the shape: "slower at 1 KiB: ..."
  std::vector<SizeComparison> sizes;
  std::size_t quoted = 0;   // the index of the size that stands for the change
  std::vector<Code> codes;  // of the findings about layers that changed
  std::string base_date;    // of each side's first run; empty if nothing records it
  std::string changed_date;
};

struct Unmatched {
  Run run;  // without rows and facts
  bool in_base = false;
  std::string reason;
  std::string variant;  // in whose comparison it found no partner
};

struct Comparisons {
  Change verdict = Change::same;
  bool invalid = false;  // a run, paired or not, failed or gave wrong data
  std::vector<Finding> findings;
  std::vector<Comparison> comparisons;
  std::vector<Unmatched> unmatched;
  std::shared_ptr<const JobChange> job;  // null unless the sides are training jobs
  RunSetup base;
  RunSetup changed;
};

/// "+4.2%", "-12.0%", "+413%", "over 100x".
std::string signed_percent(double percent);

/// The verdict's name, or "invalid". Only a slowdown between valid runs outranks that.
std::string_view verdict_name(const Comparisons& result);

/// The result in the terms of every other command, for its exit status and its blame.
Verdict verdict_of(const Comparisons& result);

/// "one_channel against baseline: allreduce on 8 ranks, 1 node, type=half".
std::string describe(const Comparison& comparison);

/// Each Run is taken for one process: its rows of one size are samples that aren't independent.
/// Throws an InputError if no run has a partner, unless a run died or a side has only debug lines.
Comparisons compare(const Logs& base, const Logs& changed, const CompareOptions& options = {});

/// Splits runs and evidence by the label `by`, and compares each variant with `reference`. Where that is empty, each
/// is compared with the variant that its label "reference" names, and one without that label with none. Evidence
/// that lacks the label `by` belongs to the variant that its file is named after, or to the only one compared.
Comparisons compare_variants(const Logs& logs, const std::string& by, const std::string& reference,
                             const CompareOptions& options = {});

}  // namespace ringside
