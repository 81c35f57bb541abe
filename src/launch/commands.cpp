// Each launcher's own way to say where ranks run and with which variables. An option that the plan gives replaces
// ours, since Open MPI refuses many options the second time.
#include "launch/commands.h"

#include <algorithm>
#include <array>
#include <cstdint>

#include "core/text.h"
#include "core/units.h"

namespace ringside {
namespace {

/// A thread that launches kernels, NCCL's proxy thread, and room for the libraries' others.
constexpr int cpus_per_gpu = 4;

/// srun, without the variables in which it would find the request of the job around it.
std::vector<std::string> srun_words(const Site& site) {
  std::vector<std::string> words;
  if (!site.slurm.inherited_requests.empty()) words.emplace_back("env");
  for (const std::string& name : site.slurm.inherited_requests) words.insert(words.end(), {"-u", name});
  words.push_back(site.launcher_program);
  return words;
}

bool asks_for_gpus(const std::vector<std::string>& options) {
  const auto names = {"gres", "gpus", "gpus-per-node", "gpus-per-task", "gpus-per-socket", "tres-per-task"};
  return std::any_of(names.begin(), names.end(), [&](const char* name) { return has_option(options, name); }) ||
         std::any_of(options.begin(), options.end(), [](const std::string& word) { return word.starts_with("-G"); });
}

bool names_visible_devices(std::string_view name) {
  return name == "CUDA_VISIBLE_DEVICES" || name == "HIP_VISIBLE_DEVICES" || name == "ROCR_VISIBLE_DEVICES";
}

class LaunchLine {
 public:
  LaunchLine(const Case& one, const Plan& plan, const Site& site)
      : case_(one), plan_(plan), site_(site), options_(plan.launcher_options) {
    options_.insert(options_.end(), one.variant.launcher_options.begin(), one.variant.launcher_options.end());
  }

  CommandLine build() {
    refuse_clashing_options();
    if (site_.launcher == Launcher::local) {
      local();
    } else if (site_.launcher == Launcher::srun) {
      srun();
    } else {
      add({site_.launcher_program});
      if (site_.launcher == Launcher::mpich) {
        hydra();
      } else {
        open_mpi();
      }
      // In a job, these launchers start their daemons with srun.
      if (site_.slurm.in_job && case_.round > 0) line_.environment.emplace_back("SLURM_OVERLAP", "1");
    }
    add(options_);
    if (site_.launcher == Launcher::srun) restore_devices();
    if (!case_.variant.cpus.empty()) add({"taskset", "-c", case_.variant.cpus});
    add({case_.program});
    add(case_.arguments);
    return line_;
  }

 private:
  void add(const std::vector<std::string>& words) { line_.words.insert(line_.words.end(), words.begin(), words.end()); }
  void add_unless(std::string_view option, const std::vector<std::string>& words) {
    if (!has_option(options_, option)) add(words);
  }

  /// Cases are judged by their ranks and variables, so an option must not change those behind the plan's back.
  void refuse_clashing_options() const {
    for (const std::string& word : options_) {
      const std::string name = word.substr(0, word.find('='));
      constexpr std::array counts{"-n", "--n", "-np", "--np", "-N", "--nodes", "--ntasks", "--ntasks-per-node"};
      const std::string stem = name.substr(0, name.find_first_of("0123456789"));
      if (std::find(counts.begin(), counts.end(), stem) != counts.end())
        throw InputError(text("launcher_options has {}; expected the ranks under 'topologies' alone", name));
      if (variable_in(case_.environment, name))
        throw InputError(
            text("{} is set in launcher_options and in the environment; expected it once", in_quotes(name)));
    }
  }

  /// NCCL moves each thread next to its GPU, and taskset its process, only within the CPUs that the launcher left.
  bool unbound() const { return uses_gpus(plan_.benchmark) || !case_.variant.cpus.empty(); }

