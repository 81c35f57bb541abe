#pragma once

// A cluster of DGX H100 nodes on rails that exists only in the simulator. Each launch of the stages is simulated with
// the faults that it meets, given noise, and judged by `check` against the healthy machine, as a real one's log would
// be.

#include <cstdint>
#include <map>
#include <random>
#include <string>
#include <vector>

#include "analysis/check/expectation.h"
#include "analysis/stages/stages.h"

namespace ringside {

struct SeededFault {
  enum class Kind : std::uint8_t {
    gpu,         // its NVLinks
    nic,         // its port
    rail,        // that NIC of every node
    leaf,        // the ports of a leaf switch
    uplinks,     // of a leaf switch
    collapse,    // all NICs of a node, after some time under load
    large_jobs,  // a node that makes allreduce fail on half of the hosts or more
    dead,        // a node that makes every job with others fail
    fleet,       // every NIC
  };

  Kind kind = Kind::gpu;
  std::size_t host = 0;  // or one on the leaf
  int rail = 0;          // or the GPU; -1 for the leaf switches of all rails
  double speed = 0.5;    // as a share of the healthy one
  double onset_seconds = 0;
};

class StandInCluster {
 public:
  StandInCluster(std::size_t hosts, std::size_t hosts_per_leaf);

  /// Runs the standard plan's stages. Each launch, and each cycle of a burn-in, is off by a normal error of `noise`.
  stages::Acceptance accept(const std::vector<SeededFault>& faults, std::mt19937& random, double noise = 0.02);

  /// Of the five kinds from `gpu` to `collapse`, with leaves as one, on different parts, at from 30% to 75%.
  std::vector<SeededFault> draw_faults(int count, std::mt19937& random) const;
  /// Whether each is reported at its very part, and nothing else is.
  bool is_exact(const stages::Acceptance& done, const std::vector<SeededFault>& faults) const;

  Staging staging;
  std::vector<std::string> names;

 private:
  bool is_at(const stages::Fault& found, const SeededFault& seeded) const;
  double call_seconds(const stages::Trial& trial, const std::vector<SeededFault>& faults);
  stages::Sample launch(const stages::Trial& trial, const std::vector<SeededFault>& faults, std::mt19937& random,
                        double noise);

  std::size_t hosts_per_leaf_;
  MachineSpec machine_;
  std::map<std::string, double> simulated_;
  SimulatedJobs expected_;
};

}  // namespace ringside
