// Fat trees: leaves, the spines of each pod, a core, and further tiers where the radix calls for them. In the plain one
// a leaf has all NICs of its nodes. In the rail-optimised one it has the NICs of one number, so that equal NICs of
// nearby nodes share a leaf. A rail-only fabric has a tree for each rail, and no way from one to another.
//
// A message goes down by the uplinks of the same numbers as it went up by, since those meet at one switch. Static
// routing takes them from the destination's number (D-mod-k), counting the NICs leaf by leaf. That gives the NICs under
// one switch different ways down, on every tier. Spread routing pools the uplinks of a leaf or a pod into one link.
//
// Several uplinks may lead to the same switch, and then stand in for each other when one is dead.

#include <algorithm>
#include <optional>
#include <unordered_map>

#include "core/text.h"
#include "hardware/topologies/fat_tree_sizes.h"
#include "hardware/topologies/uplink_pools.h"

namespace ringside {
namespace {

/// The remainder, without a division where that can be had.
constexpr std::uint64_t uplink_on(std::uint64_t path, std::uint64_t uplinks) {
  return (uplinks & (uplinks - 1)) == 0 ? path & (uplinks - 1) : path % uplinks;
}

class FatTreeWiring : public Wiring {
 public:
  explicit FatTreeWiring(const WiringPlan& plan) : nics_(plan.nics), routing_(plan.level.routing) {
    FatTreeSizes sizes = fat_tree_sizes(plan);
    for (const FatTreeTier& tier : sizes.tiers) add_tier(plan, sizes, tier);
    if (!tiers_.empty()) plug_in(plan, sizes);
    top_latency_seconds = tiers_.size() * plan.latency_seconds;
    fabric = std::move(sizes.fabric);
  }

  void route(const Crossing& crossing, Port from, Port to) const override {
    if (tiers_.empty()) return;
    const int source = socket_of(from).leaf;
    const int target = socket_of(to).leaf;
    if (source != target) take(crossing, {source, target, tiers_between(source, target)}, to);
  }

  void climb(const Crossing& crossing, Port port, bool upwards) const override {
    if (tiers_.empty()) return;
    const int leaf = socket_of(port).leaf;
    take(crossing, {upwards ? leaf : -1, upwards ? -1 : leaf, static_cast<int>(tiers_.size())}, port);
  }

  void count(const Crossing& crossing, std::span<const Passage> passages,
             std::span<std::uint32_t> counts) const override {
    // A billion messages may pass here. Local copies stay in registers, which members would not while counts change.
    const Socket* sockets = sockets_.data();
    const int nics = nics_;
    const bool hashed = routing_ == Routing::hashed;
    for (const Tier& tier : tiers_) {
      const int* groups = tier.group_of_leaf.data();
      const std::uint64_t uplinks = tier.uplinks;
      std::uint32_t* first = &counts[crossing.link(tier.links, 0)];
      for (const Passage& passage : passages) {
        const Socket target = sockets[passage.to.station * nics + passage.to.nic];
        const int from = groups[sockets[passage.from.station * nics + passage.from.nic].leaf];
        const int to = groups[target.leaf];
        if (from == to) continue;
        const std::uint64_t uplink = uplink_on(hashed ? passage.hash : target.number, uplinks);
        ++first[2 * (from * uplinks + uplink)];
        ++first[2 * (to * uplinks + uplink) + 1];
      }
    }
  }

  void mark_cables(const Machine& machine, LinkId link, const CableSpeeds& speeds) override {
    for (const Tier& tier : tiers_) {
      if (healthy_pools_.size() < tiers_.size()) healthy_pools_.emplace_back(tier.cables, tier.switches);
      if (tier.links.first == class_of(machine, link)->first)
        faulty_pools_.try_emplace(link, FaultyPool{{tier.cables, tier.switches, speeds}, speeds});
    }
  }

 private:
  struct FaultyPool {
    UplinkPool pool;
    CableSpeeds speeds;
  };
  struct Tier {
    LinkBlock links;  // for each group and uplink: out, then in
    std::uint64_t uplinks = 1;
    std::int64_t cables = 1;    // of a group; as many as `uplinks` unless they are pooled
    std::int64_t switches = 1;  // cable u leads to switch u % switches
    std::vector<int> group_of_leaf;

    bool leads_up(LinkId link) const { return (link - links.first) % 2 == 0; }
  };
  /// Where a NIC is plugged in.
  struct Socket {
    int leaf = 0;
    std::uint32_t number = 0;  // within its plane, leaf by leaf
  };
  struct Trip {
    int source_leaf = -1;  // -1 for the top
    int target_leaf = -1;
    int tiers = 1;
  };