  std::string host_list(bool with_slots) const {
    std::vector<std::string> entries;
    for (const PlanHost& host : case_.hosts) {
      const int slots =
          site_.launcher == Launcher::mpich ? case_.ranks_per_node : host.slots.value_or(case_.ranks_per_node);
      entries.push_back(with_slots ? text("{}:{}", host.address, slots) : host.address);
    }
    return join(entries, ",");
  }

  std::string ssh_arguments() const {
    std::vector<std::string> words = plan_.ssh.options;
    if (!plan_.ssh.user.empty()) words.insert(words.end(), {"-l", plan_.ssh.user});
    return join(words, " ");
  }

  void local() {
    if (case_.processes() > 1 || !options_.empty() || (!case_.hosts.empty() && !is_this_machine(case_.hosts[0]))) {
      throw InputError(
          text("the launcher 'local' starts one process on this machine and takes no options, which {} "
               "needs more than; expected openmpi, mpich or srun",
               in_quotes(case_.label)));
    }
    line_.environment = case_.environment;
  }

  void open_mpi_parameter(const std::string& flag, const std::string& name, const std::string& value) {
    const bool given = std::find(options_.begin(), options_.end(), name) != options_.end();
    if (!given && !variable_in(case_.environment, "OMPI_MCA_" + name)) add({flag, name, value});
  }

  void open_mpi() {
    const bool five = site_.launcher == Launcher::openmpi5;
    const std::string runtime_flag = five ? "--prtemca" : "--mca";
    if (!plan_.library_path.empty()) line_.environment = with_library_path({}, plan_, site_);
    if (site_.root) add_unless("allow-run-as-root", {"--allow-run-as-root"});
    add({"-np", std::to_string(case_.processes())});
    if (!case_.hosts.empty()) add({"-H", host_list(true)});
    add_unless("map-by", {"--map-by", text("ppr:{}:node", case_.ranks_per_node)});
    if (plan_.oversubscribe) add_unless("oversubscribe", {"--oversubscribe"});
    if (unbound()) add_unless("bind-to", {"--bind-to", "none"});
    if (const std::string ssh = ssh_arguments(); !ssh.empty()) {
      open_mpi_parameter(runtime_flag, five ? "plm_ssh_args" : "plm_rsh_args", ssh);
    }
    if (!plan_.interface.empty()) {
      // Open MPI 5's runtime refuses the loopback interface.
      if (!five || plan_.interface != "lo") open_mpi_parameter(runtime_flag, "oob_tcp_if_include", plan_.interface);
      open_mpi_parameter("--mca", "btl_tcp_if_include", plan_.interface);
    }
    for (const auto& [name, value] : case_.environment) add({"-x", text("{}={}", name, value)});
    // Local ranks inherit these and remote ones wouldn't, and NCCL may hang when its ranks disagree.
    for (const std::string& name : site_.inherited_settings) {
      if (uses_gpus(plan_.benchmark) && !variable_in(case_.environment, name)) add({"-x", name});
    }
  }

  void hydra() {
    if (!plan_.library_path.empty()) line_.environment = with_library_path({}, plan_, site_);
    if (const std::string ssh = ssh_arguments(); !ssh.empty()) {
      line_.environment.emplace_back("HYDRA_LAUNCHER_EXTRA_ARGS", ssh);
    }
    add({"-n", std::to_string(case_.processes())});
    if (!case_.hosts.empty()) add({"-hosts", host_list(true)});
    add_unless("ppn", {"-ppn", std::to_string(case_.ranks_per_node)});
    if (!plan_.interface.empty()) add_unless("iface", {"-iface", plan_.interface});
    for (const auto& [name, value] : case_.environment) add({"-genv", name, value});
  }

