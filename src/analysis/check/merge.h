#pragma once

#include <string>
#include <vector>

#include "core/finding.h"

namespace ringside {

struct FindingOfRun {
  Finding finding;
  std::string job;   // runs of one job differ only in where or when they ran; empty for a finding to keep as it is
  double speed = 0;  // the slowest run's finding speaks for the others
  Place run;
};

/// Keeps the findings of many logs readable. Those with the same words become one, and so do those of one job that
/// differ only in their figures. No evidence is lost. The result has the errors first.
std::vector<Finding> merge_findings(std::vector<FindingOfRun> findings);

}  // namespace ringside
