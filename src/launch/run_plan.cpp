#include "launch/run_plan.h"

#include <sys/utsname.h>

#include <algorithm>
#include <filesystem>

#include "analysis/plan/thresholds.h"
#include "core/code.h"
#include "core/text.h"
#include "core/version.h"
#include "formats/machine/load.h"
#include "formats/machine/machine_file.h"
#include "formats/plans/manifest_file.h"
#include "formats/plans/read_plan.h"
#include "launch/cases.h"
#include "launch/preflight.h"
#include "launch/process.h"
#include "launch/run_folder.h"
#include "launch/runner.h"

namespace ringside {
namespace {

std::string absolute_path(const std::string& path) { return std::filesystem::absolute(path).lexically_normal(); }
std::string folder_of_file(const std::string& path) { return std::filesystem::path(absolute_path(path)).parent_path(); }

/// Room for a manifest and a report, which are far smaller than the logs.
std::size_t bytes_to_reserve(const Manifest& manifest) {
  return (std::size_t{64} << 10) + 4 * manifest_text(manifest).size();
}

class PlanSession {
 public:
  explicit PlanSession(const PlanRequest& request) : request_(request) {}

  PlanRun run() {
    const std::string earlier = std::filesystem::is_directory(request_.path) ? given_folder() : read_plan_file();
    if (!earlier.empty()) open_earlier_run(earlier);
    site_ = survey_site(plan_);
    if (earlier.empty()) {
      start_manifest();
    } else {
      plan_missing_cases(manifest_, plan_, site_);
    }
    manifest_.take_limits_from(plan_);
    if (earlier.empty()) manifest_.secrets = secrets_of(plan_);
    note_site();
    load_machine();
    for (Finding& finding : settle_thresholds(manifest_.cases, plan_, machine_of(manifest_)))
      findings_.push_back(std::move(finding));
    if (request_.dry_run || !plan_.enabled) {
      result_.outcome = planned_outcome(manifest_, findings_);
    } else {
      launch_and_judge();
    }
    return std::move(result_);
  }

 private:
  const std::string& parent_folder() const {
    return request_.parent_folder.empty() ? plan_.report_folder : request_.parent_folder;
  }

  std::string given_folder() const {
    if (!is_run_folder(request_.path))
      throw InputError({request_.path}, text("this folder has no {} of a run; expected a plan", manifest_file_name));
    if (!request_.resume)
      throw InputError({request_.path}, "this is a run folder; expected a plan, or --resume to go on with it");
    return (std::filesystem::path(request_.path) / manifest_file_name).parent_path();
  }

  /// Gives the run folder to resume, if there is one.
  std::string read_plan_file() {
    source_ = read_plan_text(request_.path);
    plan_ = parse_plan(source_, request_.path, folder_of_file(request_.path));
    if (!request_.resume) return "";
    const std::string folder = latest_run_folder(parent_folder(), plan_.name);
    if (folder.empty()) {
      request_.tell(text("{} holds no earlier run of this plan, so all cases are missing.", parent_folder()));
    } else if (const std::string copy = folder + "/" + plan_copy_name; read_plan_text(copy) != source_) {
      throw InputError({request_.path}, text("the plan has changed since its last run; start a new run, or edit {} and "
                                             "give --resume {}",
                                             copy, shell_word(folder)));
    }
    return folder;
  }

  void open_earlier_run(const std::string& folder) {
    if (!request_.dry_run) claim_.emplace(folder);
    manifest_ = read_manifest(folder);
    const std::string copy = manifest_.path_of(plan_copy_name);
    plan_ = parse_plan(read_plan_text(copy), copy, folder_of_file(manifest_.plan_file));
  }

  void start_manifest() {
    manifest_ = {.name = plan_.name,
                 .kind = plan_.kind,
                 .benchmark = plan_.benchmark,
                 .plan_file = absolute_path(request_.path),
                 .started = utc_time(),
                 .launched_from = own_host_name(),
                 .hosts = plan_.hosts,
                 .machine = plan_.machine,
                 .cases = planned_cases(plan_, site_)};
  }

  void note_site() {
    utsname system{};
    uname(&system);
    manifest_.versions["ringside"] = version();
    manifest_.versions["kernel"] = system.release;
    manifest_.versions["launcher"] =
        site_.launcher_version.empty() ? std::string(name_of(site_.launcher)) : site_.launcher_version;
    if (!plan_.enabled) {
      findings_.push_back({Code::plan_disabled,
                           Severity::warning,
                           "The plan says 'enabled: false', so it has no cases.",
                           "Change that to run it.",
                           {{plan_.file}}});
    } else if (site_.assumed) {
      findings_.push_back({Code::launcher_assumed, Severity::info,
                           text("{} is not on this machine, or names no known MPI, so the commands are for Open MPI 4.",
                                site_.launcher_program),
                           "To choose another, set the key 'launcher' to openmpi5, mpich or srun."});
    }
  }

