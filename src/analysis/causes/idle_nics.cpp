// Some of a node's NICs carry nothing: they are down, hidden from the job, or passed over by NCCL.
#include <algorithm>
#include <bit>
#include <map>
#include <set>

#include "analysis/causes/cause.h"

namespace ringside {
namespace {

constexpr const char* port_down_advice = "Check the cable and the switch port, and that the subnet manager runs.";

FactList facts_of_ports(const std::vector<NicPort>& ports) {
  FactList facts;
  for (const NicPort& port : ports) facts.push_back(port.fact);
  return facts;
}

std::string devices_of(const std::vector<NicPort>& ports) {
  std::set<std::string> names;
  for (const NicPort& port : ports) names.insert(port.device);
  return listed({names.begin(), names.end()});
}

/// Hosts with fewer active ports than the others. Only devices count that some host runs at the highest rate, since
/// slower ones may serve storage.
bool report_hosts_short_of_ports(const Subject& subject, Findings& findings) {
  const std::vector<NicPort>& ports = subject.evidence.listed_ports;
  double fastest = 0;
  for (const NicPort& port : ports) fastest = std::max(fastest, port.active ? port.gigabits : 0);
  std::set<std::string_view> devices;
  for (const NicPort& port : ports) {
    if (port.active && port.gigabits == fastest) devices.insert(port.device);
  }
  std::map<std::string, std::set<std::string_view>> active;
  std::vector<NicPort> down;
  std::size_t most = 0;
  for (const NicPort& port : ports) {
    if (!devices.contains(port.device)) continue;
    if (!port.active) down.push_back(port);
    for (const Sighting& sighting : port.fact->hosts) {
      std::set<std::string_view>& of_host = active[sighting.host];
      if (port.active) of_host.insert(port.device);
      most = std::max(most, of_host.size());
    }
  }
  std::vector<std::string> hosts;
  for (const auto& [host, of_host] : active) {
    if (of_host.size() < most) hosts.push_back(host);
  }
  if (hosts.empty() && (down.empty() || !active.empty())) return false;
  findings.push_back(
      {.code = subject.slow() ? Code::unused_nics : Code::missing_hardware,
       .severity = Severity::warning,
       .message = text("ibstat shows fewer active ports on {} than on the others{}.",
                       hosts.empty() ? "some hosts" : listed(hosts),
                       down.empty() ? "" : ", with " + devices_of(down) + " down"),
       .next_step = down.empty() ? "Look for the missing NIC with lspci, and in dmesg." : port_down_advice,
       .evidence = down.empty() ? places_on(facts_of_ports(ports), hosts) : places_of(facts_of_ports(down)),
       .hosts = hosts,
       .blames = true});
  return true;
}

/// NCCL lists only active ports. A host that lacks one costs little speed, so a run that isn't slow may still have one.
bool report_hosts_short_in_nccls_lists(const Subject& subject, Findings& findings) {
  const Evidence& evidence = subject.evidence;
  // More ports than GPUs may be spare, or serve storage.
  const int due = std::min(static_cast<int>(evidence.nccl_ports.size()), ranks_per_node(subject.run).value_or(0));
  if (subject.slow() || evidence.fewest_nccl_ports >= due) return false;
  FactList lists = facts_about(subject.run.facts, Topic::nics, "IB");
  std::erase_if(lists, [&](const Fact* list) { return std::ssize(compute_ports(*list)) >= due; });
  findings.push_back(
      {.code = Code::missing_hardware,
       .severity = Severity::warning,
       .message = text("NCCL found {}{}, and {} on other hosts.", counted(evidence.fewest_nccl_ports, "RDMA port"),
                       on_hosts(lists), evidence.nccl_ports.size()),
       .next_step = "Check with ibstat that every port there is active and visible to the job.",
       .evidence = places_of(lists),
       .hosts = hosts_of(lists),
       .blames = true});
  return true;
}

/// Ports that are down on every host. Spare ports are too, so they are a cause only if too few are left.
bool report_ports_down(const Subject& subject, Findings& findings) {
  const std::vector<NicPort>& down = subject.evidence.down_ports;
  if (down.empty() || !subject.slow()) return false;
  std::set<std::string> active;
  for (const NicPort& port : subject.evidence.listed_ports) {
    if (port.active) active.insert(port.device);
  }
  const std::optional<Guess>& guess = subject.expectation.guess;
  const bool too_few = guess ? !std::has_single_bit(active.size()) || guess->ports_too_slow
                             : std::ssize(active) < subject.given_ports().count;
  findings.push_back({Code::unused_nics, too_few ? Severity::warning : Severity::info,
                      text("ibstat shows {} down{}.", devices_of(down), too_few ? "" : ", which may be spare"),
                      too_few ? port_down_advice : "", places_of(facts_of_ports(down))});
  return too_few;
}

/// NCCL lists fewer ports than the machine has, or than ibstat shows.
bool report_ports_unseen(const Subject& subject, Findings& findings) {
  const Evidence& evidence = subject.evidence;
  const int due = subject.known_ports().count;
  if (evidence.nccl_ports.empty() || evidence.fewest_nccl_ports >= due) return false;
  FactList lists = facts_about(subject.run.facts, Topic::nics, "IB");
  std::erase_if(lists, [&](const Fact* list) { return std::ssize(compute_ports(*list)) >= due; });
  const Fact* choice = evidence.setting("NCCL_IB_HCA");
  const bool odd_hosts = std::ssize(evidence.nccl_ports) >= due;
  findings.push_back({.code = Code::unused_nics,
                      .severity = Severity::warning,
                      .message = text("NCCL found {}{}, where {} has {} for this job.",
                                      counted(evidence.fewest_nccl_ports, "RDMA port"),
                                      odd_hosts ? on_hosts(lists) : " per node", subject.machine_name(), due),
                      .next_step = choice != nullptr
                                       ? text("Check {}, which may leave some out.", as_typed(*choice))
                                       : "Check with ibstat that every port is active and visible to the job, or "
                                         "correct the machine with --set nics=N.",
                      .evidence = places_of(choice != nullptr ? joined(lists, {choice}) : lists),
                      .hosts = hosts_of(lists),
                      .blames = odd_hosts});
  return true;
}

void detect_idle_nics(const Subject& subject, Findings& findings) {
  const Evidence& evidence = subject.evidence;
  if (!spans_nodes(subject.run) || find_code(findings, Code::socket_fallback) != nullptr) return;
  if (report_hosts_short_of_ports(subject, findings) || report_hosts_short_in_nccls_lists(subject, findings) ||
      subject.at_full_speed())
    return;
  if (report_ports_down(subject, findings) || report_ports_unseen(subject, findings)) return;
  const int given = subject.given_ports().count;
  // A GPU usually drives one NIC.
  const int usable =
      given > 0 ? given
                : std::min(static_cast<int>(evidence.nccl_ports.size()), ranks_per_node(subject.run).value_or(0));
  // An excerpt may lack the lines of a NIC or two.
  if (evidence.nics_in_use == 0 || 4 * evidence.nics_in_use > 3 * usable || evidence.merges_ports) return;
  FactList used = facts_about(subject.run.facts, Topic::nic_used);
  if (!evidence.nccl_ports.empty()) used.push_back(evidence.nccl_ports.front().fact);
  findings.push_back(
      {Code::unused_nics, subject.curve.empty() ? Severity::info : Severity::warning,
       text("The connections use {} of the {} NICs that this job could use on a node.", evidence.nics_in_use, usable),
       advice_for(evidence, {{"Compare NCCL's view (NCCL_TOPO_DUMP_FILE) with nvidia-smi topo -m: NICs that seem to "
                              "share a PCIe link count as one. Try each NIC alone with NCCL_IB_HCA."},
                             {"Try NCCL_PXN_DISABLE=1.", "NCCL_PXN_DISABLE=1"},
                             {"Try another NCCL version."}}),
       places_of(used), hosts_of(used)});
}

void compare_nics(const Sides& sides, Findings& findings) {
  if (!sides.use_network()) return;
  const Difference used(sides, Topic::nic_used);
  const Difference found(sides, Topic::nics, "IB");
  const auto report = [&](const char* verb, int before, int after, const Difference& lines) {
    if (!lines.shown() || after >= before) return false;
    findings.push_back({Code::fewer_nics, Severity::warning,
                        text("NCCL {} {} on a node, down from {}.", verb, counted(after, "NIC"), before),
                        "Look for ports that are down (ibstat), and compare NCCL_IB_HCA.", lines.places()});
    return true;
  };
  if (report("uses", sides.base.nics_in_use, sides.changed.nics_in_use, used) ||
      report("finds", sides.base.fewest_nccl_ports, sides.changed.fewest_nccl_ports, found) || !found.shown())
    return;
  findings.push_back(
      {Code::nics_changed, Severity::info, text("The NICs went {}.", found.words()), "", found.places()});
}

FaultClue missing_nics_clue(const FaultScene& scene) {
  const int usual = scene.base ? scene.base->fewest_nccl_ports : scene.machine.shape.nics_per_node;
  // A NIC that is listed may still be idle, so a full list refutes nothing.
  if (scene.evidence.nccl_ports.empty() || scene.evidence.fewest_nccl_ports >= usual) return {};
  return {.evidence = {scene.evidence.nccl_ports.front().fact->place}};
}

std::vector<FaultTrial> nics_missing(const FaultScene& scene) {
  const Level* network = scene.network();
  if (network == nullptr || network->nics < 2) return {};
  const int nics = scene.machine.shape.nics_per_node;
  std::vector<FaultTrial> trials{trial_with(scene, "a dead NIC in one node", {{"faults.dead_nic", "0:0"}})};
  for (int left = nics - 1; left > 0; left = left > 8 ? left / 2 : left - 1) {
    trials.push_back(trial_with(scene, text("only {} of {} NICs in use in each node", left, nics),
                                {level_value(*network, "nics", std::to_string(left))}));
  }
  return trials;
}

constexpr CandidateFault idle_nics_faults[] = {
    {"nics-missing", nics_missing, nullptr, 0, missing_nics_clue,
     "watch each NIC's byte counters during a run, and look for one that stays idle"},
};

}  // namespace

extern const Cause idle_nics_cause = {detect_idle_nics, compare_nics, idle_nics_faults};

}  // namespace ringside
