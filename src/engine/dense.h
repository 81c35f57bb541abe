#pragma once

#include <cstdint>
#include <memory>
#include <span>
#include <vector>

#include "engine/shares.h"

namespace ringside {

/// Finds the levels of a small network in which most groups disturb each other; see dense.cpp. While one exists it
/// keeps the flows' groups and the limits' levels in Shares up to date, but not their loads, bundles
/// and lists.
class Shares::Dense {
 public:
  /// Takes over from `shares`, which must be settled and have no flow on a fat pipe.
  explicit Dense(Shares& shares);

  /// Whether it has a column for each limit.
  bool fits() const { return shares_.gauges_.size() <= width_; }
  void remove(FlowState* flow);
  /// For a cap that no flow has any more.
  void drop(LimitId cap);
  /// False if it gave up, since rounding kept tied levels moving or a flow has no demand on a link of its route.
  bool settle();

 private:
  /// A bit for each flow, by its number.
  using FlowSet = std::vector<std::uint64_t>;

  struct alignas(64) Group {
    double level = infinity;
    double max_spare = infinity;    // with more, its level must rise
    std::uint32_t rank = no_index;  // its place in `order_`
    double* demands = nullptr;      // its row, only while it is in the order
    FlowSet members;                // long enough only while it is in the order
  };

  double room(LimitId limit) { return spare_[limit] - groups_[limit].max_spare / 2; }
  bool is_empty(LimitId limit) const { return shares_.limits_[limit].members.empty(); }
  bool is_cap(LimitId limit) const { return groups_[limit].max_spare == infinity; }

  void note_new_limits();
  void open(LimitId limit, double level);
  void close(LimitId limit);
  void put_at(std::uint32_t rank, LimitId limit);
  void disturb(LimitId limit);
  void make_numbers(std::size_t flows);
  LimitId lowest_on_route(FlowState* flow);
  void admit_starting_flows();
  void join(FlowState* flow, LimitId group);
  std::span<FlowState* const> members_on(LimitId limit, LimitId group);
  void hand_over(LimitId from, LimitId to);
  void set_level(LimitId limit, double level);
  void lower(LimitId limit, double fixed);
  void raise(LimitId limit);
  bool sweep(std::size_t& budget);
  bool open_overloaded_links();

  Shares& shares_;
  std::size_t width_;          // of a row
  std::vector<Group> groups_;  // by limit
  /// The limits that have a level, lowest first. The sink stands below them at level 0, and an unused limit above.
  std::vector<LimitId> order_;
  std::unique_ptr<double[]> matrix_;
  double* spare_;  // how much more load each limit could take within the tolerance
  std::vector<double*> free_rows_;
  std::vector<FlowSet> crossing_;  // by limit: the flows that cross it
  std::vector<FlowState*> flows_;  // by number
  std::vector<std::uint32_t> free_numbers_;
  std::size_t known_limits_ = 0;
  double least_demand_ = infinity;  // far below this, a sum of demands is only what rounding has left
  std::uint32_t unsettled_ = 1;     // the limits below this rank are in balance
};

}  // namespace ringside
