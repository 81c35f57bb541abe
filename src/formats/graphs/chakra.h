#pragma once

#include <map>
#include <optional>

#include "workload/graphs/graph_trace.h"

namespace ringside {

/// Each rank's PREFIX.RANK.et, given their folder, their prefix or one of them. Empty if the path is none of those.
std::map<int, std::string> chakra_files(const std::string& path);

struct ChakraOptions {
  std::optional<std::string> groups;  // a JSON file; by default PREFIX.json or groups.json beside the traces
  std::optional<int> ranks;           // of the job, if more than the traces and groups show
};

GraphTrace read_chakra(const std::string& name, const std::map<int, std::string>& files, const ChakraOptions& options);

}  // namespace ringside
