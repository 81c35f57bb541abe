#pragma once

#include <string_view>

namespace ringside {

std::string_view version();

}  // namespace ringside
