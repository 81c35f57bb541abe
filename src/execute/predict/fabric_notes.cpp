#include "execute/predict/fabric_notes.h"

#include <algorithm>

#include "core/text.h"
#include "hardware/fabric.h"

namespace ringside {
namespace {

/// A torus that is really a ring.
std::string flat_grid_note(const Level& level) {
  constexpr int min_grid = 4;
  const bool is_torus = level.kind == LevelKind::torus;
  if ((!is_torus && level.kind != LevelKind::mesh) || level.dimensions.size() > 1 || level.members < min_grid)
    return {};
  return text(
      "The {0} has one dimension, and so its {1} is a {2} of {3}. For two, give its size as a shape such as "
      "4x4, or its topology as {1}-2d.",
      level.name, is_torus ? "torus" : "mesh", is_torus ? "ring" : "line", level.members);
}

/// It takes a third group to make a detour.
std::string free_detours_note(const Shape& shape, const Groups& groups) {
  const Level& level = shape.levels.back();
  if (level.kind != LevelKind::dragonfly || level.routing != Routing::spread || level.detours != Detours::free ||
      level.fabric->cuts.empty())
    return {};
  EndpointId last = 0;
  for (const std::vector<EndpointId>& hosts : groups)
    last = std::max(last, *std::max_element(hosts.begin(), hosts.end()));
  if (last / shape.hosts_per_node < 2 * level.fabric->cuts.front().stations) return {};
  return "Spread routing doesn't charge for detours between a dragonfly's groups. Where each group sends mostly to one "
         "other, real routing gets about half of the global links' rate; --set routing=adaptive allows for that.";
}

}  // namespace

std::vector<std::string> fabric_notes(const Machine& machine, const Groups& groups) {
  std::vector<std::string> notes;
  for (const Level& level : machine.shape.levels)
    notes.insert(notes.end(), {flat_grid_note(level), level.fabric->doubt});
  if (!machine.shape.levels.empty()) notes.push_back(free_detours_note(machine.shape, groups));
  std::erase(notes, "");
  return notes;
}

}  // namespace ringside
