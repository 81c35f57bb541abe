#include "hardware/wiring.h"

#include <algorithm>
#include <array>

#include "core/text.h"
#include "hardware/link_names.h"

namespace ringside {
namespace {

constexpr std::size_t max_named_links = 8;

constexpr auto topology_entries = std::to_array<TopologyEntry>({
    {"switch", LevelKind::one_switch, true, wire_one_switch},
    {"full", LevelKind::full, false, wire_full},
    {"ring", LevelKind::ring, false, wire_grid},
    {"mesh", LevelKind::mesh, false, wire_grid},
    {"torus", LevelKind::torus, false, wire_grid},
    {"fat-tree", LevelKind::fat_tree, true, wire_fat_tree},
    {"rail", LevelKind::rail, true, wire_fat_tree},
    {"rail-only", LevelKind::rail_only, true, wire_fat_tree},
    {"dragonfly", LevelKind::dragonfly, true, wire_dragonfly},
    {"links", LevelKind::links, false, wire_link_list},
    {"pcie", LevelKind::pcie, false, wire_pcie},
});

constexpr auto topology_synonyms = std::to_array<std::pair<std::string_view, std::string_view>>({
    {"fully-connected", "full"},
    {"fattree", "fat-tree"},
    {"clos", "fat-tree"},
    {"railonly", "rail-only"},
    {"rail-optimised", "rail"},
    {"rail-optimized", "rail"},
});

/// Lower case with hyphens, and without the suffixes of such names as torus_2d and mesh_2d_no_wrap.
std::string plain_topology_name(std::string_view name) {
  std::string plain = lower(name);
  std::replace_if(plain.begin(), plain.end(), [](char c) { return c == '_' || c == ' '; }, '-');
  if (plain.starts_with("mesh") && plain.ends_with("-no-wrap")) plain.resize(plain.size() - 8);
  const std::size_t size = plain.size();
  if (size > 3 && plain[size - 3] == '-' && is_digit(plain[size - 2]) && plain[size - 1] == 'd') plain.resize(size - 3);
  for (const auto& [synonym, meant] : topology_synonyms) {
    if (plain == synonym) return std::string(meant);
  }
  return plain;
}

}  // namespace

const TopologyEntry& topology_entry(LevelKind kind) {
  return *std::find_if(topology_entries.begin(), topology_entries.end(),
                       [&](const TopologyEntry& entry) { return entry.kind == kind; });
}

const TopologyEntry& topology_entry(std::string_view name) {
  const std::string plain = plain_topology_name(name);
  std::vector<std::string> names;
  for (const TopologyEntry& entry : topology_entries) {
    if (entry.name == plain) return entry;
    names.emplace_back(entry.name);
  }
  throw InputError(text("unknown topology {}; {}", in_quotes(name), suggestion(plain, names)));
}

LinkClass WiringPlan::direct_links() const {
  return {.role = LinkClass::Role::direct,
          .words = text("links between {}s", member_noun),
          .bytes_per_second = bytes_per_second,
          .latency_seconds = latency_seconds};
}

std::string WiringPlan::doubt_about(const Fabric& fabric, std::string_view advice) const {
  // Switches with more ports are mostly chassis, with a fat tree of their own inside.
  constexpr int max_likely_ports = 144;
  const int radix = keys.count("radix", 0);
  for (const SwitchTier& tier : fabric.switches) {
    const std::int64_t ports = tier.ports_down + tier.ports_up;
    if (ports <= (radix > 0 ? radix : max_likely_ports)) continue;
    return text(
        "A {} of the {} needs {} ports, {}. Traffic within a switch never blocks, so this flatters the fabric. {}",
        tier.noun, level.name, with_commas(ports),
        radix > 0 ? text("and the radix is {}", radix) : "more than a single switch chip is likely to have", advice);
  }
  return {};
}

void WiringPlan::remark_on_slowed_cables(Fabric& fabric, std::string_view links, std::int64_t cables,
                                         double total_rate) const {
  const double needed = total_rate / bytes_per_second;
  const double percent = 100 * needed / static_cast<double>(cables);
  if (percent >= 99.5) return;
  fabric.remarks.push_back(text(
      "The {} need the bandwidth of {:.4g} cables. They are counted as {}, and simulated at {:.2g}% of the full rate.",
      links, needed, counted(cables, "cable"), percent));
}

void Wiring::count_by_routes(const Crossing& crossing, std::span<const Passage> passages,
                             std::span<std::uint32_t> counts) const {
  for (const Passage& passage : passages) {
    crossing.route.clear();
    route({crossing.machine, crossing.route, passage.source, passage.destination, passage.hash, crossing.unit},
          passage.from, passage.to);
    for (const Hop& hop : crossing.route.hops) ++counts[hop.link];
  }
}

void Crossing::cut_by(std::vector<LinkId> dead) const {
  std::sort(dead.begin(), dead.end());
  std::vector<std::string> names;
  for (const LinkId id : dead) {
    const std::string name = cable_name(machine.topology->link_name(id));
    if (std::find(names.begin(), names.end(), name) == names.end()) names.push_back(name);
    if (names.size() > max_named_links) break;
  }
  cut_at(std::move(names));
}

void Crossing::cut_at(std::vector<std::string> names) const {
  if (names.size() > max_named_links) {
    names.resize(max_named_links);
    names.emplace_back("and more");
  }
  throw InputError(text("the machine is cut in two: no way leads from {} to {}; the cut is the dead link{} {}",
                        machine.topology->endpoint_name(source), machine.topology->endpoint_name(destination),
                        names.size() == 1 ? "" : "s", join(names, ", ")));
}

}  // namespace ringside
