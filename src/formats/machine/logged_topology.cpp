// With NCCL_DEBUG_SUBSYS=GRAPH each rank prints its node as an indented tree, between "=== System" and a rule:
//
//   CPU/0-0 (1/1/2)
//   + PCI[24.0] - GPU/0-17000 (0)
//                 + NVL[240.0] - GPU/0-65000
//
// The paths from each GPU follow. They name the direct links again, which matters where repeated lines were dropped:
//
//   GPU/0-17000 :GPU/0-17000 (0/5000.0/LOC) GPU/0-65000 (1/240.0/NVL) CPU/0-0 (1/24.0/PHB)
//
// From 2.30 on the tree has the GPU's device, DEV/0-17000, which holds the NVLinks. The GPU is one hop below it, and
// its rank is not printed.
//
// Other ranks' lines may come in between, and are told apart by what stands before "NCCL INFO".

#include <algorithm>
#include <cmath>
#include <tuple>

#include "core/text.h"
#include "core/units.h"
#include "formats/line_reader.h"
#include "formats/logs/scan.h"
#include "formats/machine/node_dump.h"

namespace ringside {
namespace {

/// From "(1/1/2)": the architecture, the vendor and Intel's model.
CpuKind logged_cpu_kind(std::string_view numbers) {
  using enum CpuKind;
  const std::vector<std::string_view> parts = split(scan::before(scan::after(numbers, "("), ")"), '/');
  if (parts[0] != "1") return parts[0] == "2" ? power : arm;
  if (parts.size() < 3 || parts[1] != "1") return amd;
  return parts[2] == "1" ? broadwell : parts[2] == "3" ? sapphire_rapids : parts[2] == "4" ? emerald_rapids : skylake;
}

/// "1a000" from "GPU/1A000", "GPU/0-1a000" or "DEV/0-1a000", which 2.21 and 2.22 mix; empty for anything else.
std::string logged_gpu_id(std::string_view node) {
  if (!scan::skip(node, "GPU/") && !scan::skip(node, "DEV/")) return "";
  return lower(scan::has(node, "-") ? scan::after(node, "-") : node);
}

/// The number of its host in an NVLink rack, such as "0" from "CPU/0-1"; empty where the name has none.
std::string_view logged_host(std::string_view node) {
  return scan::has(node, "-") ? scan::before(scan::after(node, "/"), "-") : "";
}

class LoggedTree {
 public:
  void take(std::string_view line) {
    using Kind = NodeGraph::Kind;
    if (line.starts_with("CPU/")) {
      // The tree of a rack holds all its hosts.
      if (!host_) host_ = logged_host(scan::first_word(line));
      if (!is_own(scan::first_word(line))) return open_.clear();
      dump_.cpu = logged_cpu_kind(line);
      open_ = {{0, dump_.graph.add(Kind::cpu, -1)}};
    }
    const std::size_t indent = line.find("+ ");
    const std::optional<double> gbs = to_number(scan::before(scan::after(line, "["), "]"));
    if (indent == std::string_view::npos || open_.empty() || !(gbs > 0.001 && gbs < 1e6)) return;
    while (open_.size() > 1 && open_.back().indent >= indent) open_.pop_back();
    const int parent = open_.back().device;
    const Kind above = dump_.graph.devices[parent].kind;
    const std::string_view link = scan::before(line.substr(indent + 2), "[");
    const std::string_view target = scan::word_after(line, "] - ");
    if (above == Kind::gpu) {
      if (target.starts_with("CPU/")) dump_.graph.c2c_bytes_per_second = *gbs * 1e9;
      add_link(parent, target, link, *gbs);
    } else if (above == Kind::card) {
      // A port is listed again as GIN and RMA, its interfaces for GPUs' own and for one-sided transfers.
      if (!target.starts_with("NET/")) return;
      dump_.graph.nics.push_back(dump_.graph.add(Kind::nic, parent));
      dump_.nics.push_back({.gigabits = *gbs * 8});
    } else if (link == "PCI") {
      const Kind kind = !logged_gpu_id(target).empty() ? Kind::gpu
                        : target.starts_with("NIC/")   ? Kind::card
                                                       : Kind::pcie_switch;
      if (std::ssize(open_) >= max_pcie_depth - 1) throw InputError("the tree of PCI devices is too deep");
      open_.push_back({indent, dump_.graph.add(kind, parent, *gbs / 12 * pcie3_bytes_per_second)});
      if (kind != Kind::gpu) return;
      if (std::ssize(gpus_) == max_node_gpus)
        throw InputError(text("a node has more than the limit of {} GPUs", max_node_gpus));
      has_device_nodes_ = target.starts_with("DEV/");
      const std::string_view rank = has_device_nodes_ ? "" : scan::before(scan::after(line, "("), ")");
      gpus_.push_back({to_integer(rank).value_or(0), open_.back().device, logged_gpu_id(target)});
    }
  }

