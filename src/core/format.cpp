// Debian has no static fmt, so its header-only form is compiled here, once.
#define FMT_HEADER_ONLY
#include "core/text.h"

namespace ringside {

std::string format_arguments(fmt::string_view pattern, fmt::format_args arguments) {
  return fmt::vformat(pattern, arguments);
}

}  // namespace ringside
