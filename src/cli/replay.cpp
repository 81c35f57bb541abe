#include "execute/replay/replay.h"

#include <algorithm>
#include <memory>

#include "cli/machine_options.h"
#include "cli/output.h"
#include "cli/progress.h"
#include "core/parallel.h"
#include "core/text.h"
#include "formats/machine/load.h"
#include "formats/simgrid/hostfile.h"
#include "formats/trace/trace_files.h"
#include "report/replay_report.h"
#include "report/timeline.h"

namespace ringside {
namespace {

struct ReplayArguments {
  std::optional<std::string> trace;
  std::optional<std::string> apps;
  MachineOptions machine;
  std::optional<std::string> hostfile;
  std::optional<int> ranks;
  std::optional<std::string> dialect;
  std::vector<std::string> cfg;
  std::vector<std::string> algorithms;
  std::optional<std::string> timeline;
  std::optional<std::string> method;
  bool exact = false;
  std::optional<double> tolerance;
  Output output;
};

double replay_tolerance(const ReplayArguments& arguments) {
  if (arguments.exact && arguments.tolerance) throw InputError("give either --exact or --tolerance, not both");
  return checked_tolerance(arguments.exact ? 0 : arguments.tolerance.value_or(default_replay_tolerance));
}

std::map<Collective, std::string> named_replay_algorithms(const std::vector<std::string>& choices) {
  std::map<Collective, std::string> algorithms;
  for (const std::string& choice : choices) {
    const std::vector<std::string_view> parts = split(choice, '=');
    if (parts.size() != 2 || parts[1].empty()) {
      throw InputError(text("--algorithm is {}; expected COLLECTIVE=NAME, such as allreduce=ring", in_quotes(choice)));
    }
    algorithms[parse_collective(parts[0])] = parts[1];
  }
  return algorithms;
}

std::vector<Application> applications_to_replay(const ReplayArguments& arguments) {
  if (arguments.trace.has_value() == arguments.apps.has_value()) {
    throw InputError("give either a TRACE or --apps FILE; see 'ringside replay --help'");
  }
  if (arguments.apps && arguments.ranks) throw InputError("--ranks doesn't go with --apps, whose file gives the ranks");
  TraceOptions options{.ranks = arguments.ranks, .warn = warn};
  if (arguments.dialect) options.dialect = parse_dialect(*arguments.dialect);
  if (arguments.apps) return read_applications(*arguments.apps, options);
  std::vector<Application> applications;
  applications.push_back({*arguments.trace, read_trace(*arguments.trace, options)});
  return applications;
}

/// SimGrid's options go in as overrides, which only a SimGrid platform understands.
MachineVariant with_simgrid_options(MachineVariant variant, const std::vector<std::string>& options) {
  std::vector<Override> overrides;
  for (const std::string& option : options) {
    if (!is_simgrid_platform(variant.name)) {
      throw InputError(text("--cfg is for SimGrid platforms; change {} with --set", in_quotes(variant.name)));
    }
    const std::size_t colon = option.find(':');
    if (colon == std::string::npos) throw InputError(text("--cfg is {}; expected KEY:VALUE", in_quotes(option)));
    overrides.push_back({option.substr(0, colon), option.substr(colon + 1)});
  }
  variant.overrides.insert(variant.overrides.begin(), overrides.begin(), overrides.end());
  return variant;
}

ReplayResult replay_on(const MachineVariant& variant, const std::vector<Application>& applications,
                       const std::optional<std::string>& hostfile, ReplayOptions options) {
  int ranks = 0;
  for (const Application& application : applications) ranks += static_cast<int>(application.trace.ranks.size());
  const Machine machine = hostfile ? variant.build() : variant.build_for(ranks);
  options.hosts =
      replay_hosts(machine, hostfile.value_or(""), hosts_go_by_name(variant.name, variant.overrides), ranks);
  ReplayResult result = replay(machine, applications, options);
  result.labels = variant.labels;
  return result;
}

int run_replay(const ReplayArguments& arguments) {
  arguments.output.format();
  const double tolerance = replay_tolerance(arguments);
  const std::vector<MachineVariant> variants = arguments.machine.variants();
  ReplayOptions common{.tolerance = tolerance,
                       .algorithms = named_replay_algorithms(arguments.algorithms),
                       .method = arguments.method.value_or("")};
  std::optional<Timeline> timeline;
  if (arguments.timeline) {
    if (variants.size() > 1) throw InputError("--timeline shows one replay, so it doesn't go with --sweep");
    timeline.emplace(*arguments.timeline);
    common.on_span = [&](const Span& span) { timeline->add(span); };
  }
  const std::vector<Application> applications = applications_to_replay(arguments);
  std::vector<ReplayResult> results(variants.size());
  {
    ProgressBar bar("Replaying", variants.size());
    parallel_for(variants.size(), [&](std::size_t i) {
      ReplayOptions options = common;
      options.on_progress = [&](double fraction) { bar.show(fraction, i); };
      results[i] =
          replay_on(with_simgrid_options(variants[i], arguments.cfg), applications, arguments.hostfile, options);
      options.on_progress(1);
    });
  }
  const auto differs = [&](const ReplayResult& result) { return result.seconds != results[0].seconds; };
  if (results.size() > 1 && std::none_of(results.begin(), results.end(), differs))
    warn("the sweep changes nothing. If the ranks fit in one node, spread them with --ranks-per-node.");
  if (timeline) timeline->finish(results[0]);
  arguments.output.write(arguments.machine.sweeps.empty() ? replay_report(results[0]) : replay_sweep_report(results));
  return std::all_of(results.begin(), results.end(), is_valid_run) ? 0 : 1;
}

}  // namespace

Command replay_command() {
  const auto given = std::make_shared<ReplayArguments>();
  return {
      .name = "replay",
      .summary = "Simulate an MPI trace on a machine, and show where the time goes",
      .example = "ringside replay examples/stencil/trace.txt --machine examples/stencil/fat-tree.xml",
      .arguments = given->output.after(given->machine.after(
          {
              {"TRACE", &given->trace, "",
               "A list of trace files, a merged trace or a folder of them, plain or gzipped"},
              {"--apps", &given->apps, "FILE", "In place of TRACE: several applications that share the machine"},
              {"--hostfile", &given->hostfile, "FILE", "The hosts that take the ranks in turn, one per line"},
              {"--ranks", &given->ranks, "N", "The number of ranks (default: from the trace)"},
              {"--dialect", &given->dialect, "NAME", "current, 2014b or 2014a (default: recognised from the trace)"},
              {"--cfg", &given->cfg, "KEY:VALUE", "An option of SimGrid's, such as network/model:CM02"},
              {"--algorithm", &given->algorithms, "COLLECTIVE=NAME",
               "Use one of predict's algorithms, such as allreduce=ring"},
              {"--method", &given->method, "NAME",
               "exact follows each message of a collective; folded runs it as one flow"},
              {"--timeline", &given->timeline, "FILE",
               "Write each rank's operations as Chrome trace JSON, for Perfetto"},
              {"--exact", &given->exact, "", "Full precision, which gives SimGrid's digits"},
              {"--tolerance", &given->tolerance, "T", "The relative error allowed in a link's load (default: 0.001)"},
          },
          {})),
      .run = [given] { return run_replay(*given); }};
}

}  // namespace ringside
