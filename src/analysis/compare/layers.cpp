#include "analysis/compare/layers.h"

#include <algorithm>
#include <set>

#include "core/text.h"

namespace ringside {
namespace layers {
namespace {

std::vector<std::string> sorted_values(const FactList& facts) {
  std::vector<std::string> values = values_of(facts);
  std::sort(values.begin(), values.end());
  return values;
}

}  // namespace

Difference::Difference(const RunPair& pair, Topic topic)
    : before(facts_about(pair.base.run.facts, topic)), after(facts_about(pair.changed.run.facts, topic)) {}

Difference::Difference(const RunPair& pair, Topic topic, std::string_view subject)
    : before(facts_about(pair.base.run.facts, topic, subject)),
      after(facts_about(pair.changed.run.facts, topic, subject)) {}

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

std::vector<std::string> subjects_of(const RunPair& pair, Topic topic) {
  const Difference all(pair, topic);
  std::set<std::string> subjects;
  for (const FactList* side : {&all.before, &all.after}) {
    for (const Fact* fact : *side) subjects.insert(fact->subject);
  }
  return {subjects.begin(), subjects.end()};
}

}  // namespace layers

std::vector<Finding> changed_layers(const RunPair& pair) {
  using namespace layers;
  Found found;
  // From the wire upwards.
  for (const auto rule :
       {compare_transports, compare_mpi_transports, compare_gpudirect, compare_nics, compare_nic_speeds,
        compare_channels, compare_nvls, compare_graphs, compare_choices, compare_overrides, compare_stated_values,
        compare_settings, compare_hosts, compare_labels, compare_warnings})
    rule(pair, found);
  return found;
}

bool has_debug_lines(const Run& run) {
  return std::any_of(run.facts.begin(), run.facts.end(), [](const Fact& fact) {
    return fact.topic == Topic::network || fact.topic == Topic::transport || fact.topic == Topic::channels ||
           fact.topic == Topic::tuning;
  });
}

}  // namespace ringside
