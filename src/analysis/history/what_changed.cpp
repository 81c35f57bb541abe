#include "analysis/history/what_changed.h"

#include <algorithm>

#include "analysis/compare/layers.h"
#include "core/code.h"
#include "core/text.h"

namespace ringside {
namespace {

/// Without debug lines `compare` can't know that a variable was unset. But one night's script is like the next one's.
void mark_unset_variables(Run& run, const Run& other) {
  if (has_debug_lines(run) || has_debug_lines(other)) return;
  for (const Fact* variable : facts_about(other.facts, Topic::environment)) {
    if (facts_about(run.facts, Topic::environment, variable->subject).empty())
      run.facts.push_back({Topic::environment, variable->subject, "unset", run.place});
  }
}

Findings layers_between(const History& history, const HostSeries& member, std::size_t before, std::size_t after) {
  const TimePoint& old_point = history.points->at(before);
  const TimePoint& new_point = history.points->at(after);
  const Logs base{{*member.readings[before].run}, old_point.logs.evidence};
  const Logs changed{{*member.readings[after].run}, new_point.logs.evidence};
  Findings found;
  for (RunPair& pair : pair_runs(base, changed).pairs) {
    mark_unset_variables(pair.base.run, pair.changed.run);
    mark_unset_variables(pair.changed.run, pair.base.run);
    found = changed_layers(pair);
  }
  // No log shows these.
  for (const char* part : {"kernel", "launcher"}) {
    if (!old_point.versions.contains(part) || !new_point.versions.contains(part)) continue;
    if (old_point.versions.at(part) == new_point.versions.at(part)) continue;
    found.push_back({Code::version_changed,
                     Severity::warning,
                     text("The {} that launched it went from {} to {}.", part, old_point.versions.at(part),
                          new_point.versions.at(part)),
                     "Try the old one, with nothing else changed.",
                     {{new_point.paths.front()}, {old_point.paths.front()}}});
  }
  std::erase_if(found, [](const Finding& one) { return one.code == Code::label_changed; });
  for (Finding& finding : found)
    finding.message.insert(0, text("From {} (the base) to {}: ", old_point.name, new_point.name));
  return found;
}

/// The start of a drift is known only to a point or so, and so are its neighbours' changes.
Findings layers_of_member(const History& history, const HostSeries& member, const Shift& shift) {
  const std::size_t reach = shift.gradual ? 1 : 0;
  Findings all;
  for (std::size_t point = shift.start - reach; point < member.times.size(); ++point) {
    if (!has_time(member.times[point])) continue;
    if (const std::optional<std::size_t> before = point_before(member.times, point)) {
      for (Finding& finding : layers_between(history, member, *before, point)) all.push_back(std::move(finding));
    }
    if (point >= shift.start + reach) break;
  }
  return all;
}

}  // namespace

Findings what_changed_at(const History& history, const HistoryChange& change) {
  const Shift& shift = change.episode.shift;
  if (const HostSeries* member = history.member_of(change)) return layers_of_member(history, *member, shift);
  // What slowed a fleet changed on most of it, so a few members stand for all.
  constexpr std::size_t most_asked = 5;
  std::vector<const HostSeries*> members;
  for (const HostSeries& member : history.band_of(change).members) {
    if (has_time(member.times[shift.start]) && point_before(member.times, shift.start)) members.push_back(&member);
  }
  std::vector<Findings> answers;
  const std::size_t asked = std::min(most_asked, members.size());
  answers.reserve(asked);
  for (std::size_t i = 0; i < asked; ++i)
    answers.push_back(layers_of_member(history, *members[i * members.size() / asked], shift));
  Findings common;
  for (const Findings& answer : answers) {
    const Findings known = common;
    for (const Finding& finding : answer) {
      const auto has_it = [&](const Findings& other) { return find_code(other, finding.code) != nullptr; };
      if (!has_it(known) && 2 * std::count_if(answers.begin(), answers.end(), has_it) >= std::ssize(answers))
        common.push_back(finding);
    }
  }
  return common;
}

}  // namespace ringside
