#pragma once

#include <vector>

#include "libraries/nccl/chunking.h"

namespace ringside {

/// The cost of a message of a ring, a tree or NVLS. It sets only the limits of the message's own connection, and leaves
/// the sharing of links and NICs to the executor.
class PipelineCostModel final : public CostModel {
 public:
  PipelineCostModel(const NcclCommunicator& communicator, NcclChoice choice, const NcclChunking& chunking);

  void describe(const Message& message, Flow& flow) override;

  /// The part of a link's rate that data gets.
  const NcclCommunicator::Efficiencies& efficiencies() const { return efficiencies_; }
  /// The least time for which a message occupies a NIC.
  double nic_gap_seconds() const;
  // Of the last message.
  const Route& route() const { return route_; }
  bool is_limited_by_buffer() const { return limited_by_buffer_; }

 private:
  void add_handover_costs(Flow& flow, double slowdown) const;
  void add_proxy_costs(Flow& flow, double slowdown) const;

  const NcclCommunicator& communicator_;
  NcclAlgorithm algorithm_;
  Protocol protocol_;
  double hop_ratio_;  // to a hop of a ring
  NcclChunking chunking_;
  const ProtocolCosts& costs_;
  NcclCommunicator::Efficiencies efficiencies_;
  Route route_;
  std::vector<Hop> hops_;
  bool limited_by_buffer_ = false;
};

}  // namespace ringside
