#include "analysis/compare/scale.h"

namespace ringside {

RunScale scale_of_run(const Run& run) { return {run.collective, run.nonblocking, run.ranks, run.nodes, run.group}; }

bool may_be_same(const RunScale& a, const RunScale& b) {
  const auto agree = [](const auto& one, const auto& other) { return !one || !other || one == other; };
  return agree(a.collective, b.collective) && agree(a.ranks, b.ranks) && agree(a.nodes, b.nodes) &&
         a.nonblocking == b.nonblocking && a.group == b.group;
}

RunScale completed_from(const std::set<RunScale>& others, RunScale scale) {
  if ((scale.collective && scale.ranks && scale.nodes) || others.contains(scale)) return scale;
  const RunScale* only = nullptr;
  for (const RunScale& other : others) {
    if (!may_be_same(scale, other)) continue;
    if (only != nullptr) return scale;
    only = &other;
  }
  if (only == nullptr) return scale;
  if (!scale.collective) scale.collective = only->collective;
  if (!scale.ranks) scale.ranks = only->ranks;
  if (!scale.nodes) scale.nodes = only->nodes;
  return scale;
}

}  // namespace ringside
