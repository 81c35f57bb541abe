// Derives a fat tree from the radix of its switches. A leaf divides its ports between NICs and uplinks in the ratio of
// the oversubscription. A switch of the top tier turns all its ports down, and so joins up to `radix` leaves. More
// leaves form pods, whose spines divide their ports as leaves do, and a core joins up to `radix` pods; and so on.
//
// Without a radix, a leaf has 32 NICs, a pod has 64 leaves, and one core joins all pods. Sizes that the file states
// come before either rule.

#include "hardware/topologies/fat_tree_sizes.h"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "core/text.h"

namespace ringside {
namespace {

constexpr int usual_ports_down = 32;
constexpr int usual_leaves_per_pod = 64;
constexpr int usual_top_ports = 64;

std::int64_t whole_cables(double cables) {
  return static_cast<std::int64_t>(std::clamp(std::ceil(cables - 1e-9), 1.0, 0x1p30));
}

/// The most ports that can face down if each needs this many uplinks.
std::int64_t ports_facing_down(int radix, double uplinks_per_port) {
  auto down = static_cast<std::int64_t>(radix / (1 + uplinks_per_port) + 1e-9);
  while (down > 1 && down + whole_cables(static_cast<double>(down) * uplinks_per_port) > radix) --down;
  return std::max<std::int64_t>(down, 1);
}

class FatTreeSizer {
 public:
  explicit FatTreeSizer(const WiringPlan& plan)
      : plan_(plan),
        radix_(plan.keys.count("radix", 0)),
        has_rails_(plan.level.kind != LevelKind::fat_tree),
        node_ports_(has_rails_ ? 1 : plan.nics),
        uplinks_per_port_(plan.level.bytes_per_second / plan.bytes_per_second /
                          plan.keys.value("oversubscription").value_or(1)) {}

  FatTreeSizes derive() {
    sizes_.planes = plan_.level.kind == LevelKind::rail_only ? plan_.nics : 1;
    sizes_.leaf_ports = leaf_ports();
    std::int64_t blocks = divided_up(std::int64_t{plan_.stations} * node_ports_, sizes_.leaf_ports);
    if (plan_.places != nullptr) {
      const auto first = plan_.places->leaves.begin();
      blocks = 1 + *std::max_element(first, first + plan_.stations);
    }
    sizes_.leaves = blocks * (plan_.level.kind == LevelKind::rail ? plan_.nics : 1);
    sizes_.fabric.nodes_per_leaf = static_cast<int>(sizes_.leaf_ports / node_ports_);
    add_tiers();
    sizes_.fabric.doubt = plan_.doubt_about(
        sizes_.fabric, plan_.keys.has("nodes_per_leaf") || plan_.keys.has("leaves_per_pod")
                           ? "Give a radix, and leave out nodes_per_leaf and leaves_per_pod or lower them."
                           : "Set radix to the ports of your switches.");
    const std::int64_t nics = std::int64_t{plan_.stations} * plan_.nics;
    if (nics <= radix_ && sizes_.fabric.switch_count() > 1) {
      sizes_.fabric.remarks.push_back(
          text("All {} NICs would also fit in one switch of {} ports, which is --set {}.topology=switch.", nics, radix_,
               plan_.level.name));
    }
    return std::move(sizes_);
  }

 private:
  std::int64_t leaf_ports() const {
    if (plan_.places != nullptr) return std::int64_t{plan_.places->largest_leaf} * node_ports_;
    if (radix_ == 0 || plan_.keys.has("nodes_per_leaf"))
      return std::int64_t{plan_.keys.count("nodes_per_leaf", std::max(1, usual_ports_down / node_ports_))} *
             node_ports_;
    const auto allowed =
        std::max<std::int64_t>(1, std::llround(radix_ * plan_.keys.value("downlink_share").value_or(1)));
    const std::int64_t needed = std::int64_t{plan_.stations} * node_ports_;
    // A rail that stands alone has no use for uplinks while it fits in one switch.
    if (plan_.level.kind == LevelKind::rail_only && needed <= radix_) return radix_;
    const bool is_one_leaf = needed <= allowed && (!has_rails_ || plan_.nics == 1);
    const std::int64_t ports = is_one_leaf ? allowed : std::min(allowed, ports_facing_down(radix_, uplinks_per_port_));
    return ports >= node_ports_ ? ports - ports % node_ports_ : ports;
  }

  /// Where even the fullest leaf is partly empty, as on short rails, the leaves get no more uplinks than their NICs
  /// fill.
  FatTreeTier add_leaves() {
    const bool is_derived = radix_ > 0 && plan_.places == nullptr && !plan_.keys.has("nodes_per_leaf");
    const std::int64_t ports = is_derived && sizes_.leaves > 1
                                   ? std::min(sizes_.leaf_ports, std::int64_t{plan_.stations} * node_ports_)
                                   : sizes_.leaf_ports;
    const double allowed = static_cast<double>(sizes_.leaf_ports) * uplinks_per_port_;
    const double filled = static_cast<double>(ports) * plan_.level.bytes_per_second / plan_.bytes_per_second;
    sizes_.fabric.has_spare_uplinks = ports < sizes_.leaf_ports && filled <= allowed;
    const double uplinks = sizes_.fabric.has_spare_uplinks ? filled : allowed;
    add_switches(sizes_.leaves, ports, sizes_.leaves > 1 ? whole_cables(uplinks) : 0);
    return {"leaf", 1, sizes_.leaves, whole_cables(uplinks), uplinks * plan_.bytes_per_second};
  }

