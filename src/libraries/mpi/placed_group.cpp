#include "libraries/mpi/placed_group.h"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "core/text.h"
#include "hardware/level_graph.h"
#include "libraries/mpi/group_graph.h"
#include "libraries/mpi/lower_bounds.h"
#include "libraries/mpi/overheads.h"

namespace ringside {
namespace {

/// How many of the sorted hosts fall in each unit of `unit_hosts` that has any; 0 if the units differ.
int members_per_unit(const std::vector<EndpointId>& sorted, int unit_hosts) {
  std::ptrdiff_t each = 0;
  for (auto first = sorted.begin(); first != sorted.end(); first += each) {
    const auto count = std::lower_bound(first, sorted.end(), (*first / unit_hosts + 1) * unit_hosts) - first;
    if (each != 0 && count != each) return 0;
    each = count;
  }
  return static_cast<int>(each);
}

std::vector<Dimension> dimensions_spanned(const Shape& machine, const std::vector<EndpointId>& sorted) {
  std::vector<Dimension> dimensions;
  // Where hosts hold different numbers of members, the sizes won't multiply to the group's, which marks it as no box.
  const int per_host = members_per_unit(sorted, 1);
  if (per_host == 0) return dimensions;
  if (per_host > 1) dimensions.push_back({.size = per_host, .level = -1, .inside_node = true});
  for (int index = 0; index < static_cast<int>(machine.levels.size()); ++index) {
    const Level& level = machine.levels[index];
    const bool grid = level.kind == LevelKind::ring || level.kind == LevelKind::mesh || level.kind == LevelKind::torus;
    int stride = level.hosts_per_member;
    for (const int extent : level.dimensions) {
      std::vector<bool> taken(extent);
      for (const EndpointId host : sorted) taken[host / stride % extent] = true;
      const auto size = static_cast<int>(std::count(taken.begin(), taken.end(), true));
      stride *= extent;
      if (size == 1) continue;
      dimensions.push_back({size, index, stride <= machine.hosts_per_node, grid, level.kind != LevelKind::mesh});
    }
  }
  return dimensions;
}

/// The tree network if the group may use it, or else the switch of the lowest level that holds the whole group.
EndpointId attach_reducer(const Shape& machine, const std::vector<EndpointId>& sorted, GroupShape& shape) {
  const auto attach = [&](EndpointId reducer, int port_hosts) {
    const int per_port = members_per_unit(sorted, port_hosts);
    shape.per_switch_port = std::max(per_port, 1);
    shape.why_no_switch = per_port > 0 ? "" : "the group's nodes hold different numbers of its members";
    return reducer;
  };
  if (machine.tree.root != 0 && shape.is_world) return attach(machine.tree.root, 1);
  for (const Level& level : machine.levels) {
    if (level.first_reducer == 0) continue;
    const EndpointId unit = sorted.front() / level.hosts_per_unit();
    if (unit == sorted.back() / level.hosts_per_unit())
      return attach(level.first_reducer + unit, level.hosts_per_member);
    shape.why_no_switch = text("the group spans more than one {}, and no switch above that level can add", level.name);
  }
  if (machine.tree.root != 0) shape.why_no_switch = "the tree network serves only the world communicator";
  return 0;
}

/// Judged by the first and the last member, whose way is among the longest.
double latency_bytes_between(const Machine& machine, EndpointId source, EndpointId destination, CostModel& costs) {
  constexpr double typical_segment_bytes = 65536;
  const MessageAlone message = message_alone(machine, {source, destination, 0, typical_segment_bytes}, costs);
  const double fixed_seconds =
      message.latency_seconds + send_overhead_seconds(machine.messaging, typical_segment_bytes, false);
  return std::max(1.0, fixed_seconds * typical_segment_bytes / message.moving_seconds);
}

}  // namespace

PlacedGroup place_group(const Machine& machine, std::vector<EndpointId> hosts, bool is_world, CostModel& costs) {
  auto shape = std::make_shared<GroupShape>();
  shape->members = static_cast<int>(hosts.size());
  shape->is_world = is_world;
  std::vector<EndpointId> sorted = hosts;
  if (!std::is_sorted(hosts.begin(), hosts.end())) {
    shape->member_at.resize(hosts.size());
    std::iota(shape->member_at.begin(), shape->member_at.end(), 0);
    std::stable_sort(shape->member_at.begin(), shape->member_at.end(),
                     [&](int a, int b) { return hosts[a] < hosts[b]; });
    shape->position_of.resize(hosts.size());
    for (int position = 0; position < shape->members; ++position) {
      shape->position_of[shape->member_at[position]] = position;
      sorted[position] = hosts[shape->member_at[position]];
    }
  }
  shape->per_node = members_per_unit(sorted, machine.shape.hosts_per_node);
  shape->dimensions = dimensions_spanned(machine.shape, sorted);
  const EndpointId reducer = attach_reducer(machine.shape, sorted, *shape);
  if (hosts.size() > 1) shape->latency_bytes = latency_bytes_between(machine, sorted.front(), sorted.back(), costs);
  if (outermost_graph_spanned(machine.shape, sorted)) {
    shape->synthesiser = std::make_shared<Synthesiser>([&machine, sorted] { return group_graph(machine, sorted); });
  }
  return {std::move(hosts), std::move(shape), reducer};
}

CollectivePlan plan_on(const PlacedGroup& group, const Algorithm& algorithm, const Call& call) {
  CollectivePlan plan{schedule_of(algorithm, group.shape), call, lanes_of(algorithm, call.collective, *group.shape),
                      group.hosts, algorithm.name};
  if (uses_switch(algorithm, *group.shape)) plan.endpoints.push_back(group.reducer);
  return plan;
}

}  // namespace ringside
