#pragma once

#include "workload/graphs/graph_trace.h"

namespace ringside {

/// Warns of messages that no receive takes, and of messages that are larger than their receives. The graph must have
/// run to its end, so that every receive got a message.
void add_lost_graph_messages(const GraphTrace& trace, Findings& findings);

}  // namespace ringside
