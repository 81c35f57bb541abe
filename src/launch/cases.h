#pragma once

#include <vector>

#include "analysis/stages/trial.h"
#include "launch/site.h"
#include "records/case.h"

namespace ringside {

/// The cases that are known before any has run, in their order, with their commands. A scan adds retests later.
std::vector<Case> planned_cases(const Plan& plan, const Site& site);

/// A scan's case on one or two of the plan's hosts.
Case scan_case(const Plan& plan, const Site& site, const std::vector<std::size_t>& hosts, int round);

/// The plan must have it.
const Plan::Stage& stage_of(const Plan& plan, StageKind kind);
/// The case for a stage's trial on some of `hosts`. The plan has no hosts of its own, and knows its ranks per node.
Case stage_case(Plan plan, const Site& site, const std::vector<PlanHost>& hosts, const stages::Trial& trial, int round);

/// `words` as part of a file's name.
std::string file_name_part(std::string_view words);

}  // namespace ringside
