// Any set of hosts must exchange a certain share of the data with the rest, whatever the algorithm, and has only its
// own links for that. Rates are line rates without protocol losses or faults, so no real run can do better either.
#include <algorithm>
#include <cmath>
#include <functional>
#include <map>

#include "core/text.h"
#include "core/units.h"
#include "simulate/predict/groups.h"

namespace ringside {
namespace {

/// A way to cut the machine into sides.
struct Boundary {
  std::string noun;
  std::function<int(EndpointId)> side_of;
  double bytes_per_second = 0;  // of one side, each way
  std::string links;            // what makes up that rate
};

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

bool network_can_add(const Shape& shape) {
  return shape.tree.root != 0 || std::any_of(shape.levels.begin(), shape.levels.end(),
                                             [](const Level& level) { return level.first_reducer != 0; });
}

std::optional<Ceiling> ceiling_at(const Boundary& boundary, const Shape& shape, Collective collective,
                                  const Groups& groups) {
  const auto members = static_cast<int>(groups.front().size());
  std::map<int, Traffic> sides;
  double crossings = 0;
  for (const std::vector<EndpointId>& hosts : groups) {
    std::map<int, int> held;
    for (const EndpointId host : hosts) ++held[boundary.side_of(host)];
    for (const auto& [side, here] : held) {
      Traffic& total = sides[side];
      if (here == members) continue;
      const Traffic traffic = traffic_of_side(collective, here, members, side == boundary.side_of(hosts.front()),
                                              side == boundary.side_of(hosts.back()));
      total.in += traffic.in;
      total.out += traffic.out;
    }
    crossings += 2 * (static_cast<double>(held.size()) - 1);
  }
  Traffic most;
  for (const auto& [side, traffic] : sides) most = {std::max(most.in, traffic.in), std::max(most.out, traffic.out)};
  double share = std::max(most.in, most.out);
  std::string need = text("some {} must {} {:.4g} S", boundary.noun, most.in >= most.out ? "receive" : "send", share);
  // Where only hosts add, each byte crosses between m sides 2 (m - 1) times: into a full sum, and out of it.
  const double mean = crossings / static_cast<double>(sides.size());
  if (collective == Collective::allreduce && !network_can_add(shape) && mean > share) {
    share = mean;
    need = groups.size() == 1
               ? text("some {} must receive 2 x {}/{} = {:.4g} S", boundary.noun, sides.size() - 1, sides.size(), share)
               : text("some {} must receive {:.4g} S", boundary.noun, share);
  }
  if (share <= 0 || std::isinf(boundary.bytes_per_second)) return std::nullopt;

  const double factor = bus_factor(collective, members);
  const double algbw = boundary.bytes_per_second / share;
  return Ceiling{share / boundary.bytes_per_second, algbw * factor / 1e9, boundary.noun,
                 text("For a size S, {}, and has {} for it. So algbw is at most {} / {:.4g} = {}, and busbw at most "
                      "{:.4g} times that, {}.",
                      need, boundary.links, format_bandwidth(boundary.bytes_per_second), share, format_bandwidth(algbw),
                      factor, format_bandwidth(algbw * factor))};
}

/// The rates that make up a boundary, and their sum.
struct RateSum {
  std::vector<std::string> terms;
  double bytes_per_second = 0;

