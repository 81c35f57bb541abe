// The part of Shares that finds the levels. Each solve keeps one invariant: a flow belongs to the lowest limit on
// its route, to within a margin, which stops flows from being passed to and fro between tied links.

#include <algorithm>
#include <bit>
#include <utility>

#include "engine/ends.h"

namespace ringside {

void Shares::relax() {
  if (!starting_.empty()) admit_starting_flows();
  // Rounding could keep tied levels moving for ever. Far beyond any honest number of solves, the tolerance widens.
  const std::size_t exact_budget = 1000 + 100 * gauges_.size();
  for (std::size_t solves = 1; !queue_.empty(); ++solves) {
    const LimitId limit = dequeue();
    if (is_large_ && !queue_.empty()) prefetch_solve(static_cast<LimitId>(queue_.front()));
    if (limits_[limit].kind == Kind::shared) {
      solve_shared(limit);
    } else {
      solve_fatpipe(limit);
    }
    watch(limit);
    if (solves == exact_budget) {
      solves = 0;
      tolerance_ *= 2;
    }
  }
  tolerance_ = wanted_tolerance_;
}

[[gnu::noinline]] void Shares::enqueue(LimitId limit) {
  Gauge& gauge = gauges_[limit];
  if (is_large_ && limit < lists_.size()) __builtin_prefetch(&lists_[limit]);
  if (limits_[limit].queued != Queued::no) return;
  limits_[limit].queued = Queued::yes;
  if (is_large_) __builtin_prefetch(limits_[limit].members.items);
  gauge.min_load = -infinity;
  gauge.max_load = infinity;
  // The order only saves work, so six digits of the level are enough.
  const double level = gauge.level < infinity ? gauge.level : gauge.highest_visitor;
  const std::uint64_t entry = std::bit_cast<std::uint64_t>(level) >> 31 << 32 | limit;
  std::size_t at = queue_.size();
  queue_.push_back(entry);
  std::uint64_t* const heap = queue_.data();
  for (; at > 0 && entry < heap[(at - 1) / 2]; at = (at - 1) / 2) heap[at] = heap[(at - 1) / 2];
  heap[at] = entry;
}

void Shares::enqueue_guess(LimitId limit) {
  enqueue(limit);
  limits_[limit].queued = Queued::as_guess;
}

inline LimitId Shares::dequeue() {
  std::uint64_t* const heap = queue_.data();
  const auto first = static_cast<LimitId>(heap[0]);
  const std::size_t size = queue_.size() - 1;
  const std::uint64_t last = heap[size];
  std::size_t at = 0;
  // The last entry stays where it is until the end, and so each child has a sibling.
  for (std::size_t child = 1; child < size; child = 2 * at + 1) {
    child += heap[child + 1] < heap[child] ? 1 : 0;
    if (last <= heap[child]) break;
    heap[at] = heap[child];
    at = child;
  }
  heap[at] = last;
  queue_.pop_back();
  return first;
}

[[gnu::always_inline]] inline void Shares::prefetch_solve(LimitId limit) const {
  constexpr std::uint32_t most = 16;
  const List<Member>& members = limits_[limit].members;
  for (std::uint32_t at = 0; at < std::min(members.size, most); ++at) prefetch(members[at].flow);
  if (limit >= lists_.size()) return;
  for (std::uint32_t at = 0; at < std::min(lists_[limit].size, most); at += 4) __builtin_prefetch(&lists_[limit][at]);
}

/// Sets the loads at which the limit must be solved again.
void Shares::watch(LimitId limit) {
  Gauge& gauge = gauges_[limit];
  Limit& link = limits_[limit];
  link.queued = Queued::no;
  if (link.kind == Kind::shared) {
    gauge.min_load = link.members.empty() ? -infinity : gauge.capacity * (1 - tolerance_);
    gauge.max_load = gauge.capacity * (1 + tolerance_);
  } else if (link.kind == Kind::fatpipe && !fillers_[limit].empty()) {
    // A fat pipe's load says nothing, so any change counts.
    gauge.min_load = infinity;
    gauge.max_load = -infinity;
  }
}

void Shares::solve_shared(LimitId limit) {
  const Gauge& gauge = gauges_[limit];
  const Limit& link = limits_[limit];
  const double room = gauge.capacity - gauge.load;
  const double slack = gauge.capacity * tolerance_;
  if (room >= -slack && link.members.empty()) return;
  const bool is_wrong_guess = link.queued == Queued::as_guess && gauge.highest_visitor > gauge.level * (1 + tolerance_);
  if (room >= -slack && room <= slack && !is_wrong_guess) return;
  if (is_large_) prefetch_solve(limit);
  do {
    double level = link.members.empty() ? 0 : gauge.level + (gauge.capacity - gauge.load) / link.own_demand;
    visitors_ = {};
    if (gauge.highest_visitor > level * (1 + margin())) level = level_with_visitors(limit, level);
    const double lowest_neighbour = set_level(limit, level);
    if (!visitors_.empty()) capture(limit);
    if (lowest_neighbour >= level * (1 - margin())) return;
    release(limit, level * (1 - margin()));
  } while (!link.members.empty());
}

/// Sets `visitors_` to those whose level is above `above`, and gives the highest level among the others.
double Shares::find_visitors(LimitId limit, double above) {
  const std::span<const Listed> list = flows_on(limit);
  for (std::size_t at = 0; is_large_ && at < list.size(); ++at) __builtin_prefetch(&gauges_[list[at].flow->group]);
  if (visitor_room_.size() < list.size()) visitor_room_.resize(2 * list.size());
  Visitor* found = visitor_room_.data();
  // Levels are not negative, so their bits have their order; as integers they are chosen between without a branch.
  const auto above_bits = std::bit_cast<std::uint64_t>(above);
  std::uint64_t highest = 0;
  for (const Listed& listed : list) {
    const LimitId group = listed.flow->group;
    const std::uint64_t is_visitor = std::uint64_t{is_present(listed)} & std::uint64_t{group != limit};
    const std::uint64_t level = std::bit_cast<std::uint64_t>(gauges_[group].level) & -is_visitor;
    const std::uint64_t is_above = level > above_bits ? 1 : 0;
    found->level = std::bit_cast<double>(level);
    found->crossing = crossings_of(listed.flow).data() + listed.crossing;
    found->flow = listed.flow;
    found += is_above;
    highest = std::max(highest, level & (is_above - 1));
  }
  visitors_ = {visitor_room_.data(), found};
  if (is_large_) {
    for (const Visitor& visitor : visitors_) {
      prefetch(visitor.flow);
      __builtin_prefetch(&limits_[visitor.flow->group]);
    }
  }
  return std::bit_cast<double>(highest);
}

/// Leaves in `visitors_` those that are too fast for this link, and gives the level at which they and its own flows
/// fill it. `level` is the level for its own flows alone.
double Shares::level_with_visitors(LimitId limit, double level) {
  Gauge& gauge = gauges_[limit];
  const Limit& link = limits_[limit];
  double highest = find_visitors(limit, std::max(0.0, level * (1 + margin())));
  const double own_room = gauge.capacity - gauge.load + (link.members.empty() ? 0 : link.own_demand * gauge.level);
  // Share among all of them, let off those that turn out slower than that share, and repeat.
  for (std::size_t before = 0; before != visitors_.size() && !visitors_.empty();) {
    before = visitors_.size();
    double room = own_room;
    double demand = link.own_demand;
    for (const Visitor& visitor : visitors_) {
      room += visitor.crossing->demand * visitor.level;
      demand += visitor.crossing->demand;
    }
    level = room / demand;
    std::size_t kept = 0;
    for (const Visitor& visitor : visitors_) {
      const std::uint64_t too_fast = visitor.level > level ? 1 : 0;
      highest = std::max(highest, std::bit_cast<double>(std::bit_cast<std::uint64_t>(visitor.level) & (too_fast - 1)));
      visitors_[kept] = visitor;
      kept += too_fast;
    }
    visitors_ = visitors_.first(kept);
  }
  gauge.highest_visitor = highest;
  return level;
}

/// Calls `visit` with each link that the group's flows cross and a demand on it: bundle by bundle or, where bundles
/// would save little, flow by flow. Where `visit` says so, the link is queued.
template <typename Visit>
inline void Shares::change_loads(Limit& group, Visit&& visit) {
  constexpr std::size_t max_unbundled = 96;  // crossings
  Gauge* const gauges = gauges_.data();
  LimitId* noted = noted_.data();
  const auto pass_on = [&](const auto& loads) {
    for (const auto& load : loads) {
      const LimitId limit = *noted = load.limit;
      noted += visit(gauges[limit], load.demand) ? 1 : 0;
    }
  };
  const std::size_t flows = group.members.size;
  if (group.bundling != no_index || (flows > 1 && flows * group.members[0].flow->crossings > max_unbundled)) {
    pass_on(bundles_of(group));
  } else {
    for (std::size_t at = 0; is_large_ && at < flows; ++at) {
      for (const Crossing& crossing : crossings_of(group.members[at].flow)) __builtin_prefetch(gauges + crossing.limit);
    }
    const LimitId* const half_full = noted + gauges_.size();
    for (const Member& member : group.members) {
      if (noted >= half_full) enqueue_noted(std::exchange(noted, noted_.data()));
      pass_on(crossings_of(member.flow));
    }
  }
  enqueue_noted(noted);
}

/// Passes the change on to every link that the group's flows cross. After a rise it gives the lowest level among
/// those links; after a fall none can be lower. The limit must be queued. This is the simulator's hottest loop.
double Shares::set_level(LimitId limit, double level) {
  Gauge& own = gauges_[limit];
  Limit& link = limits_[limit];
  const double change = level - std::exchange(own.level, level);
  note_level(limit);
  if (link.members.empty()) return infinity;
  const double own_load = own.load + link.own_demand * change;
  const double highest_visitor = own.highest_visitor;
  double lowest = infinity;
  if (change <= 0) {
    change_loads(link, [&](Gauge& other, double demand) {
      other.load += demand * change;
      return other.load < other.min_load;
    });
  } else {
    change_loads(link, [&](Gauge& other, double demand) {
      other.load += demand * change;
      other.highest_visitor = std::max(level, other.highest_visitor);
      lowest = std::min(lowest, other.level);
      return other.load > other.max_load;
    });
  }
  // The flows cross the group's own limit too; putting that right afterwards is cheaper than a test for each.
  own.load = own_load;
  own.highest_visitor = highest_visitor;
  return lowest;
}

/// Takes over the flows of `visitors_`.
void Shares::capture(LimitId limit) {
  for (std::size_t at = 0; is_large_ && at < visitors_.size(); ++at) {
    for (const Crossing& crossing : crossings_of(visitors_[at].flow)) __builtin_prefetch(&gauges_[crossing.limit]);
    __builtin_prefetch(limits_[visitors_[at].flow->group].members.items);
  }
  for (const Visitor& visitor : visitors_) move_down(visitor.flow, limit);
}

/// After set_level(), hands over the flows that meet a level below `lower` elsewhere.
void Shares::release(LimitId limit, double lower) {
  std::span<const LimitId> searched(&limit, 1);
  if (const Limit& group = limits_[limit]; group.bundling != no_index) {
    // They are in the lists of the lower links, which may be shorter than asking each member for its route.
    constexpr std::size_t route_cost = 5;
    LimitId* last_lower = entered_.data();
    for (const Bundle& bundle : bundlings_[group.bundling].bundles) {
      *last_lower = bundle.limit;
      last_lower += gauges_[bundle.limit].level < lower ? 1 : 0;
    }
    const std::span<const LimitId> lower_links(entered_.data(), last_lower);
    std::size_t listed = 0;
    for (const LimitId other : lower_links) listed += gauges_[other].flows;
    if (listed <= route_cost * group.members.size) searched = lower_links;
  }
  for (const LimitId link : searched) {
    for (FlowState* const flow : members_on(link, limit)) {
      const LimitId lowest = lowest_elsewhere(flow, limit);
      if (lowest != no_index && gauges_[lowest].level < lower) move_down(flow, lowest);
    }
  }
}

LimitId Shares::lowest_elsewhere(FlowState* flow, LimitId except) {
  LimitId lowest = no_index;
  double lowest_level = infinity;
  const double excepted_level = std::exchange(gauges_[except].level, infinity);
  for (const Crossing& crossing : crossings_of(flow)) {
    const double level = gauges_[crossing.limit].level;
    lowest = level < lowest_level ? crossing.limit : lowest;
    lowest_level = std::min(lowest_level, level);
  }
  gauges_[except].level = excepted_level;
  return lowest;
}

/// A fat pipe holds all its flows at the level where the first of them fills it, as in SimGrid.
void Shares::solve_fatpipe(LimitId limit) {
  const Limit& pipe = limits_[limit];
  double level = infinity;
  drop_absent(fillers_[limit]);
  for (const Listed& filler : fillers_[limit]) {
    const double full_level = gauges_[limit].capacity / crossings_of(filler.flow)[filler.crossing].demand;
    if (full_level >= level) continue;
    const LimitId other = lowest_elsewhere(filler.flow, limit);
    if (other == no_index || gauges_[other].level >= full_level) level = full_level;
  }
  if (level == gauges_[limit].level && pipe.queued != Queued::as_guess) return;
  // Where no level is left, each of its own flows has a limit elsewhere: a cap, or a link too slow to fill the pipe.
  for (FlowState* const flow : members_on(limit, limit)) {
    const LimitId other = lowest_elsewhere(flow, limit);
    if (other == no_index || gauges_[other].level >= level) continue;
    leave(flow);
    join(flow, other);
  }
  set_level(limit, level);
  find_visitors(limit, level);
  capture(limit);
}

}  // namespace ringside
