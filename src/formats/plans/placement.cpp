// A launcher may put the ranks elsewhere than it was asked to, and two "nodes" that are one host pass any threshold of
// a network. The log's list of ranks is the proof. Its names may be aliases or be cut at the first dot, so a name
// counts against a case only where it is plainly another host's.
#include "formats/plans/placement.h"

#include <algorithm>
#include <map>
#include <set>

#include "core/code.h"
#include "core/text.h"
#include "core/units.h"
#include "formats/line_reader.h"
#include "formats/logs/log_names.h"
#include "formats/logs/scan.h"

namespace ringside {
namespace {

struct PlacedRank {
  std::string host;
  std::string device;  // as its process numbers them; empty without GPUs
  std::string bus;
  std::string group;
};

struct LoggedPlacement {
  std::map<std::int64_t, PlacedRank> ranks;
  std::set<std::string> physical_gpus;  // as nvidia-smi numbers them; only NCCL's debug lines have these
  Place place;
};

/// From nccl-tests' "#  Rank 3 Group 0 Pid 25 on HOST device 3 [0x53] GPU", and ringside-bench's
/// "# host: name=HOST first_rank=0 ranks=4".
LoggedPlacement read_placement(const std::string& path, std::int64_t planned_ranks) {
  LoggedPlacement found{.place = {path, 1}};
  LineReader reader(path);
  for (std::string_view line; reader.next(line);) {
    const auto word = [&](std::string_view mark) { return std::string(scan::word_after(line, mark)); };
    if (to_integer(word(" nvmlDev ")) && std::ssize(found.physical_gpus) <= planned_ranks)
      found.physical_gpus.insert(word(" nvmlDev "));
    const bool of_gpu = scan::has(line, "#") && scan::has(line, " Pid ") && scan::has(line, " device ");
    if (!of_gpu && !scan::has(line, "# host: name=")) continue;
    if (found.ranks.empty()) found.place = reader.place();
    const std::int64_t first = to_integer(word(of_gpu ? " Rank " : " first_rank=")).value_or(-1);
    const std::int64_t count = of_gpu ? 1 : std::min(to_integer(word(" ranks=")).value_or(0), planned_ranks);
    if (first < 0 || first >= planned_ranks) continue;
    for (std::int64_t rank = first; rank < first + count; ++rank)
      found.ranks[rank] = {word(of_gpu ? " on " : " name="), word(" device "), word(" ["), word(" Group ")};
  }
  return found;
}

/// Empty for an address in numbers.
std::string short_host_name(std::string_view name) {
  return name.find_first_not_of("0123456789.") == std::string_view::npos ? "" : lower(scan::before(name, "."));
}

/// "gpu7-a" from "GPU007-a.cluster".
std::string canonical_host_name(std::string_view name) {
  const std::string plain = short_host_name(name);
  std::string canonical;
  for (std::size_t at = 0; at < plain.size(); ++at) {
    const bool begins_number = canonical.empty() || !is_digit(canonical.back());
    if (plain[at] != '0' || !begins_number || !is_digit(plain[at + 1])) canonical += plain[at];
  }
  return canonical;
}

/// How many of some hosts a logged name could stand for, by their names or their addresses.
class HostsByName {
 public:
  explicit HostsByName(const std::vector<PlanHost>& hosts) {
    for (const PlanHost& host : hosts) {
      for (const std::string& name : std::set{canonical_host_name(host.name), canonical_host_name(host.address)})
        ++counts_[name];
    }
    counts_.erase("");
  }

  int count(const std::string& logged) const {
    const auto found = counts_.find(canonical_host_name(logged));
    return found == counts_.end() ? 0 : found->second;
  }

