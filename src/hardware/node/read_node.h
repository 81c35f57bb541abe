#pragma once

#include <optional>

#include "hardware/node/graph.h"
#include "hardware/spec.h"

namespace ringside {

/// The graph of a GPU machine's node, from its `pcie` section and its levels. Without a tree, each GPU shares a switch
/// with its NICs. Nothing for a node of more than max_node_gpus, or one that its first level doesn't join.
std::optional<NodeGraph> read_node(const MachineSpec& spec, const Shape& shape, const NcclLibrary& library);

}  // namespace ringside
