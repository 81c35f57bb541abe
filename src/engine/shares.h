#pragma once

#include <algorithm>
#include <cstdint>
#include <limits>
#include <memory>
#include <span>
#include <unordered_map>
#include <vector>

#include "core/big_vector.h"
#include "core/pool.h"
#include "engine/arena.h"
#include "engine/flow.h"
#include "engine/min_tree.h"
#include "engine/network.h"

namespace ringside {

/// A link that is in use, or a rate cap. It is also the name of the group of flows that it holds back.
using LimitId = std::uint32_t;

/// Weighted max-min fair shares, kept up to date as flows come and go, and the times at which the flows end.
///
/// Every limit has a level, infinite while it has room. A flow belongs to the limit of lowest level on its route,
/// and runs at its weight times that level. When a link's load leaves its capacity, only that link's level is
/// solved again, and the links whose load this disturbs are queued, lowest level first.
///
/// A large group's flows are bundled by the links that they cross, so that a change of level costs one step per bundle,
/// however many flows there are. Bundles, and the list of the flows on each link, are brought up to date only when they
/// are read. Light or regular traffic, whose levels are guessed right and never change, pays for neither.
///
/// While a network is small and crowded, Dense finds its levels instead.
class Shares {
 public:
  struct FlowState;

  /// `links` must outlive this object.
  Shares(std::span<const Link> links, const NetworkOptions& options);
  ~Shares();

  /// Makes a further link, which flows can name after those given at first.
  LinkId add_link(double capacity);

  /// Notes a flow, which must have a hop or a cap. It takes no share until it is activated.
  FlowState* add(const Flow& flow, Token token);
  void activate(double now, FlowState* flow) {
    starting_.push_back(flow);
    if (puts_off()) put_off_start(now, flow);
  }

  /// Brings the shares up to date, unless that can wait for the next event, and gives the time at which the next flow
  /// ends; infinite if there is none.
  double settle(double now, double next_timer) {
    now_ = now;
    if (put_off_.first < infinity) return settle_or_wait(next_timer);
    if (touched_count_ > 0 || !starting_.empty()) update();
    return next_ends_.min();
  }
  /// Removes the flows that end by `horizon`, and appends their tokens. settle() must come first.
  void end_flows(double now, double horizon, std::vector<Token>& ended);

  bool is_dense() const { return dense_ != nullptr; }
  /// Of the links given at first.
  std::vector<LinkUse> link_use() const;

 private:
  class Dense;

  static constexpr double infinity = std::numeric_limits<double>::infinity();
  /// Stands in for the link of a bundle that has no flow left. It takes any load, and is never queued.
  static constexpr LimitId sink = 0;
  enum class Kind : std::uint8_t { shared, fatpipe, cap };
  /// A level that is only a guess must be solved whatever the load.
  enum class Queued : std::uint8_t { no, yes, as_guess };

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
  struct Member {
    double end;  // the group's progress at which the flow ends
    FlowState* flow;
  };
  /// The part of a limit that concerns its own flows, in another cache line. ends.h explains their progress.
  struct alignas(64) Limit {
    double own_demand = 0;  // "demand" is load per unit of level
    double speed = 0;       // the level since `progress_time`
    double progress = 0;
    double progress_time = 0;
    double first_end = infinity;  // of the members; minus infinity if they must be searched for it
    List<Member> members;
    std::uint32_t bundling = no_index;
    Kind kind = Kind::shared;
    Queued queued = Queued::no;
    bool touched = false;  // it is in `touched_`
    bool is_heap = false;  // its members are
  };
  /// The flows of one group on one link.
  struct Bundle {
    double demand;
    LimitId limit;
    std::uint32_t flows;
  };
  struct Bundling {
    std::vector<Bundle> bundles;
    std::vector<FlowState*> joined;  // since the bundles were brought up to date; some may have left again
    std::uint32_t empty_bundles = 0;
  };
  /// A flow in a link's list. It stays there for a while after the flow has gone.
  struct Listed {
    FlowState* flow;
    std::uint32_t generation;
    std::uint32_t crossing;  // which of the flow's is on this link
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
    std::uint32_t bundle;  // if the flow is bundled
  };
  /// A flow of another group.
  struct Visitor {
    double level;
    const Crossing* crossing;
    FlowState* flow;
  };

