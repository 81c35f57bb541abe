#pragma once

#include <cstdint>
#include <optional>
#include <string>

namespace ringside {

/// Chooses the efficiencies of a GPU's kernels. Volta and Ada count as Ampere.
enum class KernelGeneration : std::uint8_t { ampere, hopper, blackwell, cdna };

/// What a GPU can compute and hold.
struct GpuRates {
  std::string name;
  KernelGeneration generation = KernelGeneration::hopper;
  double flops_per_second = 0;  // dense, with 16 bits
  double fp8_speedup = 0;       // of the peak; 0 without that format
  double fp4_speedup = 0;
  double memory_bytes_per_second = 0;
  double memory_bytes = 0;  // that a program can allocate

  struct Version {
    std::string name;
    double memory_bytes = 0;
  };
  /// Where the name doesn't tell two versions apart, the figures above are the smaller one's.
  std::optional<Version> larger;
};

/// The user's corrections.
struct GpuChoice {
  std::string name;
  std::optional<double> flops_per_second;
  std::optional<double> memory_bytes_per_second;
  std::optional<double> memory_bytes;
};

/// By the chosen name, or else the machine's model. Figures that neither the table nor the user gives are 0. Throws an
/// InputError for a chosen name that the table lacks, and for impossible figures.
GpuRates gpu_rates(const std::string& machine_model, const GpuChoice& choice);

}  // namespace ringside
