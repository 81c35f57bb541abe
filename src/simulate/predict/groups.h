#pragma once

#include "simulate/predict/library.h"

namespace ringside {

/// Cuts all the machine's ranks into groups. Throws an InputError if the grouping is mistyped or doesn't fit.
Groups make_groups(const Machine& machine, const Grouping& grouping);

}  // namespace ringside
