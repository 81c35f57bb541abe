#include "workload/step/gpu_rates.h"

#include <algorithm>
#include <string_view>
#include <vector>

#include "core/error.h"
#include "core/text.h"
#include "core/units.h"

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
  const char* larger = "";
};

// The makers' data sheets, without sparsity, and the memory that the driver leaves. All are recalled, none measured.
// A name that several versions share has the figures of the one with the least memory.
constexpr GpuRow gpu_rows[] = {
    {"V100", KernelGeneration::ampere, 125, 0, 0, 0.9, 15.7, "V100-32GB"},
    {"V100-16GB", KernelGeneration::ampere, 125, 0, 0, 0.9, 15.7},
    {"V100-32GB", KernelGeneration::ampere, 125, 0, 0, 0.9, 31.7},
    {"T4", KernelGeneration::ampere, 65, 0, 0, 0.32, 14.6},
    {"A100", KernelGeneration::ampere, 312, 0, 0, 1.555, 39.4, "A100-80GB"},
    {"A100-40GB", KernelGeneration::ampere, 312, 0, 0, 1.555, 39.4},
    {"A100-64GB", KernelGeneration::ampere, 312, 0, 0, 1.64, 63.4},
    {"A100-80GB", KernelGeneration::ampere, 312, 0, 0, 2.04, 79.2},
    {"A800", KernelGeneration::ampere, 312, 0, 0, 1.555, 39.4, "A800-80GB"},
    {"A800-40GB", KernelGeneration::ampere, 312, 0, 0, 1.555, 39.4},
    {"A800-80GB", KernelGeneration::ampere, 312, 0, 0, 2.04, 79.2},
    {"A10", KernelGeneration::ampere, 125, 0, 0, 0.6, 22},
    {"A30", KernelGeneration::ampere, 165, 0, 0, 0.933, 23.5},
    {"A40", KernelGeneration::ampere, 150, 0, 0, 0.696, 44.4},
    {"L4", KernelGeneration::ampere, 121, 2, 0, 0.3, 22},
    {"L20", KernelGeneration::ampere, 119.5, 2, 0, 0.864, 44.4},
    {"L40", KernelGeneration::ampere, 181, 2, 0, 0.864, 44.4},
    {"L40S", KernelGeneration::ampere, 362, 2, 0, 0.864, 44.4},
    {"RTX-A6000", KernelGeneration::ampere, 155, 0, 0, 0.768, 47.4},
    {"RTX-3090", KernelGeneration::ampere, 71, 0, 0, 0.936, 23.6},  // these three with 32-bit sums
    {"RTX-4090", KernelGeneration::ampere, 165, 2, 0, 1.008, 23.6},
    {"RTX-5090", KernelGeneration::ampere, 210, 2, 0, 1.792, 31.4},
    {"H100", KernelGeneration::hopper, 989, 2, 0, 3.35, 79.1},
    {"H100-94GB", KernelGeneration::hopper, 989, 2, 0, 2.4, 93},
    {"H100-PCIe", KernelGeneration::hopper, 756, 2, 0, 2, 79.1},
    {"H100-NVL", KernelGeneration::hopper, 835, 2, 0, 3.9, 93},
    {"H800", KernelGeneration::hopper, 989, 2, 0, 3.35, 79.1},
    {"H800-PCIe", KernelGeneration::hopper, 756, 2, 0, 2, 79.1},
    {"H20", KernelGeneration::hopper, 148, 2, 0, 4, 95, "H20-141GB"},
    {"H20-96GB", KernelGeneration::hopper, 148, 2, 0, 4, 95},
    {"H20-141GB", KernelGeneration::hopper, 148, 2, 0, 4.8, 139.7},
    {"H200", KernelGeneration::hopper, 989, 2, 0, 4.8, 139.7},
    {"H200-NVL", KernelGeneration::hopper, 835, 2, 0, 4.8, 139.7},
    {"GH200", KernelGeneration::hopper, 989, 2, 0, 4, 94.5, "GH200-144GB"},
    {"GH200-96GB", KernelGeneration::hopper, 989, 2, 0, 4, 94.5},
    {"GH200-144GB", KernelGeneration::hopper, 989, 2, 0, 4.9, 142.5},
    {"B200", KernelGeneration::blackwell, 2250, 2, 4, 7.7, 178.3},
    {"B300", KernelGeneration::blackwell, 2250, 2, 6, 7.7, 267.7},
    {"GB200", KernelGeneration::blackwell, 2500, 2, 4, 8, 184},
    {"GB300", KernelGeneration::blackwell, 2500, 2, 6, 8, 276.5},
    {"MI100", KernelGeneration::cdna, 92.3, 0, 0, 1.2, 31.9},  // in BF16
    {"MI210", KernelGeneration::cdna, 181, 0, 0, 1.6, 63.9},
    {"MI250", KernelGeneration::cdna, 181, 0, 0, 1.6, 63.9},  // one of its two dies
    {"MI250X", KernelGeneration::cdna, 191.5, 0, 0, 1.6, 63.9},
    {"MI300A", KernelGeneration::cdna, 981, 2, 0, 5.3, 110},  // the host shares the memory
    {"MI300X", KernelGeneration::cdna, 1307, 2, 0, 5.3, 191.5},
    {"MI325X", KernelGeneration::cdna, 1307, 2, 0, 6, 255.5},
    {"MI350X", KernelGeneration::cdna, 2300, 2, 4, 8, 287.5},
    {"MI355X", KernelGeneration::cdna, 2500, 2, 4, 8, 287.5},
};

