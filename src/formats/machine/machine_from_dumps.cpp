// Starts from the built-in machine that is usual for the GPU, and replaces what the dumps know better.

#include <algorithm>
#include <cmath>
#include <filesystem>
#include <map>
#include <set>

#include "core/text.h"
#include "core/units.h"
#include "formats/machine/catalogue.h"
#include "formats/machine/dump_faults.h"
#include "formats/machine/dumps.h"
#include "formats/machine/load.h"
#include "formats/machine/logged_settings.h"
#include "hardware/keys.h"

namespace ringside {
namespace {

std::string rate_text(double bytes_per_second) { return value_text(ValueKind::bandwidth, bytes_per_second, 6); }

/// Of several rates, the one that carries the most in all. NICs of other rates serve storage or management.
double main_rate_among(const std::vector<double>& rates) {
  std::map<double, double> totals;
  for (const double rate : rates) totals[rate] += rate;
  const auto best =
      std::max_element(totals.rbegin(), totals.rend(), [](auto& a, auto& b) { return a.second < b.second; });
  return best == totals.rend() ? 0 : best->first;
}

bool has_grace_cpu(const NodeDump& dump) { return dump.graph.c2c_bytes_per_second > 0 && dump.cpu == CpuKind::arm; }

/// The catalogue's name for the GPU that has such links.
const char* gpu_with_links_of(const NodeDump& dump) {
  const int gpus = dump.graph.gpu_count();
  if (!dump.shows_nvlinks) return "card";
  double links = *std::ranges::max_element(dump.switch_links);
  for (int other = 0; other < gpus; ++other) links += dump.direct_links[other];
  if (dump.links_are_rates) links /= 20;
  if (has_grace_cpu(dump)) return links > 30 ? "gb200" : "gh200";
  return links == 0    ? "card"
         : links > 30  ? "b200"
         : links >= 18 ? "h100"
         : links >= 12 ? "a100"
         : links >= 8  ? "h800"
                       : "v100";
}

class MachineDescriber {
 public:
  MachineDescriber(const ClusterDumps& dumps, const std::string& gpu)
      : dumps_(dumps), node_(dumps.node), listed_(listed_nics(dumps.facts)) {
    notes_ = dumps.notes;
    choose_gpu(gpu);
  }

  MachineSpec describe(const std::string& given_stack) {
    const std::string stack = gpu_->usual_on.contains(given_stack) ? given_stack : find_stack();
    const auto on_stack = gpu_->usual_on.find(stack);
    const std::string usual = on_stack != gpu_->usual_on.end() ? on_stack->second : gpu_->usual;
    usual_ = load_machine_spec(usual);
    on_cloud_ = on_stack != gpu_->usual_on.end() && stack != "slingshot";
    spec_ = node_ ? MachineSpec{.catalogue = builtin_catalogue} : usual_;
    spec_.file = dumps_.name;
    const std::filesystem::path path = std::filesystem::path(dumps_.name + "/").lexically_normal().parent_path();
    set("name", path.stem().empty() || path.stem().string().starts_with('.') ? "cluster" : path.stem().string());
    set("description", "made from " + dumps_.name);
    set("gpu", gpu_->name);
    if (!gpu_->memories.empty()) set("host.model", model_with_memory());
    if (node_) {
      describe_node(*node_);
    } else {
      assume(text("the inside of a node is that of {}", usual),
             "NCCL's topology XML or nvidia-smi topo -m would show it");
      if (dumps_.ranks_per_node > Section(spec_, "levels.node").count("size", most_ranks))
        set("gpus", std::to_string(dumps_.ranks_per_node));
      describe_listed_nics();
    }
    if (stack.empty()) assume(text("the network stack is {}", spec_.find("stack")->value), "--set stack= changes it");
    if (!stack.empty()) set("stack", stack);
    if (stack == "efa" && given_stack.empty() && stack_in(dumps_.facts).empty() &&
        spec_.find("nccl.network_proto") != nullptr) {
      // Only the names of the devices suggest the plugin, and nothing shows what it sets.
      set("nccl.network_proto", "");
      assume("the plugin allows every protocol", "on GPUs before Hopper, AWS's often needs --set NCCL_PROTO=Simple");
    }
    describe_library();
    describe_fabric();
    for (Setting& setting : spec_.settings)
      setting.overridden = setting.overridden && !setting.path.starts_with("nccl.");
    spec_.notes = std::move(notes_);
    spec_.doubts = doubts_about(dumps_, *gpu_, spec_);
    return std::move(spec_);
  }

