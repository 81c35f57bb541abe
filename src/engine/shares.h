#pragma once

#include <cstdint>
#include <limits>
#include <queue>
#include <span>
#include <unordered_map>
#include <vector>

#include "core/flat_map.h"
#include "core/pool.h"
#include "engine/flow.h"

namespace ringside {

using FlowId = std::uint32_t;
/// A link that is in use, or a rate cap. It is also the name of the group of flows that it holds back.
using LimitId = std::uint32_t;

/// Weighted max-min fair shares, kept up to date as flows come and go.
///
/// Every limit has a level, infinite while it has room. A flow belongs to the limit of lowest level on its route,
/// and runs at its weight times that level. When a link's load leaves its capacity, only that link's level is
/// solved again, and the links whose load this disturbs are queued, lowest level first.
///
/// The flows of one group that cross one other link form a bundle. A change of level costs one step per bundle,
/// however many flows there are, and single flows are touched only when they change their group.
class Shares {
 public:
  /// Links are left alone while their load is within the relative `tolerance` of their capacity.
  /// `links` must outlive this object.
  Shares(std::span<const Link> links, double tolerance);

  /// Makes a further link, which flows can name after those given at first.
  LinkId add_link(double capacity);

  /// Notes a flow, which must have a hop or a cap. It takes no share until it is activated.
  FlowId add(const Flow& flow);
  void activate(FlowId flow) { starting_.push_back(flow); }
  /// The flow must have been activated and settled.
  void remove(FlowId flow);

  /// Brings all shares up to date.
  void settle();
  /// What the last settle() did: limits whose level it set, and flows that it gave a group. Both may repeat.
  std::span<const LimitId> changed_limits() const { return changed_; }
  std::span<const FlowId> moved_flows() const { return moved_; }

  LimitId group_of(FlowId flow) const { return flows_[flow].group; }
  double level(LimitId limit) const { return gauges_[limit].level; }
  std::size_t limit_count() const { return gauges_.size(); }
  /// Of the links given at first.
  std::vector<LinkUse> link_use() const;

 private:
  static constexpr double infinity = std::numeric_limits<double>::infinity();
  enum class Kind : std::uint8_t { shared, fatpipe, cap };

  /// The part of a limit that the hot loops read, in one cache line. "Demand" is load per unit of level.
  struct alignas(64) Gauge {
    double load = 0;
    double least_load = -infinity;  // outside these two the limit is queued; both are infinite while it is
    double most_load = infinity;
    double level = infinity;
    double highest_visitor = 0;  // no flow of another group crosses this link at a higher level
    double capacity = 0;
    double own_demand = 0;
    std::uint32_t own_flows = 0;
    Kind kind = Kind::shared;
    bool queued = false;
    bool guessed = false;  // the level is only a guess, whatever the load
  };
  struct Outgoing {
    double demand;
    LimitId limit;
    std::uint32_t bundle;
  };
  struct Incoming {
    LimitId group;
    std::uint32_t bundle;
  };
  struct Limit {
    std::vector<Outgoing> outgoing;  // the bundles of its own flows
    std::vector<Incoming> incoming;  // the bundles of other groups that cross it
    double demand = 0;               // of all active flows
    double starting_demand = 0;
    double bytes = 0;
    std::uint32_t flows = 0;             // the active ones; for a cap, the noted ones
    std::vector<std::uint32_t> fillers;  // of a fat pipe: the crossings of flows fast enough to fill it
  };
  struct Bundle {
    std::uint32_t outgoing_at;
    std::uint32_t incoming_at;
    std::uint32_t first_crossing;
  };
  struct BundleKey {
    LimitId group = no_index;
    LimitId limit = no_index;

    std::uint64_t bits() const { return (std::uint64_t{group} << 32 | limit) ^ (std::uint64_t{group} * 0x2545F491); }
    bool operator==(const BundleKey&) const = default;
  };
  /// One flow on one limit.
  struct Crossing {
    double demand;
    LimitId limit;
    FlowId flow;
    std::uint32_t bundle = no_index;
    std::uint32_t previous = no_index;  // in the bundle
    std::uint32_t next = no_index;
    std::uint32_t filler_at = no_index;
  };
  struct Noted {
    std::uint32_t first_crossing;
    std::uint32_t crossings;
    LimitId group = no_index;
  };
  struct Queued {
    double level;
    LimitId limit;

    bool operator<(const Queued& other) const { return level > other.level; }
  };
  struct Visitor {
    double level;
    double demand;
    std::uint32_t bundle;
  };

  // shares.cpp: flows, groups and bundles.
  LimitId new_limit(Kind kind, double capacity);
  LimitId limit_of_link(LinkId link);
  LimitId limit_of_cap(double level);
  std::span<Crossing> crossings_of(FlowId flow);
  void admit_starting_flows();
  void count_in(FlowId flow);
  void join(FlowId flow, LimitId group);
  void leave(FlowId flow);
  void drop_bundle(std::uint32_t bundle, BundleKey key);
  void gather_flows(std::uint32_t bundle);

  // levels.cpp: the relaxation.
  void add_load(LimitId limit, double load);
  void enqueue(LimitId limit);
  void watch(LimitId limit);
  void solve_shared(LimitId limit);
  void solve_fatpipe(LimitId limit);
  double level_with_visitors(LimitId limit, double level);
  double set_level(LimitId limit, double level);
  void capture(LimitId limit);
  void release(LimitId limit, double lower);
  LimitId lowest_elsewhere(FlowId flow, LimitId except);

  std::span<const Link> links_;
  double wanted_tolerance_;
  double tolerance_;
  std::vector<LimitId> link_limits_;          // by link; no_index until its first use
  std::unordered_map<double, LimitId> caps_;  // flows capped at the same level share one limit
  std::vector<LimitId> free_caps_;
  std::vector<Gauge> gauges_;
  std::vector<Limit> limits_;
  Pool<Noted> flows_;
  std::vector<Crossing> crossings_;
  std::vector<std::vector<std::uint32_t>> free_crossings_;  // the starts of free runs, by their length
  Pool<Bundle> bundles_;
  FlatMap<BundleKey, std::uint32_t> bundle_index_;

  std::priority_queue<Queued> queue_;
  std::vector<FlowId> starting_;
  std::vector<LimitId> changed_;
  std::vector<FlowId> moved_;
  std::vector<Visitor> visitors_;  // scratch
  std::vector<FlowId> gathered_;   // scratch
};

inline void Shares::add_load(LimitId limit, double load) {
  Gauge& gauge = gauges_[limit];
  gauge.load += load;
  if (gauge.load < gauge.least_load || gauge.load > gauge.most_load) enqueue(limit);
}

inline std::span<Shares::Crossing> Shares::crossings_of(FlowId flow) {
  return {crossings_.data() + flows_[flow].first_crossing, flows_[flow].crossings};
}

}  // namespace ringside
