// The part of Shares that chooses who finds the levels: its own relaxation, or Dense. Both give the same shares within
// the tolerance. It keeps an account of what Dense would save, and switches once that has paid for the switch.

#include <algorithm>
#include <utility>

#include "engine/dense.h"
#include "engine/ends.h"

namespace ringside {

bool Shares::can_be_dense() const {
  constexpr std::size_t max_limits = 1024;  // the matrix then takes up to 8 MB
  return gauges_.size() <= max_limits && fatpipe_flows_ == 0;
}

std::int64_t Shares::cost_of_switching() const {
  const std::size_t flows = flow_count_;
  return static_cast<std::int64_t>(200 * flows + gauges_.size() * (200 + std::min(flows, gauges_.size()) / 4));
}

void Shares::update() {
  find_levels();
  update_ends();
}

inline void Shares::find_levels() {
  if (dense_ && !(can_be_dense() && dense_->fits() && dense_saving_ > -cost_of_switching())) leave_dense();
  // Many flows that start together where levels are in flux would be passed from group to group.
  constexpr std::int64_t saving_per_starter = 3000;
  if (!dense_ && dense_saving_ > 0 && queue_.empty() && can_be_dense() &&
      dense_saving_ + saving_per_starter * std::ssize(starting_) > cost_of_switching()) {
    dense_ = std::make_unique<Dense>(*this);
  }
  if (!dense_) {
    relax();
    if (!can_be_dense()) {
      dense_saving_ = 0;
      return;
    }
    // Each time, Dense looks at every limit.
    dense_saving_ = std::max<std::int64_t>(dense_saving_ - 2 * std::ssize(gauges_), 0);
    if (dense_saving_ < cost_of_switching()) return;
    dense_ = std::make_unique<Dense>(*this);
  }
  if (dense_->settle()) {
    dense_saving_ = std::min(dense_saving_ - 2 * std::ssize(gauges_), cost_of_switching());
    return;
  }
  leave_dense();
  relax();
}

/// Works out the loads, the groups' sums and the links' lists anew.
void Shares::leave_dense() {
  dense_.reset();
  dense_saving_ = 0;
  for (LimitId limit = 0; limit < gauges_.size(); ++limit) {
    gauges_[limit] = {.level = gauges_[limit].level, .capacity = gauges_[limit].capacity};
    limits_[limit].own_demand = 0;
  }
  for (List<Listed>& list : lists_) list_arena_.release(list);
  for (LimitId limit = 0; limit < gauges_.size(); ++limit) {
    for (const Member& member : limits_[limit].members) {
      load_links(member.flow, limit);
      if (!std::exchange(member.flow->unlisted, true)) unlisted_.push_back(member.flow);
    }
  }
  for (LimitId limit = 0; limit < gauges_.size(); ++limit) {
    if (limits_[limit].kind == Kind::shared) enqueue(limit);
  }
}

}  // namespace ringside
