// The part of Shares that finds the levels. Each solve keeps one invariant: a flow belongs to the lowest limit on
// its route, to within a margin, which stops flows from being passed to and fro between tied links.

#include <algorithm>

#include "engine/shares.h"

namespace ringside {

void Shares::settle() {
  changed_.clear();
  moved_.clear();
  admit_starting_flows();
  // Rounding could keep tied levels moving for ever. Far beyond any honest number of solves, the tolerance widens.
  const std::size_t exact_budget = 1000 + 100 * gauges_.size();
  for (std::size_t solves = 1; !queue_.empty(); ++solves) {
    const LimitId limit = queue_.front().limit;
    std::pop_heap(queue_.begin(), queue_.end());
    queue_.pop_back();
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
  const Queued entry{gauge.level < infinity ? gauge.level : gauge.highest_visitor, limit};
  // std::push_heap would read the entry back just after it was written; see append().
  std::size_t at = queue_.size();
  queue_.emplace_back();
  for (; at > 0 && queue_[(at - 1) / 2] < entry; at = (at - 1) / 2) queue_[at] = queue_[(at - 1) / 2];
  queue_[at] = entry;
}

/// Sets the loads at which the limit must be solved again.
void Shares::watch(LimitId limit) {
  Gauge& gauge = gauges_[limit];
  Limit& link = limits_[limit];
  link.queued = link.guessed = false;
  if (link.kind == Kind::shared) {
    gauge.min_load = link.own_flows > 0 ? gauge.capacity * (1 - tolerance_) : -infinity;
    gauge.max_load = gauge.capacity * (1 + tolerance_);
  } else if (!link.fillers.empty()) {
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
    visitors_.clear();
    if (gauge.highest_visitor > level * (1 + margin())) level = level_with_visitors(limit, level);
    const double lowest_neighbour = set_level(limit, level);
    if (!visitors_.empty()) capture(limit);
    if (lowest_neighbour >= level * (1 - margin())) return;
    release(limit, level * (1 - margin()));
  } while (link.own_flows > 0);
}

/// Adds to `visitors_` those whose level is above `above`, and gives the highest level among the others.
double Shares::find_visitors(LimitId limit, double above) {
  double highest = 0;
  for (std::uint32_t at = gauges_[limit].first_loose; at != no_index; at = crossings_[at].next) {
    const Crossing& crossing = crossings_[at];
    const LimitId group = flows_[crossing.flow].group;
    const double level = group == limit ? 0 : gauges_[group].level;
    if (level > above) {
      append(visitors_, {level, crossing.demand, no_index, crossing.flow});
    } else {
      highest = std::max(highest, level);
    }
  }
  for (std::uint32_t at = gauges_[limit].first_bundle; at != no_index; at = bundles_[at].next) {
    const Bundle& bundle = bundles_[at];
    const double level = gauges_[bundle.group].level;
    if (level > above) {
      append(visitors_, {level, limits_[bundle.group].outgoing[bundle.outgoing_at].demand, at, no_index});
    } else {
      highest = std::max(highest, level);
    }
  }
  return highest;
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
    for (const Visitor visitor : visitors_) {
      const bool too_fast = visitor.level > level;
      highest = std::max(highest, too_fast ? 0 : visitor.level);
      visitors_[kept] = visitor;
      kept += too_fast ? 1 : 0;
    }
    visitors_.resize(kept);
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
  changed_.push_back(limit);
  if (link.own_flows == 0) return infinity;
  const double own_load = own.load + link.own_demand * change;
  const double highest_visitor = own.highest_visitor;
  const auto for_each_crossed = [&](auto&& visit) {
    for (FlowId flow = link.first_own_loose; flow != no_index; flow = flows_[flow].next) {
      for (const Crossing& crossing : crossings_of(flow)) visit(crossing.limit, crossing.demand);
    }
    for (const Outgoing& bundle : link.outgoing) visit(bundle.limit, bundle.demand);
  };
  double lowest = infinity;
  if (change <= 0) {
    for_each_crossed([&](LimitId crossed, double demand) {
      Gauge& other = gauges[crossed];
      other.load += demand * change;
      if (other.load < other.min_load) [[unlikely]]
        enqueue(crossed);
    });
  } else {
    for_each_crossed([&](LimitId crossed, double demand) {
      Gauge& other = gauges[crossed];
      other.load += demand * change;
      other.highest_visitor = std::max(level, other.highest_visitor);
      lowest = std::min(other.level, lowest);
      if (other.load > other.max_load) [[unlikely]]
        enqueue(crossed);
    });
  }
  // Loose flows cross their own limit too; putting that right afterwards is cheaper than a test for each crossing.
  own.load = own_load;
  own.highest_visitor = highest_visitor;
  return lowest;
}

/// Takes over the flows of `visitors_`.
void Shares::capture(LimitId limit) {
  gathered_.clear();
  for (const Visitor& visitor : visitors_) {
    if (visitor.bundle == no_index) {
      move(visitor.flow, limit);
    } else {
      gather_flows(visitor.bundle);
    }
  }
  for (const FlowId flow : gathered_) move(flow, limit);
}

/// Hands over the flows that meet a level below `lower` elsewhere.
void Shares::release(LimitId limit, double lower) {
  for (FlowId next = limits_[limit].first_own_loose; next != no_index;) {
    const FlowId flow = std::exchange(next, flows_[next].next);
    const LimitId other = lowest_elsewhere(flow, limit);
    if (other != no_index && gauges_[other].level < lower) move(flow, other);
  }
  gathered_.clear();
  for (const Outgoing& bundle : limits_[limit].outgoing) {
    if (gauges_[bundle.limit].level < lower) gather_flows(bundle.bundle);
  }
  for (const FlowId flow : gathered_) {
    if (flows_[flow].group == limit) move(flow, lowest_elsewhere(flow, limit));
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
  for (const std::uint32_t filler : pipe.fillers) {
    const double full_level = gauges_[limit].capacity / crossings_[filler].demand;
    if (full_level >= level) continue;
    const LimitId other = lowest_elsewhere(crossings_[filler].flow, limit);
    if (other == no_index || gauges_[other].level >= full_level) level = full_level;
  }
  if (level == gauges_[limit].level && !pipe.guessed) return;
  // Where no level is left, each of its own flows has a limit elsewhere: a cap, or a link too slow to fill the pipe.
  release(limit, level);
  set_level(limit, level);
  visitors_.clear();
  find_visitors(limit, level);
  capture(limit);
}

}  // namespace ringside
