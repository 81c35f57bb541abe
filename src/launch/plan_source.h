#pragma once

// The plan that a command line asks for.

#include <string>
#include <vector>

#include "launch/run_plan.h"

namespace ringside {

std::string absolute_path(const std::string& path);
std::string folder_of_file(const std::string& path);

/// A file or a run folder of that name comes first.
bool is_standard_plan(const PlanRequest& request);
/// Those of --hosts or --hostfile; none without either.
std::vector<PlanHost> hosts_of_request(const PlanRequest& request);
/// Parses the text of the request's plan, with any `hosts` and the request's leaves in place of its own.
Plan plan_of_request(const PlanRequest& request, const std::string& source, const std::vector<PlanHost>& hosts);

}  // namespace ringside
