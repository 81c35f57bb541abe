#pragma once

#include <string_view>

#include "core/finding.h"

namespace ringside {

/// The inverse of name_of(Code). Throws an InputError for an unknown name.
Code parse_code(std::string_view name);

}  // namespace ringside
