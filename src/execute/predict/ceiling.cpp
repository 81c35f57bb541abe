// Any set of hosts must exchange a certain share of the data with the rest, whatever the algorithm, and has only its
// own links for that.
#include <algorithm>
#include <map>
#include <utility>

#include "core/text.h"
#include "core/units.h"
#include "execute/predict/boundaries.h"
#include "execute/predict/predict.h"

namespace ringside {
namespace {

/// In multiples of the total size.
struct Traffic {
  double in = 0;
  double out = 0;
};

/// What a side with `here` of a group's members must exchange. The root is the first member.
Traffic traffic_of_side(Collective collective, double here, double members, bool has_first, bool has_last) {
  using enum Collective;
  const double others = (members - here) / members;
  const double own = here / members;
  switch (collective) {
    case allreduce:
    case sendrecv:
      return {1, 1};
    case allgather:
    case allgatherv:
    case hypercube:
      return {others, own};
    case reduce_scatter:
      return {own, others};
    case alltoall:
    case alltoallv:
      return {here * others, here * others};
    case broadcast:
    case scan:
    case exscan:
      return has_first ? Traffic{0, 1} : Traffic{1, 0};
    case reduce:
      return has_first ? Traffic{1, 0} : Traffic{0, 1};
    case gather:
    case gatherv:
      return has_first ? Traffic{others, 0} : Traffic{0, own};
    case scatter:
    case scatterv:
      return has_first ? Traffic{0, others} : Traffic{own, 0};
    case pingpong:
      return has_first != has_last ? Traffic{1, 1} : Traffic{};
    default:
      return {};
  }
}

/// What one side is bound to move, in multiples of the total size and in words, and what it has for that.
struct Demand {
  double share = 0;
  std::string words;
  SideLinks links;
};

/// "a node", "an accelerator", "a GPU".
std::string one_side_of(const Boundary& boundary) {
  const std::string& noun = boundary.noun;
  if (noun == "gpu") return "a GPU";
  return (noun.find_first_of("aeio") == 0 ? "an " : "a ") + noun;
}

std::string times_size(double share) { return share == 1 ? "S" : text("{:.4g} S", share); }

struct Side {
  Traffic traffic;
  int hosts = 0;  // that the job uses
  int nodes = 0;
  int last_node = -1;
};

std::map<int, Side> sides_in_use(const Machine& machine, const Boundary& boundary, const Groups& groups) {
  std::vector<bool> used(machine.hosts.size());
  for (const std::vector<EndpointId>& hosts : groups) {
    for (const EndpointId host : hosts) used[host] = true;
  }
  std::map<int, Side> sides;
  for (EndpointId host = 0; host < used.size(); ++host) {
    if (!used[host]) continue;
    Side& side = sides.try_emplace(sides.end(), boundary.side_of(host))->second;
    const int node = static_cast<int>(host) / machine.shape.hosts_per_node;
    ++side.hosts;
    side.nodes += std::exchange(side.last_node, node) != node ? 1 : 0;
  }
  return sides;
}

Demand demand_across(const Machine& machine, const Boundary& boundary, Collective collective, const Groups& groups) {
  const auto members = static_cast<int>(groups.front().size());
  std::map<int, Side> sides = sides_in_use(machine, boundary, groups);
  double crossings = 0;
  for (const std::vector<EndpointId>& hosts : groups) {
    std::map<int, int> held;
    for (const EndpointId host : hosts) ++held[boundary.side_of(host)];
    for (const auto& [side, here] : held) {
      if (here == members) continue;
      Traffic& total = sides[side].traffic;
      const Traffic traffic = traffic_of_side(collective, here, members, side == boundary.side_of(hosts.front()),
                                              side == boundary.side_of(hosts.back()));
      total = {total.in + traffic.in, total.out + traffic.out};
    }
    crossings += 2 * (static_cast<double>(held.size()) - 1);
  }
  // Sides differ in their links where the job fills only a part of some, such as the last rack.
  std::map<std::pair<int, int>, std::pair<SideLinks, Traffic>> kinds;
  double total_rate = 0;
  for (const auto& [number, side] : sides) {
    const auto [kind, is_new] = kinds.try_emplace({side.hosts, side.nodes});
    auto& [links, most] = kind->second;
    if (is_new) links = boundary.links_of(side.hosts, side.nodes);
    most = {std::max(most.in, side.traffic.in), std::max(most.out, side.traffic.out)};
    total_rate += links.bytes_per_second;
  }
  const SideLinks& fullest = kinds.rbegin()->second.first;
  Demand demand{0, "", fullest};
  bool are_alike = true;
  for (auto kind = kinds.rbegin(); kind != kinds.rend(); ++kind) {
    const auto& [links, most] = kind->second;
    const double share = std::max(most.in, most.out);
    const bool is_partial = links.bytes_per_second != fullest.bytes_per_second;
    are_alike = are_alike && !is_partial;
    if (share / links.bytes_per_second <= demand.share / demand.links.bytes_per_second) continue;
    demand = {share,
              text("{}{} must {} {}", one_side_of(boundary), is_partial ? " that is partly filled" : "",
                   most.in >= most.out ? "receive" : "send", times_size(share)),
              links};
  }
  // Where only hosts add, each byte crosses between m sides 2 (m - 1) times: into a full sum, and out of it.
  if (collective != Collective::allreduce || boundary.network_reduces ||
      crossings / total_rate <= demand.share / demand.links.bytes_per_second * (1 + 1e-9))
    return demand;
  if (!are_alike) {
    return {
        crossings,
        text("with no switch to add for them, all {}s together must receive {}", boundary.noun, times_size(crossings)),
        {total_rate, format_bandwidth(total_rate) + " of links"}};
  }
  const double mean = crossings / static_cast<double>(sides.size());
  const std::string sum = groups.size() == 1 ? text("2 x {}/{} S = ", sides.size() - 1, sides.size()) : "";
  return {mean,
          text("with no switch to add for it, {} must receive {}{}", one_side_of(boundary), sum, times_size(mean)),
          fullest};
}

/// What the ranks of an average host receive, each into its own buffer.
Demand demand_of_ranks(const Machine& machine, const Boundary& memory, Collective collective, const Groups& groups) {
  const auto members = static_cast<int>(groups.front().size());
  if (members == 1 || collective == Collective::pingpong) return {};
  double received = 0;
  for (int member = 0; member < members; ++member) {
    received += traffic_of_side(collective, 1, members, member == 0, member == members - 1).in;
  }
  if (!memory.network_reduces && collective == Collective::allreduce) received = 2.0 * (members - 1);
  if (!memory.network_reduces && (collective == Collective::reduce || collective == Collective::reduce_scatter)) {
    received = members - 1;
  }
  const double share = received * static_cast<double>(groups.size()) / static_cast<double>(machine.hosts.size());
  return {share, text("the ranks of {} must receive {} between them", one_side_of(memory), times_size(share)),
          memory.links_of(1, 1)};
}

}  // namespace

std::optional<Ceiling> find_ceiling(const Machine& machine, Collective collective, const Grouping& grouping) {
  if (machine.shape.levels.empty()) return std::nullopt;
  const Groups groups = make_groups(machine, grouping);
  const double factor = bus_factor(collective, static_cast<int>(groups.front().size()));
  std::optional<Ceiling> tightest;
  const auto consider = [&](const Demand& demand, const std::string& name) {
    const double rate = demand.links.bytes_per_second;
    const double seconds_per_byte = demand.share / rate;
    if (!(seconds_per_byte > (tightest ? tightest->seconds_per_byte * (1 + 1e-9) : 0))) return;
    tightest = {seconds_per_byte, factor / seconds_per_byte / 1e9, name,
                text("For a size S, {}, over {}. So algbw is at most {} / {:.4g} = {}, and busbw at most {:.4g} times "
                     "that: {}.",
                     demand.words, demand.links.words, format_bandwidth(rate), demand.share,
                     format_bandwidth(1 / seconds_per_byte), factor, format_bandwidth(factor / seconds_per_byte))};
  };
  const bool is_alltoall = collective == Collective::alltoall || collective == Collective::alltoallv;
  for (const Boundary& boundary : boundaries_of(machine)) {
    // The trunks above a switch that adds are not simulated for its sums, and so they bound no such collective.
    if (boundary.above_switches && !is_alltoall) continue;
    consider(demand_across(machine, boundary, collective, groups), boundary.noun);
  }
  if (const std::optional<Boundary> memory = memory_boundary(machine))
    consider(demand_of_ranks(machine, *memory, collective, groups), "memory");
  return tightest;
}

}  // namespace ringside
