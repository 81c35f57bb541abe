#pragma once

#include <memory>
#include <string>
#include <vector>

#include "analysis/history/fleet.h"
#include "core/progress.h"
#include "core/verdict.h"

namespace ringside {

struct PlanOverrides;

constexpr double usual_history_percent = 3;

/// A step or a drift of one job, in the range of sizes that shows it best.
struct HistoryChange {
  std::size_t job = 0;
  std::size_t band = 0;
  std::optional<std::size_t> member;  // nothing for the fleet
  Episode episode;
  bool gone = false;        // the series has since ended
  std::vector<Code> codes;  // of what changed when it began
  std::string shared_host;  // of a change of the fleet, the one host that is in all its sets of hosts, if there is one
};

struct History {
  Verdict verdict = Verdict::unjudged;
  Findings findings;
  std::shared_ptr<const std::vector<TimePoint>> points;  // the jobs point into these
  bool by_date = false;
  std::vector<JobSeries> jobs;
  std::vector<std::vector<BandStory>> stories;  // for each job and band
  std::vector<HistoryChange> changes;           // the worst first

  const SizeBand& band_of(const HistoryChange& change) const { return jobs[change.job].bands[change.band]; }
  /// Null for the fleet.
  const HostSeries* member_of(const HistoryChange& change) const {
    return change.member ? &band_of(change).members[*change.member] : nullptr;
  }
  /// "night07", or "night07 (2026-03-01)".
  std::string title_of(std::size_t point) const;
};

/// The verdict is on the newest point: whether anything is slower there than it used to be, by more than
/// `same_within_percent` and by more than its noise. If not, `held_against` says whether it was ever fast enough.
History judge_history(TimePoints points, double same_within_percent, const PlanOverrides& held_against,
                      const OnProgress& on_progress = {});

/// The change of a time, from its logarithm.
inline double percent_of_log(double amount) { return 100 * std::expm1(amount); }
/// "allreduce on 8 ranks, 1 node, type=half".
std::string describe(const JobSeries& job);

}  // namespace ringside
