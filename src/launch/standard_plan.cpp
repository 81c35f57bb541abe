#include "launch/standard_plan.h"

#include "core/text.h"

namespace ringside {
namespace {

/// Nothing for an empty value.
std::string yaml_line(std::string_view key, const std::string& value) {
  std::string quoted;
  for (const char c : value) quoted += c == '\'' ? "''" : std::string(1, c);
  return value.empty() ? "" : text("{}: '{}'\n", key, quoted);
}

}  // namespace

std::string standard_plan_text(const StandardPlanOptions& options, Benchmark tool) {
  if (!options.tool.empty()) tool = parse_benchmark(options.tool);
  std::string plan = text("format: 1\nname: {}\ntimeout: 15min\n", standard_plan_name);
  plan += yaml_line("launcher", options.launcher) + yaml_line("launcher_options", options.launcher_options) +
          yaml_line("container", options.container) + yaml_line("gpus_per_node", options.gpus_per_node);
  plan += text("benchmark:\n  tool: {}\n", name_of(tool)) + yaml_line("  folder", options.programs) + "stages:\n";
  for (int kind = 0; kind < static_cast<int>(StageKind::burn_in); ++kind)
    plan += text("  {}:\n", name_of(static_cast<StageKind>(kind)));
  const bool none = options.burn_in == "0" || equal_ignoring_case(options.burn_in, "none");
  if (none || (tool == Benchmark::osu && options.burn_in.empty())) return plan;
  return plan + text("  {}:\n", name_of(StageKind::burn_in)) + yaml_line("    duration", options.burn_in);
}

}  // namespace ringside
