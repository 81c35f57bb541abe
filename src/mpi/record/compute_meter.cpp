#include "mpi/record/compute_meter.h"

#include <algorithm>
#include <utility>

namespace ringside::record {
namespace {

// The turns of a loop that only polls are this short, reading the clocks included. The mean of many tells them from
// those of a loop that also works.
constexpr std::int64_t longest_spin_nanoseconds = 1000;
constexpr std::int64_t longest_mean_spin_nanoseconds = 250;
constexpr std::int64_t turns_judged_together = 64;

constexpr int polls_in_batch = 512;
/// Each time that skimming meets work, twice as many are needed, so that a program which works after every so many
/// polls is soon measured in full.
constexpr std::int64_t spins_before_skimming = 512;
constexpr int max_doubts = 10;
constexpr std::int64_t skimming_estimate_nanoseconds = 500'000;
/// What an interrupt or the ticker's turn on the core can add to a thread's time.
constexpr std::int64_t interrupt_nanoseconds = 50'000;

}  // namespace

void ComputeMeter::enter(bool polls) {
  entered_at_ = clock_.nanoseconds();
  const std::int64_t skimmed = polls_left_ == 0 ? 0 : polls_in_batch - std::exchange(polls_left_, 0);
  if (left_at_ < 0) return;
  const std::int64_t gap = std::max<std::int64_t>(0, entered_at_ - left_at_ - skimmed * turn_nanoseconds_);
  const bool between_polls = polls && last_was_idle_;
  if (between_polls && gap < longest_spin_nanoseconds) return judge_short_gap(gap);
  computed_ += gap;
  if (between_polls) spins_ = 0;
}

void ComputeMeter::judge_short_gap(std::int64_t gap) {
  short_gap_sum_ += gap;
  if (++short_gaps_ < turns_judged_together) return;
  const bool works = short_gap_sum_ > turns_judged_together * longest_mean_spin_nanoseconds;
  if (works) computed_ += short_gap_sum_;
  spins_ = works ? 0 : spins_ + turns_judged_together;
  poll_nanoseconds_ = poll_sum_ / turns_judged_together;
  turn_nanoseconds_ = (poll_sum_ + short_gap_sum_) / turns_judged_together;
  short_gaps_ = short_gap_sum_ = poll_sum_ = 0;
}

void ComputeMeter::leave(bool idle) {
  const bool was_skimmed = std::exchange(polls_left_, 0) != 0;
  left_at_ = clock_.nanoseconds();
  if (idle && last_was_idle_ && !was_skimmed) poll_sum_ += std::min(left_at_ - entered_at_, interrupt_nanoseconds);
  last_was_idle_ = idle;
  if (idle && spins_ >= spins_before_skimming << doubts_) begin_batch(left_at_);
}

void ComputeMeter::begin_batch(std::int64_t now) {
  left_at_ = now;
  tick_ = current_tick();
  polls_left_ = request_tick() ? polls_in_batch : 0;
}

/// The batch is full, or a tick has fallen between two polls.
bool ComputeMeter::next_batch() {
  const std::int64_t polls = polls_in_batch - polls_left_ + 1;
  const std::int64_t allowed = polls * (poll_nanoseconds_ + longest_mean_spin_nanoseconds) + interrupt_nanoseconds;
  // A batch that is short by the wall clock is short in CPU time too, which saves most system calls.
  std::int64_t now = clock_.nanoseconds(skimming_estimate_nanoseconds);
  if (now - left_at_ > allowed) now = clock_.nanoseconds(0);
  const std::int64_t elapsed = now - left_at_;
  if (elapsed <= allowed) {
    if (polls == polls_in_batch) turn_nanoseconds_ = elapsed / polls;
    begin_batch(now);
    return true;
  }
  computed_ += std::max<std::int64_t>(0, elapsed - polls * turn_nanoseconds_);
  doubts_ = std::min(doubts_ + 1, max_doubts);
  spins_ = 0;
  polls_left_ = 0;
  left_at_ = now;
  return false;
}

/// A tick has fallen inside a poll, and so whatever made the batch long is MPI's work.
void ComputeMeter::restart_batch() { begin_batch(clock_.nanoseconds()); }

std::int64_t ComputeMeter::take_nanoseconds() { return std::exchange(computed_, 0); }

}  // namespace ringside::record
