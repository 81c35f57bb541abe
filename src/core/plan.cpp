#include "core/plan.h"

#include <algorithm>
#include <array>

#include "core/text.h"

namespace ringside {
namespace {

constexpr std::array launcher_names{"detect", "local", "openmpi", "openmpi4", "openmpi5", "mpich", "srun"};
constexpr std::array benchmark_names{"ringside-bench", "nccl-tests", "rccl-tests", "osu"};
constexpr std::array plan_kind_names{"acceptance", "experiment", "scan"};

std::size_t position_of_choice(const std::vector<std::string>& names, std::string_view name, std::string_view noun) {
  const auto found = std::find(names.begin(), names.end(), lower(name));
  if (found == names.end()) throw InputError(text("unknown {} {}; {}", noun, in_quotes(name), suggestion(name, names)));
  return found - names.begin();
}

}  // namespace

Environment overlaid(Environment base, const Environment& over) {
  for (const auto& variable : over) {
    const auto old = std::find_if(base.begin(), base.end(), [&](auto& one) { return one.first == variable.first; });
    if (old == base.end()) {
      base.push_back(variable);
    } else {
      old->second = variable.second;
    }
  }
  return base;
}

std::optional<std::string> variable_in(const Environment& environment, std::string_view name) {
  for (const auto& [key, value] : environment) {
    if (key == name) return value;
  }
  return std::nullopt;
}

std::string_view name_of(Launcher launcher) { return launcher_names.at(static_cast<std::size_t>(launcher)); }
std::string_view name_of(Benchmark benchmark) { return benchmark_names.at(static_cast<std::size_t>(benchmark)); }
std::string_view name_of(Plan::Kind kind) { return plan_kind_names.at(static_cast<std::size_t>(kind)); }

Launcher parse_launcher(std::string_view name) {
  if (equal_ignoring_case(name, "slurm")) return Launcher::srun;
  return static_cast<Launcher>(position_of_choice({launcher_names.begin(), launcher_names.end()}, name, "launcher"));
}

Plan::Kind parse_plan_kind(std::string_view name) {
  return static_cast<Plan::Kind>(position_of_choice({plan_kind_names.begin(), plan_kind_names.end()}, name, "kind"));
}

Benchmark parse_benchmark(std::string_view name) {
  return static_cast<Benchmark>(position_of_choice({benchmark_names.begin(), benchmark_names.end()}, name, "tool"));
}

}  // namespace ringside
