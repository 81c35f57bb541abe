#pragma once

#include <string>
#include <vector>

#include "analysis/stages/stages.h"

namespace ringside::stages {

/// The faults in words, and all that else stands in the way of a pass.
Findings findings_of(const Acceptance& done, const Staging& staging, const std::vector<std::string>& host_names);

}  // namespace ringside::stages
