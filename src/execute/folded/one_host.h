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

/// How many of the first hosts drift apart as all do. 0 unless the plans are as for read_one_host, on a fabric, and
/// have many more hosts.
int hosts_that_show_drift(const Machine& machine, const std::vector<CollectivePlan>& plans);
/// A graph of the members of so many hosts. It gives the time, but not the links' use.
std::optional<MessageGraph> read_first_hosts(const Machine& machine, const std::vector<CollectivePlan>& plans,
                                             int hosts);

}  // namespace ringside
