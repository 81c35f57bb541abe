#pragma once

#include <limits>
#include <span>

#include "hardware/machine.h"

namespace ringside {

/// The relative error allowed in a link's load when results are to be exact.
constexpr double exact_tolerance = 1e-9;

/// A transfer, as the network sees it. It waits for its latency, and then moves its bytes at its fair share.
struct Flow {
  std::span<const Hop> hops;  // each link at most once; it carries share x copies x the flow's rate
  double bytes = 0;
  double latency_seconds = 0;
  double max_bytes_per_second = std::numeric_limits<double>::infinity();
  double weight = 1;  // flows held back by one link have rates in proportion to their weights
  double copies = 1;  // identical flows that this one stands for; bytes and rates are those of one

  // For a connection that pipelines its messages. The network leaves these to its caller.
  double delivery_seconds = 0;  // from the end of the flow, which frees the sender, until the receiver has the data
  double interval_seconds = 0;  // from the start of the flow until the sender's next step may send, at least
  double nic_gap_seconds = 0;   // each NIC on the route accepts one message in this time, from all senders together
};

/// What a link did during a simulation.
struct LinkUse {
  double bytes = 0;  // as charged to the link: with envelopes, acknowledgements and lost efficiency
};

}  // namespace ringside
