// Finds each collective in the traces of its members, and aligns their clocks.
//
// The members of a group make its calls in one order, but their captures begin at different points and lose kernels. So
// each member's list is shifted against the longest, until steps or kinds agree and the ends differ by a constant. That
// constant is the difference of the clocks, since the members of an allreduce end together. Their starts must never be
// aligned: that would erase the straggler.
#include "analysis/training/matching.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <map>
#include <numeric>
#include <set>
#include <tuple>
#include <unordered_map>

#include "analysis/statistics.h"

namespace ringside {
namespace {

constexpr std::int64_t noise_of_ends = 10'000;  // nanoseconds by which the members' ends of one call differ anyway

/// One member's calls in a group, in the order of their launches.
struct CallList {
  int trace = 0;
  const RankTrace* source = nullptr;
  std::vector<std::uint32_t> events;
  std::map<std::string_view, std::pair<std::ptrdiff_t, std::ptrdiff_t>> steps;  // by name: its first call, and how many

  std::ptrdiff_t size() const { return std::ssize(events); }
  const RankTrace::Event& event(std::ptrdiff_t at) const { return source->events[events[at]]; }
  const RankTrace::Call& call(std::ptrdiff_t at) const { return source->calls[event(at).call]; }
};

bool can_be_same_call(const RankTrace::Call& a, const RankTrace::Call& b) {
  if (a.sequence >= 0 && b.sequence >= 0 && a.operation.collective) return a.sequence == b.sequence;
  const auto differ = [](std::uint64_t x, std::uint64_t y) { return x > 0 && y > 0 && x != y; };
  return a.operation.collective == b.operation.collective &&
         !(a.operation.is_even() && (differ(a.total_bytes, b.total_bytes) || differ(a.input_bytes, b.input_bytes)));
}

/// How closely together the members of such a call end, and so how well it aligns clocks: 3 for an allreduce and its
/// like, 2 for an alltoall, 1 for a send and 0 for a call with a root. Sharing a host counts as 4.
int end_sync_of(const OperationName& operation) {
  if (operation.needs_all()) return operation.collective == Collective::alltoall ? 2 : 3;
  return operation.role == OperationName::Role::collective ? 0 : 1;
}

/// One way to line up a member's calls with those of the group's longest list.
struct ListShift {
  std::ptrdiff_t shift = 0;  // added to a place in the longest list
  double cost = HUGE_VAL;
  std::int64_t clock = 0;  // nanoseconds by which this member's clock is then ahead
  double spread = 0;       // of the ends around that
  bool all_agree = false;
  int end_sync = 0;
  int trace = 0;
  int reference = 0;
};

ListShift try_shift(const CallList& longest, const CallList& list, std::ptrdiff_t shift) {
  constexpr std::ptrdiff_t most_samples = 64;
  ListShift result{.shift = shift, .trace = list.trace, .reference = longest.trace};
  const std::ptrdiff_t first = std::max<std::ptrdiff_t>(0, -shift);
  const std::ptrdiff_t overlap = std::min(longest.size(), list.size() - shift) - first;
  if (overlap <= 0 || 2 * overlap < list.size()) return result;
  const std::ptrdiff_t samples = std::min(overlap, most_samples);
  std::ptrdiff_t agreeing = 0;
  std::vector<double> differences;
  for (std::ptrdiff_t sample = 0; sample < samples; ++sample) {
    const std::ptrdiff_t at = first + sample * overlap / samples;
    if (!can_be_same_call(longest.call(at), list.call(at + shift))) continue;
    ++agreeing;
    const int end_sync = end_sync_of(longest.call(at).operation);
    if (end_sync > result.end_sync) differences.clear();
    result.end_sync = std::max(result.end_sync, end_sync);
    if (end_sync == result.end_sync)
      differences.push_back(static_cast<double>(list.event(at + shift).end - longest.event(at).end));
  }
  if (3 * agreeing < samples) return result;
  const double clock = median(differences);
  // Traces that lie further apart are of different runs.
  constexpr double most_clock_error = 60e9;
  if (std::abs(clock) > most_clock_error) return result;
  for (double& difference : differences) difference = std::abs(difference - clock);
  // Steps repeat, so a shift by whole steps fits too. It needs a large clock offset, and that is given a cost.
  constexpr double weight_of_clock = 0.05;
  constexpr double cost_of_disagreement = 1e6;
  result.clock = std::llround(clock);
  result.all_agree = agreeing == samples;
  result.spread = median(differences);
  result.cost = result.spread + weight_of_clock * std::abs(clock) +
                cost_of_disagreement * static_cast<double>(samples - agreeing) / static_cast<double>(samples);
  return result;
}

/// Where the traces say so themselves: by the calls' numbers, or by a step that has as many calls in both.
std::optional<std::ptrdiff_t> stated_shift(const CallList& longest, const CallList& list) {
  if (longest.call(0).sequence >= 0 && list.call(0).sequence >= 0 && list.call(0).operation.collective)
    return std::clamp<std::int64_t>(longest.call(0).sequence - list.call(0).sequence, -longest.size(), list.size());
  for (const auto& [step, calls] : list.steps) {
    const auto other = longest.steps.find(step);
    if (other != longest.steps.end() && other->second.second == calls.second) return calls.first - other->second.first;
  }
  return std::nullopt;
}

ListShift best_shift(const CallList& longest, const CallList& list) {
  constexpr std::ptrdiff_t reach = 24;
  if (const std::optional<std::ptrdiff_t> shift = stated_shift(longest, list)) {
    if (const ListShift stated = try_shift(longest, list, *shift); stated.all_agree) return stated;
  }
  // Captures that began far apart are near the shift that the clocks suggest.
  const std::ptrdiff_t middle = list.size() / 2;
  std::ptrdiff_t at = 0;
  while (at + 1 < longest.size() && longest.event(at).end < list.event(middle).end) ++at;
  ListShift best;
  for (const std::ptrdiff_t around : {std::ptrdiff_t{0}, middle - at}) {
    for (std::ptrdiff_t shift = around - reach; shift <= around + reach; ++shift) {
      if (const ListShift tried = try_shift(longest, list, shift); tried.cost < best.cost) best = tried;
    }
    if (std::abs(middle - at) < reach / 2) break;
  }
  // Lists of one length that fit as they are need no shift, whatever the clocks say.
  const ListShift unshifted = try_shift(longest, list, 0);
  return list.size() == longest.size() && unshifted.all_agree && unshifted.spread <= 2 * best.spread + noise_of_ends
             ? unshifted
             : best;
}

/// Each trace's clock offset. Ranks of one host share a clock. The others are joined along a spanning tree of the
/// measured offsets, the most reliable first.
std::vector<std::int64_t> aligned_clocks(const std::vector<const RankTrace*>& traces, std::vector<ListShift> links) {
  std::erase_if(links, [](const ListShift& link) { return link.end_sync == 0 || link.cost == HUGE_VAL; });
  // Containers on different hosts may have one host name. A large, steady offset between their clocks shows that.
  std::set<std::string_view> not_one_host = {""};
  for (const ListShift& link : links) {
    const RankTrace& trace = *traces[link.trace];
    const auto clock = static_cast<double>(std::abs(link.clock));
    if (trace.host == traces[link.reference]->host && !trace.gpu.empty() && link.end_sync == 3 &&
        clock > 20 * std::max<double>(link.spread, noise_of_ends))
      not_one_host.insert(trace.host);
  }
  std::map<std::string_view, int> first_on_host;
  for (int trace = 0; trace < std::ssize(traces); ++trace) {
    const int first = first_on_host.try_emplace(traces[trace]->host, trace).first->second;
    if (!not_one_host.contains(traces[trace]->host))
      links.push_back({.end_sync = 4, .trace = trace, .reference = first});
  }
  std::stable_sort(links.begin(), links.end(),
                   [](auto& a, auto& b) { return std::pair(-a.end_sync, a.cost) < std::pair(-b.end_sync, b.cost); });
  std::vector<std::int64_t> clocks(traces.size());
  std::vector<int> sets(traces.size());
  std::iota(sets.begin(), sets.end(), 0);
  std::vector<std::vector<int>> members(traces.size());
  for (const int trace : sets) members[trace] = {trace};
  for (const ListShift& link : links) {
    int kept = sets[link.reference];
    int moved = sets[link.trace];
    if (kept == moved) continue;
    std::int64_t change =
        clocks[link.reference] + (std::abs(link.clock) > noise_of_ends ? link.clock : 0) - clocks[link.trace];
    if (members[moved].size() > members[kept].size()) {
      std::swap(kept, moved);
      change = -change;
    }
    for (const int trace : std::exchange(members[moved], {})) {
      clocks[trace] += change;
      sets[trace] = kept;
      members[kept].push_back(trace);
    }
  }
  return clocks;
}

class CallMatcher {
 public:
  CallMatcher(const std::vector<const RankTrace*>& traces, int job_ranks) : traces_(traces), job_ranks_(job_ranks) {}

