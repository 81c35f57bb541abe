#pragma once

#include <string>
#include <vector>

#include "core/bottleneck.h"
#include "hardware/machine.h"
#include "libraries/plan.h"

namespace ringside {

/// Paragraphs on what would mislead someone who compares fabrics by a prediction for these groups, whose largest size
/// has this bottleneck.
std::vector<std::string> fabric_notes(const Machine& machine, const Groups& groups, const Bottleneck& bottleneck);

}  // namespace ringside
