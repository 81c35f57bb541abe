#pragma once

#include <utility>

#include "formats/logs/logs.h"

namespace ringside {

/// Both sides without the runs that have no rows, and with one run for each data type and operator: their sweeps are
/// not repeats. Where the rows of the two sides have several, the labels "type" and "op" name them.
std::pair<Logs, Logs> timings_by_type(const Logs& base, const Logs& changed);

}  // namespace ringside
