// Without GPUDirect RDMA, data for the network is staged in host memory, which leaves about a third of the bandwidth.
#include <algorithm>

#include "analysis/causes/cause.h"
#include "analysis/check/gpu_systems.h"

namespace ringside {
namespace {

const Fact* override_against_gpudirect(const Evidence& evidence) {
  return evidence.setting("NCCL_NET_GDR_LEVEL", {"0", "LOC"});
}

FactList signs_of_staging(const Evidence& evidence) {
  if (!evidence.via(Transport::sockets).empty() || evidence.tcp_provider != nullptr) return {};
  // Without NVLink, NCCL chooses to send through host memory, and that is no fault.
  if (!evidence.gpudirect.empty()) return evidence.staged_receives;
  FactList staged = joined(evidence.staged_receives, evidence.staged_sends);
  if (!staged.empty() || !spans_nodes(evidence.run) || !evidence.via(Transport::mnnvl).empty()) return staged;
  // NCCL also disables it for each distant NIC, which it then doesn't use.
  const Fact* setting = override_against_gpudirect(evidence);
  return setting != nullptr ? FactList{setting} : evidence.nic_lacks_gpudirect;
}

std::string gpudirect_advice(const Evidence& evidence) {
  if (const Fact* setting = override_against_gpudirect(evidence)) return text("Remove {}.", as_typed(*setting));
  if (std::any_of(evidence.nccl_ports.begin(), evidence.nccl_ports.end(),
                  [](const NicPort& port) { return port.device.starts_with("hfi1"); }))
    return "These are Omni-Path ports, whose verbs driver usually lacks it. Try a NCCL plugin for PSM2 or libfabric.";
  const bool grace = has_grace_cpu(evidence.gpu);
  const bool too_far = evidence.nic_lacks_gpudirect.empty() && (grace || !evidence.nic_too_far.empty());
  // Where some hosts have it, the others differ in their software, not in their wiring.
  const bool unexplained = !too_far && evidence.nic_lacks_gpudirect.empty() && evidence.gpudirect.empty();
  const AdviceStep raise_level{
      text("NCCL leaves it off by default where the path from GPU to NIC crosses the CPU, as {}: try "
           "NCCL_NET_GDR_LEVEL=SYS.",
           grace     ? "it always does on Grace"
           : too_far ? "it does here"
                     : "with PCIe cards and in virtual machines"),
      "NCCL_NET_GDR_LEVEL=SYS", too_far || unexplained};
  const AdviceStep load_module{
      .words = is_amd_gpu(evidence.gpu)
                   ? "Check that the NIC's driver has peer-memory support for amdgpu, or use a kernel with DMA-BUF."
                   : "Load the peer-memory module there (modprobe nvidia-peermem), or use a driver with DMA-BUF.",
      .applies = !too_far};
  const AdviceStep ask_why{.words = "NCCL_DEBUG_SUBSYS=NET,GRAPH gives NCCL's reason.",
                           .applies = facts_about(evidence.run.facts, Topic::gdr_disabled).empty()};
  const AdviceStep nearer_nic{.words = "Or use a NIC on the GPU's PCIe switch.", .applies = too_far && !grace};
  return has_nvlink(evidence.gpu) ? advice_for(evidence, {load_module, raise_level, nearer_nic, ask_why})
                                  : advice_for(evidence, {raise_level, load_module, nearer_nic, ask_why});
}

/// Hosts that lack it while others have it are to blame.
Finding staging_finding(const Evidence& evidence, const FactList& staged, std::string_view state) {
  Finding finding{.code = Code::gdr_off,
                  .severity = Severity::warning,
                  .next_step = gpudirect_advice(evidence),
                  .evidence = places_of(staged),
                  .hosts = hosts_of(staged)};
  std::string where = on_hosts(staged);
  if (const std::vector<std::string> without = hosts_only_in(staged, evidence.gpudirect); without.empty()) {
    if (!evidence.gpudirect.empty()) where.insert(0, " for some connections");
  } else if (!evidence.gpudirect.empty()) {
    where = text(" on {}, though it works{}", listed(without), on_hosts(evidence.gpudirect));
    finding.evidence = places_on(staged, without);
    finding.hosts = without;
    finding.blames = true;
  }
  finding.message = text("GPUDirect RDMA is {}{}, so data is staged in host memory.", state, where);
  if (const Fact* setting = override_against_gpudirect(evidence)) finding.evidence.push_back(setting->place);
  for (const Fact* reason : facts_about(evidence.run.facts, Topic::gdr_disabled))
    finding.evidence.push_back(reason->place);
  return finding;
}

void detect_staging(const Subject& subject, Findings& findings) {
  const FactList staged = signs_of_staging(subject.evidence);
  if (staged.empty() || find_code(findings, Code::socket_fallback) != nullptr) return;
  Finding& finding = findings.emplace_back(staging_finding(subject.evidence, staged, "off"));
  const bool partly = !subject.evidence.gpudirect.empty() && !finding.blames;
  if (partly ? !subject.slow() : !subject.expectation.guess && subject.at_full_speed())
    finding.severity = Severity::info;
  if (offers_gpudirect(subject.evidence.gpu)) return;
  finding.severity = Severity::info;
  finding.message += " This GPU doesn't offer it.";
  finding.next_step.clear();
}

/// NCCL decides for each direction, so a base that sent with it is evidence too.
FactList new_staging(const Evidence& base, const Evidence& changed) {
  if (base.gpudirect.empty() || !signs_of_staging(base).empty()) return {};
  const FactList staged = signs_of_staging(changed);
  return staged.empty() && base.staged_sends.empty() && !changed.gpudirect.empty() ? changed.staged_sends : staged;
}

void compare_gpudirect(const Sides& sides, Findings& findings) {
  if (const FactList staged = new_staging(sides.base, sides.changed); !staged.empty()) {
    findings.push_back(staging_finding(sides.changed, staged, "now off"));
    findings.back().evidence.push_back(sides.base.gpudirect.front()->place);
  } else if (const Difference state(sides, Topic::gpudirect); state.shown() && sides.base.gpudirect.empty()) {
    findings.push_back(
        {Code::gdr_on, Severity::info, "Network connections now use GPUDirect RDMA.", "", state.places()});
  }
}

FaultClue staging_clue(const FaultScene& scene) {
  const FactList staged = scene.base ? new_staging(*scene.base, scene.evidence) : signs_of_staging(scene.evidence);
  return {.refuted = staged.empty(), .evidence = places_of(staged)};
}

MaybeTrial staged_in_host_memory(const FaultScene& scene, double factor) {
  const Level* network = scene.network();
  if (network == nullptr) return {};
  return trial_with(scene, text("the network, without GPUDirect RDMA, at {:.0f}% of its rate", 100 / factor),
                    {level_rate(*network, network->bytes_per_second / factor)});
}

constexpr CandidateFault gpudirect_faults[] = {
    // Its curve is that of slow links, whose name it shares, and so it is tried only where the log shows it.
    {"slow-network", nullptr, staged_in_host_memory, 32, staging_clue,
     "switch GPUDirect RDMA on, and look for GDRDMA at the end of NCCL's lines on channels"},
};

}  // namespace

extern const Cause gpudirect_cause = {detect_staging, compare_gpudirect, gpudirect_faults};

}  // namespace ringside
