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

/// Inside YAML's own brackets and braces, those of a range of hosts need quotes.
Yaml parse_plan_yaml(const std::string& source, const std::string& file) {
  try {
    return parse_yaml(source, file);
  } catch (const InputError& error) {
    const std::vector<std::string_view> lines = split(source, '\n');
    const std::int64_t number = error.place().line;
    const std::string_view line = number > 0 && number <= std::ssize(lines) ? lines[number - 1] : "";
    const std::size_t range = line.find('[', std::min(line.find_first_of("[{"), line.size()) + 1);
    if (range == std::string_view::npos || range + 1 == line.size() || !is_digit(line[range + 1])) throw;
    throw InputError(
        error.place(),
        "not valid YAML: inside a list or a map on one line, a range needs quotes, as in ['gpu[01-16]', login]");
  }
}

void check_topology_fits(const Plan& plan, const PlanTopology& topology) {
  if (plan.hosts.empty()) return;
  const std::size_t nodes = plan.kind == Plan::Kind::scan ? plan.hosts.size() : topology.nodes;
  if (nodes > plan.hosts.size()) {
    throw InputError(topology.place, text("the topology has {} nodes; expected at most the {} listed", nodes,
                                          counted(static_cast<std::int64_t>(plan.hosts.size()), "host")));
  }
  at_place(topology.place, [&] { check_slots(plan, nodes, topology.ranks_per_node); });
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

void check_slots(const Plan& plan, std::size_t nodes, int ranks_per_node) {
  for (std::size_t i = 0; i < nodes && !plan.oversubscribe; ++i) {
    const PlanHost& host = plan.hosts[i];
    if (ranks_per_node <= host.slots.value_or(ranks_per_node)) continue;
    throw InputError(text("there are {} ranks per node; expected at most the {} of {}", ranks_per_node,
                          counted(*host.slots, "slot"), in_quotes(host.name)));
  }
}

Plan parse_plan(const std::string& source, const std::string& file, const std::string& base_folder,
                const std::vector<PlanHost>& hosts) {
  const Yaml root = parse_plan_yaml(source, file);
  if (const Yaml* format = given(root, "format"); format != nullptr && format->scalar() != "1") {
    throw InputError(format->place, text("the format is {}; this version of Ringside reads plans of format 1",
                                         in_quotes(format->value)));
  }
  Plan plan{.file = file, .name = plan_stem(file), .hosts = hosts};
  if (root.find("multinode_nccl") != nullptr || root.find("tools") != nullptr) {
    read_multinode_plan(root, base_folder, plan);
  } else {
    read_native_plan(root, base_folder, plan);
  }
  if (plan.kind != Plan::Kind::staged) check_case_count(plan, root.place);
  for (const PlanTopology& topology : plan.topologies) check_topology_fits(plan, topology);
  label_topologies(plan);
  return plan;
}

}  // namespace ringside
