#include "libraries/nccl/communicator.h"

#include <algorithm>

#include "core/error.h"
#include "core/text.h"

namespace ringside {
namespace {

bool has_nvlink(const Shape& shape) { return shape.levels.front().nics == 0; }

/// A NIC that has died keeps its place in the routes, and the machine hands its traffic to the next.
std::vector<int> nic_gpus_among(const Shape& shape, const std::vector<EndpointId>& hosts,
                                const std::vector<int>& members) {
  const auto nic_number = [&](int member) -> EndpointId {
    const EndpointId local = hosts[member] % shape.hosts_per_node;
    return shape.nics_per_node == 0 ? 0 : hosts[member] - local + local % shape.nics_per_node;
  };
  std::vector<int> nic_gpus;
  for (int at = 0; at < static_cast<int>(members.size()); ++at) {
    const auto shares_nic = [&](int other) { return nic_number(members[other]) == nic_number(members[at]); };
    if (std::none_of(nic_gpus.begin(), nic_gpus.end(), shares_nic)) nic_gpus.push_back(at);
  }
  return nic_gpus;
}

NcclLayout layout_on(const Shape& shape, const std::vector<EndpointId>& hosts, EndpointId gpus_per_domain) {
  NcclLayout layout{.members = static_cast<int>(hosts.size()),
                    .direct_links = shape.levels.front().kind != LevelKind::one_switch};
  std::vector<int> members(hosts.size());
  for (int member = 0; member < layout.members; ++member) members[member] = member;
  std::sort(members.begin(), members.end(), [&](int a, int b) { return hosts[a] < hosts[b]; });
  for (int at = 0; at < layout.members; ++at) {
    const EndpointId host = hosts[members[at]];
    if (at > 0 && host == hosts[members[at - 1]]) throw InputError("NCCL needs a GPU for each rank of a group");
    if (at == 0 || host / gpus_per_domain != hosts[members[at - 1]] / gpus_per_domain) layout.nodes.emplace_back();
    layout.nodes.back().members.push_back(members[at]);
  }
  // NCCL numbers the nodes in the order of their ranks.
  std::sort(layout.nodes.begin(), layout.nodes.end(),
            [](const NcclNode& a, const NcclNode& b) { return a.members.front() < b.members.front(); });
  for (NcclNode& node : layout.nodes) {
    if (layout.node_count() > 1) node.nic_gpus = nic_gpus_among(shape, hosts, node.members);
  }
  return layout;
}

}  // namespace

NcclCommunicator::NcclCommunicator(const Machine& hardware, Groups hosts_by_group, int channels_asked_for)
    : machine(hardware), library(hardware.nccl.value()), groups(std::move(hosts_by_group)) {
  const Shape& shape = machine.shape;
  if (shape.ranks_per_node > shape.hosts_per_node) {
    throw InputError(text("NCCL needs a GPU for each rank, but there are {} on each node, and a node of {} has {}",
                          counted(shape.ranks_per_node, "rank"), machine.name, counted(shape.hosts_per_node, "GPU")));
  }
  if (channels_asked_for < 0 || channels_asked_for > max_nccl_channels) {
    throw InputError(text("NCCL runs on 1 to {} channels, not {}", max_nccl_channels, channels_asked_for));
  }
  constexpr double giga = 1e9;
  const std::size_t network_level = has_nvlink(shape) ? 1 : 0;
  rates.nvlink = shape.levels.front().bytes_per_second / giga;
  if (network_level < shape.levels.size()) {
    rates.nic =
        shape.levels[network_level].bytes_per_second / giga * std::max(1, shape.nics_per_node / shape.hosts_per_node);
  }
  if (rates.nvlink == 0 || (network_level < shape.levels.size() && rates.nic == 0))
    throw InputError("NCCL needs a bandwidth on each level, also where the listed links have their own");
  if (has_nvlink(shape)) gpus_per_domain = shape.levels.front().hosts_per_unit();
  for (const std::vector<EndpointId>& hosts : groups) layouts.push_back(layout_on(shape, hosts, gpus_per_domain));
  search = search_routes(layout(), library.generation, rates);
  if (shape.levels.size() > 1) network_switch = shape.levels.back().first_reducer;
  for (NcclLayout& one : layouts) {
    one.routes = search.routes;
    one.network_reduces = network_switch != 0;
  }
  forced_channels = channels_asked_for > 0;
  channels = forced_channels ? channels_asked_for : search.channels;

  link_kinds.resize(machine.links.size(), LinkKind::nvlink);
  for (const LinkClass& links : machine.link_classes) {
    if (links.level < static_cast<int>(network_level)) continue;
    std::fill_n(link_kinds.begin() + links.first, links.count,
                links.role == LinkClass::Role::nic ? LinkKind::nic : LinkKind::fabric);
  }
  double slowest = 1;
  for (const EndpointId host : machine.slow_hosts) slowest = std::max(slowest, machine.hosts[host].slowdown);
  launches =
      slowest * std::min<double>(library.gpus_per_thread, std::min(shape.ranks_per_node, layout().gpus_per_node()));
}

std::optional<EndpointId> NcclCommunicator::gpu_without_nvlink() const {
  for (const LinkId link : machine.faulty_links) {
    const LinkClass& part = *class_of(machine, link);
    if (part.level != 0 || part.role != LinkClass::Role::access || machine.links[link].bytes_per_second > 0) continue;
    const EndpointId gpu = (link - part.first) / 2;
    for (const std::vector<EndpointId>& hosts : groups) {
      if (std::find(hosts.begin(), hosts.end(), gpu) != hosts.end()) return gpu;
    }
  }
  return std::nullopt;
}

double NcclCommunicator::slowdown(EndpointId from, EndpointId to) const {
  if (machine.slow_hosts.empty()) return 1;
  const auto of = [&](EndpointId endpoint) {
    return endpoint < machine.hosts.size() ? machine.hosts[endpoint].slowdown : 1;
  };
  return std::max(of(from), of(to));
}

void NcclCommunicator::charge(const Route& route, double nvlink_efficiency, double network_efficiency,
                              std::vector<Hop>& hops) const {
  for (const Hop& hop : route.hops) {
    const double share =
        hop.share / (link_kinds[hop.link] == LinkKind::nvlink ? nvlink_efficiency : network_efficiency);
    const auto same = std::find_if(hops.begin(), hops.end(), [&](const Hop& other) { return other.link == hop.link; });
    if (same == hops.end()) {
      hops.push_back({hop.link, share});
    } else {
      same->share += share;
    }
  }
}

const Messaging& kernel_messaging() {
  static const Messaging rules{.eager_below_bytes = std::numeric_limits<double>::infinity()};
  return rules;
}

}  // namespace ringside
