#include "launch/plan_source.h"

#include <filesystem>

#include "core/text.h"
#include "core/units.h"
#include "formats/plans/host_file.h"
#include "formats/plans/manifest_file.h"
#include "formats/plans/read_plan.h"
#include "formats/plans/values.h"

namespace ringside {
namespace {

Plan::Leaves leaves_of_option(const std::string& word) {
  const std::optional<std::int64_t> size = to_integer(word);
  if (!size) return {.file = word};
  if (*size < 1 || *size > most_plan_hosts)
    throw InputError(text("--leaves is {}; expected the hosts per leaf, or Slurm's topology.conf", *size));
  return {.size = static_cast<int>(*size)};
}

}  // namespace

std::string absolute_path(const std::string& path) { return std::filesystem::absolute(path).lexically_normal(); }
std::string folder_of_file(const std::string& path) { return std::filesystem::path(absolute_path(path)).parent_path(); }

bool is_standard_plan(const PlanRequest& request) {
  return request.path == standard_plan_name && !std::filesystem::is_regular_file(request.path) &&
         !is_run_folder(request.path);
}

std::vector<PlanHost> hosts_of_request(const PlanRequest& request) {
  if (!request.hostfile.empty()) {
    if (!request.hosts.empty()) throw InputError("expected either --hosts or --hostfile");
    return read_host_file(request.hostfile);
  }
  return at_place({"--hosts"}, [&] {
    std::vector<PlanHost> hosts = hosts_in_line(join(request.hosts, " "));
    if (hosts.empty() && !request.hosts.empty()) throw InputError("expected names, or a range such as gpu[01-16]");
    refuse_repeated_hosts(hosts);
    return hosts;
  });
}

Plan plan_of_request(const PlanRequest& request, const std::string& source, const std::vector<PlanHost>& hosts) {
  const bool standard = is_standard_plan(request);
  if (!standard && request.standard != StandardPlanOptions{}) {
    throw InputError(
        text("--tool, --programs, --gpus-per-node, --burn-in, --launcher, --launcher-options and "
             "--container are for the plan '{}'; a plan's file has keys for them",
             standard_plan_name));
  }
  Plan plan;
  try {
    plan = parse_plan(source, request.path, folder_of_file(request.path), hosts);
  } catch (const InputError& error) {
    if (!standard || !error.has_place()) throw;
    // The user has typed options, and never seen the lines that they became.
    throw InputError(std::string(error.what()).substr(to_string(error.place()).size() + 2));
  }
  if (request.leaves.empty()) return plan;
  if (plan.kind != Plan::Kind::staged) throw InputError({request.path}, "--leaves is for a plan with 'stages'");
  plan.leaves = leaves_of_option(request.leaves);
  return plan;
}

}  // namespace ringside
