#include "simulate/folded/sampling.h"

#include <algorithm>

namespace ringside {

bool loads_vary_smoothly(const Machine& machine) {
  using enum LevelKind;
  const std::vector<Level>& levels = machine.shape.levels;
  const auto is_smooth = [&](const Level& level) {
    if (level.kind == full) return &level == levels.data() && level.members <= 8;
    const bool has_many_paths = level.kind == fat_tree || level.kind == rail || level.kind == dragonfly;
    return level.kind == one_switch || (has_many_paths && level.routing == Routing::spread);
  };
  return !levels.empty() && std::all_of(levels.begin(), levels.end(), is_smooth);
}

std::vector<RoundSample> sample_rounds(std::int64_t count, std::int64_t near) {
  constexpr std::int64_t distance_per_width = 3;
  std::vector<RoundSample> samples;
  std::int64_t from = 0;
  while (from < count / 2) {
    const std::int64_t width =
        std::min(count / 2 - from, from < near ? 1 : std::max<std::int64_t>(1, from / distance_per_width));
    // In an even stratum the two ends round their middles opposite ways.
    samples.push_back({from + width / 2, static_cast<double>(width)});
    samples.push_back({count - 1 - from - (width - 1) / 2, static_cast<double>(width)});
    from += width;
  }
  if (count % 2 == 1) samples.push_back({from, 1});
  std::sort(samples.begin(), samples.end(),
            [](const RoundSample& a, const RoundSample& b) { return a.number < b.number; });
  return samples;
}

}  // namespace ringside
