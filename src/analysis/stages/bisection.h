#pragma once

#include <vector>

#include "analysis/stages/ledger.h"

namespace ringside::stages {

/// The fewest hosts that were seen to make a launch go badly: one, or several that do so only together.
struct Bisected {
  Hosts hosts;
  Results bad;
};

/// Halves the hosts of each of these launches for as long as a half goes badly too. `good` are other launches of the
/// stage, whose hosts may fill up a job. The rounds grow with the logarithm of the hosts.
std::vector<Bisected> bisect(Ledger& ledger, const Results& troubled, Results good);

}  // namespace ringside::stages
