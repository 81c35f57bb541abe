#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "engine/end_queue.h"
#include "engine/flow.h"
#include "engine/min_tree.h"
#include "engine/shares.h"
#include "engine/timers.h"

namespace ringside {

/// The caller's name for a flow or a timer, below 2^63.
using Token = std::uint64_t;

struct NetworkOptions {
  double tolerance = exact_tolerance;
  double event_window_seconds = 0;  // events this close to the earliest happen with it
};

/// The clock, the timers and the flows in flight.
class Network {
 public:
  /// `links` must outlive the network. Those that flows use need a finite, positive bandwidth.
  Network(std::span<const Link> links, const NetworkOptions& options);

  /// A further shared capacity, such as a host's cores.
  LinkId add_link(double capacity) { return shares_.add_link(capacity); }

  double now() const { return now_; }
  /// Moves the clock on. Nothing may be outstanding.
  void skip(double seconds) { now_ += seconds; }
  void start(const Flow& flow, Token token);
  void set_timer(double seconds_from_now, Token token);
  /// The number of flows and timers that have not ended.
  std::size_t outstanding() const { return outstanding_; }

  /// Moves on to the next time at which flows or timers end, and gives their tokens, valid until the next call.
  /// Gives none once nothing is left.
  std::span<const Token> advance();

  /// Whether the shares are being found in a matrix; see dense.cpp.
  bool is_dense() const { return shares_.is_dense(); }
  std::vector<LinkUse> link_use() const { return shares_.link_use(); }

 private:
  /// The flows of a group all move at their weight times one level. Progress is the integral of that level, and
  /// each flow ends at a progress known in advance, so that a change of level touches no flow.
  struct alignas(64) Group {
    double level = 0;
    double progress = 0;
    double progress_time = 0;
    EndQueue flows;  // by the progress at which they end
  };
  struct InFlight {
    Token token = 0;
    double work = 0;  // its bytes over its weight
    LimitId group = no_index;
  };

  Group& touch(LimitId limit);
  void prefetch_changes() const;
  void follow_shares();
  void end_flows(LimitId limit, double horizon);

  Shares shares_;
  Timers timers_;  // of a token x 2, or of a flow's latency: its id x 2 + 1
  double window_seconds_;
  double now_ = 0;
  std::size_t outstanding_ = 0;
  BigVector<InFlight> flows_;
  EndQueue::Places flow_places_;
  BigVector<Group> groups_;
  MinTree next_ends_;             // of each group, the time at which its first flow ends
  std::vector<LimitId> touched_;  // has room for all groups, and one more
  std::size_t touched_count_ = 0;
  std::vector<std::uint16_t> is_touched_;  // by group; not of bytes, which could alias anything
  std::vector<Token> ended_;
  std::uint64_t advances_ = 0;
};

}  // namespace ringside
