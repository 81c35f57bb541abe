#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

namespace ringside {

/// What a replay needs of a node of a Chakra execution trace.
struct ChakraNode {
  enum class Type : std::uint8_t { invalid, metadata, load, store, compute, send, receive, collective };

  std::uint64_t id = 0;
  std::string name;
  Type type = Type::invalid;
  std::vector<std::uint64_t> control_dependencies;
  std::vector<std::uint64_t> data_dependencies;
  double seconds = 0;
  std::string inputs;  // of a metadata node

  // Its attributes. None is negative.
  bool on_host = false;
  double flops = 0;
  double tensor_bytes = 0;
  std::optional<double> comm_bytes;  // this rank's input
  double comm_type = 0;
  double source = 0;
  double destination = 0;
  double tag = 0;
  std::string group;
};

/// One rank's file, which may be compressed. Throws an InputError if it is damaged, or has more than `most` nodes.
std::vector<ChakraNode> read_chakra_nodes(const std::string& path, std::size_t most);

}  // namespace ringside
