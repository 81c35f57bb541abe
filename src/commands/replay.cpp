#include <algorithm>
#include <filesystem>
#include <map>
#include <span>
#include <utility>

#include "analysis/graphs/replay_graph.h"
#include "analysis/training/replay_job.h"
#include "commands/commands.h"
#include "core/cancel.h"
#include "core/code.h"
#include "core/reading_progress.h"
#include "core/text.h"
#include "execute/replay/sharing.h"
#include "formats/graphs/chakra.h"
#include "formats/graphs/goal.h"
#include "formats/logs/log_folder.h"
#include "formats/machine/load.h"
#include "formats/simgrid/hostfile.h"
#include "formats/simgrid/platform.h"
#include "formats/trace/convert.h"
#include "formats/training/training_files.h"
#include "report/timeline.h"

namespace ringside::commands {
namespace {

/// The machine's notices. An algorithm that the user names comes before the one that SimGrid's options choose.
void add_notices(const Machine& machine, const std::map<Collective, std::string>& named, const Context& context,
                 Findings& findings) {
  std::string overridden;
  for (const auto& [collective, name] : named) {
    const auto chosen = machine.messaging.algorithms.find(collective);
    if (!machine.from_simgrid || chosen == machine.messaging.algorithms.end()) continue;
    const std::string note = text("{} runs as {}, in place of the {} that SimGrid's options choose",
                                  name_of(collective), name, chosen->second);
    context.warn(note);
    overridden += text(" But --algorithm comes first: {}.", note);
  }
  for (Finding notice : machine.notices) {
    if (notice.code == Code::own_algorithms) notice.message += overridden;
    findings.push_back(std::move(notice));
  }
}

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

/// An MPI trace may be thousands of files, so only those that are named like JSON are opened.
bool holds_profiler_traces(const std::string& path) {
  std::error_code ignored;
  const auto is_trace = [&](const std::string& file) {
    return lower(file).find(".json") != std::string::npos && std::filesystem::is_regular_file(file, ignored) &&
           training_format_of(*decompressed(open_input(file))) == TrainingFormat::kineto;
  };
  const std::vector<std::string> files =
      std::filesystem::is_directory(path, ignored) ? files_in_log_folder(path) : std::vector{path};
  return std::any_of(files.begin(), files.end(), is_trace);
}

/// Refuses a training job's dumps and reports by name. Only the first few files are opened; if any of them is something
/// else, the reader of MPI's traces gets the folder.
void refuse_dumps(const std::string& path) {
  constexpr std::size_t most_opened = 4;
  std::error_code ignored;
  std::vector<std::string> files =
      std::filesystem::is_directory(path, ignored) ? files_in_log_folder(path) : std::vector{path};
  std::sort(files.begin(), files.end());
  files.resize(std::min(files.size(), most_opened));
  const auto is_of_job = [&](const std::string& file) {
    return std::filesystem::is_regular_file(file, ignored) && training_format_of(*decompressed(open_input(file)));
  };
  if (!files.empty() && std::all_of(files.begin(), files.end(), is_of_job)) {
    throw InputError({path},
                     "these are a training job's dumps or reports, which lack the times that a replay needs; give "
                     "traces of PyTorch's profiler, or judge these with 'ringside check'");
  }
}

std::optional<JobProfile> job_to_replay(const ReplayRequest& request, const OnProgress& on_progress) {
  if (!request.trace || request.apps) return std::nullopt;
  if (!holds_profiler_traces(*request.trace)) {
    refuse_dumps(*request.trace);
    return std::nullopt;
  }
  if (request.ranks || request.dialect)
    throw InputError("--ranks and --dialect are for MPI's traces, not for a profiler's");
  ReadingProgress::expect(bytes_to_read({*request.trace}));
  const Logs logs = read_logs({*request.trace});
  for (const Finding& note : logs.notes) {
    if (note.severity == Severity::error) throw InputError(note.message);
  }
  if (logs.job.traces.empty()) throw InputError({*request.trace}, "it holds no trace of PyTorch's profiler");
  for (const RankTrace& trace : logs.job.traces) {
    if (trace.is_cut) throw InputError({trace.file}, "the trace is cut short");
  }
  return profile_of_traces(logs.job, on_progress);
}

std::optional<GraphTrace> graph_to_replay(const ReplayRequest& request) {
  const std::string path = request.apps ? "" : request.trace.value_or("");
  const std::map<int, std::string> files = path.empty() ? std::map<int, std::string>{} : chakra_files(path);
  const GpuChoice& gpu = request.gpu;
  if (files.empty() && (request.groups || !gpu.name.empty() || gpu.flops_per_second || gpu.memory_bytes_per_second))
    throw InputError("--groups and the --gpu options are for Chakra's traces, which are named PREFIX.RANK.et");
  if (files.empty() && !is_goal_schedule(path)) return std::nullopt;
  if (request.dialect) throw InputError("--dialect is for MPI's traces");
  std::vector<InputFile> inputs;
  inputs.reserve(files.size());
  for (const auto& [rank, file] : files) inputs.emplace_back(file);
  ReadingProgress::expect(bytes_to_read(files.empty() ? std::vector<InputFile>{path} : inputs));
  if (!files.empty()) return read_chakra(path, files, {request.groups, request.ranks});
  if (request.ranks) throw InputError("--ranks doesn't go with a GOAL schedule, which gives the ranks");
  return read_goal_schedule(path);
}

/// SimGrid's maxmin/precision takes the place of the default tolerance, but not of one that the user gave.
double tolerance_on_platform(const MachineRequest& machine, double tolerance) {
  // A caller of the library may have removed the file since it was loaded.
  const bool is_there = machine.file.contents || std::filesystem::is_regular_file(machine.file.name);
  if (tolerance != default_replay_tolerance || !is_there) return tolerance;
  std::vector<std::string> cfg;
  for (const Override& change : machine.overrides) {
    if (change.key.find('/') != std::string::npos) cfg.push_back(text("{}:{}", change.key, change.value));
  }
  return checked_tolerance(simgrid_solver_precision(machine.file, cfg).value_or(tolerance));
}

/// One of the first three is set.
struct ReplayInput {
  std::optional<GraphTrace> graph;
  std::optional<JobProfile> job;
  std::vector<Application> applications;
  bool in_one_node = false;  // as the first point places the ranks
};

/// Only a graph is drawn into `chart`. Without a sweep the graph is used up, as a copy would cost time and memory.
ReplayResult replay_point(const ReplayRequest& request, SweepPoint point, ReplayInput& input, ReplayOptions options,
                          Gantt* chart, const Context& context) {
  auto& [graph, job, applications, in_one_node] = input;
  MachineRequest& machine = point.machine;
  // SimGrid's options go in as overrides, which only a SimGrid platform understands.
  if (!request.simgrid_options.empty() && !is_simgrid_platform(machine.file))
    throw InputError(text("--cfg is for SimGrid platforms; change {} with --set", in_quotes(machine.file.name)));
  machine.overrides.insert(machine.overrides.begin(), request.simgrid_options.begin(), request.simgrid_options.end());

  int ranks = graph ? graph->ranks : job ? job->job_ranks : 0;
  for (const Application& application : applications) ranks += static_cast<int>(application.trace.ranks.size());
  const auto loaded = request.hostfile ? load(machine) : load_for_ranks(machine, ranks);
  if (loaded->machine.from_simgrid) options.tolerance = tolerance_on_platform(machine, options.tolerance);
  // On a platform whose size is left alone, ranks take the hosts in SimGrid's order.
  const bool by_name =
      loaded->spec.settings.empty() && !overrides_key(machine, "nodes") && !overrides_key(machine, "ranks_per_node");
  options.hosts = replay_hosts(loaded->machine, request.hostfile.value_or(""), by_name, ranks);
  if (point.is_first) {
    const auto node_of = [&](EndpointId host) { return host / loaded->machine.shape.hosts_per_node; };
    const auto used = std::span(options.hosts).first(std::min<std::size_t>(options.hosts.size(), ranks));
    in_one_node = std::ranges::all_of(used, [&](EndpointId host) { return node_of(host) == node_of(used.front()); });
  }
  if ((graph || job) && loaded->machine.messaging.skips_computing)
    throw InputError("smpi/simulate-computation can be turned off only for MPI's traces");
  std::vector<EndpointId> hosts;
  for (int rank = 0; (graph || job) && rank < ranks; ++rank)
    hosts.push_back(options.hosts[rank % options.hosts.size()]);
  const LibrarySettings settings{
      .algorithms = options.algorithms, .method = options.method, .on_progress = options.on_progress};
  ReplayResult result = graph ? replay_graph(request.sweeps.empty() ? std::move(*graph) : GraphTrace(*graph),
                                             loaded->machine, hosts, settings, request.gpu, chart)
                        : job ? replay_job(*job, loaded->machine, hosts, settings)
                              : replay_together_and_alone(loaded->machine, applications, options);
  result.labels = point.labels;
  add_notices(loaded->machine, options.algorithms, context, result.findings);
  if (point.is_first) warn_about_machine(*loaded, context);
  options.on_progress(1);
  return result;
}

}  // namespace

std::vector<ReplayResult> replay(const ReplayRequest& request, const Context& context) {
  const CancelScope scope(context.stop);
  ReplayOptions common{
      .tolerance = checked_tolerance(request.tolerance), .algorithms = request.algorithms, .method = request.method};
  const std::vector<SweepPoint> points = sweep_points(request.machine, request.sweeps);
  std::optional<TimelineFile> timeline;
  if (request.timeline) {
    if (points.size() > 1) throw InputError("--timeline shows one replay, so it doesn't go with --sweep");
    timeline.emplace(*request.timeline);
    common.on_span = [&](const Span& span) { timeline->add(span); };
  }
  ReadingProgress reading(context.progress,
                          {.seconds = 1, .per_second_of_reading = 2 * static_cast<double>(points.size())});
  ReplayInput input{graph_to_replay(request)};
  // Making a graph of profiler traces takes about as long as one replay of it.
  const double graph_share = 1 / (1 + static_cast<double>(points.size()));
  if (!input.graph) input.job = job_to_replay(request, progress_between(reading.of_work(), 0, graph_share));
  if (!input.graph && !input.job) input.applications = applications_to_replay(request, context);
  Gantt chart;
  std::vector<ReplayResult> results(points.size());
  ringside::PartsProgress progress(progress_between(reading.of_work(), input.job ? graph_share : 0, 1), points.size());
  const std::vector<std::string> refusals = run_points(points, true, [&](std::size_t i) {
    ReplayOptions options = common;
    options.on_progress = progress.of_part(i);
    results[i] = replay_point(request, points[i], input, std::move(options), timeline ? &chart : nullptr, context);
  });
  for (std::size_t i = 0; i < points.size(); ++i) {
    if (!refusals[i].empty()) context.warn(text("left out {}: {}", labels_in_words(points[i].labels), refusals[i]));
  }
  if (points.size() > 1) std::erase_if(results, [](const ReplayResult& result) { return result.labels.empty(); });
  const auto differs = [&](const ReplayResult& result) { return result.seconds != results[0].seconds; };
  if (results.size() > 1 && std::none_of(results.begin(), results.end(), differs))
    context.warn(input.in_one_node
                     ? "the sweep changes nothing. The ranks fit in one node; spread them with --ranks-per-node."
                     : "the sweep changes nothing: all its points take the same time.");
  if (timeline && input.graph) timeline->finish(chart);
  if (timeline && input.job) timeline->finish(results[0].job->predicted);
  if (timeline && !input.graph && !input.job) timeline->finish(results[0]);
  return results;
}

int convert(const ConvertRequest& request, const Context& context) {
  const CancelScope scope(context.stop);
  if (request.output.ends_with(".gz")) throw InputError("convert writes plain text; leave out -o, and pipe it to gzip");
  OutputFile output(request.output);
  const ReadingProgress progress(context.progress, {});
  const int ranks = convert_trace(request.trace, {request.dialect, request.ranks, context.warn}, output);
  output.commit();
  return ranks;
}

}  // namespace ringside::commands
