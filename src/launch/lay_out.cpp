#include "launch/lay_out.h"

#include <algorithm>
#include <map>
#include <memory>

#include "core/code.h"
#include "core/host_list.h"
#include "core/text.h"
#include "formats/machine/load.h"
#include "formats/machine/node_dump.h"
#include "formats/plans/host_file.h"
#include "formats/plans/manifest_file.h"
#include "formats/plans/read_plan.h"
#include "hardware/keys.h"
#include "hardware/read_shape.h"
#include "launch/process.h"

namespace ringside {
namespace {

constexpr int usual_gpus_per_node = 8;
constexpr int most_gpus_in_slots = 16;  // more slots than this count cores
constexpr int usual_hosts_per_leaf = 32;
/// Enough ranks to fill a NIC, and few enough for alltoall on a thousand nodes.
constexpr int most_cpu_ranks_per_node = 8;

/// A value, and where it comes from.
struct Sourced {
  int value = 0;
  std::string source;
};

int fewest_slots(const std::vector<PlanHost>& hosts) {
  int fewest = 0;
  for (const PlanHost& host : hosts) {
    if (host.slots) fewest = fewest == 0 ? *host.slots : std::min(fewest, *host.slots);
  }
  return fewest;
}

class Surveyor {
 public:
  Surveyor(Manifest& manifest, const Plan& plan, const Site& site, const std::optional<LearntNode>& node)
      : staging_(manifest.staging), plan_(plan), site_(site), node_(node), machine_(machine_of(manifest)) {
    // The settings will correct a guess of the machine, of which the usual one stands for any.
    settings_ = machine_ ? *machine_ : load_machine_spec("dgx-h100");
    if (machine_) return;
    apply_machine_settings(manifest, settings_);
    build_machine(settings_);
  }

  Findings survey(bool may_ask) {
    const std::string ranks = settle_ranks();
    const std::string source = settle_leaves(may_ask);
    const auto leaves = std::ssize(staging_.leaf_names);
    findings_.push_back(
        {Code::cluster_learnt, Severity::info,
         text("{} with {}, on {} {} ({}).", counted(std::ssize(plan_.hosts), "host"), ranks, leaves,
              leaves == 1 ? "leaf" : "leaves", source),
         staging_.leaves_assumed && plan_.hosts.size() > 2
             ? "To locate a bad switch, list the hosts switch by switch, and give --leaves with the hosts per leaf or "
               "with Slurm's topology.conf."
             : ""});
    return std::move(findings_);
  }

 private:
  Sourced count_gpus() const {
    if (plan_.ranks_per_node > 0) return {plan_.ranks_per_node * plan_.gpus_per_rank, "given"};
    if (machine_) return {read_shape(*machine_).hosts_per_node, "from the machine"};
    const int in_slurm = resources_of(site_.slurm, plan_.hosts).gpus;
    if (node_ && node_->gpus > 0 && node_->gpus >= in_slurm) return {node_->gpus, "as on " + node_->host};
    if (in_slurm > 0) return {in_slurm, "from Slurm"};
    // Slots that differ may come from a line that was repeated by mistake, or from a node that has lost a GPU.
    const int slots = fewest_slots(plan_.hosts);
    const bool alike =
        std::all_of(plan_.hosts.begin(), plan_.hosts.end(), [&](auto& host) { return host.slots == slots; });
    if (alike && slots > 1 && slots <= most_gpus_in_slots) return {slots * plan_.gpus_per_rank, "from their slots"};
    return {usual_gpus_per_node, "assumed"};
  }

  Sourced count_cpu_ranks() const {
    if (plan_.ranks_per_node > 0) return {plan_.ranks_per_node, "given"};
    if (const int slots = fewest_slots(plan_.hosts); slots > 0)
      return {std::min(slots, most_cpu_ranks_per_node), "from their slots"};
    // Half of the CPUs may be second threads of the others.
    const int cpus = node_ ? node_->cpus : resources_of(site_.slurm, plan_.hosts).cpus;
    return {std::clamp(cpus / 2, 1, most_cpu_ranks_per_node), cpus > 0 ? "from their CPUs" : "assumed"};
  }

