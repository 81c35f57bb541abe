// The part of Shares that finds the levels. Each solve keeps one invariant: a flow belongs to the lowest limit on
// its route, to within a margin, which stops flows from being passed to and fro between tied links.

#include <algorithm>
#include <bit>
#include <utility>

#include "engine/shares.h"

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
  if (std::exchange(limits_[limit].queued, true)) return;
  gauge.min_load = -infinity;
  gauge.max_load = infinity;
  if (is_large_) {
    __builtin_prefetch(limits_[limit].bundles.data());
    if (limit < lists_.size()) __builtin_prefetch(&lists_[limit]);
  }
  // The order only saves work, so six digits of the level are enough.
  const double level = gauge.level < infinity ? gauge.level : gauge.highest_visitor;
  const std::uint64_t entry = std::bit_cast<std::uint64_t>(level) >> 31 << 32 | limit;
  std::size_t at = queue_.size();
  queue_.push_back(entry);
  std::uint64_t* const heap = queue_.data();
  for (; at > 0 && entry < heap[(at - 1) / 2]; at = (at - 1) / 2) heap[at] = heap[(at - 1) / 2];
  heap[at] = entry;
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
  const Limit& link = limits_[limit];
  if (link.first_loose != no_index) __builtin_prefetch(&flows_[link.first_loose]);
  for (const Bundle& bundle : link.bundles) __builtin_prefetch(&gauges_[bundle.limit]);
  if (limit >= lists_.size()) return;
  for (std::size_t at = 0; at < std::min<std::size_t>(lists_[limit].size(), 16); at += 4)
    __builtin_prefetch(&lists_[limit][at]);
}

[[gnu::always_inline]] inline void Shares::prefetch_move(FlowId flow) const {
  prefetch(flow);
  __builtin_prefetch(&limits_[flows_[flow].group]);
}

