#include "workload/step/gpu_rates.h"

#include <vector>

#include "core/error.h"
#include "core/text.h"

namespace ringside {
namespace {

struct GpuRow {
  const char* name;
  KernelGeneration generation;
  double teraflops;
  double fp8_speedup;
  double fp4_speedup;
  double terabytes_per_second;
  double gibibytes;
  const char* lesser = "";
};

// The makers' data sheets, without sparsity, and the memory that the driver leaves. All are recalled, none measured.
constexpr GpuRow gpu_rows[] = {
    {"V100", KernelGeneration::ampere, 125, 0, 0, 0.9, 31.7, "V100-16GB"},
    {"V100-16GB", KernelGeneration::ampere, 125, 0, 0, 0.9, 15.7},
    {"A100", KernelGeneration::ampere, 312, 0, 0, 2.04, 79.2, "A100-40GB"},
    {"A100-80GB", KernelGeneration::ampere, 312, 0, 0, 2.04, 79.2},
    {"A100-40GB", KernelGeneration::ampere, 312, 0, 0, 1.555, 39.4},
    {"A800", KernelGeneration::ampere, 312, 0, 0, 2.04, 79.2},
    {"L40S", KernelGeneration::ampere, 362, 2, 0, 0.864, 44.4},
    {"H100", KernelGeneration::hopper, 989, 2, 0, 3.35, 79.1},
    {"H100-PCIe", KernelGeneration::hopper, 756, 2, 0, 2, 79.1},
    {"H100-NVL", KernelGeneration::hopper, 835, 2, 0, 3.9, 93},
    {"H800", KernelGeneration::hopper, 989, 2, 0, 3.35, 79.1},
    {"H20", KernelGeneration::hopper, 148, 2, 0, 4, 95},
    {"H200", KernelGeneration::hopper, 989, 2, 0, 4.8, 139.7},
    {"GH200", KernelGeneration::hopper, 989, 2, 0, 4, 94.5},
    {"B200", KernelGeneration::blackwell, 2250, 2, 4, 7.7, 178.3},
    {"B300", KernelGeneration::blackwell, 2250, 2, 6, 7.7, 267.7},
    {"GB200", KernelGeneration::blackwell, 2500, 2, 4, 8, 184},
    {"GB300", KernelGeneration::blackwell, 2500, 2, 6, 8, 276.5},
    {"MI250X", KernelGeneration::cdna, 191.5, 0, 0, 1.6, 63.9},  // one of its two dies
    {"MI300A", KernelGeneration::cdna, 981, 2, 0, 5.3, 110},     // the host shares the memory
    {"MI300X", KernelGeneration::cdna, 1307, 2, 0, 5.3, 191.5},
    {"MI325X", KernelGeneration::cdna, 1307, 2, 0, 6, 255.5},
    {"MI355X", KernelGeneration::cdna, 2500, 2, 4, 8, 287.5},
};

double chosen_rate(const char* option, std::optional<double> chosen, double otherwise) {
  if (chosen && (*chosen < 1e6 || *chosen > 1e24))
    throw InputError(text("{} is {}; expected from 1e6 to 1e24", option, *chosen));
  return chosen.value_or(otherwise);
}

}  // namespace

GpuRates gpu_rates(const std::string& machine_model, const GpuChoice& choice) {
  GpuRates rates{.name = choice.name.empty() ? machine_model : choice.name, .fp8_speedup = 2, .fp4_speedup = 4};
  std::vector<std::string> names;
  for (const GpuRow& row : gpu_rows) {
    names.emplace_back(row.name);
    if (without_separators(row.name) != without_separators(rates.name)) continue;
    rates = {row.name,
             row.generation,
             row.teraflops * 1e12,
             row.fp8_speedup,
             row.fp4_speedup,
             row.terabytes_per_second * 1e12,
             row.gibibytes * 0x1p30,
             choice.name.empty() && !choice.memory_bytes ? row.lesser : ""};
  }
  if (!choice.name.empty() && rates.flops_per_second == 0)
    throw InputError(text("unknown GPU {}; {}", in_quotes(choice.name), suggestion(choice.name, names)));
  rates.flops_per_second = chosen_rate("--gpu-flops", choice.flops_per_second, rates.flops_per_second);
  rates.memory_bytes_per_second =
      chosen_rate("--gpu-bandwidth", choice.memory_bytes_per_second, rates.memory_bytes_per_second);
  rates.memory_bytes = chosen_rate("--gpu-memory", choice.memory_bytes, rates.memory_bytes);
  return rates;
}

}  // namespace ringside
