#pragma once

#include <deque>
#include <string>
#include <vector>

#include "analysis/stages/ledger.h"
#include "analysis/stages/outcome.h"

namespace ringside::stages {

/// What the judge needs to know of a plan's stages.
std::vector<Staging::Stage> stages_of(const Plan& plan);

struct Acceptance {
  Outcome outcome;
  std::deque<Result> results;
  Findings findings;  // besides those of the results that are not explained
  Verdict verdict = Verdict::unjudged;
};

/// Takes a cluster through the stages. The launches follow from the earlier results alone, so a run is resumed, or
/// judged again, by going through this once more with the results that it has. `tolerance` is the share by which a
/// launch may be slower than its peers.
Acceptance accept(const Staging& staging, const std::vector<std::string>& host_names, double tolerance,
                  const Cluster& cluster);

}  // namespace ringside::stages