  /// The starts and ends that wait for a solve.
  struct PutOff {
    double first = infinity;
    double last = 0;
    double earliest = 0;  // the solve must take effect between these two times
    double latest = infinity;
  };

  // shares.cpp: flows come and go.
  LimitId new_limit(Kind kind, double capacity);
  LimitId limit_of_cap(double level);
  FlowState* new_flow(std::size_t crossings);
  static std::span<Crossing> crossings_of(FlowState* flow);
  static void prefetch(const FlowState* flow);
  std::span<const LimitId> count_starting_demands();
  void admit_starting_flows();
  void make_room(LimitId limit, double demand);
  LimitId guess_group(FlowState* flow);
  void check_guess(LimitId limit);
  void list_as_filler(FlowState* flow);
  void remove(FlowState* flow);

  // ends.h and ends.cpp: each group's members, and when they end.
  void touch(LimitId limit);
  Limit& catch_up(LimitId limit);
  void put_member(Limit& group, FlowState* flow, double work);
  double take_member(Limit& group, FlowState* flow);
  static void sift(Limit& group, std::uint32_t at, Member member);
  static void find_first_end(Limit& group);
  void update_ends();
  void end_members(LimitId limit, double horizon, std::vector<Token>& ended);

  // groups.cpp: each group's load on its links, its bundles, and each link's flows.
  void join(FlowState* flow, LimitId group);
  void load_links(FlowState* flow, LimitId group);
  void leave(FlowState* flow);
  void move_down(FlowState* flow, LimitId group);
  template <typename Visit>
  void take_out(FlowState* flow, Visit&& visit);
  void assign(FlowState* flow, LimitId group);
  std::span<const Bundle> bundles_of(Limit& group);
  void drop_bundles(Limit& group);
  void list_new_flows();
  std::span<const Listed> flows_on(LimitId limit);
  std::span<FlowState* const> members_on(LimitId limit, LimitId group);
  FlowState** room_to_gather(std::size_t flows);
  static bool is_present(const Listed& listed);
  static void drop_absent(List<Listed>& list);

  // choice.cpp: whether Dense finds the levels.
  void update();
  void find_levels();
  void note_level(LimitId limit);
  bool can_be_dense() const;
  std::int64_t cost_of_switching() const;
  void leave_dense();

  // put_off.cpp: events that are close in time share a solve.
  /// Only in the matrix do events change the same levels over and over. Elsewhere a shared solve would save nothing.
  bool puts_off() const { return size_tolerance_ > 0 && is_dense(); }
  void put_off(double now, double leeway_seconds);
  void put_off_start(double now, FlowState* flow);
  double settle_or_wait(double next_timer);

  // levels.cpp: the relaxation.
  /// Below the tolerance, so that a link that must be solved always ends up clearly above or below a tied one.
  double margin() const { return tolerance_ / 4; }
  void relax();
  void enqueue(LimitId limit);
  void enqueue_guess(LimitId limit);
  void enqueue_noted(const LimitId* end);
  LimitId dequeue();
  void watch(LimitId limit);
  void solve_shared(LimitId limit);
  void solve_fatpipe(LimitId limit);
  double find_visitors(LimitId limit, double above);
  double level_with_visitors(LimitId limit, double level);
  double set_level(LimitId limit, double level);
  template <typename Visit>
  void change_loads(Limit& group, Visit&& visit);
  void prefetch_solve(LimitId limit) const;
  void capture(LimitId limit);
  void release(LimitId limit, double lower);
  LimitId lowest_elsewhere(FlowState* flow, LimitId except);

