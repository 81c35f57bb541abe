// Bandwidth that falls as the size grows.
#include "analysis/check/dips.h"

#include "analysis/advice.h"
#include "analysis/check/facts.h"
#include "analysis/check/plateau.h"
#include "analysis/check/rules.h"
#include "core/code.h"
#include "core/text.h"

namespace ringside {
Dip deepest_dip(const std::vector<Row>& curve, bool gpus, double least_share) {
  // Below this size a change of protocol makes steps on healthy machines too, so only a collapse counts there.
  constexpr std::uint64_t least_bytes = std::uint64_t{16} << 20;
  constexpr std::uint64_t least_collapsing_bytes = 256 << 10;
  constexpr double collapse = 0.3;
  // On CPUs, caches make small sizes faster than large ones.
  if (!gpus) return {};
  const Row* best = nullptr;
  Dip dip;
  double lowest = least_share;
  for (const Row& row : curve) {
    if (!(row.busbw_gbs > 0)) continue;
    if (best == nullptr || row.busbw_gbs > best->busbw_gbs) best = &row;
    const double share = *row.busbw_gbs / *best->busbw_gbs;
    // A dip that in-place doesn't share is noise.
    const bool repeated = row.in_place_seconds.value_or(row.seconds) > 0.75 * row.seconds;
    const bool counts =
        row.total_bytes >= least_bytes || (row.total_bytes >= least_collapsing_bytes && share < collapse);
    if (!counts || !repeated || share >= lowest) continue;
    lowest = share;
    dip = {best, &row};
  }
  return dip;
}

void find_dip(const Subject& subject, Findings& findings) {
  // A plan's threshold is for the peak, which must not carry a plateau that is well below both.
  constexpr double least_share_below_threshold = 0.8;
  const bool only_peak_meets =
      subject.threshold && subject.threshold->is_met() && subject.plateau_gbs < subject.threshold->gbs;
  const double least_share = only_peak_meets ? least_share_below_threshold : least_healthy_share;
  const Dip dip = deepest_dip(subject.curve, used_gpus(subject.run), least_share);
  if (dip.worst == nullptr) return;
  const bool lasts = subject.plateau_gbs < least_share * *peak_of(subject.curve);
  findings.push_back(
      {Code::bandwidth_dip,
       lasts ? Severity::error : Severity::warning,
       text("{} gives {} at {}, but only {} at {}{}", describe(subject.run), format_gbs(*dip.before->busbw_gbs),
            size_of_row(*dip.before), format_gbs(*dip.worst->busbw_gbs), size_of_row(*dip.worst),
            lasts
                ? ", and doesn't recover. Long transfers suffer most from congestion, and from staging in host memory."
                : ". Either the library switches to a worse algorithm or protocol there, or other traffic got in the "
                  "way."),
       lasts ? "Judge it by its largest sizes, not by its peak. Across nodes, read the switches' congestion and pause "
               "counters."
             : advice_for(subject.evidence, {{"Repeat the run, to see whether the dip stays at that size."},
                                             {"Force NCCL_ALGO=Ring, then Tree.", "NCCL_ALGO"},
                                             {"Force NCCL_PROTO=Simple.", "NCCL_PROTO=Simple"}}),
       {subject.place_of(*dip.worst), subject.place_of(*dip.before)}});
}

}  // namespace ringside
