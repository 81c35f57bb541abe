#pragma once

#include <string>
#include <vector>

#include "analysis/check.h"

namespace ringside {

/// A Topic::note with this subject marks a scan's runs. A scan marks its slow cells itself, since it can retest them.
constexpr const char* scan_note = "scan";

/// More nodes than this that are slow only across the network may share a switch, unless they are slow together too.
constexpr std::size_t most_unrelated_nodes = 3;

/// Runs with the same title, tool and GPU are peers.
std::string title_of_job(const Run& run);

/// Makes the runs on GPUs unjudged that pass, but are clearly slower than their peers in some range of sizes.
void doubt_hosts_behind_peers(std::vector<Judgement>& runs);

/// One matrix for each job that ran on three nodes or more, one or two at a time, with its slow cells marked.
/// The runs of those cells fail.
std::vector<NodeMatrix> node_matrices(std::vector<Judgement>& runs);

/// Blames nodes, paths or groups of nodes for the slow cells, and orders the hosts by their groups. A cell without
/// a bandwidth counts as slow only if it is marked so.
void explain_matrix(NodeMatrix& matrix, std::vector<Finding>& findings);

}  // namespace ringside
