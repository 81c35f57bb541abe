#pragma once

#include <memory>

#include "simulate/predict/library.h"

namespace ringside {

/// NCCL on a machine that has an `nccl` section. Its own choice is that of NCCL's tuner.
std::unique_ptr<Library> nccl_library(const Question& question);

/// For any collective.
bool is_nccl_algorithm(const std::string& typed);

}  // namespace ringside
