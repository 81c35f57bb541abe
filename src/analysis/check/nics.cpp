// NICs that idle, or run below their rate.
#include <algorithm>
#include <map>

#include "analysis/check/facts.h"
#include "analysis/check/rules.h"
#include "core/code.h"
#include "core/text.h"
#include "core/units.h"

namespace ringside {
namespace {

bool uses_rdma_between_nodes(const Subject& subject, const Findings& findings) {
  return spans_nodes(subject.run) && find_code(findings, Code::socket_fallback) == nullptr;
}

/// What the user says that the nodes have.
Ports given_ports(const Subject& subject) {
  return subject.simulated() == nullptr || subject.expectation.guess ? Ports{} : ports_of(*subject.simulated());
}

/// Whether NCCL made one device of several ports, so that connections no longer count ports.
bool merges_ports(const Run& run, const Fact* list) {
  if (!facts_mentioning(run, Topic::nic_speed, "+").empty()) return true;
  if (list == nullptr) return false;
  const FactList used = facts_about(run.facts, Topic::nic_used);
  const auto listed_ports = std::ssize(split_blanks(list->value));
  return list->value.find_first_of("{+") != std::string::npos ||
         std::any_of(used.begin(), used.end(), [&](const Fact* nic) { return to_integer(nic->value) >= listed_ports; });
}

/// The speeds of the devices that connections name. Others may serve storage, and be slower.
FactList speeds_in_use(const Run& run) {
  const Fact* list = fullest_nic_list(run);
  if (list == nullptr || merges_ports(run, list)) return {};
  const std::vector<std::string_view> ports = split_blanks(list->value);
  FactList speeds;
  for (const Fact* used : facts_about(run.facts, Topic::nic_used)) {
    const std::int64_t number = to_integer(used->value).value_or(-1);
    if (number >= 0)
      speeds = joined(speeds, facts_about(run.facts, Topic::nic_speed, split(ports.at(number), ':').front()));
  }
  return speeds;
}

}  // namespace

void find_unused_nics(const Subject& subject, Findings& findings) {
  const Run& run = subject.run;
  if (!uses_rdma_between_nodes(subject, findings) || subject.at_full_speed()) return;
  const Fact* list = fullest_nic_list(run);
  const int found = list != nullptr ? static_cast<int>(compute_ports(*list).size()) : 0;
  const int given = given_ports(subject).count;
  if (list != nullptr && found < given) {
    const Fact* choice = find_override(run, "NCCL_IB_HCA");
    findings.push_back({Code::unused_nics, Severity::warning,
                        text("NCCL found {} per node, where {} has {} for this job.", counted(found, "RDMA port"),
                             subject.simulated()->machine, given),
                        choice != nullptr ? text("Check NCCL_IB_HCA={}, which may leave some out.", choice->value)
                                          : "Check with ibstat that every port is active and visible to the job, or "
                                            "correct the machine with --set nics=N.",
                        places_of(choice != nullptr ? FactList{list, choice} : FactList{list})});
    return;
  }
  FactList used = facts_about(run.facts, Topic::nic_used);
  const auto in_use = static_cast<int>(values_of(used).size());
  // One GPU drives one NIC.
  const int usable = given > 0 ? given : std::min(found, ranks_per_node(run).value_or(0));
  // An excerpt may lack the lines of a NIC or two.
  if (in_use == 0 || 4 * in_use > 3 * usable || merges_ports(run, list)) return;
  if (list != nullptr) used.push_back(list);
  findings.push_back(
      {Code::unused_nics, subject.curve.empty() ? Severity::info : Severity::warning,
       text("The connections use {} of the {} NICs that this job could use on a node.", in_use, usable),
       "Compare NCCL's view (NCCL_TOPO_DUMP_FILE) with nvidia-smi topo -m: NICs that seem to share a PCIe "
       "link count as one. Try each NIC alone with NCCL_IB_HCA, then NCCL_PXN_DISABLE=1, then another "
       "NCCL version.",
       places_of(used)});
}

void find_slow_nic(const Subject& subject, Findings& findings) {
  if (!uses_rdma_between_nodes(subject, findings)) return;
  const FactList all = facts_about(subject.run.facts, Topic::nic_speed);
  const FactList in_use = speeds_in_use(subject.run);
  const auto report = [&](const Fact& slow, double due, const std::string& whose) {
    findings.push_back({Code::slow_link_rate,
                        subject.severity_of_cause(),
                        text("{}{} runs at {:g} Gb/s, where {} {:.4g} Gb/s.", slow.subject, on_hosts({&slow}),
                             gigabits_of(slow), whose, due),
                        "Read the port's rate and width with ibstat; check its cable and the switch port's settings.",
                        {slow.place}});
  };
  const auto slower = [](const Fact* a, const Fact* b) { return gigabits_of(*a) < gigabits_of(*b); };
  if (!in_use.empty()) {
    const auto [slowest, fastest] = std::minmax_element(in_use.begin(), in_use.end(), slower);
    if (slower(*slowest, *fastest)) return report(**slowest, gigabits_of(**fastest), "other NICs in use have");
  } else {
    std::map<std::string_view, const Fact*> first_by_name;
    for (const Fact* speed : all) {
      const auto [slow, fast] =
          std::minmax({first_by_name.emplace(speed->subject, speed).first->second, speed}, slower);
      if (slower(slow, fast)) return report(*slow, gigabits_of(*fast), "the same NIC of other hosts has");
    }
  }
  if (all.empty() || subject.at_full_speed()) return;
  const Fact& fastest = **std::max_element(all.begin(), all.end(), slower);
  const double due = given_ports(subject).gigabits;
  if (due > 0 && gigabits_of(fastest) < 0.9 * due) report(fastest, due, subject.simulated()->machine + " has");
}

void find_bond_on_one_port(const Subject& subject, Findings& findings) {
  if (!uses_rdma_between_nodes(subject, findings) || subject.at_full_speed()) return;
  const Fact* list = fullest_nic_list(subject.run);
  if (list == nullptr) return;
  const std::vector<std::string> ports = compute_ports(*list);
  if (!std::all_of(ports.begin(), ports.end(), [](const std::string& port) { return mentions(port, "bond"); })) return;
  if (to_integer(value_of(subject.run.facts, Topic::environment, "NCCL_IB_QPS_PER_CONNECTION")) > 1) return;
  findings.push_back({Code::bond_on_one_port,
                      found_slow(findings) ? Severity::warning : Severity::info,
                      "The NICs are bonds, and the log shows no more than one queue pair per connection. A queue pair "
                      "stays on one port of a bond, so the others may idle.",
                      "Try NCCL_IB_QPS_PER_CONNECTION=4, and watch both ports' counters.",
                      {list->place}});
}

}  // namespace ringside
