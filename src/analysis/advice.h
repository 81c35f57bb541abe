#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "analysis/evidence.h"

namespace ringside {

/// One thing to try.
struct AdviceStep {
  std::string words;
  std::string_view setting{};  // "NAME" or "NAME=VALUE", if making this setting is the step
  bool applies = true;
};

/// The sentences of the steps that apply, without those that the log shows were taken.
std::string advice_for(const Evidence& evidence, const std::vector<AdviceStep>& steps);

}  // namespace ringside
