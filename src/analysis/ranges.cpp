#include "analysis/ranges.h"

#include <algorithm>

#include "core/text.h"
#include "formats/machine/catalogue.h"
#include "hardware/keys.h"

namespace ringside {

std::vector<JobKind> kinds_of_job(const MachineSpec& spec, const Machine& machine, Collective collective) {
  using enum Collective;
  constexpr std::int64_t most_gpus_of_common_jobs = 256;
  const Shape& shape = machine.shape;
  const Level& inner = shape.levels.front();
  const bool network = std::int64_t{shape.nodes} * shape.hosts_per_node > inner.hosts_per_unit() || inner.nics > 0 ||
                       shape.hosts_per_island > 0;
  const std::string stack = lower(Section(spec, "").word("stack", "infiniband"));
  const bool other_stack = network && stack != "infiniband" && stack != "roce";
  const bool staged = std::any_of(machine.link_classes.begin(), machine.link_classes.end(),
                                  [](const LinkClass& links) { return links.role == LinkClass::Role::host_memory; });
  const bool bridged =
      machine.node && shape.ranks_per_node == 2 && machine.node->gpu_count() > 1 && machine.node->nvlink(0, 1) > 0;
  const bool cards = inner.kind == LevelKind::pcie && !bridged && (staged || machine.node->nvlinks.empty()) &&
                     Section(spec, "").word("board") != "cube-mesh";
  std::vector<JobKind> kinds;
  const auto add = [&](bool applies, const JobKind& kind) {
    if (applies) kinds.push_back(kind);
  };
  add(std::int64_t{shape.nodes} * shape.ranks_per_node > most_gpus_of_common_jobs,
      {"large", "on hundreds of GPUs, sites differ by their fabrics and their noise"});
  add(collective == sendrecv || collective == gather || collective == scatter || collective == hypercube ||
          (collective == alltoall && other_stack),
      {"exchanges", "sends and receives depend on a site's channels per peer"});
  add(cards, {"pcie", "PCIe servers differ in their lanes, switches and CPU sockets"});
  add(other_stack, {"other-stacks", "sites differ by the version and the settings of this stack's plugin"});
  add(machine.nccl->generation == GpuGeneration::cdna3, {"rccl", "RCCL's releases differ much"});
  add(network, {"rdma", "sites differ by their fabrics and NCCL's version"});
  add(true, {"nvlink", "sites differ by NCCL's version"});
  return kinds;
}

Spread spread_of(const std::vector<JobKind>& kinds) {
  Spread spread;
  for (const JobKind& kind : kinds) {
    const std::array<double, 3>& factors = site_spread().find(kind.name)->second;
    if (factors.back() > spread.factors.back()) spread.reason = kind.reason;
    for (std::size_t at = 0; at < factors.size(); ++at) spread.factors[at] = std::max(spread.factors[at], factors[at]);
  }
  return spread;
}

void add_ranges(const MachineSpec& spec, const Machine& machine, Run& predicted) {
  if (!machine.nccl) return;
  const Spread spread = spread_of(kinds_of_job(spec, machine, *predicted.collective));
  for (Row& row : predicted.rows) {
    if (row.protocol.empty()) continue;
    const double factor = spread.factors[size_class(row.total_bytes)];
    const double fastest = std::min(row.seconds, row.ceiling_seconds.value_or(0));
    row.range = {std::max(row.seconds / factor, fastest), row.seconds * factor};
  }
}

}  // namespace ringside
