#include "analysis/faults/trial.h"

#include <algorithm>

#include "core/text.h"
#include "hardware/keys.h"

namespace ringside {

const Level* FaultScene::network() const {
  const std::vector<Level>& levels = machine.shape.levels;
  if (machine.shape.nodes < 2) return nullptr;
  const auto found = std::find_if(levels.begin(), levels.end(), [](const Level& level) { return level.nics > 0; });
  return found != levels.end() ? &*found : &levels.back();
}

const Level* FaultScene::inner_level() const {
  const Shape& shape = machine.shape;
  const Level& first = shape.levels.front();
  const bool used = shape.ranks_per_node > 1 || first.hosts_per_unit() > shape.hosts_per_node;
  return shape.hosts_per_node > 1 && first.nics == 0 && used ? &first : nullptr;
}

std::vector<Place> FaultScene::places_of_new(const FactList& facts) const {
  std::vector<Place> places;
  for (const Fact* fact : facts) {
    const auto same = [&](const Fact& other) {
      return other.topic == fact->topic && other.subject == fact->subject && other.value == fact->value;
    };
    if (fact != nullptr && (!base || std::none_of(base->run.facts.begin(), base->run.facts.end(), same)))
      places.push_back(fact->place);
  }
  return places;
}

FaultTrial trial_with(const FaultScene& scene, std::string words, const std::vector<Override>& changes) {
  FaultTrial trial{std::move(words), scene.job};
  trial.job.overrides.insert(trial.job.overrides.end(), changes.begin(), changes.end());
  return trial;
}

Override level_value(const Level& level, std::string_view key, std::string value) {
  return {text("levels.{}.{}", level.name, key), std::move(value)};
}

Override level_rate(const Level& level, double bytes_per_second) {
  return level_value(level, "bandwidth", value_text(ValueKind::bandwidth, bytes_per_second / level.efficiency, 6));
}

Override level_delay(const Level& level, double added_seconds) {
  return level_value(level, "latency", value_text(ValueKind::seconds, level.latency_seconds + added_seconds, 6));
}

}  // namespace ringside
