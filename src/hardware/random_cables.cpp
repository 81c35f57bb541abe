#include "hardware/random_cables.h"

#include <algorithm>
#include <cmath>

#include "core/text.h"
#include "core/units.h"
#include "hardware/link_names.h"
#include "hardware/wiring.h"

namespace ringside {
namespace {

constexpr std::int64_t max_drawn_cables = 1 << 22;

/// Each once, by the direction whose name sorts first.
std::vector<std::string> cables_of_outermost_level(const Machine& machine) {
  const Level& level = machine.shape.levels.back();
  std::vector<std::string> names;
  for (const LinkClass& links : machine.link_classes) {
    const bool is_trunk = links.role == LinkClass::Role::trunk;
    if (links.level + 1 != std::ssize(machine.shape.levels) || (!is_trunk && links.role != LinkClass::Role::direct))
      continue;
    for (LinkId link = links.first; link < links.first + links.count; ++link) {
      const std::string name = lower(machine.topology->link_name(link));
      const std::string_view ends = std::string_view(name).substr(0, name.find('#'));
      const std::size_t arrow = ends.find("->");
      if (arrow == std::string_view::npos ? !name.ends_with(".out") : ends.substr(0, arrow) > ends.substr(arrow + 2))
        continue;
      const std::string cable = cable_name(name);
      if (!is_trunk || level.routing != Routing::spread) {
        names.push_back(cable);
        continue;
      }
      for (int number = 0; number < links.cables; ++number)
        names.push_back(text("{}{}", cable.substr(0, cable.size() - 1), number));  // leaf0.uplink3 of leaf0.uplinks
    }
  }
  return names;
}

}  // namespace

bool is_random_link(std::string_view name) { return lower(trim(name)).starts_with("random:"); }

std::vector<std::string> random_cables(const Machine& machine, std::string_view name, std::uint64_t seed) {
  const std::int64_t cables = machine.shape.levels.empty() ? 0 : machine.shape.levels.back().fabric->trunk_cables;
  if (cables == 0) throw InputError("the outermost level has no links between switches or members to draw from");
  if (cables > max_drawn_cables)
    throw InputError(text("links are drawn from at most {} cables", with_commas(max_drawn_cables)));
  const std::string_view amount = trim(name.substr(name.find(':') + 1));
  const bool is_share = amount.ends_with('%');
  const double number = to_number(trim(amount.substr(0, amount.size() - (is_share ? 1 : 0)))).value_or(-1);
  const double share = number / (is_share ? 100 : static_cast<double>(cables));
  if (share < 0 || share > 1 || (!is_share && number != std::floor(number))) {
    throw InputError(text("expected a count of the {} cables, such as random:3, or a share, such as random:2%",
                          with_commas(cables)));
  }
  // In a dragonfly the names are not the cables. A fast local link is several, and a pooled one is in two pools.
  std::vector<std::string> names = cables_of_outermost_level(machine);
  const auto whole =
      static_cast<double>(is_share ? std::ssize(names) : std::max<std::int64_t>(std::ssize(names), cables));
  const auto drawn = static_cast<std::size_t>(std::max(std::round(share * whole), share > 0 ? 1.0 : 0.0));
  for (std::size_t at = 0; at < drawn && at < names.size(); ++at)
    std::swap(names[at], names[at + scrambled(scrambled(seed) + at) % (names.size() - at)]);
  names.resize(std::min(drawn, names.size()));
  return names;
}

}  // namespace ringside
