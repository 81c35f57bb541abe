// The part of Shares that keeps each flow in its group, loose or bundled, and its load on its links.

#include <algorithm>

#include "engine/shares.h"

namespace ringside {

inline void Shares::chain(std::uint32_t& first, Crossing& crossing) {
  const auto self = static_cast<std::uint32_t>(&crossing - crossings_.data());
  crossing.previous = no_index;
  crossing.next = std::exchange(first, self);
  if (crossing.next != no_index) crossings_[crossing.next].previous = self;
}

inline void Shares::unchain(std::uint32_t& first, const Crossing& crossing) {
  (crossing.previous == no_index ? first : crossings_[crossing.previous].next) = crossing.next;
  if (crossing.next != no_index) crossings_[crossing.next].previous = crossing.previous;
}

/// Makes the flow one of the group's own, leaving its crossings as they are.
inline void Shares::assign(FlowId flow, LimitId group) {
  FlowState& state = flows_[flow];
  Limit& owner = limits_[group];
  state.group = group;
  state.loose = owner.own_flows++ < max_loose_flows;
  moved_.push_back(flow);
  if (!state.loose) return;
  state.previous = no_index;
  state.next = std::exchange(owner.first_own_loose, flow);
  if (state.next != no_index) flows_[state.next].previous = flow;
}

inline void Shares::unassign(FlowId flow) {
  const FlowState& state = flows_[flow];
  Limit& owner = limits_[state.group];
  if (state.loose) {
    (state.previous == no_index ? owner.first_own_loose : flows_[state.previous].next) = state.next;
    if (state.next != no_index) flows_[state.next].previous = state.previous;
  }
  if (--owner.own_flows > 0) return;
  owner.own_demand = 0;
  if (owner.kind != Kind::shared) return;
  Gauge& gauge = gauges_[state.group];
  gauge.level = infinity;
  gauge.min_load = -infinity;
}

void Shares::join(FlowId flow, LimitId group) {
  assign(flow, group);
  const bool loose = flows_[flow].loose;
  const double level = gauges_[group].level;
  const double highest_visitor = gauges_[group].highest_visitor;
  double own_demand = 0;
  for (Crossing& crossing : crossings_of(flow)) {
    Gauge& gauge = gauges_[crossing.limit];
    own_demand = crossing.limit == group ? crossing.demand : own_demand;
    if (loose) {
      chain(gauge.first_loose, crossing);
    } else if (crossing.limit != group) {
      crossing.bundle = bundle_for({group, crossing.limit});
      Bundle& bundle = bundles_[crossing.bundle];
      limits_[group].outgoing[bundle.outgoing_at].demand += crossing.demand;
      chain(bundle.first_crossing, crossing);
    }
    gauge.highest_visitor = std::max(gauge.highest_visitor, level);
    add_load(crossing.limit, crossing.demand * level);
  }
  gauges_[group].highest_visitor = highest_visitor;
  limits_[group].own_demand += own_demand;
}

void Shares::leave(FlowId flow) {
  const LimitId group = flows_[flow].group;
  const bool loose = flows_[flow].loose;
  const double level = gauges_[group].level;
  // A link that loses its last flow has nothing to solve.
  if (limits_[group].own_flows == 1 && limits_[group].kind == Kind::shared) gauges_[group].min_load = -infinity;
  double own_demand = 0;
  for (const Crossing& crossing : crossings_of(flow)) {
    own_demand = crossing.limit == group ? crossing.demand : own_demand;
    if (loose) {
      unchain(gauges_[crossing.limit].first_loose, crossing);
    } else if (crossing.limit != group) {
      Bundle& bundle = bundles_[crossing.bundle];
      limits_[group].outgoing[bundle.outgoing_at].demand -= crossing.demand;
      unchain(bundle.first_crossing, crossing);
      if (bundle.first_crossing == no_index) drop_bundle(crossing.bundle, {group, crossing.limit});
    }
    add_load(crossing.limit, -crossing.demand * level);
  }
  limits_[group].own_demand -= own_demand;
  unassign(flow);
}

void Shares::move(FlowId flow, LimitId group) {
  if (!flows_[flow].loose || limits_[group].own_flows >= max_loose_flows) {
    leave(flow);
    join(flow, group);
    return;
  }
  // The flow stays loose, and so its crossings stay where they are chained.
  const LimitId old_group = flows_[flow].group;
  const double level = gauges_[group].level;
  const double change = level - gauges_[old_group].level;
  const double highest_visitor = gauges_[group].highest_visitor;
  unassign(flow);
  double old_demand = 0;
  double own_demand = 0;
  for (const Crossing& crossing : crossings_of(flow)) {
    old_demand = crossing.limit == old_group ? crossing.demand : old_demand;
    own_demand = crossing.limit == group ? crossing.demand : own_demand;
    gauges_[crossing.limit].highest_visitor = std::max(gauges_[crossing.limit].highest_visitor, level);
    add_load(crossing.limit, crossing.demand * change);
  }
  gauges_[group].highest_visitor = highest_visitor;
  if (limits_[old_group].own_flows > 0) limits_[old_group].own_demand -= old_demand;
  limits_[group].own_demand += own_demand;
  assign(flow, group);
}

inline std::uint32_t Shares::bundle_for(BundleKey key) {
  const std::uint32_t first = gauges_[key.limit].first_bundle;
  if (first == no_index) return gauges_[key.limit].first_bundle = new_bundle(key, no_index);
  if (bundles_[first].group == key.group) return first;
  const auto [slot, is_new] = bundle_index_.insert(key);
  if (is_new) slot->value = new_bundle(key, first);
  return slot->value;
}

/// Chains it in after `previous`, so that a link's first bundle stays its first.
inline std::uint32_t Shares::new_bundle(BundleKey key, std::uint32_t previous) {
  std::vector<Outgoing>& outgoing = limits_[key.group].outgoing;
  const bool indexed = previous != no_index;
  const std::uint32_t next = indexed ? bundles_[previous].next : no_index;
  const std::uint32_t bundle =
      bundles_.add({key.group, static_cast<std::uint32_t>(outgoing.size()), no_index, previous, next, indexed});
  if (indexed) bundles_[previous].next = bundle;
  if (next != no_index) bundles_[next].previous = bundle;
  append(outgoing, {0, key.limit, bundle});
  return bundle;
}

inline void Shares::drop_bundle(std::uint32_t bundle, BundleKey key) {
  const Bundle& dropped = bundles_[bundle];
  std::vector<Outgoing>& outgoing = limits_[key.group].outgoing;
  bundles_[outgoing.back().bundle].outgoing_at = dropped.outgoing_at;
  outgoing[dropped.outgoing_at] = outgoing.back();
  outgoing.pop_back();
  (dropped.previous == no_index ? gauges_[key.limit].first_bundle : bundles_[dropped.previous].next) = dropped.next;
  if (dropped.next != no_index) bundles_[dropped.next].previous = dropped.previous;
  if (dropped.indexed) bundle_index_.erase(bundle_index_.find(key));
  bundles_.release(bundle);
}

void Shares::gather_flows(std::uint32_t bundle) {
  for (std::uint32_t at = bundles_[bundle].first_crossing; at != no_index; at = crossings_[at].next) {
    gathered_.push_back(crossings_[at].flow);
  }
}

}  // namespace ringside
