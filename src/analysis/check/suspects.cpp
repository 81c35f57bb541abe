// Where the log names no cause: the likely ones in order, and the experiment that tells them apart.
#include <algorithm>

#include "analysis/check/facts.h"
#include "analysis/check/rules.h"
#include "core/code.h"
#include "core/text.h"

namespace ringside {
namespace {

struct Lineup {
  std::vector<std::string> suspects;
  std::string experiment;
};

Lineup suspects_of_mpi(bool across_nodes) {
  if (!across_nodes) {
    return {{"several ranks bound to one core", "a shared-memory transport that is off",
             "the library's choice of algorithm"},
            "Rerun with mpirun --report-bindings, then force each algorithm in turn."};
  }
  return {
      {"TCP in place of RDMA", "ranks bound to cores far from the NIC", "a link below its rate", "a slow node",
       "the library's choice of algorithm"},
      "Run ib_write_bw between two nodes, unpinned and then pinned as the ranks are. Then test each pair of nodes."};
}

Lineup suspects_inside_node(double share, bool blind) {
  Lineup lineup{{"an NVLink that is down or a PCIe link that is narrow", "a throttled or shared GPU",
                 "a slower algorithm or protocol"},
                "Read nvidia-smi nvlink -s and nvidia-smi -q -d PERFORMANCE, then run on each half of the GPUs."};
  if (blind && share < 0.6) lineup.suspects.insert(lineup.suspects.begin(), {"peer-to-peer off", "fewer channels"});
  return lineup;
}

Lineup suspects_across_nodes(const Subject& subject, double share, bool blind) {
  Lineup lineup{.experiment =
                    "Run one node alone. Then, on two nodes with NCCL_ALGO=Ring, try each NIC alone "
                    "(NCCL_IB_HCA) and all together, swap partners, and read the link rates with ibstat."};
  const auto suspect = [&](bool likely, const char* words) {
    if (likely) lineup.suspects.emplace_back(words);
  };
  const bool roce = !facts_mentioning(subject.run, Topic::nics, "/RoCE").empty();
  const bool collapsed = subject.plateau_gbs < 1 && (roce || blind);
  // A socket carries a few GB/s, and staging in host memory leaves about a third.
  const bool sockets = blind && share < 0.4 && subject.plateau_gbs < 15;
  const bool guessed = subject.expectation.guess && subject.expectation.guess->nics_assumed;
  suspect(subject.reaches_ring_speed(), "a ring in place of a tree (if that was forced, give --algorithm ring)");
  suspect(sockets, "TCP sockets in place of RDMA");
  suspect(guessed, "fewer or slower NICs than were guessed");
  suspect(collapsed, "packet loss on RoCE without flow control (read the drop and pause counters)");
  suspect(blind && share < 0.6, "GPUDirect RDMA off");
  suspect(share < 0.7, "idle NICs");
  suspect(share < 0.7, "PCIe ACS or the IOMMU on");
  suspect(share < 0.7, "links below their rate");
  suspect(true, "flows that collide in the fabric");
  suspect(true, "a slow node");
  suspect(share >= 0.3, "processes bound to cores far from their NIC");
  suspect(share >= 0.7, "a slower algorithm");
  suspect(share < 0.3, "a faulty build or version of NCCL");
  return lineup;
}

}  // namespace

void explain_hang(const Subject& subject, Findings& findings) {
  const Run& run = subject.run;
  const bool timed_out = !facts_mentioning(run, Topic::failure, "Test timeout").empty();
  if ((run.status != RunStatus::truncated && !timed_out) || !subject.curve.empty() || !used_gpus(run)) return;
  if (node_count(run) != 1 || run.ranks == 1 || find_code(findings, Code::ranks_ran_alone) != nullptr) return;
  findings.push_back({Code::hang_in_node,
                      Severity::warning,
                      "If the run hung at its first collective, inside one node, the usual cause is that the IOMMU or "
                      "PCIe ACS breaks peer-to-peer transfers.",
                      "If NCCL_P2P_DISABLE=1 passes, switch off ACS, or boot with iommu=pt or with the IOMMU off.",
                      {run.place}});
}

void rank_suspects(const Subject& subject, Findings& findings) {
  // A run that is as fast as predicted misses its threshold through no fault.
  if (!found_slow(findings) || (subject.share() && find_code(findings, Code::below_expected) == nullptr)) return;
  const Run& run = subject.run;
  const Simulated* simulated = subject.simulated();
  const double share =
      subject.share() ? *subject.share() : *subject.plateau_gbs * 1e9 / *subject.options.min_busbw_bytes_per_second;
  const bool across_nodes = simulated != nullptr ? simulated->shape.nodes > 1 : node_count(run) != 1;
  const bool gpus = used_gpus(run) || (simulated != nullptr && simulated->gpus && run.tool != "osu");
  const bool blind = gpus && !shows_transports(run);
  Lineup lineup = suspects_of_mpi(across_nodes);
  if (gpus) lineup = across_nodes ? suspects_across_nodes(subject, share, blind) : suspects_inside_node(share, blind);
  for (std::size_t i = 0; i < lineup.suspects.size(); ++i) lineup.suspects[i].insert(0, text("({}) ", i + 1));
  findings.push_back(
      {Code::suspects,
       Severity::warning,
       text("{} The suspects, likeliest first: {}.",
            blind ? "The log has no debug lines to show the cause." : "Nothing in the log shows the cause.",
            join(lineup.suspects, "; ")),
       blind ? text("{} If that shows nothing: {}", debug_run_advice, lineup.experiment) : lineup.experiment,
       {subject.plateau_place()}});
}

}  // namespace ringside
