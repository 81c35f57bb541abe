#include "report/read.h"

#include <memory>

#include "cli/command.h"
#include "cli/log_options.h"
#include "cli/output.h"

namespace ringside {
namespace {

struct ReadArguments {
  std::vector<std::string> paths;
  LogArguments logs;
  Output output;
};

int run_read(const ReadArguments& arguments) {
  const Format format = arguments.output.format();
  const Logs logs = read_logs(arguments.paths, arguments.logs.options());
  warn_about(logs);
  for (const Run& run : logs.runs) {
    if (format == Format::csv && run.rows.empty())
      warn(to_string(run.place) + ": This run has no rows, so CSV leaves it out. JSON keeps it.");
  }
  // A terminal has just shown the notes.
  arguments.output.write(read_report(logs, format != Format::table || arguments.output.path != "-"));
  return 0;
}

}  // namespace

Command read_command() {
  const auto arguments = std::make_shared<ReadArguments>();
  return {"read", "Show the runs and the evidence in benchmark logs", "ringside read examples/logs/healthy.log",
          arguments->output.after(arguments->logs.after({{"LOG", &arguments->paths, "",
                                                          "Output of nccl-tests, rccl-tests, OSU, IMB, ringside-bench "
                                                          "or NCCL_DEBUG; CSV; JSON; a folder or archive; or -",
                                                          true}})),
          [arguments] { return run_read(*arguments); }};
}

}  // namespace ringside
