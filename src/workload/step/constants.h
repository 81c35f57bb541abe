#pragma once

#include <span>
#include <string_view>

namespace ringside {

/// What kernels cost beyond the data sheet. Each belongs to a kind of kernel or a generation of GPU. Unless marked as
/// recalled, the values are fitted to published steps by `./dev bench steps --fit`, which also holds their priors.
struct StepConstants {
  // Shares of the 16-bit peak that a very large matrix product reaches.
  double matmul_ampere = 0.877;
  double matmul_hopper = 0.744;
  double matmul_blackwell = 0.742;
  double matmul_cdna = 0.55;  // recalled
  // Further factors.
  double matmul_fp8 = 0.922;
  double matmul_fp4 = 0.744;
  double matmul_experts = 0.765;    // of a grouped product
  double operand_passes = 0.753;    // over a product's operands in memory, that its arithmetic doesn't hide
  double cast_bytes = 3.36;         // moved for each element that is quantised to FP8 or FP4
  double kernel_seconds = 5.62e-6;  // for a product to fill and drain the GPU

  // Shares of the peak that fused attention reaches on long sequences.
  double attention_ampere = 0.548;
  double attention_hopper = 0.578;
  double attention_hopper_flash2 = 0.279;
  double attention_blackwell = 0.482;
  double attention_cdna = 0.3;         // recalled
  double attention_flash1 = 0.636;     // a further factor, on the rate of FlashAttention 2
  double attention_ramp_tokens = 287;  // the length at which it has half that rate
  double score_bytes = 13.8;           // moved for each score by unfused attention

  // Work that memory bounds.
  double fused_passes = 2.5;  // over a layer's activations, by norms, activations and residuals
  double eager_passes = 3.56;
  double routing_bytes = 9.07;     // for each element that goes to an expert, each time that they are sorted
  double loss_bytes = 11.2;        // for each logit
  double accumulate_bytes = 6.06;  // for each parameter and microbatch, to add up its gradient
  double unshard_bytes = 11.2;     // more where FSDP copies weights and gradients to and from its calls' buffers

  // The host's time to launch one pass over a layer.
  double launch_seconds = 1.53e-3;
  double launch_tensor_seconds = 1.12e-3;       // more with tensor parallelism
  double launch_expert_seconds = 2.50e-3;       // more with experts
  double launch_each_expert_seconds = 6.47e-5;  // and for each expert on the GPU, whose products are launched apart

  double tensor_overlap = 0.673;  // the share of tensor communication that can run under the adjoining products
  double interference = 0.154;    // computing loses this share of the time for which communication runs beside it
  double jitter = 0.00533;        // the slowest GPU is slower by this much for each doubling of their number

  // Memory beyond the tensors; chosen on published peaks, and on runs that only just fitted.
  double allocator_slack = 0.08;
  double context_bytes = 0.65 * 0x1p30;       // CUDA's
  double communicator_bytes = 0.55 * 0x1p30;  // NCCL's, for each kind of parallelism

  double compute_scale = 1;  // multiplies the time of all computing and launching; a measured step sets it
};

struct StepConstant {
  std::string_view name;
  double StepConstants::* member;
  double least;
  double most;
};
std::span<const StepConstant> step_constants();

/// Throws an InputError for an unknown name, or a value outside its range.
void set_constant(StepConstants& constants, std::string_view name, std::string_view value);

}  // namespace ringside