  void add(double count, double each, std::string_view what) {
    bytes_per_second += count * each;
    terms.push_back(text("{}{} {}", count == 1 ? "" : text("{:g} x ", count), format_bandwidth(each), what));
  }
};

/// The ports of `outer` that a part of one of its members can use. A host fills no more NICs than its share.
void add_ports_of(const Level& outer, int hosts_in_use, RateSum& sum) {
  const double line_rate = outer.bytes_per_second / outer.efficiency;
  if (outer.kind == LevelKind::links && outer.nics == 0) {
    return sum.add(1, outer.member_bytes_per_second / outer.efficiency, text("of {} links", outer.name));
  }
  if (outer.nics == 0) {
    return sum.add(outer.member_bytes_per_second / outer.bytes_per_second, line_rate, text("of {} links", outer.name));
  }
  const int per_host = (outer.nics + outer.hosts_per_member - 1) / outer.hosts_per_member;
  sum.add(std::min(outer.nics, per_host * hosts_in_use), line_rate, "of NICs");
}

std::string member_noun(const Shape& shape, std::size_t level) {
  return level == 0 ? shape.host_noun : shape.levels[level - 1].name;
}

/// Around each member of a level. It may have links of the levels above too, if the machine extends along them.
Boundary around_members(const Shape& shape, std::size_t index) {
  const int hosts = shape.levels[index].hosts_per_member;
  const int busy_per_node = std::min(shape.ranks_per_node, shape.hosts_per_node);
  const int in_use =
      hosts < shape.hosts_per_node ? hosts : (hosts + shape.hosts_per_node - 1) / shape.hosts_per_node * busy_per_node;
  RateSum sum;
  for (std::size_t outer = index; outer < shape.levels.size(); ++outer) {
    if (shape.levels[outer].members > 1) add_ports_of(shape.levels[outer], in_use, sum);
  }
  if (shape.tree.root != 0) sum.add(hosts, shape.tree.bytes_per_second, "of the tree network");
  return {member_noun(shape, index), [hosts](EndpointId host) { return static_cast<int>(host) / hosts; },
          sum.bytes_per_second, join(sum.terms, " + ")};
}

/// Across the middle of each dimension of an outermost ring, mesh or torus.
void add_bisections(const Shape& shape, std::vector<Boundary>& boundaries) {
  const Level& level = shape.levels.back();
  if (level.kind != LevelKind::ring && level.kind != LevelKind::mesh && level.kind != LevelKind::torus) return;
  if (level.nics > 0) return;
  int stride = level.hosts_per_member;
  for (const int extent : level.dimensions) {
    const int lines = level.members / extent;
    const int half_hosts = lines * ((extent + 1) / 2) * level.hosts_per_member;
    RateSum sum;
    sum.add(lines * (level.kind != LevelKind::mesh && extent > 2 ? 2 : 1), level.bytes_per_second / level.efficiency,
            "of links to the other half");
    if (shape.tree.root != 0) sum.add(half_hosts, shape.tree.bytes_per_second, "of the tree network");
    boundaries.push_back(
        {text("half of the {}", level.name),
         [=](EndpointId host) { return static_cast<int>(host) / stride % extent < extent / 2 ? 0 : 1; },
         sum.bytes_per_second, join(sum.terms, " + ")});
    stride *= extent;
  }
}

/// Ranks of one host reach each other through its memory, which all their messages share.
std::optional<Ceiling> memory_ceiling(const Machine& machine, Collective collective, const Groups& groups) {
  const auto members = static_cast<int>(groups.front().size());
  double rate = 0;
  for (const LinkClass& links : machine.link_classes) {
    if (links.role == LinkClass::Role::memory && !machine.links[links.first].fatpipe) rate = links.bytes_per_second;
  }
  if (rate <= 0 || std::isinf(rate) || members == 1 || network_can_add(machine.shape)) return std::nullopt;
  const auto on_first_host = [&](const std::vector<EndpointId>& hosts) {
    return std::all_of(hosts.begin(), hosts.end(), [](EndpointId host) { return host == 0; });
  };
  Traffic sum;
  for (int member = 0; member < members; ++member) {
    const Traffic traffic = traffic_of_side(collective, 1, members, member == 0, member == members - 1);
    sum = {sum.in + traffic.in, sum.out + traffic.out};
  }
  double share = collective == Collective::allreduce ? 2.0 * (members - 1) : std::max(sum.in, sum.out);
  if (collective == Collective::pingpong) share = 1;
  share *= static_cast<double>(std::count_if(groups.begin(), groups.end(), on_first_host));
  if (share <= 0) return std::nullopt;
  const double factor = bus_factor(collective, members);
  return Ceiling{
      share / rate, rate / share * factor / 1e9, "memory",
      text("For a size S, the ranks of a {} must pass one another {:.4g} S through its memory. So algbw is at "
           "most {} / {:.4g} = {}, and busbw at most {:.4g} times that, {}.",
           machine.shape.host_noun, share, format_bandwidth(rate), share, format_bandwidth(rate / share), factor,
           format_bandwidth(rate / share * factor))};
}

}  // namespace

std::optional<Ceiling> find_ceiling(const Machine& machine, Collective collective, const Grouping& grouping) {
  const Shape& shape = machine.shape;
  if (shape.levels.empty()) return std::nullopt;
  const Groups groups = make_groups(machine, grouping);
  std::vector<Boundary> boundaries;
  for (std::size_t level = shape.levels.size(); level-- > 0;) {
    if (shape.levels[level].members > 1) boundaries.push_back(around_members(shape, level));
  }
  add_bisections(shape, boundaries);

  std::optional<Ceiling> tightest = memory_ceiling(machine, collective, groups);
  for (const Boundary& boundary : boundaries) {
    std::optional<Ceiling> ceiling = ceiling_at(boundary, shape, collective, groups);
    if (ceiling && (!tightest || ceiling->seconds_per_byte > tightest->seconds_per_byte)) tightest = std::move(ceiling);
  }
  return tightest;
}

}  // namespace ringside
