// The part of Shares that keeps each flow in its group and its load on its links. A flow that joins a bundled group
// goes into the bundles when the level next changes.

#include <algorithm>
#include <utility>

#include "engine/ends.h"

namespace ringside {

inline void Shares::assign(FlowState* flow, LimitId group) {
  Limit& owner = catch_up(group);
  flow->group = group;
  put_member(owner, flow, flow->work);
  if (owner.bundling == no_index) return;
  std::vector<FlowState*>& joined = bundlings_[owner.bundling].joined;
  joined.push_back(flow);
  if (joined.size() > 2 * std::size_t{owner.members.size}) drop_bundles(owner);
}

/// Takes the flow out of its group, and calls `visit` with each of its crossings on the way.
template <typename Visit>
inline void Shares::take_out(FlowState* flow, Visit&& visit) {
  const LimitId group = flow->group;
  Limit& owner = catch_up(group);
  flow->work = take_member(owner, flow);
  const bool is_last = owner.members.empty();
  if (is_last && owner.kind == Kind::shared) {
    gauges_[group].level = infinity;
    gauges_[group].min_load = -infinity;
  }
  const std::span<const Crossing> crossings = crossings_of(flow);
  const Crossing* own = crossings.data();
  if (std::exchange(flow->bundled, false)) {
    Bundle* const bundles = bundlings_[owner.bundling].bundles.data();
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
    bundlings_[owner.bundling].empty_bundles += emptied;
  } else {
    for (const Crossing& crossing : crossings) {
      own = crossing.limit == group ? &crossing : own;
      visit(crossing);
    }
  }
  owner.own_demand -= own->demand;
  if (!is_last) return;
  owner.own_demand = 0;
  if (owner.bundling != no_index) drop_bundles(owner);
}

void Shares::load_links(FlowState* flow, LimitId group) {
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
  limits_[group].own_demand += own->demand;
  enqueue_noted(noted);
}

void Shares::join(FlowState* flow, LimitId group) {
  load_links(flow, group);
  assign(flow, group);
}

void Shares::leave(FlowState* flow) {
  Gauge* const gauges = gauges_.data();
  const double level = gauges[flow->group].level;
  LimitId* noted = noted_.data();
  take_out(flow, [&](const Crossing& crossing) {
    Gauge& gauge = gauges[*noted = crossing.limit];
    // An idle link forgets the rounding errors of its sums.
    const double in_use = --gauge.flows > 0 ? 1 : 0;
    gauge.load = (gauge.load - crossing.demand * level) * in_use;
    gauge.highest_visitor *= in_use;
    noted += gauge.load < gauge.min_load ? 1 : 0;
  });
  enqueue_noted(noted);
}

/// To a group of a lower level. It does in one pass what leave() and join() would.
void Shares::move_down(FlowState* flow, LimitId group) {
  Gauge* const gauges = gauges_.data();
  Gauge& old = gauges[flow->group];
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
  limits_[group].own_demand += own->demand;
  assign(flow, group);
}

void Shares::drop_bundles(Limit& group) {
  for (const Member& member : group.members) member.flow->bundled = false;
  bundlings_.release(std::exchange(group.bundling, no_index));
}

/// Puts the flows that have joined the group into its bundles. Where most bundles are empty, it makes them all anew.
std::span<const Shares::Bundle> Shares::bundles_of(Limit& group) {
  if (group.bundling != no_index) {
    const Bundling& old = bundlings_[group.bundling];
    if (2 * std::size_t{old.empty_bundles} > old.bundles.size()) {
      drop_bundles(group);
    } else if (old.joined.empty()) {
      return old.bundles;
    }
  }
  if (group.bundling == no_index) {
    group.bundling = bundlings_.add({});
    for (const Member& member : group.members) bundlings_[group.bundling].joined.push_back(member.flow);
  }
  Bundling& bundling = bundlings_[group.bundling];
  std::vector<Bundle>& bundles = bundling.bundles;
  Gauge* const gauges = gauges_.data();
  std::uint32_t* const spare = spare_bundles_.data();
  std::uint32_t spares = 0;
  auto count = static_cast<std::uint32_t>(bundles.size());
  for (std::uint32_t at = 0; at < count; ++at) {
    gauges[bundles[at].limit].bundle = spare[spares] = at;
    spares += bundles[at].limit == sink ? 1 : 0;
  }
  for (FlowState* const flow : bundling.joined) {
    if (&limits_[flow->group] != &group || std::exchange(flow->bundled, true)) continue;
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
  bundling.joined.clear();
  bundling.empty_bundles = spares;
  return bundles;
}

void Shares::drop_absent(List<Listed>& list) {
  Listed* kept = list.begin();
  for (const Listed listed : list) {
    *kept = listed;
    kept += is_present(listed) ? 1 : 0;
  }
  list.size = static_cast<std::uint32_t>(kept - list.begin());
}

void Shares::list_new_flows() {
  constexpr std::uint32_t least_spare = 3;
  lists_.resize(gauges_.size());
  for (FlowState* const flow : unlisted_) {
    flow->unlisted = false;
    if (flow->group == sink) continue;
    std::uint32_t number = 0;
    for (const Crossing& crossing : crossings_of(flow)) {
      List<Listed>& list = lists_[crossing.limit];
      if (list.size == list.capacity) {
        drop_absent(list);
        const std::uint32_t flows = gauges_[crossing.limit].flows;
        const std::uint32_t wanted = std::max(flows, list.size + list.size / 4) + least_spare;
        if (wanted > list.capacity) list_arena_.reserve(list, wanted);
      }
      list[list.size++] = {flow, flow->generation, number++};
    }
  }
  unlisted_.clear();
}

/// A few of them may have gone. Dense has no such list to search, which counts for it.
std::span<const Shares::Listed> Shares::flows_on(LimitId limit) {
  if (!unlisted_.empty()) list_new_flows();
  List<Listed>& list = lists_[limit];
  const std::int64_t flows = gauges_[limit].flows;
  if (3 * std::int64_t{list.size} > 4 * flows) drop_absent(list);
  dense_saving_ += 8 * flows;
  return {list.items, list.size};
}

/// The flows of `group` that cross `limit`, valid until flows are next gathered.
std::span<Shares::FlowState* const> Shares::members_on(LimitId limit, LimitId group) {
  if (limit == group) {
    FlowState** found = room_to_gather(limits_[group].members.size);
    for (const Member& member : limits_[group].members) *found++ = member.flow;
    return {gathered_.data(), found};
  }
  const std::span<const Listed> list = flows_on(limit);
  FlowState** found = room_to_gather(list.size());
  for (const Listed& listed : list) {
    *found = listed.flow;
    found += std::size_t{is_present(listed)} & std::size_t{listed.flow->group == group};
  }
  return {gathered_.data(), found};
}

}  // namespace ringside
