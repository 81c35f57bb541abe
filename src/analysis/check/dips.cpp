// Bandwidth that falls as the size grows.
#include "analysis/check/dips.h"

#include <algorithm>
#include <optional>
#include <string>

#include "analysis/advice.h"
#include "analysis/check/facts.h"
#include "analysis/check/plateau.h"
#include "analysis/check/rules.h"
#include "core/code.h"
#include "core/text.h"

namespace ringside {
namespace {

/// Whether the model's bandwidth falls there too, as NCCL's tuner makes another choice, and to about the same time.
bool is_predicted(const Dip& dip, const Subject& subject) {
  constexpr double clear_fall = 0.85;
  if (subject.simulated() == nullptr) return false;
  const auto due = [&](const Row& row) {
    return predicted_row_that_allows(subject.simulated()->predicted, row.total_bytes, row.seconds);
  };
  const Row* before = due(*dip.before);
  const Row* worst = due(*dip.worst);
  if (before == nullptr || worst == nullptr) return false;
  return (before->algorithm != worst->algorithm || before->protocol != worst->protocol) &&
         worst->busbw_gbs < clear_fall * before->busbw_gbs.value_or(0);
}

std::string fall_in_words(const Dip& dip, const Subject& subject) {
  return text("{} gives {} at {}, but only {} at {}", describe(subject.run), format_gbs(*dip.before->busbw_gbs),
              size_of_row(*dip.before), format_gbs(*dip.worst->busbw_gbs), size_of_row(*dip.worst));
}

}  // namespace

const Row* predicted_row_that_allows(const Run& predicted, std::uint64_t bytes, double seconds) {
  const auto row = std::ranges::find(predicted.rows, bytes, &Row::total_bytes);
  return row != predicted.rows.end() && row->range && seconds <= row->range->max_seconds ? &*row : nullptr;
}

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
  const bool lasts = subject.plateau_gbs < least_share * peak_of(subject.curve).value_or(0);
  // A dip that the prediction has too is only a note, and must not hide another.
  std::vector<Row> curve = subject.curve;
  std::optional<Finding> note;
  Dip dip = deepest_dip(curve, used_gpus(subject.run), least_share);
  while (dip.worst != nullptr && !lasts && is_predicted(dip, subject)) {
    if (!note) {
      note = {Code::bandwidth_dip,
              Severity::info,
              fall_in_words(dip, subject) + ".",
              mistuned_advice,
              {subject.place_of(*dip.worst), subject.place_of(*dip.before)}};
    }
    curve.erase(curve.begin() + (dip.worst - curve.data()));
    dip = deepest_dip(curve, used_gpus(subject.run), least_share);
  }
  if (dip.worst == nullptr) {
    if (note) findings.push_back(*note);
    return;
  }
  findings.push_back(
      {Code::bandwidth_dip,
       lasts ? Severity::error : Severity::warning,
       fall_in_words(dip, subject) +
           (lasts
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