 private:
  void set(const std::string& key, const std::string& value) {
    if (const Setting* known = spec_.find(path_of(spec_, key)); known != nullptr && known->value == value) return;
    apply(spec_, {key, value});
    Setting& setting = *spec_.find(path_of(spec_, key));
    setting.source.clear();
    setting.place = {dumps_.name};
  }
  void assume(const std::string& what, const char* remedy) {
    notes_.push_back(text("Assumed that {}; {}.", what, remedy));
  }

  void choose_gpu(const std::string& given) {
    gpu_ = given.empty() ? gpu_named(dumps_.gpu) : find_gpu(given);
    const auto lists = [](const std::vector<std::string>& words, const std::string& word) {
      return std::count(words.begin(), words.end(), word) > 0;
    };
    for (const GpuModel& model : gpu_models()) {
      if (gpu_ == nullptr && node_ && lists(model.ids, node_->gpu_id)) gpu_ = &model;
    }
    gpu_is_named_ = gpu_ != nullptr;
    if (gpu_is_named_) return;
    const bool grace = node_ && has_grace_cpu(*node_);
    for (const GpuModel& model : gpu_models()) {
      if (node_ && (grace ? model.grace && std::to_string(model.sm) == node_->gpu_kind
                          : lists(model.stands_for, node_->gpu_kind)))
        gpu_ = &model;
    }
    const bool amd = dumps_.rccl || (node_ && node_->gpu_kind.starts_with("gfx"));
    if (gpu_ == nullptr && node_) gpu_ = find_gpu(amd ? "radeon" : gpu_with_links_of(*node_));
    if (gpu_ == nullptr) gpu_ = find_gpu(!dumps_.gpu.empty() ? "card" : amd ? "mi300x" : "h100");
    assume(gpu_->name == "card" ? "the GPUs are ordinary PCIe cards" : text("the GPU is {}", gpu_->name),
           "--set gpu= changes it, and nvidia-smi -L would name it");
  }

  /// "A100-40GB", or only "A100" if neither the GPU's name nor its PCI device number tells the size.
  std::string model_with_memory() const {
    const auto shows = [&](const std::string& sign) {
      return lower(dumps_.gpu).find(lower(sign)) != std::string::npos || (node_ && node_->gpu_id == sign);
    };
    for (const auto& [size, signs] : gpu_->memories) {
      if (shows(size) || std::any_of(signs.begin(), signs.end(), shows)) return text("{}-{}", gpu_->model, size);
    }
    return gpu_->model;
  }

  std::string find_stack() const {
    if (std::string stack = stack_in(dumps_.facts); !stack.empty() || !node_) return stack;
    constexpr std::pair<std::string_view, const char*> drivers[] = {
        {"cxi", "slingshot"}, {"rdmap", "efa"}, {"efa", "efa"}, {"ionic", "roce"}, {"bnxt", "roce"}, {"roce", "roce"}};
    bool only_interfaces = !node_->nics.empty();
    for (const NodeDump::Nic& nic : node_->nics) {
      for (const auto& [prefix, stack] : drivers) {
        if (nic.name.starts_with(prefix)) return stack;
      }
      only_interfaces = only_interfaces && (nic.name.starts_with("eth") || nic.name.starts_with("en"));
    }
    return only_interfaces ? "sockets" : "";
  }

