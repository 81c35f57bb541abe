#pragma once

#include <string>
#include <vector>

#include "core/run.h"
#include "machine/spec.h"

namespace ringside {

/// A healthy machine that the run may have used.
struct Guess {
  MachineSpec spec;
  std::string options;                   // that give this machine: "--machine dgx-h100 --set nics=4"
  std::vector<std::string> assumptions;  // each says whether the log or the built-in machine is its source
  std::vector<Place> evidence;
  bool pcie_only = false;     // no NVLink joins the GPUs
  bool nics_assumed = false;  // their number or their rate
};

/// From the GPU's name and the NICs in the log, the most modest first. None if it names no GPU, or an unknown one.
std::vector<Guess> guess_machines(const Run& run);

/// Whether every machine with the run's GPU joins them by NVLink or its like.
bool has_nvlink(const Run& run);

}  // namespace ringside