  Matching match() {
    for (int trace = 0; trace < std::ssize(traces_); ++trace) sort_into_lists(trace);
    std::vector<ListShift> shifts;
    for (std::vector<CallList>& lists : lists_) {
      std::stable_sort(lists.begin(), lists.end(), [](auto& a, auto& b) { return a.size() > b.size(); });
      for (std::size_t at = 1; at < lists.size(); ++at) shifts.push_back(best_shift(lists.front(), lists[at]));
    }
    result_.clocks = aligned_clocks(traces_, shifts);
    auto shift = shifts.begin();
    for (int group = 0; group < std::ssize(lists_); ++group) {
      const std::vector<CallList>& lists = lists_[group];
      const std::size_t first = result_.calls.size();
      for (std::ptrdiff_t at = 0; at < lists.front().size(); ++at)
        add_call(group, lists.front().trace, lists.front().events[at]);
      for (std::size_t at = 1; at < lists.size(); ++at) join(group, first, lists[at], (shift++)->shift);
      const std::vector<int>& ranks = result_.groups[group].ranks;
      const auto traced = std::count_if(ranks.begin(), ranks.end(), [&](int rank) { return has_trace(rank); });
      for (std::size_t at = first; at < result_.calls.size(); ++at)
        result_.calls[at].is_matched = std::ssize(result_.calls[at].members) >= traced;
    }
    return std::move(result_);
  }

