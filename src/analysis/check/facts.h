#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "records/run.h"

namespace ringside {

/// Ignores letter case.
bool mentions(std::string_view words, std::string_view part);
FactList facts_mentioning(const Run& run, Topic topic, std::string_view part);

/// From the table, or else from the debug lines.
std::optional<int> node_count(const Run& run);
std::optional<int> ranks_per_node(const Run& run);

/// Whether the run is known to have used the network.
bool spans_nodes(const Run& run);
/// Whether NCCL's debug lines show how the ranks are connected.
bool shows_transports(const Run& run);
/// Whether the run is NCCL's or RCCL's rather than MPI's.
bool used_gpus(const Run& run);

/// The RDMA ports in one list of NCCL's. Where it mixes kinds, the fewer are taken to serve storage or management.
std::vector<std::string> compute_ports(const Fact& nics);
FactList joined(FactList facts, const FactList& more);
/// The first line on which each host of the list stated one of the facts.
std::vector<Place> places_on(const FactList& facts, const std::vector<std::string>& hosts);
/// Sorted, each once.
std::vector<std::string> hosts_of(const FactList& facts);
/// "a, b and c", or "a, b, c, d and 5 more".
std::string listed(const std::vector<std::string>& names, std::size_t most = 4);
/// " on a and b"; empty if the facts name no host.
std::string on_hosts(const FactList& facts);

/// The hosts that state one of `facts` and none of `others`.
std::vector<std::string> hosts_only_in(const FactList& facts, const FactList& others);

}  // namespace ringside