  void add_tier(const WiringPlan& plan, const FatTreeSizes& sizes, const FatTreeTier& size) {
    const bool pooled = routing_ == Routing::spread;
    const auto cables = static_cast<int>(size.uplinks);
    const int uplinks = pooled ? 1 : cables;
    const LinkClass links{.role = LinkClass::Role::trunk,
                          .words = text("{} uplinks", size.noun),
                          .bytes_per_second = size.bytes_per_second / uplinks,
                          .latency_seconds = plan.latency_seconds,
                          .cables = pooled ? cables : 1};
    const auto name = [pooled, uplinks, noun = size.noun, prefix = plan.prefix](int unit, int index) {
      return text("{}{}{}.uplink{}.{}", prefix(unit), noun, index / 2 / uplinks,
                  pooled ? "s" : std::to_string(index / 2 % uplinks), index % 2 == 0 ? "out" : "in");
    };
    Tier tier{plan.add_links(links, 2 * size.groups * sizes.planes * uplinks, name),
              static_cast<std::uint64_t>(uplinks), size.uplinks, size.switches};
    tier.group_of_leaf.resize(sizes.planes * sizes.leaves);
    for (std::int64_t leaf = 0; leaf < std::ssize(tier.group_of_leaf); ++leaf) {
      tier.group_of_leaf[leaf] =
          static_cast<int>(leaf / sizes.leaves * size.groups + leaf % sizes.leaves / size.leaves_per_group);
    }
    tiers_.push_back(std::move(tier));
  }

  void plug_in(const WiringPlan& plan, const FatTreeSizes& sizes) {
    const LevelKind kind = plan.level.kind;
    std::vector<std::uint32_t> taken(sizes.planes * sizes.leaves);
    sockets_.reserve(static_cast<std::size_t>(plan.stations) * nics_);
    for (std::int64_t station = 0; station < plan.stations; ++station) {
      for (int nic = 0; nic < nics_; ++nic) {
        const std::int64_t port = kind == LevelKind::fat_tree ? station * nics_ + nic : station;
        const std::int64_t block = plan.places != nullptr ? plan.places->leaves[station] : port / sizes.leaf_ports;
        const std::int64_t in_plane = kind == LevelKind::rail ? block * nics_ + nic : block;
        const std::int64_t leaf = in_plane + (kind == LevelKind::rail_only ? nic * sizes.leaves : 0);
        sockets_.push_back(
            {static_cast<int>(leaf), static_cast<std::uint32_t>(in_plane * sizes.leaf_ports) + taken[leaf]++});
      }
    }
  }

  const Socket& socket_of(Port port) const { return sockets_[port.station * nics_ + port.nic]; }

  int tiers_between(int source_leaf, int target_leaf) const {
    int climbed = 0;
    for (const Tier& tier : tiers_) climbed += tier.group_of_leaf[source_leaf] != tier.group_of_leaf[target_leaf];
    return climbed;
  }

  /// Takes the preferred path. If that is blocked, a switch hashes again among the others, or takes the next.
  void take(const Crossing& crossing, const Trip& trip, Port to) const {
    if (!faulty_pools_.empty()) return take_faulty_pools(crossing, trip);
    constexpr std::uint64_t max_rehashes = 8;
    const std::uint64_t rehashes = routing_ == Routing::hashed ? max_rehashes : 0;
    const std::uint64_t paths = tiers_[trip.tiers - 1].uplinks;
    std::uint64_t path = routing_ == Routing::hashed ? crossing.hash : socket_of(to).number;
    for (std::uint64_t attempt = 0; attempt < rehashes + paths; ++attempt) {
      if (crossing.machine.faulty_links.empty())
        return for_each_link(crossing, trip, path, [&](const Tier&, LinkId link) { crossing.cross(link); });
      if (take_if_open(crossing, trip, path, attempt < rehashes)) return;
      path = attempt < rehashes ? scrambled(path) : path % paths + 1;
    }
    std::vector<LinkId> dead;
    for (path = 0; path < paths; ++path) {
      for_each_link(crossing, trip, path, [&](const Tier&, LinkId link) {
        if (!crossing.alive(link)) dead.push_back(link);
      });
    }
    crossing.cut_by(dead);
  }

