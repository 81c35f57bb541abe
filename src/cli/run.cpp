#include <algorithm>
#include <cstdio>
#include <memory>

#include "cli/machine_options.h"
#include "cli/output.h"
#include "core/text.h"
#include "launch/run_plan.h"
#include "report/plan.h"

namespace ringside {
namespace {

struct RunArguments {
  PlanRequest request;
  MachineOptions machine;
  Output output;
};

void tell_progress(const std::string& line) { std::fputs((line + "\n").c_str(), stderr); }

/// A failure here must not keep the result from standard output.
void write_folder_report(PlanRun& run) {
  const Output file{.path = run.manifest.path_of("report." + run.plan.report_format)};
  try {
    file.write(plan_report({run.plan, run.manifest, run.outcome}));
    tell_progress("The report is " + file.path);
  } catch (const InputError& error) {
    if (run.write_failure.empty()) run.write_failure = error.what();
  }
}

int run_and_report(const RunArguments& arguments) {
  const Format format = arguments.output.format();
  PlanRequest request = arguments.request;
  request.machine = arguments.machine.name;
  request.machine_settings = arguments.machine.variant().overrides;
  request.tell = tell_progress;
  PlanRun run = run_plan(request);
  const Verdict verdict = run.outcome.checked.verdict;
  if (verdict != Verdict::planned) write_folder_report(run);
  arguments.output.write(plan_report({run.plan, run.manifest, run.outcome, format == Format::table}));
  if (run.interrupted) return interrupted_status;
  if (!run.write_failure.empty()) {
    throw InputError(text("{}. The finished cases are kept; make room, and go on with: ringside run --resume {}",
                          run.write_failure, shell_word(run.manifest.folder)));
  }
  const std::vector<Finding>& findings = run.outcome.checked.findings;
  const bool impossible =
      std::any_of(findings.begin(), findings.end(), [](auto& one) { return one.severity == Severity::error; });
  return verdict == Verdict::planned && impossible ? 1 : exit_status_of(verdict);
}

}  // namespace

Command run_command() {
  const auto options = std::make_shared<RunArguments>();
  PlanRequest& request = options->request;
  std::vector<Argument> arguments = {
      {"PLAN", &request.path, "", "An acceptance plan, an experiment or a scan; with --resume, a run folder too", true},
      {"--dry-run", &request.dry_run, "", "Check the plan and print its commands, contacting nothing"},
      {"--resume", &request.resume, "", "Run only what is missing from a run folder, or from the plan's last one"},
      {"--folder", &request.parent_folder, "FOLDER", "Make the run folder in here (default: the plan's, else runs)"}};
  const MachineOptions::Offer offer{.required = false, .scale = false, .faults = false, .sweep = false};
  return {"run", "Run an acceptance matrix, an experiment or a scan on a cluster, and judge it",
          "ringside run examples/plans/acceptance.yaml --dry-run",
          options->output.after(options->machine.after(std::move(arguments), offer)),
          [options] { return run_and_report(*options); }};
}

}  // namespace ringside
