#pragma once

#include <array>
#include <cstdint>
#include <string_view>
#include <vector>

#include "hardware/spec.h"
#include "records/run.h"

namespace ringside {

/// Sizes up to this are ruled by latency, and those above `most_middle_bytes` by bandwidth.
constexpr std::uint64_t most_small_bytes = std::uint64_t{4} << 20;
constexpr std::uint64_t most_middle_bytes = std::uint64_t{128} << 20;
/// 0 for small sizes, 1 for middle and 2 for large ones.
constexpr std::size_t size_class(std::uint64_t bytes) {
  return bytes <= most_small_bytes ? 0 : bytes <= most_middle_bytes ? 1 : 2;
}

/// A kind of job whose results differ between healthy sites to a degree of its own.
struct JobKind {
  std::string_view name;    // in machines/parts/fitted.yaml
  std::string_view reason;  // why sites differ, as a clause
};
/// All that a job on this GPU machine is of, the most telling first.
std::vector<JobKind> kinds_of_job(const MachineSpec& spec, const Machine& machine, Collective collective);

/// The factor within which healthy sites lie on either side of a prediction.
struct Spread {
  std::array<double, 3> factors{1, 1, 1};  // by size_class
  std::string_view reason;                 // of the kind that is widest at large sizes
};
Spread spread_of(const std::vector<JobKind>& kinds);

/// Gives each row of NCCL's its range, whose fast end is never beyond the ceiling.
void add_ranges(const MachineSpec& spec, const Machine& machine, Run& predicted);

}  // namespace ringside
