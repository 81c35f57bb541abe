#pragma once

#include <cstdint>
#include <memory>
#include <span>
#include <vector>

#include "engine/flow.h"
#include "engine/timers.h"

namespace ringside {

class Shares;

/// The caller's name for a flow or a timer, below 2^63.
using Token = std::uint64_t;

struct NetworkOptions {
  double tolerance = exact_tolerance;  // links are left alone while their load is this close to their capacity
  double event_window_seconds = 0;     // events this close to the earliest happen with it
  /// On a crowded network, a flow may take and free its share early or late by the time in which it moves this fraction
  /// of its bytes; see put_off.cpp.
  double size_tolerance = 0;
};

/// The clock, the timers and the flows in flight.
class Network {
 public:
  /// `links` must outlive the network. Those that flows use need a finite, positive bandwidth.
  Network(std::span<const Link> links, const NetworkOptions& options);
  ~Network();

  /// A further shared capacity, such as a host's cores.
  LinkId add_link(double capacity);

  double now() const { return now_; }
  /// Moves the clock on. Nothing may be outstanding.
  void skip(double seconds);
  void start(const Flow& flow, Token token);
  void set_timer(double seconds_from_now, Token token);
  /// The number of flows and timers that have not ended.
  std::size_t outstanding() const { return outstanding_; }

  /// Moves on to the next time at which flows or timers end, and gives their tokens, valid until the next call.
  /// Gives none once nothing is left.
  std::span<const Token> advance();

  /// Whether the shares are being found in a matrix; see dense.cpp.
  bool is_dense() const;
  std::vector<LinkUse> link_use() const;

 private:
  std::unique_ptr<Shares> shares_;
  Timers timers_;  // of a token x 2, or of a flow's latency: the address of its state + 1
  double window_seconds_;
  double now_ = 0;
  std::size_t outstanding_ = 0;
  std::vector<Token> ended_;
  std::uint64_t advances_ = 0;
};

}  // namespace ringside
