#pragma once

#include <memory>

#include "libraries/nccl/communicator.h"

namespace ringside {

/// LL carries small messages between peers, and Simple the others; the tuner has no say.
Protocol exchange_protocol(double message_bytes);

/// Within a node the peers divide the channels among them, and only a very long message gets more.
/// A `remote` peer is on another node.
int channels_per_peer(const NcclCommunicator& communicator, double message_bytes, bool remote);

/// PXN first moves data for another node over NVLink, to the GPU on the receiver's rail.
bool can_use_pxn(const NcclCommunicator& communicator);

/// The cost of a message in one group of sends and receives, such as an alltoall.
class ExchangeCostModel final : public CostModel {
 public:
  ExchangeCostModel(const NcclCommunicator& communicator, bool pxn);

  void describe(const Message& message, Flow& flow) override;
  /// A message too short to fill the gap between two occupies a NIC as if it were this many times longer.
  double gap_factor(LinkId link, double bytes) const;
  const NcclCommunicator::Efficiencies& efficiencies() const { return efficiencies_; }

 private:
  const NcclCommunicator& communicator_;
  bool pxn_;
  NcclCommunicator::Efficiencies efficiencies_;
  Route route_;
  std::vector<Hop> hops_;
};

/// The cost of a program's own sends among these GPUs, each a kernel of its own. They start and complete by the
/// machine's eager limit, on which a program written for MPI may rely.
std::shared_ptr<CostModel> nccl_send_costs(const Machine& machine, const std::vector<EndpointId>& hosts);

}  // namespace ringside
