#pragma once

#include <map>
#include <string>

#include "schedules/schedule.h"

namespace ringside {

/// SimGrid's algorithm for a collective: the one named in `chosen`, or else its default. The result is empty if
/// SimGrid has none of that name.
Schedule simgrid_schedule(Collective collective, const std::map<Collective, std::string>& chosen);

}  // namespace ringside
