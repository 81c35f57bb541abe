#pragma once

#include <vector>

#include "execute/folded/pipelines.h"
#include "libraries/nccl/chunking.h"

namespace ringside {

/// How the connections of one algorithm divide the links. NCCL's channels keep their routes and run side by side for
/// the whole of a call, and so each connection gets a fixed part of each link, in proportion to its bytes.
class LinkShares {
 public:
  /// The plans' slices must be one byte long, so that the bytes of a connection are its weight.
  LinkShares(const NcclCommunicator& communicator, const std::vector<CollectivePlan>& plans,
             const std::vector<LaneConnections>& lanes);

  /// What a connection meets on its route.
  struct Crowd {
    /// The link that needs the longest to carry one message of each of its connections, per byte of a slice.
    struct Fullest {
      double seconds_per_byte = 0;
      LinkId link = 0;
    };
    Fullest nvlink;
    Fullest network;
    double nic_connections = 0;
  };
  Crowd crowd_on(const Route& route) const;
  /// `route` is scratch space.
  Likeness likeness_of(const Message& message, Route& route) const;

 private:
  struct Load {
    float weight = 0;
    float connections = 0;
  };
  const NcclCommunicator& communicator_;
  std::vector<Load> loads_;  // by link
};

/// The cost of a message of a ring, a tree or NVLS.
class PipelineCostModel : public CostModel {
 public:
  struct Options {
    NcclChoice choice;
    NcclCut cut;
  };
  PipelineCostModel(const NcclCommunicator& communicator, const LinkShares& shares, const Options& options);

  void describe(const Message& message, Flow& flow) override;
  /// What sets the pace of this message's connection.
  Bottleneck limit_on(const Message& message);

 private:
  void add_handover_costs(Flow& flow, double slowdown) const;
  void add_proxy_costs(Flow& flow, double slowdown, double nic_connections) const;

  const NcclCommunicator& communicator_;
  const LinkShares& shares_;
  Options options_;
  const ProtocolCosts& costs_;
  double nvlink_efficiency_;
  double network_efficiency_;

  // Of the last message.
  Route route_;
  std::vector<Hop> hops_;
  LinkId fullest_ = 0;
  double link_rate_ = 0;
  double channel_rate_ = 0;
  double window_rate_ = 0;
};

}  // namespace ringside
