// The part of Shares that adds and removes flows. Flows that start at the same time are admitted together: each is put
// into the group of the link that is likely to limit it, and levels.cpp then corrects the guesses. A good guess saves
// moving thousands of flows between groups.

#include "engine/shares.h"

#include <algorithm>
#include <cmath>
#include <new>
#include <utility>

#include "engine/dense.h"
#include "engine/ends.h"

namespace ringside {

Shares::Shares(std::span<const Link> links, const NetworkOptions& options)
    : links_(links),
      wanted_tolerance_(options.tolerance),
      tolerance_(options.tolerance),
      size_tolerance_(options.size_tolerance),
      used_links_(links.size()) {
  // Memory that is never used is never touched, and costs nothing. The few more are for rate caps.
  constexpr std::size_t max_reserved = 1 << 20;
  gauges_.reserve(std::min(links.size(), max_reserved) + 16);
  limits_.reserve(gauges_.capacity());
  new_limit(Kind::cap, infinity);  // the sink
}

Shares::~Shares() = default;

LimitId Shares::new_limit(Kind kind, double capacity) {
  gauges_.push_back({.capacity = capacity});
  limits_.emplace_back().kind = kind;
  constexpr std::size_t cached_limits = 8192;
  is_large_ = gauges_.size() > cached_limits;
  if (kind == Kind::fatpipe) fillers_.resize(gauges_.size());
  if (noted_.size() < 2 * gauges_.size()) {
    for (auto* scratch : {&touched_, &noted_, &entered_, &spare_bundles_}) scratch->resize(3 * gauges_.size());
  }
  if (kind == Kind::cap) cap_users_.resize(gauges_.size());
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
  ++cap_users_[entry->second];
  return entry->second;
}

inline Shares::FlowState* Shares::new_flow(std::size_t crossings) {
  if (free_flows_.size() <= crossings) free_flows_.resize(crossings + 1);
  FlowState* flow = free_flows_[crossings];
  if (flow == nullptr) {
    flow = new (flow_arena_.allocate(sizeof(FlowState) + crossings * sizeof(Crossing))) FlowState;
    flow->crossings = static_cast<std::uint32_t>(crossings);
  } else {
    free_flows_[crossings] = flow->next_free;
    if (flow->next_free != nullptr) prefetch(flow->next_free);
  }
  ++flow_count_;
  return flow;
}

Shares::FlowState* Shares::add(const Flow& flow, Token token) {
  const bool capped = flow.max_bytes_per_second < infinity;
  FlowState* const state = new_flow(flow.hops.size() + (capped ? 1 : 0));
  Crossing* crossing = crossings_of(state).data();
  bool on_fatpipe = false;
  for (const Hop& hop : flow.hops) {
    UsedLink& used = used_links_[hop.link];
    if (used.limit == no_index) [[unlikely]] {
      used.fatpipe = links_[hop.link].fatpipe;
      used.limit = new_limit(used.fatpipe ? Kind::fatpipe : Kind::shared, links_[hop.link].bytes_per_second);
    }
    on_fatpipe |= used.fatpipe;
    const double share = used.fatpipe ? hop.share : hop.share * flow.copies;
    used.bytes += flow.bytes * share;
    crossing->demand = share * flow.weight;
    (crossing++)->limit = used.limit;
  }
  if (capped) *crossing = {flow.weight, limit_of_cap(flow.max_bytes_per_second / flow.weight)};
  state->token = token;
  state->work = state->whole_work = flow.bytes / flow.weight;
  state->on_fatpipe = on_fatpipe;
  state->capped = capped;
  fatpipe_flows_ += on_fatpipe ? 1 : 0;
  return state;
}

/// Sums them in `for_starters`, and gives the limits that they are on.
std::span<const LimitId> Shares::count_starting_demands() {
  Gauge* const gauges = gauges_.data();
  constexpr std::size_t look_ahead = 4;
  LimitId* last_entered = entered_.data();
  for (std::size_t at = 0; at < starting_.size(); ++at) {
    if (at + look_ahead < starting_.size()) prefetch(starting_[at + look_ahead]);
    for (const Crossing& crossing : crossings_of(starting_[at])) {
      double& demand = gauges[crossing.limit].for_starters;
      *last_entered = crossing.limit;
      last_entered += std::signbit(demand) ? 1 : 0;
      demand += crossing.demand;
    }
  }
  return {entered_.data(), last_entered};
}

/// All new flows are counted before any chooses its group, so that most of them guess right the first time.
void Shares::admit_starting_flows() {
  constexpr double heavy_demand = 8;  // in capacities of the link
  constexpr std::size_t look_ahead = 4;
  const std::span<const LimitId> entered = count_starting_demands();
  for (const LimitId limit : entered) {
    Gauge& gauge = gauges_[limit];
    const double demand = std::exchange(gauge.for_starters, gauge.level);
    if (!fillers_.empty() && limits_[limit].kind == Kind::fatpipe) continue;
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
    FlowState* const flow = starting_[at];
    if (flow->on_fatpipe) list_as_filler(flow);
    join(flow, guess_group(flow));
    if (!std::exchange(flow->unlisted, true)) unlisted_.push_back(flow);
  }
  for (const LimitId limit : guessed_) check_guess(limit);
  for (const LimitId limit : entered) gauges_[limit].for_starters = -0.0;
  guessed_.clear();
  starting_.clear();
}

/// Lowers a full link's level before many new flows cross it. They would otherwise join other groups, and then have to
/// move to this one.
void Shares::make_room(LimitId limit, double demand) {
  Gauge& gauge = gauges_[limit];
  gauge.for_starters = gauge.capacity / (demand + gauge.capacity / gauge.level);
  enqueue_guess(limit);
  set_level(limit, gauge.for_starters);
}

LimitId Shares::guess_group(FlowState* flow) {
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
  const double min_load = gauge.capacity * (1 - tolerance_);
  if (limits_[limit].queued != Queued::no || gauge.load < min_load ||
      gauge.highest_visitor > gauge.level * (1 + tolerance_)) {
    enqueue_guess(limit);
  } else {
    gauge.min_load = min_load;
  }
}

void Shares::list_as_filler(FlowState* flow) {
  const Gauge& last = gauges_[crossings_of(flow).back().limit];
  for (const Crossing& crossing : crossings_of(flow)) {
    if (limits_[crossing.limit].kind != Kind::fatpipe) continue;
    Gauge& gauge = gauges_[crossing.limit];
    const double full_level = gauge.capacity / crossing.demand;
    if (flow->capped && last.level < full_level) continue;
    List<Listed>& fillers = fillers_[crossing.limit];
    if (fillers.size == fillers.capacity) list_arena_.reserve(fillers, fillers.size + 1);
    fillers[fillers.size++] = {flow, flow->generation,
                               static_cast<std::uint32_t>(&crossing - crossings_of(flow).data())};
    if (gauge.level == infinity) gauge.for_starters = std::min(gauge.for_starters, full_level);
    enqueue(crossing.limit);
  }
}

void Shares::remove(FlowState* flow) {
  dense_ ? dense_->remove(flow) : leave(flow);
  fatpipe_flows_ -= flow->on_fatpipe ? 1 : 0;
  flow->group = sink;
  ++flow->generation;
  if (flow->capped) {
    const LimitId cap = crossings_of(flow).back().limit;
    if (--cap_users_[cap] == 0) {
      caps_.erase(gauges_[cap].level);
      free_caps_.push_back(cap);
      if (dense_) dense_->drop(cap);
    }
  }
  flow->next_free = std::exchange(free_flows_[flow->crossings], flow);
  --flow_count_;
}

std::vector<LinkUse> Shares::link_use() const {
  std::vector<LinkUse> use(links_.size());
  for (std::size_t link = 0; link < use.size(); ++link) use[link].bytes = used_links_[link].bytes;
  return use;
}

}  // namespace ringside
