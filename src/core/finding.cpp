#include "core/finding.h"

#include <algorithm>

namespace ringside {

void errors_first(std::vector<Finding>& findings) {
  std::stable_sort(findings.begin(), findings.end(),
                   [](const Finding& a, const Finding& b) { return a.severity > b.severity; });
}

}  // namespace ringside
