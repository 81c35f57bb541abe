#include "workload/step/constants.h"

#include "core/error.h"
#include "core/text.h"
#include "core/units.h"

namespace ringside {
namespace {

constexpr StepConstant constant_rows[] = {
    {"matmul_ampere", &StepConstants::matmul_ampere, 0.01, 1},
    {"matmul_hopper", &StepConstants::matmul_hopper, 0.01, 1},
    {"matmul_blackwell", &StepConstants::matmul_blackwell, 0.01, 1},
    {"matmul_cdna", &StepConstants::matmul_cdna, 0.01, 1},
    {"matmul_fp8", &StepConstants::matmul_fp8, 0.01, 2},
    {"matmul_fp4", &StepConstants::matmul_fp4, 0.01, 2},
    {"matmul_experts", &StepConstants::matmul_experts, 0.01, 2},
    {"operand_passes", &StepConstants::operand_passes, 0, 1000},
    {"cast_bytes", &StepConstants::cast_bytes, 0, 1000},
    {"kernel_seconds", &StepConstants::kernel_seconds, 0, 1},
    {"attention_ampere", &StepConstants::attention_ampere, 0.01, 1},
    {"attention_hopper", &StepConstants::attention_hopper, 0.01, 1},
    {"attention_hopper_flash2", &StepConstants::attention_hopper_flash2, 0.01, 1},
    {"attention_blackwell", &StepConstants::attention_blackwell, 0.01, 1},
    {"attention_cdna", &StepConstants::attention_cdna, 0.01, 1},
    {"attention_flash1", &StepConstants::attention_flash1, 0.01, 1},
    {"attention_ramp_tokens", &StepConstants::attention_ramp_tokens, 0, 1e6},
    {"score_bytes", &StepConstants::score_bytes, 0, 1000},
    {"fused_passes", &StepConstants::fused_passes, 0, 1000},
    {"eager_passes", &StepConstants::eager_passes, 0, 1000},
    {"routing_bytes", &StepConstants::routing_bytes, 0, 1000},
    {"loss_bytes", &StepConstants::loss_bytes, 0, 1000},
    {"accumulate_bytes", &StepConstants::accumulate_bytes, 0, 1000},
    {"unshard_bytes", &StepConstants::unshard_bytes, 0, 1000},
    {"launch_seconds", &StepConstants::launch_seconds, 0, 1},
    {"launch_tensor_seconds", &StepConstants::launch_tensor_seconds, 0, 1},
    {"launch_expert_seconds", &StepConstants::launch_expert_seconds, 0, 1},
    {"launch_each_expert_seconds", &StepConstants::launch_each_expert_seconds, 0, 1},
    {"tensor_overlap", &StepConstants::tensor_overlap, 0, 1},
    {"interference", &StepConstants::interference, 0, 1},
    {"jitter", &StepConstants::jitter, 0, 1},
    {"allocator_slack", &StepConstants::allocator_slack, 0, 1},
    {"context_bytes", &StepConstants::context_bytes, 0, 1e12},
    {"communicator_bytes", &StepConstants::communicator_bytes, 0, 1e12},
    {"compute_scale", &StepConstants::compute_scale, 0.01, 100},
};

}  // namespace

std::span<const StepConstant> step_constants() { return constant_rows; }

void set_constant(StepConstants& constants, std::string_view name, std::string_view value) {
  std::vector<std::string> names;
  for (const StepConstant& row : constant_rows) names.emplace_back(row.name);
  const StepConstant& row = constant_rows[position_among(name, names, "constant")];
  const double number = to_number(value).value_or(-1);
  if (number < row.least || number > row.most)
    throw InputError(
        text("{} is {}; expected a number from {} to {}", row.name, in_quotes(value), row.least, row.most));
  constants.*row.member = number;
}

}  // namespace ringside
