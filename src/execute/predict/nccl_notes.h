#pragma once

#include <functional>
#include <string>
#include <vector>

#include "execute/predict/predict.h"
#include "libraries/nccl/communicator.h"

namespace ringside {

/// Paragraphs on what most often puzzles the readers of NCCL's figures. `row_at` predicts one more size,
/// by the algorithm asked for or else by the tuner's choice.
std::vector<std::string> explain_nccl(const NcclCommunicator& communicator, const Prediction& prediction,
                                      const std::function<Row(std::uint64_t)>& row_at);

/// Under static routing: the trunk that carries more of the trees' connections than any NIC. Empty if there is none.
std::string describe_tree_collisions(const NcclCommunicator& communicator);

}  // namespace ringside
