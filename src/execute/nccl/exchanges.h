#pragma once

#include <mutex>
#include <optional>

#include "execute/exact.h"
#include "execute/folded/flows.h"
#include "libraries/nccl/communicator.h"

namespace ringside {

/// LL carries small messages between peers, and Simple the others; the tuner has no say.
Protocol exchange_protocol(double message_bytes);

/// Within a node the peers divide the channels among them, and only a very long message gets more.
int channels_per_peer(const NcclCommunicator& communicator, double message_bytes);

/// Times the collectives that are one group of sends and receives. It is safe to use from several threads.
class NcclExchanges {
 public:
  /// With `pxn`, data for another node first crosses NVLink to the GPU on the receiver's rail.
  NcclExchanges(const NcclCommunicator& communicator, Collective collective, bool pxn)
      : communicator_(communicator), collective_(collective), pxn_(pxn) {}

  NcclTiming time(std::uint64_t message_bytes, bool exact) const;

 private:
  std::vector<CollectivePlan> plans_of(std::uint64_t message_bytes) const;
  void fold() const;

  const NcclCommunicator& communicator_;
  Collective collective_;
  bool pxn_;
  mutable std::once_flag once_;
  mutable std::optional<FoldedFlows> folded_;
};

}  // namespace ringside
