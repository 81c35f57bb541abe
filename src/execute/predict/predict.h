#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "hardware/machine.h"
#include "records/run.h"
#include "workload/groups.h"

namespace ringside {

struct ListedSchedule;

struct PredictRequest {
  Collective collective = Collective::allreduce;
  std::vector<std::uint64_t> sizes;  // total bytes, as nccl-tests means them
  Grouping grouping;
  std::string algorithm;  // a name, "all", or empty for the library's own choice at each size
  std::string protocol;   // GPU machines only; empty for the library's choice
  int channels = 0;       // GPU machines only; 0 for the library's choice
  std::string method;     // "exact", "folded" or "rough"; empty for whichever suits the size of the job
  bool explain = true;    // false leaves out bottlenecks, ceilings and notes, which saves time
  std::function<void(double)> on_progress;         // takes the share that is done, from any thread
  std::shared_ptr<const ListedSchedule> schedule;  // timed in place of the library's choice, or ranked among "all"
  int calls = 1;  // MPI only: issued back to back, with no barrier between them; a row has the time per call
};

/// The speed that no algorithm can beat, set by the bytes that must cross the tightest boundary in the machine.
struct Ceiling {
  double seconds_per_byte = 0;  // per total byte
  double busbw_gbs = 0;
  std::string boundary;    // such as "node"
  std::string arithmetic;  // whole sentences
};

/// As the ceiling, but from the live links of a machine that is a graph, as fast as they really are.
struct GraphBound {
  double seconds_per_byte = 0;  // per total byte
  std::string arithmetic;       // whole sentences
};

struct Unavailable {
  std::string algorithm;
  std::string reason;
};

struct Prediction {
  /// One run; for "all", one for each algorithm under the label "algorithm", fastest first at the largest size.
  std::vector<Run> runs;
  std::optional<Ceiling> ceiling;
  std::optional<GraphBound> graph_bound;  // on a list of links, and where a schedule is synthesised or from a file
  std::vector<Unavailable> unavailable;   // for "all"
  std::vector<Row> default_rows;          // for "all": what the library would do by itself
  std::optional<double> alone_seconds;    // of the first of several groups by itself, at the largest size
  std::vector<std::string> notes;         // paragraphs that explain the figures
};

/// Simulates the collective on all the machine's ranks, with all groups at once. The sizes share all cores.
/// Throws an InputError that says why if the request can't run, or is too large to simulate.
Prediction predict(const Machine& machine, const PredictRequest& request);

/// Needs no simulation. Nothing if no data has to move, or if the machine doesn't describe its boundaries.
std::optional<Ceiling> find_ceiling(const Machine& machine, Collective collective, const Grouping& grouping = {});

}  // namespace ringside
