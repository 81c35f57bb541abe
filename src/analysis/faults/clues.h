#pragma once

#include "analysis/faults/candidates.h"

namespace ringside {

/// The fewest channels that a communicator of the run has; 0 if its log doesn't say.
int logged_channels(const Run& run);

// What the base run's log shows as well is no evidence for a change.
FaultClue missing_nics_clue(const FaultScene& scene);
FaultClue slow_network_clue(const FaultScene& scene);
FaultClue sockets_clue(const FaultScene& scene);
FaultClue no_p2p_clue(const FaultScene& scene);
FaultClue fewer_channels_clue(const FaultScene& scene);
FaultClue other_algorithm_clue(const FaultScene& scene);
FaultClue other_protocol_clue(const FaultScene& scene);

}  // namespace ringside
