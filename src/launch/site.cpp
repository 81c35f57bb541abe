#include "launch/site.h"

#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <climits>
#include <cstdlib>
#include <filesystem>

#include "core/text.h"
#include "launch/commands.h"
#include "launch/process.h"

namespace ringside {
namespace {

bool is_one_local_process(const Plan& plan) {
  return plan.hosts.empty() && plan.stages.empty() && uses_gpus(plan.benchmark) && plan.launcher_options.empty() &&
         std::all_of(plan.topologies.begin(), plan.topologies.end(),
                     [](const PlanTopology& one) { return one.nodes * one.ranks_per_node == 1; });
}

/// Launcher::detect where only the program itself can tell.
Launcher launcher_by_name(const Plan& plan) {
  if (plan.launcher != Launcher::detect) return plan.launcher;
  if (!plan.launcher_path.empty())
    return ("/" + plan.launcher_path).ends_with("/srun") ? Launcher::srun : plan.launcher;
  if (is_one_local_process(plan)) return Launcher::local;
  const bool prefers_slurm = !inherited_value("SLURM_JOB_ID").empty() || find_executable("mpirun").empty();
  return prefers_slurm && !find_executable("srun").empty() ? Launcher::srun : Launcher::detect;
}

/// Where several MPIs are installed, distributions tell their launchers apart by a suffix.
std::string usual_launcher_program(Launcher launcher) {
  if (launcher == Launcher::srun) return "srun";
  if (launcher == Launcher::mpich) return find_executable("mpiexec.hydra").empty() ? "mpiexec" : "mpiexec.hydra";
  const bool suffixed = launcher != Launcher::detect && !find_executable("mpirun.openmpi").empty() &&
                        run_briefly({.words = {"mpirun", "--version"}}).output.find("Open") == std::string::npos;
  return suffixed ? "mpirun.openmpi" : "mpirun";
}

/// From "mpirun (Open MPI) 4.1.4", "mpiexec (OpenRTE) 4.1.4", or "HYDRA build details:" and "Version: 4.0.2".
void identify_mpi(const std::string& output, Site& site) {
  const std::vector<std::string_view> words = split_blanks(output);
  const bool hydra = output.find("HYDRA") != std::string::npos;
  Launcher found = Launcher::detect;
  for (std::size_t i = 0; i + 1 < words.size() && found == Launcher::detect; ++i) {
    if (hydra ? words[i] != "Version:" : words[i] != "MPI)" && words[i] != "(OpenRTE)") continue;
    const std::string_view number = words[i + 1];
    site.launcher_version = (hydra ? "MPICH " : "Open MPI ") + std::string(number);
    const bool old = number.size() > 1 && number[1] == '.' && number[0] < '5';
    found = hydra ? Launcher::mpich : old ? Launcher::openmpi4 : Launcher::openmpi5;
  }
  if (site.launcher != Launcher::detect && site.launcher != Launcher::openmpi) return;
  site.assumed = found == Launcher::detect;
  site.launcher = site.assumed ? Launcher::openmpi4 : found;
}

std::string own_benchmark_for(const Plan& plan, Launcher launcher) {
  const auto is_pmi2 = [](const std::string& word) { return word == "pmi2" || word == "--mpi=pmi2"; };
  const bool mpich =
      launcher == Launcher::mpich || std::any_of(plan.launcher_options.begin(), plan.launcher_options.end(), is_pmi2);
  for (const std::string& folder : {own_folder() + "/", std::string()}) {
    for (const char* name : {mpich ? "ringside-bench-mpich" : "ringside-bench-openmpi", "ringside-bench"}) {
      if (std::string found = find_executable(folder + name); !found.empty()) return found;
    }
  }
  return "ringside-bench";
}

}  // namespace

std::string find_executable(const std::string& program) {
  const auto executable = [](const std::string& path) {
    struct stat status = {};
    return stat(path.c_str(), &status) == 0 && S_ISREG(status.st_mode) && access(path.c_str(), X_OK) == 0;
  };
  if (program.find('/') != std::string::npos) return executable(program) ? program : "";
  const std::string folders = inherited_value("PATH");
  for (const std::string_view folder : split(folders, ':')) {
    std::string path = text("{}/{}", folder.empty() ? "." : folder, program);
    if (executable(path)) return path;
  }
  return "";
}

std::string inherited_value(const char* name) {
  const char* const value = std::getenv(name);
  return value != nullptr ? value : "";
}

std::string own_folder() { return std::filesystem::read_symlink("/proc/self/exe").parent_path(); }

std::string own_host_name() {
  std::array<char, HOST_NAME_MAX + 1> name{};
  gethostname(name.data(), HOST_NAME_MAX);
  return name.data();
}

bool is_this_machine(const PlanHost& host) {
  const std::string own = own_host_name();
  return host.address == "localhost" || host.address == "127.0.0.1" || host.address == own ||
         host.address == own.substr(0, own.find('.'));
}

Site survey_site(const Plan& plan) {
  Site site{
      .launcher = launcher_by_name(plan), .root = geteuid() == 0, .library_path = inherited_value("LD_LIBRARY_PATH")};
  for (char** entry = environ; *entry != nullptr; ++entry) {
    const std::string_view variable = *entry;
    if (!variable.starts_with("NCCL_") && !variable.starts_with("RCCL_")) continue;
    site.inherited_settings.emplace_back(variable.substr(0, variable.find('=')));
  }
  std::sort(site.inherited_settings.begin(), site.inherited_settings.end());
  if (site.launcher == Launcher::local) {
    site.launcher_program.clear();
  } else {
    site.launcher_program = plan.launcher_path.empty() ? usual_launcher_program(site.launcher) : plan.launcher_path;
  }
  if (site.launcher != Launcher::local && site.launcher != Launcher::srun) {
    identify_mpi(run_briefly({with_library_path({}, plan, site), {site.launcher_program, "--version"}}).output, site);
  }
  site.slurm = slurm_of_environment(plan);
  // A container has its own programs and libraries.
  if (plan.container.image.empty()) site.own_benchmark = own_benchmark_for(plan, site.launcher);
  if (!plan.container.image.empty()) site.library_path.clear();
  return site;
}

}  // namespace ringside