  void describe_node(NodeDump dump) {
    NodeGraph& graph = dump.graph;
    if (dump.shows_nvlinks) describe_nvlinks(dump);
    if (!dump.shows_nvlinks)
      assume(text("the GPUs are joined by {}", board_named(gpu_->board).inside), "--set board= changes it");
    if (spec_.find("host.per_node") == nullptr) set("gpus", std::to_string(graph.gpu_count()));
    if (to_integer(dump.gpu_kind) > 0 && to_integer(dump.gpu_kind) < 1000 && gpu_->sm > 0)
      set("nccl.sm", dump.gpu_kind);
    describe_nics(dump);

    std::vector<double> rates;
    rates.reserve(graph.gpus.size());
    for (const int gpu : graph.gpus) rates.push_back(graph.devices[gpu].bytes_per_second);
    graph.pcie_bytes_per_second = main_rate_among(rates);
    if (graph.pcie_bytes_per_second > 0) {
      // Given, even where it is the GPU's usual rate, so that it isn't raised to suit the NICs.
      apply(spec_, {"pcie_bandwidth", rate_text(graph.pcie_bytes_per_second)});
      spec_.find("constants.pcie_bandwidth")->source.clear();
    } else {
      assume(text("PCIe links carry {}", spec_.find("constants.pcie_bandwidth")->value),
             "--set pcie_bandwidth= changes it");
    }
    separate_nics_that_would_share(graph);
    // Without NICs, NVSwitch hides the PCIe switches that such a board always has. The default tree is nearer the
    // truth.
    if (!graph.nics.empty() || spec_.find("board")->value != "nvswitch" || has_pcie_switches(graph))
      set("pcie.tree", pcie_tree_text(with_counts(graph, graph.gpu_count(), graph.nic_count())));
    if (gpu_->grace) dump.cpu = dump.cpu.value_or(CpuKind::arm);
    if (dump.cpu) set("pcie.cpu", std::string(name_of(*dump.cpu)));
    if (!dump.cpu) assume("the CPUs are Intel's, of the Skylake generation", "--set cpu= changes it");
    if (graph.c2c_bytes_per_second >= 1) set("pcie.c2c_bandwidth", rate_text(graph.c2c_bytes_per_second));
    const auto lacks_gpudirect = [](const NodeDump::Nic& nic) { return nic.gpudirect == false; };
    if (dump.gpu_gpudirect == false ||
        (!dump.nics.empty() && std::all_of(dump.nics.begin(), dump.nics.end(), lacks_gpudirect)))
      set("pcie.gpudirect", "false");
    if (spec_.find("board")->value == "pcie" && !gpu_->geforce && graph.gpu_count() > 1)
      assume("the driver allows peer-to-peer access", "--set p2p=false says that it doesn't");
  }

  /// The matrix shows two NICs on a small switch as it shows two ports of a card. Where a card's one link would be too
  /// slow for them, they are taken to have a link each.
  void separate_nics_that_would_share(NodeGraph& graph) {
    const auto rate_of = [&](const char* path) { return parse_bandwidth(spec_.find(path)->value); };
    std::map<int, std::vector<int>> by_switch;
    for (const int nic : graph.nics) by_switch[graph.devices[nic].parent].push_back(nic);
    bool separated = false;
    for (const auto& [number, nics] : by_switch) {
      const NodeGraph::Device& shared = graph.devices[number];
      const auto is_beneath = [&, at = number](int gpu) { return graph.common_parent(gpu, nics.front()) == at; };
      if (shared.kind != NodeGraph::Kind::pcie_switch || shared.bytes_per_second > 0 || nics.size() < 2 ||
          graph.devices[shared.parent].kind != NodeGraph::Kind::pcie_switch ||
          std::ranges::any_of(graph.gpus, is_beneath) ||
          static_cast<double>(nics.size()) * rate_of("constants.nic_bandwidth") <= rate_of("constants.pcie_bandwidth"))
        continue;
      for (const int nic : nics) graph.devices[nic].parent = shared.parent;
      separated = true;
    }
    if (separated) assume("NICs that are PIX apart have a PCIe link each", "NCCL's topology XML would show it");
  }

