// NCCL copies 16 bytes at a time, and far less where a rank's block doesn't start on such a boundary.
#include "analysis/causes/cause.h"
#include "analysis/check/dips.h"

namespace ringside {
namespace {

constexpr const char* alignment_advice =
    "Use sizes that are multiples of 16 bytes per rank, as nccl-tests does from 2.13.12.";

bool has_unaligned_blocks(const Run& run, const Row& row) {
  if (!used_gpus(run) || !run.collective || !size_is_sum_of_blocks(*run.collective) || !(run.ranks > 1)) return false;
  return row.total_bytes % *run.ranks == 0 && row.total_bytes / *run.ranks % 16 != 0;
}

bool alignment_explains(const Run& run, const Dip& dip) {
  return dip.worst != nullptr && has_unaligned_blocks(run, *dip.worst) && !has_unaligned_blocks(run, *dip.before);
}

void detect_unaligned_blocks(const Subject& subject, Findings& findings) {
  const Run& run = subject.run;
  const Dip dip = deepest_dip(subject.curve, used_gpus(run));
  if (!alignment_explains(run, dip)) {
    if (!subject.slow() || subject.curve.empty() || !has_unaligned_blocks(run, subject.curve.back())) return;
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

}  // namespace

extern const Cause alignment_cause = {detect_unaligned_blocks, nullptr};

}  // namespace ringside
