// A dump may come from a faulty node, and a machine that copied its faults would let every slow run pass. Missing
// NVLinks are always a fault, and are put back. Slow or idle NICs, narrow PCIe links and a lack of GPUDirect may be how
// the node was built. The machine keeps those, with a doubt that stands until the user settles it.

#include "formats/machine/dump_faults.h"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <set>

#include "core/text.h"
#include "core/units.h"
#include "hardware/keys.h"

namespace ringside {
namespace {

/// Of a NIC's rate. PCIe's headers leave less than its own, so a link that is no faster holds the NIC back.
constexpr double least_pcie_share = 0.9;

bool restore_switch_links(NodeDump& dump, const GpuModel& gpu, bool named) {
  const double best = *std::ranges::max_element(dump.switch_links);
  bool missing = *std::ranges::min_element(dump.switch_links) < best;
  std::ranges::fill(dump.switch_links, best);
  if (named && gpu.links > 0 && link_count(dump, gpu, best) < 0.9 * gpu.links) {
    dump.links_are_rates = false;
    std::ranges::fill(dump.switch_links, gpu.links);
    missing = true;
  }
  return missing;
}

/// A board on which most pairs have the same links is a full mesh. A GPU without any doesn't count against that.
bool restore_mesh_links(NodeDump& dump) {
  const int gpus = dump.graph.gpu_count();
  const auto between = [&](int a, int b) {
    return std::max(dump.direct_links[a * gpus + b], dump.direct_links[b * gpus + a]);
  };
  std::vector<bool> linked(gpus);
  for (int at = 0; at < gpus * gpus; ++at) linked[at / gpus] = linked[at / gpus] || between(at / gpus, at % gpus) > 0;
  const double best = *std::ranges::max_element(dump.direct_links);
  int pairs = 0;
  int full = 0;
  for (int a = 0; a < gpus; ++a) {
    for (int b = 0; b < a; ++b) {
      pairs += linked[a] && linked[b] ? 1 : 0;
      full += best > 0 && between(a, b) == best ? 1 : 0;
    }
  }
  if (gpus < 4 || full < 3 || 2 * full <= pairs || full == gpus * (gpus - 1) / 2) return false;
  for (int at = 0; at < gpus * gpus; ++at) dump.direct_links[at] = at / gpus == at % gpus ? 0 : best;
  return true;
}

class DoubtFinder {
 public:
  DoubtFinder(const ClusterDumps& dumps, const GpuModel& gpu, const MachineSpec& machine)
      : node_(dumps.node),
        facts_(dumps.facts),
        listed_(listed_nics(dumps.facts)),
        machine_(machine),
        gpu_(gpu),
        cards_(gpu.board == "pcie"),
        nic_rate_(parse_bandwidth(value_of_key("nic_bandwidth"))) {}

  std::vector<MachineDoubt> find() {
    find_lesser_nics();
    find_slow_network();
    if (node_) find_narrow_links(*node_);
    if (node_ && cards_) find_missing_bridges(*node_);
    const Setting* gpudirect = machine_.find("pcie.gpudirect");
    if (gpudirect != nullptr && gpudirect->value == "false" && !gpu_.geforce && value_of_key("stack") != "sockets")
      add("GPUDirect RDMA is off", "gpudirect", "false");
    if (gpudirect == nullptr && node_ && !node_->nics.empty() && hides_pcie_switches(*node_) &&
        value_of_key("stack") != "sockets" && machine_.find("nccl.net_gdr_level") == nullptr) {
      add("there is no PCIe switch, as in a virtual machine without its cloud's NCCL_TOPO_FILE, and so no GPUDirect "
          "RDMA",
          "gpudirect", "false");
    }
    return std::move(doubts_);
  }

 private:
  std::string value_of_key(const std::string& key) const { return machine_.find(path_of(machine_, key))->value; }
  double gigabits() const { return nic_rate_ * 8 / 1e9; }
  void add(const std::string& what, const std::string& key, const std::string& value, bool across_nodes = true) {
    doubts_.push_back(
        {text("In the machine's dumps {}, which may be a fault.", what),
         text("If the nodes were built so, confirm it with --set {}={}. Otherwise dump a healthy node.", key, value),
         key, across_nodes});
  }

