#pragma once

#include <cstdint>
#include <functional>
#include <vector>

#include "execute/folded/ring_path.h"
#include "execute/folded/signature.h"
#include "libraries/plan.h"

namespace ringside {

/// Who sends to whom on one lane of a plan.
struct LaneConnections {
  struct Connection {
    int sender = 0;
    int receiver = 0;
    double bytes = 0;  // of one message
  };
  std::size_t plan = 0;
  int lane = 0;
  std::vector<Connection> connections;  // by ascending sender
};

/// Reads the first step in which each member sends.
std::vector<LaneConnections> connections_of(const std::vector<CollectivePlan>& plans);
Message message_on(const std::vector<CollectivePlan>& plans, const LaneConnections& lane,
                   const LaneConnections::Connection& one);

/// Times pipelines without following each message, and members that wait and send alike only once.
///
/// Every connection of a lane must carry the same number of equal messages, each at its flow's rate cap, as under a
/// cost model that reserves shares of the links. The connections must form closed rings, or have no cycle at all; in
/// the second case a member sends a message once it has the one of that number from all who send to it.
class FoldedPipelines {
 public:
  /// `signature_of` must tell apart messages that the cost model may treat differently.
  FoldedPipelines(const std::vector<CollectivePlan>& plans, const std::vector<LaneConnections>& lanes,
                  const std::function<Signature(const Message&)>& signature_of);

  struct Timing {
    double seconds = 0;
    Message slowest;                 // on the connection that is busy for the longest
    double slowest_seconds = 0;      // that long
    double connection_messages = 0;  // on each connection
    double messages = 0;             // on all connections
  };
  /// The plans may differ from those that were folded in the size and the number of their messages.
  Timing time(const std::vector<CollectivePlan>& plans, CostModel& cost_model) const;

 private:
  class Folder;

  /// A connection that stands for all like it.
  struct Kind {
    std::size_t plan = 0;
    int lane = 0;
    int sender = 0;
    int receiver = 0;
    double connections = 0;
  };
  /// A member that stands for all with like inputs and outputs. It comes after the stages that it waits for.
  struct Stage {
    struct Input {
      std::uint32_t stage = 0;
      std::uint32_t kind = 0;
    };
    std::vector<Input> inputs;
    std::vector<std::uint32_t> outputs;
  };

  std::vector<Kind> kinds_;
  std::vector<Stage> stages_;
  std::vector<std::vector<std::uint32_t>> rings_;  // the kinds of their connections
};

/// For a flow whose cap is its rate.
MessageTimes times_of(const Flow& flow);

}  // namespace ringside
