#pragma once

#include <optional>
#include <string_view>

#include "hardware/keys.h"
#include "hardware/nccl.h"

namespace ringside {

NcclLibrary read_nccl(const Section& keys);

/// A value of NCCL_P2P_LEVEL or NCCL_NET_GDR_LEVEL: a type of path, or one of the numbers that old releases took.
std::optional<PathType> find_path_level(std::string_view word);

}  // namespace ringside
