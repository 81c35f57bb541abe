// The part of Shares that lets events share a solve. On a crowded network each start or end of a flow changes many
// levels, and most of them change again with the next event, a moment later.
//
// Each flow has a leeway: the time in which it moves the size tolerance of its bytes. The rates stay as they are while
// the next event lies within the leeway of every flow that has started or ended since the last solve. Flows go on
// ending at their own times. The new rates then count from the middle of those events, so that the errors have no bias,
// and an event that was joined by no other has none.

#include <algorithm>

#include "engine/shares.h"

namespace ringside {

void Shares::put_off(double now, double leeway_seconds) {
  put_off_.first = std::min(put_off_.first, now);
  put_off_.last = now;
  put_off_.earliest = std::max(put_off_.earliest, now - leeway_seconds);
  put_off_.latest = std::min(put_off_.latest, now + leeway_seconds);
}

/// Its rate is not known yet, and is taken to be the most that the limits on its route allow now.
void Shares::put_off_start(double now, FlowState* flow) {
  double level = infinity;
  for (const Crossing& crossing : crossings_of(flow)) {
    const Gauge& gauge = gauges_[crossing.limit];
    level = std::min({level, gauge.level, gauge.capacity / crossing.demand});
  }
  put_off(now, size_tolerance_ * flow->whole_work / level);
}

double Shares::settle_or_wait(double next_timer) {
  if (touched_count_ > 0) update_ends();
  if (std::min(next_timer, next_ends_.min()) > put_off_.latest) {
    now_ = std::max(put_off_.earliest, (put_off_.first + put_off_.last) / 2);
    put_off_ = {};
    update();
  }
  return next_ends_.min();
}

}  // namespace ringside
