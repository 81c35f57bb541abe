#pragma once

#include <functional>
#include <string>
#include <vector>

#include "launch/site.h"
#include "records/manifest.h"

namespace ringside {

/// Runs the manifest's planned cases, and a scan's retests, until all have ended or interrupted() is true. Saves the
/// manifest as cases start and end, and gives `tell` a line of progress for each. A failure to write throws a
/// WriteError, after the processes have been ended.
void run_cases(Manifest& manifest, const Plan& plan, const Site& site,
               const std::function<void(const std::string&)>& tell);

/// Likewise for some of its cases that may run at once, of which it tells only the failures.
void run_round(Manifest& manifest, const Plan& plan, const std::vector<Case*>& cases,
               const std::function<void(const std::string&)>& tell);

bool has_log_on_disk(const Manifest& manifest, const Case& one);

/// Makes each case that didn't finish, or whose log is gone, a planned one again, with its command taken from the plan.
/// Their logs stay where they are until the case starts.
void plan_missing_cases(Manifest& manifest, const Plan& plan, const Site& site);

}  // namespace ringside
