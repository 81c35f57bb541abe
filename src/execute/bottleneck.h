#pragma once

#include <functional>
#include <string>

#include "core/bottleneck.h"
#include "execute/exact.h"
#include "libraries/mpi/lower_bounds.h"
#include "libraries/nccl/communicator.h"

namespace ringside {

/// What took most of a simulated collective's time. The path is sought only if no link is the limit.
Bottleneck find_bottleneck(const Machine& machine, const Outcome& outcome,
                           const std::function<CriticalPath()>& find_path);

/// It is called after the link's class, such as "NICs", or else `name`. Where faults matter, the link is named too.
Bottleneck bottleneck_at(const Machine& machine, LinkId link, const std::string& name = "");

/// "NVLink", "NICs", "leaf uplinks"; or the link's own name if it is faulty.
Bottleneck bottleneck_at(const NcclCommunicator& communicator, LinkId link);

}  // namespace ringside
