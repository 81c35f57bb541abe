#pragma once

#include <cstdint>
#include <optional>
#include <span>

#include "core/collective.h"
#include "simulate/nccl/communicator.h"

namespace ringside {

enum class NcclAlgorithm : std::uint8_t { ring, tree, nvls, nvls_tree };

struct NcclChoice {
  NcclAlgorithm algorithm = NcclAlgorithm::ring;
  Protocol protocol = Protocol::simple;
};

/// What NCCL's tuner expects a call to take. It is a crude figure that serves only to choose, and so it knows nothing
/// of faults or of a forced number of channels. The formula and its tables are those of NCCL 2.27.
double tuner_seconds(const NcclCommunicator& communicator, Collective collective, NcclChoice choice, double bytes);

/// The candidate that the tuner expects to be fastest.
NcclChoice tune(const NcclCommunicator& communicator, Collective collective, std::span<const NcclChoice> candidates,
                double bytes);

}  // namespace ringside
