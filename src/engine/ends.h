#pragma once

// The flows of a group all move at their weight times one level. The group's progress is the integral of that level,
// and each member ends at a progress known in advance, so that a change of level touches no flow.
//
// Most groups are small or end all at once, and flows often change groups before they end. So the members stay in no
// order, and become a heap only when a long list has had to be searched for a few of them.

#include "engine/shares.h"

namespace ringside {

/// Marks the group's next end to be worked out again.
inline void Shares::touch(LimitId limit) {
  touched_[touched_count_] = limit;
  touched_count_ += limits_[limit].touched ? 0 : 1;
  limits_[limit].touched = true;
}

/// Also weighs what the change costs in bundles, of which there are about three for each flow, against a row of Dense.
inline void Shares::note_level(LimitId limit) {
  touch(limit);
  const std::int64_t limits = std::ssize(gauges_);
  dense_saving_ += 300 + 14 * std::min(3 * std::int64_t{limits_[limit].members.size}, limits / 2) - limits;
}

/// Brings a group's progress up to now, as it must be before members come or go.
inline Shares::Limit& Shares::catch_up(LimitId limit) {
  touch(limit);
  Limit& group = limits_[limit];
  group.progress += group.speed * (now_ - group.progress_time);
  group.progress_time = now_;
  return group;
}

inline void Shares::put_member(Limit& group, FlowState* flow, double work) {
  List<Member>& members = group.members;
  if (members.size == members.capacity) list_arena_.reserve(members, members.size + 1);
  const Member member{group.progress + work, flow};
  const std::uint32_t at = flow->place = members.size++;
  members[at] = member;
  group.first_end = std::min(group.first_end, member.end);
  if (group.is_heap) sift(group, at, member);
}

/// Gives the work that it has left.
inline double Shares::take_member(Limit& group, FlowState* flow) {
  List<Member>& members = group.members;
  const std::uint32_t at = flow->place;
  const double end = members[at].end;
  const double work = end - group.progress;
  const Member last = members[--members.size];
  members[at] = last;
  last.flow->place = at;
  if (group.is_heap && at < members.size) sift(group, at, last);
  group.first_end = end > group.first_end ? group.first_end : -infinity;
  if (members.empty()) group.progress = 0;
  return work;
}

}  // namespace ringside