  /// The adapters that the job might have used, with their rates.
  std::map<std::string, double> candidates() const {
    std::map<std::string, double> rates;
    const bool on_infiniband = value_of_key("stack") == "infiniband";
    const std::vector<bool> near = node_ ? nics_near_gpus(node_->graph) : std::vector<bool>();
    if (std::ranges::find(near, true) == near.end()) {
      for (const auto& [name, nic] : listed_) {
        if (nic.infiniband || !on_infiniband) rates[name] = nic.gigabits;
      }
    }
    for (std::size_t at = 0; at < near.size(); ++at) {
      const NodeDump::Nic& nic = node_->nics[at];
      const std::string name = nic.name.empty() ? text("NIC {}", at) : nic.name;
      if (near[at] && nic.gigabits > 0) rates[name] = nic.gigabits;
      if (near[at] && listed_.contains(name)) rates[name] = listed_.at(name).gigabits;
    }
    return rates;
  }

  void find_lesser_nics() {
    std::vector<std::string> lesser;
    int sound = 0;
    for (const auto& [name, rate] : candidates()) {
      if (rate >= gigabits()) {
        ++sound;
      } else {
        lesser.push_back(rate == 0 ? name + " is down" : text("{} has only {:g} Gb/s", name, rate));
      }
    }
    // A log's graph is that of one host, and others may list more ports.
    std::set<std::size_t> port_counts;
    for (const Fact* list : facts_about(facts_, Topic::nics, "IB"))
      port_counts.insert(split_blanks(list->value).size());
    if (node_ && port_counts.size() > 1 && node_->nics.size() < *port_counts.rbegin())
      lesser.push_back(
          text("one host has {}, and another {}", counted(std::ssize(node_->nics), "port"), *port_counts.rbegin()));
    const int gpus = gpus_per_node_of(machine_);
    // A NIC that fell off the bus is in no list.
    const std::int64_t nics = to_integer(value_of_key("nics")).value_or(1);
    if (lesser.empty() && !cards_ && nics < gpus && gpus % nics != 0 && (sound > 0 || (node_ && !node_->nics.empty())))
      lesser.push_back(text("{} GPUs have {} NICs", gpus, nics));
    if (!lesser.empty() && sound < gpus) add(some_of(lesser), "nics", value_of_key("nics"));
  }

  void find_slow_network() {
    constexpr double least_gigabits_with_nvlink = 100;
    const bool one_lane = std::ranges::any_of(
        listed_, [&](const auto& nic) { return nic.second.one_lane && nic.second.gigabits == gigabits(); });
    if (one_lane || (!cards_ && gigabits() < least_gigabits_with_nvlink)) {
      add(text("the NICs have only {:g} Gb/s{}", gigabits(), one_lane ? ", on one lane" : ""), "nic_bandwidth",
          value_of_key("nic_bandwidth"));
    }
  }

  void find_narrow_links(const NodeDump& dump) {
    const NodeGraph& graph = dump.graph;
    std::vector<std::string> narrow;
    const auto weigh = [&](const std::string& name, int device, double least) {
      const double rate = graph.devices[device].bytes_per_second;
      if (rate > 0 && rate < least) narrow.push_back(text("{} ({})", name, format_bandwidth(rate)));
    };
    double widest = 0;
    for (const int gpu : graph.gpus) widest = std::max(widest, graph.devices[gpu].bytes_per_second);
    // Half the lanes, or a slot of the generation before, are common.
    constexpr double least_share_of_own_link = 0.45;
    widest = std::max(widest, least_share_of_own_link * gpu_.pcie_bytes_per_second);
    const double for_nic = least_pcie_share * nic_rate_;
    for (int gpu = 0; gpu < graph.gpu_count() && graph.c2c_bytes_per_second == 0; ++gpu)
      weigh(text("GPU {}", gpu), graph.gpus[gpu], cards_ ? widest : std::max(widest, for_nic));
    const bool inside = cards_ && !narrow.empty();
    for (int nic = 0; nic < graph.nic_count(); ++nic) {
      const int port = graph.nics[nic];
      const int above = graph.devices[port].parent;
      if (dump.nics[nic].gigabits > 0 && dump.nics[nic].gigabits < gigabits()) continue;
      weigh(dump.nics[nic].name.empty() ? text("NIC {}", nic) : dump.nics[nic].name,
            graph.devices[above].kind == NodeGraph::Kind::card ? above : port, for_nic);
    }
    if (!narrow.empty())
      add("the PCIe link is narrow for " + some_of(narrow), "pcie_bandwidth", value_of_key("pcie_bandwidth"), !inside);
  }

