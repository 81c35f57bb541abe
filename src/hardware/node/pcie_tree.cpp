// The text of a PCIe tree: ITEM is [COUNT*]KIND[NUMBER][@RATE][(ITEM...)].

#include <algorithm>
#include <array>

#include "core/error.h"
#include "core/text.h"
#include "core/units.h"
#include "hardware/keys.h"
#include "hardware/node/graph.h"

namespace ringside {
namespace {

using DeviceKind = NodeGraph::Kind;
constexpr auto device_nouns = std::to_array<std::string_view>({"cpu", "switch", "card", "gpu", "nic"});

class PcieTreeParser {
 public:
  NodeGraph parse(std::string_view tree) {
    if (const std::string_view rest = read_items(tree, -1, 0); !rest.empty())
      throw InputError(text("a ')' closes nothing at {}", in_quotes(rest)));
    graph_.gpus = in_order(numbered_[0], "GPU");
    graph_.nics = in_order(numbered_[1], "NIC");
    if (graph_.gpus.empty()) throw InputError("expected a tree with a GPU, such as cpu(2*switch(gpu nic))");
    return graph_;
  }

 private:
  using Numbered = std::vector<std::pair<std::int64_t, int>>;  // a number or -1, and the device

  static std::vector<int> in_order(Numbered numbered, const char* noun) {
    std::sort(numbered.begin(), numbered.end());
    std::vector<int> devices;
    for (const auto& [number, device] : numbered) {
      if (numbered.back().first >= 0 && number != std::ssize(devices))
        throw InputError(text("expected no {} to have a number, or all of them, each once from 0 up", noun));
      devices.push_back(device);
    }
    return devices;
  }

  /// Up to a ')' or the end. Gives what is left.
  std::string_view read_items(std::string_view rest, int parent, int depth) {
    if (depth > max_pcie_depth) throw InputError(text("the tree is deeper than the limit of {}", max_pcie_depth));
    for (rest = trim(rest); !rest.empty() && rest.front() != ')'; rest = trim(rest)) {
      std::string_view word = rest.substr(0, rest.find_first_of(" \t\r\n()"));
      const std::string_view after = trim(rest.substr(word.size()));
      std::int64_t count = 1;
      if (const std::size_t star = word.find('*'); star != std::string_view::npos) {
        count = to_integer(word.substr(0, star)).value_or(0);
        if (count < 1) throw InputError(text("expected a count before the '*' of {}", in_quotes(word)));
        word.remove_prefix(star + 1);
      }
      for (; count > 0; --count) rest = read_children(after, add_device(word, parent), depth);
    }
    return rest;
  }

  std::string_view read_children(std::string_view rest, int device, int depth) {
    if (!rest.starts_with('(')) return rest;
    rest = read_items(rest.substr(1), device, depth + 1);
    if (rest.empty()) throw InputError("a '(' is never closed");
    return rest.substr(1);
  }

  int add_device(std::string_view word, int parent) {
    const std::string_view name = word.substr(0, word.find('@'));
    const std::size_t digits = std::min(name.find_first_of("0123456789"), name.size());
    const auto kind = static_cast<DeviceKind>(
        position_among(name.substr(0, digits), {device_nouns.begin(), device_nouns.end()}, "device"));
    const DeviceKind above = parent < 0 ? DeviceKind::cpu : graph_.devices[parent].kind;
    if ((kind == DeviceKind::cpu) != (parent < 0) || above > DeviceKind::card ||
        (above == DeviceKind::card && kind != DeviceKind::nic)) {
      throw InputError(
          text("{} can't stand there: CPUs hold switches, cards, GPUs and NICs, and cards hold NICs", in_quotes(word)));
    }
    const double rate = name.size() < word.size() ? parse_bandwidth(word.substr(name.size() + 1)) : 0;
    if (name.size() < word.size() && !(rate >= 1 && rate <= 1e21))
      throw InputError(text("the rate of {} is out of range", in_quotes(word)));
    const int device = graph_.add(kind, parent, rate);
    if (kind >= DeviceKind::gpu)
      numbered_[kind == DeviceKind::gpu ? 0 : 1].emplace_back(to_integer(name.substr(digits)).value_or(-1), device);
    return device;
  }

  NodeGraph graph_;
  std::array<Numbered, 2> numbered_;
};

void list_in_order(const NodeGraph& graph, int parent, DeviceKind kind, std::vector<int>& found) {
  for (int at = parent + 1; at < std::ssize(graph.devices); ++at) {
    if (graph.devices[at].parent != parent) continue;
    if (graph.devices[at].kind == kind) found.push_back(at);
    list_in_order(graph, at, kind, found);
  }
}

/// `numbered` says whether GPUs, and whether NICs, need their numbers.
std::string children_text(const NodeGraph& graph, int parent, std::array<bool, 2> numbered) {
  std::vector<std::pair<std::string, int>> runs;
  for (int at = parent + 1; at < std::ssize(graph.devices); ++at) {
    const NodeGraph::Device& device = graph.devices[at];
    if (device.parent != parent) continue;
    const bool has_number = device.kind >= DeviceKind::gpu && numbered[device.kind == DeviceKind::gpu ? 0 : 1];
    std::string item =
        has_number ? graph.device_name(at) : std::string(device_nouns.at(static_cast<std::size_t>(device.kind)));
    if (device.bytes_per_second > 0 && device.bytes_per_second != graph.pcie_bytes_per_second)
      item += "@" + value_text(ValueKind::bandwidth, device.bytes_per_second, 6);
    if (const std::string inner = children_text(graph, at, numbered); !inner.empty()) item += "(" + inner + ")";
    if (runs.empty() || runs.back().first != item) runs.emplace_back(item, 0);
    ++runs.back().second;
  }
  std::vector<std::string> items;
  items.reserve(runs.size());
  for (const auto& [item, count] : runs) items.push_back(count > 1 ? text("{}*{}", count, item) : item);
  return join(items, " ");
}

}  // namespace

NodeGraph parse_pcie_tree(std::string_view tree) { return PcieTreeParser().parse(tree); }

std::string pcie_tree_text(const NodeGraph& graph) {
  std::vector<int> gpus;
  std::vector<int> nics;
  list_in_order(graph, -1, DeviceKind::gpu, gpus);
  list_in_order(graph, -1, DeviceKind::nic, nics);
  return children_text(graph, -1, {gpus != graph.gpus, nics != graph.nics});
}

}  // namespace ringside