  void load_machine() {
    if (!request_.machine.empty()) {
      const bool file =
          std::filesystem::is_regular_file(request_.machine) ||
          (request_.machine.find('/') != std::string::npos && std::filesystem::is_directory(request_.machine));
      manifest_.machine = file ? absolute_path(request_.machine) : request_.machine;
      manifest_.machine_settings.clear();
      manifest_.machine_text.clear();
    }
    for (const Override& change : request_.machine_settings)
      manifest_.machine_settings.push_back(change.key + "=" + change.value);
    if (manifest_.machine.empty()) {
      if (!manifest_.machine_settings.empty()) throw InputError("--set changes a machine; name one with --machine");
      return;
    }
    // A resumed run takes up an edited file, and does without one that has gone.
    if (manifest_.machine_text.empty() || std::filesystem::is_regular_file(manifest_.machine)) keep_machine_file();
  }

  void keep_machine_file() {
    const MachineSpec spec = load_machine_spec(manifest_.machine);
    // A bad value is reported at its line of the user's own file.
    MachineSpec changed = spec;
    apply_machine_settings(manifest_, changed);
    build_machine(changed);
    const std::vector<std::string> builtin = builtin_machine_names();
    if (std::count(builtin.begin(), builtin.end(), lower(manifest_.machine)) == 0)
      manifest_.machine_text = machine_file_text(spec);
  }

  /// They point to the copy of the plan from here on, as they will when the folder is checked.
  void note_findings() {
    const std::string copy = manifest_.path_of(plan_copy_name);
    manifest_.findings = findings_;
    for (Finding& finding : manifest_.findings) {
      for (Place& place : finding.evidence) place.file = copy;
    }
    for (Case& one : manifest_.cases) one.threshold.place.file = copy;
  }

  void launch() {
    note_findings();
    save_manifest(manifest_);
    claim_->reserve(bytes_to_reserve(manifest_));
    for (Finding& finding : preflight(manifest_.cases, plan_, site_)) findings_.push_back(std::move(finding));
    note_findings();
    for (const Finding& finding : findings_) {
      if (finding.severity != Severity::info) request_.tell("warning: " + finding.message);
    }
    run_cases(manifest_, plan_, site_, request_.tell);
  }

  /// Those that the logs state, besides the ones that are known before the launch.
  void note_logged_versions() {
    for (const auto& [name, topic] : {std::pair{"library", Topic::library_version},
                                      {"benchmark", Topic::tool_version},
                                      {"driver", Topic::driver_version}}) {
      FactList facts;
      for (const Judgement& judged : result_.outcome.checked.runs) {
        for (const Fact* fact : facts_about(judged.run.facts, topic)) facts.push_back(fact);
      }
      if (!facts.empty()) manifest_.versions[name] = join(values_of(facts), "; ");
    }
  }

  /// Keeps the first failure to write, so that what was measured until then is still judged and shown.
  void unless_the_disk_fails(const std::function<void()>& work) {
    try {
      work();
    } catch (const WriteError& error) {
      if (result_.write_failure.empty()) result_.write_failure = error.what();
    }
  }

  void launch_and_judge() {
    if (!claim_) {
      manifest_.folder = make_run_folder(parent_folder(), plan_.name, source_);
      claim_.emplace(manifest_.folder);
    }
    request_.tell("The run folder is " + manifest_.folder);
    {
      const InterruptionGuard guard;
      unless_the_disk_fails([&] { launch(); });
      result_.interrupted = interrupted();
    }
    claim_->free_reserve();
    unless_the_disk_fails([&] { save_manifest(manifest_); });
    result_.outcome = judge_plan(manifest_);
    note_logged_versions();
    unless_the_disk_fails([&] { save_manifest(manifest_); });
  }

  const PlanRequest& request_;
  PlanRun result_;
  Plan& plan_ = result_.plan;
  Manifest& manifest_ = result_.manifest;
  std::string source_;
  Site site_;
  std::optional<FolderClaim> claim_;
  std::vector<Finding> findings_;
};

}  // namespace

PlanRun run_plan(const PlanRequest& request) { return PlanSession(request).run(); }

}  // namespace ringside
