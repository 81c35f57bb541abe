#include "hardware/node/read_node.h"

#include <algorithm>

#include "core/text.h"
#include "core/units.h"
#include "hardware/keys.h"
#include "hardware/wiring.h"

namespace ringside {
namespace {

/// "0-1", or "0-1 x2" for two links. GPUs that the node lacks are skipped, so that a list serves smaller nodes too.
void add_listed_nvlinks(const Section& keys, NodeGraph& graph) {
  const std::vector<std::string> links = keys.list("links");
  if (links.empty()) return;
  const double rate = keys.required("link_bandwidth");
  const int gpus = graph.gpu_count();
  graph.nvlinks.resize(gpus * gpus);
  for (const std::string& link : links) {
    const std::vector<std::string_view> words = split(link, 'x');
    const std::vector<std::string_view> ends = split(words[0], '-');
    const std::int64_t from = to_integer(ends.front()).value_or(-1);
    const std::int64_t to = to_integer(ends.back()).value_or(-1);
    const double count = words.size() == 1 ? 1 : to_number(words[1]).value_or(0);
    if (words.size() > 2 || ends.size() != 2 || from < 0 || to < 0 || from == to || !(count >= 0.01 && count <= 100))
      keys.refuse("links", text("{} is not a link such as 0-1, or 0-1 x2 for two", in_quotes(link)));
    if (std::max(from, to) >= gpus) continue;
    graph.nvlinks[from * gpus + to] = graph.nvlinks[to * gpus + from] += count * rate;
  }
}

void add_nvlinks(const Section& keys, const Level& level, NodeGraph& graph) {
  if (level.nics > 0) return;
  if (level.kind == LevelKind::pcie) return add_listed_nvlinks(keys, graph);
  const double rate = keys.value("bandwidth").value_or(0) * keys.value("efficiency").value_or(1);
  if (topology_entry(level.kind).switched) {
    graph.nvswitch_bytes_per_second = rate;
    return;
  }
  const int gpus = graph.gpu_count();
  graph.nvlinks.assign(gpus * gpus, rate);
  for (int gpu = 0; gpu < gpus; ++gpu) graph.nvlinks[gpu * gpus + gpu] = 0;
}

/// A board of NVLink GPUs comes with the PCIe that its NICs need, unless the file itself says what it has.
double pcie_rate(const MachineSpec& spec, const Shape& shape, const NodeGraph& graph, GpuGeneration generation) {
  const Level& inner = shape.levels.front();
  if (inner.kind == LevelKind::pcie) return Section(spec, "levels." + inner.name).required("bandwidth");
  const double usual = pcie3_bytes_per_second * (generation == GpuGeneration::volta    ? 1
                                                 : generation == GpuGeneration::ampere ? 2
                                                                                       : 4);
  double rate = Section(spec, "pcie").value("bandwidth").value_or(usual);
  if (const Setting* given = spec.resolve("pcie.bandwidth"); given != nullptr && !given->is_inherited()) return rate;
  const auto nics = graph.c2c_bytes_per_second > 0 ? 1 : divided_up(graph.nic_count(), graph.gpu_count());
  while (rate * pcie_payload_share < nics * graph.nic_bytes_per_second) rate *= 2;
  return rate;
}

}  // namespace

std::optional<NodeGraph> read_node(const MachineSpec& spec, const Shape& shape, const NcclLibrary& library) {
  const Section keys(spec, "pcie");
  const Level& inner = shape.levels.front();
  const int gpus = shape.hosts_per_node;
  if (gpus > max_node_gpus || inner.hosts_per_unit() % gpus != 0) return std::nullopt;
  NodeGraph graph;
  try {
    graph = with_counts(parse_pcie_tree(keys.word("tree", text("cpu({}*switch(gpu nic))", gpus))), gpus,
                        shape.nics_per_node);
  } catch (const InputError& error) {
    keys.refuse("tree", error.what());
  }
  graph.cpu = at_place(keys.place("cpu"), [&] { return parse_cpu(keys.word("cpu", "skylake")); });
  if (Section(spec, "nccl").has("amd_cpu") && library.amd_cpu != (graph.cpu == CpuKind::amd))
    graph.cpu = library.amd_cpu ? CpuKind::amd : CpuKind::skylake;
  graph.c2c_bytes_per_second = keys.value("c2c_bandwidth").value_or(0);
  graph.p2p = keys.flag("p2p", true);
  graph.gpudirect = keys.flag("gpudirect", true);
  for (const Level& level : shape.levels) {
    const Section own(spec, "levels." + level.name);
    if (level.nics > 0) graph.nic_bytes_per_second = own.required("bandwidth") * own.value("efficiency").value_or(1);
  }
  add_nvlinks(Section(spec, "levels." + inner.name), inner, graph);
  graph.pcie_bytes_per_second = pcie_rate(spec, shape, graph, library.generation);
  return graph;
}

}  // namespace ringside
