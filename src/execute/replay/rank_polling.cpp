#include <algorithm>

#include "execute/replay/rank_task.h"

// Tests and probes.

namespace ringside {

void RankTask::begin_test(const std::optional<PendingRequests::Entry>& entry) {
  ++state_.irregular_actions;
  if (!entry || entry->tested_complete) return;
  tested_ = *entry;
  stage_ = Stage::check_test;
  simulation_.sleep(*this, state_.test_delay * simulation_.machine().messaging.test_seconds);
}

void RankTask::check_test() {
  tested_.tested_complete = simulation_.is_complete(tested_.request);
  state_.test_delay = tested_.tested_complete ? 1 : state_.test_delay + 1;
  if (tested_.tested_complete) simulation_.await(*this, std::exchange(tested_.request, {}));
  pending_.add(tested_);
}

void RankTask::begin_polling() {
  const double seconds = state_.probe_delay * simulation_.machine().messaging.probe_seconds;
  if (seconds <= 0) return await_send();
  stage_ = Stage::check_poll;
  state_.polls.insert(probed());
  simulation_.compute(*this, seconds * simulation_.machine().hosts[endpoint].flops_per_second);
}

void RankTask::check_poll() {
  const bool found = simulation_.has_send(probed());
  state_.probe_delay = found ? 1 : state_.probe_delay + 1;
  state_.polls.erase(probed());
  // Polls would go on for ever in a deadlock, so the rank blocks instead.
  found || polling_is_hopeless() ? await_send() : begin_polling();
}

/// Whether nothing is going on but the polls of other ranks, all of which will fail.
bool RankTask::polling_is_hopeless() {
  return simulation_.activities() == state_.polls.size() &&
         std::none_of(state_.polls.begin(), state_.polls.end(),
                      [&](const Envelope& poll) { return simulation_.has_send(poll); });
}

/// Blocks until the probed message has been sent, and then receives it unless the action only probes.
void RankTask::await_send() {
  ++state_.irregular_actions;
  if (simulation_.has_send(probed())) return action_.verb == Verb::probe ? void() : post_receive();
  stage_ = Stage::await_send;
  world_.probing.emplace(rank_, this);
  Simulation::hold(*this);
}

void RankTask::wake_prober(int rank) {
  if (const auto prober = world_.probing.extract(rank)) simulation_.wake(*prober.mapped());
}

}  // namespace ringside
