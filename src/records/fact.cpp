#include "records/fact.h"

#include <array>
#include <set>

namespace ringside {
namespace {

constexpr std::array<std::string_view, topic_count> topic_names = {
    "library_version", "tool_version", "driver_version",  "setting",   "gpu",          "ranks",   "nodes",
    "network",         "plugin",       "provider",        "nics",      "nic_speed",    "no_rdma", "transport",
    "nic_used",        "gpudirect",    "gdr_disabled",    "channels",  "graph",        "nvls",    "tuning",
    "environment",     "affinity",     "unfinished_init", "warning",   "continuation", "failure", "wait",
    "address",         "port", "placement",        "wrong_data",      "ran_alone", "note"};

}  // namespace

std::string_view name_of(Topic topic) { return topic_names.at(static_cast<std::size_t>(topic)); }

std::optional<Topic> find_topic(std::string_view name) {
  for (int i = 0; i < topic_count; ++i) {
    if (topic_names.at(i) == name) return static_cast<Topic>(i);
  }
  return std::nullopt;
}

FactList facts_about(const std::vector<Fact>& facts, Topic topic) {
  FactList found;
  for (const Fact& fact : facts) {
    if (fact.topic == topic) found.push_back(&fact);
  }
  return found;
}

FactList facts_about(const std::vector<Fact>& facts, Topic topic, std::string_view subject) {
  FactList found = facts_about(facts, topic);
  std::erase_if(found, [&](const Fact* fact) { return fact->subject != subject; });
  return found;
}

const Fact* find_value(const std::vector<Fact>& facts, Topic topic, std::string_view value) {
  for (const Fact& fact : facts) {
    if (fact.topic == topic && fact.value == value) return &fact;
  }
  return nullptr;
}

std::string value_of(const std::vector<Fact>& facts, Topic topic, std::string_view subject) {
  const FactList found = facts_about(facts, topic, subject);
  return found.empty() ? "" : found.front()->value;
}

std::vector<std::string> values_of(const FactList& facts) {
  std::vector<std::string> values;
  std::set<std::string_view> seen;
  for (const Fact* fact : facts) {
    if (seen.insert(fact->value).second) values.push_back(fact->value);
  }
  return values;
}

std::vector<Place> places_of(const FactList& facts) {
  std::vector<Place> places;
  places.reserve(facts.size());
  for (const Fact* fact : facts) places.push_back(fact->place);
  return places;
}

}  // namespace ringside