 private:
  std::map<std::string, int> counts_;
};

/// As node7 is where the case's addresses are node2 and node3.
bool is_named_like_addresses(const Case& one, const std::string& logged) {
  return std::all_of(one.hosts.begin(), one.hosts.end(), [&](const PlanHost& host) {
    return without_numbers(short_host_name(host.address)) == without_numbers(short_host_name(logged));
  });
}

int most_repeats(const std::vector<const PlacedRank*>& ranks, bool with_bus) {
  std::map<std::string, int> uses;
  int most = 1;
  for (const PlacedRank* rank : ranks) {
    if (!rank->device.empty()) most = std::max(most, ++uses[rank->device + (with_bus ? rank->bus : "")]);
  }
  return most;
}

std::string wrong_hosts(const Manifest& manifest, const Case& one, const LoggedPlacement& placement) {
  std::map<std::string, std::vector<const PlacedRank*>> by_name;
  for (const auto& [number, rank] : placement.ranks) by_name[rank.host].push_back(&rank);
  const int per_node = one.ranks() / one.nodes;
  const HostsByName own(one.hosts);
  std::optional<HostsByName> all;
  for (const auto& [name, ranks] : by_name) {
    // A name that is not the case's may be an alias, unless it is plainly another host's.
    if (!one.hosts.empty() && !short_host_name(name).empty() && own.count(name) == 0) {
      if (!all) all.emplace(manifest.hosts);
      if (all->count(name) > 0 || is_named_like_addresses(one, name))
        return text("it ran on {}, which is none of its hosts", name);
    }
    // Several nodes may print one name. Their device numbers then repeat, and the name is not that of just one.
    const int nodes = static_cast<int>(ranks.size()) / per_node;
    const bool one_node = most_repeats(ranks, false) < nodes || own.count(name) == 1;
    if (std::ssize(ranks) % per_node != 0 || (nodes > 1 && one_node)) {
      return text("{} ran on {}, where the plan has {} on each of {}", counted(std::ssize(ranks), "rank"), name,
                  per_node, counted(one.nodes, "node"));
    }
    if (most_repeats(ranks, true) > nodes) return text("several ranks used one GPU of {}", name);
  }
  return "";
}

std::string wrong_groups(const Case& one, const LoggedPlacement& placement) {
  const std::vector<std::uint64_t> planned = groups_of_processes(one);
  const std::string& first = placement.ranks.begin()->second.group;
  for (const auto& [number, rank] : placement.ranks) {
    const bool together = planned.at(number / one.gpus_per_rank) == planned.front();
    if (!first.empty() && together != (rank.group == first))
      return text("rank {} is {} the group of rank 0, against the plan's NCCL_TESTS_SPLIT", number,
                  together ? "outside" : "in");
  }
  return "";
}

std::string wrong_gpus(const Case& one, const LoggedPlacement& placement) {
  const std::string typed = variable_in(one.environment, "CUDA_VISIBLE_DEVICES").value_or("");
  const std::vector<std::string_view> named = split(typed, ',');
  if (!std::all_of(named.begin(), named.end(), scan::all_digits)) return "";
  for (const std::string& gpu : placement.physical_gpus) {
    if (std::find(named.begin(), named.end(), gpu) == named.end())
      return text("it used GPU {}, where the plan names the devices {}", gpu, typed);
  }
  return "";
}

/// The hosts of two leaves take turns in such a case, so that each step of a ring crosses the uplinks.
std::optional<Finding> wrong_order(const Case& one, const LoggedPlacement& placement) {
  if (one.stage != StageKind::across_leaves || one.nodes < 4) return std::nullopt;
  std::map<std::string, std::size_t> sides;
  for (std::size_t i = 0; i < one.hosts.size(); ++i) {
    for (const std::string& name : {one.hosts[i].name, one.hosts[i].address}) sides[canonical_host_name(name)] = i % 2;
  }
  sides.erase("");
  int crossings = 0;
  std::optional<std::size_t> before;
  for (const auto& [number, rank] : placement.ranks) {
    const auto side = sides.find(canonical_host_name(rank.host));
    if (side == sides.end()) return std::nullopt;
    if (before && *before != side->second) ++crossings;
    before = side->second;
  }
  // Open MPI puts its own host first, which costs two.
  if (crossings >= one.nodes - 3 && 2 * crossings >= one.nodes) return std::nullopt;
  return Finding{Code::wrong_placement,
                 Severity::warning,
                 "The launcher changed the order of the hosts across leaves, so the uplinks were not fully loaded.",
                 "Remove any option that maps or distributes the ranks from launcher_options.",
                 {placement.place}};
}

std::string wrong_scale(const Manifest& manifest, const Case& one, const Run& main) {
  const int ranks = ranks_in_table(manifest, one);
  const std::string groups = value_of(main.facts, Topic::setting, "groups");
  if (main.group == "split" && ranks == one.ranks())
    return text("its ranks formed {} groups, as under an NCCL_TESTS_SPLIT that the plan doesn't set", groups);
  if ((main.group != "world" && main.group != "split") || main.ranks.value_or(ranks) == ranks) return "";
  return text("its table is for {}, where the plan has {}", counted(main.ranks.value_or(0), "rank"), ranks);
}

}  // namespace

int ranks_in_table(const Manifest& manifest, const Case& one) {
  if (!uses_gpus(manifest.benchmark)) return one.ranks();
  const std::vector<std::uint64_t> groups = groups_of_processes(one);
  return static_cast<int>(std::count(groups.begin(), groups.end(), groups.front())) * one.gpus_per_rank;
}

std::optional<Finding> wrong_placement_of(const Manifest& manifest, const Case& one, const Run& main) {
  const LoggedPlacement placement = read_placement(manifest.path_of(one.log_name()), one.ranks());
  std::string what = main.collective == Collective::pingpong ? "" : wrong_scale(manifest, one, main);
  if (std::ssize(placement.ranks) == one.ranks() && placement.ranks.rbegin()->first < one.ranks()) {
    if (what.empty()) what = wrong_hosts(manifest, one, placement);
    if (what.empty()) what = wrong_groups(one, placement);
  }
  if (what.empty()) what = wrong_gpus(one, placement);
  if (what.empty()) return std::ssize(placement.ranks) == one.ranks() ? wrong_order(one, placement) : std::nullopt;
  return Finding{Code::wrong_placement,
                 Severity::error,
                 text("{} did not run as planned: {}. Its figures are those of another job.", one.label, what),
                 "Look at launcher_options, the scheduler's binding of GPUs, and the variables of your shell and of "
                 "nccl.conf. Then delete this log, and give --resume.",
                 {placement.place}};
}

}  // namespace ringside