  void srun() {
    // --export would cut a value at its first comma.
    line_.environment = case_.environment;
    if (!plan_.interface.empty()) {
      line_.environment = overlaid({{"OMPI_MCA_btl_tcp_if_include", plan_.interface}}, line_.environment);
    }
    add(srun_words(site_));
    place_tasks();
    add_unless("mpi", {case_.program.ends_with("mpich") ? "--mpi=pmi2" : "--mpi=pmix"});
    add_unless("export", {"--export=ALL"});
    add_unless("kill-on-bad-exit", {"--kill-on-bad-exit=1"});
    if (plan_.oversubscribe) add_unless("overcommit", {"--overcommit"});
    if (unbound()) add_unless("cpu-bind", {"--cpu-bind=none"});
    // A step otherwise waits for those that hold its CPUs, such as the shell of an interactive job.
    if (site_.slurm.in_job || case_.round > 0) add_unless("overlap", {"--overlap"});
    if (uses_gpus(plan_.benchmark)) ask_for_resources();
    if (!plan_.container.image.empty()) enter_container();
  }

  void place_tasks() {
    // Slurm sorts a list of nodes, unless the list names the node of each task.
    if (case_.stage == StageKind::across_leaves && case_.nodes > 2) {
      std::vector<std::string> nodes;
      for (const PlanHost& host : case_.hosts) nodes.insert(nodes.end(), case_.ranks_per_node, host.address);
      add({text("--ntasks={}", case_.processes()), "--distribution=arbitrary", "--nodelist=" + join(nodes, ",")});
      return;
    }
    add({text("--nodes={}", case_.nodes), text("--ntasks={}", case_.processes()),
         text("--ntasks-per-node={}", case_.ranks_per_node)});
    if (!case_.hosts.empty()) add({"--nodelist=" + host_list(false)});
  }

  /// A device's number means the GPU of that number only in a step that holds all before it. `on_node` is 0 if unknown.
  std::int64_t gpus_to_hold(int used, int on_node) const {
    std::int64_t gpus = used;
    for (const auto& [name, devices] : case_.environment) {
      if (!names_visible_devices(name)) continue;
      gpus =
          std::max<std::int64_t>({gpus, plan_.ranks_per_node * plan_.gpus_per_rank, site_.slurm.in_job ? 0 : on_node});
      for (const std::string_view device : split(devices, ','))
        gpus = std::max(gpus, std::min<std::int64_t>(to_integer(device).value_or(0), most_ranks) + 1);
    }
    return gpus;
  }

  /// A job gets no GPU and one CPU for each task, unless it asks. A step gets all of its job's CPUs.
  void ask_for_resources() {
    const Slurm::Node node = resources_of(site_.slurm, case_.hosts);
    const int per_task = gpus_per_process(case_.arguments, case_.gpus_per_rank);
    // A Slurm that knows no GPUs refuses a request for some, and hides none.
    if (!asks_for_gpus(options_) && (node.gpus > 0 || site_.slurm.nodes.empty()))
      add({text("--gpus-per-node={}", gpus_to_hold(per_task * case_.ranks_per_node, node.gpus))});
    const bool asks_for_cpus =
        has_option(options_, "cpus-per-task") || has_option(options_, "cpus-per-gpu") ||
        std::any_of(options_.begin(), options_.end(), [](const std::string& word) { return word.starts_with("-c"); });
    const int wanted = cpus_per_gpu * per_task;
    const int cpus = node.cpus > 0 ? std::min(wanted, node.cpus / case_.ranks_per_node) : wanted;
    if (!site_.slurm.in_job && !asks_for_cpus && cpus > 1) add({text("--cpus-per-task={}", cpus)});
  }

  /// A variable that the image sets beats ours, unless --container-env names it.
  void enter_container() {
    add_unless("container-image", {"--container-image=" + plan_.container.image});
    if (!plan_.container.mounts.empty())
      add_unless("container-mounts", {"--container-mounts=" + join(plan_.container.mounts, ",")});
    std::vector<std::string> names;
    names.reserve(line_.environment.size());
    for (const auto& [name, value] : line_.environment) names.push_back(name);
    for (const std::string& name : site_.inherited_settings) {
      if (!variable_in(line_.environment, name)) names.push_back(name);
    }
    if (!names.empty()) add_unless("container-env", {"--container-env=" + join(names, ",")});
  }

