#include "analysis/fit/hold_out.h"
#include "commands/commands.h"
#include "core/cancel.h"
#include "core/text.h"
#include "formats/machine/load.h"

namespace ringside::commands {
namespace {

MachineSpec machine_to_fit(const FitRequest& request) {
  if (request.machine.file.name.empty()) throw InputError("--machine is required");
  if (!request.from_datasheet) return *load_spec(request.machine);
  MachineSpec spec = with_datasheet_values(load_machine_spec(request.machine.file));
  for (const Override& change : request.machine.overrides) apply(spec, change);
  return spec;
}

}  // namespace

Fit fit(const FitRequest& request, const Context& context) {
  const CancelScope scope(context.stop);
  const MachineSpec spec = machine_to_fit(request);
  // Reading takes no time beside fitting.
  Context reading = context;
  reading.progress = [](double) {};
  std::vector<Run> runs = read(request.logs, reading).runs;
  PartsProgress progress(context, 1);
  FitOptions options{.parameters = request.parameters,
                     .columns = request.columns,
                     .test_runs = read({request.test_logs, request.logs.options}, reading).runs,
                     .progress = progress.of_part(0)};
  for (const auto& [column, values] : request.test_where) {
    for (Run& run : take_rows_where(runs, column, split(values, ','))) options.test_runs.push_back(std::move(run));
  }
  Fit result = fit_machine(spec, runs, options);
  options.progress(1);
  return result;
}

}  // namespace ringside::commands
