#pragma once

#include <optional>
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
  bool pcie_only = false;  // no NVLink joins the GPUs
};

/// From the GPU's name and the NICs in the log. Where several machines have that GPU, it is the most modest one on
/// which the result is possible. Nothing if the log names no GPU, or an unknown one.
std::optional<Guess> guess_machine(const Run& run);

/// Whether every machine with the run's GPU joins them by NVLink or its like.
bool has_nvlink(const Run& run);

}  // namespace ringside
