#include "execute/folded/sampling.h"

#include <algorithm>
#include <cmath>

#include "hardware/fabric.h"

namespace ringside {
namespace {

/// A load that levels off within a stratum costs an error of about width^2 / (4 from count) of the whole. Short
/// distances count for little in a long sweep, and may take wider strata for an error of 0.1%.
std::int64_t stratum_width(std::int64_t from, std::int64_t count) {
  const auto harmless = static_cast<std::int64_t>(std::sqrt(static_cast<double>(from * count)) / 16);
  return std::max<std::int64_t>(1, std::clamp(harmless, from / 3, from));
}

}  // namespace

bool loads_vary_smoothly(const Level& level, bool innermost) {
  using enum LevelKind;
  if (level.kind == pcie) return level.members <= 8;
  if (level.kind == full) return innermost && level.members <= 8;
  return level.kind == one_switch || (has_trunks(level.kind) && level.routing == Routing::spread);
}

bool loads_vary_smoothly(const Machine& machine) {
  const std::vector<Level>& levels = machine.shape.levels;
  const auto is_smooth = [&](const Level& level) { return loads_vary_smoothly(level, &level == levels.data()); };
  // Listed nodes may hang under their leaves in any order.
  const NodePlaces* places = machine.shape.places.get();
  if (places != nullptr && !std::is_sorted(places->leaves.begin(), places->leaves.end())) return false;
  return !levels.empty() && std::all_of(levels.begin(), levels.end(), is_smooth);
}

std::vector<RoundSample> sample_rounds(std::int64_t count, std::int64_t near) {
  std::vector<RoundSample> samples;
  std::int64_t from = 0;
  while (from < count / 2) {
    const std::int64_t width = std::min(count / 2 - from, from < near ? 1 : stratum_width(from, count));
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
