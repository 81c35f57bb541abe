// What the shape and the height of a curve mean.
#include "analysis/check/facts.h"
#include "analysis/check/rules.h"
#include "core/code.h"
#include "core/text.h"
#include "core/units.h"

namespace ringside {
namespace {

/// The largest size's bandwidth over that of the size nearest below half of it.
std::optional<double> last_gain(const std::vector<Row>& curve) {
  for (auto row = curve.rbegin(); row != curve.rend(); ++row) {
    if (row->total_bytes > curve.back().total_bytes / 2 + 1024 || row == curve.rbegin()) continue;
    // Across a wide gap, any curve rises.
    if (row->total_bytes < curve.back().total_bytes / 9) break;
    if (row->busbw_gbs > 0 && curve.back().busbw_gbs) return *curve.back().busbw_gbs / *row->busbw_gbs;
  }
  return std::nullopt;
}

}  // namespace

void find_small_sizes(const Subject& subject, Findings& findings) {
  if (!subject.plateau_gbs) return;
  const Simulated* simulated = subject.simulated();
  const std::optional<double> gain = last_gain(subject.curve);
  std::string reason;
  bool far = subject.curve.back().total_bytes < (std::uint64_t{1} << 20);
  if (simulated != nullptr && simulated->saturated_gbs && simulated->plateau_gbs) {
    const double reached = *simulated->plateau_gbs / *simulated->saturated_gbs;
    far = reached < 0.5;
    if (reached < 0.93) {
      reason = text("the model gives {} there, and {} at large sizes", format_gbs(*simulated->plateau_gbs),
                    format_gbs(*simulated->saturated_gbs));
    }
  } else if (gain > 1.15) {
    reason = text("the bandwidth still rose by {:.0f}% in the last step", 100 * (*gain - 1));
  } else if (far) {
    reason = "latency sets the time of such sizes";
  }
  if (reason.empty()) return;
  // MPI benchmarks often measure latency on purpose.
  const bool matters = subject.threshold ? subject.below_threshold() : far && used_gpus(subject.run);
  findings.push_back({Code::sizes_too_small,
                      matters ? Severity::warning : Severity::info,
                      text("{} ends at {}, short of the plateau: {}.", describe(subject.run),
                           size_of_row(subject.curve.back()), reason),
                      "To judge bandwidth, sweep further (for nccl-tests: -b 8 -e 8G -f 2), and read busbw at the "
                      "largest sizes, not algbw or the footer's average.",
                      {subject.plateau_place()}});
}

void explain_high_figure(const Subject& subject, Findings& findings) {
  const Simulated* simulated = subject.simulated();
  if (simulated == nullptr || !simulated->ceiling || !subject.plateau_gbs) return;
  // On CPUs, data that fits the caches moves faster than the model's memory allows.
  if (!simulated->gpus && simulated->predicted.rows.back().bottleneck.kind != Bottleneck::Kind::nics) return;
  const std::string figure = text("{}: {} busbw", describe(subject.run), format_gbs(*subject.plateau_gbs));
  if (*subject.plateau_gbs > 1.02 * simulated->ceiling->busbw_gbs) {
    if (find_code(findings, Code::not_predicted) != nullptr) return;
    std::erase_if(findings, [](const Finding& finding) { return finding.code == Code::as_expected; });
    findings.push_back(
        {Code::above_ceiling,
         subject.threshold_replaces_prediction() ? Severity::info : Severity::warning,
         text("{} is more than {} allows, so the real machine is a better one, or the data took a "
              "shorter way. {}",
              figure, subject.machine_name(), simulated->ceiling->arithmetic),
         "Correct the machine with --machine and --set, and check that the ranks ran on the nodes meant.",
         {subject.plateau_place()}});
    return;
  }
  if (!subject.above_link_rate()) return;
  findings.push_back({Code::above_link_rate,
                      Severity::info,
                      text("{} is above the {} of the NICs in use, and is valid. busbw assumes a ring; between two "
                           "nodes a tree sends less over the wire.",
                           figure, format_gbs(subject.line_gbs())),
                      "To measure the network on two nodes, set NCCL_ALGO=Ring.",
                      {subject.plateau_place()}});
}

void find_reduced_sweep(const Subject& subject, Findings& findings) {
  const FactList notes = facts_about(subject.run.facts, Topic::note, "memory");
  if (notes.empty() || subject.curve.empty()) return;
  findings.push_back(
      {Code::sweep_reduced, subject.threshold ? Severity::warning : Severity::info,
       text("{} ends at {}, below the size that was asked for, to stay within the benchmark's memory.",
            describe(subject.run), size_of_row(subject.curve.back())),
       text("A threshold may be meant for a larger size. {}",
            subject.run.tool == "osu" ? "Raise OSU's limit with -M." : "Without validation (-c 0), larger ones fit."),
       places_of(notes)});
}

}  // namespace ringside
