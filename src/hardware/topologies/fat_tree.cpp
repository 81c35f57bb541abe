// A fat tree of up to three tiers: leaves, the spines of each pod, and a core. In the plain one a leaf has all NICs of
// its nodes. In the rail-optimised one it has the NICs of one number, so that equal NICs of nearby nodes share a leaf.
//
// A message goes down by the uplinks of the same numbers as it went up by, since those meet at one switch. Static
// routing takes them from the destination's number (D-mod-k). Spread routing pools a switch's uplinks into one link.

#include <algorithm>
#include <cmath>

#include "core/text.h"
#include "hardware/wiring.h"

namespace ringside {
namespace {

// Switches of 64 ports, half of them facing down; two tiers of them reach 64 leaves.
constexpr int usual_ports_down = 32;
constexpr int usual_leaves_per_pod = 64;

class FatTreeWiring : public Wiring {
 public:
  explicit FatTreeWiring(const WiringPlan& plan)
      : rails_(plan.level.kind == LevelKind::rail),
        nics_(plan.nics),
        nodes_per_leaf_(plan.keys.count("nodes_per_leaf", std::max(1, usual_ports_down / (rails_ ? 1 : nics_)))),
        leaves_per_pod_(plan.keys.count("leaves_per_pod", usual_leaves_per_pod)),
        routing_(plan.level.routing) {
    std::int64_t blocks = divided_up(plan.stations, nodes_per_leaf_);
    if (plan.places != nullptr) {
      blocks_ = plan.places->leaves;
      blocks = 1 + *std::max_element(blocks_.begin(), blocks_.end());
      nodes_per_leaf_ = plan.places->largest_leaf;
    }
    const std::int64_t leaves = blocks * (rails_ ? nics_ : 1);
    const double leaf_ports =
        static_cast<double>(nodes_per_leaf_) * (rails_ ? 1 : nics_) / plan.keys.value("oversubscription").value_or(1);
    const double pod_ports = leaves_per_pod_ / plan.keys.value("pod_oversubscription").value_or(1);
    const double leaf_rate = leaf_ports * plan.level.bytes_per_second;
    const double cable_rate = plan.bytes_per_second;
    const auto leaf_cables = static_cast<std::int64_t>(std::ceil(leaf_rate / cable_rate - 1e-9));
    const auto spine_cables = static_cast<std::int64_t>(std::ceil(pod_ports - 1e-9));
    if (leaves > 1) add_tier(plan, "leaf", leaves, leaf_cables, leaf_rate);
    if (leaves > leaves_per_pod_) {
      add_tier(plan, "pod", divided_up(leaves, leaves_per_pod_), leaf_cables * spine_cables, leaf_rate * pod_ports);
    }
    top_latency_seconds = tiers_.size() * plan.latency_seconds;
  }

  void route(const Crossing& crossing, Port from, Port to) const override {
    const int source = leaf_of(from);
    const int target = leaf_of(to);
    if (source == target) return;
    take(crossing, {source, target, source / leaves_per_pod_ == target / leaves_per_pod_ ? 1 : 2}, to);
  }

  void climb(const Crossing& crossing, Port port, bool upwards) const override {
    const int leaf = leaf_of(port);
    if (!tiers_.empty())
      take(crossing, {upwards ? leaf : -1, upwards ? -1 : leaf, static_cast<int>(tiers_.size())}, port);
  }

 private:
  struct Tier {
    LinkBlock links;  // for each switch and uplink: out, then in
    int uplinks = 1;
  };
  struct Trip {
    int source_leaf = -1;  // -1 for the top
    int target_leaf = -1;
    int tiers = 1;
  };

  void add_tier(const WiringPlan& plan, const char* noun, std::int64_t switches, std::int64_t cables, double rate) {
    const bool pooled = routing_ == Routing::spread;
    const int uplinks = pooled ? 1 : static_cast<int>(std::min<std::int64_t>(cables, 1 << 30));
    const LinkClass links{.role = LinkClass::Role::trunk,
                          .words = text("{} uplinks", noun),
                          .bytes_per_second = rate / uplinks,
                          .latency_seconds = plan.latency_seconds,
                          .cables = pooled ? static_cast<int>(std::min<std::int64_t>(cables, 1 << 30)) : 1};
    const auto name = [=, prefix = plan.prefix](int unit, int index) {
      return text("{}{}{}.uplink{}.{}", prefix(unit), noun, index / 2 / uplinks,
                  pooled ? "s" : std::to_string(index / 2 % uplinks), index % 2 == 0 ? "out" : "in");
    };
    tiers_.push_back({plan.add_links(links, 2 * switches * uplinks, name), uplinks});
  }

  int leaf_of(Port port) const {
    const int block = blocks_.empty() ? port.station / nodes_per_leaf_ : blocks_[port.station];
    return rails_ ? block * nics_ + port.nic : block;
  }

  /// Takes the preferred path or, if that is blocked, the next one that is not.
  void take(const Crossing& crossing, const Trip& trip, Port to) const {
    const int paths = tiers_[trip.tiers - 1].uplinks;
    const std::uint64_t place = rails_ ? to.station : std::uint64_t{1} * to.station * nics_ + to.nic;
    const std::uint64_t preferred = routing_ == Routing::hashed ? crossing.hash : place;
    std::vector<LinkId> dead;
    for (int attempt = 0; attempt < paths; ++attempt) {
      const int path = static_cast<int>((preferred % paths + attempt) % paths);
      const std::size_t known_dead = dead.size();
      for_each_link(crossing, trip, path, [&](LinkId link) {
        if (!crossing.machine.faulty_links.empty() && !crossing.alive(link)) dead.push_back(link);
      });
      if (dead.size() == known_dead)
        return for_each_link(crossing, trip, path, [&](LinkId link) { crossing.cross(link); });
    }
    crossing.cut_by(dead);
  }

  template <typename Visit>
  void for_each_link(const Crossing& crossing, const Trip& trip, int path, Visit visit) const {
    const auto uplink = [&](int tier, int leaf) {
      const int uplinks = tiers_[tier].uplinks;
      return crossing.link(tiers_[tier].links,
                           2 * ((tier == 0 ? leaf : leaf / leaves_per_pod_) * uplinks + path % uplinks));
    };
    for (int tier = 0; tier < trip.tiers && trip.source_leaf >= 0; ++tier) visit(uplink(tier, trip.source_leaf));
    for (int tier = trip.tiers - 1; tier >= 0 && trip.target_leaf >= 0; --tier)
      visit(uplink(tier, trip.target_leaf) + 1);
  }

  bool rails_;
  int nics_;
  int nodes_per_leaf_;
  int leaves_per_pod_;
  Routing routing_;
  std::vector<int> blocks_;  // the leaf of each station, or its leaves of all rails, where the machine lists them
  std::vector<Tier> tiers_;
};

}  // namespace

std::unique_ptr<Wiring> wire_fat_tree(const WiringPlan& plan) { return std::make_unique<FatTreeWiring>(plan); }

}  // namespace ringside
