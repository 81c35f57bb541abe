#pragma once

#include <mutex>

#include "execute/nccl/pipeline_costs.h"

namespace ringside {

/// Times the collectives that NCCL runs as pipelines. It folds each algorithm once for each number of channels, and is
/// safe to use from several threads.
class NcclCollectives {
 public:
  NcclCollectives(const NcclCommunicator& communicator, Collective collective)
      : communicator_(communicator), collective_(collective) {}

  NcclTiming time(NcclChoice choice, const NcclCut& cut, bool exact) const;

 private:
  struct Folded {
    std::once_flag once;
    std::optional<LinkShares> shares;
    std::optional<FoldedPipelines> pipelines;
  };
  struct Laid {
    std::once_flag once;
    std::vector<Pipeline> pipelines;    // by group
    std::vector<CollectivePlan> plans;  // without their schedules and lanes
    std::array<Folded, most_nccl_channels> by_lanes;
  };

  void lay_out(NcclAlgorithm algorithm, Laid& laid) const;

  const NcclCommunicator& communicator_;
  Collective collective_;
  mutable std::array<Laid, static_cast<std::size_t>(NcclAlgorithm::nvls_tree) + 1> by_algorithm_;
};

}  // namespace ringside
