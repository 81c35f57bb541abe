#pragma once

#include <cstdint>
#include <optional>
#include <span>

#include "core/collective.h"
#include "libraries/nccl/communicator.h"

namespace ringside {

struct NcclChoice {
  NcclAlgorithm algorithm = NcclAlgorithm::ring;
  Protocol protocol = Protocol::simple;
  /// MSCCL's allreduce on a full mesh, in which each GPU sends to all others at once. That loads the links as the rings
  /// do, in two steps in place of 2 (n - 1), and so it is simulated as rings whose hand-overs are that much shorter.
  bool all_pairs = false;
};

struct TunerEstimate {
  double latency_us = 0;
  double gbs = 0;
};
/// The two terms of what NCCL expects a call of this size to take.
TunerEstimate tuner_estimate(const NcclCommunicator& communicator, Collective collective, NcclChoice choice,
                             double bytes);

/// The candidate that the tuner expects to be fastest.
NcclChoice tune(const NcclCommunicator& communicator, Collective collective, std::span<const NcclChoice> candidates,
                double bytes);

}  // namespace ringside
