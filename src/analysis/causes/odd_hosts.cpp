// Some hosts of a job differ from the others, or the job ran on other hosts than before.
#include <algorithm>
#include <map>
#include <set>

#include "analysis/causes/cause.h"

namespace ringside {
namespace {

struct HostTrait {
  Topic topic;
  std::string_view words;
  Severity severity = Severity::warning;
};

constexpr HostTrait host_traits[] = {
    {Topic::library_version, "NCCL version"},
    {Topic::network, "network"},
    {Topic::plugin, "network plugin"},
    {Topic::provider, "libfabric provider"},
    {Topic::gpu, "GPU"},
    {Topic::nics, "number of RDMA ports"},
    {Topic::driver_version, "CUDA driver", Severity::info},
};

/// These name a host's own devices, files or ranks.
bool is_set_per_host(std::string_view variable) {
  for (const char* part : {"HCA", "IFNAME", "FILE", "HOSTID", "COMM_ID", "GID_INDEX", "DEVICE", "ADDR"}) {
    if (mentions(variable, part)) return true;
  }
  return false;
}

/// A host that says nothing is left out: silence proves nothing.
void compare_hosts(const FactList& facts, const HostTrait& trait, Findings& findings) {
  std::map<std::string, std::set<std::string>> values_by_host;
  for (const Fact* fact : facts) {
    const std::string value = trait.topic == Topic::nics ? std::to_string(compute_ports(*fact).size()) : fact->value;
    for (const Sighting& sighting : fact->hosts) values_by_host[sighting.host].insert(value);
  }
  std::map<std::string, std::vector<std::string>> hosts_by_value;
  for (const auto& [host, values] : values_by_host)
    hosts_by_value[join({values.begin(), values.end()}, " + ")].push_back(host);
  if (hosts_by_value.size() < 2) return;

  std::vector<std::pair<std::string, std::vector<std::string>>> sides(hosts_by_value.begin(), hosts_by_value.end());
  std::stable_sort(sides.begin(), sides.end(),
                   [](const auto& a, const auto& b) { return a.second.size() < b.second.size(); });
  std::vector<std::string> words;
  std::vector<std::string> examples;
  for (const auto& [value, hosts] : sides) {
    words.push_back(text("{} on {}", value, listed(hosts)));
    examples.push_back(hosts.front());
  }
  findings.push_back({Code::hosts_differ, trait.severity,
                      text("The hosts differ in their {}: {}.", trait.words, listed(words)),
                      "Make them alike, or rerun without the odd ones: the slowest host sets everyone's speed.",
                      places_on(facts, examples), sides.front().second});
  // With as many hosts on one side as on the other, nothing says which is wrong.
  findings.back().blames = sides.front().second.size() < sides.back().second.size();
}

void detect_odd_hosts(const Subject& subject, Findings& findings) {
  const Run& run = subject.run;
  if (!spans_nodes(run)) return;
  for (HostTrait trait : host_traits) {
    if (subject.at_full_speed() && trait.topic != Topic::library_version) trait.severity = Severity::info;
    compare_hosts(
        trait.topic == Topic::nics ? facts_about(run.facts, trait.topic, "IB") : facts_about(run.facts, trait.topic),
        trait, findings);
  }
  std::map<std::string_view, FactList> settings;
  for (const Fact* setting : facts_about(run.facts, Topic::environment)) settings[setting->subject].push_back(setting);
  for (const auto& [variable, facts] : settings) {
    if (!is_set_per_host(variable)) compare_hosts(facts, {Topic::environment, variable}, findings);
  }
}

std::set<std::string> hosts_on(const PairSide& side) {
  std::set<std::string> hosts;
  for (const Run* run : side.timed) hosts.insert(run->hosts.begin(), run->hosts.end());
  return hosts;
}

void compare_placements(const Sides& sides, Findings& found) {
  const std::set<std::string> before = hosts_on(sides.pair.base);
  std::vector<std::string> fresh;
  for (const std::string& host : hosts_on(sides.pair.changed)) {
    if (!before.contains(host)) fresh.push_back(host);
  }
  if (before.empty() || fresh.empty()) return;
  found.push_back({Code::hosts_changed,
                   Severity::info,
                   text("Only the new side ran on {}.", some_of(fresh)),
                   "To rule out a slow node or path, run both sides on the same hosts.",
                   {sides.changed.run.place, sides.base.run.place},
                   fresh});
}

}  // namespace

extern const Cause odd_hosts_cause = {detect_odd_hosts, compare_placements};

}  // namespace ringside
