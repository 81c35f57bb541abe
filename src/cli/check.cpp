#include "report/check.h"

#include <algorithm>
#include <memory>

#include "analysis/plan/folders.h"
#include "cli/log_options.h"
#include "cli/machine_options.h"
#include "cli/output.h"
#include "core/code.h"
#include "core/text.h"
#include "core/units.h"

namespace ringside {
namespace {

struct CheckArguments {
  std::vector<std::string> paths;
  std::optional<std::string> min_busbw;
  std::optional<double> min_percent;
  std::string algorithm;
  MachineOptions machine;
  LogArguments logs;
  Output output;
};

/// Among several collectives an algorithm may suit only some, but one that suits none is a mistake.
void refuse_useless_algorithm(const Check& result) {
  const auto took_it = [](const Judgement& judged) {
    return judged.predicted && std::count(judged.codes.begin(), judged.codes.end(), Code::algorithm_ignored) == 0;
  };
  if (std::any_of(result.runs.begin(), result.runs.end(), took_it)) return;
  for (const Finding& finding : result.findings) {
    if (finding.code == Code::algorithm_ignored) throw InputError(finding.message);
  }
}

int run_check(const CheckArguments& arguments) {
  arguments.output.format();
  const bool guess = arguments.machine.name.empty();
  const std::optional<MachineSpec> machine = guess ? std::nullopt : arguments.machine.spec_if_given();
  CheckOptions options{.machine = machine ? &*machine : nullptr, .algorithm = arguments.algorithm};
  if (guess) options.guess_settings = arguments.machine.variant().overrides;
  if (arguments.min_busbw) options.min_busbw_bytes_per_second = parse_bandwidth(*arguments.min_busbw);
  if (options.min_busbw_bytes_per_second == 0) throw InputError("--min-busbw is zero; expected a rate such as 400GB/s");
  if (arguments.min_percent) {
    if (!(*arguments.min_percent > 1 && *arguments.min_percent <= 100))
      throw InputError(text("--min-percent is {}; expected a percentage above 1, up to 100", *arguments.min_percent));
    options.min_share = *arguments.min_percent / 100;
  }
  const Check result = check_logs_and_run_folders(arguments.paths, {options, arguments.logs.options()});
  refuse_useless_algorithm(result);
  arguments.output.write(check_report(result));
  return exit_status_of(result.verdict);
}

}  // namespace

Command check_command() {
  const auto options = std::make_shared<CheckArguments>();
  std::vector<Argument> arguments = {
      {"LOG", &options->paths, "", "Logs, folders of logs, or - for standard input", true},
      {"--min-busbw", &options->min_busbw, "RATE", "Fail a run whose plateau is below this, such as 400GB/s"},
      {"--min-percent", &options->min_percent, "N",
       "Fail a run below this share of --machine's prediction (default: 75 for most NCCL runs)"},
      {"--algorithm", &options->algorithm, "NAME",
       "The algorithm that the runs were forced to use, if the logs don't say"}};
  const MachineOptions::Offer offer{.required = false, .scale = false, .faults = false, .sweep = false};
  return {"check", "Judge benchmark logs: valid, fast enough, and if not, why",
          "ringside check examples/logs/healthy.log --machine dgx-h100",
          options->output.after(options->logs.after(options->machine.after(std::move(arguments), offer))),
          [options] { return run_check(*options); }};
}

}  // namespace ringside
