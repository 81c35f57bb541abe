#pragma once

#include <cstdint>
#include <optional>
#include <span>

#include "core/collective.h"
#include "libraries/nccl/communicator.h"

namespace ringside {

enum class NcclAlgorithm : std::uint8_t { ring, tree, nvls, nvls_tree };
constexpr std::size_t nccl_algorithm_count = 4;

struct NcclChoice {
  NcclAlgorithm algorithm = NcclAlgorithm::ring;
  Protocol protocol = Protocol::simple;
};

/// The candidate that the tuner expects to be fastest.
NcclChoice tune(const NcclCommunicator& communicator, Collective collective, std::span<const NcclChoice> candidates,
                double bytes);

}  // namespace ringside