  void describe_nvlinks(NodeDump& dump) {
    if (restore_nvlinks(dump, *gpu_, gpu_is_named_))
      notes_.emplace_back("Some GPUs lack NVLinks, which is a fault; the machine has the full number.");
    const auto count_of = [&](double figure) { return link_count(dump, *gpu_, figure); };
    const auto set_rate = [&](const char* board, double links) {
      set("board", board);
      const char* name = board == std::string_view("xgmi") ? "xgmi_bandwidth" : "nvlink_bandwidth";
      if (spec_.find(text("constants.{}", name)) == nullptr)
        spec_.settings.push_back({.path = text("constants.{}", name)});
      set(name, rate_text(links * gpu_->rate_of_link()));
    };
    if (dump.switch_links.front() > 0)
      return set_rate(gpu_->board == "rack" ? "rack" : "nvswitch", count_of(dump.switch_links.front()));
    const int gpus = dump.graph.gpu_count();
    std::vector<std::string> links;
    std::set<double> counts;
    for (int from = 0; from < gpus; ++from) {
      for (int to = from + 1; to < gpus; ++to) {
        const double count = std::min(
            100.0, count_of(std::max(dump.direct_links[from * gpus + to], dump.direct_links[to * gpus + from])));
        counts.insert(count < 0.01 ? 0 : count);
        if (count >= 0.01) links.push_back(count == 1 ? text("{}-{}", from, to) : text("{}-{} x{:g}", from, to, count));
      }
    }
    if (links.empty()) return set("board", "pcie");
    if (counts.size() == 1) return set_rate(gpu_->sm == 0 ? "xgmi" : "quad", *counts.begin());
    set_rate("bridged", 1);
    set("levels.node.links", join(links, ", "));
  }

  /// Leaves the dump with the NICs that carry the job's data.
  void describe_nics(NodeDump& dump) {
    NodeGraph& graph = dump.graph;
    std::vector<double> rates;
    rates.reserve(dump.nics.size());
    for (const NodeDump::Nic& nic : dump.nics)
      rates.push_back(nic.gigabits > 0 || !listed_.contains(nic.name) ? nic.gigabits : listed_.at(nic.name).gigabits);
    const std::vector<bool> near = nics_near_gpus(graph);
    const bool some_near = std::count(near.begin(), near.end(), true) > 0;
    for (int nic = 0; nic < graph.nic_count(); ++nic) rates[nic] = some_near && !near[nic] ? -1 : rates[nic];
    const double gigabits = std::max(0.0, main_rate_among(rates));
    constexpr int max_nics = 256;
    std::vector<std::string> left_out;
    for (int nic = graph.nic_count() - 1; nic >= 0; --nic) {
      if (rates[nic] == gigabits && nic < max_nics) continue;
      const std::string reason = rates[nic] < 0    ? "far from the GPUs"
                                 : rates[nic] == 0 ? "down, or of unknown rate"
                                                   : text("{:g} Gb/s", rates[nic]);
      left_out.insert(left_out.begin(),
                      text("{} ({})", dump.nics[nic].name.empty() ? text("NIC {}", nic) : dump.nics[nic].name, reason));
      graph.nics.erase(graph.nics.begin() + nic);
      dump.nics.erase(dump.nics.begin() + nic);
    }
    if (!left_out.empty()) notes_.push_back(text("Left out {}.", some_of(left_out)));
    if (graph.nics.empty()) {
      assume("the NICs sit beside the GPUs", "a dump from a job on two nodes would show them");
      return describe_listed_nics();
    }
    set("nics", std::to_string(graph.nic_count()));
    // A listing that knows none of these NICs may still give their rate, under other names.
    const bool listed =
        std::ranges::any_of(dump.nics, [&](const NodeDump::Nic& nic) { return listed_.contains(nic.name); });
    describe_nic_rate(gigabits > 0 || listed ? gigabits : main_rate_among(listed_rates()));
    if (const double latency = dump.nics.front().latency_seconds; latency > 0)
      set("nccl.reported_latency", value_text(ValueKind::seconds, latency, 6));
  }

