#pragma once

#include "execute/predict/predict.h"
#include "libraries/plan.h"

namespace ringside {

/// Sets the prediction's graph_bound where it has one, and adds a note on how far the time is from it. The prediction
/// has its ceiling already.
void add_graph_bound(const Machine& machine, Collective collective, const Groups& groups, Prediction& prediction);

}  // namespace ringside