 private:
  bool has_trace(int rank) const {
    const auto found =
        std::partition_point(traces_.begin(), traces_.end(), [&](auto* one) { return one->rank < rank; });
    return found != traces_.end() && (*found)->rank == rank;
  }

  /// -1 for a call that can't be matched.
  int group_of(const RankTrace& trace, const RankTrace::Call& call) {
    const int rank = trace.rank;
    const bool pair = call.operation.role != OperationName::Role::collective;
    if (pair ? call.peer < 0 || call.peer >= job_ranks_ || call.peer == rank : !call.operation.collective) return -1;
    static const ProcessGroup unnamed;
    const ProcessGroup& own = call.group < 0 ? unnamed : trace.groups[call.group];
    const bool whole_job = own.name.empty() || own.name == ProcessGroup::default_name;
    std::pair<int, int> ends(whole_job ? 0 : own.members.at(0), -1);
    if (pair)
      ends = call.operation.role == OperationName::Role::send ? std::pair(rank, call.peer) : std::pair(call.peer, rank);
    const auto [number, fresh] = numbers_.try_emplace({own.name, ends}, result_.groups.size());
    if (fresh) {
      std::vector<int> ranks = pair ? std::vector{ends.first, ends.second} : own.members.all();
      if (whole_job && !pair) ranks.resize(job_ranks_);
      if (whole_job && !pair) std::iota(ranks.begin(), ranks.end(), 0);
      result_.groups.push_back({own.name, own.description, std::move(ranks), pair});
      lists_.emplace_back();
    }
    // A group whose members no trace lists is made of those that use it.
    std::vector<int>& ranks = result_.groups[number->second].ranks;
    if (ends.first < 0 && (ranks.empty() || ranks.back() != rank)) ranks.push_back(rank);
    return number->second;
  }

