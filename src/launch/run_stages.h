#pragma once

#include <functional>
#include <string>

#include "analysis/plan/outcome.h"
#include "launch/site.h"
#include "records/manifest.h"

namespace ringside {

/// Takes the stages from the plan, and makes planned cases again of those that are to be repeated. A run that was
/// interrupted keeps its failures, which are results; one that came to its end tries them again.
void prepare_stages(Manifest& manifest, Plan& plan);

/// Adds the cases that a healthy cluster would get, and gives the stages with their rounds and the time in all.
stages::Outcome preview_stages(Manifest& manifest, const Plan& plan, const Site& site);

/// For each host, a case alone with each program, on which the preflight can say what the host lacks.
std::vector<Case> cases_for_preflight(const Plan& plan, const Site& site);

/// Goes through the stages until they end or interrupted() is true, launching what the manifest has no result for. The
/// hosts of the `checked` cases that were skipped take no part. Saves and throws as run_cases does.
void run_stages(Manifest& manifest, const Plan& plan, const Site& site, const std::vector<Case>& checked,
                const std::function<void(const std::string&)>& tell);

}  // namespace ringside
