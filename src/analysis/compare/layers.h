#pragma once

#include <string>
#include <vector>

#include "analysis/compare/pairing.h"

namespace ringside {

/// A warning or an info for every layer that the logs show to differ, whether or not the time does.
std::vector<Finding> changed_layers(const RunPair& pair);

/// Whether NCCL's debug lines are among the facts, so that a missing fact means something.
bool has_debug_lines(const Run& run);

namespace layers {

/// What the two sides say about one thing.
struct Difference {
  FactList before;
  FactList after;

  Difference(const RunPair& pair, Topic topic);
  Difference(const RunPair& pair, Topic topic, std::string_view subject);

  /// Whether both sides speak of it, and their sets of values differ.
  bool shown() const;
  /// "from 2.22.3 to 2.26.2".
  std::string words() const;
  /// The first lines of the new side, then of the base.
  std::vector<Place> places() const;
};

/// The subjects under this topic on either side, sorted.
std::vector<std::string> subjects_of(const RunPair& pair, Topic topic);

// A rule appends what it finds. A new one is a function here and a row in layers.cpp.
using Found = std::vector<Finding>;

// transport_layers.cpp
void compare_transports(const RunPair& pair, Found& found);
void compare_mpi_transports(const RunPair& pair, Found& found);
void compare_gpudirect(const RunPair& pair, Found& found);
void compare_nics(const RunPair& pair, Found& found);
void compare_nic_speeds(const RunPair& pair, Found& found);

// tuning_layers.cpp
void compare_channels(const RunPair& pair, Found& found);
void compare_nvls(const RunPair& pair, Found& found);
void compare_graphs(const RunPair& pair, Found& found);
void compare_choices(const RunPair& pair, Found& found);

// setup_layers.cpp
void compare_overrides(const RunPair& pair, Found& found);
void compare_stated_values(const RunPair& pair, Found& found);
void compare_settings(const RunPair& pair, Found& found);
void compare_hosts(const RunPair& pair, Found& found);
void compare_labels(const RunPair& pair, Found& found);
void compare_warnings(const RunPair& pair, Found& found);

/// Whether a benchmark's setting can change the time of a given size.
bool affects_times(std::string_view setting);

}  // namespace layers
}  // namespace ringside
