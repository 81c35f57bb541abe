#pragma once

#include <string>

#include "records/plan.h"

namespace ringside {

/// Stands for the standard plan where a plan's file is expected.
constexpr const char* standard_plan_name = "accept";

/// What a command line may say of the standard plan, as it was typed. Empty where it says nothing.
struct StandardPlanOptions {
  std::string tool;
  std::string programs;
  std::string gpus_per_node;
  std::string burn_in;
  std::string launcher;
  std::string launcher_options;
  std::string container;

  bool operator==(const StandardPlanOptions&) const = default;
};

/// The text of a plan with every stage. `tool` counts unless the options name one.
std::string standard_plan_text(const StandardPlanOptions& options, Benchmark tool);

}  // namespace ringside
