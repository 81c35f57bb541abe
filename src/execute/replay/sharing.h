#pragma once

#include <span>

#include "execute/replay/replay.h"

namespace ringside {

/// Replays the applications together and then, if they are several, each by itself on the same hosts, which gives its
/// slowdown.
ReplayResult replay_together_and_alone(const Machine& machine, std::span<const Application> applications,
                                       const ReplayOptions& options);

}  // namespace ringside
