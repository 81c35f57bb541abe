#pragma once

#include <mutex>
#include <optional>

#include "core/progress.h"
#include "execute/folded/alltoall_trunks.h"
#include "execute/folded/fixed_shares.h"
#include "execute/folded/flows.h"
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

  /// `call` must come from the planner. The form can run beside other traffic only `with_links`, which costs more.
  /// `on_progress` follows the work that is done only once, if this call has to do it.
  FoldedCall fold(const NcclCall& call, bool with_links, const OnProgress& on_progress = {}) const;

 private:
  struct Pipelines {
    std::once_flag once;
    std::optional<ConnectionLoads> loads;
    std::optional<FoldedPipelines> folded;
    std::vector<std::vector<int>> chains;  // of the first group's broadcast or reduce: the members from head to tail
  };
  struct Exchange {
    std::once_flag once;
    std::optional<FoldedFlows> folded;
    std::optional<TrunkLoads> trunks;  // if these were counted, the folded flows leave them out
  };

  const Pipelines& pipelines_for(const NcclCall& call, const OnProgress& on_progress = {}) const;
  FoldedCall fold_pipelines(const NcclCall& call, bool with_links) const;
  const Exchange& exchange_for(bool pxn, const OnProgress& on_progress = {}) const;
  FoldedCall fold_exchange(const NcclCall& call, bool with_links) const;

  const NcclPlanner& planner_;
  const NcclCommunicator& communicator_;
  mutable std::array<std::array<Pipelines, max_rccl_channels>, nccl_algorithm_count> pipelines_;  // then by lanes
  mutable std::array<Exchange, 2> exchanges_;  // without and with PXN
};

}  // namespace ringside
