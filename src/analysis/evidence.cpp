#include "analysis/evidence.h"

#include <algorithm>

#include "analysis/check/facts.h"
#include "core/text.h"
#include "core/units.h"

namespace ringside {
namespace {

Transport transport_named(std::string_view name) {
  if (name == "P2P") return Transport::p2p;
  if (name == "MNNVL") return Transport::mnnvl;
  if (name == "SHM") return Transport::host_memory;
  if (name == "NET/Socket") return Transport::sockets;
  return name.starts_with("COLLNET") ? Transport::collnet : Transport::rdma;
}

void add_connections(Evidence& evidence) {
  const std::vector<Fact>& facts = evidence.run.facts;
  for (const Fact* fact : facts_about(facts, Topic::transport)) {
    const Transport transport = transport_named(fact->value);
    evidence.connections.at(static_cast<std::size_t>(transport)).push_back(fact);
    if (transport >= Transport::sockets) evidence.via_network.push_back(fact);
  }
  for (const Fact* fact : facts_about(facts, Topic::gpudirect)) {
    FactList& staged = fact->subject == "send" ? evidence.staged_sends : evidence.staged_receives;
    (fact->value == "on" ? evidence.gpudirect : staged).push_back(fact);
  }
  evidence.nic_too_far = facts_mentioning(evidence.run, Topic::gdr_disabled, "distance");
  evidence.nic_lacks_gpudirect = facts_mentioning(evidence.run, Topic::gdr_disabled, "Disabled for HCA");
}

void add_network(Evidence& evidence) {
  const std::vector<Fact>& facts = evidence.run.facts;
  evidence.socket_network = find_value(facts, Topic::network, "Socket");
  for (const Fact* network : facts_about(facts, Topic::network)) {
    if (network->value.starts_with("IB")) evidence.verbs_network = network;
  }
  for (const Fact* provider : facts_about(facts, Topic::provider)) {
    if (provider->value.starts_with("tcp") || provider->value == "sockets") evidence.tcp_provider = provider;
    evidence.efa = evidence.efa || provider->value.starts_with("efa");
    evidence.slingshot = evidence.slingshot || provider->value == "cxi";
  }
  evidence.no_rdma =
      joined(facts_about(facts, Topic::no_rdma), facts_mentioning(evidence.run, Topic::warning, "libibverbs"));
}

void add_nccl_ports(Evidence& evidence) {
  const std::vector<Fact>& facts = evidence.run.facts;
  const Fact* fullest = nullptr;
  for (const Fact* list : facts_about(facts, Topic::nics, "IB")) {
    const std::vector<std::string> names = compute_ports(*list);
    const auto count = static_cast<int>(names.size());
    evidence.fewest_nccl_ports = fullest == nullptr ? count : std::min(count, evidence.fewest_nccl_ports);
    if (names.size() <= evidence.nccl_ports.size()) continue;
    fullest = list;
    evidence.nccl_ports.clear();
    for (const std::string& name : names)
      evidence.nccl_ports.push_back(
          {.device = name.substr(0, name.find(':')), .infiniband = mentions(name, "/IB"), .fact = list});
  }
  evidence.roce = fullest != nullptr && !evidence.nccl_ports.front().infiniband;
  for (const Fact* speed : facts_about(facts, Topic::nic_speed)) {
    if (mentions(speed->subject, "+")) {
      evidence.merges_ports = true;
    } else if (const double gigabits = to_number(speed->value).value_or(0) / 1000; gigabits > 0) {
      evidence.rated_ports.push_back({.device = speed->subject, .gigabits = gigabits, .fact = speed});
    }
  }
  const std::vector<std::string> used = values_of(facts_about(facts, Topic::nic_used));
  evidence.nics_in_use = static_cast<int>(used.size());
  if (fullest == nullptr) return;
  const std::vector<std::string_view> devices = split_blanks(fullest->value);
  const auto is_beyond = [&](const std::string& number) { return to_integer(number) >= std::ssize(devices); };
  if (fullest->value.find_first_of("{+") != std::string::npos || std::any_of(used.begin(), used.end(), is_beyond))
    evidence.merges_ports = true;
  for (const std::string& number : used) {
    if (evidence.merges_ports || !(to_integer(number) >= 0)) continue;
    const std::string_view device = split(devices.at(*to_integer(number)), ':').front();
    std::copy_if(evidence.rated_ports.begin(), evidence.rated_ports.end(), std::back_inserter(evidence.ports_in_use),
                 [&](const NicPort& port) { return port.device == device; });
  }
}

void add_listed_ports(Evidence& evidence) {
  std::vector<NicPort>& ports = evidence.listed_ports;
  NicPort fastest;
  for (const Fact* fact : facts_about(evidence.run.facts, Topic::port)) {
    const std::vector<std::string_view> words = split_blanks(fact->value);
    if (words.size() < 3) continue;
    const NicPort& port = ports.emplace_back(fact->subject, words[2] == "InfiniBand", words[0] == "active",
                                             to_number(words[1]).value_or(0), fact, words.back() == "1X");
    if (!port.active) evidence.down_ports.push_back(port);
    if (port.active && std::pair(port.gigabits, port.infiniband) > std::pair(fastest.gigabits, fastest.infiniband))
      fastest = port;
  }
  std::erase_if(ports,
                [&](const NicPort& port) { return fastest.fact == nullptr || port.infiniband != fastest.infiniband; });
}

/// Of values such as "12" or "6 x 20/20 GB/s".
LoggedCount highest_logged(const FactList& facts) {
  LoggedCount highest;
  for (const Fact* fact : facts) {
    const std::int64_t count = to_integer(split(fact->value, ' ').front()).value_or(0);
    if (highest.fact == nullptr || count > highest.value)
      highest = {static_cast<int>(std::clamp<std::int64_t>(count, 0, 1 << 20)), fact};
  }
  return highest;
}

void add_choices(Evidence& evidence) {
  const std::vector<Fact>& facts = evidence.run.facts;
  evidence.channels = highest_logged(facts_about(facts, Topic::channels, "coll"));
  if (evidence.channels.fact == nullptr)
    evidence.channels = highest_logged(facts_about(facts, Topic::channels, "rings"));
  evidence.p2p_channels = highest_logged(facts_about(facts, Topic::channels, "p2p"));
  evidence.rings = highest_logged(facts_about(facts, Topic::graph, "ring"));
  evidence.nvlink_paths = !facts_mentioning(evidence.run, Topic::graph, "NVL/").empty();
  if (const Fact* off = evidence.setting("NCCL_NVLS_ENABLE", {"0"})) {
    evidence.no_nvls = {off};
    return;
  }
  evidence.no_nvls = facts_mentioning(evidence.run, Topic::nvls, "not available");
  const LoggedCount nvls = highest_logged(facts_about(facts, Topic::channels, "nvls"));
  if (nvls.fact != nullptr && nvls.value == 0) evidence.no_nvls.push_back(nvls.fact);
}

}  // namespace

Evidence::Evidence(const Run& of_run) : run(of_run), gpu(value_of(of_run.facts, Topic::gpu)) {
  add_connections(*this);
  add_network(*this);
  add_nccl_ports(*this);
  add_listed_ports(*this);
  add_choices(*this);
}

const Fact* Evidence::setting(std::string_view variable, const std::vector<std::string_view>& values) const {
  for (const Fact* fact : facts_about(run.facts, Topic::environment, variable)) {
    const auto matches = [&](std::string_view value) { return equal_ignoring_case(value, fact->value); };
    if (values.empty() || std::any_of(values.begin(), values.end(), matches)) return fact;
  }
  return nullptr;
}

const Fact* Evidence::p2p_switch() const {
  const Fact* disabled = setting("NCCL_P2P_DISABLE", {"1"});
  return disabled != nullptr ? disabled : setting("NCCL_P2P_LEVEL", {"LOC", "0"});
}

std::string as_typed(const Fact& setting) { return setting.subject + "=" + setting.value; }

}  // namespace ringside
