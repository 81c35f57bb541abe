#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "core/error.h"

namespace ringside {

enum class Severity : std::uint8_t { info, warning, error };

constexpr std::string_view name_of(Severity severity) {
  if (severity == Severity::info) return "info";
  return severity == Severity::warning ? "warning" : "error";
}

/// Something that the user should know, with its evidence and what to do about it.
struct Finding {
  std::string code;
  Severity severity = Severity::info;
  std::string message;
  std::string next_step;
  std::vector<Place> evidence;
};

/// Keeps the order within each severity.
void errors_first(std::vector<Finding>& findings);

}  // namespace ringside
