#pragma once

#include <optional>
#include <vector>

#include "execute/folded/message_graph.h"

namespace ringside {

/// Whether each member does as the first, with each peer as much further on as it is itself. A few are looked at.
bool is_same_for_all_members(const CollectivePlan& plan);

/// A graph of the first host's members, taken to stand for those of all hosts. Nothing unless the plans run on the
/// whole of a healthy torus or spread fabric, and each member does as the one before it, with each peer one further on.
/// On a torus, each must also send to every other host.
std::optional<MessageGraph> read_one_host(const Machine& machine, const std::vector<CollectivePlan>& plans);

}  // namespace ringside
