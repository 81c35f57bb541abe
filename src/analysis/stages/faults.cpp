#include "analysis/stages/faults.h"

#include <algorithm>
#include <array>
#include <iterator>
#include <map>
#include <set>

#include "analysis/statistics.h"

namespace ringside::stages {
namespace {

using Kind = Fault::Kind;

/// So many neighbours with the same fault are taken to share a switch, where the leaves are not known.
constexpr std::size_t fewest_hosts_of_a_switch = 4;

bool holds(const Hosts& sorted, std::size_t host) { return std::binary_search(sorted.begin(), sorted.end(), host); }

bool share_a_rail(const Gpus& a, const Gpus& b) {
  return a.empty() || b.empty() || std::find_first_of(a.begin(), a.end(), b.begin(), b.end()) != a.end();
}

template <typename Item>
std::vector<Item> union_of(const std::vector<Item>& a, const std::vector<Item>& b) {
  std::vector<Item> both;
  std::set_union(a.begin(), a.end(), b.begin(), b.end(), std::back_inserter(both));
  return both;
}

Fault::Symptom symptom_of(const Result& result) {
  if (result.failed()) return Fault::Symptom::failed;
  return result.collapsed ? Fault::Symptom::collapsed : Fault::Symptom::slow;
}

void take_figures(const Results& bad, Fault& fault) {
  const Trial& last = bad.back()->trial;
  std::vector<double> speeds;
  for (const Result* result : bad) {
    if (result->sample.state != Sample::State::unlaunched) fault.evidence.push_back(result->sample.place);
    if (result->sample.gbs && result->trial.hosts.size() == last.hosts.size() && result->trial.gpus == last.gpus)
      speeds.push_back(*result->sample.gbs);
  }
  if (fault.symptom == Fault::Symptom::failed || speeds.empty()) return;
  fault.gbs = median(speeds);
  if (bad.back()->slow) fault.standard_gbs = bad.back()->standard_gbs;
  if (bad.back()->collapsed) fault.standard_gbs = bad.back()->sample.steady_gbs;
}

bool is_same_part(const Fault& known, const Fault& fault) {
  if (known.kind != fault.kind) return false;
  if (fault.kind == Kind::rail) return known.rails == fault.rails;
  return fault.kind == Kind::leaf || fault.kind == Kind::uplinks ? known.leaves == fault.leaves
                                                                 : known.hosts == fault.hosts;
}

bool takes_part(const Fault& fault, const Trial& trial) {
  const auto own =
      std::count_if(trial.hosts.begin(), trial.hosts.end(), [&](auto host) { return holds(fault.hosts, host); });
  if (fault.is_of_one_host()) return own > 0;
  if (fault.kind == Kind::group) return own >= std::min<std::ptrdiff_t>(2, std::ssize(fault.hosts));
  if (trial.hosts.size() < 2 || !share_a_rail(fault.rails, trial.gpus)) return false;
  return fault.kind == Kind::rail || (own > 0 && (fault.kind == Kind::leaf || trial.stage >= StageKind::across_leaves));
}

}  // namespace

std::string_view name_of(Fault::Kind kind) {
  return std::array{"node", "nic", "rail", "leaf", "uplinks", "group", "untested"}.at(static_cast<std::size_t>(kind));
}

std::string_view name_of(Fault::Symptom symptom) {
  return std::array{"slow", "collapsed", "failed"}.at(static_cast<std::size_t>(symptom));
}

void Faults::add(Kind kind, Hosts hosts, const Results& bad) {
  // A launch that never began says nothing of a switch.
  const bool launched = bad.back()->sample.state != Sample::State::unlaunched;
  if (!launched && kind != Kind::node && kind != Kind::nic) {
    for (const std::size_t host : kind == Kind::leaf ? hosts : Hosts{}) add(Kind::node, {host}, bad);
    return;
  }
  const Trial& trial = bad.back()->trial;
  Fault fault{kind, symptom_of(*bad.back()), trial.stage, trial.collective, std::move(hosts)};
  std::sort(fault.hosts.begin(), fault.hosts.end());
  std::set<std::size_t> leaves;
  for (const std::size_t host : fault.hosts) leaves.insert(staging_.leaf_of_host[host]);
  fault.leaves = {leaves.begin(), leaves.end()};
  fault.rails = trial.gpus;
  take_figures(bad, fault);
  if (!launched) {
    fault.kind = Kind::untested;
    fault.rails.clear();
  }
  const auto known = std::find_if(all.begin(), all.end(), [&](const Fault& one) { return is_same_part(one, fault); });
  if (known == all.end()) return all.push_back(std::move(fault));
  // A launch on one rail says more than one on all.
  if (fault.rails.empty()) return;
  if (known->rails.empty()) {
    *known = std::move(fault);
    return;
  }
  known->rails = union_of(known->rails, fault.rails);
  known->hosts = union_of(known->hosts, fault.hosts);
  known->evidence.insert(known->evidence.end(), fault.evidence.begin(), fault.evidence.end());
}

/// Those of its own, and those on which a fault of the rail or of its leaf may hide it.
Gpus Faults::rails_with_fabric_faults(const Fault& fault) const {
  Gpus rails = fault.rails;
  for (const Fault& other : all) {
    if (other.kind == Kind::rail || (other.kind == Kind::leaf && other.leaves == fault.leaves))
      rails = union_of(rails, other.rails);
  }
  return rails;
}

void Faults::join_neighbours() {
  std::map<std::size_t, const Fault*> of_host;
  for (const Fault& fault : all) {
    if (fault.blames() && fault.stage != StageKind::nodes) of_host[fault.hosts.front()] = &fault;
  }
  std::vector<Fault> switches;
  for (auto next = of_host.begin(); next != of_host.end();) {
    Fault joined = *next->second;
    for (++next; next != of_host.end() && next->first == joined.hosts.back() + 1; ++next) {
      const Fault& fault = *next->second;
      if (fault.rails != joined.rails || fault.symptom != joined.symptom) break;
      joined.hosts.push_back(next->first);
      joined.leaves = union_of(joined.leaves, fault.leaves);
      joined.evidence.insert(joined.evidence.end(), fault.evidence.begin(), fault.evidence.end());
    }
    joined.kind = Kind::leaf;
    if (joined.hosts.size() >= fewest_hosts_of_a_switch) switches.push_back(std::move(joined));
  }
  for (Fault& joined : switches) {
    std::erase_if(all, [&](const Fault& fault) { return fault.blames() && holds(joined.hosts, fault.hosts.front()); });
    all.push_back(std::move(joined));
  }
}

void Faults::tidy() {
  for (Fault& fault : all) {
    if (fault.kind == Kind::rail || fault.kind == Kind::group || fault.rails.empty()) continue;
    const bool most = 2 * std::ssize(fault.rails) > staging_.gpus;
    if (!most || std::ssize(rails_with_fabric_faults(fault)) < staging_.gpus) continue;
    fault.rails.clear();
    if (fault.kind == Kind::nic) fault.kind = Kind::node;
  }
  if (staging_.leaves_assumed) join_neighbours();
}

const Fault* Faults::cause_of(const Result& result) const {
  const Fault* cause = nullptr;
  for (const Fault& fault : all) {
    // A part that is merely slow ends no job.
    if (!takes_part(fault, result.trial) || (!fault.is_of_one_host() && fault.symptom < symptom_of(result))) continue;
    if (fault.is_of_one_host()) return &fault;
    cause = &fault;
  }
  return cause;
}

bool Faults::has(Kind kind, std::size_t host, const Gpus& rails) const {
  return std::any_of(all.begin(), all.end(), [&](const Fault& fault) {
    return fault.kind == kind && holds(fault.hosts, host) && share_a_rail(fault.rails, rails);
  });
}

Hosts Faults::hosts_in_service() const {
  const std::vector<std::size_t>& leaves = staging_.leaf_of_host;
  std::vector<bool> out(leaves.size());
  for (const Fault& fault : all) {
    if (fault.is_of_one_host()) out[fault.hosts.front()] = true;
  }
  Hosts hosts;
  for (std::size_t host = 0; host < leaves.size(); ++host) {
    if (!out[host]) hosts.push_back(host);
  }
  std::stable_sort(hosts.begin(), hosts.end(), [&](auto a, auto b) { return leaves[a] < leaves[b]; });
  return hosts;
}

}  // namespace ringside::stages
