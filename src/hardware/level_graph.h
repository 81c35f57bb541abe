#pragma once

#include <optional>
#include <vector>

#include "hardware/wiring.h"

namespace ringside {

/// Whether the level is a graph of cables between its members: a ring, mesh, torus or list of links, or a full level
/// that is small enough to be worth treating as one.
bool is_graph(const Level& level);

/// The outermost such level along which these hosts differ.
std::optional<int> outermost_graph_spanned(const Shape& shape, const std::vector<EndpointId>& hosts);

/// The live links that leave a member or a switch, in one unit of such a level.
std::vector<GraphEdge> live_edges(const Machine& machine, int level, int unit, int vertex);

/// As Wiring::ways_to. False also unless the whole machine is one level, whose hosts are linked directly.
bool ways_to_host(const Machine& machine, EndpointId host, std::vector<Forwarding>& ways);

/// The member through which the level above is reached, if there is only one.
std::optional<int> gateway_of(const Machine& machine, int level);

}  // namespace ringside
