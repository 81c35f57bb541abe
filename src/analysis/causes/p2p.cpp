// The GPUs of a node copy through host memory, in place of reaching each other directly (peer-to-peer, P2P).
#include <algorithm>
#include <utility>

#include "analysis/causes/cause.h"
#include "analysis/check/gpu_systems.h"

namespace ringside {
namespace {

constexpr const char* p2p_setting_advice =
    "Remove NCCL_P2P_DISABLE=1 or NCCL_P2P_LEVEL=LOC: NCCL up to 2.22 logs the first as the second. If you set "
    "neither, look in the job script, the container, /etc/nccl.conf and ~/.nccl.conf.";
constexpr const char* p2p_hardware_advice =
    "Check nvidia-smi topo -p2p r and nvidia-smi nvlink -s, that the fabric manager runs, and that each process can "
    "see all the node's GPUs.";

void detect_no_p2p(const Subject& subject, Findings& findings) {
  const FactList& staged = subject.evidence.via(Transport::host_memory);
  const Fact* setting = subject.evidence.p2p_switch();
  if (setting != nullptr && (!staged.empty() || ranks_per_node(subject.run) != 1)) {
    findings.push_back({Code::p2p_off, Severity::warning,
                        text("{} keeps the GPUs of a node from reaching each other directly, so their data goes "
                             "through host memory.",
                             as_typed(*setting)),
                        p2p_setting_advice, places_of(joined({setting}, staged)), hosts_of({setting})});
    return;
  }
  if (staged.empty()) return;
  const FactList& direct = subject.evidence.via(Transport::p2p);
  const std::vector<std::string> without = hosts_only_in(staged, direct);
  if (has_nvlink(subject.evidence.gpu) && (direct.empty() || !without.empty() || subject.slow())) {
    const bool odd_hosts = !direct.empty() && !without.empty();
    findings.push_back(
        {.code = Code::p2p_off,
         .severity = Severity::warning,
         .message =
             text("GPUs{} exchange data through host memory, though this model has direct links.", on_hosts(staged)),
         .next_step = is_amd_gpu(subject.evidence.gpu)
                          ? "Check rocm-smi --showtopo, and that each process can see all the node's GPUs."
                          : p2p_hardware_advice,
         .evidence = places_of(staged),
         .hosts = odd_hosts ? without : hosts_of(staged),
         .blames = odd_hosts});
    return;
  }
  findings.push_back({Code::through_host_memory, subject.slow() ? Severity::warning : Severity::info,
                      "GPUs of a node exchange data through host memory. That is normal for PCIe cards on different "
                      "CPU sockets, and for those without peer-to-peer support.",
                      advice_for(subject.evidence, {{"If nvidia-smi topo -p2p r shows that they support it, try "
                                                     "NCCL_P2P_LEVEL=SYS.",
                                                     "NCCL_P2P_LEVEL=SYS", offers_gpudirect(subject.evidence.gpu)}}),
                      places_of(staged), hosts_of(staged)});
}

bool connects_directly(const Evidence& evidence) {
  return !evidence.via(Transport::p2p).empty() || !evidence.via(Transport::mnnvl).empty();
}

void compare_p2p(const Sides& sides, Findings& findings) {
  const Difference transports(sides, Topic::transport);
  const Fact* setting = sides.changed.p2p_switch();
  const bool staged = !sides.changed.via(Transport::host_memory).empty();
  const bool replaced = staged && sides.base.via(Transport::host_memory).empty();
  // NVLS connects without a line of its own, so a missing P2P line alone proves nothing across nodes.
  const bool gone =
      !connects_directly(sides.changed) && (staged || (!transports.after.empty() && sides.changed.run.nodes == 1));
  const bool lost = connects_directly(sides.base) && (replaced || gone);
  const bool switched = setting != nullptr && sides.base.p2p_switch() == nullptr &&
                        (transports.before.empty() || transports.after.empty());
  if (!lost && !switched) return;
  Finding finding{
      Code::p2p_off,
      Severity::warning,
      lost ? text("GPUs of one node no longer reach each other directly: transports went {}.", transports.words())
           : "Direct transfers between the GPUs of one node are switched off.",
      p2p_hardware_advice,
      transports.places(),
      hosts_of(sides.changed.via(Transport::host_memory))};
  if (setting != nullptr) {
    finding.message += text(" The new side sets {}.", as_typed(*setting));
    finding.next_step = p2p_setting_advice;
    finding.evidence.insert(finding.evidence.begin(), setting->place);
  }
  findings.push_back(std::move(finding));
}

FaultClue no_p2p_clue(const FaultScene& scene) {
  FaultClue clue{.evidence = scene.places_of_new(
                     joined(scene.evidence.via(Transport::host_memory), {scene.evidence.p2p_switch()}))};
  clue.refuted = clue.evidence.empty() && !scene.evidence.via(Transport::p2p).empty();
  return clue;
}

MaybeTrial through_host_memory(const FaultScene& scene, double factor) {
  const std::optional<NodeGraph>& node = scene.machine.node;
  if (scene.inner_level() == nullptr || !node) return {};
  const double efficiency = pcie_payload_share / factor;
  return trial_with(scene,
                    text("no P2P, and copies through host memory at {}",
                         format_bandwidth(efficiency * node->uplink(node->gpus.front()))),
                    {{"nccl.p2p_disable", "true"}, {"nccl.host_memory_efficiency", text("{}", efficiency)}});
}

constexpr CandidateFault p2p_faults[] = {
    {"no-p2p", nullptr, through_host_memory, 32, no_p2p_clue,
     "run one node with NCCL_DEBUG=INFO, and see whether its channels go via P2P or SHM"},
};

}  // namespace

extern const Cause p2p_cause = {detect_no_p2p, compare_p2p, p2p_faults};

}  // namespace ringside
