#include "hardware/node/graph.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <limits>
#include <map>

#include "core/error.h"
#include "core/text.h"
#include "core/units.h"

namespace ringside {
namespace {

constexpr auto cpu_names = std::to_array<std::string_view>(
    {"broadwell", "skylake", "sapphire-rapids", "emerald-rapids", "amd", "arm", "power"});

/// Orders a NIC's GPUs: those under the lowest common device come first.
int distance_between(const NodeGraph& graph, int gpu, int nic) {
  const int common = graph.common_parent(gpu, nic);
  int steps = 0;
  for (int at = nic; at != common; at = graph.devices[at].parent) ++steps;
  return steps;
}

std::vector<int> nearest_gpus(const NodeGraph& graph, int nic) {
  std::vector<int> nearest;
  int least = std::numeric_limits<int>::max();
  for (int gpu = 0; gpu < graph.gpu_count(); ++gpu) {
    const int distance = distance_between(graph, graph.gpus[gpu], nic);
    if (distance < least) nearest.clear();
    least = std::min(least, distance);
    if (distance == least) nearest.push_back(gpu);
  }
  return nearest;
}

void append_copy(NodeGraph& graph, const NodeGraph& more) {
  const int offset = static_cast<int>(graph.devices.size());
  for (const NodeGraph::Device& device : more.devices)
    graph.add(device.kind, device.parent < 0 ? -1 : device.parent + offset, device.bytes_per_second);
  for (const int gpu : more.gpus) graph.gpus.push_back(gpu + offset);
  for (const int nic : more.nics) graph.nics.push_back(nic + offset);
}

/// Without the devices that lead to no GPU or NIC of the lists.
NodeGraph without_idle_devices(const NodeGraph& graph) {
  std::vector<int> numbers(graph.devices.size(), -1);
  for (const std::vector<int>* leaves : {&graph.gpus, &graph.nics}) {
    for (int at : *leaves) {
      for (; at >= 0; at = graph.devices[at].parent) numbers[at] = 0;
    }
  }
  NodeGraph kept = graph;
  kept.devices.clear();
  for (std::size_t at = 0; at < numbers.size(); ++at) {
    const NodeGraph::Device& device = graph.devices[at];
    if (numbers[at] < 0) continue;
    numbers[at] = kept.add(device.kind, device.parent < 0 ? -1 : numbers[device.parent], device.bytes_per_second);
  }
  for (int& gpu : kept.gpus) gpu = numbers[gpu];
  for (int& nic : kept.nics) nic = numbers[nic];
  return kept;
}

}  // namespace

std::string_view name_of(CpuKind cpu) { return cpu_names.at(static_cast<std::size_t>(cpu)); }

CpuKind parse_cpu(std::string_view word) {
  return static_cast<CpuKind>(position_among(word, {cpu_names.begin(), cpu_names.end()}, "CPU"));
}

double NodeGraph::uplink(int device) const {
  const Device& one = devices[device];
  if (one.parent < 0 || devices[one.parent].kind == Kind::card) return std::numeric_limits<double>::infinity();
  if (one.kind == Kind::gpu && c2c_bytes_per_second > 0) return c2c_bytes_per_second;
  return one.bytes_per_second > 0 ? one.bytes_per_second : pcie_bytes_per_second;
}

int NodeGraph::cpu_of(int device) const {
  while (devices[device].parent >= 0) device = devices[device].parent;
  return device;
}

int NodeGraph::common_parent(int a, int b) const {
  while (a != b) {
    int& later = a > b ? a : b;
    later = devices[later].parent;
  }
  return a;
}

std::string NodeGraph::device_name(int device) const {
  constexpr std::array nouns{"cpu", "switch", "card", "gpu", "nic"};
  const Kind kind = devices[device].kind;
  const std::vector<int>& listed = kind == Kind::gpu ? gpus : nics;
  const auto number = kind >= Kind::gpu ? std::find(listed.begin(), listed.end(), device) - listed.begin()
                                        : std::count_if(devices.begin(), devices.begin() + device,
                                                        [&](const Device& other) { return other.kind == kind; });
  return text("{}{}", nouns.at(static_cast<std::size_t>(kind)), number);
}

int NodeGraph::add(Kind kind, int parent, double bytes_per_second) {
  if (devices.size() >= max_node_devices)
    throw InputError(text("a node has more than the limit of {} devices", with_commas(max_node_devices)));
  devices.push_back({kind, parent, bytes_per_second});
  return static_cast<int>(devices.size()) - 1;
}

NodeGraph with_counts(const NodeGraph& graph, int gpus, int nics) {
  NodeGraph sized = graph;
  while (sized.gpu_count() < gpus) append_copy(sized, graph);
  std::vector<int> slots = sized.nics;
  std::erase_if(slots, [&](int nic) { return nearest_gpus(sized, nic).front() >= gpus; });
  if (!slots.empty()) sized.nics = slots;
  sized.gpus.resize(gpus);
  if (sized.nics.empty()) {
    // A job on one node dumps no NICs. Servers have them beside their GPUs, and evenly spread.
    const int places = std::clamp(nics, 1, gpus);
    for (int place = 0; place < places; ++place)
      sized.nics.push_back(sized.add(NodeGraph::Kind::nic, sized.devices[sized.gpus[place * gpus / places]].parent));
  }
  for (std::size_t next = 0; sized.nic_count() < nics; ++next) {
    const NodeGraph::Device like = sized.devices[sized.nics[next]];
    sized.nics.push_back(sized.add(like.kind, like.parent, like.bytes_per_second));
  }
  sized.nics.resize(nics);
  return without_idle_devices(sized);
}

std::vector<int> nic_owners(const NodeGraph& graph) {
  std::map<std::vector<int>, std::size_t> turns;
  std::vector<int> owners;
  for (const int nic : graph.nics) {
    const std::vector<int> nearest = nearest_gpus(graph, nic);
    owners.push_back(nearest[turns[nearest]++ % nearest.size()]);
  }
  return owners;
}

int nics_in_reach(const NodeGraph& graph, int gpus) {
  gpus = std::min(gpus, graph.gpu_count());
  // The switch directly beneath a CPU, or else that CPU.
  const auto branch_of = [&](int device) {
    int below = graph.devices[device].parent;
    for (int at = below; graph.devices[at].parent >= 0; at = graph.devices[at].parent) below = at;
    return graph.devices[below].kind == NodeGraph::Kind::card ? graph.devices[below].parent : below;
  };
  const auto is_near = [&](int nic) {
    return std::any_of(graph.gpus.begin(), graph.gpus.begin() + gpus,
                       [&](int gpu) { return branch_of(gpu) == branch_of(nic); });
  };
  const double filled = gpus * graph.uplink(graph.gpus.front()) * 0.76 / graph.nic_bytes_per_second;
  return static_cast<int>(
      std::min<double>(std::count_if(graph.nics.begin(), graph.nics.end(), is_near), std::ceil(filled)));
}

std::vector<std::vector<int>> nics_of_gpus(const NodeGraph& graph) {
  std::vector<std::vector<int>> nics(graph.gpus.size());
  const std::vector<int> owners = nic_owners(graph);
  for (int nic = 0; nic < graph.nic_count(); ++nic) nics[owners[nic]].push_back(nic);
  std::vector<int> borrowers(graph.nics.size());
  for (int gpu = 0; gpu < graph.gpu_count(); ++gpu) {
    if (!nics[gpu].empty()) continue;
    const auto rank = [&](int nic) {
      return std::pair(borrowers[nic], distance_between(graph, graph.nics[nic], graph.gpus[gpu]));
    };
    int best = 0;
    for (int nic = 1; nic < graph.nic_count(); ++nic) best = rank(nic) < rank(best) ? nic : best;
    ++borrowers[best];
    nics[gpu] = {best};
  }
  return nics;
}

}  // namespace ringside
