// Moves time on from one event to the next. A flow first waits out its latency as a timer, and then takes a share of
// its links until its bytes have gone. After each batch of events, Shares updates the rates, and only the groups of
// flows whose rate changed get a new end time.

#include "engine/network.h"

#include <algorithm>
#include <bit>
#include <cmath>
#include <limits>

#include "core/cancel.h"
#include "engine/shares.h"

namespace ringside {

Network::Network(std::span<const Link> links, const NetworkOptions& options)
    : shares_(std::make_unique<Shares>(links, options)), window_seconds_(options.event_window_seconds) {}

Network::~Network() = default;

LinkId Network::add_link(double capacity) { return shares_->add_link(capacity); }

bool Network::is_dense() const { return shares_->is_dense(); }

std::vector<LinkUse> Network::link_use() const { return shares_->link_use(); }

void Network::skip(double seconds) {
  shares_->settle(now_, timers_.next_time());  // a solve that was put off belongs before the jump
  now_ += seconds;
}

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
  Shares::FlowState* const state = shares_->add(flow, token);
  if (flow.latency_seconds > 0) {
    timers_.add(now_ + flow.latency_seconds, std::bit_cast<std::uintptr_t>(state) + 1);
  } else {
    shares_->activate(now_, state);
  }
}

std::span<const Token> Network::advance() {
  // Events that differ only by rounding happen together on any machine.
  constexpr double rounding = 64 * std::numeric_limits<double>::epsilon();
  if (advances_++ % 64 == 0) throw_if_cancelled();
  ended_.clear();
  while (ended_.empty()) {
    const double next_end = shares_->settle(now_, timers_.next_time());
    const double next = std::min(timers_.next_time(), next_end);
    if (!std::isfinite(next)) break;
    now_ = std::max(now_, next);
    const double horizon = now_ + std::max(window_seconds_, now_ * rounding);
    if (next_end <= horizon) shares_->end_flows(now_, horizon, ended_);
    timers_.take_until(horizon, [&](std::uint64_t value) {
      if ((value & 1) != 0) {
        shares_->activate(now_, std::bit_cast<Shares::FlowState*>(static_cast<std::uintptr_t>(value - 1)));
      } else {
        ended_.push_back(value >> 1);
      }
    });
  }
  outstanding_ -= ended_.size();
  return ended_;
}

}  // namespace ringside
