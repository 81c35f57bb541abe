// The half of Shares that finds the levels. Each solve keeps one invariant: a flow belongs to the lowest limit on
// its route, to within the tolerance. That margin also stops flows from being passed to and fro between tied links.

#include <algorithm>

#include "engine/shares.h"

namespace ringside {

void Shares::settle() {
  changed_.clear();
  moved_.clear();
  admit_starting_flows();
  // Rounding could keep tied levels moving for ever. Far beyond any honest number of solves, the tolerance widens.
  const std::size_t patience = 1000 + 100 * gauges_.size();
  for (std::size_t solves = 1; !queue_.empty(); ++solves) {
    const LimitId limit = queue_.top().limit;
    queue_.pop();
    if (gauges_[limit].kind == Kind::shared) {
      solve_shared(limit);
    } else {
      solve_fatpipe(limit);
    }
    watch(limit);
    if (solves == patience) {
      solves = 0;
      tolerance_ *= 2;
    }
  }
  tolerance_ = wanted_tolerance_;
}

void Shares::enqueue(LimitId limit) {
  Gauge& gauge = gauges_[limit];
  if (gauge.queued) return;
  gauge.queued = true;
  gauge.least_load = -infinity;
  gauge.most_load = infinity;
  queue_.push({gauge.level < infinity ? gauge.level : gauge.highest_visitor, limit});
}

/// Sets the loads at which the limit must be solved again.
void Shares::watch(LimitId limit) {
  Gauge& gauge = gauges_[limit];
  gauge.queued = gauge.guessed = false;
  if (gauge.kind == Kind::shared) {
    gauge.least_load = gauge.own_flows > 0 ? gauge.capacity * (1 - tolerance_) : -infinity;
    gauge.most_load = gauge.capacity * (1 + tolerance_);
  } else if (!limits_[limit].fillers.empty()) {
    gauge.least_load = infinity;  // a fat pipe's load says nothing, so any change counts
  }
}

void Shares::solve_shared(LimitId limit) {
  Gauge& gauge = gauges_[limit];
  const double room = gauge.capacity - gauge.load;
  const double slack = gauge.capacity * tolerance_;
  if (room >= -slack && (gauge.own_flows == 0 || (room <= slack && !gauge.guessed))) return;
  do {
    double level = gauge.own_flows > 0 ? gauge.level + (gauge.capacity - gauge.load) / gauge.own_demand : 0;
    visitors_.clear();
    if (gauge.highest_visitor > level * (1 + tolerance_)) level = level_with_visitors(limit, level);
    const double lowest_neighbour = set_level(limit, level);
    if (!visitors_.empty()) capture(limit);
    if (lowest_neighbour >= level * (1 - tolerance_)) return;
    release(limit, level * (1 - tolerance_));
  } while (gauge.own_flows > 0);
}

/// Leaves in `visitors_` the bundles that are too fast for this link, and gives the level at which they and its own
/// flows fill it. `level` is the level for its own flows alone.
double Shares::level_with_visitors(LimitId limit, double level) {
  Gauge& gauge = gauges_[limit];
  const double too_fast = level * (1 + tolerance_);
  double highest = 0;
  for (const Incoming& bundle : limits_[limit].incoming) {
    const double its_level = gauges_[bundle.group].level;
    if (its_level > too_fast) {
      const double demand = limits_[bundle.group].outgoing[bundles_[bundle.bundle].outgoing_at].demand;
      visitors_.push_back({its_level, demand, bundle.bundle});
    } else {
      highest = std::max(highest, its_level);
    }
  }
  const double own_room = gauge.capacity - gauge.load + (gauge.own_flows > 0 ? gauge.own_demand * gauge.level : 0);
  // Share among all of them, let off those that turn out slower than that share, and repeat.
  for (std::size_t before = 0; before != visitors_.size();) {
    before = visitors_.size();
    double room = own_room;
    double demand = gauge.own_demand;
    for (const Visitor& visitor : visitors_) {
      room += visitor.demand * visitor.level;
      demand += visitor.demand;
    }
    level = room / demand;
    std::erase_if(visitors_, [&](const Visitor& visitor) {
      if (visitor.level <= level) highest = std::max(highest, visitor.level);
      return visitor.level <= level;
    });
    if (visitors_.empty()) break;
  }
  gauge.highest_visitor = highest;
  return level;
}

/// Passes the change on to every link that the group's flows cross, and gives the lowest level among those.
double Shares::set_level(LimitId limit, double level) {
  Gauge& gauge = gauges_[limit];
  const double change = level - std::exchange(gauge.level, level);
  changed_.push_back(limit);
  if (gauge.own_flows == 0) return infinity;
  gauge.load += gauge.own_demand * change;
  double lowest = infinity;
  Gauge* const gauges = gauges_.data();
  for (const Outgoing& bundle : limits_[limit].outgoing) {
    Gauge& other = gauges[bundle.limit];
    const double load = other.load + bundle.demand * change;
    other.load = load;
    other.highest_visitor = std::max(other.highest_visitor, level);
    lowest = std::min(lowest, other.level);
    if (load < other.least_load || load > other.most_load) enqueue(bundle.limit);
  }
  return lowest;
}

/// Takes over the flows of `visitors_`.
void Shares::capture(LimitId limit) {
  gathered_.clear();
  for (const Visitor& visitor : visitors_) gather_flows(visitor.bundle);
  for (const FlowId flow : gathered_) {
    leave(flow);
    join(flow, limit);
  }
}

/// Hands over the flows that meet a level below `lower` elsewhere.
void Shares::release(LimitId limit, double lower) {
  gathered_.clear();
  for (const Outgoing& bundle : limits_[limit].outgoing) {
    if (gauges_[bundle.limit].level < lower) gather_flows(bundle.bundle);
  }
  for (const FlowId flow : gathered_) {
    if (flows_[flow].group != limit) continue;
    leave(flow);
    join(flow, lowest_elsewhere(flow, limit));
  }
}

LimitId Shares::lowest_elsewhere(FlowId flow, LimitId except) {
  LimitId lowest = no_index;
  double lowest_level = infinity;
  for (const Crossing& crossing : crossings_of(flow)) {
    if (crossing.limit != except && gauges_[crossing.limit].level < lowest_level) {
      lowest = crossing.limit;
      lowest_level = gauges_[lowest].level;
    }
  }
  return lowest;
}

/// A fat pipe holds all its flows at the level where the first of them fills it, as in SimGrid.
void Shares::solve_fatpipe(LimitId limit) {
  Gauge& gauge = gauges_[limit];
  double level = infinity;
  for (const std::uint32_t filler : limits_[limit].fillers) {
    const double full_level = gauge.capacity / crossings_[filler].demand;
    if (full_level >= level) continue;
    const LimitId other = lowest_elsewhere(crossings_[filler].flow, limit);
    if (other == no_index || gauges_[other].level >= full_level) level = full_level;
  }
  if (level == gauge.level && !gauge.guessed) return;
  // Where no level is left, each of its own flows has a limit elsewhere: a cap, or a link too slow to fill the pipe.
  release(limit, level);
  set_level(limit, level);
  visitors_.clear();
  for (const Incoming& bundle : limits_[limit].incoming) {
    if (gauges_[bundle.group].level > level) visitors_.push_back({.bundle = bundle.bundle});
  }
  capture(limit);
}

}  // namespace ringside
