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
  virtual ~CostModel() = default;

  /// Overwrites every field of `flow`. What the flow points to stays valid until the next call.
  virtual void describe(const Message& message, Flow& flow) = 0;
};

}  // namespace ringside