std::vector<std::string> gpu_name_words(std::string_view name) {
  std::string spaced = lower(name);
  std::replace_if(spaced.begin(), spaced.end(), [](char c) { return c == '-' || c == '_'; }, ' ');
  const std::vector<std::string_view> words = split_blanks(spaced);
  return {words.begin(), words.end()};
}

/// The row with the most words, all of which the name has: "NVIDIA A100-SXM4-40GB" is an A100-40GB. Null for none.
const GpuRow* find_gpu_row(const std::string& name) {
  const std::vector<std::string> words = gpu_name_words(name);
  const auto is_given = [&](const std::string& word) { return std::count(words.begin(), words.end(), word) > 0; };
  const GpuRow* found = nullptr;
  std::size_t most = 0;
  for (const GpuRow& row : gpu_rows) {
    if (without_separators(row.name) == without_separators(name)) return &row;
    const std::vector<std::string> own = gpu_name_words(row.name);
    if (own.size() <= most || !std::all_of(own.begin(), own.end(), is_given)) continue;
    found = &row;
    most = own.size();
  }
  return found;
}

GpuRates rates_of_row(const GpuRow& row, const std::string& name) {
  GpuRates rates{row.name,
                 row.generation,
                 row.teraflops * 1e12,
                 row.fp8_speedup,
                 row.fp4_speedup,
                 row.terabytes_per_second * 1e12,
                 row.gibibytes * 0x1p30};
  if (const GpuRow* larger = find_gpu_row(row.larger)) rates.larger = {larger->name, larger->gibibytes * 0x1p30};
  // A size that the table lacks can only lower the memory: "GH200 480GB" gives that of the CPU.
  for (const std::string& word : gpu_name_words(name)) {
    const double gibibytes = word.ends_with("gb") ? to_number(word.substr(0, word.size() - 2)).value_or(0) : 0;
    if (gibibytes < 1 || gibibytes >= row.gibibytes) continue;
    constexpr double usable_share = 0.99;
    rates.name = name;
    rates.memory_bytes = usable_share * gibibytes * 0x1p30;
    rates.larger.reset();
  }
  return rates;
}

double chosen_rate(const char* option, std::optional<double> chosen, double otherwise) {
  if (chosen && (*chosen < 1e6 || *chosen > 1e24))
    throw InputError(text("{} is {}; expected from 1e6 to 1e24", option, *chosen));
  return chosen.value_or(otherwise);
}

}  // namespace

GpuRates gpu_rates(const std::string& machine_model, const GpuChoice& choice) {
  GpuRates rates{.name = choice.name.empty() ? machine_model : choice.name, .fp8_speedup = 2, .fp4_speedup = 4};
  if (rates.name.find("MIG") != std::string::npos)
    throw InputError(text("{} is a MIG slice, and NCCL can't join those; name a whole GPU", in_quotes(rates.name)));
  if (const GpuRow* row = find_gpu_row(rates.name)) {
    rates = rates_of_row(*row, rates.name);
  } else if (!choice.name.empty()) {
    std::vector<std::string> names;
    for (const GpuRow& known : gpu_rows) names.emplace_back(known.name);
    throw InputError(text("unknown GPU {}; {}", in_quotes(choice.name), suggestion(choice.name, names)));
  }
  if (choice.memory_bytes) rates.larger.reset();
  rates.flops_per_second = chosen_rate("--gpu-flops", choice.flops_per_second, rates.flops_per_second);
  rates.memory_bytes_per_second =
      chosen_rate("--gpu-bandwidth", choice.memory_bytes_per_second, rates.memory_bytes_per_second);
  rates.memory_bytes = chosen_rate("--gpu-memory", choice.memory_bytes, rates.memory_bytes);
  return rates;
}

}  // namespace ringside