  std::span<const Link> links_;
  double wanted_tolerance_;
  double tolerance_;
  double size_tolerance_;
  double now_ = 0;
  PutOff put_off_;
  std::vector<UsedLink> used_links_;
  std::unordered_map<double, LimitId> caps_;  // flows capped at the same level share one limit
  std::vector<std::uint32_t> cap_users_;      // by limit
  std::vector<LimitId> free_caps_;
  BigVector<Gauge> gauges_;
  BigVector<Limit> limits_;
  Arena flow_arena_;
  Arena list_arena_;
  std::vector<FlowState*> free_flows_;  // the first of those with each number of crossings
  std::size_t flow_count_ = 0;
  Pool<Bundling> bundlings_;
  BigVector<List<Listed>> lists_;      // by limit
  std::vector<FlowState*> unlisted_;   // admitted since the lists were last read
  std::vector<List<Listed>> fillers_;  // by fat pipe: the flows fast enough to fill it
  MinTree next_ends_;                  // of each group, the time at which its first flow ends

  bool is_large_ = false;  // it outgrows the processor's caches, so that it pays to fetch ahead what a loop will need
  std::size_t fatpipe_flows_ = 0;
  std::unique_ptr<Dense> dense_;
  std::int64_t dense_saving_ = 0;  // lately, in instructions; negative for a loss

  std::vector<std::uint64_t> queue_;  // a heap of a level's leading bits, followed by its limit
  std::vector<FlowState*> starting_;
  // Which way a test of a load goes can't be predicted, so the hot loops write every limit to one of the next four, and
  // step on past it only if it counts. Each has room for all limits twice.
  std::vector<LimitId> touched_;  // the groups whose next end has changed
  std::vector<LimitId> noted_;
  std::vector<LimitId> entered_;
  std::vector<std::uint32_t> spare_bundles_;
  std::size_t touched_count_ = 0;
  // Further scratch space.
  std::vector<LimitId> guessed_;
  std::vector<Visitor> visitor_room_;
  std::span<Visitor> visitors_;  // in that
  std::vector<FlowState*> gathered_;
};

/// Its crossings follow it in memory. Once the flow has ended, both serve the next one with as many.
struct Shares::FlowState {
  Token token = 0;
  union {
    FlowState* next_free = nullptr;
    double whole_work;  // while it is in use
  };
  double work = 0;           // the bytes left over its weight, while it is in no group
  std::uint32_t number = 0;  // for Dense
  bool bundled = false;
  bool on_fatpipe = false;
  bool capped = false;           // by its last crossing
  bool unlisted = false;         // it is in `unlisted_`
  LimitId group = sink;          // until it is admitted, and once it is removed
  std::uint32_t generation = 0;  // how many flows it has served before
  std::uint32_t place = 0;       // among its group's members
  std::uint32_t crossings = 0;
};

inline std::span<Shares::Crossing> Shares::crossings_of(FlowState* flow) {
  return {reinterpret_cast<Crossing*>(flow + 1), flow->crossings};
}

/// g++ drops a call that only gives hints, unless it is inlined.
[[gnu::always_inline]] inline void Shares::prefetch(const FlowState* flow) {
  for (std::size_t at = 0; at < 192; at += 64) __builtin_prefetch(reinterpret_cast<const char*>(&flow->number) + at);
}

inline bool Shares::is_present(const Listed& listed) { return listed.flow->generation == listed.generation; }

inline Shares::FlowState** Shares::room_to_gather(std::size_t flows) {
  if (gathered_.size() <= flows) gathered_.resize(2 * flows + 1);
  return gathered_.data();
}

/// Queues the limits in `noted_`, up to `end`.
inline void Shares::enqueue_noted(const LimitId* end) {
  for (const LimitId* limit = noted_.data(); is_large_ && limit != end; ++limit) __builtin_prefetch(&limits_[*limit]);
  for (const LimitId* limit = noted_.data(); limit != end; ++limit) enqueue(*limit);
}

}  // namespace ringside
