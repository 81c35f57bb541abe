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

/// The kinds of finding, which core/code.h lists.
enum class Code : std::uint8_t;

/// What a kind of finding does in a verdict. Findings are shown in this order.
enum class Role : std::uint8_t {
  failure,      // the run is not whole: an error makes it invalid, and a warning unjudged
  shortfall,    // it is too slow: an error fails it, and a warning leaves it unjudged
  cause,        // why it failed or is slow
  doubt,        // as a warning, why it can't be judged
  consequence,  // what happened to the victims of a cause
  proof,        // it is fast enough; without one, nothing passes
  note,
};

/// "gdr-off".
std::string name_of(Code code);
std::vector<std::string> names_of(const std::vector<Code>& codes);
Role role_of(Code code);

/// Something that the user should know, with its evidence and what to do about it.
struct Finding {
  Code code{};
  Severity severity = Severity::info;
  std::string message;
  std::string next_step;
  std::vector<Place> evidence;
  // Those that it is about.
  std::vector<std::string> hosts;
  std::vector<int> ranks;
  bool blames = false;  // they are at fault, and not victims
};

using Findings = std::vector<Finding>;

/// The first with this code; null if there is none.
const Finding* find_code(const Findings& findings, Code code);
/// Errors and warnings come before information; within each, the order is that of the roles, and then of severity.
void sort_findings(Findings& findings);

}  // namespace ringside
