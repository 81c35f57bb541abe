#pragma once

#include <cstdint>
#include <span>

namespace ringside {

/// What one message costs on a connection that has its bandwidth to itself.
struct Passage {
  double arrival_seconds = 0;  // from the start of the send until the receiver has the message
  double hold_seconds = 0;     // from the start of the send until the next may start
};

/// The time for a closed ring of connections to carry `messages` each, where every member may send `lead` more than it
/// has received. `kinds` gives the connections in order, as places in `passages`.
double ring_seconds(std::span<const std::uint32_t> kinds, std::span<const Passage> passages, std::int64_t messages,
                    int lead);

}  // namespace ringside
