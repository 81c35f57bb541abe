// A network link came up below its rate, as with a bad cable or a wrong setting of the switch port.
#include <algorithm>
#include <bit>
#include <map>
#include <optional>

#include "analysis/causes/cause.h"

namespace ringside {
namespace {

bool is_slower_port(const NicPort& a, const NicPort& b) { return a.gigabits < b.gigabits; }

/// From NCCL's lines, or else from ibstat.
std::vector<NicPort> active_rated_ports(const Evidence& evidence) {
  std::vector<NicPort> ports = evidence.rated_ports.empty() ? evidence.listed_ports : evidence.rated_ports;
  std::erase_if(ports, [](const NicPort& port) { return !port.active || port.gigabits == 0; });
  return ports;
}

struct SlowPort {
  NicPort port;
  double due_gigabits = 0;
  const char* peers = "";  // that have that rate
};

/// Ports that serve storage may be slower by design. So a port is held against others in use, against its like on
/// other hosts, or against a number of faster ones that it would make even.
std::optional<SlowPort> port_below_its_peers(const Evidence& evidence) {
  if (const std::vector<NicPort>& used = evidence.ports_in_use; !used.empty()) {
    const auto [slowest, fastest] = std::minmax_element(used.begin(), used.end(), is_slower_port);
    if (!is_slower_port(*slowest, *fastest)) return std::nullopt;
    return SlowPort{*slowest, fastest->gigabits, "other NICs in use have"};
  }
  std::vector<NicPort> ports = active_rated_ports(evidence);
  std::stable_sort(ports.rbegin(), ports.rend(), is_slower_port);
  std::map<std::string, double> best;
  for (const NicPort& port : ports) {
    const double due = best.emplace(port.device, port.gigabits).first->second;
    if (port.gigabits < due) return SlowPort{port, due, "the same NIC of other hosts has"};
  }
  const auto slow =
      std::find_if(ports.begin(), ports.end(), [&](auto& port) { return is_slower_port(port, ports.front()); });
  if (slow == ports.end() || std::has_single_bit<std::size_t>(slow - ports.begin())) return std::nullopt;
  return SlowPort{*slow, ports.front().gigabits, "the other NICs have"};
}

void detect_slow_link(const Subject& subject, Findings& findings) {
  if (!spans_nodes(subject.run) || find_code(findings, Code::socket_fallback) != nullptr) return;
  const auto report = [&](const NicPort& slow, double due, const std::string& whose, bool odd) {
    findings.push_back(
        {.code = Code::slow_link_rate,
         .severity = subject.severity_of_cause(),
         .message = text("{}{} runs at {:g} Gb/s, where {} {:.4g} Gb/s.", slow.device, on_hosts({slow.fact}),
                         slow.gigabits, whose, due),
         .next_step = advice_for(subject.evidence, {{.words = "Read the port's rate and width with ibstat.",
                                                     .applies = subject.evidence.listed_ports.empty()},
                                                    {"Check its cable and the switch port's settings."}}),
         .evidence = {slow.fact->place},
         .hosts = hosts_of({slow.fact}),
         .blames = odd});
  };
  if (const std::optional<SlowPort> slow = port_below_its_peers(subject.evidence))
    return report(slow->port, slow->due_gigabits, slow->peers, true);
  const std::vector<NicPort> ports = active_rated_ports(subject.evidence);
  if (ports.empty() || subject.at_full_speed()) return;
  const NicPort& fastest = *std::max_element(ports.begin(), ports.end(), is_slower_port);
  const std::optional<Guess>& guess = subject.expectation.guess;
  const double due = guess && guess->ports_too_slow ? guess->nic_gigabits.front() : subject.given_ports().gigabits;
  if (fastest.gigabits < 0.9 * due) report(fastest, due, subject.machine_name() + " has", false);
}

/// By device, the port with the lowest rate on any host.
std::map<std::string, NicPort> slowest_ports(const Evidence& evidence) {
  std::map<std::string, NicPort> slowest;
  for (const NicPort& port : active_rated_ports(evidence)) {
    NicPort& kept = slowest.emplace(port.device, port).first->second;
    if (is_slower_port(port, kept)) kept = port;
  }
  return slowest;
}

void compare_link_rates(const Sides& sides, Findings& findings) {
  if (!sides.use_network()) return;
  const std::map<std::string, NicPort> before = slowest_ports(sides.base);
  for (const auto& [device, port] : slowest_ports(sides.changed)) {
    if (!before.contains(device) || !is_slower_port(port, before.at(device))) continue;
    findings.push_back({.code = Code::slower_nic,
                        .severity = Severity::warning,
                        .message = text("{}{} runs at {:g} Gb/s, down from {:g}.", device, on_hosts({port.fact}),
                                        port.gigabits, before.at(device).gigabits),
                        .next_step = "Check its cable and the switch port's settings.",
                        .evidence = {port.fact->place, before.at(device).fact->place},
                        .hosts = hosts_of({port.fact}),
                        .blames = true});
  }
}

FaultClue slow_links_clue(const FaultScene& scene) {
  const Level* network = scene.network();
  const std::vector<NicPort> now = active_rated_ports(scene.evidence);
  const std::vector<NicPort> before = scene.base ? active_rated_ports(*scene.base) : std::vector<NicPort>{};
  if (network == nullptr || now.empty() || (scene.base && before.empty())) return {};
  const NicPort& fastest = *std::max_element(now.begin(), now.end(), is_slower_port);
  const double usual = scene.base ? std::max_element(before.begin(), before.end(), is_slower_port)->gigabits
                                  : network->bytes_per_second / network->efficiency * 8 / 1e9;
  return fastest.gigabits < 0.9 * usual ? FaultClue{.evidence = {fastest.fact->place}} : FaultClue{};
}

MaybeTrial slow_network(const FaultScene& scene, double factor) {
  const Level* network = scene.network();
  if (network == nullptr) return {};
  return trial_with(scene, text("every network link at {:.0f}% of its rate", 100 / factor),
                    {level_rate(*network, network->bytes_per_second / factor)});
}

constexpr CandidateFault link_rate_faults[] = {
    {"slow-network", nullptr, slow_network, 32, slow_links_clue,
     "run two nodes with one rank each, and check their link rates (ibstat, ethtool), PCIe ACS and GPUDirect RDMA"},
};

}  // namespace

extern const Cause link_rate_cause = {detect_slow_link, compare_link_rates, link_rate_faults};

}  // namespace ringside
