#pragma once

#include <cstdint>
#include <span>

namespace ringside {

/// What one message costs on a connection that has its bandwidth to itself.
struct MessageTimes {
  double arrival_seconds = 0;  // from the start of the send until the receiver has the message
  double hold_seconds = 0;     // from the start of the send until the next may start
};

/// The time for a closed ring of connections to carry `messages` each, where every member may send `lead` more than it
/// has received. `kinds` gives the connections in order, as places in `message_times`.
double ring_seconds(std::span<const std::uint32_t> kinds, std::span<const MessageTimes> message_times,
                    std::int64_t messages, int lead);

}  // namespace ringside