  void note_missing_hardware() {
    const LearntNode& node = *node_;
    const auto note = [&](const std::vector<std::string>& hosts, const std::string& parts, const char* next_step) {
      if (hosts.empty()) return;
      findings_.push_back({.code = Code::missing_hardware,
                           .severity = Severity::warning,
                           .message = text("{} showed fewer than the {} of {}.", some_of(hosts), parts, node.host),
                           .next_step = text("{} After a repair, start a new run.", next_step),
                           .hosts = hosts});
    };
    const std::string ports = text("{} of {:g} Gb/s", counted(node.nics, "active port"), node.gigabits);
    note(node.short_of_gpus, counted(node.gpus, "GPU"), "Look at nvidia-smi and dmesg there.");
    note(node.short_of_nics, ports, "Look at ibstat there.");
    // Ports may be left without a cable on purpose, but then the GPUs share the others evenly.
    if (node.nics == 0 || node.nics >= node.gpus || node.gpus % node.nics == 0 ||
        node.nics + node.inactive_ports < node.gpus || machine_)
      return;
    findings_.push_back(
        {Code::missing_hardware, Severity::warning,
         text("No node was seen to have more than {} for its {} GPUs, and {} has {} more that can't be used.", ports,
              node.gpus, node.host, node.inactive_ports),
         "Look for a rail whose switch is down. If the nodes are built so, run with --machine."});
  }

  std::string settle_ranks() {
    const bool gpus = uses_gpus(plan_.benchmark);
    const auto [count, source] = gpus ? count_gpus() : count_cpu_ranks();
    if (count % plan_.gpus_per_rank != 0)
      throw InputError({plan_.file},
                       text("a node has {} GPUs ({}); expected a multiple of gpus_per_rank", count, source));
    staging_.ranks_per_node = count / plan_.gpus_per_rank;
    at_place({plan_.file}, [&] { check_slots(plan_, plan_.hosts.size(), staging_.ranks_per_node); });
    const std::string unused = gpus && node_ && node_->gpus > count
                                   ? text("; {} has {}, and the rest go untested", node_->host, node_->gpus)
                                   : "";
    std::string words = text("{} each ({}{})", counted(count, gpus ? "GPU" : "rank"), source, unused);
    if (!gpus) return words;
    staging_.gpus = count;
    if (count > 1 && count % 2 == 1 && plan_.ranks_per_node == 0 && !machine_) {
      findings_.push_back(
          {Code::missing_hardware, Severity::warning,
           text("No node was seen to have more than {} GPUs, and nodes are built with even numbers.", count),
           "Look for the missing one in dmesg. If none is missing, give --gpus-per-node."});
    }
    if (node_) note_missing_hardware();
    const int nics = node_ ? node_->nics : 0;
    staging_.nic_per_gpu = (nics > 0 || !machine_ ? nics : read_shape(*machine_).nics_per_node) >= count;
    return nics == 0 ? words
                     : text("{} and {} of {:g} Gb/s (from ibstat)", words, counted(nics, "NIC"), node_->gigabits);
  }

  /// False if a host is on none of them. With `strict`, that is an error.
  bool take_leaves(const Plan::Leaves& leaves, bool strict) {
    std::map<std::string, std::size_t> listed;
    for (std::size_t leaf = 0; leaf < leaves.hosts.size(); ++leaf) {
      for (const std::string& name : expand_host_list(leaves.hosts[leaf])) listed.emplace(lower(name), leaf);
    }
    std::map<std::size_t, std::size_t> numbers;
    staging_.leaf_names.clear();
    staging_.leaf_of_host.clear();
    for (const PlanHost& host : plan_.hosts) {
      auto found = listed.end();
      for (const std::string& name : {host.name, host.address, host.name.substr(0, host.name.find('.'))}) {
        if (found == listed.end()) found = listed.find(lower(name));
      }
      if (found == listed.end() && !strict) return false;
      if (found == listed.end()) {
        throw InputError({plan_.leaves.file.empty() ? plan_.file : plan_.leaves.file},
                         text("the host {} is on none of the leaves", in_quotes(host.name)));
      }
      const auto [number, fresh] = numbers.try_emplace(found->second, numbers.size());
      if (fresh) staging_.leaf_names.push_back(leaves.names[found->second]);
      staging_.leaf_of_host.push_back(number->second);
    }
    return true;
  }

  static Plan::Leaves leaves_in(const InputFile& topology) {
    Plan::Leaves leaves;
    leaves.hosts = read_slurm_topology(topology, &leaves.names);
    return leaves;
  }