  std::vector<double> listed_rates() const {
    std::vector<double> rates;
    for (const auto& [name, nic] : listed_) {
      if (name.find('+') == std::string::npos && nic.gigabits > 0) rates.push_back(nic.gigabits);
    }
    return rates;
  }

  void describe_nic_rate(double gigabits) {
    if (gigabits > 0) return set("nic_bandwidth", text("{:g}Gb/s", gigabits));
    if (node_ && gpu_->sm > 0 && gpu_->sm < 90 && spec_.find("nic")->value == "connectx-7")
      set("nic", gpu_->sm < 80 ? "connectx-5" : "connectx-6");
    const auto rate_in = [](const MachineSpec& spec) {
      return parse_bandwidth(spec.find("constants.nic_bandwidth")->value);
    };
    if (on_cloud_ || rate_in(usual_) > rate_in(spec_)) set("nic", usual_.find("nic")->value);
    assume(text("a NIC has {}", spec_.find("constants.nic_bandwidth")->value),
           "--set nic_bandwidth= changes it, and ibstat would show it");
  }

  void describe_listed_nics() {
    const std::vector<double> rates = listed_rates();
    std::size_t count = std::count(rates.begin(), rates.end(), main_rate_among(rates));
    for (const Fact* list : facts_about(dumps_.facts, Topic::nics, "IB"))
      count = rates.empty() ? std::max(count, split_blanks(list->value).size()) : count;
    // Listings don't say which ports serve storage. Rails come in multiples of the GPUs.
    const auto gpus = static_cast<std::size_t>(gpus_per_node_of(usual_));
    if (count > gpus && count % gpus != 0) {
      assume(text("{} of the {} NICs serve storage", count % gpus, count), "--set nics= changes it");
      count -= count % gpus;
    }
    if (count > 0) set("nics", std::to_string(std::min<std::size_t>(count, 256)));
    if (count == 0 && on_cloud_) set("nics", usual_.find("constants.nics")->value);
    if (count == 0)
      assume("a node has " + counted(to_integer(spec_.find("constants.nics")->value).value_or(0), "NIC"),
             "--set nics= changes it, and ibstat would show them");
    describe_nic_rate(main_rate_among(rates));
  }

  void describe_library() {
    for (const Override& change : launch_settings_in(dumps_.facts)) {
      // How one benchmark was launched is no part of the machine.
      if (change.key != "nccl.gpus_per_thread") set(change.key, change.value);
    }
    if (spec_.find("nccl.version") == nullptr)
      assume("NCCL follows the rules of 2.27", "--set nccl.version= changes it");
  }

  void describe_fabric() {
    if (!dumps_.leaves.empty()) set("hosts", join(dumps_.leaves, " "));
    if (dumps_.blocks && spec_.find("levels.rack.size") != nullptr) set("blocks", "true");
    assume("the fabric doesn't block", "--set oversubscription= changes it");
  }

  const ClusterDumps& dumps_;
  const std::optional<NodeDump>& node_;
  std::map<std::string, ListedNic> listed_;
  const GpuModel* gpu_ = nullptr;
  bool gpu_is_named_ = false;
  MachineSpec usual_;
  bool on_cloud_ = false;  // the network stack tells whose node this is
  MachineSpec spec_;
  std::vector<std::string> notes_;
};

}  // namespace

MachineSpec machine_from(const ClusterDumps& dumps, const std::string& gpu, const std::string& stack) {
  return at_place({dumps.name}, [&] { return MachineDescriber(dumps, gpu).describe(stack); });
}

}  // namespace ringside
