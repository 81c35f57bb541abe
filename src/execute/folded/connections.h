#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "core/big_vector.h"
#include "execute/folded/signature.h"
#include "libraries/nccl/communicator.h"

namespace ringside {

/// Who sends to whom on one lane of a pipeline, and over which links. A large job has millions of connections, so each
/// keeps only its links and shares the rest with those like it.
struct LaneConnections {
  /// Reads the first step in which each member sends. The plan's slices must be one byte long, so that the bytes of a
  /// connection are its part of a slice.
  LaneConnections(const NcclCommunicator& communicator, NcclAlgorithm algorithm, const CollectivePlan& plan,
                  std::size_t group_number, int lane_number);

  struct Connection {
    int sender = 0;
    int receiver = 0;
    std::uint32_t shape = 0;
  };
  /// A message and its route, but for which links these are.
  struct Shape {
    Signature signature;
    double bytes = 0;
    std::vector<double> shares;  // of its links
  };

  /// Calls `visit` with each connection, its shape and its links.
  template <typename Visit>
  void for_each(const Visit& visit) const {
    const LinkId* next = links.data();
    for (const Connection& connection : connections) {
      const Shape& shape = shapes[connection.shape];
      visit(connection, shape, std::span(next, shape.shares.size()));
      next += shape.shares.size();
    }
  }

  std::size_t group = 0;
  int lane = 0;
  BigVector<Connection> connections;  // by ascending sender
  BigVector<LinkId> links;            // of one connection after the other
  std::vector<Shape> shapes;
};

/// All lanes of all groups.
using Lanes = std::vector<const LaneConnections*>;

}  // namespace ringside
