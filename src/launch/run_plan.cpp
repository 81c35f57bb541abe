#include "launch/run_plan.h"

#include <sys/utsname.h>

#include <algorithm>
#include <filesystem>
#include <utility>

#include "analysis/plan/thresholds.h"
#include "core/cancel.h"
#include "core/code.h"
#include "core/text.h"
#include "core/version.h"
#include "formats/machine/load.h"
#include "formats/machine/machine_file.h"
#include "formats/plans/host_file.h"
#include "formats/plans/manifest_file.h"
#include "formats/plans/read_plan.h"
#include "launch/cases.h"
#include "launch/lay_out.h"
#include "launch/plan_source.h"
#include "launch/preflight.h"
#include "launch/process.h"
#include "launch/run_folder.h"
#include "launch/run_stages.h"
#include "launch/runner.h"

namespace ringside {
namespace {

/// Room for a manifest and a report, which are far smaller than the logs.
std::size_t bytes_to_reserve(const Manifest& manifest, const stages::Outcome& preview) {
  constexpr std::size_t bytes_per_case = 1500;
  std::size_t bytes = manifest_text(manifest).size();
  for (const stages::StageOutcome& stage : preview.stages) bytes += bytes_per_case * stage.launches;
  return (std::size_t{64} << 10) + 4 * bytes;
}

class PlanSession {
 public:
  explicit PlanSession(const PlanRequest& request) : request_(request) {}

  PlanRun run() {
    given_hosts_ = hosts_of_request(request_);
    const bool is_folder = std::filesystem::is_directory(request_.path) && !is_standard_plan(request_);
    const std::string earlier = is_folder ? given_folder() : read_plan_file();
    if (!earlier.empty()) open_earlier_run(earlier);
    site_ = survey_site(plan_);
    if (site_.launcher == Launcher::srun && contacts_hosts()) ask_sinfo(site_.slurm, site_.launcher_program);
    if (earlier.empty()) start_manifest();
    load_machine();
    if (!is_staged()) {
      if (!earlier.empty()) plan_missing_cases(manifest_, plan_, site_);
    } else if (earlier.empty()) {
      learn_cluster();
    } else {
      keep_what_was_learnt();
    }
    manifest_.take_limits_from(plan_);
    if (earlier.empty()) manifest_.secrets = secrets_of(plan_);
    note_site();
    if (is_staged()) {
      plan_stages();
    } else {
      note(settle_thresholds(manifest_.cases, plan_, machine_of(manifest_)));
      note_unnamed_hosts();
    }
    if (contacts_hosts()) {
      launch_and_judge();
    } else {
      result_.outcome = planned_outcome(manifest_, findings_);
      result_.outcome.staged = std::move(preview_);
    }
    return std::move(result_);
  }

 private:
  bool contacts_hosts() const { return !request_.dry_run && plan_.enabled; }
  bool is_staged() const { return plan_.kind == Plan::Kind::staged; }
  void note(const Findings& findings) { findings_.insert(findings_.end(), findings.begin(), findings.end()); }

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

  void parse_source() { plan_ = plan_of_request(request_, source_, given_hosts_); }

  /// Gives the run folder to resume, if there is one.
  std::string read_plan_file() {
    const bool standard = is_standard_plan(request_);
    source_ = standard ? standard_plan_text(request_.standard, Benchmark::nccl_tests) : read_plan_text(request_.path);
    parse_source();
    if (!plan_.hostfile.empty()) {
      given_hosts_ = read_host_file(plan_.hostfile);
      parse_source();
    }
    if (!request_.resume) return "";
    const std::string folder = latest_run_folder(parent_folder(), plan_.name);
    if (folder.empty()) {
      request_.tell(text("{} holds no earlier run of this plan, so all cases are missing.", parent_folder()));
    } else if (const std::string copy = folder + "/" + plan_copy_name; !standard && read_plan_text(copy) != source_) {
      throw InputError({request_.path}, text("the plan has changed since its last run; start a new run, or edit {} and "
                                             "give --resume {}",
                                             copy, shell_word(folder)));
    }
    return folder;
  }

  /// The earlier run's pass must not be taken for one of a longer burn-in, or of other GPUs.
  void refuse_other_demands(const Plan& asked, const std::string& folder) const {
    const StandardPlanOptions& given = request_.standard;
    const char* other = nullptr;
    if (!given.burn_in.empty() && asked.stages.back().seconds != plan_.stages.back().seconds) other = "--burn-in";
    if (!given.tool.empty() && asked.benchmark != plan_.benchmark) other = "--tool";
    if (!given.gpus_per_node.empty() && asked.ranks_per_node != manifest_.staging.ranks_per_node)
      other = "--gpus-per-node";
    if (other != nullptr)
      throw InputError({folder},
                       text("this run has another {}; start a new run, or resume it without that option", other));
  }

