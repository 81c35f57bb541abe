#pragma once

#include <algorithm>
#include <cstdint>
#include <limits>
#include <memory>
#include <span>
#include <unordered_map>
#include <vector>

#include "core/append.h"
#include "core/big_vector.h"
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
/// A group's flows are bundled by the links that they cross, so that a change of level costs one step per bundle,
/// however many flows there are. Bundles, and the list of the flows on each link, are brought up to date only when they
/// are read. Light or regular traffic, whose levels are guessed right and never change, pays for neither.
///
/// While a network is small and crowded, Dense finds its levels instead.
class Shares {
 public:
  /// Links are left alone while their load is within the relative `tolerance` of their capacity.
  /// `links` must outlive this object.
  Shares(std::span<const Link> links, double tolerance);
  ~Shares();

  /// Makes a further link, which flows can name after those given at first.
  LinkId add_link(double capacity);

  /// Notes a flow, which must have a hop or a cap. It takes no share until it is activated.
  FlowId add(const Flow& flow);
  void activate(FlowId flow) { starting_.push_back(flow); }
  /// The flow must have been activated and settled.
  void remove(FlowId flow);

  /// A hint that the flow will soon be admitted or moved. g++ drops a call that only gives hints, unless it is inlined.
  [[gnu::always_inline]] void prefetch(FlowId flow) const {
    prefetch_crossings(flows_[flow].first_crossing, flows_[flow].crossings);
  }

  bool has_starting_flows() const { return !starting_.empty(); }
  /// Brings all shares up to date.
  void settle();
  /// What the last settle() did: limits whose level it set, and flows that it gave a group. Both may repeat.
  std::span<const LimitId> changed_limits() const { return changed_; }
  std::span<const FlowId> moved_flows() const { return moved_; }

  LimitId group_of(FlowId flow) const { return flows_[flow].group; }
  double level(LimitId limit) const { return gauges_[limit].level; }
  std::size_t limit_count() const { return gauges_.size(); }
  /// Whether it outgrows the processor's caches, so that it pays to fetch ahead what a loop will need.
  bool is_large() const { return is_large_; }
  bool is_dense() const { return dense_ != nullptr; }
  /// Of the links given at first.
  std::vector<LinkUse> link_use() const;

 private:
  class Dense;

  static constexpr double infinity = std::numeric_limits<double>::infinity();
  /// Stands in for the link of a bundle that has no flow left. It takes any load, and is never queued.
  static constexpr LimitId sink = 0;
  enum class Kind : std::uint8_t { shared, fatpipe, cap };

  /// The part of a limit that every flow across it touches, in one cache line.
  struct alignas(64) Gauge {
    double load = 0;
    double min_load = -infinity;  // outside these two the limit is queued; both are infinite while it is
    double max_load = infinity;
    double level = infinity;
    double highest_visitor = 0;  // no flow of another group crosses this link at a higher level
    double for_starters = -0.0;  // negative but while flows are admitted: their demand, then the level to expect
    double capacity = 0;
    std::uint32_t flows = 0;   // that cross it, of whatever group
    std::uint32_t bundle = 0;  // its place among the bundles of the group that was bundled last, if it has one
  };
  /// The flows of one group on one link. "Demand" is load per unit of level.
  struct Bundle {
    double demand;
    LimitId limit;
    std::uint32_t flows;
  };
  struct alignas(64) Limit {
    double own_demand = 0;
    std::uint32_t own_flows = 0;
    FlowId first_loose = no_index;  // of its own flows that are not in its bundles yet
    std::uint32_t empty_bundles = 0;
    std::uint32_t cap_users = 0;
    Kind kind = Kind::shared;
    bool queued = false;
    bool guessed = false;  // the level is only a guess, whatever the load
    std::vector<Bundle> bundles;
  };
  /// A flow in a link's list. It stays there for a while after the flow has gone.
  struct Listed {
    double demand;
    FlowId flow;
    std::uint32_t generation;
  };
  struct UsedLink {
    double bytes = 0;
    LimitId limit = no_index;  // until its first use
    bool fatpipe = false;
  };
  /// One flow on one limit.
  struct Crossing {
    double demand;
    LimitId limit;
    std::uint32_t bundle;  // unless the flow is loose
  };
  struct alignas(32) FlowState {
    LimitId group = sink;          // until it is admitted, and once it is removed
    std::uint32_t generation = 0;  // how many flows have had this id before
    std::uint32_t first_crossing = 0;
    std::uint32_t crossings = 0;
    FlowId previous = no_index;  // among the loose flows of its group
    FlowId next = no_index;
    std::uint32_t place = 0;  // among all flows of its group, for Dense
    bool loose = false;
    bool on_fatpipe = false;
    bool capped = false;    // by its last crossing
    bool unlisted = false;  // the id is in `unlisted_`
  };
  /// A flow of another group.
  struct Visitor {
    double level;
    double demand;
    FlowId flow;
  };

