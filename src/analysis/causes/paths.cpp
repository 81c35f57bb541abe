// NCCL's search found other paths through a node than its hardware should give: a link is down or narrow, a topology
// file is wrong, or a container hides the PCIe tree.
#include "analysis/causes/cause.h"

namespace ringside {
namespace {

/// From "6 x 20/20 GB/s NVL/PIX". A program's smaller communicators have lesser rings, so the best counts.
std::pair<RouteGraph, const Fact*> best_logged_ring(const Run& run) {
  std::pair<RouteGraph, const Fact*> best;
  for (const Fact* fact : facts_about(run.facts, Topic::graph, "ring")) {
    const std::vector<std::string_view> words = split_blanks(fact->value);
    if (words.size() != 5) continue;
    const std::vector<std::string_view> types = split(words[4], '/');
    const std::optional<PathType> inner = find_path_type(types.front());
    const std::optional<PathType> network = find_path_type(types.back());
    const RouteGraph graph{static_cast<int>(std::clamp<std::int64_t>(to_integer(words[0]).value_or(0), 0, 1024)),
                           to_number(split(words[2], '/').front()).value_or(0), 0, inner.value_or(PathType::loc),
                           network.value_or(PathType::loc)};
    if (graph.total_gbs() > best.first.total_gbs()) best = {graph, fact};
  }
  return best;
}

void detect_unexpected_paths(const Subject& subject, Findings& findings) {
  constexpr double least_usual_share = 0.7;  // releases differ by less in how they rate a link
  const Simulated* simulated = subject.simulated();
  const auto [logged, fact] = best_logged_ring(subject.run);
  if (fact == nullptr || simulated == nullptr || !simulated->rings || simulated->amd || found_slow_way(findings) ||
      find_code(findings, Code::fewer_channels) != nullptr)
    return;
  const RouteGraph& due = *simulated->rings;
  // A guess knows the GPU's kind of link, but not how many it has, nor where the NICs sit.
  const bool known = !subject.expectation.guess;
  std::string difference;
  if (due.inner_type == PathType::nvl && logged.inner_type > PathType::nvb &&
      (known || has_nvlink(subject.evidence.gpu))) {
    difference = text("cross PCIe between the GPUs ({}), where {} has NVLink", name_of(logged.inner_type),
                      subject.machine_name());
  } else if (known && simulated->shape.nodes > 1 && due.network_type <= PathType::pxn &&
             logged.network_type > PathType::pxn) {
    difference = text("cross a CPU on the way to the NICs ({}), where {} has a direct path ({})",
                      name_of(logged.network_type), subject.machine_name(), name_of(due.network_type));
  } else if (known && logged.total_gbs() < least_usual_share * due.total_gbs()) {
    difference = text("are {} of {:g} GB/s, where {} should have {} of {:g} GB/s", logged.routes, logged.inner_gbs,
                      subject.machine_name(), due.routes, due.inner_gbs);
  }
  if (difference.empty()) return;
  findings.push_back({Code::unexpected_paths,
                      subject.severity_of_cause(),
                      text("NCCL's rings {}.", difference),
                      "Write what NCCL sees with NCCL_TOPO_DUMP_FILE=node.xml, and hold 'ringside machines node.xml' "
                      "against nvidia-smi topo -m. Look for links that are down, and for NCCL_TOPO_FILE.",
                      {fact->place},
                      hosts_of({fact})});
}

}  // namespace

extern const Cause paths_cause = {detect_unexpected_paths};

}  // namespace ringside
