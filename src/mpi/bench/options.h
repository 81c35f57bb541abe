#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "core/collective.h"

namespace ringside::bench {

enum class Element : std::uint8_t { int8, uint8, int32, uint32, int64, uint64, float32, float64 };
enum class Reduction : std::uint8_t { sum, prod, min, max };
/// Which figure over the ranks counts as the time. The numbers are those of nccl-tests' -a.
enum class Average : std::uint8_t { mean = 1, min = 2, max = 3 };

struct Options {
  bool help = false;
  bool version = false;
  std::vector<Collective> collectives;
  std::vector<std::uint64_t> sizes;  // with nccl-tests' meaning
  int iterations = 20;
  int warmups = 5;
  int cycles = 1;
  bool validate = true;
  int root = 0;
  Element element = Element::float32;
  Reduction reduction = Reduction::sum;
  Average average = Average::mean;
  int grid_rows = 0;  // 0 without a grid
  int grid_columns = 0;
  std::vector<std::string> groups;
  std::vector<std::string> algorithms = {"default"};  // or the one word "all"
  bool emulate = false;

  bool forces() const { return algorithms != std::vector<std::string>{"default"}; }
};

/// Throws an InputError for bad usage.
Options parse_options(int argc, char** argv);
std::string_view usage();

std::string_view name_of(Element element);
std::string_view name_of(Reduction reduction);
std::string_view name_of(Average average);

}  // namespace ringside::bench