  // shares.cpp: flows come and go.
  LimitId new_limit(Kind kind, double capacity);
  LimitId limit_of_cap(double level);
  std::span<Crossing> crossings_of(FlowId flow);
  void prefetch_crossings(std::uint32_t first, std::uint32_t count) const;
  std::span<const LimitId> count_starting_demands();
  void count_on_links(FlowId flow);
  void admit_starting_flows();
  void make_room(LimitId limit, double demand);
  LimitId guess_group(FlowId flow);
  void check_guess(LimitId limit);
  void list_as_filler(FlowId flow);

  // groups.cpp: which group a flow is in, each group's bundles, and each link's flows.
  void join(FlowId flow, LimitId group);
  void leave(FlowId flow);
  void move_down(FlowId flow, LimitId group);
  template <typename Visit>
  void take_out(FlowId flow, Visit&& visit);
  void assign(FlowId flow, LimitId group, double demand);
  void make_loose(FlowId flow);
  void update_bundles(LimitId group);
  void list_new_flows();
  std::span<const Listed> flows_on(LimitId limit);
  std::span<const FlowId> members_on(LimitId limit, LimitId group);
  bool is_present(const Listed& listed) const { return flows_[listed.flow].generation == listed.generation; }
  void drop_absent(std::vector<Listed>& list) const;

  // choice.cpp: whether Dense finds the levels.
  void note_level(LimitId limit, std::size_t own_flows);
  /// Weighs a search of a link's list against Dense's of a group's `own_flows`.
  void note_search(LimitId limit, std::size_t own_flows) {
    dense_saving_ += 8 * (std::int64_t{gauges_[limit].flows} - static_cast<std::int64_t>(own_flows));
  }
  bool can_be_dense() const;
  std::int64_t cost_of_switching() const;
  void leave_dense();

  // levels.cpp: the relaxation.
  /// Below the tolerance, so that a link that must be solved always ends up clearly above or below a tied one.
  double margin() const { return tolerance_ / 4; }
  void relax();
  void enqueue(LimitId limit);
  void enqueue_noted(const LimitId* end);
  LimitId dequeue();
  void watch(LimitId limit);
  void solve_shared(LimitId limit);
  void solve_fatpipe(LimitId limit);
  double find_visitors(LimitId limit, double above);
  double level_with_visitors(LimitId limit, double level);
  double set_level(LimitId limit, double level);
  void prefetch_solve(LimitId limit) const;
  void prefetch_move(FlowId flow) const;
  void capture(LimitId limit);
  void release(LimitId limit, double lower);
  LimitId lowest_elsewhere(FlowId flow, LimitId except);

  std::span<const Link> links_;
  double wanted_tolerance_;
  double tolerance_;
  std::vector<UsedLink> used_links_;
  std::unordered_map<double, LimitId> caps_;  // flows capped at the same level share one limit
  std::vector<LimitId> free_caps_;
  BigVector<Gauge> gauges_;
  BigVector<Limit> limits_;
  BigVector<FlowState> flows_;
  std::vector<FlowId> free_flows_;
  BigVector<Crossing> crossings_;
  std::vector<std::vector<std::uint32_t>> free_crossings_;  // the starts of free runs, by their length
  std::vector<std::vector<Listed>> lists_;                  // by limit
  std::vector<FlowId> unlisted_;                            // admitted since the lists were last read
  std::vector<std::vector<Listed>> fillers_;                // by fat pipe: the flows fast enough to fill it

  bool is_large_ = false;
  std::size_t fatpipe_flows_ = 0;
  std::unique_ptr<Dense> dense_;
  std::int64_t dense_saving_ = 0;  // lately, in instructions; negative for a loss

  std::vector<std::uint64_t> queue_;  // a heap of a level's leading bits, followed by its limit
  std::vector<FlowId> starting_;
  std::vector<LimitId> changed_;
  std::vector<FlowId> moved_;
  // Scratch space.
  // Which way a test of a load goes can't be predicted, so the hot loops write every limit to one of the next two, and
  // step on past it only if it counts. Each has room for all limits.
  std::vector<LimitId> noted_;
  std::vector<LimitId> entered_;
  std::vector<std::uint32_t> spare_bundles_;  // likewise
  std::vector<LimitId> guessed_;
  std::vector<Visitor> visitor_room_;
  std::span<Visitor> visitors_;  // in that
  std::vector<FlowId> gathered_;
};

/// Also weighs what the change costs in bundles, of which there are about three for each flow, against a row of Dense.
inline void Shares::note_level(LimitId limit, std::size_t own_flows) {
  changed_.push_back(limit);
  const std::size_t limits = gauges_.size();
  dense_saving_ +=
      static_cast<std::int64_t>(300 + 14 * std::min(3 * own_flows, limits / 2)) - static_cast<std::int64_t>(limits);
}

/// Queues the limits in `noted_`, up to `end`.
inline void Shares::enqueue_noted(const LimitId* end) {
  for (const LimitId* limit = noted_.data(); limit != end; ++limit) enqueue(*limit);
}

[[gnu::always_inline]] inline void Shares::prefetch_crossings(std::uint32_t first, std::uint32_t count) const {
  for (std::uint32_t at = 0; at < count; at += 4) __builtin_prefetch(crossings_.data() + first + at);
}

inline std::span<Shares::Crossing> Shares::crossings_of(FlowId flow) {
  return {crossings_.data() + flows_[flow].first_crossing, flows_[flow].crossings};
}

}  // namespace ringside
