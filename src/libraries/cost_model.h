#pragma once

#include "engine/flow.h"
#include "hardware/machine.h"

namespace ringside {

struct Message {
  EndpointId source = 0;
  EndpointId destination = 0;
  std::uint32_t lane = 0;
  double bytes = 0;
};

/// Turns a message into a flow. One object serves one simulation, and may keep scratch space.
class CostModel {
 public:
  explicit CostModel(const Messaging& rules) : messaging(rules) {}
  virtual ~CostModel() = default;

  /// Overwrites every field of `flow`. What the flow points to stays valid until the next call.
  virtual void describe(const Message& message, Flow& flow) = 0;

  /// When a send starts and completes, and what sending and receiving cost the processor.
  const Messaging& messaging;
  /// False where the receiver reduces while it copies, so that the flow's rate covers both.
  bool charges_reduction = true;
};

}  // namespace ringside