  /// Slurm overwrites these in every step with the GPUs that it granted.
  void restore_devices() {
    const std::size_t before = line_.words.size();
    for (const auto& [name, value] : case_.environment) {
      if (!names_visible_devices(name)) continue;
      if (line_.words.size() == before) add({"env"});
      add({text("{}={}", name, value)});
    }
  }

  const Case& case_;
  const Plan& plan_;
  const Site& site_;
  std::vector<std::string> options_;
  CommandLine line_;
};

}  // namespace

bool has_option(const std::vector<std::string>& options, std::string_view name) {
  return std::any_of(options.begin(), options.end(), [&](std::string_view word) {
    const std::size_t hyphens = std::min(word.find_first_not_of('-'), word.size());
    return hyphens > 0 && word.substr(hyphens, word.find('=') - hyphens) == name;
  });
}

Environment with_library_path(Environment environment, const Plan& plan, const Site& site) {
  if (plan.library_path.empty()) return environment;
  const std::string rest = variable_in(environment, "LD_LIBRARY_PATH").value_or(site.library_path);
  const std::string path = join(plan.library_path, ":") + (rest.empty() ? "" : ":" + rest);
  return overlaid(std::move(environment), {{"LD_LIBRARY_PATH", path}});
}

CommandLine launch_command(const Case& one, const Plan& plan, const Site& site) {
  return LaunchLine(one, plan, site).build();
}

CommandLine ssh_command(const Plan& plan, const PlanHost& host, const std::string& script,
                        const std::vector<std::string>& options) {
  // ssh keeps the first value that it is given for an option.
  std::vector<std::string> words = {"ssh", "-n", "-o", "BatchMode=yes"};
  words.insert(words.end(), options.begin(), options.end());
  words.insert(words.end(), plan.ssh.options.begin(), plan.ssh.options.end());
  words.insert(words.end(), {"-o", "ConnectTimeout=10"});
  if (!plan.ssh.user.empty()) words.insert(words.end(), {"-l", plan.ssh.user});
  words.insert(words.end(), {host.address, script});
  return {.words = words};
}

CommandLine command_on_host(const std::vector<std::string>& words, const PlanHost& host, const Plan& plan,
                            const Site& site) {
  if (site.launcher != Launcher::srun)
    return is_this_machine(host) ? CommandLine{.words = words}
                                 : ssh_command(plan, host, to_string(CommandLine{.words = words}));
  CommandLine line{plan.environment, srun_words(site)};
  line.words.insert(line.words.end(), {"--nodes=1", "--ntasks=1", "--nodelist=" + host.address, "--overlap"});
  const int gpus = resources_of(site.slurm, {host}).gpus;
  if (gpus > 0 && !site.slurm.in_job && !asks_for_gpus(plan.launcher_options))
    line.words.push_back(text("--gpus-per-node={}", gpus));
  for (const auto* more : {&plan.launcher_options, &words})
    line.words.insert(line.words.end(), more->begin(), more->end());
  return line;
}

std::vector<CommandLine> busy_commands(const Case& one, const Plan& plan, const Site& site) {
  if (!one.variant.busy_cpu) return {};
  const CommandLine spin{
      .words = {"taskset", "-c", std::to_string(*one.variant.busy_cpu), "sh", "-c", "echo busy; while :; do :; done"}};
  if (one.hosts.empty() && (site.launcher == Launcher::srun || one.nodes > 1)) {
    throw InputError(one.variant.place, "a busy process needs to know where the ranks run; expected a list of 'hosts'");
  }
  if (one.hosts.empty()) return {spin};
  std::vector<CommandLine> commands;
  commands.reserve(one.hosts.size());
  // With a terminal, the remote process is hung up when the connection ends, however that happens.
  for (const PlanHost& host : one.hosts) {
    commands.push_back(is_this_machine(host) ? spin : ssh_command(plan, host, "exec " + to_string(spin), {"-tt"}));
  }
  return commands;
}

}  // namespace ringside
