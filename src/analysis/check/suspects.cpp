// Where the log names no cause: the likely ones in order, and the experiment that tells them apart.
#include <algorithm>

#include "analysis/advice.h"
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

Lineup suspects_of_mpi(const Run& run, bool across_nodes) {
  Lineup lineup{{"several ranks bound to one core", "a shared-memory transport that is off"},
                "Rerun with mpirun --report-bindings."};
  if (across_nodes) {
    lineup = {{"a slow transport of MPI or UCX, such as TCP in place of RDMA", "ranks bound to cores far from the NIC",
               "a link below its rate", "a slow node"},
              "Run ib_write_bw between two nodes, unpinned and then pinned as the ranks are. If that is fast, try "
              "another transport (UCX_TLS, UCX_NET_DEVICES or --mca pml); if not, test each pair of nodes."};
  }
  // A test of sends and receives has no algorithm to choose.
  if (!run.collective || *run.collective < Collective::pingpong) {
    lineup.suspects.emplace_back("the library's choice of algorithm");
    lineup.experiment += " Then force each algorithm in turn.";
  }
  return lineup;
}

Lineup suspects_inside_node(const Subject& subject, double share, bool blind) {
  const std::string& gpu = subject.evidence.gpu;
  const bool cards = !gpu.empty() && !has_nvlink(gpu);
  Lineup lineup{{cards ? "a PCIe link that is narrow or slow" : "a link between the GPUs that is down",
                 "a throttled or shared GPU", "a slower algorithm or protocol"},
                text("Read {}, then run on each half of the GPUs.",
                     is_amd_gpu(gpu) ? "rocm-smi --showtopo --showclocks"
                     : cards         ? "lspci -vv and nvidia-smi -q -d PERFORMANCE"
                                     : "nvidia-smi nvlink -s and nvidia-smi -q -d PERFORMANCE")};
  if (cards)
    lineup.suspects.insert(lineup.suspects.begin() + 1, {"PCIe ACS or the IOMMU on", "cards on different CPU sockets"});
  if (blind && share < 0.6) lineup.suspects.insert(lineup.suspects.begin(), {"peer-to-peer off", "fewer channels"});
  return lineup;
}

Lineup suspects_across_nodes(const Subject& subject, double share, bool blind) {
  const Evidence& evidence = subject.evidence;
  const int nics = subject.simulated() != nullptr ? ports_of(*subject.simulated()).count : 0;
  const bool one_nic = nics == 1 || evidence.nccl_ports.size() == 1;
  const bool rates_known = !evidence.rated_ports.empty() || !evidence.listed_ports.empty();
  const bool acs_likely = share < 0.7 && evidence.staged_receives.empty();
  Lineup lineup{
      .experiment = advice_for(
          evidence, {{.words = "Look for ACS with lspci -vvv, and compare ib_write_bw from host and from GPU memory.",
                      .applies = acs_likely},
                     {.words = "Read the link rates with ibstat.", .applies = !rates_known},
                     {"On two nodes, set NCCL_ALGO=Ring.", "NCCL_ALGO=Ring"},
                     {.words = "Try each NIC alone (NCCL_IB_HCA), then all together.", .applies = !one_nic},
                     {"Run one node alone, and swap partners."}})};
  const auto suspect = [&](bool likely, const char* words) {
    if (likely) lineup.suspects.emplace_back(words);
  };
  const bool collapsed = subject.plateau_gbs < 1 && (evidence.roce || blind);
  // A socket carries a few GB/s, and staging in host memory leaves about a third.
  const bool sockets = blind && share < 0.4 && subject.plateau_gbs < 15;
  const bool guessed = subject.expectation.guess && !subject.expectation.guess->nics_known;
  suspect(subject.reaches_ring_speed(), "a ring in place of a tree (if that was forced, give --algorithm ring)");
  suspect(sockets, "TCP sockets in place of RDMA");
  suspect(guessed, one_nic ? "a slower NIC than was guessed" : "fewer or slower NICs than were guessed");
  suspect(collapsed, "packet loss on RoCE without flow control (read the drop and pause counters)");
  suspect(blind && share < 0.6 && offers_gpudirect(evidence.gpu), "GPUDirect RDMA off");
  suspect(share < 0.7 && !one_nic && (nics == 0 || evidence.nics_in_use < nics), "idle NICs");
  suspect(acs_likely, "PCIe ACS or the IOMMU on");
  suspect(share < 0.7 && !rates_known, "links below their rate");
  suspect(true, "flows that collide in the fabric");
  suspect(true, "a slow node");
  suspect(share >= 0.3, "processes bound to cores far from their NIC");
  suspect(share >= 0.7, "a slower algorithm");
  suspect(share < 0.3, "a faulty build or version of NCCL");
  return lineup;
}

