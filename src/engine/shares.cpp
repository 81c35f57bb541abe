// The part of Shares that adds and removes flows. Flows that start at the same time are admitted together: each is put
// into the group of the link that is likely to limit it, and levels.cpp then corrects the guesses. A good guess saves
// moving thousands of flows between groups.

#include "engine/shares.h"

#include <algorithm>

namespace ringside {

Shares::Shares(std::span<const Link> links, double tolerance)
    : links_(links), wanted_tolerance_(tolerance), tolerance_(tolerance), used_links_(links.size()) {}

LimitId Shares::new_limit(Kind kind, double capacity) {
  gauges_.push_back({.capacity = capacity});
  limits_.emplace_back().kind = kind;
  has_fatpipes_ = has_fatpipes_ || kind == Kind::fatpipe;
  const auto limit = static_cast<LimitId>(gauges_.size() - 1);
  watch(limit);
  return limit;
}

LinkId Shares::add_link(double capacity) {
  used_links_.push_back({.limit = new_limit(Kind::shared, capacity)});
  return static_cast<LinkId>(used_links_.size() - 1);
}

LimitId Shares::limit_of_cap(double level) {
  const auto [entry, is_new] = caps_.try_emplace(level);
  if (is_new) {
    if (free_caps_.empty()) free_caps_.push_back(new_limit(Kind::cap, infinity));
    entry->second = free_caps_.back();
    free_caps_.pop_back();
    gauges_[entry->second].level = level;
  }
  ++limits_[entry->second].cap_users;
  return entry->second;
}

FlowId Shares::add(const Flow& flow) {
  const bool capped = flow.max_bytes_per_second < infinity;
  const auto count = static_cast<std::uint32_t>(flow.hops.size() + (capped ? 1 : 0));
  if (free_crossings_.size() <= count) free_crossings_.resize(count + 1);
  auto first = static_cast<std::uint32_t>(crossings_.size());
  if (free_crossings_[count].empty()) {
    crossings_.resize(first + count);
  } else {
    first = free_crossings_[count].back();
    free_crossings_[count].pop_back();
    if (!free_crossings_[count].empty()) prefetch_crossings(free_crossings_[count].back(), count);
  }
  const FlowId id =
      flows_.add({.work = flow.bytes / flow.weight, .first_crossing = first, .crossings = count, .capped = capped});
  Crossing* crossing = &crossings_[first];
  for (const Hop& hop : flow.hops) {
    UsedLink& used = used_links_[hop.link];
    if (used.limit == no_index) {
      used.fatpipe = links_[hop.link].fatpipe;
      used.limit = new_limit(used.fatpipe ? Kind::fatpipe : Kind::shared, links_[hop.link].bytes_per_second);
    }
    if (used.fatpipe) flows_[id].on_fatpipe = true;
    const double share = used.fatpipe ? hop.share : hop.share * flow.copies;
    used.bytes += flow.bytes * share;
    crossing->demand = share * flow.weight;
    crossing->limit = used.limit;
    (crossing++)->flow = id;
  }
  if (capped) *crossing = {0, limit_of_cap(flow.max_bytes_per_second / flow.weight), id};
  return id;
}

/// All new flows are counted before any chooses its group, so that most of them guess right the first time.
void Shares::admit_starting_flows() {
  constexpr double heavy_demand = 8;  // in capacities of the link
  constexpr std::size_t look_ahead = 4;
  for (std::size_t at = 0; at < starting_.size(); ++at) {
    if (at + look_ahead < starting_.size()) prefetch(starting_[at + look_ahead]);
    for (const Crossing& crossing : crossings_of(starting_[at])) {
      double& demand = gauges_[crossing.limit].for_starters;
      if (demand == 0) entered_.push_back(crossing.limit);
      demand += crossing.demand;
    }
  }
  for (const LimitId limit : entered_) {
    Gauge& gauge = gauges_[limit];
    const double demand = std::exchange(gauge.for_starters, gauge.level);
    if (has_fatpipes_ && limits_[limit].kind == Kind::fatpipe) continue;
    if (gauge.level < infinity) {
      if (demand * gauge.level > heavy_demand * gauge.capacity) make_room(limit, demand);
      continue;
    }
    // Newcomers get the room that is left, or else an equal share with the flows that are there.
    const double capacity = gauge.capacity;
    gauge.for_starters = (capacity - gauge.load) / demand;
    if (gauge.for_starters < gauge.highest_visitor) {
      gauge.for_starters = capacity / (demand + std::max(0.0, gauge.load) / gauge.highest_visitor);
    }
  }
  for (std::size_t at = 0; at < starting_.size(); ++at) {
    if (at + look_ahead < starting_.size()) prefetch(starting_[at + look_ahead]);
    const FlowId flow = starting_[at];
    if (flows_[flow].on_fatpipe) list_as_filler(flow);
    join(flow, guess_group(flow));
  }
  for (const LimitId limit : guessed_) check_guess(limit);
  for (const LimitId limit : entered_) gauges_[limit].for_starters = 0;
  guessed_.clear();
  entered_.clear();
  starting_.clear();
}

/// Lowers a full link's level before many new flows cross it. They would otherwise join other groups, and then have to
/// move to this one.
void Shares::make_room(LimitId limit, double demand) {
  Gauge& gauge = gauges_[limit];
  gauge.for_starters = gauge.capacity / (demand + gauge.capacity / gauge.level);
  limits_[limit].guessed = true;
  enqueue(limit);
  set_level(limit, gauge.for_starters);
}

LimitId Shares::guess_group(FlowId flow) {
  LimitId group = no_index;
  double lowest = infinity;
  for (const Crossing& crossing : crossings_of(flow)) {
    const double level = gauges_[crossing.limit].for_starters;
    group = level < lowest ? crossing.limit : group;
    lowest = std::min(lowest, level);
  }
  if (gauges_[group].level == infinity) {
    gauges_[group].level = lowest;
    guessed_.push_back(group);
  }
  return group;
}

/// A right guess, which is the rule where traffic is light or regular, needs no solving.
void Shares::check_guess(LimitId limit) {
  Gauge& gauge = gauges_[limit];
  Limit& link = limits_[limit];
  const double min_load = gauge.capacity * (1 - tolerance_);
  if (link.queued || gauge.load < min_load || gauge.highest_visitor > gauge.level * (1 + tolerance_)) {
    link.guessed = true;
    enqueue(limit);
  } else {
    gauge.min_load = min_load;
  }
}

void Shares::list_as_filler(FlowId flow) {
  const Gauge& last = gauges_[crossings_of(flow).back().limit];
  for (Crossing& crossing : crossings_of(flow)) {
    Gauge& gauge = gauges_[crossing.limit];
    Limit& pipe = limits_[crossing.limit];
    crossing.filler_at = no_index;
    if (pipe.kind != Kind::fatpipe) continue;
    const double full_level = gauge.capacity / crossing.demand;
    if (flows_[flow].capped && last.level < full_level) continue;
    crossing.filler_at = static_cast<std::uint32_t>(pipe.fillers.size());
    pipe.fillers.push_back(static_cast<std::uint32_t>(&crossing - crossings_.data()));
    if (gauge.level == infinity) gauge.for_starters = std::min(gauge.for_starters, full_level);
    enqueue(crossing.limit);
  }
}

void Shares::unlist_as_filler(FlowId flow) {
  for (const Crossing& crossing : crossings_of(flow)) {
    if (crossing.filler_at == no_index) continue;
    std::vector<std::uint32_t>& fillers = limits_[crossing.limit].fillers;
    crossings_[fillers.back()].filler_at = crossing.filler_at;
    fillers[crossing.filler_at] = fillers.back();
    fillers.pop_back();
  }
}

void Shares::remove(FlowId flow) {
  leave(flow);
  const FlowState& state = flows_[flow];
  if (state.on_fatpipe) unlist_as_filler(flow);
  for (const Crossing& crossing : crossings_of(flow)) {
    Gauge& gauge = gauges_[crossing.limit];
    // An idle link forgets the rounding errors of its sums.
    const bool idle = gauge.first_loose == no_index && gauge.first_bundle == no_index && gauge.level == infinity;
    if (idle) gauge.load = gauge.highest_visitor = 0;
  }
  const LimitId last = crossings_of(flow).back().limit;
  if (state.capped && --limits_[last].cap_users == 0) {
    caps_.erase(gauges_[last].level);
    free_caps_.push_back(last);
  }
  free_crossings_[state.crossings].push_back(state.first_crossing);
  flows_.release(flow);
}

std::vector<LinkUse> Shares::link_use() const {
  std::vector<LinkUse> use(links_.size());
  for (std::size_t link = 0; link < use.size(); ++link) use[link].bytes = used_links_[link].bytes;
  return use;
}

}  // namespace ringside
