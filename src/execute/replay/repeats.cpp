// At an idle instant no message is under way and no rank computes; most blocking collectives have one. What happens
// from then on depends only on where each rank stands, on the sends and receives that wait for a partner, and on the
// lines to come. If the first two are as they were at an earlier idle instant, the mark, and every rank's next lines
// are the ones that it has run since, then the next round will be a copy of the last. Such rounds are not simulated:
// the clock, the ranks' times and the links' bytes each gain what they gained in that one round.
//
// The last of the copies is simulated all the same, so that whatever is left waiting has its true line number. A round
// is never copied if its course could depend on the order of simultaneous events: see `irregular_actions`.
//
// The mark is moved on after ever longer waits, as in Brent's search for a cycle. That finds rounds of any length with
// one mark, and costs a trace without any little.

#include "execute/replay/repeats.h"

#include <algorithm>
#include <tuple>

namespace ringside {
namespace {

bool is_same_action(const Action& a, const Action& b) {
  const auto fields = [](const Action& action) {
    return std::tie(action.verb, action.source, action.destination, action.tag, action.collective, action.root,
                    action.count, action.element_bytes, action.amount, action.communicator, action.member, action.skip,
                    action.in_background, action.counts);
  };
  return fields(a) == fields(b);
}

/// How many actions, up to `most`, the two readers have in common.
std::uint64_t count_same_actions(Program::Reader earlier, Program::Reader later, std::uint64_t most) {
  Action a;
  Action b;
  std::uint64_t same = 0;
  while (same < most && later.next(b) && earlier.next(a) && is_same_action(a, b)) ++same;
  return same;
}

}  // namespace

RepeatSkipper::RepeatSkipper(ReplayState& state, std::deque<World>& worlds, std::deque<RankTask>& tasks)
    : state_(state), tasks_(tasks) {
  std::size_t members = 0;
  for (World& world : worlds) {
    for (TraceGroup& group : world.groups) {
      logs_.push_back(&group.calls);
      members += group.communicator.hosts().size();
    }
  }
  // A mark then costs a small part of what the messages since the last one did.
  wait_ = shortest_wait_ = 3 * members + state.simulation.machine().links.size() / 8;
  next_mark_ = shortest_wait_ / 6;
}

void RepeatSkipper::on_idle() {
  const std::uint64_t messages = state_.simulation.message_count();
  if (mark_ && messages >= next_look_ && state_.irregular_actions == mark_->irregular_actions) {
    next_look_ = messages;
    if (const std::uint64_t repeats = count_repeats(*mark_); repeats > 1) {
      skip(*mark_, repeats - 1);
      mark_.reset();
      wait_ = shortest_wait_;
      next_mark_ = state_.simulation.message_count() + wait_;
      return;
    }
  }
  if (messages < next_mark_) return;
  set_mark();
  next_mark_ = messages + wait_;
  wait_ *= 2;
}

void RepeatSkipper::set_mark() {
  mark_.reset();
  Mark mark{.totals = state_.simulation.totals(), .irregular_actions = state_.irregular_actions};
  mark.ranks.reserve(tasks_.size());
  for (RankTask& task : tasks_) {
    const std::size_t first = mark.rank_words.size();
    if (!task.describe(mark.rank_words)) return;
    task.book_time();
    mark.ranks.push_back({task.progress(), first, mark.rank_words.size() - first});
  }
  mark.operations = state_.operations;
  state_.simulation.describe_postings(mark.posting_words);
  for (const CollectiveLog* log : logs_) mark.calls_made.push_back(log->calls_made());
  mark_ = std::move(mark);
}

/// How many more times the round since the mark will happen. Looking puts off the next look, in proportion to its cost.
std::uint64_t RepeatSkipper::count_repeats(const Mark& mark) {
  constexpr std::uint64_t steps_per_message = 4;
  std::uint64_t steps = 0;
  const auto for_all_ranks = [&](auto&& holds) {
    std::size_t asked = 0;
    for (; asked < tasks_.size() && holds(tasks_[odd_rank_], mark.ranks[odd_rank_]); ++asked) {
      if (++odd_rank_ == tasks_.size()) odd_rank_ = 0;
    }
    next_look_ += (std::exchange(steps, 0) + asked) / steps_per_message;
    return asked == tasks_.size();
  };
  const auto stands_as_then = [&](const RankTask& task, const RankMark& then) {
    words_.clear();
    return task.describe(words_) &&
           std::ranges::equal(words_, std::span(mark.rank_words).subspan(then.first_word, then.words));
  };
  constexpr std::uint64_t unbounded = UINT32_MAX;
  std::uint64_t repeats = unbounded;
  const auto goes_on_as_then = [&](const RankTask& task, const RankMark& then) {
    const RankTask::Progress now = task.progress();
    const std::uint64_t round = now.actions - then.progress.actions;
    if (round == 0) return true;
    const std::uint64_t same = count_same_actions(then.progress.reader, now.reader, repeats * round);
    steps += same;
    repeats = same / round;
    return repeats > 1;
  };
  if (!for_all_ranks(stands_as_then) || !for_all_ranks(goes_on_as_then) || repeats == unbounded) return 0;
  for (std::size_t group = 0; group < logs_.size(); ++group) {
    if (!logs_[group]->has_kept_step(mark.calls_made[group])) return 0;
  }
  return postings_repeat(mark) ? repeats : 0;
}

/// They must also all be from this round, or the last copy would not renew their line numbers.
bool RepeatSkipper::postings_repeat(const Mark& mark) {
  words_.clear();
  state_.simulation.describe_postings(words_);
  next_look_ += words_.size() / 8;
  if (words_ != mark.posting_words || !state_.simulation.has_no_send_delays()) return false;
  return std::ranges::all_of(state_.simulation.unmatched(), [&](const Simulation::Unmatched& posting) {
    // The ranks were the first tasks to be added.
    return posting.task->id() < mark.ranks.size() && posting.line > mark.ranks[posting.task->id()].progress.line;
  });
}

void RepeatSkipper::skip(const Mark& mark, std::uint64_t rounds) {
  for (RankTask& task : tasks_) task.book_time();
  for (std::size_t at = 0; at < operation_count; ++at) {
    OperationTime& operation = state_.operations.at(at);
    operation.calls += rounds * (operation.calls - mark.operations.at(at).calls);
    operation.seconds += static_cast<double>(rounds) * (operation.seconds - mark.operations.at(at).seconds);
  }
  state_.simulation.repeat_since(mark.totals, rounds);
  for (std::size_t rank = 0; rank < tasks_.size(); ++rank) tasks_[rank].repeat_since(mark.ranks[rank].progress, rounds);
  for (std::size_t group = 0; group < logs_.size(); ++group) logs_[group]->repeat_since(mark.calls_made[group], rounds);
}

}  // namespace ringside
