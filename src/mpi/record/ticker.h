#pragma once

// A clock that costs one load to read: a counter that a thread of the recorder's raises. Even the kernel's coarse clock
// costs as much as a poll. The thread sleeps unless a tick is wanted.

#include <atomic>
#include <cstdint>

namespace ringside::record {

/// The counter begins at this, and each tick adds as much.
constexpr std::int64_t tick_step = 1 << 12;
[[gnu::visibility("hidden")]] extern std::atomic<std::int64_t> ticks;

inline std::int64_t current_tick() { return ticks.load(std::memory_order_relaxed); }

/// Makes sure that a tick follows within about four milliseconds. False if no thread could be started.
bool request_tick();

}  // namespace ringside::record