  /// A switch that can hash again does so rather than take a parallel cable upwards.
  bool take_if_open(const Crossing& crossing, const Trip& trip, std::uint64_t path, bool may_rehash) const {
    const std::size_t hops = crossing.route.hops.size();
    const double latency_seconds = crossing.route.latency_seconds;
    bool open = true;
    for_each_link(crossing, trip, path, [&](const Tier& tier, LinkId link) {
      if (crossing.alive(link)) return crossing.cross(link);
      const bool upwards = tier.leads_up(link);
      const std::optional<LinkId> other =
          !open || (upwards && may_rehash) ? std::nullopt : live_parallel_link(crossing, tier, link, path);
      if (other) return crossing.cross(*other);
      open = false;
    });
    if (open) return true;
    crossing.route.hops.resize(hops);
    crossing.route.latency_seconds = latency_seconds;
    return false;
  }

  /// Another link between the same two switches.
  std::optional<LinkId> live_parallel_link(const Crossing& crossing, const Tier& tier, LinkId dead,
                                           std::uint64_t path) const {
    const std::uint64_t uplink = uplink_on(path, tier.uplinks);
    const auto switches = static_cast<std::uint64_t>(tier.switches);
    std::vector<LinkId> live;
    for (std::uint64_t other = uplink % switches; other < tier.uplinks; other += switches) {
      const auto link = static_cast<LinkId>(dead - 2 * uplink + 2 * other);
      if (crossing.alive(link)) live.push_back(link);
    }
    if (live.empty()) return std::nullopt;
    return live[(routing_ == Routing::hashed ? scrambled(path) : uplink / switches) % live.size()];
  }

  void take_faulty_pools(const Crossing& crossing, const Trip& trip) const {
    thread_local std::vector<PoolPair> pairs;
    pairs.clear();
    for (int tier = 0; tier < trip.tiers; ++tier) pairs.push_back({&healthy_pools_[tier], &healthy_pools_[tier]});
    bool is_faulty = false;
    for_each_link(crossing, trip, 0, [&](const Tier& tier, LinkId link) {
      if (!crossing.alive(link)) crossing.cut_by({link});
      const auto found = faulty_pools_.find(link);
      if (found == faulty_pools_.end()) return;
      PoolPair& pair = pairs[&tier - tiers_.data()];
      (tier.leads_up(link) ? pair.up : pair.down) = &found->second.pool;
      is_faulty = true;
    });
    if (is_faulty && !spread_over_live_paths(pairs)) crossing.cut_at(dead_cables_on(crossing, trip));
    for_each_link(crossing, trip, 0, [&](const Tier& tier, LinkId link) {
      const PoolPair& pair = pairs[&tier - tiers_.data()];
      crossing.cross(link);
      crossing.route.hops.back().share *= tier.leads_up(link) ? pair.up_share : pair.down_share;
    });
  }

  std::vector<std::string> dead_cables_on(const Crossing& crossing, const Trip& trip) const {
    std::vector<std::string> names;
    for_each_link(crossing, trip, 0, [&](const Tier&, LinkId link) {
      const auto found = faulty_pools_.find(link);
      if (found == faulty_pools_.end()) return;
      const std::string pool = crossing.machine.topology->link_name(link);
      for (const auto& [cable, speed] : found->second.speeds) {
        if (speed == 0) names.push_back(text("{}.uplink{}", pool.substr(0, pool.rfind(".uplinks")), cable));
      }
    });
    return names;
  }

  template <typename Visit>
  void for_each_link(const Crossing& crossing, const Trip& trip, std::uint64_t path, Visit visit) const {
    const auto uplink = [&](const Tier& tier, int leaf) {
      return crossing.link(tier.links, static_cast<std::int64_t>(2 * (tier.group_of_leaf[leaf] * tier.uplinks +
                                                                      uplink_on(path, tier.uplinks))));
    };
    for (int tier = 0; tier < trip.tiers && trip.source_leaf >= 0; ++tier)
      visit(tiers_[tier], uplink(tiers_[tier], trip.source_leaf));
    for (int tier = trip.tiers - 1; tier >= 0 && trip.target_leaf >= 0; --tier)
      visit(tiers_[tier], uplink(tiers_[tier], trip.target_leaf) + 1);
  }

  int nics_;
  Routing routing_;
  std::vector<Socket> sockets_;  // by station, then NIC
  std::vector<Tier> tiers_;
  // Only where single cables of pools are faulty.
  std::unordered_map<LinkId, FaultyPool> faulty_pools_;
  std::vector<UplinkPool> healthy_pools_;  // by tier
};

}  // namespace

std::unique_ptr<Wiring> wire_fat_tree(const WiringPlan& plan) { return std::make_unique<FatTreeWiring>(plan); }

}  // namespace ringside
