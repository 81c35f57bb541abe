#include "analysis/compare/layers.h"

#include <algorithm>
#include <set>

#include "analysis/causes/cause.h"
#include "analysis/compare/setup_layers.h"

namespace ringside {
namespace {

std::vector<std::string> sorted_values(const FactList& facts) {
  std::vector<std::string> values = values_of(facts);
  std::sort(values.begin(), values.end());
  return values;
}

}  // namespace

Difference::Difference(const Sides& sides, Topic topic)
    : before(facts_about(sides.base.run.facts, topic)), after(facts_about(sides.changed.run.facts, topic)) {}

Difference::Difference(const Sides& sides, Topic topic, std::string_view subject)
    : before(facts_about(sides.base.run.facts, topic, subject)),
      after(facts_about(sides.changed.run.facts, topic, subject)) {}

bool Difference::shown() const {
  return !before.empty() && !after.empty() && sorted_values(before) != sorted_values(after);
}

std::string Difference::words() const {
  return text("from {} to {}", some_of(sorted_values(before), " and "), some_of(sorted_values(after), " and "));
}

std::vector<Place> Difference::places() const {
  constexpr std::size_t most_per_side = 3;
  std::vector<Place> places;
  for (const FactList* side : {&after, &before}) {
    std::set<std::string_view> seen;
    for (const Fact* fact : *side) {
      if (seen.size() < most_per_side && seen.insert(fact->value).second) places.push_back(fact->place);
    }
  }
  return places;
}

std::vector<std::string> subjects_of(const Sides& sides, Topic topic) {
  const Difference all(sides, topic);
  std::set<std::string> subjects;
  for (const FactList* side : {&all.before, &all.after}) {
    for (const Fact* fact : *side) subjects.insert(fact->subject);
  }
  return {subjects.begin(), subjects.end()};
}

Findings changed_layers(const RunPair& pair) {
  const Sides sides{pair};
  Findings findings;
  for (const Cause* cause : all_causes()) {
    if (cause->compare != nullptr) cause->compare(sides, findings);
  }
  compare_setups(sides, findings);
  return findings;
}

bool affects_times(std::string_view setting) {
  return setting != "minBytes" && setting != "maxBytes" && setting != "step" && setting != "validation";
}

bool has_debug_lines(const Run& run) {
  return std::any_of(run.facts.begin(), run.facts.end(), [](const Fact& fact) {
    return fact.topic == Topic::network || fact.topic == Topic::transport || fact.topic == Topic::channels ||
           fact.topic == Topic::tuning;
  });
}

}  // namespace ringside
