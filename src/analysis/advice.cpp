#include "analysis/advice.h"

#include "core/text.h"

namespace ringside {

std::string advice_for(const Evidence& evidence, const std::vector<AdviceStep>& steps) {
  std::vector<std::string> sentences;
  for (const AdviceStep& step : steps) {
    const std::vector<std::string_view> parts = split(step.setting, '=');
    const bool taken =
        !step.setting.empty() && evidence.setting(parts.front(), {parts.begin() + 1, parts.end()}) != nullptr;
    if (step.applies && !taken) sentences.push_back(step.words);
  }
  return join(sentences, " ");
}

}  // namespace ringside
