#pragma once

#include <string>
#include <vector>

#include "launch/slurm.h"
#include "records/plan.h"

namespace ringside {

/// What command lines depend on besides the plan: the machine from which they are launched.
struct Site {
  Launcher launcher = Launcher::openmpi4;  // never detect or openmpi
  std::string launcher_program = "mpirun";
  std::string launcher_version;  // empty if the program didn't say
  bool assumed = false;          // no program could tell which launcher it is
  bool root = false;
  std::string own_benchmark = "ringside-bench";
  std::string library_path;                     // the inherited LD_LIBRARY_PATH
  std::vector<std::string> inherited_settings;  // the names of the NCCL_ and RCCL_ variables that are set
  Slurm slurm;
};

/// Asks an MPI's launcher for its version, which contacts nothing. srun isn't asked, as it may query DNS.
Site survey_site(const Plan& plan);

/// The executable file that `program` names or that the PATH has for it; empty if there is none.
std::string find_executable(const std::string& program);
/// Of a variable of our own environment; empty if it is not set.
std::string inherited_value(const char* name);
std::string own_host_name();
/// Whether launchers start ranks on this host without ssh.
bool is_this_machine(const PlanHost& host);

/// That of the running program.
std::string own_folder();

}  // namespace ringside
