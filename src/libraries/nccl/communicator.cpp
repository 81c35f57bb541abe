#include "libraries/nccl/communicator.h"

#include <algorithm>
#include <bit>
#include <cmath>
#include <map>
#include <utility>

#include "core/error.h"
#include "core/text.h"
#include "libraries/nccl/ladders.h"

namespace ringside {
namespace {

bool has_nvlink(const Shape& shape) { return shape.levels.front().nics == 0; }

/// A NIC that has died keeps its place in the routes, and the machine hands its traffic to the next.
std::vector<int> nic_gpus_among(const Shape& shape, const std::vector<EndpointId>& hosts,
                                const std::vector<int>& members) {
  const auto nic_number = [&](int member) -> EndpointId {
    const EndpointId local = hosts[member] % shape.hosts_per_node;
    return shape.nics_per_node == 0 ? 0 : hosts[member] - local + shape.first_nic_of(static_cast<int>(local));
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

void keep_weaker(RouteGraph& graph, const RouteGraph& other) {
  graph = {std::min(graph.routes, other.routes),
           std::min(graph.inner_gbs, other.inner_gbs),
           std::min(graph.network_gbs, other.network_gbs),
           std::max(graph.inner_type, other.inner_type),
           std::max(graph.network_type, other.network_type),
           graph.same_order && other.same_order,
           graph.plain_tree || other.plain_tree};
}

NcclCommunicator::LinkKind kind_of_links(const LinkClass& links, int network_level) {
  using enum NcclCommunicator::LinkKind;
  using Role = LinkClass::Role;
  if (links.role == Role::pcie) return pcie;
  if (links.role == Role::root_complex) return root_complex;
  if (links.role == Role::host_memory) return host_memory;
  return links.level < network_level ? nvlink : links.role == Role::nic ? nic : fabric;
}

}  // namespace

NcclCommunicator::NcclCommunicator(const Machine& hardware, Groups hosts_by_group, int channels_asked_for)
    : machine(hardware), library(hardware.nccl.value()), groups(std::move(hosts_by_group)) {
  const Shape& shape = machine.shape;
  if (shape.ranks_per_node > shape.hosts_per_node) {
    throw InputError(text("NCCL needs a GPU for each rank, but there are {} on each node, and a node of {} has {}",
                          counted(shape.ranks_per_node, "rank"), machine.name, counted(shape.hosts_per_node, "GPU")));
  }
  const int max_channels = is_rccl() ? max_rccl_channels : max_nccl_channels;
  if (channels_asked_for < 0 || channels_asked_for > max_channels) {
    throw InputError(text("NCCL runs on 1 to {} channels, not {}", max_channels, channels_asked_for));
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
  if (shape.hosts_per_island > 0) gpus_per_domain = shape.hosts_per_island;
  for (const std::vector<EndpointId>& hosts : groups) layouts.push_back(layout_on(shape, hosts, gpus_per_domain));
  find_routes();
  if (shape.levels.size() > 1) network_switch = shape.levels.back().first_reducer;
  for (NcclLayout& one : layouts) {
    one.routes = std::min(search.ring.routes, search.tree.routes);
    one.network_reduces = network_switch != 0;
  }
  count_channels();
  forced_channels = channels_asked_for > 0;
  if (forced_channels) channels = channels_asked_for;

  link_kinds.resize(machine.links.size(), LinkKind::nvlink);
  for (const LinkClass& links : machine.link_classes) {
    std::fill_n(link_kinds.begin() + links.first, links.count, kind_of_links(links, static_cast<int>(network_level)));
  }
  double slowest = 1;
  for (const EndpointId host : machine.slow_hosts) slowest = std::max(slowest, machine.hosts[host].slowdown);
  launches =
      slowest * std::min<double>(library.gpus_per_thread, std::min(shape.ranks_per_node, layout().gpus_per_node()));
}

bool NcclCommunicator::is_searched() const {
  constexpr int max_searched_mesh = 4;
  const Shape& shape = machine.shape;
  const LevelKind kind = shape.levels.front().kind;
  if (shape.hosts_per_island > 0) return true;
  if (!machine.node || std::cmp_not_equal(gpus_per_domain, shape.hosts_per_node)) return false;
  const auto is_spread = [](const NcclLayout& one) { return one.node_count() > 1; };
  if (shape.nics_per_node == 0 && std::any_of(layouts.begin(), layouts.end(), is_spread)) return false;
  if (kind == LevelKind::one_switch || kind == LevelKind::pcie || gpus_per_domain == 1) return true;
  // RCCL has tables for a mesh of any size.
  return kind == LevelKind::full &&
         (layout().gpus_per_node() <= (is_rccl() ? 1 : max_searched_mesh) || library.p2p_level == PathType::loc);
}

void NcclCommunicator::find_routes() {
  if (!is_searched()) {
    search = count_regular_routes(layout(), rates, library);
    return;
  }
  std::map<std::pair<bool, std::vector<int>>, RouteSearch> searches;
  std::pair<bool, std::vector<int>> key;  // whether it is across nodes, and the GPUs
  for (std::size_t group = 0; group < groups.size(); ++group) {
    const std::vector<EndpointId>& hosts = groups[group];
    key.first = layouts[group].node_count() > 1;
    if (key.first) seats_.resize(machine.hosts.size());
    bool odd = true;
    for (NcclNode& node : layouts[group].nodes) {
      key.second.clear();
      for (const int member : node.members)
        key.second.push_back(static_cast<int>(hosts[member] % machine.shape.hosts_per_node));
      const auto [entry, is_new] = searches.try_emplace(key);
      RouteSearch& found = entry->second;
      if (is_new) found = search_routes(*machine.node, key.second, key.first, library);
      if (!search.routes) search = found;
      for (const auto graph : {&RouteSearch::ring, &RouteSearch::tree, &RouteSearch::nvls})
        keep_weaker(search.*graph, found.*graph);
      node.routes = found.routes;
      odd = !odd;
      if (!key.first) continue;
      node.nic_gpus = found.routes->heads;
      for (const int member : node.members) seats_[hosts[member]] = {node.routes.get(), odd};
    }
  }
}

void NcclCommunicator::count_channels() {
  const int nodes = layout().node_count();
  // RCCL gives a whole board of eight twice the channels, as its logs show. Fewer GPUs don't fill their links.
  const int per_route = is_rccl() && nodes == 1 && layout().members == 8 && !search.routes ? 4 : 2;
  const int most = per_route * max_ring_routes(library);
  channels = per_route * layout().routes;
  if (library.sm() >= 90 && nodes > 1 && search.ring.inner_gbs > 45 && (channels < 16 || !library.since(2, 20)))
    channels = std::min(2 * channels, most);
  if (library.max_channels > 0) channels = std::min(channels, library.max_channels);
  channels = std::min(std::max(channels, library.min_channels), most);

  const bool can_reduce = machine.shape.levels.front().first_reducer != 0 && search.ring.inner_type == PathType::nvl;
  if (library.nvls && can_reduce && layout().gpus_per_node() > (library.since(2, 28) ? 1 : 2)) {
    const bool fewer = nodes == 1 ? library.since(2, 27) : nodes > 2 && library.since(2, 30) && rates.nic >= 50;
    nvls_channels = library.sm() < 100 ? 16 : fewer ? 24 : 32;
  }
  if (library.since(2, 22) && !library.since(2, 28)) channels = std::max(channels, nvls_channels);

  // RCCL, and NCCL before 2.29, don't look at the NICs, and so leave fast ones half idle.
  constexpr double gbs_per_channel = 14;
  const bool by_nics = !is_rccl() && (library.version == 0 || library.since(2, 29));
  const int all = exchange_channels();
  const double wanted = by_nics ? std::clamp<double>(std::ceil(rates.nic / gbs_per_channel), 2, all) : 2;
  network_peer_channels = static_cast<int>(std::bit_ceil(static_cast<unsigned>(wanted)));
  while (network_peer_channels > 1 && network_peer_channels * ((layout().members + 7) / 8) > all)
    network_peer_channels /= 2;
}

int NcclCommunicator::exchange_channels() const {
  return std::min(max_nccl_channels, static_cast<int>(std::bit_ceil(static_cast<unsigned>(channels))));
}

double NcclCommunicator::host_seconds(double launch_seconds, int log_lines) const {
  return std::max(launch_seconds * launches, library.log_line_seconds * log_lines * machine.shape.ranks_per_node);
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

void NcclCommunicator::route(NcclAlgorithm algorithm, const Message& message, Route& way) const {
  const auto end = [&](EndpointId host, bool sending) -> HostNic {
    const Seat& seat = seats_[host];
    const auto number = message.lane % layout().routes;
    if (algorithm == NcclAlgorithm::tree) return {host, seat.routes->trees[number].nic_in};
    const NodeRoute& ring = seat.routes->rings[number];
    return {host, sending != seat.on_odd_node ? ring.nic_out : ring.nic_in};
  };
  // Lone GPUs of different groups or islands take turns among a node's NICs, as the machine deals them. Their own
  // searches would give neighbours on a PCIe switch the same one.
  const bool dealt =
      layout().members == layout().node_count() && (groups.size() > 1 || machine.shape.hosts_per_island > 0);
  if (seats_.empty() || dealt || algorithm > NcclAlgorithm::tree ||
      !crosses_network(message.source, message.destination))
    return machine.topology->route(machine, message.source, message.destination, message.lane, way);
  machine.topology->route_by_nics(machine, end(message.source, true), end(message.destination, false), message.lane,
                                  way);
}

NcclCommunicator::Efficiencies NcclCommunicator::efficiencies(double nvlink, double network,
                                                              double payload_share) const {
  if (machine.node && search.nics_in_use > 0)
    network =
        std::min(network, library.stack_bytes_per_second / search.nics_in_use / machine.node->nic_bytes_per_second);
  Efficiencies by_kind{
      nvlink, pcie_payload_share, library.root_complex_efficiency, library.host_memory_efficiency, network, network};
  for (double& efficiency : by_kind) efficiency *= payload_share;
  return by_kind;
}

void NcclCommunicator::charge(const Route& way, const Efficiencies& by_kind, std::vector<Hop>& hops) const {
  for (const Hop& hop : way.hops) {
    const double share = hop.share / by_kind[static_cast<std::size_t>(link_kinds[hop.link])];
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
