#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "analysis/compare/pairing.h"
#include "analysis/evidence.h"
#include "core/finding.h"

namespace ringside {

/// A warning or an info for every layer that the logs show to differ, whether or not the time does.
Findings changed_layers(const RunPair& pair);

/// Whether NCCL's debug lines are among the facts, so that a missing fact means something.
bool has_debug_lines(const Run& run);
/// Whether a benchmark's setting can change the time of a given size.
bool affects_times(std::string_view setting);

/// The evidence of both sides of a comparison.
struct Sides {
  const RunPair& pair;
  Evidence base{pair.base.run};
  Evidence changed{pair.changed.run};

  bool use_network() const { return changed.run.nodes.value_or(1) > 1 || changed.nics_in_use > 0; }
};

/// What the two sides say about one thing.
struct Difference {
  FactList before;
  FactList after;

  Difference(const Sides& sides, Topic topic);
  Difference(const Sides& sides, Topic topic, std::string_view subject);

  /// Whether both sides speak of it, and their sets of values differ.
  bool shown() const;
  /// "from 2.22.3 to 2.26.2".
  std::string words() const;
  /// The first lines of the new side, then of the base.
  std::vector<Place> places() const;
};

/// The subjects under this topic on either side, sorted.
std::vector<std::string> subjects_of(const Sides& sides, Topic topic);

}  // namespace ringside
