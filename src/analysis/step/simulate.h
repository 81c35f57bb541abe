#pragma once

#include <optional>

#include "analysis/step/network.h"
#include "records/gantt.h"
#include "workload/step/memory.h"

namespace ringside {

/// Where a step's time goes, on average over the stages. The parts add up to the step.
struct StepParts {
  double compute_seconds = 0;
  double launch_seconds = 0;                           // the GPU waits for its host
  std::array<double, parallelisms> exposed_seconds{};  // communication that nothing hides
  double bubble_seconds = 0;

  /// Each part's name and time.
  std::vector<std::pair<std::string, double>> named() const;
};

struct LayoutResult {
  Layout layout;
  std::vector<int> chunk_layers;  // in the model's order
  double seconds = 0;
  StepParts parts;
  std::array<std::string, parallelisms> limits;  // what holds back each kind of communication
  StepMemory memory;
  bool fits = false;
  std::vector<std::string> notes;  // on where its groups and its slow GPUs lie
};

/// Times a possible layout on the executor.
LayoutResult simulate_step(const Training& training, const Layout& layout, StepNetwork& network);
/// With a process for each stage. Throws an InputError if the step is too long to draw.
Gantt step_gantt(const Training& training, const Layout& layout, StepNetwork& network);

}  // namespace ringside
