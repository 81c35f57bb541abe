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
  // A fit takes some seconds, and at least as long as the reading of its logs.
  constexpr double bytes_read_in_a_fit = 500e6;
  const auto bytes = static_cast<double>(bytes_to_read(request.logs.files));
  const auto test_bytes = static_cast<double>(bytes_to_read(request.test_logs));
  ringside::PartsProgress progress(context.progress, {bytes, test_bytes, bytes + test_bytes + bytes_read_in_a_fit});
  const auto runs_in = [&](const std::vector<InputFile>& files, std::size_t part) {
    Context reading = context;
    reading.progress = progress.of_part(part);
    return read({files, request.logs.options}, reading).runs;
  };
  std::vector<Run> runs = runs_in(request.logs.files, 0);
  FitOptions options{.parameters = request.parameters,
                     .columns = request.columns,
                     .test_runs = runs_in(request.test_logs, 1),
                     .progress = progress.of_part(2)};
  for (const auto& [column, values] : request.test_where) {
    for (Run& run : take_rows_where(runs, column, split(values, ','))) options.test_runs.push_back(std::move(run));
  }
  Fit result = fit_machine(spec, runs, options);
  options.progress(1);
  return result;
}

}  // namespace ringside::commands
