#pragma once

#include <memory>
#include <vector>

#include "execute/folded/pipelines.h"

namespace ringside {

/// The phases of `folded`, with their loads on the machine's links.
std::shared_ptr<const std::vector<Phase>> phases_on_all_links(const NcclCommunicator& communicator, const Lanes& lanes,
                                                              const FoldedPipelines& folded);

struct PhasesOnLinks {
  std::shared_ptr<const std::vector<Phase>> phases;
  std::vector<Link> links;  // to which they refer
};
/// Likewise, but on only one of each set of links that the phases load alike, which is enough for a call alone.
PhasesOnLinks phases_on_distinct_links(const NcclCommunicator& communicator, const Lanes& lanes,
                                       const FoldedPipelines& folded);

}  // namespace ringside