/// A warning that no rule knows explains nothing.
bool has_cause(const Findings& findings) {
  return std::any_of(findings.begin(), findings.end(), [](const Finding& finding) {
    return role_of(finding.code) == Role::cause && finding.severity != Severity::info &&
           finding.code != Code::other_warning && finding.code != Code::job_killed;
  });
}

void explain_hang(const Subject& subject, Findings& findings) {
  const Run& run = subject.run;
  const bool timed_out = !facts_mentioning(run, Topic::failure, "Test timeout").empty();
  const bool stopped =
      run.status == RunStatus::truncated || timed_out || find_code(findings, Code::job_killed) != nullptr;
  if (!stopped || !subject.curve.empty() || !used_gpus(run) || has_cause(findings) ||
      subject.evidence.p2p_switch() != nullptr)
    return;
  if (node_count(run) != 1 || run.ranks == 1 || find_code(findings, Code::ranks_ran_alone) != nullptr) return;
  findings.push_back({Code::hang_in_node,
                      Severity::warning,
                      "If the run hung at its first collective, inside one node, the usual cause is that the IOMMU or "
                      "PCIe ACS breaks peer-to-peer transfers.",
                      "If NCCL_P2P_DISABLE=1 passes, switch off ACS, or boot with iommu=pt or with the IOMMU off.",
                      {run.place}});
}

}  // namespace

void explain_unfinished_start(const Subject& subject, Findings& findings) {
  explain_hang(subject, findings);
  const FactList stuck = facts_about(subject.run.facts, Topic::unfinished_init);
  // After a failure, unfinished ranks are only its effect.
  if (stuck.empty() || find_code(findings, Code::run_failed) != nullptr || !subject.curve.empty()) return;
  findings.push_back({Code::init_unfinished, Severity::warning,
                      text("These ranks began to initialise NCCL and never finished: {}.", listed(values_of(stuck))),
                      "Check that every rank was started, and that all hosts can reach each other on the interface of "
                      "NCCL_SOCKET_IFNAME.",
                      places_of(stuck)});
}

void rank_suspects(const Subject& subject, Findings& findings) {
  const Finding* shortfall = find_code(findings, Code::below_expected);
  // A run that is as fast as predicted misses its threshold through no fault.
  const bool unexplained = shortfall != nullptr
                               ? shortfall->severity != Severity::info
                               : subject.below_threshold() && find_code(findings, Code::as_expected) == nullptr;
  // Where the model is known to be far off, the shortfall is more likely its own.
  const bool model_in_doubt =
      find_code(findings, Code::within_model_error) != nullptr && !subject.margins.reason.empty();
  if (!unexplained || model_in_doubt || has_cause(findings)) return;
  const Run& run = subject.run;
  const Simulated* simulated = subject.simulated();
  const double share =
      shortfall != nullptr ? *subject.share() : *subject.threshold->measured_gbs / subject.threshold->gbs;
  const bool across_nodes = simulated != nullptr ? simulated->shape.nodes > 1 : node_count(run) != 1;
  const bool gpus = used_gpus(run) || (simulated != nullptr && simulated->gpus && run.tool != "osu");
  const bool blind = gpus && !shows_transports(run);
  Lineup lineup = suspects_of_mpi(run, across_nodes);
  if (gpus)
    lineup = across_nodes ? suspects_across_nodes(subject, share, blind) : suspects_inside_node(subject, share, blind);
  for (std::size_t i = 0; i < lineup.suspects.size(); ++i) lineup.suspects[i].insert(0, text("({}) ", i + 1));
  findings.push_back(
      {Code::suspects,
       Severity::warning,
       text("{} The suspects, likeliest first: {}.",
            blind ? "The log has no debug lines to show the cause." : "Nothing in the log shows the cause.",
            join(lineup.suspects, "; ")),
       blind && shortfall == nullptr ? text("{} If that shows nothing: {}", debug_run_advice, lineup.experiment)
                                     : lineup.experiment,
       {subject.plateau_place()}});
}

}  // namespace ringside
