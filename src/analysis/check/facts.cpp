#include "analysis/check/facts.h"

#include <algorithm>
#include <iterator>
#include <set>

#include "core/text.h"
#include "core/units.h"

namespace ringside {
namespace {

std::optional<int> largest_count_about(const Run& run, Topic topic) {
  std::optional<int> largest;
  for (const Fact* fact : facts_about(run.facts, topic)) {
    const std::int64_t count = to_integer(fact->value).value_or(0);
    if (count > largest.value_or(0) && count <= most_ranks) largest = static_cast<int>(count);
  }
  return largest;
}

}  // namespace

bool mentions(std::string_view words, std::string_view part) {
  return lower(words).find(lower(part)) != std::string::npos;
}

FactList facts_mentioning(const Run& run, Topic topic, std::string_view part) {
  FactList found = facts_about(run.facts, topic);
  std::erase_if(found, [&](const Fact* fact) { return !mentions(fact->subject + " " + fact->value, part); });
  return found;
}

std::optional<int> node_count(const Run& run) { return run.nodes ? run.nodes : largest_count_about(run, Topic::nodes); }

std::optional<int> ranks_per_node(const Run& run) {
  const std::optional<int> ranks = run.ranks ? run.ranks : largest_count_about(run, Topic::ranks);
  const std::optional<int> nodes = node_count(run);
  if (!ranks || !nodes || *nodes < 1) return std::nullopt;
  return (*ranks + *nodes - 1) / *nodes;
}

bool spans_nodes(const Run& run) {
  if (const std::optional<int> nodes = node_count(run)) return *nodes > 1;
  return !facts_mentioning(run, Topic::transport, "NET/").empty() ||
         hosts_of(facts_about(run.facts, Topic::network)).size() > 1;
}

bool shows_transports(const Run& run) { return !facts_about(run.facts, Topic::transport).empty(); }

bool used_gpus(const Run& run) {
  return mentions(run.tool, "ccl") || shows_transports(run) || !facts_about(run.facts, Topic::gpu).empty();
}

std::vector<std::string> compute_ports(const Fact& nics) {
  std::vector<std::string> infiniband;
  std::vector<std::string> others;
  for (const std::string_view port : split_blanks(nics.value)) {
    if (mentions(port, "/")) (mentions(port, "/IB") ? infiniband : others).emplace_back(port);
  }
  return infiniband.size() >= others.size() ? infiniband : others;
}

FactList joined(FactList facts, const FactList& more) {
  facts.insert(facts.end(), more.begin(), more.end());
  return facts;
}

std::vector<Place> places_on(const FactList& facts, const std::vector<std::string>& hosts) {
  std::set<std::string_view> wanted(hosts.begin(), hosts.end());
  std::vector<Place> places;
  for (const Fact* fact : facts) {
    for (const Sighting& sighting : fact->hosts) {
      if (wanted.erase(sighting.host) > 0) places.push_back({fact->place.file, sighting.line});
    }
  }
  return places;
}

std::vector<std::string> hosts_of(const FactList& facts) {
  std::set<std::string> hosts;
  for (const Fact* fact : facts) {
    for (const Sighting& sighting : fact->hosts) hosts.insert(sighting.host);
  }
  return {hosts.begin(), hosts.end()};
}

std::string listed(const std::vector<std::string>& names, std::size_t most) {
  if (names.size() < 2) return join(names, "");
  const bool cut = names.size() > most + 1;
  const std::size_t before_last = cut ? most : names.size() - 1;
  return join({names.begin(), names.begin() + static_cast<std::ptrdiff_t>(before_last)}, ", ") + " and " +
         (cut ? text("{} more", names.size() - most) : names.back());
}

std::string on_hosts(const FactList& facts) {
  const std::vector<std::string> hosts = hosts_of(facts);
  return hosts.empty() ? "" : " on " + listed(hosts);
}

std::vector<std::string> hosts_only_in(const FactList& facts, const FactList& others) {
  const std::vector<std::string> all = hosts_of(facts);
  const std::vector<std::string> excused = hosts_of(others);
  std::vector<std::string> hosts;
  std::set_difference(all.begin(), all.end(), excused.begin(), excused.end(), std::back_inserter(hosts));
  return hosts;
}

}  // namespace ringside