  void open_earlier_run(const std::string& folder) {
    if (!request_.dry_run) claim_.emplace(folder);
    manifest_ = read_manifest(folder);
    const std::string copy = manifest_.path_of(plan_copy_name);
    if (!given_hosts_.empty() && host_names_of(given_hosts_) != host_names_of(manifest_.hosts))
      throw InputError({folder}, "this run has other hosts; start a new run, or resume it without naming any");
    if (request_.standard != StandardPlanOptions{} || !request_.leaves.empty())
      request_.tell("A resumed run keeps its leaves, and follows " + copy);
    const Plan asked = std::move(plan_);
    plan_ = parse_plan(read_plan_text(copy), copy, folder_of_file(manifest_.plan_file),
                       manifest_.hosts_given ? manifest_.hosts : std::vector<PlanHost>{});
    if (plan_.kind != manifest_.kind || (is_staged() && host_names_of(plan_.hosts) != host_names_of(manifest_.hosts)))
      throw InputError({copy}, "the plan is now of another kind, or has other hosts; start a new run");
    if (is_staged()) manifest_.hosts = plan_.hosts;
    if (is_standard_plan(request_)) refuse_other_demands(asked, folder);
    if (!is_standard_plan(request_) && request_.standard != StandardPlanOptions{})
      throw InputError({folder},
                       "a run folder follows its own plan; expected --resume without the options of 'accept'");
  }

  void start_manifest() {
    if (is_staged() && plan_.hosts.empty()) plan_.hosts = given_hosts_ = hosts_of_scheduler(site_);
    if (is_staged() && plan_.hosts.empty())
      throw InputError("there are no hosts to test; expected --hosts or --hostfile, or to run inside an allocation");
    manifest_ = {.name = plan_.name,
                 .kind = plan_.kind,
                 .benchmark = plan_.benchmark,
                 .plan_file = absolute_path(request_.path),
                 .started = utc_time(),
                 .launched_from = own_host_name(),
                 .hosts = plan_.hosts,
                 .hosts_given = !given_hosts_.empty(),
                 .machine = plan_.machine,
                 .cases = planned_cases(plan_, site_)};
  }

  void learn_cluster() {
    if (contacts_hosts()) node_ = learn_node(plan_, site_);
    if (is_standard_plan(request_)) {
      source_ = standard_plan_text(request_.standard, tool_for(manifest_, plan_, site_, node_));
      parse_source();
      manifest_.benchmark = plan_.benchmark;
    }
    note(lay_out(manifest_, plan_, site_, node_, contacts_hosts()));
    // The answers were cut short then, and must not be kept for --resume.
    throw_if_cancelled();
  }

  void keep_what_was_learnt() {
    for (const Finding& finding : manifest_.findings) {
      if (finding.code == Code::cluster_learnt || finding.code == Code::missing_hardware) findings_.push_back(finding);
    }
  }

  /// A real run makes its cases as it goes, but first meets whatever would stop a healthy one's.
  void plan_stages() {
    prepare_stages(manifest_, plan_);
    Manifest healthy = manifest_;
    preview_ = preview_stages(healthy, plan_, site_);
    // Shares are of the prediction that `check` makes for each log.
    std::vector<Case> typed = healthy.cases;
    std::erase_if(typed, [](const Case& one) { return one.threshold.share || one.retest; });
    note(settle_thresholds(typed, plan_, machine_of(manifest_)));
    if (!contacts_hosts()) manifest_ = std::move(healthy);
  }

  /// Without names, a topology of one node runs only where the launcher puts it.
  void note_unnamed_hosts() {
    const auto is_alone = [](const Case& one) { return one.nodes == 1; };
    if (plan_.kind != Plan::Kind::acceptance || !plan_.hosts.empty() || site_.slurm.job_hosts.size() < 2 ||
        site_.launcher == Launcher::local || std::none_of(manifest_.cases.begin(), manifest_.cases.end(), is_alone))
      return;
    findings_.push_back({Code::hosts_untested, Severity::warning,
                         text("The plan names no hosts, so only one of the allocation's {} runs alone.",
                              counted(std::ssize(site_.slurm.job_hosts), "node")),
                         "To test each, start a new run with --hosts \"$SLURM_JOB_NODELIST\"."});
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
      if (!manifest_.machine_settings.empty() && !is_staged())
        throw InputError("--set changes a machine; name one with --machine");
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
    claim_->reserve(bytes_to_reserve(manifest_, preview_));
    if (node_) save_listings(*node_, manifest_.folder);
    std::vector<Case> of_hosts = is_staged() ? cases_for_preflight(plan_, site_) : std::vector<Case>{};
    note(preflight(is_staged() ? of_hosts : manifest_.cases, plan_, site_));
    note_findings();
    for (const Finding& finding : findings_) {
      if (finding.severity != Severity::info) request_.tell("warning: " + finding.message);
      if (finding.code == Code::cluster_learnt) request_.tell(finding.message);
    }
    if (!is_staged()) return run_cases(manifest_, plan_, site_, request_.tell);
    request_.tell(text("If all is well, the stages take about {}.", format_duration(*preview_.estimated_seconds)));
    run_stages(manifest_, plan_, site_, of_hosts, request_.tell);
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
  std::vector<PlanHost> given_hosts_;  // from anywhere but the text of the plan
  Site site_;
  std::optional<LearntNode> node_;
  stages::Outcome preview_;
  std::optional<FolderClaim> claim_;
  std::vector<Finding> findings_;
};

}  // namespace

PlanRun run_plan(const PlanRequest& request) { return PlanSession(request).run(); }

}  // namespace ringside
