#include "workload/step/memory.h"

#include "support/support.h"

namespace ringside {
namespace {

constexpr double gpt_hidden = 4096;
constexpr double gpt_parameters = 32 * 12 * gpt_hidden * gpt_hidden;

/// Its vocabulary is too small to matter.
Training gpt_training(int gpus) {
  return {{"gpt", 32, 4096, 32, 32, 128, 16384, 1}, 2048, 256, gpus, gpu_rates("H100", {})};
}

StepMemory memory_of(const Training& training, const Layout& layout) {
  EXPECT_EQ(why_impossible(training, layout), "");
  return peak_memory(training, layout, blocks_of(training, layout));
}

TEST(StepMemory, EachStageOfZeroShardsMoreState) {
  Training training = gpt_training(8);
  training.software.gradient_bytes = 2;
  const auto bytes_per_parameter = [&](int zero, int shards) {
    const StepMemory memory = memory_of(training, {.dp = 8, .zero = zero, .shard_group = shards});
    return (memory.weight_bytes + memory.gradient_bytes + memory.optimiser_bytes) / gpt_parameters;
  };
  EXPECT_NEAR(bytes_per_parameter(0, 8), 16, 0.01);
  EXPECT_NEAR(bytes_per_parameter(1, 8), 4 + 12.0 / 8, 0.01);
  EXPECT_NEAR(bytes_per_parameter(2, 8), 2 + 14.0 / 8 + 2.0 / 32, 0.01);
  EXPECT_NEAR(bytes_per_parameter(3, 8), 14.0 / 8 + 6.0 / 32, 0.01);
  EXPECT_NEAR(bytes_per_parameter(3, 2), 14.0 / 2 + 6.0 / 32, 0.01);
}

TEST(StepMemory, ALayerKeepsWhatKorthikantiCounts) {
  Training training = gpt_training(8);
  training.software.attention = AttentionKernel::unfused;
  const auto kept = [&](bool sequence_parallel, Recompute recompute) {
    training.software.sequence_parallel = sequence_parallel;
    return blocks_of(training, {.tp = 8, .recompute = recompute})[BlockKind::dense_layer].kept_bytes / 2048 /
           gpt_hidden;
  };
  constexpr double scores = 5 * 32 * 2048 / gpt_hidden;
  EXPECT_DOUBLE_EQ(kept(false, Recompute::none), 10 + (24 + scores) / 8);
  EXPECT_DOUBLE_EQ(kept(true, Recompute::none), (34 + scores) / 8);
  EXPECT_DOUBLE_EQ(kept(true, Recompute::attention), 34.0 / 8);
  EXPECT_DOUBLE_EQ(kept(false, Recompute::full), 2);
}

TEST(StepMemory, APipelineDoesNotShrinkActivationsAndInterleavingAddsSome) {
  const double whole = memory_of(gpt_training(1), {}).activation_bytes;
  EXPECT_NEAR(memory_of(gpt_training(4), {.pp = 4}).activation_bytes / whole, 1, 0.01);
  EXPECT_NEAR(memory_of(gpt_training(4), {.pp = 4, .vp = 2}).activation_bytes / whole, 1 + 3.0 / 8, 0.02);
}

TEST(StepMemory, UnfusedGatingAndSequenceParallelismNeedFurtherBuffers) {
  Training training = gpt_training(8);
  training.model.gated = true;
  const auto layer = [&] { return blocks_of(training, {.tp = 8})[BlockKind::dense_layer]; };
  const BlockCosts fused = layer();
  EXPECT_DOUBLE_EQ(fused.working_bytes - fused.kept_bytes / 2, 8 * 2048 * gpt_hidden);
  training.software.fused = false;
  EXPECT_DOUBLE_EQ(layer().kept_bytes - fused.kept_bytes, 2 * 2048 * 16384 / 8.0);
}

TEST(StepMemory, EachKindOfParallelismHasBuffersOfNccl) {
  const Training training = gpt_training(8);
  EXPECT_DOUBLE_EQ(
      memory_of(training, {.dp = 2, .tp = 2, .pp = 2}).runtime_bytes - memory_of(training, {.dp = 8}).runtime_bytes,
      2 * training.constants.communicator_bytes);
}

TEST(StepMemory, LogitsCanMakeTheLastStageTheFullest) {
  Training training = gpt_training(2);
  EXPECT_EQ(memory_of(training, {.pp = 2}).stage, 0);
  training.model.vocabulary = 1 << 20;
  EXPECT_EQ(memory_of(training, {.pp = 2}).stage, 1);
}

}  // namespace
}  // namespace ringside
