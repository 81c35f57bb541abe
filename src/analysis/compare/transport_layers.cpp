// Changes in how the data travels.
#include <algorithm>

#include "analysis/check/facts.h"
#include "analysis/compare/layers.h"
#include "core/code.h"
#include "core/text.h"
#include "core/units.h"
#include "formats/plans/mpi_transports.h"

namespace ringside::layers {
namespace {

bool states(const FactList& facts, std::string_view value) {
  return std::any_of(facts.begin(), facts.end(), [&](const Fact* fact) { return fact->value == value; });
}

bool uses_network(const Run& run) {
  return run.nodes.value_or(1) > 1 || !facts_about(run.facts, Topic::nic_used).empty();
}

void compare_p2p(const RunPair& pair, const Difference& transports, Found& found) {
  const Fact* setting = p2p_switch(pair.changed.run);
  const bool replaced = states(transports.after, "SHM") && !states(transports.before, "SHM");
  // NVLS connects without a line of its own, so a missing P2P line alone proves nothing across nodes.
  const bool gone = !states(transports.after, "P2P") && !states(transports.after, "MNNVL") &&
                    (states(transports.after, "SHM") || (!transports.after.empty() && pair.changed.run.nodes == 1));
  const bool lost = (states(transports.before, "P2P") || states(transports.before, "MNNVL")) && (replaced || gone);
  const bool switched = setting != nullptr && p2p_switch(pair.base.run) == nullptr &&
                        (transports.before.empty() || transports.after.empty());
  if (!lost && !switched) return;
  Finding finding{
      Code::p2p_off, Severity::warning,
      lost ? text("GPUs of one node no longer reach each other directly: transports went {}.", transports.words())
           : "Direct transfers between the GPUs of one node are switched off.",
      "Compare 'nvidia-smi topo -p2p r' on both sides, and look at ACS, the IOMMU and which GPUs the "
      "container sees.",
      transports.places()};
  if (setting != nullptr) {
    finding.message += text(" The new side sets {}={}.", setting->subject, setting->value);
    finding.next_step = "Unset NCCL_P2P_DISABLE and NCCL_P2P_LEVEL; look in /etc/nccl.conf and ~/.nccl.conf too.";
    finding.evidence.insert(finding.evidence.begin(), setting->place);
  }
  found.push_back(std::move(finding));
}

void compare_sockets(const RunPair& pair, const Difference& transports, Found& found) {
  if (!uses_network(pair.changed.run)) return;
  for (const auto& [difference, value] : {std::pair{transports, "NET/Socket"},
                                          {Difference(pair, Topic::network), "Socket"},
                                          {Difference(pair, Topic::provider), "tcp"}}) {
    if (difference.before.empty() || states(difference.before, value) || !states(difference.after, value)) continue;
    const FactList reasons = facts_about(pair.changed.run.facts, Topic::no_rdma);
    found.push_back({Code::socket_fallback, Severity::warning,
                     text("Traffic between nodes now goes over TCP sockets: it went {}.{}", difference.words(),
                          reasons.empty() ? "" : " NCCL says: " + reasons.front()->value),
                     "Run ibv_devinfo where the job runs (inside its container), and look at NCCL_IB_DISABLE, "
                     "NCCL_IB_HCA, NCCL_NET and the network plugin's library path.",
                     difference.places()});
    return;
  }
}

/// The NICs that connections use, or the shortest of the hosts' lists.
std::size_t nic_count(const FactList& facts) {
  if (facts.front()->topic == Topic::nic_used) return values_of(facts).size();
  std::size_t fewest = SIZE_MAX;
  for (const Fact* fact : facts) fewest = std::min(fewest, split_blanks(fact->value).size());
  return fewest;
}

double slowest_gbps(const FactList& speeds) {
  double slowest = to_number(speeds.front()->value).value_or(0);
  for (const Fact* fact : speeds) slowest = std::min(slowest, to_number(fact->value).value_or(0));
  return slowest / 1000;
}

}  // namespace

void compare_transports(const RunPair& pair, Found& found) {
  const Difference transports(pair, Topic::transport);
  const std::size_t known = found.size();
  compare_sockets(pair, transports, found);
  compare_p2p(pair, transports, found);
  if (found.size() > known) return;
  const Difference networks(pair, Topic::network);
  const Difference& changed = transports.shown() ? transports : networks;
  if (transports.shown() || (networks.shown() && uses_network(pair.changed.run))) {
    found.push_back({Code::transport_changed, Severity::warning, text("Transports went {}.", changed.words()),
                     "Look for the reason in the lines before the first connection.", changed.places()});
  }
}

void compare_mpi_transports(const RunPair& pair, Found& found) {
  const Difference transports(pair, Topic::note, mpi_transport_note);
  if (!transports.shown()) return;
  const bool to_tcp = states(transports.after, "TCP") && !states(transports.before, "TCP");
  found.push_back({Code::transport_changed, Severity::warning,
                   text("MPI's transport went {}.{}", transports.words(),
                        to_tcp ? " Every message now passes through the kernel's network stack." : ""),
                   "Compare Open MPI's pml and btl parameters, in the environment and in mca-params.conf.",
                   transports.places()});
}

void compare_gpudirect(const RunPair& pair, Found& found) {
  // NCCL decides for each direction, and many healthy machines use GPUDirect only to receive.
  for (const std::string& direction : subjects_of(pair, Topic::gpudirect)) {
    const Difference state(pair, Topic::gpudirect, direction);
    if (!state.shown() || !states(state.after, "off") || !states(state.before, "on")) continue;
    std::vector<std::string> hosts;
    for (const Fact* fact : state.after) {
      for (const Sighting& seen : fact->hosts) {
        if (fact->value == "off" && std::count(hosts.begin(), hosts.end(), seen.host) == 0) hosts.push_back(seen.host);
      }
    }
    const std::string reason = value_of(pair.changed.run.facts, Topic::gdr_disabled);
    found.push_back(
        {Code::gdr_off, Severity::warning,
         text("Network connections no longer use GPUDirect RDMA{}, so data is copied through host memory.{}",
              hosts.empty() ? "" : " on " + some_of(hosts), reason.empty() ? "" : " NCCL says: " + reason),
         "Check that nvidia-peermem is loaded (or DMA-BUF is available) on each host, and compare "
         "NCCL_NET_GDR_LEVEL and NCCL_NET_GDR_READ.",
         state.places()});
    return;
  }
  if (const Difference state(pair, Topic::gpudirect); state.shown() && !states(state.before, "on"))
    found.push_back({Code::gdr_on, Severity::info, "Network connections now use GPUDirect RDMA.", "", state.places()});
}

void compare_nics(const RunPair& pair, Found& found) {
  if (!uses_network(pair.changed.run)) return;
  const Difference listed(pair, Topic::nics, "IB");
  for (const Difference& nics : {Difference(pair, Topic::nic_used), listed}) {
    if (!nics.shown() || nic_count(nics.after) >= nic_count(nics.before)) continue;
    const bool used = nics.after.front()->topic == Topic::nic_used;
    found.push_back({Code::fewer_nics, Severity::warning,
                     text("NCCL {} {} on a node, down from {}.", used ? "uses" : "finds",
                          counted(static_cast<std::int64_t>(nic_count(nics.after)), "NIC"), nic_count(nics.before)),
                     "Look for ports that are down (ibstat), and compare NCCL_IB_HCA.", nics.places()});
    return;
  }
  if (listed.shown())
    found.push_back(
        {Code::nics_changed, Severity::info, text("The NICs went {}.", listed.words()), "", listed.places()});
}

void compare_nic_speeds(const RunPair& pair, Found& found) {
  const Difference speeds(pair, Topic::nic_speed);
  if (!uses_network(pair.changed.run) || !speeds.shown()) return;
  for (const std::string& nic : subjects_of(pair, Topic::nic_speed)) {
    const Difference speed(pair, Topic::nic_speed, nic);
    if (!speed.shown() || slowest_gbps(speed.after) >= slowest_gbps(speed.before)) continue;
    found.push_back(
        {Code::slower_nic, Severity::warning,
         text("{} runs at {:g} Gb/s, down from {:g}.", nic, slowest_gbps(speed.after), slowest_gbps(speed.before)),
         "Read the rate in ibstat, then look at the cable and the switch port.", speed.places()});
  }
}

}  // namespace ringside::layers
