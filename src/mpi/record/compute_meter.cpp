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

/// A batch has more than the usual number of polls if those are so quick that its end would cost a percent.
constexpr std::int64_t usual_batch_polls = 512;
constexpr std::int64_t most_batch_polls = 2048;
constexpr std::int64_t batch_nanoseconds = 40'000;
static_assert(most_batch_polls < tick_step);
/// Each time that skimming meets work, twice as many are needed, so that a program which works after every so many
/// polls is soon measured in full.
constexpr std::int64_t spins_before_skimming = 512;
constexpr int max_doubts = 10;
/// So many without work undo that, as what was met may have been the machine's noise.
constexpr std::int64_t spins_before_trust = spins_before_skimming << (max_doubts + 1);
constexpr std::int64_t skimming_estimate_nanoseconds = 500'000;
/// What an interrupt or the ticker's turn on the core can add to a thread's time.
constexpr std::int64_t interrupt_nanoseconds = 50'000;

}  // namespace

void ComputeMeter::enter(bool polls) {
  entered_at_ = clock_.nanoseconds();
  const std::int64_t skimmed = end_batch();
  if (left_at_ < 0) return;
  const std::int64_t gap = std::max<std::int64_t>(0, entered_at_ - left_at_ - skimmed * turn_nanoseconds_);
  const bool between_polls = polls && last_was_idle_;
  if (between_polls && gap < longest_spin_nanoseconds) return judge_short_gap(gap);
  computed_ += gap;
  // Each nanosecond takes back a poll, so that rare interrupts can't put off skimming for ever.
  if (between_polls) spins_ = std::max<std::int64_t>(0, spins_ - gap);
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
  left_at_ = clock_.nanoseconds();
  if (idle && last_was_idle_ && entered_at_ >= 0)
    poll_sum_ += std::clamp<std::int64_t>(left_at_ - entered_at_, 0, interrupt_nanoseconds);
  last_was_idle_ = idle;
  if (idle && spins_ >= spins_before_skimming << doubts_) begin_batch(left_at_);
}

void ComputeMeter::begin_batch(std::int64_t now) {
  left_at_ = now;
  entered_at_ = -1;
  polls_in_batch_ =
      std::clamp(batch_nanoseconds / std::max<std::int64_t>(1, turn_nanoseconds_), usual_batch_polls, most_batch_polls);
  first_countdown_ = current_tick() + polls_in_batch_;
  countdown_ = request_tick() ? first_countdown_ : 0;
}

std::int64_t ComputeMeter::end_batch() {
  const std::int64_t polls = countdown_ == 0 ? 0 : first_countdown_ - std::exchange(countdown_, 0);
  failed_polls_ += polls;
  return polls;
}

bool ComputeMeter::judge_batch() {
  const std::int64_t polls = end_batch();
  const std::int64_t allowed =
      std::min(polls, usual_batch_polls) * (poll_nanoseconds_ + longest_mean_spin_nanoseconds) + interrupt_nanoseconds;
  // A batch that is short by the wall clock is short in CPU time too, which saves most system calls.
  std::int64_t now = clock_.nanoseconds(skimming_estimate_nanoseconds);
  if (now - left_at_ > allowed) now = clock_.nanoseconds(0);
  const std::int64_t elapsed = std::max<std::int64_t>(0, now - left_at_);  // the start may have been estimated
  if (elapsed <= allowed) {
    if (polls == polls_in_batch_) turn_nanoseconds_ = elapsed / polls;
    spins_ += polls;
    if (spins_ >= spins_before_trust) {
      doubts_ = 0;
      spins_ = spins_before_skimming;
    }
    begin_batch(now);
    return true;
  }
  computed_ += std::max<std::int64_t>(0, elapsed - polls * turn_nanoseconds_);
  doubts_ = std::min(doubts_ + 1, max_doubts);
  spins_ = 0;
  left_at_ = now;
  return false;
}

void ComputeMeter::restart_batch() {
  end_batch();
  begin_batch(clock_.nanoseconds());
}

}  // namespace ringside::record
