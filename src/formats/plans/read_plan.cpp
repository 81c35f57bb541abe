#include "formats/plans/read_plan.h"

#include <algorithm>

#include "core/text.h"
#include "formats/line_reader.h"
#include "formats/plans/sections.h"

namespace ringside {
namespace {

std::string plan_stem(const std::string& file) {
  const std::string name = file.substr(file.rfind('/') + 1);
  return name == "-" ? "plan" : name.substr(0, name.rfind('.'));
}

void check_topology_fits(const Plan& plan, const PlanTopology& topology) {
  if (plan.hosts.empty()) return;
  const std::size_t nodes = plan.kind == Plan::Kind::scan ? plan.hosts.size() : topology.nodes;
  if (nodes > plan.hosts.size()) {
    throw InputError(topology.place, text("the topology has {} nodes; expected at most the {} listed", nodes,
                                          counted(static_cast<std::int64_t>(plan.hosts.size()), "host")));
  }
  for (std::size_t i = 0; i < nodes && !plan.oversubscribe; ++i) {
    const PlanHost& host = plan.hosts[i];
    if (topology.ranks_per_node <= host.slots.value_or(topology.ranks_per_node)) continue;
    throw InputError(topology.place, text("the topology has {} ranks per node; expected at most the {} of {}",
                                          topology.ranks_per_node, counted(*host.slots, "slot"), in_quotes(host.name)));
  }
}

/// Gives each topology a label of its own, by which its runs are told from the others'.
void label_topologies(Plan& plan) {
  std::map<std::string, int> uses;
  for (PlanTopology& topology : plan.topologies) {
    if (topology.label.empty()) {
      const int each = topology.ranks_per_node * plan.gpus_per_rank;
      topology.label =
          counted(topology.nodes, "node") + " x " + counted(each, uses_gpus(plan.benchmark) ? "GPU" : "rank");
    }
    if (const int use = ++uses[topology.label]; use > 1) topology.label += text(" ({})", use);
  }
}

void check_case_count(const Plan& plan, const Place& place) {
  std::size_t cases = plan.topologies.size() * plan.tests.size();
  if (cases == 0) throw InputError(place, "the plan has nothing to run; expected a topology and a collective");
  if (plan.kind == Plan::Kind::experiment) cases *= plan.variants.size() * (plan.replicates + 1);
  if (plan.kind == Plan::Kind::scan) {
    const std::size_t hosts = plan.hosts.size();
    cases = hosts + std::min(hosts / 2 * plan.scan.rounds, hosts * (hosts - 1) / 2);
  }
  if (cases > most_plan_cases) {
    throw InputError(place, text("the plan has {} cases, beyond the limit of {}",
                                 with_commas(static_cast<std::int64_t>(cases)), with_commas(most_plan_cases)));
  }
}

}  // namespace

std::string read_plan_text(const std::string& path) { return read_text(path, largest_yaml_file_bytes); }

Plan parse_plan(const std::string& source, const std::string& file, const std::string& base_folder) {
  const Yaml root = parse_yaml(source, file);
  if (const Yaml* format = given(root, "format"); format != nullptr && format->scalar() != "1") {
    throw InputError(format->place, text("the format is {}; this version of Ringside reads plans of format 1",
                                         in_quotes(format->value)));
  }
  Plan plan{.file = file, .name = plan_stem(file)};
  if (root.find("multinode_nccl") != nullptr || root.find("tools") != nullptr) {
    read_multinode_plan(root, base_folder, plan);
  } else {
    read_native_plan(root, base_folder, plan);
  }
  check_case_count(plan, root.place);
  for (const PlanTopology& topology : plan.topologies) check_topology_fits(plan, topology);
  label_topologies(plan);
  return plan;
}

}  // namespace ringside
