#pragma once

#include <utility>

#include "formats/logs/logs.h"

namespace ringside {

/// Both sides without the runs that have no rows, and with one run for each data type and operator: their sweeps are
/// not repeats. Where the rows of the two sides have several, the labels "type" and "op" name them.
std::pair<Logs, Logs> timings_by_type(const Logs& base, const Logs& changed);

/// The runs that have in-place times, with those as their times and the label buffer=in-place.
Logs in_place_timings(Logs logs);

}  // namespace ringside
