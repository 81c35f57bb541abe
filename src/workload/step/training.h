#pragma once

#include <algorithm>
#include <array>
#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "workload/step/constants.h"
#include "workload/step/gpu_rates.h"
#include "workload/step/transformer.h"

namespace ringside {

enum class Precision : std::uint8_t { bf16, fp16, fp8, fp4 };
constexpr std::array<std::string_view, 4> precision_names{"bf16", "fp16", "fp8", "fp4"};

/// `ops` is every second product and all elementwise work; `half` is every second layer in full.
enum class Recompute : std::uint8_t { none, attention, ops, half, full };
constexpr std::array<std::string_view, 5> recompute_names{"none", "attention", "ops", "half", "full"};

/// `best` is cuDNN's or FlashAttention 3, where the GPU has them. `flash1` includes its port to Triton.
enum class AttentionKernel : std::uint8_t { best, flash2, flash1, unfused };
/// In place on 16-bit logits; Megatron's, with one 32-bit copy; PyTorch's, with several.
enum class LossKernel : std::uint8_t { fused, megatron, float32 };
enum class ContextExchange : std::uint8_t { ring, allgather, ulysses };

/// How the framework does its work. The defaults are those of Megatron with Transformer Engine.
struct Software {
  Precision precision = Precision::bf16;
  AttentionKernel attention = AttentionKernel::best;
  LossKernel loss = LossKernel::megatron;
  ContextExchange context = ContextExchange::ring;
  bool fused = true;  // elementwise work is fused or compiled
  bool sequence_parallel = true;
  bool tensor_overlap = false;
  bool overlap = true;            // of data-parallel calls, and of an interleaved pipeline's sends
  bool deepep = false;            // a token goes once to each destination, however many of its experts are there
  bool expert_overlap = false;    // one microbatch's alltoalls run under another's computing
  int gradient_bytes = 0;         // 0 for 2 with FP16, and otherwise 4
  bool balanced_stages = false;   // the output layer counts when layers are dealt out
  std::vector<int> stage_layers;  // the user's own, for each chunk of each stage in the model's order

  double bytes_per_gradient() const {
    return gradient_bytes > 0 ? gradient_bytes : precision == Precision::fp16 ? 2 : 4;
  }
  /// Where both a 16-bit and a 32-bit gradient are kept, the second is reduced.
  double bytes_per_reduced_gradient() const { return std::min(4.0, bytes_per_gradient()); }
  bool quantises() const { return precision == Precision::fp8 || precision == Precision::fp4; }
};

/// All that a search of layouts holds fixed.
struct Training {
  Transformer model;
  int sequence = 0;
  int global_batch = 0;  // sequences
  int gpus = 0;
  GpuRates gpu;
  Software software;
  StepConstants constants;
};

/// How a step is divided. Ranks are numbered as in Megatron: tensor varies fastest, then context, data and pipeline.
struct Layout {
  int dp = 1;
  int tp = 1;
  int pp = 1;
  int cp = 1;
  int ep = 1;  // regroups the GPUs of a stage, and so is no factor of their number
  int vp = 1;  // chunks per stage
  int micro_batch = 1;
  int zero = 1;
  int shard_group = 1;  // of the dp x cp ranks that hold the same weights, those that divide the sharded state
  Recompute recompute = Recompute::none;

  int stage_gpus() const { return tp * cp * dp; }
  /// With a pipeline, ZeRO-2 and ZeRO-3 gather and reduce once a step.
  bool shards_each_microbatch() const { return zero >= 2 && pp == 1; }
};

int microbatches(const Training& training, const Layout& layout);
/// In one microbatch, on one GPU.
double tokens_per_microbatch(const Training& training, const Layout& layout);

/// Names the first constraint that the layout breaks. Empty if it can run, memory aside.
std::string why_impossible(const Training& training, const Layout& layout);
/// "dp 16, tp 8, pp 4", without degrees of 1.
std::string degrees_in_words(const Layout& layout);

}  // namespace ringside