  /// A pair of cards takes several bridges, and works with fewer.
  void find_missing_bridges(const NodeDump& dump) {
    const int gpus = dump.graph.gpu_count();
    for (int gpu = 0; gpu < gpus && dump.shows_nvlinks; ++gpu) {
      double links = 0;
      for (int other = 0; other < gpus; ++other) links += link_count(dump, gpu_, dump.direct_links[gpu * gpus + other]);
      if (links == 0 || links >= 0.9 * gpu_.links || gpu_.sm == 0) continue;
      return add(text("GPU {} has {:g} of its {:g} NVLinks", gpu, links, gpu_.links), "nvlink_bandwidth",
                 value_of_key("nvlink_bandwidth"), false);
    }
  }

  const std::optional<NodeDump>& node_;
  const std::vector<Fact>& facts_;
  std::map<std::string, ListedNic> listed_;
  const MachineSpec& machine_;
  const GpuModel& gpu_;
  bool cards_;
  double nic_rate_;
  std::vector<MachineDoubt> doubts_;
};

}  // namespace

std::map<std::string, ListedNic> listed_nics(const std::vector<Fact>& facts) {
  std::map<std::string, ListedNic> nics;
  for (const Fact* speed : facts_about(facts, Topic::nic_speed)) {
    if (const double megabits = to_number(speed->value).value_or(0); megabits >= 1)
      nics[speed->subject].gigabits = megabits / 1000;
  }
  for (const Fact* port : facts_about(facts, Topic::port)) {
    const std::vector<std::string_view> words = split_blanks(port->value);
    ListedNic& nic = nics[port->subject.substr(0, port->subject.find(':'))];
    nic.infiniband = nic.infiniband || (words.size() > 2 && words[2] == "InfiniBand");
    const double gigabits = words.size() > 1 && words[0] == "active" ? to_number(words[1]).value_or(0) : 0;
    if (gigabits > nic.gigabits) nic = {gigabits, nic.infiniband, words.back() == "1X"};
  }
  return nics;
}

std::vector<bool> nics_near_gpus(const NodeGraph& graph) {
  std::vector<bool> near;
  near.reserve(graph.nics.size());
  for (const int nic : graph.nics) {
    near.push_back(std::ranges::any_of(graph.gpus, [&](int gpu) {
      const int common = graph.common_parent(gpu, nic);
      return common >= 0 && graph.devices[common].kind != NodeGraph::Kind::cpu;
    }));
  }
  return near;
}

int gpus_per_node_of(const MachineSpec& machine) {
  return Section(machine, "host").count("per_node", Section(machine, "levels.node").count("size", 1));
}

bool has_pcie_switches(const NodeGraph& graph) {
  return std::ranges::any_of(graph.devices,
                             [](const NodeGraph::Device& one) { return one.kind == NodeGraph::Kind::pcie_switch; });
}

bool hides_pcie_switches(const NodeDump& dump) {
  constexpr int most_gpus_with_grace = 4;
  return dump.graph.gpu_count() > most_gpus_with_grace &&
         std::reduce(dump.switch_links.begin(), dump.switch_links.end()) > 0 && !has_pcie_switches(dump.graph);
}

double link_count(const NodeDump& dump, const GpuModel& gpu, double figure) {
  if (!dump.links_are_rates || figure == 0) return figure;
  // NCCL counts on about 0.8 of an NVLink, and RCCL on less of an xGMI link.
  const double counted_share = gpu.sm == 0 ? 0.7 : 0.81;
  return std::clamp(std::round(figure * 1e9 / (counted_share * gpu.rate_of_link())), 1.0, 100.0);
}

bool restore_nvlinks(NodeDump& dump, const GpuModel& gpu, bool named) {
  const auto any = [](const std::vector<double>& links) { return std::reduce(links.begin(), links.end()) > 0; };
  const bool none_left = named && gpu.board == "nvswitch" && dump.graph.gpu_count() > 1 && !any(dump.direct_links);
  if (any(dump.switch_links) || none_left) return restore_switch_links(dump, gpu, named);
  return gpu.board != "pcie" && restore_mesh_links(dump);
}

std::vector<MachineDoubt> doubts_about(const ClusterDumps& dumps, const GpuModel& gpu, const MachineSpec& machine) {
  return DoubtFinder(dumps, gpu, machine).find();
}

}  // namespace ringside
