#pragma once

#include <cstdint>
#include <deque>
#include <optional>
#include <vector>

#include "execute/replay/rank_task.h"

namespace ringside {

/// Skips the rounds of a trace that would only repeat one that has been simulated; see repeats.cpp.
class RepeatSkipper {
 public:
  RepeatSkipper(ReplayState& state, std::deque<World>& worlds, std::deque<RankTask>& tasks);

  /// For each instant at which the simulation is idle.
  void on_idle();

 private:
  struct RankMark {
    RankTask::Progress progress;
    std::size_t first_word;
    std::size_t words;
  };
  /// An idle instant.
  struct Mark {
    Simulation::Totals totals;
    std::array<OperationTime, operation_count> operations;
    std::uint64_t irregular_actions = 0;
    std::vector<RankMark> ranks;
    StateWords rank_words;
    StateWords posting_words;
    std::vector<std::vector<std::uint64_t>> calls_made;  // by group and member
  };

  void set_mark();
  std::uint64_t count_repeats(const Mark& mark);
  bool postings_repeat(const Mark& mark);
  void skip(const Mark& mark, std::uint64_t rounds);

  ReplayState& state_;
  std::deque<RankTask>& tasks_;
  std::vector<CollectiveLog*> logs_;
  std::optional<Mark> mark_;
  std::uint64_t shortest_wait_ = 0;  // in messages, between marks
  std::uint64_t wait_ = 0;
  std::uint64_t next_mark_ = 0;  // a count of messages
  std::uint64_t next_look_ = 0;  // likewise
  std::size_t odd_rank_ = 0;     // the last that didn't repeat, and so the first to ask
  StateWords words_;             // scratch space
};

}  // namespace ringside