/// Sets the loads at which the limit must be solved again.
void Shares::watch(LimitId limit) {
  Gauge& gauge = gauges_[limit];
  Limit& link = limits_[limit];
  link.queued = link.guessed = false;
  if (link.kind == Kind::shared) {
    gauge.min_load = link.own_flows > 0 ? gauge.capacity * (1 - tolerance_) : -infinity;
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
  if (room >= -slack && link.own_flows == 0) return;
  if (room >= -slack && room <= slack && !(link.guessed && gauge.highest_visitor > gauge.level * (1 + tolerance_)))
    return;
  do {
    double level = link.own_flows > 0 ? gauge.level + (gauge.capacity - gauge.load) / link.own_demand : 0;
    visitors_ = {};
    if (gauge.highest_visitor > level * (1 + margin())) level = level_with_visitors(limit, level);
    const double lowest_neighbour = set_level(limit, level);
    if (!visitors_.empty()) capture(limit);
    if (lowest_neighbour >= level * (1 - margin())) return;
    release(limit, level * (1 - margin()));
  } while (link.own_flows > 0);
}

/// Sets `visitors_` to those whose level is above `above`, and gives the highest level among the others.
double Shares::find_visitors(LimitId limit, double above) {
  const std::span<const Listed> list = flows_on(limit);
  if (visitor_room_.size() < list.size()) visitor_room_.resize(2 * list.size());
  Visitor* found = visitor_room_.data();
  // Levels are not negative, so their bits have their order; as integers they are chosen between without a branch.
  const auto above_bits = std::bit_cast<std::uint64_t>(above);
  std::uint64_t highest = 0;
  for (const Listed& listed : list) {
    const LimitId group = flows_[listed.flow].group;
    const std::uint64_t is_visitor = std::uint64_t{is_present(listed)} & std::uint64_t{group != limit};
    const std::uint64_t level = std::bit_cast<std::uint64_t>(gauges_[group].level) & -is_visitor;
    const std::uint64_t is_above = level > above_bits ? 1 : 0;
    found->level = std::bit_cast<double>(level);
    found->demand = listed.demand;
    found->flow = listed.flow;
    found += is_above;
    highest = std::max(highest, level & (is_above - 1));
  }
  visitors_ = {visitor_room_.data(), found};
  if (is_large_) {
    for (const Visitor& visitor : visitors_) prefetch_move(visitor.flow);
  }
  return std::bit_cast<double>(highest);
}

/// Leaves in `visitors_` those that are too fast for this link, and gives the level at which they and its own flows
/// fill it. `level` is the level for its own flows alone.
double Shares::level_with_visitors(LimitId limit, double level) {
  Gauge& gauge = gauges_[limit];
  const Limit& link = limits_[limit];
  double highest = find_visitors(limit, std::max(0.0, level * (1 + margin())));
  const double own_room = gauge.capacity - gauge.load + (link.own_flows > 0 ? link.own_demand * gauge.level : 0);
  // Share among all of them, let off those that turn out slower than that share, and repeat.
  for (std::size_t before = 0; before != visitors_.size() && !visitors_.empty();) {
    before = visitors_.size();
    double room = own_room;
    double demand = link.own_demand;
    for (const Visitor& visitor : visitors_) {
      room += visitor.demand * visitor.level;
      demand += visitor.demand;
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

/// Passes the change on to every link that the group's flows cross. After a rise it gives the lowest level among
/// those links; after a fall none can be lower. This is the simulator's hottest loop.
double Shares::set_level(LimitId limit, double level) {
  Gauge* const gauges = gauges_.data();
  Gauge& own = gauges[limit];
  const Limit& link = limits_[limit];
  const double change = level - std::exchange(own.level, level);
  note_level(limit, link.own_flows);
  if (link.own_flows == 0) return infinity;
  if (link.first_loose != no_index || 2 * link.empty_bundles > link.bundles.size()) update_bundles(limit);
  const double own_load = own.load + link.own_demand * change;
  const double highest_visitor = own.highest_visitor;
  LimitId* noted = noted_.data();
  double lowest = infinity;
  if (change <= 0) {
    for (const Bundle& bundle : link.bundles) {
      Gauge& other = gauges[*noted = bundle.limit];
      other.load += bundle.demand * change;
      noted += other.load < other.min_load ? 1 : 0;
    }
  } else {
    for (const Bundle& bundle : link.bundles) {
      Gauge& other = gauges[*noted = bundle.limit];
      other.load += bundle.demand * change;
      noted += other.load > other.max_load ? 1 : 0;
      other.highest_visitor = std::max(level, other.highest_visitor);
      lowest = std::min(lowest, other.level);
    }
  }
  // One bundle is on the group's own limit; putting that right afterwards is cheaper than a test for each.
  own.load = own_load;
  own.highest_visitor = highest_visitor;
  enqueue_noted(noted);
  return lowest;
}

/// Takes over the flows of `visitors_`.
void Shares::capture(LimitId limit) {
  for (std::size_t at = 0; is_large_ && at < visitors_.size(); ++at) {
    for (const Crossing& crossing : crossings_of(visitors_[at].flow)) __builtin_prefetch(&gauges_[crossing.limit]);
    __builtin_prefetch(limits_[flows_[visitors_[at].flow].group].bundles.data());
  }
  for (const Visitor& visitor : visitors_) move_down(visitor.flow, limit);
}

/// After set_level(), hands over the flows that meet a level below `lower` elsewhere.
void Shares::release(LimitId limit, double lower) {
  LimitId* last_lower = entered_.data();
  for (const Bundle& bundle : limits_[limit].bundles) {
    *last_lower = bundle.limit;
    last_lower += gauges_[bundle.limit].level < lower ? 1 : 0;
  }
  std::span<const LimitId> searched(entered_.data(), last_lower);
  // The flows are also in this link's own list, where each must be asked for its route.
  constexpr std::size_t route_cost = 4;
  std::size_t listed = 0;
  for (const LimitId other : searched) listed += gauges_[other].flows;
  if (gauges_[limit].flows + route_cost * limits_[limit].own_flows < listed) searched = {&limit, 1};
  for (const LimitId link : searched) {
    for (const FlowId flow : members_on(link, limit)) {
      const LimitId lowest = lowest_elsewhere(flow, limit);
      if (lowest != no_index && gauges_[lowest].level < lower) move_down(flow, lowest);
    }
  }
}

LimitId Shares::lowest_elsewhere(FlowId flow, LimitId except) {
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
    const double full_level = gauges_[limit].capacity / filler.demand;
    if (full_level >= level) continue;
    const LimitId other = lowest_elsewhere(filler.flow, limit);
    if (other == no_index || gauges_[other].level >= full_level) level = full_level;
  }
  if (level == gauges_[limit].level && !pipe.guessed) return;
  // Where no level is left, each of its own flows has a limit elsewhere: a cap, or a link too slow to fill the pipe.
  for (const FlowId flow : members_on(limit, limit)) {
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
