#pragma once

#include <bit>
#include <optional>
#include <span>
#include <vector>

#include "core/bottleneck.h"
#include "execute/folded/connections.h"
#include "libraries/nccl/pipeline_costs.h"

namespace ringside {

/// How the connections of one algorithm load the links. NCCL's channels keep their routes and run side by side for the
/// whole of a call, so folding gives each connection a fixed share of each link, in proportion to its bytes.
class ConnectionLoads {
 public:
  ConnectionLoads(const NcclCommunicator& communicator, NcclAlgorithm algorithm, const Lanes& lanes);

  /// The link that needs the longest to carry one message of each of its connections, per byte of a slice.
  struct BusiestLink {
    double seconds_per_byte = 0;
    LinkId link = 0;
    double connections = 0;
  };
  struct Contention {
    std::array<BusiestLink, 5> busiest;  // by the kind of link, with the fabric under the NICs
    double nic_connections = 0;
  };
  Contention contention_on(const Route& route) const;
  /// Equal for messages that take equally long.
  Signature signature_of(const Message& message) const;
  /// Quicker, and equal only where that is, but it may tell like messages apart.
  Signature digest_of(const LaneConnections::Shape& shape, std::span<const LinkId> links) const {
    Digest digest;
    digest.add(shape.signature.bits());
    for (const LinkId link : links) digest.add(std::bit_cast<std::uint64_t>(loads_[link]));
    return digest.signature();
  }
  /// Each link in use, with what it is charged for each byte of a slice. A NIC is charged at least for the time
  /// between two messages, so that calls of small messages share its message rate.
  std::vector<Hop> hops(const PipelineCostModel& costs, double slice_bytes) const;

 private:
  struct Load {
    float weight = 0;
    float connections = 0;
  };
  const NcclCommunicator& communicator_;
  NcclAlgorithm algorithm_;
  BigVector<Load> loads_;  // by link
};

/// NCCL's costs, with each message capped at its fixed share of the links and of the NICs' message rate.
class FixedShareCosts final : public CostModel {
 public:
  /// The shares are those that remain if `calls` like calls run at once.
  FixedShareCosts(const NcclCommunicator& communicator, const ConnectionLoads& loads, NcclChoice choice,
                  const NcclChunking& chunking, int calls = 1)
      : CostModel(kernel_messaging()),
        own(communicator, choice, chunking),
        communicator_(communicator),
        loads_(loads),
        chunking_(chunking),
        calls_(calls) {}

  void describe(const Message& message, Flow& flow) override;
  /// What limits this message's connection.
  Bottleneck limit_on(const Message& message);

  /// For the first and the last message of a chain. Channels that take different routes reach a GPU at different times,
  /// so those messages meet only the routes ahead of them, or behind, on its NVLink. That is half of the others on
  /// average, but the slowest chain counts: two thirds agree better with the exact run.
  void meet_some_of_other_routes(int routes) { lanes_of_route_ = static_cast<double>(chunking_.lanes) / routes; }

  PipelineCostModel own;  // without the shares

 private:
  const NcclCommunicator& communicator_;
  const ConnectionLoads& loads_;
  NcclChunking chunking_;
  int calls_;
  std::optional<double> lanes_of_route_;
  // Of the last message.
  LinkId busiest_ = 0;
  bool limited_by_link_ = false;
};

}  // namespace ringside
