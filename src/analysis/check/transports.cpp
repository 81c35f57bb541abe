// Connections that take a slower way than the hardware offers.
#include <algorithm>
#include <iterator>

#include "analysis/check/facts.h"
#include "analysis/check/rules.h"
#include "core/code.h"
#include "core/text.h"

namespace ringside {
namespace {

std::string as_typed(const Fact& setting) { return setting.subject + "=" + setting.value; }

const Fact* first_of(std::initializer_list<const Fact*> facts) {
  const auto* const found = std::find_if(facts.begin(), facts.end(), [](const Fact* fact) { return fact != nullptr; });
  return found == facts.end() ? nullptr : *found;
}

/// The hosts that state one of `facts` and none of `others`.
std::vector<std::string> hosts_only_in(const FactList& facts, const FactList& others) {
  const std::vector<std::string> all = hosts_of(facts);
  const std::vector<std::string> excused = hosts_of(others);
  std::vector<std::string> hosts;
  std::set_difference(all.begin(), all.end(), excused.begin(), excused.end(), std::back_inserter(hosts));
  return hosts;
}

FactList reasons_for_no_rdma(const Run& run) {
  return joined(facts_about(run.facts, Topic::no_rdma), facts_mentioning(run, Topic::warning, "libibverbs"));
}

const Fact* override_for_sockets(const Run& run) {
  return first_of({find_override(run, "NCCL_IB_DISABLE", {"1"}), find_override(run, "NCCL_NET", {"Socket"})});
}

/// A pasted piece of debug output may show neither the job's nodes nor its connections.
bool may_span_nodes(const Run& run) { return spans_nodes(run) || (!node_count(run) && !shows_transports(run)); }

FactList signs_of_sockets(const Run& run, bool slow) {
  FactList signs = facts_mentioning(run, Topic::transport, "NET/Socket");
  // Inside one node NCCL names a network too, but never uses it.
  if (!signs.empty() || !may_span_nodes(run)) return signs;
  const FactList providers = facts_about(run.facts, Topic::provider);
  for (const Fact* provider : providers) {
    if (provider->value.starts_with("tcp") || provider->value == "sockets") signs.push_back(provider);
  }
  const bool shows_network = !facts_mentioning(run, Topic::transport, "NET/").empty() ||
                             find_value(run.facts, Topic::transport, "MNNVL") != nullptr;
  if (shows_network) return signs;
  if (const Fact* network = find_value(run.facts, Topic::network, "Socket")) signs.push_back(network);
  if (const Fact* setting = find_override(run, "NCCL_NET", {"Socket"})) signs.push_back(setting);
  if (!signs.empty() || !providers.empty() || !facts_about(run.facts, Topic::network).empty()) return signs;
  if (fullest_nic_list(run) == nullptr) signs = facts_about(run.facts, Topic::nics, "Socket");
  // A plugin needs no verbs, so their absence tells only if the run is slow.
  if (!signs.empty() || !slow || !spans_nodes(run)) return signs;
  const Fact* setting = override_for_sockets(run);
  return setting != nullptr ? FactList{setting} : reasons_for_no_rdma(run);
}

/// What shows that GPUDirect is off where the log lacks the connections' lines.
FactList signs_of_no_gpudirect(const Run& run, const Fact* setting) {
  if (!spans_nodes(run) || find_value(run.facts, Topic::transport, "MNNVL") != nullptr) return {};
  // NCCL also disables it for each distant NIC, which it then doesn't use.
  return setting != nullptr ? FactList{setting} : facts_mentioning(run, Topic::gdr_disabled, "Disabled for HCA");
}

std::string gpudirect_advice(const Run& run, const Fact* setting) {
  if (setting != nullptr) return text("Remove {}.", as_typed(*setting));
  if (!facts_mentioning(run, Topic::gdr_disabled, "distance").empty()) {
    return "NCCL finds the NIC too far from the GPU. Use a NIC on the GPU's PCIe switch, or try "
           "NCCL_NET_GDR_LEVEL=SYS.";
  }
  if (!facts_mentioning(run, Topic::nics, "hfi1").empty())
    return "These are Omni-Path ports, whose verbs driver usually lacks it. Try a NCCL plugin for PSM2 or libfabric.";
  return text(
      "Load the peer-memory module there (modprobe nvidia-peermem), or use a driver with DMA-BUF.{}",
      facts_about(run.facts, Topic::gdr_disabled).empty() ? " NCCL_DEBUG_SUBSYS=NET,GRAPH gives NCCL's reason." : "");
}

}  // namespace

void find_socket_fallback(const Subject& subject, Findings& findings) {
  const Run& run = subject.run;
  FactList evidence = signs_of_sockets(run, found_slow(findings));
  if (evidence.empty()) return;
  std::string message = text("{} goes through TCP sockets{}, not RDMA.",
                             spans_nodes(run) ? "Data between nodes" : "Any data for the network", on_hosts(evidence));
  std::string next_step =
      "Check that ibv_devinfo lists active ports inside the job or container, and that libibverbs or the fabric's "
      "NCCL plugin is installed. If the nodes have no RDMA NICs, sockets are all there is.";
  const Fact* setting = override_for_sockets(run);
  const FactList reasons = reasons_for_no_rdma(run);
  if (setting != nullptr) {
    message += text(" {} asks for that.", as_typed(*setting));
    next_step = text("Remove {}.", as_typed(*setting));
    evidence.push_back(setting);
  } else if (!reasons.empty()) {
    message += text(" NCCL says {}.", in_quotes(reasons.front()->value));
    evidence = joined(evidence, reasons);
    if (const Fact* choice = find_override(run, "NCCL_IB_HCA")) {
      next_step = text("Check that {} names devices that exist. {}", as_typed(*choice), next_step);
      evidence.push_back(choice);
    }
  }
  // A guessed machine may be so modest that sockets keep up with it.
  findings.push_back({Code::socket_fallback,
                      subject.expectation.guess ? Severity::warning : subject.severity_of_cause(), message, next_step,
                      places_of(evidence)});
}

void find_gdr_off(const Subject& subject, Findings& findings) {
  const Run& run = subject.run;
  if (find_code(findings, Code::socket_fallback) != nullptr) return;
  const Fact* setting = find_override(run, "NCCL_NET_GDR_LEVEL", {"0", "LOC"});
  const FactList on = facts_mentioning(run, Topic::gpudirect, " on");
  FactList off = facts_mentioning(run, Topic::gpudirect, " off");
  // Without NVLink, NCCL chooses to send through host memory, and that is no fault.
  if (!on.empty()) std::erase_if(off, [](const Fact* fact) { return fact->subject == "send"; });
  if (on.empty() && off.empty()) off = signs_of_no_gpudirect(run, setting);
  if (off.empty()) return;

  const std::vector<std::string> without = hosts_only_in(off, on);
  const bool partly = !on.empty() && without.empty();
  std::string where = on_hosts(off);
  std::vector<Place> evidence = places_of(off);
  if (partly) {
    where = " for some connections" + where;
  } else if (!on.empty()) {
    where = text(" on {}, though it works{}", listed(without), on_hosts(on));
    evidence = places_on(off, without);
  }
  if (setting != nullptr) evidence.push_back(setting->place);
  for (const Fact* reason : facts_about(run.facts, Topic::gdr_disabled)) evidence.push_back(reason->place);

  const std::string message = text("GPUDirect RDMA is off{}, so data is staged in host memory.", where);
  const std::string gpu = value_of(run.facts, Topic::gpu);
  if (mentions(gpu, "GeForce") || mentions(gpu, "TITAN") || mentions(gpu, "GB10")) {
    findings.push_back({Code::gdr_off, Severity::info, message + " This GPU doesn't offer it.", "", evidence});
    return;
  }
  const bool harmless = partly ? !found_slow(findings) : !subject.expectation.guess && subject.at_full_speed();
  findings.push_back({Code::gdr_off, harmless ? Severity::info : Severity::warning, message,
                      gpudirect_advice(run, setting), evidence});
}

void find_p2p_off(const Subject& subject, Findings& findings) {
  const Run& run = subject.run;
  FactList evidence = facts_mentioning(run, Topic::transport, "SHM");
  const Fact* setting = p2p_switch(run);
  if (setting != nullptr && (!evidence.empty() || ranks_per_node(run) != 1)) {
    evidence.insert(evidence.begin(), setting);
    findings.push_back(
        {Code::p2p_off, Severity::warning,
         text("{} keeps the GPUs of a node from reaching each other directly, so their data goes through "
              "host memory.",
              as_typed(*setting)),
         "Remove that setting. If you didn't make it, look in the job script, the container, "
         "/etc/nccl.conf and ~/.nccl.conf.",
         places_of(evidence)});
    return;
  }
  if (evidence.empty()) return;
  const FactList direct = facts_mentioning(run, Topic::transport, "P2P");
  const bool nowhere_direct = direct.empty() || !hosts_only_in(evidence, direct).empty();
  if (has_nvlink(run) && (nowhere_direct || found_slow(findings))) {
    findings.push_back(
        {Code::p2p_off, Severity::warning,
         text("GPUs{} exchange data through host memory, though this model has direct links.", on_hosts(evidence)),
         "Check nvidia-smi topo -m and nvidia-smi nvlink -s, that the fabric manager runs, and that each "
         "process can see all the node's GPUs.",
         places_of(evidence)});
    return;
  }
  findings.push_back({Code::through_host_memory, found_slow(findings) ? Severity::warning : Severity::info,
                      "GPUs of a node exchange data through host memory. That is normal for PCIe cards on different "
                      "CPU sockets, and for those without peer-to-peer support.",
                      "If nvidia-smi topo -p2p r shows that they support it, try NCCL_P2P_LEVEL=SYS.",
                      places_of(evidence)});
}

void find_mnnvl_off(const Subject& subject, Findings& findings) {
  const Run& run = subject.run;
  const std::string gpu = value_of(run.facts, Topic::gpu);
  if (!(mentions(gpu, "GB200") || mentions(gpu, "GB300")) || !spans_nodes(run) || subject.at_full_speed()) return;
  if (find_value(run.facts, Topic::transport, "MNNVL") != nullptr) return;
  const Fact* setting = find_override(run, "NCCL_MNNVL_ENABLE", {"0"});
  const FactList evidence = setting != nullptr ? FactList{setting} : facts_mentioning(run, Topic::transport, "NET/");
  if (evidence.empty()) return;
  findings.push_back({Code::mnnvl_off, Severity::warning,
                      "No connection between nodes uses NVLink, though the nodes of one rack share it.",
                      setting != nullptr ? "Remove NCCL_MNNVL_ENABLE=0."
                                         : "Check that the nodes are in one NVLink domain, that nvidia-imex runs, and "
                                           "that the job can open /dev/nvidia-caps-imex-channels.",
                      places_of(evidence)});
}

}  // namespace ringside
