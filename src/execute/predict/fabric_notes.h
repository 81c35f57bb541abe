#pragma once

#include <string>
#include <vector>

#include "hardware/machine.h"
#include "libraries/plan.h"

namespace ringside {

/// Paragraphs on what would mislead someone who compares fabrics by a prediction for these groups.
std::vector<std::string> fabric_notes(const Machine& machine, const Groups& groups);

}  // namespace ringside
