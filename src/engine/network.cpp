// Moves time on from one event to the next. A flow first waits out its latency as a timer, and then takes a share of
// its links until its bytes have gone. After each batch of events, Shares updates the rates, and only the groups of
// flows whose rate changed get a new end time.

#include "engine/network.h"

#include <algorithm>
#include <cmath>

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
    flow_positions_.push_back(no_index);
  }
  flows_[id] = {token};
  if (flow.latency_seconds > 0) {
    timers_.add(now_ + flow.latency_seconds, std::uint64_t{id} << 1 | 1);
  } else {
    shares_.activate(id);
  }
}

/// Brings a group's progress up to now, and marks its next end to be worked out again.
Network::Group& Network::touch(LimitId limit) {
  Group& group = groups_[limit];
  if (!group.touched) {
    group.touched = true;
    touched_.push_back(limit);
    group.progress = group.flows.empty() ? 0 : group.progress + group.level * (now_ - group.progress_time);
    group.progress_time = now_;
  }
  return group;
}

void Network::follow_shares() {
  shares_.settle();
  if (groups_.size() < shares_.limit_count()) {
    groups_.resize(shares_.limit_count());
    group_positions_.resize(shares_.limit_count(), no_index);
  }
  for (const LimitId limit : shares_.changed_limits()) touch(limit);
  constexpr std::size_t look_ahead = 6;
  const std::span<const FlowId> moved = shares_.moved_flows();
  for (std::size_t at = 0; at < moved.size(); ++at) {
    if (at + look_ahead < moved.size()) __builtin_prefetch(&groups_[shares_.group_of(moved[at + look_ahead])].touched);
    const FlowId id = moved[at];
    InFlight& flow = flows_[id];
    if (flow.group == shares_.group_of(id)) continue;
    double work = shares_.work_of(id);
    if (flow.group != no_index) {
      Group& old = touch(flow.group);
      work = old.flows.key_of(id, flow_positions_) - old.progress;
      old.flows.remove(id, flow_positions_);
    }
    flow.group = shares_.group_of(id);
    Group& group = touch(flow.group);
    group.flows.set({group.progress + work, id}, flow_positions_);
  }
  for (const LimitId limit : touched_) {
    Group& group = groups_[limit];
    group.touched = false;
    group.level = shares_.level(limit);
    if (group.flows.empty()) {
      next_ends_.remove(limit, group_positions_);
    } else {
      next_ends_.set({now_ + (group.flows.top().key - group.progress) / group.level, limit}, group_positions_);
    }
  }
  touched_.clear();
}

void Network::end_flows(LimitId limit, double horizon) {
  next_ends_.remove(limit, group_positions_);
  Group& group = touch(limit);
  const double reached = std::max(group.flows.top().key, group.progress + group.level * (horizon - now_));
  while (!group.flows.empty() && group.flows.top().key <= reached) {
    const FlowId id = group.flows.top().id;
    group.flows.remove(id, flow_positions_);
    if (!group.flows.empty()) shares_.prefetch(group.flows.top().id);
    shares_.remove(id);
    ended_.push_back(flows_[id].token);
  }
}

std::span<const Token> Network::advance() {
  // Events that differ only by rounding happen together on any machine.
  constexpr double rounding = 64 * std::numeric_limits<double>::epsilon();
  if (advances_++ % 64 == 0) throw_if_cancelled();
  ended_.clear();
  while (ended_.empty()) {
    follow_shares();
    const double next = next_ends_.empty() ? timers_.next_time() : std::min(timers_.next_time(), next_ends_.top().key);
    if (!std::isfinite(next)) break;
    now_ = std::max(now_, next);
    const double horizon = now_ + std::max(window_seconds_, now_ * rounding);
    while (!next_ends_.empty() && next_ends_.top().key <= horizon) end_flows(next_ends_.top().id, horizon);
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
