#pragma once

#include <string_view>

namespace ringside {

/// A text file compiled into the program by cmake/embed.cmake.
struct EmbeddedFile {
  std::string_view name;
  std::string_view text;
};

}  // namespace ringside