  void take_paths(std::string_view line) {
    if (!is_own(scan::first_word(line))) return;
    const auto from = std::ranges::find(gpus_, logged_gpu_id(scan::first_word(line)), &Gpu::id);
    const std::string_view direct_hops = has_device_nodes_ ? "(3" : "(1";
    const std::vector<std::string_view> words = split_blanks(scan::after(line, " :"));
    for (std::size_t at = 0; from != gpus_.end() && at + 1 < words.size(); at += 2) {
      const std::vector<std::string_view> path = split(scan::before(words[at + 1], ")"), '/');
      if (path.size() != 3 || path[0] != direct_hops || !words[at].starts_with("GPU/")) continue;
      const double gbs = to_number(path[1]).value_or(0);
      if (gbs > 0.001 && gbs < 1e6) add_link(from->device, words[at], path[2], gbs);
    }
  }

  bool has_gpus() const { return !gpus_.empty(); }

  NodeDump finish() {
    // Without ranks, in the order of the bus.
    const auto order = [](const Gpu& gpu) { return std::tuple(gpu.rank, gpu.id.size(), std::string_view(gpu.id)); };
    std::stable_sort(gpus_.begin(), gpus_.end(), [&](const Gpu& a, const Gpu& b) { return order(a) < order(b); });
    const std::size_t count = gpus_.size();
    dump_.shows_nvlinks = dump_.links_are_rates = true;
    dump_.switch_links.resize(count);
    dump_.direct_links.resize(count * count);
    for (std::size_t from = 0; from < count; ++from) {
      dump_.graph.gpus.push_back(gpus_[from].device);
      for (const Link& link : links_) {
        if (link.device != gpus_[from].device) continue;
        if (link.target.starts_with("NVS/")) dump_.switch_links[from] += link.gbs;
        const std::string id = logged_gpu_id(link.target);
        for (std::size_t to = 0; to < count; ++to) {
          if (gpus_[to].id == id && to != from && is_own(link.target)) dump_.direct_links[from * count + to] = link.gbs;
        }
      }
    }
    return std::move(dump_);
  }

 private:
  struct Open {
    std::size_t indent = 0;
    int device = 0;
  };
  struct Gpu {
    std::int64_t rank = 0;
    int device = 0;
    std::string id;
  };
  struct Link {
    int device = 0;
    std::string target;
    double gbs = 0;
  };

  bool is_own(std::string_view node) const { return logged_host(node).empty() || logged_host(node) == host_; }

  void add_link(int device, std::string_view target, std::string_view type, double gbs) {
    if (links_.size() < 2 * max_node_gpus * max_node_gpus) links_.push_back({device, std::string(target), gbs});
    // RCCL counts 48 GB/s for an xGMI link from the MI300 on, 36 on the MI200 and 24 on the MI100.
    if (type == "XGMI" && dump_.gpu_kind.empty())
      dump_.gpu_kind = std::fmod(gbs, 36) == 0 ? "gfx90a" : std::fmod(gbs, 48) == 0 ? "gfx942" : "gfx908";
  }

  NodeDump dump_;
  std::vector<Open> open_;  // from the CPU down to the last device
  std::vector<Gpu> gpus_;
  std::vector<Link> links_;
  std::optional<std::string> host_;
  bool has_device_nodes_ = false;
};

}  // namespace

std::optional<NodeDump> read_logged_topology(const InputFile& file) {
  constexpr std::string_view mark = "NCCL INFO ";
  LineReader reader(file);
  LoggedTree tree;
  std::optional<std::string> printer;  // "host:pid:tid [0]"
  bool tree_ended = false;
  for (std::string_view line; reader.next(line);) {
    if (!printer && !scan::has(line, "===")) continue;
    const std::string plain = without_escapes(line.substr(0, 1 << 12));
    if (!scan::has(plain, mark) || (!printer && !scan::has(plain, "=== System"))) continue;
    const std::vector<std::string_view> front = split_blanks(scan::before(plain, mark));
    const std::string_view who = front.size() < 2 ? "" : front[front.size() - 2];
    if (!printer) printer = who;
    if (who != *printer) continue;
    const std::string_view message = scan::after(plain, mark);
    if (tree_ended) {
      if (!message.starts_with("GPU/")) break;
      tree.take_paths(message);
    } else if (!message.starts_with("=====")) {
      at_place(reader.place(), [&] { tree.take(message); });
    } else if (tree.has_gpus()) {
      tree_ended = true;
    } else {
      tree = {};
      printer.reset();
    }
  }
  return tree_ended ? std::optional(tree.finish()) : std::nullopt;
}

}  // namespace ringside
