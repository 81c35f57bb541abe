// Where a few hundred links carry all-to-all traffic, each flow that ends changes dozens of levels, and each level
// loads a good part of all links. Following bundles then costs more than doing the sums for every link with vector
// instructions. So this part of Shares keeps a matrix: a row for each group, with its demand on every limit.
//
// It also keeps the limits that have a level in the order of those levels, and each flow is in the group of the first
// limit on its route. A level depends only on those below it, so one sweep upwards brings all up to date. Flows change
// groups only where one limit passes another in the order, and a look at the matrix tells whether any do. Links without
// a level are checked after the sweep; those that are overloaded enter the order from the top, and the sweep is
// repeated from where they come to rest.

#include "engine/dense.h"

#include <algorithm>
#include <bit>
#include <cstring>
#include <utility>

#include "engine/ends.h"

namespace ringside {
namespace {

/// Levels this close do not pass each other, which spares moving flows between limits that are tied.
constexpr double tie = 1e-13;

/// Rows are a whole number of blocks long, and begin on a cache line.
constexpr std::size_t block = 16;
constexpr std::size_t line_bytes = 64;

void add_multiple(double* __restrict sums, const double* __restrict row, double factor, std::size_t width) {
#pragma GCC unroll 2
  for (std::size_t first = 0; first < width; first += block) {
    for (std::size_t at = 0; at < block; ++at) sums[first + at] += row[first + at] * factor;
  }
}

void flip(std::vector<std::uint64_t>& bits, std::uint32_t at) { bits[at / 64] ^= std::uint64_t{1} << at % 64; }

/// The start of the first block from `first` on that has a negative number; else `width`.
std::size_t find_negative(const double* row, std::size_t first, std::size_t width) {
  for (; first < width; first += block) {
    std::uint64_t bits = 0;
#pragma GCC unroll 4
    for (std::size_t at = 0; at < block; ++at) bits |= std::bit_cast<std::uint64_t>(row[first + at]);
    if (bits >> 63 != 0) break;
  }
  return first;
}

/// Calls `work` as compiled for AVX2 where the processor has it. The results are the same, to the last bit.
#ifdef __x86_64__
template <typename Work>
[[gnu::target("avx2"), gnu::flatten]] auto with_avx2(Work work) {
  return work();
}
template <typename Work>
auto with_wide_vectors(Work work) {
  return __builtin_cpu_supports("avx2") ? with_avx2(work) : work();
}
#else
template <typename Work>
auto with_wide_vectors(Work work) {
  return work();
}
#endif

}  // namespace

Shares::Dense::Dense(Shares& shares)
    : shares_(shares),
      width_((shares.gauges_.size() + block - 1) / block * block),
      groups_(width_ + 1),
      order_{sink, static_cast<LimitId>(width_)},
      crossing_(width_) {
  groups_[sink].level = 0;
  // Rows are cleared as they are taken, so that those never needed are never touched. The sink needs none.
  std::size_t bytes = width_ * width_ * sizeof(double) + line_bytes;
  matrix_ = std::make_unique_for_overwrite<double[]>(bytes / sizeof(double));
  void* start = matrix_.get();
  spare_ = static_cast<double*>(std::align(line_bytes, bytes - line_bytes, start, bytes));
  std::fill_n(spare_, width_, 0);
  for (std::size_t row = width_ - 1; row > 0; --row) free_rows_.push_back(spare_ + row * width_);
  make_numbers(shares.flow_count_);
  note_new_limits();
  std::vector<std::pair<double, LimitId>> order;
  for (LimitId limit = 0; limit < known_limits_; ++limit) {
    const Gauge& gauge = shares.gauges_[limit];
    if (gauge.level < infinity && gauge.flows > 0) order.emplace_back(gauge.level, limit);
  }
  std::sort(order.begin(), order.end());
  for (const auto& [level, limit] : order) open(limit, level);
  std::vector<FlowState*> flows;
  flows.reserve(shares.flow_count_);
  for (Limit& group : shares.limits_) {
    if (group.bundling != no_index) shares.drop_bundles(group);
    for (const Member& member : group.members) flows.push_back(member.flow);
  }
  for (FlowState* const flow : flows) {
    const LimitId group = lowest_on_route(flow);
    if (group != flow->group) {
      flow->work = shares.take_member(shares.catch_up(flow->group), flow);
      shares.put_member(shares.catch_up(group), flow, flow->work);
    }
    join(flow, group);
  }
  for (const auto& [level, limit] : order) {
    if (is_empty(limit) && !is_cap(limit)) close(limit);
  }
}

void Shares::Dense::note_new_limits() {
  for (; known_limits_ < shares_.gauges_.size(); ++known_limits_) {
    const double capacity = shares_.gauges_[known_limits_].capacity;
    groups_[known_limits_].max_spare = 2 * capacity * shares_.tolerance_;
    spare_[known_limits_] = capacity * (1 + shares_.tolerance_);
  }
}

/// Sees to it that so many more flows can be numbered.
void Shares::Dense::make_numbers(std::size_t flows) {
  if (flows <= free_numbers_.size()) return;
  const std::size_t before = flows_.size();
  // A set is a whole number of vectors of four words.
  const std::size_t words = (before + std::max(flows - free_numbers_.size(), before / 4) + 255) / 256 * 4;
  flows_.resize(64 * words);
  for (std::size_t number = flows_.size(); number-- > before;)
    free_numbers_.push_back(static_cast<std::uint32_t>(number));
  for (FlowSet& set : crossing_) {
    set.reserve(words);
    set.resize(words);
  }
  for (const LimitId limit : order_) groups_[limit].members.resize(words);
}

inline void Shares::Dense::put_at(std::uint32_t rank, LimitId limit) {
  order_[rank] = limit;
  groups_[limit].rank = rank;
}

/// Makes the next sweep start at or below a limit.
inline void Shares::Dense::disturb(LimitId limit) { unsettled_ = std::min(unsettled_, groups_[limit].rank); }

/// Puts a limit at the top of the order, with no flows.
void Shares::Dense::open(LimitId limit, double level) {
  groups_[limit].demands = free_rows_.back();
  std::memset(free_rows_.back(), 0, width_ * sizeof(double));
  free_rows_.pop_back();
  groups_[limit].members.resize(flows_.size() / 64);
  groups_[limit].level = level;
  groups_[limit].rank = static_cast<std::uint32_t>(order_.size() - 1);
  order_.push_back(std::exchange(order_.back(), limit));
}

void Shares::Dense::close(LimitId limit) {
  Group& group = groups_[limit];
  disturb(limit);
  for (std::uint32_t rank = std::exchange(group.rank, no_index); rank + 1 < order_.size(); ++rank)
    put_at(rank, order_[rank + 1]);
  order_.pop_back();
  free_rows_.push_back(group.demands);
  group.level = infinity;
  if (!is_cap(limit)) shares_.gauges_[limit].level = infinity;
}

void Shares::Dense::drop(LimitId cap) { close(cap); }

LimitId Shares::Dense::lowest_on_route(FlowState* flow) {
  std::uint64_t lowest = UINT64_MAX;
  for (const Crossing& crossing : crossings_of(flow))
    lowest = std::min(lowest, std::uint64_t{groups_[crossing.limit].rank} << 32 | crossing.limit);
  return static_cast<LimitId>(lowest);
}

/// The flow must be among the group's members in Shares.
void Shares::Dense::join(FlowState* flow, LimitId group) {
  const std::uint32_t number = flow->number = free_numbers_.back();
  free_numbers_.pop_back();
  flows_[number] = flow;
  flow->group = group;
  Group& owner = groups_[group];
  flip(owner.members, number);
  const double level = owner.level;
  double least_demand = least_demand_;
  for (const Crossing crossing : crossings_of(flow)) {
    flip(crossing_[crossing.limit], number);
    owner.demands[crossing.limit] += crossing.demand;
    spare_[crossing.limit] -= crossing.demand * level;
    least_demand = std::min(least_demand, crossing.demand);
  }
  least_demand_ = least_demand;
}

void Shares::Dense::remove(FlowState* flow) {
  const LimitId group = flow->group;
  const std::uint32_t number = flow->number;
  free_numbers_.push_back(number);
  Group& owner = groups_[group];
  flip(owner.members, number);
  const double level = owner.level;
  for (const Crossing crossing : crossings_of(flow)) {
    flip(crossing_[crossing.limit], number);
    owner.demands[crossing.limit] -= crossing.demand;
    spare_[crossing.limit] += crossing.demand * level;
  }
  shares_.take_member(shares_.catch_up(group), flow);
  disturb(group);
  if (is_empty(group) && !is_cap(group)) close(group);
}

/// No link's level may be so high that the new flows alone would overfill it; the sweep does the rest.
void Shares::Dense::admit_starting_flows() {
  note_new_limits();
  make_numbers(shares_.starting_.size());
  Gauge* const gauges = shares_.gauges_.data();
  const std::span<const LimitId> entered = shares_.count_starting_demands();
  for (const LimitId limit : entered) {
    Gauge& gauge = gauges[limit];
    gauge.for_starters = is_cap(limit) ? gauge.level : gauge.capacity / gauge.for_starters;
    if (is_cap(limit) && groups_[limit].level == infinity) lower(limit, gauge.level);
  }
  for (FlowState* const flow : shares_.starting_) {
    LimitId tightest = sink;
    double bound = infinity;
    for (const Crossing& crossing : crossings_of(flow)) {
      const double level = std::min(groups_[crossing.limit].level, gauges[crossing.limit].for_starters);
      tightest = level < bound ? crossing.limit : tightest;
      bound = std::min(bound, level);
    }
    const bool is_lowered = bound < groups_[tightest].level;
    if (is_lowered) lower(tightest, bound);
    const LimitId group = lowest_on_route(flow);
    shares_.put_member(shares_.catch_up(group), flow, flow->work);
    join(flow, group);
    disturb(group);
    if (is_lowered && is_empty(tightest)) close(tightest);
  }
  for (const LimitId limit : entered) gauges[limit].for_starters = -0.0;
  shares_.starting_.clear();
}

/// The flows of `group` that cross `limit`, valid until flows are next gathered.
inline std::span<Shares::FlowState* const> Shares::Dense::members_on(LimitId limit, LimitId group) {
  const List<Member> members = shares_.limits_[group].members;
  const std::uint64_t* const crossing = crossing_[limit].data();
  const std::size_t words = flows_.size() / 64;
  FlowState** const first = shares_.room_to_gather(members.size);
  FlowState** last = first;
  if (3 * std::size_t{members.size} < words) {
    for (const Member& member : members) {
      *last = member.flow;
      last += crossing[member.flow->number / 64] >> member.flow->number % 64 & 1;
    }
    return {first, last};
  }
  const std::uint64_t* const own = groups_[group].members.data();
  for (std::size_t start = 0; start < words; start += 64) {
    std::uint64_t found = 0;  // a bit for each word that has any
    for (std::uint64_t word = 0, count = std::min<std::size_t>(words - start, 64); word < count; ++word)
      found |= std::uint64_t{(own[start + word] & crossing[start + word]) != 0} << word;
    // One loop for words and bits, since each end of a loop is a wrong guess.
    for (std::uint64_t left = UINT64_MAX; found != 0;) {
      const std::size_t word = start + std::countr_zero(found);
      const std::uint64_t bits = own[word] & crossing[word] & left;
      *last++ = flows_[word * 64 + std::countr_zero(bits)];
      left = bits & (bits - 1);
      const std::uint64_t is_done = left == 0 ? 1 : 0;
      found &= found - is_done;
      left |= -is_done;
    }
  }
  return {first, last};
}

/// Moves the flows of one group that cross the other's limit to that group.
void Shares::Dense::hand_over(LimitId from, LimitId to) {
  Group& giver = groups_[from];
  Group& taker = groups_[to];
  Limit& left = shares_.catch_up(from);
  Limit& entered = shares_.catch_up(to);
  shares_.dense_saving_ += 8 * std::int64_t{left.members.size};
  const double fall = giver.level - taker.level;
  double* const given = giver.demands;
  double* const taken = taker.demands;
  double* const spare = spare_;
  for (FlowState* const flow : members_on(to, from)) {
    for (const Crossing crossing : crossings_of(flow)) {
      given[crossing.limit] -= crossing.demand;
      taken[crossing.limit] += crossing.demand;
      spare[crossing.limit] += crossing.demand * fall;
    }
    flip(giver.members, flow->number);
    flip(taker.members, flow->number);
    flow->group = to;
    shares_.put_member(entered, flow, shares_.take_member(left, flow));
  }
  given[to] = 0;
  if (left.members.empty() && !is_cap(from)) close(from);
}

inline void Shares::Dense::set_level(LimitId limit, double level) {
  Group& group = groups_[limit];
  const double change = level - std::exchange(group.level, level);
  shares_.gauges_[limit].level = level;
  shares_.note_level(limit);
  constexpr std::size_t columns_per_flow = 128;  // that cost as much as following its route
  if (const List<Member> members = shares_.limits_[limit].members; members.size * columns_per_flow < width_) {
    for (const Member& member : members) {
      for (const Crossing crossing : crossings_of(member.flow)) spare_[crossing.limit] -= crossing.demand * change;
    }
    return;
  }
  add_multiple(spare_, group.demands, -change, width_);
}

/// Takes a limit down the order until its link is no longer overloaded or, if that is positive, to the level `fixed`.
void Shares::Dense::lower(LimitId limit, double fixed) {
  Group& group = groups_[limit];
  if (group.level == infinity) open(limit, 0);
  const double none = least_demand_ / 2;
  const auto wanted_level = [&] {
    return fixed > 0 || is_empty(limit) ? fixed : group.level + room(limit) / group.demands[limit];
  };
  double level = wanted_level();
  const double margin = fixed > 0 ? 1 : 1 + tie;
  std::uint32_t rank = group.rank;
  for (double bound = std::max(0.0, level * margin); groups_[order_[rank - 1]].level > bound;) {
    const LimitId passed = order_[rank - 1];
    put_at(rank, passed);
    put_at(--rank, limit);
    if (groups_[passed].demands[limit] <= none) continue;
    const double passed_level = groups_[passed].level;
    hand_over(passed, limit);
    level = std::min(wanted_level(), passed_level);
    bound = std::max(0.0, level * margin);
  }
  if (level <= 0) {  // only the rounding of its sum had overloaded it
    spare_[limit] = group.max_spare / 2;
    return close(limit);
  }
  disturb(limit);
  set_level(limit, std::max(level, groups_[order_[rank - 1]].level));
}

/// Takes a limit up the order until its link is full or it has no flow left.
void Shares::Dense::raise(LimitId limit) {
  Group& group = groups_[limit];
  const double none = least_demand_ / 2;
  double level = group.level + room(limit) / group.demands[limit];
  for (std::uint32_t rank = group.rank; groups_[order_[rank + 1]].level < level * (1 - tie);) {
    const LimitId passed = order_[rank + 1];
    put_at(rank, passed);
    put_at(++rank, limit);
    if (group.demands[passed] <= none) continue;
    hand_over(limit, passed);
    if (is_empty(limit)) return;
    level = std::max(group.level + room(limit) / group.demands[limit], groups_[passed].level);
  }
  set_level(limit, std::min(level, groups_[order_[group.rank + 1]].level));
}

/// Balances the limits in the order, from the lowest one that was disturbed. False if the budget runs out.
bool Shares::Dense::sweep(std::size_t& budget) {
  for (std::uint32_t rank = unsettled_; rank + 1 < order_.size(); ++rank) {
    const LimitId limit = order_[rank];
    const Group& group = groups_[limit];
    const double spare = spare_[limit];
    if (spare >= 0 && spare <= group.max_spare) continue;
    if (budget-- == 0) return false;
    // Many stay between their neighbours, and then it need not be guessed whether they rise or fall.
    const double level = group.level + room(limit) / group.demands[limit];
    if (std::min(level - groups_[order_[rank - 1]].level, groups_[order_[rank + 1]].level - level) > 0) {
      set_level(limit, level);
      continue;
    }
    unsettled_ = rank;
    spare < 0 ? lower(limit, 0) : raise(limit);
    // Goes on above the limit if it fell or stayed, and else with the one that has taken its place.
    rank = unsettled_ - (order_[unsettled_] == limit ? 0 : 1);
  }
  unsettled_ = static_cast<std::uint32_t>(order_.size() - 1);
  return true;
}

/// False if there are none.
bool Shares::Dense::open_overloaded_links() {
  bool found = false;
  for (std::size_t first = 0;; first += block) {
    first = find_negative(spare_, first, width_);
    if (first == width_) return found;
    for (auto limit = static_cast<LimitId>(first); limit < first + block; ++limit) {
      if (spare_[limit] >= 0) continue;
      lower(limit, 0);
      found = true;
    }
  }
}

bool Shares::Dense::settle() {
  return with_wide_vectors([this] {
    if (!shares_.starting_.empty()) admit_starting_flows();
    if (least_demand_ <= 0) return false;
    // Far beyond any honest number of solves.
    std::size_t budget = 1000 + 100 * known_limits_;
    do {
      if (!sweep(budget)) return false;
      if (budget-- == 0) return false;
    } while (open_overloaded_links());
    return true;
  });
}

}  // namespace ringside
