#include <algorithm>

#include "analysis/plan/folders.h"
#include "analysis/training/profile.h"
#include "commands/commands.h"
#include "core/cancel.h"
#include "core/code.h"
#include "core/reading_progress.h"
#include "core/text.h"
#include "core/units.h"
#include "report/timeline.h"

namespace ringside::commands {
namespace {

/// Among several collectives an algorithm may suit only some, but one that suits none is a mistake.
void refuse_useless_algorithm(const Check& result) {
  const auto took_it = [](const Judgement& judged) {
    return judged.predicted && std::count(judged.codes.begin(), judged.codes.end(), Code::algorithm_ignored) == 0;
  };
  if (std::any_of(result.runs.begin(), result.runs.end(), took_it)) return;
  if (const Finding* ignored = find_code(result.findings, Code::algorithm_ignored)) throw InputError(ignored->message);
}

}  // namespace

LogOptions checked(const LogOptions& options) {
  for (const std::optional<int>& count : {options.ranks, options.nodes}) {
    if (count && (*count < 1 || *count > most_ranks))
      throw InputError(text("--ranks and --nodes take 1 to {}, not {}", with_commas(most_ranks), *count));
  }
  if (options.ranks && options.nodes > options.ranks) throw InputError("--nodes can't be more than --ranks");
  return options;
}

CheckOptions check_options(const MachineRequest& request, const std::optional<MachineSpec>& machine,
                           std::optional<double> min_busbw_bytes_per_second) {
  if (!(min_busbw_bytes_per_second.value_or(1) > 0))
    throw InputError("--min-busbw is zero; expected a rate such as 400GB/s");
  CheckOptions options{.min_busbw_bytes_per_second = min_busbw_bytes_per_second,
                       .machine = machine ? &*machine : nullptr};
  if (!machine) options.guess_settings = request.overrides;
  return options;
}

Logs read(const ReadRequest& request, const Context& context) {
  const CancelScope scope(context.stop);
  ReadingProgress progress(context.progress, {});
  ReadingProgress::expect(bytes_to_read(request.files));
  Logs logs = read_logs(request.files, checked(request.options));
  progress.of_work()(1);
  if (!logs.job.empty() && logs.runs.empty() && logs.evidence.empty())
    throw InputError("these are a training job's files, which hold no benchmark's rows; 'ringside check' reads them");
  for (const Finding& note : logs.notes) {
    const std::string place = note.evidence.empty() ? "" : to_string(note.evidence.front()) + ": ";
    context.warn(place + note.message + (note.next_step.empty() ? "" : " " + note.next_step));
  }
  return logs;
}

Check check(const CheckRequest& request, const Context& context) {
  const CancelScope scope(context.stop);
  if (request.logs.files.empty()) throw InputError("expected at least one log");
  const std::optional<MachineSpec> machine = load_spec(request.machine);
  CheckOptions options = check_options(request.machine, machine, request.min_busbw_bytes_per_second);
  options.algorithm = request.algorithm;
  if (request.min_percent) {
    if (!(*request.min_percent > 1 && *request.min_percent <= 100))
      throw InputError(text("--min-percent is {}; expected a percentage above 1, up to 100", *request.min_percent));
    options.min_share = *request.min_percent / 100;
  }
  ReadingProgress progress(context.progress, {.seconds = 1, .per_second_of_reading = 0.5});
  ReadingProgress::expect(bytes_to_read(request.logs.files));
  options.on_progress = progress.of_work();
  Check result = check_logs_and_run_folders(request.logs.files, {options, checked(request.logs.options)});
  if (request.timeline) {
    if (!result.job || !result.job->graph) throw InputError("--timeline needs traces of PyTorch's profiler");
    TimelineFile(*request.timeline).finish(*result.job);
  }
  refuse_useless_algorithm(result);
  options.on_progress(1);
  return result;
}

}  // namespace ringside::commands