  /// How many uplinks of a group one switch takes, if each of those costs it this many ports. All get equally many.
  std::int64_t uplinks_per_switch(std::int64_t uplinks, std::int64_t ports_each) const {
    std::int64_t taken = std::max<std::int64_t>(1, (radix_ > 0 ? radix_ : usual_top_ports) / ports_each);
    while (uplinks % taken != 0) --taken;
    return taken;
  }

  void add_tiers() {
    FatTreeTier tier = add_leaves();
    while (tier.groups > 1) {
      const std::int64_t below = sizes_.tiers.empty() ? 1 : sizes_.tiers.back().switches;
      add_uplinks(tier);
      const bool joins_leaves = sizes_.tiers.size() == 1;
      const bool is_stated = joins_leaves && (radix_ == 0 || plan_.keys.has("leaves_per_pod"));
      const std::int64_t reach = is_stated    ? plan_.keys.count("leaves_per_pod", usual_leaves_per_pod)
                                 : radix_ > 0 ? radix_
                                              : tier.groups;
      if (tier.groups <= reach) {
        const std::int64_t ports = std::max<std::int64_t>(radix_ > 0 ? radix_ : usual_top_ports, tier.groups);
        const std::int64_t switches = divided_up(tier.groups * tier.uplinks, ports);
        sizes_.tiers.back().switches = std::min(tier.uplinks, divided_up(switches, below) * below);
        return add_switches(switches, divided_up(tier.groups * tier.uplinks, switches), 0);
      }
      const double thinning = joins_leaves ? plan_.keys.value("pod_oversubscription").value_or(1) : 1;
      const std::int64_t down = is_stated ? reach : ports_facing_down(radix_, 1 / thinning);
      const double up = static_cast<double>(down) / thinning;
      const std::int64_t groups = divided_up(tier.groups, down);
      const std::int64_t parallel = uplinks_per_switch(tier.uplinks / below, down + whole_cables(up));
      sizes_.tiers.back().switches = tier.uplinks / parallel;
      add_switches(groups * tier.uplinks / parallel, parallel * down, parallel * whole_cables(up));
      tier = {joins_leaves ? "pod" : text("tier{}_pod", sizes_.tiers.size() + 1), tier.leaves_per_group * down, groups,
              whole_cables(static_cast<double>(tier.uplinks * whole_cables(up))), tier.bytes_per_second * up};
    }
  }

  void add_switches(std::int64_t per_plane, std::int64_t ports_down, std::int64_t ports_up) {
    const std::size_t below = sizes_.tiers.size();
    const std::string noun = below == 0   ? "leaf"
                             : below == 1 ? "spine"
                             : below == 2 ? "core"
                                          : text("tier {}", below + 1);
    sizes_.fabric.switches.push_back({noun, per_plane * sizes_.planes, ports_down, ports_up});
  }

  void add_uplinks(const FatTreeTier& tier) {
    sizes_.tiers.push_back(tier);
    sizes_.fabric.trunk_cables += sizes_.planes * tier.groups * tier.uplinks;
    plan_.remark_on_slowed_cables(sizes_.fabric, text("uplinks of a {}", tier.noun), tier.uplinks,
                                  tier.bytes_per_second);
    // A node's NICs may hang under several groups. A block is the fewest whole nodes that fill whole groups.
    const std::int64_t ports = sizes_.leaf_ports * tier.leaves_per_group;
    const bool interleaved = plan_.level.kind == LevelKind::rail;
    const std::int64_t stations =
        interleaved ? std::lcm<std::int64_t>(tier.leaves_per_group, plan_.nics) / plan_.nics * sizes_.leaf_ports
                    : std::lcm<std::int64_t>(ports, node_ports_) / node_ports_;
    const std::int64_t groups = stations * plan_.nics / ports;
    const std::int64_t listed = plan_.places == nullptr ? 0 : stations / plan_.places->largest_leaf;
    sizes_.fabric.cuts.push_back({groups == 1 ? tier.noun : text("block of {}", counted(stations, plan_.station_noun)),
                                  stations, static_cast<int>(std::min<std::int64_t>(listed, 1 << 30)),
                                  static_cast<double>(groups) * tier.bytes_per_second / plan_.level.efficiency,
                                  tier.noun + " uplinks"});
  }

  const WiringPlan& plan_;
  int radix_;  // 0 if none is given
  bool has_rails_;
  int node_ports_;  // that a node takes on a leaf
  double uplinks_per_port_;
  FatTreeSizes sizes_;
};

}  // namespace

FatTreeSizes fat_tree_sizes(const WiringPlan& plan) { return FatTreeSizer(plan).derive(); }

}  // namespace ringside
