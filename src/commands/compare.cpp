#include <algorithm>

#include "analysis/plan/folders.h"
#include "commands/commands.h"
#include "core/cancel.h"
#include "core/reading_progress.h"
#include "formats/plans/manifest_file.h"

namespace ringside::commands {
namespace {

/// --where selects timings; a debug log has no such columns.
Logs read_debug_logs(const std::vector<InputFile>& files, LogOptions options) {
  options.where.clear();
  Logs logs;
  append_as_evidence(logs, read_logs(files, options));
  return logs;
}

Logs read_side(const std::vector<InputFile>& files, const std::vector<InputFile>& evidence, const LogOptions& options) {
  Logs logs = read_logs(files, options);
  append(logs, read_debug_logs(evidence, options));
  return logs;
}

Comparisons compare_one_table(const CompareRequest& request, const CompareOptions& options) {
  const std::string by = request.by.value_or("variant");
  Logs logs = read_side(request.logs.files, request.changed_evidence, request.logs.options);
  Logs of_reference = read_debug_logs(request.base_evidence, request.logs.options);
  if (!of_reference.evidence.empty() && request.reference.empty())
    throw InputError("--base-evidence needs --reference");
  for (Run& run : of_reference.evidence) run.labels[by] = request.reference;
  append(logs, std::move(of_reference));
  return compare_variants(logs, by, request.reference, options);
}

Comparisons compare_logs(const CompareRequest& request, const CompareOptions& options) {
  const std::vector<InputFile>& files = request.logs.files;
  const bool lists = !request.base.empty() || !request.changed.empty();
  const bool variants = request.by || !request.reference.empty() || files.size() == 1;
  if (!lists && variants && !files.empty()) return compare_one_table(request, options);
  const bool complete = lists ? !request.base.empty() && !request.changed.empty() && files.empty() : files.size() == 2;
  if (variants || !complete)
    throw InputError("expected BASE NEW, or --base FILE... --new FILE..., or FILE... --by LABEL --reference NAME");
  const std::vector<InputFile> base = lists ? request.base : std::vector{files[0]};
  const std::vector<InputFile> changed = lists ? request.changed : std::vector{files[1]};
  const auto is_piped = [](const InputFile& file) { return file.name == "-"; };
  if (std::count_if(base.begin(), base.end(), is_piped) + std::count_if(changed.begin(), changed.end(), is_piped) > 1)
    throw InputError("only one log can come from standard input");
  const Logs before = read_side(base, request.base_evidence, request.logs.options);
  return ringside::compare(before, read_side(changed, request.changed_evidence, request.logs.options), options);
}

}  // namespace

Comparisons compare(const CompareRequest& request, const Context& context) {
  const CancelScope scope(context.stop);
  const std::optional<MachineSpec> machine = load_spec(request.machine);
  if (!machine && !request.machine.overrides.empty())
    throw InputError("--set changes a machine; name one with --machine");
  if (!(request.same_within_percent.value_or(0) >= 0 && request.unstable_cv_percent.value_or(0) >= 0))
    throw InputError("--same-within and --unstable-above take a percentage, such as 5");
  std::vector<InputFile> all = request.logs.files;
  for (const auto* more : {&request.base, &request.changed, &request.base_evidence, &request.changed_evidence})
    all.insert(all.end(), more->begin(), more->end());
  ReadingProgress progress(context.progress, {.seconds = 0.5, .per_second_of_reading = 1});
  ReadingProgress::expect(bytes_to_read(all));
  const PlanOverrides overrides{.check = {.machine = machine ? &*machine : nullptr},
                                .logs = checked(request.logs.options),
                                .same_within_percent = request.same_within_percent,
                                .unstable_cv_percent = request.unstable_cv_percent};
  // A run folder is judged with its plan's limits, and a whole experiment exactly as `run` judged it.
  const std::vector<InputFile>& files = request.logs.files;
  const bool folder = files.size() == 1 && !files[0].contents && is_run_folder(files[0].name);
  const Manifest manifest = folder ? read_manifest(files[0].name) : Manifest{};
  const bool as_planned = request.by.value_or("variant") == "variant" && request.reference.empty() &&
                          overrides.logs.where.empty() && request.base.empty() && request.changed.empty() &&
                          request.base_evidence.empty() && request.changed_evidence.empty();
  const auto compare_as_asked = [&] {
    CompareOptions options = compare_options_of(manifest, overrides, overrides.check.machine);
    options.on_progress = progress_between(progress.of_work(), 0, 0.9);
    return compare_logs(request, options);
  };
  Comparisons result = manifest.kind == Plan::Kind::experiment && as_planned ? compare_experiment(manifest, overrides)
                                                                             : compare_as_asked();
  progress.of_work()(1);
  return result;
}

}  // namespace ringside::commands
