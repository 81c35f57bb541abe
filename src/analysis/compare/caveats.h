#pragma once

#include <cstdint>
#include <vector>

#include "analysis/compare/pairing.h"

namespace ringside {

enum class Side : std::uint8_t { base, changed };

/// The runs of a side that died or gave wrong data. An error makes the result invalid. A base that merely ended early
/// gives a warning: the new side isn't shown to be bad by it.
Findings faults_of_runs(const Logs& logs, Side side);
/// The readers' notes, whose errors are likewise only warnings in the base.
Findings notes_of_side(const Logs& logs, Side side);
/// Whether one of the pair's own runs has such an error.
bool has_invalid_run(const RunPair& pair);

/// For a run of the base that the new side lacks.
Finding missing_partner(const Unmatched& unmatched);
/// The sizes that the base measured and the new side didn't.
std::vector<std::uint64_t> missing_sizes(const RunPair& pair);

/// What limits the trust that a comparison deserves: lone samples, unlike runs taken as repeats, missing sizes.
std::vector<Finding> caveats_of(const RunPair& pair, const Comparison& comparison);

}  // namespace ringside
