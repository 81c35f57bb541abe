#pragma once

#include "commands/commands.h"
#include "report/tune.h"

namespace ringside::commands {

struct TuneRequest {
  std::string folder;  // of a run; without one, settings are proposed for the machine
  MachineRequest machine;
  double same_within_percent = usual_tuning_percent;
  TuningFiles files;

  // For a proposal and its plan.
  std::vector<Collective> collectives;  // allreduce if there are none
  std::optional<std::string> sizes;     // FIRST:LAST:FACTOR
  std::optional<std::string> hosts;     // as Slurm lists them
  std::optional<std::string> programs;  // the folder of nccl-tests on every host
  std::optional<int> replicates;
};

struct Tuned {
  Tuning tuning;
  TuningFiles files;
};

/// Writes the files that the request names.
Tuned tune(TuneRequest request, const Context& context = {});

}  // namespace ringside::commands
