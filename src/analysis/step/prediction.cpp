#include "analysis/step/prediction.h"

#include <algorithm>

#include "core/text.h"
#include "core/units.h"

namespace ringside {

bool StepPrediction::fits_only_larger_gpu() const {
  return !best().fits && training.gpu.larger && best().memory.bytes() <= training.gpu.larger->memory_bytes;
}

std::pair<double, double> StepPrediction::range_of(const LayoutResult& result) const {
  // The 10th and 90th percentiles of measured over predicted time, on sources that were left out of the fit, as
  // `./dev bench steps` prints them.
  const auto [low, high] = training.model.experts > 0 ? std::pair(0.74, 1.36) : std::pair(0.94, 1.15);
  return {low * result.seconds, high * result.seconds};
}

double StepPrediction::tokens_per_second(const LayoutResult& result) const {
  return 1.0 * training.global_batch * training.sequence / result.seconds;
}

double StepPrediction::mfu(const LayoutResult& result) const {
  return tokens_per_second(result) * model_flops_per_token(training.model, training.sequence) / training.gpus /
         training.gpu.flops_per_second;
}

std::string part_in_words(const std::string& part) {
  if (part == "launch") return "waiting for the host's launches";
  if (part == "bubble") return "pipeline bubble";
  return part == "compute" ? part : text("exposed {} communication", part);
}

std::pair<std::string, std::string> bottleneck_of(const LayoutResult& result) {
  // Computing is the step's purpose, so it is the bottleneck only where no other part matters.
  constexpr double share_that_matters = 0.1;
  const auto parts = result.parts.named();
  auto part = std::max_element(parts.begin() + 1, parts.end(), [](auto& a, auto& b) { return a.second < b.second; });
  if (part->second < share_that_matters * result.seconds) part = parts.begin();
  std::string words = text("{}, {:.0f}% of the step", part_in_words(part->first), 100 * part->second / result.seconds);
  for (std::size_t at = 0; at < parallelisms; ++at) {
    if (parallelism_names[at] == part->first && !result.limits[at].empty())
      words += ", limited by " + result.limits[at];
  }
  return {part->first, words};
}

std::string variant_in_words(const Layout& layout) {
  std::string words = text("micro-batch {}", layout.micro_batch);
  if (layout.vp > 1) words += text(", {} chunks per stage", layout.vp);
  if (layout.dp * layout.cp > 1) words += layout.zero == 0 ? ", DDP" : text(", ZeRO-{}", layout.zero);
  if (layout.zero > 0 && layout.shard_group < layout.dp * layout.cp)
    words += text(" in groups of {}", layout.shard_group);
  if (layout.recompute != Recompute::none)
    words += text(", recomputing {}", recompute_names[static_cast<std::size_t>(layout.recompute)]);
  return words;
}

std::string why_best(const LayoutSearch& search) {
  if (search.layouts.size() < 2) return "";
  const LayoutResult& best = search.layouts[0];
  const LayoutResult& second = search.layouts[1];
  std::vector<std::pair<std::string, double>> gains = second.parts.named();
  const auto own = best.parts.named();
  for (std::size_t at = 0; at < gains.size(); ++at) gains[at].second -= own[at].second;
  const auto [loss, gain] =
      std::minmax_element(gains.begin(), gains.end(), [](auto& a, auto& b) { return a.second < b.second; });
  const double lead = 100 * (second.seconds / best.seconds - 1);
  std::string words = text("The next best ({}; {}) takes {:.1f}% longer", degrees_in_words(second.layout),
                           variant_in_words(second.layout), lead);
  if (gain->second > 0) words += text(": it has {} more {}", format_seconds(gain->second), part_in_words(gain->first));
  if (loss->second < -gain->second / 10)
    words += text(", though {} less {}", format_seconds(-loss->second), part_in_words(loss->first));
  constexpr double telling_percent = 3;
  return words + (lead < telling_percent ? ". That is within the model's error, so measure both." : ".");
}

}  // namespace ringside
