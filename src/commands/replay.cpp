#include <algorithm>

#include "commands/commands.h"
#include "core/cancel.h"
#include "core/parallel.h"
#include "core/text.h"
#include "formats/machine/load.h"
#include "formats/simgrid/hostfile.h"
#include "formats/trace/convert.h"
#include "report/timeline.h"

namespace ringside::commands {
namespace {

std::vector<Application> applications_to_replay(const ReplayRequest& request, const Context& context) {
  if (request.trace.has_value() == request.apps.has_value())
    throw InputError("give either a TRACE or --apps FILE; see 'ringside replay --help'");
  if (request.apps && request.ranks) throw InputError("--ranks doesn't go with --apps, whose file gives the ranks");
  const TraceOptions options{.dialect = request.dialect, .ranks = request.ranks, .warn = context.warn};
  if (request.apps) return read_applications(*request.apps, options);
  std::vector<Application> applications;
  applications.push_back({*request.trace, read_trace(*request.trace, options)});
  return applications;
}

ReplayResult replay_point(const ReplayRequest& request, SweepPoint point, const std::vector<Application>& applications,
                          ReplayOptions options) {
  MachineRequest& machine = point.machine;
  // SimGrid's options go in as overrides, which only a SimGrid platform understands.
  if (!request.simgrid_options.empty() && !is_simgrid_platform(machine.file))
    throw InputError(text("--cfg is for SimGrid platforms; change {} with --set", in_quotes(machine.file.name)));
  machine.overrides.insert(machine.overrides.begin(), request.simgrid_options.begin(), request.simgrid_options.end());

  int ranks = 0;
  for (const Application& application : applications) ranks += static_cast<int>(application.trace.ranks.size());
  const auto loaded = request.hostfile ? load(machine) : load_for_ranks(machine, ranks);
  // On a platform whose size is left alone, ranks take the hosts in SimGrid's order.
  const bool by_name =
      loaded->spec.settings.empty() && !overrides_key(machine, "nodes") && !overrides_key(machine, "ranks_per_node");
  options.hosts = replay_hosts(loaded->machine, request.hostfile.value_or(""), by_name, ranks);
  ReplayResult result = ringside::replay(loaded->machine, applications, options);
  result.labels = point.labels;
  options.on_progress(1);
  return result;
}

}  // namespace

std::vector<ReplayResult> replay(const ReplayRequest& request, const Context& context) {
  const CancelScope scope(context.stop);
  ReplayOptions common{
      .tolerance = checked_tolerance(request.tolerance), .algorithms = request.algorithms, .method = request.method};
  const std::vector<SweepPoint> points = sweep_points(request.machine, request.sweeps);
  std::optional<Timeline> timeline;
  if (request.timeline) {
    if (points.size() > 1) throw InputError("--timeline shows one replay, so it doesn't go with --sweep");
    timeline.emplace(*request.timeline);
    common.on_span = [&](const Span& span) { timeline->add(span); };
  }
  const std::vector<Application> applications = applications_to_replay(request, context);
  std::vector<ReplayResult> results(points.size());
  PartsProgress progress(context, points.size());
  parallel_for(points.size(), [&](std::size_t i) {
    ReplayOptions options = common;
    options.on_progress = progress.of_part(i);
    results[i] = replay_point(request, points[i], applications, std::move(options));
  });
  const auto differs = [&](const ReplayResult& result) { return result.seconds != results[0].seconds; };
  if (results.size() > 1 && std::none_of(results.begin(), results.end(), differs))
    context.warn("the sweep changes nothing. If the ranks fit in one node, spread them with --ranks-per-node.");
  if (timeline) timeline->finish(results[0]);
  return results;
}

int convert(const ConvertRequest& request, const Context& context) {
  const CancelScope scope(context.stop);
  if (request.output.ends_with(".gz")) throw InputError("convert writes plain text; leave out -o, and pipe it to gzip");
  OutputFile output(request.output);
  const int ranks = convert_trace(request.trace, {request.dialect, request.ranks, context.warn}, output);
  output.commit();
  return ranks;
}

}  // namespace ringside::commands
