#include "hardware/simgrid/cluster.h"

#include "core/error.h"
#include "core/text.h"
#include "core/units.h"

namespace ringside::simgrid {

Cables::Cables(const Cluster& cluster, std::size_t count, const Ends& ends, PlatformBuilder& builder, double width)
    : split_(cluster.split_duplex ? 1 : 0) {
  Link cable = cluster.cable;
  cable.bytes_per_second *= width;
  first_ = builder.add_links(count << split_, cable, [ends, split = split_](std::uint32_t link) {
    const auto [near, far] = ends(link >> split);
    if (split == 0) return text("{} <-> {}", near, far);
    return link % 2 == 0 ? text("{} -> {}", near, far) : text("{} -> {}", far, near);
  });
}

NodeLinks::NodeLinks(const std::optional<Link>& link, std::string_view role, std::size_t count, const Namer& node_name,
                     PlatformBuilder& builder) {
  if (!link) return;
  first_ = builder.add_links(
      count, *link, [node_name, suffix = text(" {}", role)](std::uint32_t node) { return node_name(node) + suffix; });
}

void refuse_topology_parameters(const Cluster& cluster, std::string_view form) {
  throw InputError(text("expected topo_parameters of the form {}, but found {}", form, in_quotes(cluster.parameters)));
}

std::vector<std::vector<std::uint32_t>> parse_topology_parameters(const Cluster& cluster, std::string_view form) {
  std::vector<std::vector<std::uint32_t>> groups;
  for (const std::string_view group : split(cluster.parameters, ';')) {
    groups.emplace_back();
    for (const std::string_view word : split(group, ',')) {
      const std::int64_t number = to_integer(word).value_or(0);
      if (number < 1 || number > max_hosts) refuse_topology_parameters(cluster, form);
      groups.back().push_back(static_cast<std::uint32_t>(number));
    }
  }
  return groups;
}

std::uint32_t count_cluster_hosts(const Cluster& cluster, const std::vector<std::uint32_t>& sizes) {
  double hosts = 1;
  for (const std::uint32_t size : sizes) hosts *= size;
  if (hosts > cluster.max_hosts) {
    throw InputError(text("topo_parameters {} need {} hosts, but the radical names only {}",
                          in_quotes(cluster.parameters), hosts, cluster.max_hosts));
  }
  return static_cast<std::uint32_t>(hosts);
}

}  // namespace ringside::simgrid
