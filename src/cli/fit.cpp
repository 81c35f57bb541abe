#include "analysis/fit/fit.h"

#include <memory>

#include "analysis/fit/hold_out.h"
#include "cli/log_options.h"
#include "cli/machine_options.h"
#include "cli/output.h"
#include "cli/progress.h"
#include "core/text.h"
#include "formats/machine/load.h"
#include "formats/machine/machine_file.h"
#include "formats/output_file.h"
#include "report/fit_report.h"

namespace ringside {
namespace {

struct FitArguments {
  std::vector<std::string> paths;
  std::string save;
  ParameterChoice parameters;
  bool from_datasheet = false;
  std::vector<std::string> set_from;
  std::vector<std::string> test_paths;
  std::vector<std::string> test_where;
  MachineOptions machine;
  LogArguments logs;
  Output output;
};

MachineSpec machine_to_fit(const FitArguments& arguments) {
  MachineSpec spec = load_machine_spec(arguments.machine.name);
  if (arguments.from_datasheet) spec = with_datasheet_values(std::move(spec));
  for (const Override& change : arguments.machine.variant().overrides) apply(spec, change);
  return spec;
}

std::vector<Run> runs_to_fit(const std::vector<std::string>& paths, const LogArguments& arguments) {
  Logs logs = read_logs(paths, arguments.options());
  warn_about(logs);
  return std::move(logs.runs);
}

int run_fit(const FitArguments& arguments) {
  arguments.output.format();
  if (arguments.save == arguments.output.path)
    throw InputError("--save and -o name the same place; give the machine and the report a file each");
  const MachineSpec spec = machine_to_fit(arguments);
  // Opened first, so that a bad path doesn't cost a fit.
  std::optional<OutputFile> saved;
  if (!arguments.save.empty()) saved.emplace(arguments.save);

  std::vector<Run> runs = runs_to_fit(arguments.paths, arguments.logs);
  FitOptions options{.parameters = arguments.parameters};
  for (const std::string& words : arguments.set_from) {
    const Override mapping = split_assignment("--set-from", words, "KEY=COLUMN");
    options.columns[mapping.key] = mapping.value;
  }
  if (!arguments.test_paths.empty()) options.test_runs = runs_to_fit(arguments.test_paths, arguments.logs);
  for (const std::string& words : arguments.test_where) {
    const Override choice = split_assignment("--test-where", words, "COLUMN=A,B");
    for (Run& run : take_rows_where(runs, choice.key, split(choice.value, ',')))
      options.test_runs.push_back(std::move(run));
  }

  const Fit fit = [&] {
    ProgressBar bar("fitting");
    options.progress = [&](double done) { bar.show(done); };
    return fit_machine(spec, runs, options);
  }();
  if (saved) {
    saved->write(machine_file_text(fit.machine));
    saved->commit();
  }
  arguments.output.write(fit_report(fit, arguments.save));
  return 0;
}

}  // namespace

Command fit_command() {
  const auto options = std::make_shared<FitArguments>();
  std::vector<Argument> arguments = {
      {"LOG", &options->paths, "", "Logs, CSV files, folders, or - for standard input", true},
      {"--save", &options->save, "FILE", "Write the fitted machine to this YAML file"},
      {"--free", &options->parameters.free, "KEY[=LEAST:MOST]", "Fit this value too, or change its range"},
      {"--hold", &options->parameters.hold, "KEY", "Leave this value alone; 'all' leaves only those of --free"},
      {"--from-datasheet", &options->from_datasheet, "", "Start from the figures before any measurement"},
      {"--set-from", &options->set_from, "KEY=COLUMN", "Take a value of the machine from a CSV column, row by row"},
      {"--test", &options->test_paths, "LOG...", "Find the error on these logs, which the fit doesn't see", false,
       true},
      {"--test-where", &options->test_where, "COLUMN=A,B", "Likewise on these rows, as in nodes=16,32"}};
  const MachineOptions::Offer offer{.scale = false, .faults = false, .sweep = false};
  return {"fit", "Calibrate a machine to benchmark results",
          "ringside fit examples/fit/results.csv --machine examples/fit/cluster.yaml --save fitted.yaml",
          options->output.after(options->logs.after(options->machine.after(std::move(arguments), offer))),
          [options] { return run_fit(*options); }};
}

}  // namespace ringside
