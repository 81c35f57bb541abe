// Moves time on from one event to the next. A flow first waits out its latency as a timer, and then takes a share of
// its links until its bytes have gone. After each batch of events, Shares updates the rates, and only the groups of
// flows whose rate changed get a new end time.

#include "engine/network.h"

#include <algorithm>
#include <cmath>
#include <limits>
#include <utility>

#include "core/cancel.h"

namespace ringside {

Network::Network(std::span<const Link> links, const NetworkOptions& options)
    : shares_(links, options.tolerance), window_seconds_(options.event_window_seconds) {}

void Network::set_timer(double seconds_from_now, Token token) {
  ++outstanding_;
  timers_.add(now_ + seconds_from_now, token << 1);
}

void Network::start(const Flow& flow, Token token) {
  if (flow.bytes <= 0 || (flow.hops.empty() && std::isinf(flow.max_bytes_per_second))) {
    set_timer(flow.latency_seconds, token);
    return;
  }
  ++outstanding_;
  const FlowId id = shares_.add(flow);
  if (id == flows_.size()) {
    flows_.emplace_back();
    flow_places_.emplace_back();
  }
  flows_[id] = {token, flow.bytes / flow.weight};
  if (flow.latency_seconds > 0) {
    timers_.add(now_ + flow.latency_seconds, std::uint64_t{id} << 1 | 1);
  } else {
    shares_.activate(id);
  }
}

/// Brings a group's progress up to now, and marks its next end to be worked out again.
inline Network::Group& Network::touch(LimitId limit) {
  Group& group = groups_[limit];
  touched_[touched_count_] = limit;
  touched_count_ += 1 - std::exchange(is_touched_[limit], 1);
  group.progress += group.level * (now_ - group.progress_time);
  group.progress_time = now_;
  return group;
}

/// In passes, each of which needs only what the last has fetched, so that the cache misses overlap.
[[gnu::always_inline]] inline void Network::prefetch_changes() const {
  constexpr std::size_t most = 256;
  const std::span<const FlowId> moved = shares_.moved_flows();
  if (moved.size() + shares_.changed_limits().size() > most) return;
  for (const LimitId limit : shares_.changed_limits()) {
    __builtin_prefetch(&groups_[limit]);
    next_ends_.prefetch(limit);
  }
  for (const FlowId id : moved) {
    __builtin_prefetch(&flows_[id]);
    __builtin_prefetch(&flow_places_[id]);
    __builtin_prefetch(&groups_[shares_.group_of(id)]);
  }
  for (const FlowId id : moved) {
    if (flows_[id].group != no_index) __builtin_prefetch(&groups_[flows_[id].group]);
  }
  for (const FlowId id : moved) {
    if (flows_[id].group != no_index) groups_[flows_[id].group].flows.prefetch();
    groups_[shares_.group_of(id)].flows.prefetch();
  }
}

void Network::follow_shares() {
  shares_.settle();
  if (groups_.size() < shares_.limit_count()) {
    groups_.resize(shares_.limit_count());
    is_touched_.resize(groups_.size());
    touched_.resize(groups_.size() + 1);
    next_ends_.reserve(groups_.size());
  }
  if (shares_.is_large()) prefetch_changes();
  for (const LimitId limit : shares_.changed_limits()) touch(limit);
  for (const FlowId id : shares_.moved_flows()) {
    InFlight& flow = flows_[id];
    const LimitId limit = shares_.group_of(id);
    if (flow.group == limit) continue;
    double work = flow.work;
    if (flow.group != no_index) {
      Group& old = touch(flow.group);
      work = old.flows.remove(id, flow_places_) - old.progress;
    }
    flow.group = limit;
    Group& group = touch(limit);
    if (group.flows.empty()) group.progress = 0;
    group.flows.add(id, group.progress + work, flow_places_);
  }
  next_ends_.set({touched_.data(), std::exchange(touched_count_, 0)}, [&](LimitId limit) {
    Group& group = groups_[limit];
    is_touched_[limit] = 0;
    // An empty group's level may be infinite, which would turn its progress and its end into NaN.
    const double level = shares_.level(limit);
    group.level = group.flows.empty() ? 1 : level;
    return now_ + (group.flows.first_key() - group.progress) / group.level;
  });
}

void Network::end_flows(LimitId limit, double horizon) {
  Group& group = touch(limit);
  const double reached = std::max(group.flows.first_key(), group.progress + group.level * (horizon - now_));
  group.flows.take_until(reached, flow_places_, [&](FlowId id) {
    shares_.remove(id);
    ended_.push_back(flows_[id].token);
  });
}

std::span<const Token> Network::advance() {
  // Events that differ only by rounding happen together on any machine.
  constexpr double rounding = 64 * std::numeric_limits<double>::epsilon();
  if (advances_++ % 64 == 0) throw_if_cancelled();
  ended_.clear();
  while (ended_.empty()) {
    if (touched_count_ > 0 || shares_.has_starting_flows()) follow_shares();
    const double next = std::min(timers_.next_time(), next_ends_.min());
    if (!std::isfinite(next)) break;
    now_ = std::max(now_, next);
    const double horizon = now_ + std::max(window_seconds_, now_ * rounding);
    if (next_ends_.min() <= horizon)
      next_ends_.for_each_until(horizon, [&](LimitId limit) { end_flows(limit, horizon); });
    timers_.take_until(horizon, [&](std::uint64_t value) {
      if ((value & 1) != 0) {
        shares_.activate(static_cast<FlowId>(value >> 1));
      } else {
        ended_.push_back(value >> 1);
      }
    });
  }
  outstanding_ -= ended_.size();
  return ended_;
}

}  // namespace ringside
