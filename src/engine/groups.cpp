// The part of Shares that keeps each flow in its group and its load on its links. A flow joins a group loose, and goes
// into the group's bundles when the level next changes.

#include <algorithm>
#include <utility>

#include "engine/shares.h"

namespace ringside {

inline void Shares::make_loose(FlowId flow) {
  FlowState& state = flows_[flow];
  state.loose = true;
  state.previous = no_index;
  state.next = std::exchange(limits_[state.group].first_loose, flow);
  if (state.next != no_index) flows_[state.next].previous = flow;
}

/// `demand` is the flow's on the group's own link.
inline void Shares::assign(FlowId flow, LimitId group, double demand) {
  ++limits_[group].own_flows;
  limits_[group].own_demand += demand;
  flows_[flow].group = group;
  make_loose(flow);
  moved_.push_back(flow);
}

/// Takes the flow out of its group, and calls `visit` with each of its crossings on the way.
template <typename Visit>
inline void Shares::take_out(FlowId flow, Visit&& visit) {
  const FlowState& state = flows_[flow];
  const LimitId group = state.group;
  Limit& owner = limits_[group];
  const bool is_last = --owner.own_flows == 0;
  if (is_last && owner.kind == Kind::shared) {
    gauges_[group].level = infinity;
    gauges_[group].min_load = -infinity;
  }
  const std::span<const Crossing> crossings = crossings_of(flow);
  const Crossing* own = crossings.data();
  if (state.loose) {
    (state.previous == no_index ? owner.first_loose : flows_[state.previous].next) = state.next;
    if (state.next != no_index) flows_[state.next].previous = state.previous;
    for (const Crossing& crossing : crossings) {
      own = crossing.limit == group ? &crossing : own;
      visit(crossing);
    }
  } else {
    Bundle* const bundles = owner.bundles.data();
    std::uint32_t emptied = 0;
    for (const Crossing& crossing : crossings) {
      own = crossing.limit == group ? &crossing : own;
      visit(crossing);
      Bundle& bundle = bundles[crossing.bundle];
      bundle.demand -= crossing.demand;
      const std::uint32_t is_empty = --bundle.flows == 0 ? 1 : 0;
      bundle.limit &= is_empty - 1;  // to the sink
      emptied += is_empty;
    }
    owner.empty_bundles += emptied;
  }
  owner.own_demand -= own->demand;
  if (!is_last) return;
  owner.own_demand = 0;
  owner.bundles.clear();
  owner.empty_bundles = 0;
}

void Shares::join(FlowId flow, LimitId group) {
  Gauge* const gauges = gauges_.data();
  const double level = gauges[group].level;
  const double highest_visitor = gauges[group].highest_visitor;
  const std::span<const Crossing> crossings = crossings_of(flow);
  const Crossing* own = crossings.data();
  LimitId* noted = noted_.data();
  for (const Crossing& crossing : crossings) {
    own = crossing.limit == group ? &crossing : own;
    Gauge& gauge = gauges[*noted = crossing.limit];
    ++gauge.flows;
    gauge.highest_visitor = std::max(level, gauge.highest_visitor);
    gauge.load += crossing.demand * level;
    noted += gauge.load > gauge.max_load ? 1 : 0;
  }
  gauges[group].highest_visitor = highest_visitor;
  enqueue_noted(noted);
  assign(flow, group, own->demand);
}

void Shares::leave(FlowId flow) {
  Gauge* const gauges = gauges_.data();
  const double level = gauges[flows_[flow].group].level;
  LimitId* noted = noted_.data();
  take_out(flow, [&](const Crossing& crossing) {
    Gauge& gauge = gauges[*noted = crossing.limit];
    // An idle link forgets the rounding errors of its sums.
    const double in_use = std::min(--gauge.flows, 1U);
    gauge.load = (gauge.load - crossing.demand * level) * in_use;
    gauge.highest_visitor *= in_use;
    noted += gauge.load < gauge.min_load ? 1 : 0;
  });
  enqueue_noted(noted);
}

/// To a group of a lower level. It does in one pass what leave() and join() would.
void Shares::move_down(FlowId flow, LimitId group) {
  Gauge* const gauges = gauges_.data();
  Gauge& old = gauges[flows_[flow].group];
  const double change = gauges[group].level - old.level;
  old.highest_visitor = std::max(old.highest_visitor, gauges[group].level);
  const Crossing* own = crossings_of(flow).data();
  LimitId* noted = noted_.data();
  take_out(flow, [&](const Crossing& crossing) {
    own = crossing.limit == group ? &crossing : own;
    Gauge& gauge = gauges[*noted = crossing.limit];
    gauge.load += crossing.demand * change;
    noted += gauge.load < gauge.min_load ? 1 : 0;
  });
  enqueue_noted(noted);
  assign(flow, group, own->demand);
}

/// Puts the group's loose flows into its bundles. Where most bundles are empty, it makes them all anew.
void Shares::update_bundles(LimitId group) {
  Gauge* const gauges = gauges_.data();
  Limit& owner = limits_[group];
  std::vector<Bundle>& bundles = owner.bundles;
  if (2 * owner.empty_bundles > bundles.size()) {
    bundles.clear();
    owner.first_loose = no_index;
    for (const FlowId flow : members_on(group, group)) make_loose(flow);
  }
  std::uint32_t* const spare = spare_bundles_.data();
  std::uint32_t spares = 0;
  auto count = static_cast<std::uint32_t>(bundles.size());
  for (std::uint32_t at = 0; at < count; ++at) {
    gauges[bundles[at].limit].bundle = spare[spares] = at;
    spares += bundles[at].limit == sink ? 1 : 0;
  }
  for (FlowId flow = std::exchange(owner.first_loose, no_index); flow != no_index; flow = flows_[flow].next) {
    flows_[flow].loose = false;
    for (Crossing& crossing : crossings_of(flow)) {
      std::uint32_t& at = gauges[crossing.limit].bundle;
      if (at < count && bundles[at].limit == crossing.limit) {
        bundles[at].demand += crossing.demand;
        ++bundles[at].flows;
      } else {
        if (spares == 0) bundles.emplace_back();
        at = spares == 0 ? count++ : spare[--spares];
        bundles[at] = {crossing.demand, crossing.limit, 1};
      }
      crossing.bundle = at;
    }
  }
  owner.empty_bundles = spares;
}

void Shares::drop_absent(std::vector<Listed>& list) const {
  std::size_t kept = 0;
  for (const Listed listed : list) {
    list[kept] = listed;
    kept += is_present(listed) ? 1 : 0;
  }
  list.resize(kept);
}

void Shares::list_new_flows() {
  constexpr std::size_t first_capacity = 8;
  lists_.resize(gauges_.size());
  for (const FlowId flow : unlisted_) {
    FlowState& state = flows_[flow];
    state.unlisted = false;
    if (state.group == sink) continue;
    for (const Crossing& crossing : crossings_of(flow)) {
      std::vector<Listed>& list = lists_[crossing.limit];
      if (list.size() == list.capacity()) {
        if (list.size() > gauges_[crossing.limit].flows) drop_absent(list);
        list.reserve(std::max(first_capacity, 2 * list.size()));
      }
      append(list, {crossing.demand, flow, state.generation});
    }
  }
  unlisted_.clear();
}

/// A few of them may have gone.
std::span<const Shares::Listed> Shares::flows_on(LimitId limit) {
  if (!unlisted_.empty()) list_new_flows();
  std::vector<Listed>& list = lists_[limit];
  if (3 * list.size() > 4 * std::size_t{gauges_[limit].flows}) drop_absent(list);
  if (!dense_) note_search(limit, 0);
  return list;
}

/// The flows of `group` that cross `limit`, valid until the next call.
std::span<const FlowId> Shares::members_on(LimitId limit, LimitId group) {
  const std::span<const Listed> list = flows_on(limit);
  if (gathered_.size() < list.size()) gathered_.resize(2 * list.size());
  FlowId* found = gathered_.data();
  for (const Listed& listed : list) {
    *found = listed.flow;
    found += std::size_t{is_present(listed)} & std::size_t{flows_[listed.flow].group == group};
  }
  return {gathered_.data(), found};
}

}  // namespace ringside
