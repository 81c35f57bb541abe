#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "core/collective.h"
#include "core/error.h"

namespace ringside {

/// Variables in the order in which they were first set. No name occurs twice.
using Environment = std::vector<std::pair<std::string, std::string>>;

/// `base`, with the variables of `over` added or replaced.
Environment overlaid(Environment base, const Environment& over);
std::optional<std::string> variable_in(const Environment& environment, std::string_view name);

enum class Launcher : std::uint8_t { detect, local, openmpi, openmpi4, openmpi5, mpich, srun };
std::string_view name_of(Launcher launcher);
Launcher parse_launcher(std::string_view name);

enum class Benchmark : std::uint8_t { ringside_bench, nccl_tests, rccl_tests, osu };
std::string_view name_of(Benchmark benchmark);
Benchmark parse_benchmark(std::string_view name);
constexpr bool uses_gpus(Benchmark tool) { return tool == Benchmark::nccl_tests || tool == Benchmark::rccl_tests; }

constexpr const char* devices_variable(Benchmark tool) {
  return tool == Benchmark::rccl_tests ? "HIP_VISIBLE_DEVICES" : "CUDA_VISIBLE_DEVICES";
}

/// The stages of an acceptance, in the order in which they run.
enum class StageKind : std::uint8_t { nodes, pairs, rails, leaves, across_leaves, whole, burn_in };
std::string_view name_of(StageKind kind);
StageKind parse_stage_kind(std::string_view name);

struct PlanHost {
  std::string name;
  std::string address;
  std::optional<int> slots;
};

std::vector<std::string> host_names_of(const std::vector<PlanHost>& hosts);

/// "45 s", "12 min" or "2.5 h".
std::string format_duration(double seconds);

/// The least bus bandwidth that passes: typed, or a share of the prediction. With neither, there is none.
struct Threshold {
  std::optional<double> busbw_gbs;
  std::optional<double> share;
  Place place;
};

/// One scale at which each collective runs.
struct PlanTopology {
  std::string label;
  int nodes = 1;
  int ranks_per_node = 1;  // processes, each of which may drive several GPUs
  Environment environment;
  std::map<Collective, Environment> collective_environment;
  std::map<Collective, Threshold> thresholds;
  Place place;
};

/// One side of an experiment.
struct PlanVariant {
  std::string name;
  std::string reference;  // empty if it is compared with none
  Environment environment;
  std::string cpus;  // as taskset takes them
  std::optional<int> busy_cpu;
  std::vector<std::string> launcher_options;
  std::vector<std::string> arguments;
  Place place;
};

struct PlanTest {
  Collective collective = Collective::allreduce;
  std::string program;  // a path or a name on the PATH; empty for the ringside-bench that suits the launcher
};

/// What to run, where, and what to expect of it. Paths are absolute, except for the report's folder.
struct Plan {
  enum class Kind : std::uint8_t { acceptance, experiment, scan, staged };
  struct Ssh {
    std::string user;
    std::vector<std::string> options;
    bool preflight = true;
  };
  struct Sizes {
    std::uint64_t first = 0;
    std::uint64_t last = 0;
    int factor = 2;
  };
  struct Debug {
    bool enabled = true;
    Environment environment;
    std::vector<std::string> arguments;
  };
  /// A plan in stages has the last two as well.
  struct Scan {
    int rounds = 3;          // of disjoint pairs, before any retest
    int parallel = 64;       // launches at once
    double tolerance = 0.2;  // how far below its peers a result is slow
  };
  struct Stage {
    StageKind kind = StageKind::nodes;
    std::vector<PlanTest> tests;
    Sizes sizes;
    int iterations = 1;
    Environment environment;
    std::map<Collective, Threshold> thresholds;
    double seconds = 0;  // of a burn-in
  };
  /// Which hosts share a leaf switch, in one of three ways or in none.
  struct Leaves {
    std::vector<std::string> names;
    std::vector<std::string> hosts;  // for each name, a list as Slurm writes it
    std::string file;                // Slurm's topology.conf
    int size = 0;                    // so many neighbours in the list of hosts
  };
  /// For Slurm's plugin pyxis.
  struct Container {
    std::string image;
    std::vector<std::string> mounts;
  };

  std::string file;
  std::string name;
  std::string description;
  Kind kind = Kind::acceptance;
  bool enabled = true;

  std::vector<PlanHost> hosts;  // none for this machine, or for the nodes that a scheduler gave
  std::string hostfile;         // in place of `hosts`
  Ssh ssh;
  Container container;
  Launcher launcher = Launcher::detect;
  std::string launcher_path;
  std::vector<std::string> launcher_options;
  std::string interface;  // for the launcher's and MPI's own TCP traffic
  bool oversubscribe = false;
  std::vector<std::string> library_path;
  Environment environment;
  double timeout_seconds = 1800;

  Benchmark benchmark = Benchmark::ringside_bench;
  std::vector<PlanTest> tests;
  std::optional<Sizes> sizes;
  std::optional<int> warmup;
  std::optional<int> iterations;
  int gpus_per_rank = 1;
  std::vector<std::string> arguments;

  std::vector<PlanTopology> topologies;
  std::string machine;
  std::vector<PlanVariant> variants;
  int replicates = 2;
  std::optional<double> same_within_percent;
  std::optional<double> unstable_cv_percent;
  Debug debug;
  Scan scan;
  std::vector<Stage> stages;
  Leaves leaves;
  int ranks_per_node = 0;  // of a plan in stages; 0 to learn it from the nodes

  std::string report_folder = "runs";
  std::string report_format = "md";
};

std::string_view name_of(Plan::Kind kind);
Plan::Kind parse_plan_kind(std::string_view name);

}  // namespace ringside