  bool take_leaves_of_machine() {
    Plan::Leaves leaves;
    const std::string lists = Section(settings_, "").word("hosts");
    for (const std::string_view list : split_blanks(lists)) {
      leaves.names.push_back(text("leaf{}", leaves.hosts.size()));
      leaves.hosts.emplace_back(list);
    }
    return take_leaves(leaves, false);
  }

  bool take_leaves_of_slurm() {
    const std::string srun = site_.launcher == Launcher::srun ? site_.launcher_program : "";
    InputFile answer("scontrol show topology");
    answer.contents = std::make_shared<const std::string>(
        run_briefly({.words = {slurm_program(srun, "scontrol"), "show", "topology"}}).output);
    try {
      return take_leaves(leaves_in(answer), false);
    } catch (const InputError&) {
      return false;  // it has no topology plugin
    }
  }

  void cut_into_leaves(std::size_t size) {
    staging_.leaf_names.clear();
    staging_.leaf_of_host.clear();
    for (std::size_t host = 0; host < plan_.hosts.size(); ++host) {
      if (host % size == 0) staging_.leaf_names.push_back(text("leaf{}", host / size));
      staging_.leaf_of_host.push_back(host / size);
    }
  }

  std::string settle_leaves(bool may_ask) {
    const Plan::Leaves& given = plan_.leaves;
    if (given.size > 0) {
      cut_into_leaves(given.size);
      return text("{} hosts each, in their order", given.size);
    }
    if (!given.file.empty() && take_leaves(leaves_in(given.file), true)) return "from " + given.file;
    if (!given.hosts.empty() && take_leaves(given, true)) return "given";
    if (take_leaves_of_machine()) return "from the machine";
    const bool has_slurm = site_.launcher == Launcher::srun || site_.slurm.in_job;
    if (may_ask && has_slurm && take_leaves_of_slurm()) return "from Slurm";
    const std::vector<std::string> levels = settings_.level_names();
    const int size = levels.empty()
                         ? usual_hosts_per_leaf
                         : Section(settings_, "levels." + levels.back()).count("nodes_per_leaf", usual_hosts_per_leaf);
    cut_into_leaves(size);
    staging_.leaves_assumed = true;
    return text("assumed: up to {} hosts each, in their order", size);
  }

  Staging& staging_;
  const Plan& plan_;
  const Site& site_;
  const std::optional<LearntNode>& node_;
  std::optional<MachineSpec> machine_;
  MachineSpec settings_;  // the machine, or the usual one with what --set says
  Findings findings_;
};

}  // namespace

std::vector<PlanHost> hosts_of_scheduler(const Site& site) {
  if (!site.slurm.job_hosts.empty())
    return at_place({"SLURM_JOB_NODELIST"}, [&] { return hosts_in_line(join(site.slurm.job_hosts, ",")); });
  for (const char* name : {"OMPI_MCA_orte_default_hostfile", "PRTE_MCA_prte_default_hostfile", "HYDRA_HOST_FILE",
                           "I_MPI_HYDRA_HOST_FILE", "PBS_NODEFILE"}) {
    if (const std::string path = inherited_value(name); !path.empty()) return read_host_file(path);
  }
  return {};
}

Benchmark tool_for(const Manifest& manifest, const Plan& plan, const Site& site,
                   const std::optional<LearntNode>& node) {
  if (node && node->amd) return Benchmark::rccl_tests;
  if (const std::optional<MachineSpec> spec = machine_of(manifest)) {
    const Machine machine = build_machine(*spec);
    if (!machine.nccl) return Benchmark::ringside_bench;
    return machine.nccl->generation == GpuGeneration::cdna3 ? Benchmark::rccl_tests : Benchmark::nccl_tests;
  }
  const bool asks_for_gpus = plan.ranks_per_node > 0 || !plan.container.image.empty() ||
                             plan.stages.front().tests.front().program.starts_with('/');
  const bool has_none =
      node && node->gpus == 0 && !node->has_gpu_tests && resources_of(site.slurm, plan.hosts).gpus == 0;
  return has_none && !asks_for_gpus ? Benchmark::ringside_bench : Benchmark::nccl_tests;
}

Findings lay_out(Manifest& manifest, const Plan& plan, const Site& site, const std::optional<LearntNode>& node,
                 bool may_ask) {
  Findings findings = Surveyor(manifest, plan, site, node).survey(may_ask);
  // A dry run is of the usual node, since it asks none.
  if (!may_ask && manifest.machine.empty()) manifest.staging.nic_per_gpu = true;
  return findings;
}

}  // namespace ringside
