// Each figure lies just beyond the worst healthy run of its kind among the public logs of docs/accuracy.md.
#include "analysis/check/margins.h"

#include <algorithm>

#include "analysis/check/subject.h"

namespace ringside {
namespace {

constexpr int most_gpus_known_well = 256;

/// These ride on single connections, whose rate depends on how many channels a site gives each peer.
bool rides_single_connections(const Run& run) {
  using enum Collective;
  return run.collective == sendrecv || run.collective == gather || run.collective == scatter ||
         run.collective == hypercube;
}

/// TCPX and its like take many times RDMA's latency, and reach half of their NICs' rate.
bool seems_to_lack_rdma(const Subject& subject) {
  constexpr double least_ratio = 5;
  if (ports_of(*subject.simulated()).count == 0 || !subject.evidence.nccl_ports.empty()) return false;
  const Row& due = subject.simulated()->predicted.rows.front();
  const auto row = std::find_if(subject.curve.begin(), subject.curve.end(),
                                [&](const Row& one) { return one.total_bytes == due.total_bytes; });
  return row != subject.curve.end() && due.total_bytes <= most_small_bytes && row->seconds > least_ratio * due.seconds;
}

/// The share of its final bandwidth that the sweep should have reached where it ends.
double share_of_saturation(const Simulated& simulated) {
  if (simulated.saturated_gbs) return *simulated.plateau_gbs / *simulated.saturated_gbs;
  return simulated.predicted.rows.back().total_bytes < (std::uint64_t{1} << 20) ? 0 : 1;
}

}  // namespace

Margins margins_for(const Subject& subject) {
  if (const std::optional<double> given = subject.options.min_share) return {*given, *given};
  const Simulated& simulated = *subject.simulated();
  const std::optional<Guess>& guess = subject.expectation.guess;
  Margins margins;
  const auto lower_to = [&](bool applies, double pass, double fail, const char* reason) {
    if (!applies) return;
    if (fail < margins.fail) margins.reason = reason;
    margins.pass = std::min(margins.pass, pass);
    margins.fail = std::min(margins.fail, fail);
  };
  lower_to(subject.reaches_ring_speed(), 0.75, 0.75, "");
  lower_to(subject.above_link_rate(), 0.65, 0.5, "trees on two nodes differ much between sites");
  lower_to(guess && !guess->system.link.empty(), 0.85, 0.6, "this GPU borrows another's constants");
  lower_to(simulated.amd, 0.85, 0.5, "RCCL's constants rest on few measurements");
  lower_to(simulated.shape.nodes * simulated.shape.ranks_per_node > most_gpus_known_well, 0.85, 0.4,
           "the model is up to twice too fast on hundreds of GPUs");
  lower_to(seems_to_lack_rdma(subject), 0.85, 0.4,
           "its latency is not RDMA's, and the model knows no other network stack");
  lower_to(rides_single_connections(subject.run), 0.55, 0.33, "it depends on a site's channels per peer");
  lower_to(guess && guess->system.pcie_only, 0.5, 0.15, "PCIe servers differ in their lanes, switches and CPU sockets");
  lower_to(!simulated.gpus || subject.run.tool == "osu" || subject.run.tool == "imb", 0.4, 0.15,
           "the model takes the best algorithm and copies at the memory's full rate, as no MPI does");
  // Latencies differ between healthy sites by far more than bandwidths do.
  const double scale = std::clamp(share_of_saturation(simulated) / 0.9, 0.5, 1.0);
  if (scale < 1 && margins.reason.empty()) margins.reason = "the sweep ends where latency still counts";
  return {scale * margins.pass, scale * margins.fail, margins.reason};
}

double allowed_slowdown(const Margins& margins, std::uint64_t bytes) {
  const double usual = bytes <= most_small_bytes ? 3.5 : bytes <= most_middle_bytes ? 2.7 : 2;
  return std::max(usual, usual / 2 / margins.pass);
}

}  // namespace ringside
