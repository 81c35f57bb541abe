#include "engine/ends.h"

#include <algorithm>
#include <utility>

namespace ringside {

/// Puts a member into the heap's hole at `at`, or above or below it.
void Shares::sift(Limit& group, std::uint32_t at, Member member) {
  const List<Member> heap = group.members;
  const auto fill = [&](Member with) {
    heap[at] = with;
    with.flow->place = at;
  };
  for (; at > 0 && member.end < heap[(at - 1) / 2].end; at = (at - 1) / 2) fill(heap[(at - 1) / 2]);
  for (std::uint32_t child = 2 * at + 1; child < heap.size; child = 2 * at + 1) {
    if (child + 1 < heap.size) child += heap[child + 1].end < heap[child].end ? 1 : 0;
    if (heap[child].end >= member.end) break;
    fill(heap[child]);
    at = child;
  }
  fill(member);
}

void Shares::find_first_end(Limit& group) {
  constexpr std::uint32_t max_searched = 96;
  const List<Member> members = group.members;
  if (!group.is_heap && members.size > max_searched) {
    std::make_heap(members.begin(), members.end(), [](const Member& a, const Member& b) { return a.end > b.end; });
    for (std::uint32_t at = 0; at < members.size; ++at) members[at].flow->place = at;
    group.is_heap = true;
  }
  group.is_heap = group.is_heap && members.size > max_searched / 2;
  double first = infinity;
  for (const Member& member : std::span(members.items, group.is_heap ? 1 : members.size))
    first = std::min(first, member.end);
  group.first_end = first;
}

/// Gives each touched group its new level and the time of its next end.
void Shares::update_ends() {
  constexpr std::uint32_t max_kept_capacity = 8;
  next_ends_.reserve(limits_.size());
  const std::span<const LimitId> touched(touched_.data(), std::exchange(touched_count_, 0));
  if (is_large_ && touched.size() < 256) {
    for (const LimitId limit : touched) next_ends_.prefetch(limit);
  }
  next_ends_.set(touched, [&, now = now_](LimitId limit) {
    Limit& group = limits_[limit];
    group.touched = false;
    if (group.members.empty()) {
      if (group.members.capacity > max_kept_capacity) list_arena_.release(group.members);
      group.speed = group.progress = 0;
      group.is_heap = false;
      return group.first_end = infinity;
    }
    if (group.first_end == -infinity) find_first_end(group);
    group.progress += group.speed * (now - std::exchange(group.progress_time, now));
    group.speed = gauges_[limit].level;
    return now + (group.first_end - group.progress) / group.speed;
  });
}

inline void Shares::end_members(LimitId limit, double horizon, std::vector<Token>& ended) {
  Limit& group = catch_up(limit);
  const double reached = std::max(group.first_end, group.progress + group.speed * (horizon - now_));
  const auto end = [&](FlowState* flow) {
    ended.push_back(flow->token);
    if (puts_off()) put_off(now_, size_tolerance_ * flow->whole_work / group.speed);
    remove(flow);
  };
  // Where many end at once, a search costs less than keeping the heap.
  for (std::uint32_t count = 0; group.is_heap; ++count) {
    if (group.members.empty() || group.members[0].end > reached) return;
    end(group.members[0].flow);
    group.is_heap = 16 * count < group.members.size;
  }
  FlowState** const first = room_to_gather(group.members.size);
  FlowState** last = first;
  for (const Member& member : group.members) {
    *last = member.flow;
    last += member.end <= reached ? 1 : 0;
  }
  constexpr std::ptrdiff_t look_ahead = 4;
  for (FlowState** flow = first; flow != last; ++flow) {
    prefetch(flow[std::min(look_ahead, last - flow - 1)]);
    end(*flow);
  }
}

void Shares::end_flows(double now, double horizon, std::vector<Token>& ended) {
  now_ = now;
  next_ends_.for_each_until(horizon, [&](LimitId limit) { end_members(limit, horizon, ended); });
}

}  // namespace ringside
