#pragma once

#include <memory>

#include "execute/predict/library.h"

namespace ringside {

/// NCCL on a machine that has an `nccl` section. Its own choice is that of NCCL's tuner.
std::unique_ptr<Library> nccl_library(const Question& question);

bool is_nccl_algorithm(Collective collective, const std::string& typed);

}  // namespace ringside
