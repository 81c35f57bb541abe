#pragma once

#include <cstdint>
#include <vector>

#include "execute/folded/fixed_shares.h"
#include "execute/folded/ring_path.h"
#include "execute/phases.h"

namespace ringside {

/// Times pipelines without following each message, and members that wait and send alike only once.
///
/// Every connection of a lane must carry the same number of equal messages, each at its flow's rate cap, as under a
/// cost model that reserves shares of the links. The connections must form closed rings, or have no cycle at all; in
/// the second case a member sends a message once it has the one of that number from all who send to it.
class FoldedPipelines {
 public:
  FoldedPipelines(const std::vector<CollectivePlan>& plans, const Lanes& lanes, const ConnectionLoads& loads);

  struct Timing {
    double seconds = 0;
    Message slowest;                 // on the connection that is busy for the longest
    double slowest_seconds = 0;      // that long
    double connection_messages = 0;  // on each connection
    double messages = 0;             // on all connections
    int lead = 0;                    // of a ring
    std::vector<Message> examples;   // one of each kind of connection
  };
  /// The plans may differ from those that were folded in the size and the number of their messages.
  Timing time(const std::vector<CollectivePlan>& plans, CostModel& cost_model) const;

  /// The phases, without their loads. None if there would be too many to be worth running.
  std::vector<Phase> phases() const;
  /// The phase of each connection, lane after lane. Only if there are phases.
  const BigVector<std::uint16_t>& phases_of_connections() const { return phases_of_connections_; }
  /// A place in Timing::examples.
  std::uint32_t kind_of(std::size_t phase) const { return outputs_[phase].kind; }
  /// The most connections after which a ring repeats itself; 0 without rings.
  std::size_t longest_period() const;

 private:
  class Folder;

  /// A connection that stands for all like it.
  struct Kind {
    std::size_t group = 0;
    int lane = 0;
    int sender = 0;
    int receiver = 0;
    double connections = 0;

    Message message(const CollectivePlan& plan, double bytes) const {
      return {plan.endpoints[sender], plan.endpoints[receiver], static_cast<std::uint32_t>(lane), bytes};
    }
  };
  /// The connections of one kind that leave one stage, which are a phase.
  struct Output {
    std::uint32_t stage = 0;
    std::uint32_t kind = 0;
  };
  /// A member that stands for all with like inputs and outputs. It comes after the stages that it waits for.
  struct Stage {
    std::uint32_t first_input = 0;  // in `inputs_`
    std::uint32_t inputs = 0;
    std::uint32_t first_output = 0;
    std::uint32_t outputs = 0;
  };
  struct Ring {
    std::vector<std::uint32_t> kinds;  // of its connections
    std::uint32_t first_output = 0;    // it has one for each place in its period
    std::uint32_t period = 0;
  };

  std::vector<Kind> kinds_;
  std::vector<Output> outputs_;
  std::vector<std::uint32_t> inputs_;  // places in `outputs_`
  std::vector<Stage> stages_;
  std::vector<Ring> rings_;
  BigVector<std::uint16_t> phases_of_connections_;
};

/// For a flow whose cap is its rate.
MessageTimes times_of(const Flow& flow);

}  // namespace ringside
