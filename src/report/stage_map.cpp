#include <algorithm>
#include <cstddef>
#include <string>
#include <vector>

#include "analysis/stages/outcome.h"
#include "core/text.h"
#include "records/staging.h"
#include "report/cluster_map.h"
#include "report/stages.h"

namespace ringside {
namespace {

using StagedState = ClusterMap::State;

/// A host's own faults come later, so a bad verdict alone doesn't blame it.
StagedState state_of_verdict(Verdict verdict) {
  if (verdict == Verdict::planned) return StagedState::untested;
  if (verdict == Verdict::pass) return StagedState::good;
  return verdict == Verdict::unjudged ? StagedState::unjudged : StagedState::affected;
}

void mark_rails(ClusterMap::Host& host, const std::vector<int>& rails, StagedState state) {
  for (const std::size_t rail : rails) {
    if (rail < host.rails.size()) host.rails[rail] = std::max(host.rails[rail], state);
  }
}

void mark_fault(const stages::Fault& fault, ClusterMap& map) {
  using Kind = stages::Fault::Kind;
  const std::string note = text("{} ({})", name_of(fault.symptom), name_of(fault.kind));
  const StagedState state = fault.blames() ? StagedState::bad : StagedState::affected;
  for (const std::size_t number : fault.hosts) {
    ClusterMap::Host& host = map.hosts[number];
    mark_rails(host, fault.rails, state);
    if (host.state == StagedState::bad) continue;
    host.state = fault.kind == Kind::untested ? StagedState::untested : state;
    host.note = note;
  }
  if (fault.kind == Kind::leaf || fault.kind == Kind::uplinks) {
    // Of two leaves, either may be the one.
    for (const std::size_t leaf : fault.leaves)
      map.leaves[leaf] = {map.leaves[leaf].name, fault.leaves.size() == 1 ? StagedState::bad : state, note};
  }
  if (fault.kind != Kind::rail) return;
  for (ClusterMap::Host& host : map.hosts) mark_rails(host, fault.rails, state);
  for (const std::size_t rail : fault.rails) {
    if (rail < map.rails.size()) map.rails[rail] = {"", StagedState::bad, std::string(name_of(fault.symptom))};
  }
}

}  // namespace

ClusterMap map_of_stages(const stages::StagedCluster& cluster) {
  const stages::Outcome& staged = cluster.outcome;
  const Staging& staging = cluster.staging;
  const std::vector<std::string>& names = cluster.host_names;
  const auto tested_rails = [](const stages::StageOutcome& stage) {
    return stage.kind == StageKind::rails && stage.state == stages::StageOutcome::State::done &&
           stage.verdict != Verdict::unjudged;
  };
  const bool has_rails = std::any_of(staged.stages.begin(), staged.stages.end(), tested_rails);
  ClusterMap map;
  map.rails.resize(has_rails ? staging.gpus : 0, {.state = StagedState::good});
  for (const std::string& name : staging.leaf_names)
    map.leaves.push_back({name + (staging.leaves_assumed ? " (assumed)" : "")});
  for (std::size_t at = 0; at < names.size(); ++at) {
    // A host that was found bad is left out of the later stages.
    const StagedState rails = staged.hosts[at] == Verdict::pass ? StagedState::good : StagedState::untested;
    map.hosts.push_back({names[at], map.leaves[staging.leaf_of_host[at]].name, state_of_verdict(staged.hosts[at]), "",
                         std::vector(map.rails.size(), rails)});
  }
  for (const stages::Fault& fault : staged.faults) mark_fault(fault, map);
  return map;
}

}  // namespace ringside
