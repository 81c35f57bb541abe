// The last message waits for a chain of earlier ones. Each link of that chain is either the previous message of the
// same sender, which costs its hold, or the message `lead` earlier from the sender behind, which costs its arrival. The
// longest chain is thus an arc of the ring, with all its remaining messages held at one connection: the slowest.

#include "execute/folded/ring_path.h"

#include <algorithm>
#include <deque>

namespace ringside {

double ring_seconds(std::span<const std::uint32_t> kinds, std::span<const Passage> passages, std::int64_t messages,
                    int lead) {
  const auto size = static_cast<std::int64_t>(kinds.size());
  double hold = 0;
  double lap = 0;
  for (const std::uint32_t kind : kinds) {
    hold = std::max(hold, passages[kind].hold_seconds);
    lap += passages[kind].arrival_seconds;
  }
  // A hop gains its arrival, and takes the place of `lead` holds. Whole laps all gain the same.
  const double lap_gain = lap - hold * lead * size;
  const std::int64_t all_hops = (messages - 1) / lead;
  const std::int64_t laps = std::max<std::int64_t>(0, all_hops / size - 1);
  const std::int64_t most_hops = all_hops - laps * size;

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
  for (std::int64_t place = 0, at = 0; place < size + most_hops; ++place, at = at + 1 < size ? at + 1 : 0) {
    const Passage& passage = passages[kinds[at]];
    keep_best(waiting, {place, gained});
    if (passage.hold_seconds >= hold * (1 - 1e-3)) {
      for (; !waiting.empty(); waiting.pop_front()) keep_best(starts, waiting.front());
    }
    while (!starts.empty() && starts.front().place < place - most_hops) starts.pop_front();
    if (!starts.empty()) best = std::max(best, gained - starts.front().gained_before + passage.arrival_seconds);
    gained += passage.arrival_seconds - hold * lead;
  }
  return hold * (messages - 1) + best + std::max(0.0, lap_gain) * laps;
}

}  // namespace ringside
