#include "records/plan.h"

#include <algorithm>
#include <array>

#include "core/text.h"

namespace ringside {
namespace {

constexpr std::array launcher_names{"detect", "local", "openmpi", "openmpi4", "openmpi5", "mpich", "srun"};
constexpr std::array benchmark_names{"ringside-bench", "nccl-tests", "rccl-tests", "osu"};
constexpr std::array plan_kind_names{"acceptance", "experiment", "scan", "staged"};
constexpr std::array stage_names{"nodes", "pairs", "rails", "leaves", "across-leaves", "whole", "burn-in"};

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

std::vector<std::string> host_names_of(const std::vector<PlanHost>& hosts) {
  std::vector<std::string> names;
  names.reserve(hosts.size());
  for (const PlanHost& host : hosts) names.push_back(host.name);
  return names;
}

std::string format_duration(double seconds) {
  if (seconds < 90) return text("{:.0f} s", std::max(seconds, 1.0));
  return seconds < 5400 ? text("{:.0f} min", seconds / 60) : text("{:.1f} h", seconds / 3600);
}

std::string_view name_of(Launcher launcher) { return launcher_names.at(static_cast<std::size_t>(launcher)); }
std::string_view name_of(Benchmark benchmark) { return benchmark_names.at(static_cast<std::size_t>(benchmark)); }
std::string_view name_of(Plan::Kind kind) { return plan_kind_names.at(static_cast<std::size_t>(kind)); }
std::string_view name_of(StageKind kind) { return stage_names.at(static_cast<std::size_t>(kind)); }

StageKind parse_stage_kind(std::string_view name) {
  std::string spelt(name);
  std::replace_if(spelt.begin(), spelt.end(), [](char c) { return c == '_' || c == ' '; }, '-');
  return static_cast<StageKind>(position_among(spelt, {stage_names.begin(), stage_names.end()}, "stage"));
}

Launcher parse_launcher(std::string_view name) {
  if (equal_ignoring_case(name, "slurm")) return Launcher::srun;
  return static_cast<Launcher>(position_among(name, {launcher_names.begin(), launcher_names.end()}, "launcher"));
}

Plan::Kind parse_plan_kind(std::string_view name) {
  return static_cast<Plan::Kind>(position_among(name, {plan_kind_names.begin(), plan_kind_names.end()}, "kind"));
}

Benchmark parse_benchmark(std::string_view name) {
  return static_cast<Benchmark>(position_among(name, {benchmark_names.begin(), benchmark_names.end()}, "tool"));
}

}  // namespace ringside
