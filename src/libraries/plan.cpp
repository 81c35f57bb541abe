#include "libraries/plan.h"

#include "core/error.h"
#include "core/text.h"

namespace ringside {

void check_available(const std::string& algorithm, const std::vector<AlgorithmOption>& options) {
  std::string reason;
  std::vector<std::string> others;
  for (const AlgorithmOption& option : options) {
    if (option.algorithm == algorithm) reason = option.why_unavailable;
    if (option.why_unavailable.empty()) others.push_back(option.algorithm);
  }
  if (!reason.empty())
    throw InputError(text("{} can't run here: {}. Available: {}", algorithm, reason, join(others, ", ")));
}

}  // namespace ringside
