#include "workload/step/gpu_rates.h"

#include <cmath>
#include <utility>

#include "support/support.h"

namespace ringside {
namespace {

TEST(GpuRates, TheNameGivesTheMemory) {
  const std::pair<const char*, int> gibibytes[] = {
      {"NVIDIA A100-SXM4-80GB", 79}, {"a100_40gb", 39}, {"NVIDIA A100 80GB PCIe", 79}, {"Tesla V100-SXM2-32GB", 31},
      {"NVIDIA H100 80GB HBM3", 79}, {"H100-64GB", 63}, {"NVIDIA H100 NVL", 93},       {"NVIDIA GH200 480GB", 94}};
  for (const auto& [name, expected] : gibibytes)
    EXPECT_EQ(std::floor(gpu_rates(name, {}).memory_bytes / 0x1p30), expected) << name;
}

TEST(GpuRates, ANameThatVersionsShareMeansTheSmaller) {
  for (const char* name : {"V100", "A100", "A800", "H20", "GH200"}) {
    const GpuRates rates = gpu_rates(name, {});
    const GpuRates::Version larger = rates.larger.value_or(GpuRates::Version{});
    EXPECT_LT(rates.memory_bytes, larger.memory_bytes) << name;
    EXPECT_FALSE(gpu_rates(name, {.name = larger.name}).larger) << name;
    EXPECT_FALSE(gpu_rates(name, {.memory_bytes = 1e10}).larger) << name;
  }
}

}  // namespace
}  // namespace ringside
