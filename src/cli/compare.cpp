#include "report/compare.h"

#include <algorithm>
#include <memory>

#include "analysis/plan/folders.h"
#include "cli/log_options.h"
#include "cli/machine_options.h"
#include "cli/output.h"
#include "core/text.h"
#include "core/units.h"
#include "formats/plans/manifest_file.h"

namespace ringside {
namespace {

struct CompareArguments {
  std::vector<std::string> paths;
  std::vector<std::string> base;
  std::vector<std::string> changed;
  std::vector<std::string> base_evidence;
  std::vector<std::string> new_evidence;
  std::optional<std::string> by;
  std::string reference;
  std::optional<std::string> same_within;
  std::optional<std::string> unstable_above;
  LogArguments logs;
  MachineOptions machine;
  Output output;
};

double typed_percent(std::string_view option, std::string_view typed) {
  const std::optional<double> number = to_number(trim(typed.substr(0, typed.size() - (typed.ends_with('%') ? 1 : 0))));
  if (!number || *number < 0)
    throw InputError(text("{} is {}; expected a percentage, such as 5", option, in_quotes(typed)));
  return *number;
}

/// --where selects timings; a debug log has no such columns.
Logs read_debug_logs(const std::vector<std::string>& paths, LogOptions options) {
  options.where.clear();
  Logs logs;
  append_as_evidence(logs, read_logs(paths, options));
  return logs;
}

Logs read_compared_side(const std::vector<std::string>& paths, const std::vector<std::string>& evidence,
                        const LogOptions& options) {
  Logs logs = read_logs(paths, options);
  append(logs, read_debug_logs(evidence, options));
  return logs;
}

Comparisons compare_one_table(const CompareArguments& given, const CompareOptions& options) {
  const std::string by = given.by.value_or("variant");
  Logs logs = read_compared_side(given.paths, given.new_evidence, given.logs.options());
  Logs of_reference = read_debug_logs(given.base_evidence, given.logs.options());
  if (!of_reference.evidence.empty() && given.reference.empty()) throw InputError("--base-evidence needs --reference");
  for (Run& run : of_reference.evidence) run.labels[by] = given.reference;
  append(logs, std::move(of_reference));
  return compare_variants(logs, by, given.reference, options);
}

Comparisons compare_as_asked(const CompareArguments& given, const CompareOptions& options) {
  const bool lists = !given.base.empty() || !given.changed.empty();
  const bool variants = given.by || !given.reference.empty() || given.paths.size() == 1;
  if (!lists && variants && !given.paths.empty()) return compare_one_table(given, options);
  const bool complete =
      lists ? !given.base.empty() && !given.changed.empty() && given.paths.empty() : given.paths.size() == 2;
  if (variants || !complete)
    throw InputError("expected BASE NEW, or --base FILE... --new FILE..., or FILE... --by LABEL --reference NAME");
  const std::vector<std::string> base = lists ? given.base : std::vector{given.paths[0]};
  const std::vector<std::string> changed = lists ? given.changed : std::vector{given.paths[1]};
  if (std::count(base.begin(), base.end(), "-") + std::count(changed.begin(), changed.end(), "-") > 1)
    throw InputError("only one log can come from standard input");
  const Logs before = read_compared_side(base, given.base_evidence, given.logs.options());
  return compare(before, read_compared_side(changed, given.new_evidence, given.logs.options()), options);
}

/// A run folder is judged as its plan says, and a whole experiment exactly as `run` judged it.
Comparisons compare_with(const CompareArguments& given, const PlanOverrides& typed) {
  const bool folder = given.paths.size() == 1 && is_run_folder(given.paths.front());
  const Manifest manifest = folder ? read_manifest(given.paths.front()) : Manifest{};
  const bool as_planned = given.by.value_or("variant") == "variant" && given.reference.empty() &&
                          typed.logs.where.empty() && given.base.empty() && given.changed.empty() &&
                          given.base_evidence.empty() && given.new_evidence.empty();
  if (manifest.kind == Plan::Kind::experiment && as_planned) return compare_experiment(manifest, typed);
  return compare_as_asked(given, compare_options_of(manifest, typed, typed.check.machine));
}

int run_compare(const CompareArguments& given) {
  given.output.format();
  PlanOverrides typed{.logs = given.logs.options()};
  if (given.same_within) typed.same_within_percent = typed_percent("--same-within", *given.same_within);
  if (given.unstable_above) typed.unstable_cv_percent = typed_percent("--unstable-above", *given.unstable_above);
  const std::optional<MachineSpec> machine = given.machine.spec_if_given();
  if (machine) typed.check.machine = &*machine;
  const Comparisons result = compare_with(given, typed);
  given.output.write(compare_report(result));
  return exit_status_of(verdict_of(result));
}

}  // namespace

Command compare_command() {
  const auto given = std::make_shared<CompareArguments>();
  std::vector<Argument> arguments = {
      {"LOG", &given->paths, "", "BASE and NEW, each a file or a folder; or one table or run folder with variants"},
      {"--base", &given->base, "LOG", "The logs from before; several are repeats", false, true},
      {"--new", &given->changed, "LOG", "The logs from after", false, true},
      {"--base-evidence", &given->base_evidence, "LOG", "The base's debug logs, whose timings aren't samples", false,
       true},
      {"--new-evidence", &given->new_evidence, "LOG", "The new side's debug logs", false, true},
      {"--by", &given->by, "LABEL", "The column or label that names the variants (default: variant)"},
      {"--reference", &given->reference, "NAME", "The variant to compare the others with"},
      {"--same-within", &given->same_within, "PERCENT", "A smaller change counts as the same (default: 5)"},
      {"--unstable-above", &given->unstable_above, "PERCENT", "A size with a higher CV is unstable (default: 5)"}};
  const MachineOptions::Offer offer{.required = false, .scale = false, .faults = false, .sweep = false};
  return {"compare", "Tell whether it got slower, and which layer is to blame",
          "ringside compare examples/regression/before examples/regression/fixed",
          given->output.after(given->logs.after(given->machine.after(std::move(arguments), offer))),
          [given] { return run_compare(*given); }};
}

}  // namespace ringside
