#pragma once

#include "analysis/tune/tuning.h"
#include "core/progress.h"

namespace ringside {

/// The few settings that are worth measuring on a GPU machine, with their predicted effects. Throws an InputError if
/// the machine has no NCCL. There are none if no setting comes close to what NCCL does by itself.
Tuning propose_settings(const MachineSpec& spec, const std::vector<Collective>& collectives,
                        const std::vector<std::uint64_t>& sizes, double least_percent,
                        const OnProgress& on_progress = {});

}  // namespace ringside
