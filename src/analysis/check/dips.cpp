// Sizes and samples that are far slower than their neighbours.
#include <algorithm>

#include "analysis/check/facts.h"
#include "analysis/check/rules.h"
#include "core/code.h"
#include "core/text.h"
#include "core/units.h"

namespace ringside {
namespace {

constexpr const char* alignment_advice =
    "Use sizes that are multiples of 16 bytes per rank, as nccl-tests does from 2.13.12.";

struct Dip {
  const Row* before = nullptr;  // the fastest of the smaller sizes
  const Row* worst = nullptr;   // null if there is no dip
};

Dip deepest_dip(const Subject& subject) {
  // Below this size a change of protocol makes steps on healthy machines too, so only a collapse counts there.
  constexpr std::uint64_t least_bytes = std::uint64_t{16} << 20;
  constexpr std::uint64_t least_collapsing_bytes = 256 << 10;
  constexpr double collapse = 0.3;
  const bool gpus = used_gpus(subject.run);
  const Row* best = nullptr;
  Dip dip;
  double lowest = 0.6;
  for (const Row& row : subject.curve) {
    if (!(row.busbw_gbs > 0)) continue;
    if (best == nullptr || row.busbw_gbs > best->busbw_gbs) best = &row;
    // Caches make small sizes faster than large ones on CPUs; and a dip that in-place doesn't share is noise.
    const bool repeated = row.in_place_seconds > 0.75 * row.seconds;
    const bool collapsed =
        gpus && row.total_bytes >= least_collapsing_bytes && *row.busbw_gbs < collapse * *best->busbw_gbs;
    if ((row.total_bytes < least_bytes && !collapsed) || !repeated || *row.busbw_gbs / *best->busbw_gbs >= lowest)
      continue;
    lowest = *row.busbw_gbs / *best->busbw_gbs;
    dip = {best, &row};
  }
  return dip;
}

/// NCCL copies 16 bytes at a time, and far less where a rank's block doesn't start on such a boundary.
bool has_unaligned_blocks(const Run& run, const Row& row) {
  if (!used_gpus(run) || !run.collective || !size_is_sum_of_blocks(*run.collective) || !(run.ranks > 1)) return false;
  return row.total_bytes % *run.ranks == 0 && row.total_bytes / *run.ranks % 16 != 0;
}

bool alignment_explains(const Run& run, const Dip& dip) {
  return dip.worst != nullptr && has_unaligned_blocks(run, *dip.worst) && !has_unaligned_blocks(run, *dip.before);
}

}  // namespace

void find_unaligned_blocks(const Subject& subject, Findings& findings) {
  const Run& run = subject.run;
  const Dip dip = deepest_dip(subject);
  if (!alignment_explains(run, dip)) {
    if (!found_slow(findings) || subject.curve.empty() || !has_unaligned_blocks(run, subject.curve.back())) return;
    findings.push_back({Code::unaligned_blocks,
                        Severity::warning,
                        text("{}: at {} a rank's block is no multiple of 16 bytes. NCCL copies such blocks slowly, so "
                             "the hardware may not be to blame.",
                             describe(run), size_of_row(subject.curve.back())),
                        alignment_advice,
                        {subject.plateau_place()}});
    return;
  }
  findings.push_back({Code::unaligned_blocks,
                      Severity::warning,
                      text("{} gives {} at {}, where a rank's block is no multiple of 16 bytes, but {} at {}, where it "
                           "is. NCCL copies unaligned blocks slowly; the hardware is not to blame.",
                           describe(run), format_gbs(*dip.worst->busbw_gbs), size_of_row(*dip.worst),
                           format_gbs(*dip.before->busbw_gbs), size_of_row(*dip.before)),
                      alignment_advice,
                      {{run.place.file, dip.worst->line}, {run.place.file, dip.before->line}}});
}

void find_dip(const Subject& subject, Findings& findings) {
  const Dip dip = deepest_dip(subject);
  if (dip.worst == nullptr || alignment_explains(subject.run, dip)) return;
  const bool lasts = subject.curve.back().busbw_gbs < 0.7 * *dip.before->busbw_gbs;
  const std::string& file = subject.run.place.file;
  findings.push_back(
      {Code::bandwidth_dip,
       lasts && found_slow(findings) ? Severity::info : Severity::warning,
       text("{} gives {} at {}, but only {} at {}{}", describe(subject.run), format_gbs(*dip.before->busbw_gbs),
            size_of_row(*dip.before), format_gbs(*dip.worst->busbw_gbs), size_of_row(*dip.worst),
            lasts
                ? ", and doesn't recover. Long transfers suffer most from congestion, and from staging in host memory."
                : ". Either the library switches to a worse algorithm or protocol there, or other traffic got in the "
                  "way."),
       lasts
           ? "Judge it by its largest sizes, not by its peak. Read the switches' congestion and pause counters."
           : "Repeat the run. If the dip stays at that size, force NCCL_ALGO=Ring, then Tree, then NCCL_PROTO=Simple.",
       {{file, dip.worst->line}, {file, dip.before->line}}});
}

void find_stalls(const Subject& subject, Findings& findings) {
  constexpr double least_ratio = 3;
  const auto typical_of = [&](const Row& row) {
    return std::partition_point(subject.curve.begin(), subject.curve.end(),
                                [&](const Row& one) { return one.total_bytes < row.total_bytes; });
  };
  std::vector<Place> places;
  std::string example;
  for (const Row& row : subject.run.rows) {
    const auto typical = typical_of(row);
    if (typical == subject.curve.end() || typical->total_bytes != row.total_bytes || !row.in_place_seconds) continue;
    // A table may hold several types and operators; a slow one of those is slow in place too.
    const auto [low, high] = std::minmax(row.seconds, *row.in_place_seconds);
    const bool sample = subject.run.rows.size() >= 5 * subject.curve.size();
    if (!sample || high < least_ratio * std::max(low, typical->seconds)) continue;
    if (places.empty())
      example = text("{} at {}, against the usual {}", format_seconds(high), size_of_row(row),
                     format_seconds(typical->seconds));
    places.push_back({subject.run.place.file, row.line});
  }
  if (places.size() < 2) return;
  findings.push_back({Code::tail_noise, Severity::warning,
                      text("{}: {} of {} samples stall, such as {}.", describe(subject.run), places.size(),
                           subject.run.rows.size(), example),
                      "Look for another process on the ranks' cores, a CPU quota, or other traffic on the network.",
                      places});
}

}  // namespace ringside