  void sort_into_lists(int number) {
    const RankTrace& trace = *traces_[number];
    std::vector<std::uint32_t> events;
    std::unordered_map<std::uint32_t, const RankTrace::Event*> steps_of_launches;  // by correlation
    std::unordered_map<std::uint32_t, const RankTrace::Event*> steps_of_calls;
    const RankTrace::Event* step = nullptr;
    for (std::uint32_t at = 0; at < trace.events.size(); ++at) {
      const RankTrace::Event& event = trace.events[at];
      if (event.kind == RankTrace::Kind::step) step = &event;
      if (step != nullptr && event.begin > step->end) step = nullptr;
      if (event.kind == RankTrace::Kind::launch) steps_of_launches[event.correlation] = step;
      if (event.call < 0) continue;
      events.push_back(at);
      steps_of_calls[at] = event.correlation == 0 ? step : steps_of_launches[event.correlation];
    }
    std::stable_sort(events.begin(), events.end(),
                     [&](auto a, auto b) { return trace.events[a].correlation < trace.events[b].correlation; });
    for (const std::uint32_t event : events) {
      const int group = group_of(trace, trace.calls[trace.events[event].call]);
      if (group < 0) {
        add_call(group, number, event);
        continue;
      }
      if (lists_[group].empty() || lists_[group].back().trace != number)
        lists_[group].push_back({number, &trace, {}, {}});
      CallList& list = lists_[group].back();
      if (const RankTrace::Event* own = steps_of_calls.at(event))
        ++list.steps.try_emplace(trace.names[own->name], list.size(), 0).first->second.second;
      list.events.push_back(event);
    }
  }

  void add_member(MatchedCall& matched, int trace, std::uint32_t event) const {
    const RankTrace::Call& call = traces_[trace]->calls[traces_[trace]->events[event].call];
    const bool of_shares = call.operation.collective == Collective::allgather && matched.group >= 0;
    const std::uint64_t shares = of_shares ? result_.groups[matched.group].ranks.size() : 1;
    matched.total_bytes =
        std::max(matched.total_bytes, call.total_bytes > 0 ? call.total_bytes : shares * call.input_bytes);
    matched.members.push_back({trace, event});
  }

  void add_call(int group, int trace, std::uint32_t event) {
    OperationName operation = traces_[trace]->calls[traces_[trace]->events[event].call].operation;
    if (group >= 0 && result_.groups[group].is_pair) operation = {"send", OperationName::Role::send, std::nullopt};
    add_member(result_.calls.emplace_back(MatchedCall{.operation = std::move(operation), .group = group}), trace,
               event);
  }

  /// No member of an allreduce can end before another begins.
  bool can_pair(const CallList& a, std::ptrdiff_t in_a, const CallList& b, std::ptrdiff_t in_b) const {
    constexpr std::int64_t clock_error = 500'000;
    if (in_a < 0 || in_a >= a.size() || !can_be_same_call(a.call(in_a), b.call(in_b))) return false;
    const std::int64_t ahead = result_.clocks[b.trace] - result_.clocks[a.trace];
    return !a.call(in_a).operation.needs_all() || (b.event(in_b).begin - ahead <= a.event(in_a).end + clock_error &&
                                                   a.event(in_a).begin <= b.event(in_b).end - ahead + clock_error);
  }

  void join(int group, std::size_t first, const CallList& list, std::ptrdiff_t shift) {
    const CallList& longest = lists_[group].front();
    std::vector<bool> taken(longest.size());
    for (std::ptrdiff_t at = 0; at < list.size(); ++at) {
      // A kernel that one of the traces lost changes the shift from there on.
      constexpr std::array<std::ptrdiff_t, 9> changes = {0, 1, -1, 2, -2, 3, -3, 4, -4};
      const auto* change = std::find_if(changes.begin(), changes.end(), [&](std::ptrdiff_t by) {
        return can_pair(longest, at - shift + by, list, at) && !taken[at - shift + by];
      });
      if (change == changes.end()) {
        add_call(group, list.trace, list.events[at]);
        continue;
      }
      shift -= *change;
      taken[at - shift] = true;
      add_member(result_.calls[first + at - shift], list.trace, list.events[at]);
    }
  }

  const std::vector<const RankTrace*>& traces_;
  int job_ranks_;
  Matching result_;
  std::map<std::pair<std::string, std::pair<int, int>>, int> numbers_;  // of the groups
  std::vector<std::vector<CallList>> lists_;                            // by group
};

}  // namespace

Matching match_calls(const std::vector<const RankTrace*>& traces, int job_ranks) {
  return CallMatcher(traces, job_ranks).match();
}

}  // namespace ringside
