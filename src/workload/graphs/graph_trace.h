#pragma once

#include <cstdint>
#include <functional>
#include <string>
#include <vector>

#include "core/finding.h"
#include "workload/workload.h"

namespace ringside {

/// A job that a file gives as a graph of operations: Chakra's execution traces, or a GOAL schedule.
struct GraphTrace {
  static constexpr std::size_t max_operations = 3'000'000;
  /// Of a Chakra trace. Its work counts neither as computing nor as communication when overlap is measured.
  static constexpr int host_stream = 1 << 30;

  struct Origin {
    std::uint32_t file = 0;  // a place in `files`
    std::uint32_t name = 0;  // and in `names`
    std::uint64_t id = 0;    // a line, or a node's number
    // Of computing that has no recorded time.
    double flops = 0;
    double memory_bytes = 0;
  };

  std::string name;
  int ranks = 0;
  Workload workload;            // without hosts
  std::vector<Origin> origins;  // by operation
  std::vector<std::string> files;
  std::vector<std::string> names;
  std::vector<std::string> group_names;
  bool ids_are_lines = false;
  Findings findings;

  Place place_of(std::size_t operation) const;
  /// "l4", or "node 17 'mlp.up'".
  std::string words_for(std::size_t operation) const;
  /// Gives its place. Throws an InputError beyond the limit.
  std::size_t add(Operation operation, const Origin& origin);
};

/// The operations from `first` on, which depend only on each other. Each comes after its dependencies. Of those that
/// are ready, computing and then receives come last, and otherwise the earliest is first. Throws an InputError that
/// names a cycle, if there is one.
std::vector<std::size_t> dependency_order(const GraphTrace& trace, std::size_t first);

}  // namespace ringside
