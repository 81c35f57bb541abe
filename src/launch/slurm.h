#pragma once

#include <map>
#include <string>
#include <string_view>
#include <vector>

#include "records/case.h"

namespace ringside {

/// What is known of the Slurm that launches, or within whose job we run.
struct Slurm {
  struct Node {
    int cpus = 0;
    int gpus = 0;
    std::string state;
  };

  std::vector<std::string> job_hosts;  // of the allocation
  bool in_job = false;
  bool reservation = false;  // the launches name one
  /// Variables of the job's own request that srun would apply to a step.
  std::vector<std::string> inherited_requests;

  // From sinfo, which a dry run doesn't ask.
  std::map<std::string, Node> nodes;
  std::string failure;  // its last words, if it failed
};

/// From the environment alone.
Slurm slurm_of_environment(const Plan& plan);
/// The command of this name that lies beside srun.
std::string slurm_program(const std::string& srun, const std::string& name);
void ask_sinfo(Slurm& slurm, const std::string& srun);
/// Lines of "NAME CPUS STATE GRES".
void read_sinfo(std::string_view output, Slurm& slurm);

/// Why srun would refuse the node, or wait for it; empty if it wouldn't.
std::string why_unusable(const Slurm& slurm, const std::string& node);

/// The fewest CPUs and the most GPUs among these nodes, or among all if there are none. 0 where unknown.
Slurm::Node resources_of(const Slurm& slurm, const std::vector<PlanHost>& hosts);

}  // namespace ringside
