#include "analysis/check/margins.h"

#include <algorithm>
#include <cmath>

#include "analysis/check/subject.h"

namespace ringside {
namespace {

// A range holds nine healthy sites in ten. In logarithms, a pass must lie in this inner part of it, since a faulty
// machine may lie in the rest too; and a run fails only well beyond it.
constexpr double passing_widths = 0.6;
constexpr double failing_widths = 1.5;

/// The share of its final bandwidth that the sweep should have reached where it ends.
double share_of_saturation(const Simulated& simulated) {
  if (simulated.saturated_gbs) return *simulated.plateau_gbs / *simulated.saturated_gbs;
  return simulated.predicted.rows.back().total_bytes < (std::uint64_t{1} << 20) ? 0 : 1;
}

}  // namespace

Margins margins_for(const Subject& subject) {
  const Simulated& simulated = *subject.simulated();
  Margins margins{.spread = simulated.spread.factors};
  if (const std::optional<double> given = subject.options.min_share) return {*given, *given, "", margins.spread};
  const auto lower_to = [&](bool applies, double pass, double fail, std::string_view reason) {
    if (!applies) return;
    if (fail < margins.fail) margins.reason = reason;
    margins.pass = std::min(margins.pass, pass);
    margins.fail = std::min(margins.fail, fail);
  };
  const double factor = margins.spread.back();
  lower_to(true, std::pow(factor, -passing_widths), std::pow(factor, -failing_widths), simulated.spread.reason);
  lower_to(simulated.fills_pcie, full_share_of_slot / pcie_payload_share, margins.fail, "");
  // These are not errors of the model, but things that a log doesn't say.
  lower_to(subject.reaches_ring_speed(), 0.75, 0.75, "");
  lower_to(subject.above_link_rate(), 0.65, 0.5, "on two nodes a site may have a tree or NVLS");
  if (!simulated.gpus || subject.run.tool == "osu" || subject.run.tool == "imb") {
    lower_to(true, 0.4, 0.15,
             "the model takes the best algorithm and copies at the memory's full rate, as no MPI does");
    margins.spread = {2.6, 2, 1.5};
  }
  // Latencies differ between healthy sites by far more than bandwidths do.
  const double scale = std::clamp(share_of_saturation(simulated) / 0.9, 0.5, 1.0);
  if (scale < 1 && margins.reason.empty()) margins.reason = "the sweep ends where latency still counts";
  return {scale * margins.pass, scale * margins.fail, margins.reason, margins.spread};
}

double allowed_slowdown(const Margins& margins, std::uint64_t bytes) {
  return std::max({2.0, doubtful_factor * margins.spread[size_class(bytes)], 1 / margins.pass});
}

}  // namespace ringside
