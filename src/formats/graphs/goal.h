#pragma once

#include "workload/graphs/graph_trace.h"

namespace ringside {

/// By its first statement, or by its name. A pipe, which can be read only once, is known by its name alone.
bool is_goal_schedule(const std::string& path);
/// The text form, as LogGOPSim's Schedgen writes it.
GraphTrace read_goal_schedule(const std::string& path);

}  // namespace ringside
