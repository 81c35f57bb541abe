#pragma once

#include <string>
#include <vector>

#include "analysis/check/gpu_systems.h"
#include "analysis/evidence.h"
#include "hardware/spec.h"

namespace ringside {

/// A healthy machine that the run may have used.
struct Guess {
  MachineSpec spec;
  GpuSystem system;
  std::string options;                   // that give this machine: "--machine dgx-h100 --set nics=4"
  std::vector<std::string> assumptions;  // each says where it comes from
  std::vector<Place> evidence;
  // The NICs per node, and their Gb/s, that fit the evidence too; this machine's own come first. Empty for one node.
  std::vector<int> nic_counts;
  std::vector<double> nic_gigabits;
  bool nics_known = true;       // their number and rate are in the evidence, or the user's
  bool ports_too_slow = false;  // the evidence gives a rate that no such machine is built with
};

/// From the GPU's name and what is known of the NICs, with the usual machine first. `settings` correct them all, and
/// an InputError is thrown if they suit none. None if the run names no GPU, or an unknown one.
std::vector<Guess> guess_machines(const Evidence& evidence, const std::vector<Override>& settings = {});

/// The same machine with other NICs.
Guess with_nics(Guess guess, int count, double gigabits);

}  // namespace ringside
