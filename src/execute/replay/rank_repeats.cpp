// What repeats.cpp needs of a rank.

#include "execute/replay/rank_task.h"

namespace ringside {

bool RankTask::describe(StateWords& words) const {
  const bool polls = stage_ == Stage::check_test || stage_ == Stage::check_poll || stage_ == Stage::await_send;
  if (polls || stage_ == Stage::end_collective || !pending_collectives_.empty()) return false;
  add_words(words, stage_, past_last_line_, operation_, awaited());
  // In other stages the action has no more effect.
  if (stage_ == Stage::post_send) add_words(words, action_.source, action_.destination, action_.tag);
  if (stage_ == Stage::post_send || stage_ == Stage::collective) {
    add_words(words, action_.communicator, action_.root, action_.count, action_.element_bytes, action_.amount);
    words.insert(words.end(), action_.counts.begin(), action_.counts.end());
  }
  if (stage_ == Stage::collective) runner_.describe(simulation_, words);
  pending_.for_each([&](const PendingRequests::Entry& entry) {
    const Envelope& envelope = entry.envelope;
    add_words(words, envelope.context, envelope.source, envelope.destination, envelope.tag, entry.tested_complete);
    simulation_.describe(entry.request, words);
  });
  return true;
}

void RankTask::repeat_since(const Progress& then, std::uint64_t rounds) {
  const auto repeat = [&](double& total, double before) { total += static_cast<double>(rounds) * (total - before); };
  repeat(compute_seconds, then.compute_seconds);
  repeat(transfer_seconds, then.transfer_seconds);
  repeat(overhead_seconds, then.overhead_seconds);
  repeat(add_seconds, then.add_seconds);
  operation_start_ = simulation_.now();
  const std::size_t bytes_before = reader_.bytes_read();
  Action skipped;
  for (const std::uint64_t end = actions_ + rounds * (actions_ - then.actions); actions_ < end; ++actions_)
    reader_.next(skipped);
  state_.trace_bytes_done += reader_.bytes_read() - bytes_before;
}

}  // namespace ringside
