#include <algorithm>

#include "commands/commands.h"
#include "core/cancel.h"
#include "core/text.h"
#include "formats/output_file.h"
#include "report/plan.h"

namespace ringside::commands {

PlanRun run(PlanRequest request, const Context& context) {
  const CancelScope scope(context.stop);
  request.tell = context.log;
  PlanRun result = run_plan(request);
  if (result.outcome.checked.verdict == Verdict::planned) return result;
  const Format format = parse_format(result.plan.report_format);
  const std::string path = result.manifest.path_of("report." + extension_of(format));
  // A failure here must not keep the result from the caller.
  try {
    const Report report = plan_report({result.plan, result.manifest, result.outcome});
    write_file(path, render(report, format, {.command = "run"}));
    context.log("The report is " + path);
  } catch (const InputError& error) {
    if (result.write_failure.empty()) result.write_failure = error.what();
  }
  return result;
}

void throw_if_unwritten(const PlanRun& run) {
  if (run.write_failure.empty()) return;
  throw InputError(text("{}. The finished cases are kept; make room, and go on with: ringside run --resume {}",
                        run.write_failure, shell_word(run.manifest.folder)));
}

int exit_status_of(const PlanRun& run) {
  const Check& checked = run.outcome.checked;
  const auto is_error = [](const Finding& finding) { return finding.severity == Severity::error; };
  const bool impossible =
      checked.verdict == Verdict::planned && std::any_of(checked.findings.begin(), checked.findings.end(), is_error);
  return impossible ? 1 : ringside::exit_status_of(checked.verdict);
}

RecordOutcome record(const RecordRequest& request, const Context& context) {
  const CancelScope scope(context.stop);
  if (request.command.empty()) throw InputError("expected a command to record");
  if (request.trace.empty() || request.trace == "-") throw InputError("expected the path of a file after -o");
  if (const double flops = request.flops_per_second.value_or(1e6); !(flops >= 1e6 && flops <= 1e18))
    throw InputError("expected from 1e6 to 1e18 flops per second after --flops");
  RecordOutcome outcome = record_program(request);
  throw_if_cancelled();
  return outcome;
}

}  // namespace ringside::commands
