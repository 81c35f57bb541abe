#pragma once

#include "analysis/tune/tuning.h"
#include "records/manifest.h"

namespace ringside {

/// Holds each variant of an experiment against its first, and keeps the gains that are beyond the noise. `machine`
/// gives the predictions and NCCL's own choices; without one it is guessed from the logs.
Tuning judge_settings(const Manifest& manifest, std::optional<MachineSpec> machine, double least_percent);

}  // namespace ringside
