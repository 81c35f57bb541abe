#pragma once

#include <cstdint>
#include <limits>
#include <span>
#include <unordered_map>
#include <vector>

#include "core/append.h"
#include "core/big_vector.h"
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
/// The first few flows of a group are loose: a change of level visits each, and they change groups cheaply.
/// Further flows are bundled by the other links that they cross. A change of level then costs one step per bundle,
/// however many flows there are.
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

  /// A hint that the flow will soon be admitted or removed.
  void prefetch(FlowId flow) const { prefetch_crossings(flows_[flow].first_crossing, flows_[flow].crossings); }

  /// Brings all shares up to date.
  void settle();
  /// What the last settle() did: limits whose level it set, and flows that it gave a group. Both may repeat.
  std::span<const LimitId> changed_limits() const { return changed_; }
  std::span<const FlowId> moved_flows() const { return moved_; }

  LimitId group_of(FlowId flow) const { return flows_[flow].group; }
  /// Its bytes over its weight.
  double work_of(FlowId flow) const { return flows_[flow].work; }
  double level(LimitId limit) const { return gauges_[limit].level; }
  std::size_t limit_count() const { return gauges_.size(); }
  /// Of the links given at first.
  std::vector<LinkUse> link_use() const;

 private:
  static constexpr double infinity = std::numeric_limits<double>::infinity();
  static constexpr std::uint32_t max_loose_flows = 24;
  enum class Kind : std::uint8_t { shared, fatpipe, cap };

  /// The part of a limit that every flow across it touches, in one cache line.
  struct alignas(64) Gauge {
    double load = 0;
    double min_load = -infinity;  // outside these two the limit is queued; both are infinite while it is
    double max_load = infinity;
    double level = infinity;
    double highest_visitor = 0;  // no flow of another group crosses this link at a higher level
    double for_starters = 0;     // while flows are admitted: their demand, and then the level to expect
    double capacity = 0;
    std::uint32_t first_loose = no_index;   // the crossings of loose flows, of whatever group
    std::uint32_t first_bundle = no_index;  // those of other groups that cross it
  };
  /// "Demand" is load per unit of level.
  struct Outgoing {
    double demand;
    LimitId limit;
    std::uint32_t bundle;
  };
  struct Limit {
    double own_demand = 0;
    std::uint32_t own_flows = 0;
    FlowId first_own_loose = no_index;
    std::uint32_t cap_users = 0;
    Kind kind = Kind::shared;
    bool queued = false;
    bool guessed = false;                // the level is only a guess, whatever the load
    std::vector<Outgoing> outgoing;      // the bundles of its own flows
    std::vector<std::uint32_t> fillers;  // of a fat pipe: the crossings of flows fast enough to fill it
  };
  struct Bundle {
    LimitId group;
    std::uint32_t outgoing_at;
    std::uint32_t first_crossing;
    std::uint32_t previous;  // on the link that it crosses
    std::uint32_t next;
    bool indexed;  // most links have one bundle, which is then found as their first, without `bundle_index_`
  };
  struct UsedLink {
    double bytes = 0;
    LimitId limit = no_index;  // until its first use
    bool fatpipe = false;
  };
  struct BundleKey {
    LimitId group = no_index;
    LimitId limit = no_index;

    std::uint64_t bits() const { return (std::uint64_t{group} << 32 | limit) ^ (std::uint64_t{group} * 0x2545F491); }
    bool operator==(const BundleKey&) const = default;
  };
  /// One flow on one limit. It is chained into its bundle, or among the limit's loose crossings.
  struct Crossing {
    double demand;
    LimitId limit;
    FlowId flow;
    std::uint32_t bundle;
    std::uint32_t previous;
    std::uint32_t next;
    std::uint32_t filler_at;
  };
  struct FlowState {
    double work;
    std::uint32_t first_crossing;
    std::uint32_t crossings;
    LimitId group = no_index;
    FlowId previous = no_index;  // among the loose flows of its group
    FlowId next = no_index;
    bool loose = false;
    bool on_fatpipe = false;
    bool capped = false;  // by its last crossing
  };
  struct Queued {
    double level;
    LimitId limit;

    bool operator<(const Queued& other) const { return level > other.level; }
  };
  /// A bundle or a loose flow of another group.
  struct Visitor {
    double level;
    double demand;
    std::uint32_t bundle;
    FlowId flow;
  };

  // shares.cpp: flows come and go.
  LimitId new_limit(Kind kind, double capacity);
  LimitId limit_of_cap(double level);
  std::span<Crossing> crossings_of(FlowId flow);
  void prefetch_crossings(std::uint32_t first, std::uint32_t count) const;
  void admit_starting_flows();
  void make_room(LimitId limit, double demand);
  LimitId guess_group(FlowId flow);
  void check_guess(LimitId limit);
  void list_as_filler(FlowId flow);
  void unlist_as_filler(FlowId flow);

  // groups.cpp: which group a flow is in, loose or bundled.
  void join(FlowId flow, LimitId group);
  void leave(FlowId flow);
  void move(FlowId flow, LimitId group);
  void assign(FlowId flow, LimitId group);
  void unassign(FlowId flow);
  void chain(std::uint32_t& first, Crossing& crossing);
  void unchain(std::uint32_t& first, const Crossing& crossing);
  std::uint32_t bundle_for(BundleKey key);
  std::uint32_t new_bundle(BundleKey key, std::uint32_t previous);
  void drop_bundle(std::uint32_t bundle, BundleKey key);
  void gather_flows(std::uint32_t bundle);

  // levels.cpp: the relaxation.
  /// Below the tolerance, so that a link that must be solved always ends up clearly above or below a tied one.
  double margin() const { return tolerance_ / 4; }
  void add_load(LimitId limit, double load);
  void enqueue(LimitId limit);
  void watch(LimitId limit);
  void solve_shared(LimitId limit);
  void solve_fatpipe(LimitId limit);
  double find_visitors(LimitId limit, double above);
  double level_with_visitors(LimitId limit, double level);
  double set_level(LimitId limit, double level);
  void capture(LimitId limit);
  void release(LimitId limit, double lower);
  LimitId lowest_elsewhere(FlowId flow, LimitId except);

  std::span<const Link> links_;
  double wanted_tolerance_;
  double tolerance_;
  bool has_fatpipes_ = false;
  std::vector<UsedLink> used_links_;
  std::unordered_map<double, LimitId> caps_;  // flows capped at the same level share one limit
  std::vector<LimitId> free_caps_;
  BigVector<Gauge> gauges_;
  BigVector<Limit> limits_;
  Pool<FlowState> flows_;
  BigVector<Crossing> crossings_;
  std::vector<std::vector<std::uint32_t>> free_crossings_;  // the starts of free runs, by their length
  Pool<Bundle> bundles_;
  FlatMap<BundleKey, std::uint32_t> bundle_index_;

  std::vector<Queued> queue_;  // a heap
  std::vector<FlowId> starting_;
  std::vector<LimitId> changed_;
  std::vector<FlowId> moved_;
  // Scratch space.
  std::vector<LimitId> entered_;
  std::vector<LimitId> guessed_;
  std::vector<Visitor> visitors_;
  std::vector<FlowId> gathered_;
};

inline void Shares::add_load(LimitId limit, double load) {
  Gauge& gauge = gauges_[limit];
  gauge.load += load;
  if (gauge.load < gauge.min_load || gauge.load > gauge.max_load) enqueue(limit);
}

inline void Shares::prefetch_crossings(std::uint32_t first, std::uint32_t count) const {
  for (std::uint32_t at = 0; at < count; at += 2) __builtin_prefetch(crossings_.data() + first + at);
}

inline std::span<Shares::Crossing> Shares::crossings_of(FlowId flow) {
  return {crossings_.data() + flows_[flow].first_crossing, flows_[flow].crossings};
}

}  // namespace ringside
