#pragma once

#include <functional>
#include <vector>

#include "execute/folded/flows.h"
#include "libraries/nccl/communicator.h"

namespace ringside {

/// How NCCL's alltoall loads single trunks, under hashed or static routing.
struct TrunkLoads {
  std::vector<Hop> hops;  // each trunk in use, with what it is charged for each byte of a message
  LinkId busiest = 0;
  double seconds_per_byte = 0;  // that the busiest needs
};

/// Whether alltoall on this machine can be timed as its trunks by themselves, and the other links by themselves.
bool can_count_trunks(const Machine& machine);

/// Follows every message. Throws an InputError if they are too many. `on_progress` may be empty.
TrunkLoads count_alltoall_trunks(const NcclCommunicator& communicator, bool pxn,
                                 const std::function<void(double)>& on_progress);

/// Another model's flows, without their hops on trunks.
class CostsWithoutTrunks final : public CostModel {
 public:
  CostsWithoutTrunks(const NcclCommunicator& communicator, CostModel& whole)
      : CostModel(whole.messaging), communicator_(communicator), whole_(whole) {}

  void describe(const Message& message, Flow& flow) override;

 private:
  const NcclCommunicator& communicator_;
  CostModel& whole_;
  std::vector<Hop> hops_;
};

}  // namespace ringside
