#include "analysis/compare/pairing.h"

#include <algorithm>
#include <iterator>

#include "analysis/compare/hosts.h"
#include "analysis/compare/labels.h"
#include "analysis/compare/scale.h"
#include "core/text.h"

namespace ringside {
namespace {

struct BothSides {
  RunPointers base;
  RunPointers changed;
};

/// What the runs have in common, without rows and facts.
Run outline_of(const RunPointers& runs, const RunScale& scale) {
  const Run& first = *runs.front();
  return {.source = first.source,
          .tool = first.tool,
          .collective = scale.collective,
          .ranks = scale.ranks,
          .nodes = scale.nodes,
          .group = scale.group,
          .labels = labels_in_common(runs),
          .place = first.place,
          .nonblocking = scale.nonblocking,
          .hosts = first.hosts};
}

/// Debug runs of this very benchmark if there are any; otherwise those of any collective on as many ranks.
RunPointers evidence_for_scale(const std::vector<Run>& evidence, const Run& outline) {
  RunPointers exact;
  RunPointers related;
  for (const Run& run : evidence) {
    const bool other_labels = std::any_of(run.labels.begin(), run.labels.end(), [&](const auto& label) {
      return outline.labels.contains(label.first) && outline.labels.at(label.first) != label.second;
    });
    if (other_labels) continue;
    if (may_be_same(scale_of_run(run), scale_of_run(outline))) exact.push_back(&run);
    if (may_be_same({.ranks = run.ranks, .nodes = run.nodes}, {.ranks = outline.ranks, .nodes = outline.nodes}))
      related.push_back(&run);
  }
  RunPointers found = exact.empty() ? related : exact;
  // Of debug runs on several sets of hosts, only this one's say what happened here.
  const std::vector<std::string> hosts = hosts_of_run(outline);
  const auto elsewhere = [&](const Run* run) { return hosts_of_run(*run) != hosts; };
  if (!std::all_of(found.begin(), found.end(), elsewhere))
    std::erase_if(found, [&](const Run* run) { return run->hosts.size() >= outline.hosts.size() && elsewhere(run); });
  return found;
}

PairSide joined_side(const RunPointers& runs, const RunScale& scale, const std::vector<Run>& evidence) {
  PairSide side{.run = outline_of(runs, scale), .timed = runs};
  side.evidence = evidence_for_scale(evidence, side.run);
  std::vector<Fact>& facts = side.run.facts;
  for (const RunPointers& process : runs_by_process(runs)) {
    std::map<std::uint64_t, std::vector<double>> times;
    for (const Run* run : process) {
      facts.insert(facts.end(), run->facts.begin(), run->facts.end());
      for (const Row& row : run->rows) {
        if (row.seconds <= 0) continue;  // too short for the digits that were printed
        times[row.total_bytes].push_back(row.seconds);
        side.run.rows.push_back(row);
      }
    }
    for (auto& [bytes, seconds] : times) side.samples[bytes].push_back(std::move(seconds));
  }
  for (const Run* run : side.evidence) {
    // A debug run's own iterations and sizes say nothing about the timed ones.
    std::copy_if(run->facts.begin(), run->facts.end(), std::back_inserter(facts),
                 [](const Fact& fact) { return fact.topic != Topic::setting; });
  }
  return side;
}

void leave_unmatched(RunPairing& pairing, const BothSides& sides, const RunScale& scale, std::string_view lack) {
  if (!sides.base.empty())
    pairing.unmatched.push_back({outline_of(sides.base, scale), true, text("the new side has {}", lack)});
  if (!sides.changed.empty())
    pairing.unmatched.push_back({outline_of(sides.changed, scale), false, text("the base has {}", lack)});
}

void add_pair(RunPairing& pairing, RunPair pair, const RunScale& scale) {
  const auto on_both_sides = [&](const auto& size) { return pair.changed.samples.contains(size.first); };
  if (std::any_of(pair.base.samples.begin(), pair.base.samples.end(), on_both_sides)) {
    pairing.pairs.push_back(std::move(pair));
  } else {
    leave_unmatched(pairing, {pair.base.timed, pair.changed.timed}, scale, "none of its sizes");
  }
}

using RunsByHosts = std::map<std::vector<std::string>, BothSides>;

/// What the runs on hosts that the base never used are compared with: all of the base. Where both sides have many sets
/// of hosts, as with a fleet in random pairs, that would cost their product, so some evenly spaced sets stand for all.
RunPointers base_for_new_hosts(const RunPointers& all, const RunsByHosts& by_hosts, std::size_t new_sets) {
  constexpr std::size_t most_sets = 16;
  const std::size_t base_sets = by_hosts.size() - new_sets;
  if (new_sets <= most_sets || base_sets <= most_sets) return all;
  RunPointers sample;
  std::size_t seen = 0;
  for (const auto& [hosts, sides] : by_hosts) {
    if (!sides.base.empty() && seen++ * most_sets % base_sets < most_sets)
      sample.insert(sample.end(), sides.base.begin(), sides.base.end());
  }
  return sample;
}

/// One entry for each set of hosts of the new side.
std::vector<BothSides> pair_hosts(RunPairing& pairing, const BothSides& all, const RunScale& scale) {
  RunsByHosts by_hosts;
  for (const Run* run : all.base) by_hosts[hosts_of_run(*run)].base.push_back(run);
  const std::size_t base_sets = by_hosts.size();
  for (const Run* run : all.changed) by_hosts[hosts_of_run(*run)].changed.push_back(run);
  const std::size_t fresh = by_hosts.size() - base_sets;
  const RunPointers general = base_for_new_hosts(all.base, by_hosts, fresh);
  std::vector<BothSides> paired;
  std::vector<BothSides> gone;
  for (const auto& [hosts, sides] : by_hosts)
    (sides.changed.empty() ? gone : paired).push_back({sides.base.empty() ? general : sides.base, sides.changed});
  // Hosts of the base count as missing only if too few others took their place.
  if (fresh == paired.size() || fresh >= gone.size()) return paired;
  for (const BothSides& sides : gone)
    leave_unmatched(pairing, sides, scale, "no run on " + some_of(hosts_of_run(*sides.base.front())));
  return paired;
}

PairSide side_of_facts(const Logs& logs) {
  PairSide side;
  for (const std::vector<Run>* runs : {&logs.runs, &logs.evidence}) {
    for (const Run& run : *runs) {
      if (side.evidence.empty()) side.run = outline_of({&run}, scale_of_run(run));
      side.evidence.push_back(&run);
      side.run.facts.insert(side.run.facts.end(), run.facts.begin(), run.facts.end());
    }
  }
  side.timed = side.evidence;
  return side;
}

void pair_one_scale(RunPairing& pairing, const BothSides& all, const RunScale& scale, const Logs& base,
                    const Logs& changed) {
  const LabelRoles roles = label_roles(all.base, all.changed);
  std::map<std::vector<std::string>, std::size_t> index;
  std::vector<BothSides> points;  // of the sweep, in the files' order
  const auto point_of = [&](const Run* run) -> BothSides& {
    const auto [entry, fresh] = index.try_emplace(label_values(*run, roles.swept), points.size());
    return fresh ? points.emplace_back() : points[entry->second];
  };
  for (const Run* run : all.base) point_of(run).base.push_back(run);
  for (const Run* run : all.changed) point_of(run).changed.push_back(run);

  for (const BothSides& sides : points) {
    if (sides.base.empty() || sides.changed.empty()) {
      leave_unmatched(pairing, sides, scale, "no run with this " + join(roles.swept, " and "));
      continue;
    }
    const std::vector<BothSides> by_hosts = pair_hosts(pairing, sides, scale);
    const std::size_t job = pairing.pairs.size();
    for (const BothSides& here : by_hosts) {
      add_pair(pairing,
               {joined_side(here.base, scale, base.evidence), joined_side(here.changed, scale, changed.evidence),
                roles.pooled, job, by_hosts.size()},
               scale);
    }
  }
}

std::set<RunScale> scales_in(const Logs& logs) {
  std::set<RunScale> scales;
  for (const Run& run : logs.runs) scales.insert(scale_of_run(run));
  return scales;
}

}  // namespace

RunPairing pair_runs(const Logs& base, const Logs& changed) {
  const std::set<RunScale> base_scales = scales_in(base);
  const std::set<RunScale> new_scales = scales_in(changed);
  std::map<RunScale, BothSides> by_scale;
  for (const Run& run : base.runs) by_scale[completed_from(new_scales, scale_of_run(run))].base.push_back(&run);
  for (const Run& run : changed.runs) by_scale[completed_from(base_scales, scale_of_run(run))].changed.push_back(&run);

  RunPairing pairing;
  for (const auto& [scale, sides] : by_scale) {
    if (sides.base.empty() || sides.changed.empty()) {
      leave_unmatched(pairing, sides, scale, "no such run");
    } else {
      pair_one_scale(pairing, sides, scale, base, changed);
    }
  }
  return pairing;
}

bool has_only_debug_lines(const Logs& logs) {
  return !logs.evidence.empty() &&
         std::all_of(logs.runs.begin(), logs.runs.end(), [](const Run& run) { return run.rows.empty(); });
}

RunPair pair_evidence(const Logs& base, const Logs& changed) { return {side_of_facts(base), side_of_facts(changed)}; }

}  // namespace ringside
