#include "launch/record/record.h"

#include <cstdio>
#include <memory>

#include "cli/command.h"
#include "cli/output.h"
#include "core/error.h"
#include "core/text.h"
#include "report/record_report.h"

namespace ringside {
namespace {

struct RecordArguments {
  RecordRequest request{.trace = "ringside.trace"};
  Output output;  // -o names the trace, so only the format is the user's
};

int run_record(RecordRequest request, const Output& output) {
  if (output.format() == Format::csv) throw InputError("a recording has no CSV form; use table, json, md or html");
  if (request.trace.empty() || request.trace == "-") throw InputError("expected the path of a file after -o");
  if (request.flops_per_second && (*request.flops_per_second < 1e6 || *request.flops_per_second > 1e18)) {
    throw InputError("expected from 1e6 to 1e18 flops per second after --flops");
  }
  request.keep_output_free = output.format_name.has_value();
  const RecordOutcome outcome = record_program(request);
  if (outcome.interrupted) return interrupted_status;
  if (outcome.recording) {
    const Report report = record_report(*outcome.recording, request.trace);
    if (request.keep_output_free) {
      output.write(report);
    } else {
      std::fputs(render(report, Format::table).c_str(), stderr);
    }
  }
  if (outcome.status == 0) return 0;
  warn(text("the command ended with status {}{}", outcome.status,
            outcome.recording ? "" : ", and no trace was written"));
  return 1;
}

}  // namespace

Command record_command() {
  const auto arguments = std::make_shared<RecordArguments>();
  RecordRequest& request = arguments->request;
  return {.name = "record",
          .summary = "Capture an MPI program as a trace",
          .example = "ringside record -o bench.trace -- mpirun -np 2 ringside-bench allreduce -e 1K",
          .arguments = {{"COMMAND", &request.command, "", "After --, the command that starts the program", true, true},
                        {"-o,--output", &request.trace, "TRACE",
                         "The list file to write, beside a folder TRACE_files (default: ringside.trace)"},
                        {"--mpi", &request.mpi, "NAME", "openmpi or mpich (default: from the command)"},
                        {"--flops", &request.flops_per_second, "F",
                         "Write computing as flops, at F per second here, so that it scales with a machine's speed"},
                        {"--format", &arguments->output.format_name, "FORMAT",
                         "Print the summary as table, json, md or html, and the program's output on standard error"}},
          .run = [arguments] { return run_record(arguments->request, arguments->output); }};
}

}  // namespace ringside
