#pragma once

#include <mutex>
#include <optional>

#include "core/progress.h"
#include "execute/folded/alltoall_trunks.h"
#include "execute/folded/chains.h"
#include "execute/folded/flows.h"
#include "execute/folded/phase_loads.h"
#include "libraries/nccl/planner.h"

namespace ringside {

struct FoldedCall {
  FluidForm fluid;
  Bottleneck limit;  // of the connection or link that is busy for the longest
  double limit_seconds = 0;
};

/// Times NCCL's calls without following their messages. What doesn't depend on the size is worked out once for each
/// algorithm and number of channels. It is safe to use from several threads.
class NcclFolder {
 public:
  explicit NcclFolder(const NcclPlanner& planner) : planner_(planner), communicator_(planner.communicator) {}

  /// Each costs more than the one before.
  enum class Detail : std::uint8_t {
    fixed_shares,  // the time at fixed shares of the links, which is too long where a pipeline is seldom full
    time,          // the time
    links,         // a flow that can run beside other traffic
    phases,        // and the phases of a short call
  };
  /// `call` must come from the planner. `on_progress` follows the work that is done only once, if this call has to do
  /// it.
  FoldedCall fold(const NcclCall& call, Detail detail, const OnProgress& on_progress = {}) const;

 private:
  struct Lane {
    std::once_flag once;
    std::vector<LaneConnections> by_group;
  };
  struct Pipelines {
    std::once_flag once;
    Lanes lanes;
    std::optional<ConnectionLoads> loads;
    std::optional<FoldedPipelines> folded;
    std::optional<Chains> chains;  // of the first group's broadcast or reduce
    std::once_flag once_on_distinct_links;
    PhasesOnLinks on_distinct_links;
    std::once_flag once_on_all_links;
    std::shared_ptr<const std::vector<Phase>> on_all_links;
  };
  struct Exchange {
    std::once_flag once;
    std::optional<FoldedFlows> folded;
    std::optional<TrunkLoads> trunks;  // if these were counted, the folded flows leave them out
  };

  Lanes lanes_of(NcclAlgorithm algorithm, const std::vector<CollectivePlan>& plans,
                 const OnProgress& on_progress) const;
  Pipelines& pipelines_for(const NcclCall& call, const OnProgress& on_progress = {}) const;
  std::optional<PhasedCall> phases_alone(Pipelines& pipelines, const FoldedPipelines::Timing& timing,
                                         PipelineCostModel& costs) const;
  FoldedCall fold_pipelines(const NcclCall& call, Detail detail) const;
  const Exchange& exchange_for(bool pxn, const OnProgress& on_progress = {}) const;
  FoldedCall fold_exchange(const NcclCall& call, bool with_links) const;

  const NcclPlanner& planner_;
  const NcclCommunicator& communicator_;
  mutable std::array<std::array<Lane, max_rccl_channels>, nccl_algorithm_count> lanes_;           // then by number
  mutable std::array<std::array<Pipelines, max_rccl_channels>, nccl_algorithm_count> pipelines_;  // then by lanes
  mutable std::array<Exchange, 2> exchanges_;  // without and with PXN
};

}  // namespace ringside
