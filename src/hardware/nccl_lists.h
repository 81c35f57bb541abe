#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "core/collective.h"

namespace ringside {

// NCCL_ALGO and NCCL_PROTO take "LIST;collective:LIST;...", where ^ before a list excludes.

const std::vector<std::string>& nccl_algorithm_words();
const std::vector<std::string>& nccl_protocol_words();

/// The choices that the last list which applies to the collective leaves.
std::vector<std::string> choices_left(std::string_view value, Collective collective, std::vector<std::string> choices);
/// The first name that is none of the choices; empty if there is none.
std::string unknown_choice_in(std::string_view value, const std::vector<std::string>& choices);

}  // namespace ringside
