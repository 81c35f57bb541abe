// The last message waits for a chain of earlier ones. Each link of that chain is either the previous message of the
// same sender, which costs its hold, or the message `lead` earlier from the sender behind, which costs its arrival. The
// longest chain is thus an arc of the ring, with all its remaining messages held at one connection: the slowest.

#include "execute/folded/ring_path.h"

#include <algorithm>
#include <deque>

namespace ringside {

double ring_seconds(std::span<const std::uint32_t> kinds, std::span<const MessageTimes> message_times,
                    std::int64_t messages, int lead) {
  const auto size = static_cast<std::int64_t>(kinds.size());
  double hold = 0;
  double lap = 0;
  for (const std::uint32_t kind : kinds) {
    hold = std::max(hold, message_times[kind].hold_seconds);
    lap += message_times[kind].arrival_seconds;
  }
  // A hop gains its arrival, and takes the place of `lead` holds. Whole laps all gain the same.
  const double lap_gain = lap - hold * lead * size;
  const std::int64_t all_hops = (messages - 1) / lead;
  const std::int64_t laps = std::max<std::int64_t>(0, all_hops / size - 1);
  const std::int64_t max_hops = all_hops - laps * size;

  struct Start {
    std::int64_t place;
    double gained_before;
  };
  std::deque<Start> waiting;  // starts with no slowest connection after them yet
  std::deque<Start> starts;   // the others, within reach, with gains ascending
  const auto keep_best = [](std::deque<Start>& queue, const Start& start) {
    while (!queue.empty() && queue.back().gained_before >= start.gained_before) queue.pop_back();
    queue.push_back(start);
  };
  double gained = 0;
  double best = 0;
  for (std::int64_t place = 0, at = 0; place < size + max_hops; ++place, at = at + 1 < size ? at + 1 : 0) {
    const MessageTimes& times = message_times[kinds[at]];
    keep_best(waiting, {place, gained});
    if (times.hold_seconds >= hold * (1 - 1e-3)) {
      for (; !waiting.empty(); waiting.pop_front()) keep_best(starts, waiting.front());
    }
    while (!starts.empty() && starts.front().place < place - max_hops) starts.pop_front();
    if (!starts.empty()) best = std::max(best, gained - starts.front().gained_before + times.arrival_seconds);
    gained += times.arrival_seconds - hold * lead;
  }
  return hold * (messages - 1) + best + std::max(0.0, lap_gain) * laps;
}

}  // namespace ringside
