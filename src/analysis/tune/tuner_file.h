#pragma once

#include "analysis/tune/tuning.h"

namespace ringside {

/// The file for NCCL's example tuner plugin, with the gains that it can express. The tuning must have a machine.
std::string tuner_file_of(const Tuning& tuning);

/// The choice of the setting that gains most at a row, of those that a line can express.
std::optional<NcclChoice> tuned_choice_at(const TunedJob& job, std::size_t row);

}  // namespace ringside
