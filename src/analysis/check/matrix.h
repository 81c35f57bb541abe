#pragma once

#include <vector>

#include "analysis/check.h"

namespace ringside {

/// One matrix for each job that ran on three nodes or more, one or two at a time, with its slow cells marked.
/// The runs of those cells fail.
std::vector<NodeMatrix> node_matrices(std::vector<Judgement>& runs);

/// Blames nodes, paths or groups of nodes for the slow cells, and orders the hosts by their groups.
void explain_matrix(NodeMatrix& matrix, std::vector<Finding>& findings);

}  // namespace ringside
