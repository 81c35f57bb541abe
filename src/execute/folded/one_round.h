#pragma once

#include <cstdint>
#include <vector>

#include "execute/folded/folded_rounds.h"
#include "libraries/cost_model.h"

namespace ringside {

/// A folded round at one size of the call.
class OneRound {
 public:
  /// Works out how long each message takes. `bytes` has those of each size.
  OneRound(const Machine& machine, const FoldedRounds::Round& folded, const std::vector<double>& bytes,
           CostModel& costs);

  struct Kind {
    double delay_seconds = 0;
    double seconds = 0;  // on the network
    double receiving_seconds = 0;
    double adding_seconds = 0;
    bool eager = false;
    bool awaited = false;
  };

  /// Moves each member's clock from the start of the round to its end.
  void advance(std::vector<double>& clocks);
  /// How far apart the round's messages start, given when each member begins it.
  double drift_seconds(const std::vector<double>& before) const;
  /// Gives each message the time that it takes if it has the network to itself.
  void ignore_sharing();

  const FoldedRounds::Round& round;
  std::vector<Kind> kinds;
  std::vector<double> link_bytes;  // on each of the links that a merged one stands for

 private:
  struct Arrival {
    double time;
    double handling_seconds;
    std::uint32_t receiver;
  };

  double start_of(const FoldedRounds::Post& post, const std::vector<double>& before) const;

  std::vector<double> alone_seconds_;  // by flow
  // Scratch space.
  std::vector<Arrival> arrivals_;
  std::vector<double> handled_;
  std::vector<double> sent_;
};

}  // namespace ringside
