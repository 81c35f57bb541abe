// Translates between the installed header's types and those of commands/, which are then free to change.

#include "ringside/ringside.h"

#include "commands/commands.h"
#include "commands/history.h"
#include "commands/step.h"
#include "commands/tune.h"
#include "core/cancel.h"
#include "core/code.h"
#include "core/text.h"
#include "core/units.h"
#include "core/version.h"
#include "formats/machine/load.h"
#include "formats/machine/machine_file.h"
#include "report/check.h"
#include "report/compare.h"
#include "report/fit_report.h"
#include "report/history.h"
#include "report/plan.h"
#include "report/record_report.h"
#include "report/replay_report.h"
#include "report/step/step_report.h"

namespace ringside::api {
namespace {

template <typename Work>
auto with_public_errors(Work&& work) try {
  return work();
} catch (const InputError& error) {
  Error translated(error.what());
  translated.file = error.place().file;
  translated.line = error.place().line;
  throw Error(translated);
} catch (const ringside::Cancelled& cancelled) {
  throw Cancelled(cancelled.what());
}

commands::Context internal(const Context& context) {
  commands::Context result{.stop = context.stop};
  if (context.progress) result.progress = context.progress;
  if (context.message) result.warn = result.log = [&](std::string_view line) { context.message(std::string(line)); };
  return result;
}

std::vector<Override> internal(const Settings& settings) {
  std::vector<Override> overrides;
  for (const auto& [key, value] : settings) overrides.push_back({commands::machine_key(key), value});
  return overrides;
}

std::vector<InputFile> internal(const std::vector<File>& files) {
  std::vector<InputFile> result;
  for (const File& file : files) result.emplace_back(file.name).contents = file.contents;
  return result;
}

commands::ReadRequest internal(const std::vector<File>& files, const ReadOptions& options) {
  LogOptions result{.ranks = options.ranks, .nodes = options.nodes};
  if (!options.collective.empty()) result.collective = parse_collective(options.collective);
  for (const auto& [ours, theirs] : options.columns) result.columns[lower(ours)] = theirs;
  for (const auto& [column, value] : options.where) result.where.emplace_back(lower(column), value);
  return {internal(files), result};
}

std::vector<Run> public_runs(const std::vector<ringside::Run>& runs) {
  std::vector<Run> result;
  for (const ringside::Run& run : runs) {
    result.push_back(
        {collective_name(run), run.ranks, run.nodes, run.group, run.labels, std::string(name_of(run.status))});
    for (const ringside::Row& row : run.rows) {
      result.back().rows.push_back({row.total_bytes, row.seconds, row.algbw_gbs, row.busbw_gbs, row.algorithm,
                                    row.bottleneck.words, row.min_seconds, row.max_seconds});
    }
  }
  return result;
}

std::vector<Finding> public_findings(const Findings& findings) {
  std::vector<Finding> result;
  for (const ringside::Finding& one : findings) {
    result.push_back(
        {name_of(one.code), std::string(name_of(one.severity)), one.message, one.next_step, {}, one.ranks, one.hosts});
    for (const Place& place : one.evidence) result.back().evidence.push_back(to_string(place));
  }
  return result;
}

Judgement public_judgement(std::string_view name, Verdict verdict, const Findings& findings, const Report& report) {
  const Blamed blamed = blamed_by(findings, verdict);
  return {std::string(name), exit_status_of(verdict),   blamed.ranks,
          blamed.hosts,      public_findings(findings), report.json()};
}

}  // namespace

struct Machine::Loaded : commands::MachineRequest {};

struct Access {
  static Machine load(const File& file, const Settings& settings) {
    commands::MachineRequest request{internal(std::vector{file}).front(), internal(settings)};
    request.loaded = with_public_errors([&] { return commands::load(request); });
    Machine machine;
    machine.loaded_ = std::make_shared<const Machine::Loaded>(Machine::Loaded{request});
    return machine;
  }
  static commands::MachineRequest request(const std::optional<Machine>& machine) {
    return machine ? *machine->loaded_ : Machine::Loaded{};
  }
};

std::string version() { return std::string(ringside::version()); }

File File::in_memory(std::string name, std::string contents) {
  File file(std::move(name));
  file.contents = std::make_shared<const std::string>(std::move(contents));
  return file;
}

Machine::Machine(const std::string& name, const Settings& settings) : Machine(Access::load(name, settings)) {}

Machine Machine::from_text(std::string text, const Settings& settings, std::string name) {
  if (name.empty()) throw Error("a machine's text needs a name");
  return Access::load(File::in_memory(std::move(name), std::move(text)), settings);
}

std::string Machine::name() const { return loaded_->loaded->machine.name; }
int Machine::nodes() const { return loaded_->loaded->machine.shape.nodes; }
int Machine::ranks() const { return nodes() * loaded_->loaded->machine.shape.ranks_per_node; }
std::string Machine::json() const { return machine_report(*loaded_->loaded).json(); }

std::string Machine::yaml() const {
  return with_public_errors([&] { return commands::machine_yaml(*loaded_->loaded); });
}

std::vector<Machine> machines() {
  const std::vector<std::string> names = builtin_machine_names();
  return std::vector<Machine>(names.begin(), names.end());
}

std::vector<Run> predict(const Machine& machine, const std::string& collective,
                         const std::vector<std::uint64_t>& total_bytes, const PredictOptions& options,
                         const Context& context) {
  if (total_bytes.empty()) throw Error("predict needs at least one size");
  if (options.channels < 0) throw Error("the number of channels can't be negative");
  return with_public_errors([&] {
    commands::PredictRequest request{.machine = Access::request(machine),
                                     .call = {.collective = parse_collective(collective),
                                              .grouping = {options.grid, options.group, options.placement},
                                              .algorithm = options.algorithm,
                                              .protocol = options.protocol,
                                              .channels = options.channels,
                                              .method = options.method}};
    if (options.ranks != 0) request.call.grouping.ranks = commands::parse_ranks(std::to_string(options.ranks));
    if (options.calls != 0) request.call.calls = commands::parse_calls(std::to_string(options.calls));
    if (options.seeds != 0) request.seeds = commands::parse_seeds(std::to_string(options.seeds));
    if (!options.schedule.empty()) request.schedule = options.schedule;
    if (!options.save_schedule.empty()) request.save_schedule = options.save_schedule;
    for (const std::uint64_t size : total_bytes) request.call.sizes.push_back(parse_size(std::to_string(size)));
    return public_runs(commands::predict(request, internal(context)).front().prediction.runs);
  });
}

Step step(const Machine& machine, const File& model, const StepOptions& options, const Context& context) {
  commands::StepRequest request{.model = internal(std::vector{model}).front(),
                                .machine = Access::request(machine),
                                .settings = internal(options.settings),
                                .measured_seconds = options.measured_seconds,
                                .measured_at = internal(options.measured_at)};
  request.settings.insert(request.settings.begin(), {{"sequence", std::to_string(options.sequence)},
                                                     {"global-batch", std::to_string(options.global_batch)}});
  if (!options.timeline.empty()) request.timeline = options.timeline;
  const StepPredictions steps = with_public_errors([&] { return commands::step(request, internal(context)); });
  Step result{.json = step_report(steps).json()};
  for (const LayoutResult& one : steps.points.front().search.layouts) {
    const Layout& layout = one.layout;
    result.layouts.push_back(
        {layout.dp, layout.tp, layout.pp, layout.cp, layout.ep, one.seconds, one.memory.bytes(), one.fits});
  }
  return result;
}

namespace {

Replay replay_with(commands::ReplayRequest request, const Machine& machine, const ReplayOptions& options,
                   const Context& context) {
  Findings warnings;
  commands::Context noting = internal(context);
  noting.warn = [&](std::string_view words) {
    warnings.push_back({Code::trace_warning, Severity::warning, std::string(words)});
    if (context.message) context.message(std::string(words));
  };
  ReplayResult result = with_public_errors([&] {
    request.machine = Access::request(machine);
    request.tolerance = options.tolerance;
    request.ranks = options.ranks;
    request.gpu.name = options.gpu;
    if (!options.dialect.empty()) request.dialect = parse_dialect(options.dialect);
    if (!options.groups.empty()) request.groups = options.groups;
    if (!options.hostfile.empty()) request.hostfile = options.hostfile;
    if (!options.method.empty()) request.method = parse_method(options.method);
    if (!options.timeline.empty()) request.timeline = options.timeline;
    for (const auto& [collective, name] : options.algorithms) request.algorithms[parse_collective(collective)] = name;
    return std::move(commands::replay(request, noting).front());
  });
  result.findings.insert(result.findings.end(), warnings.begin(), warnings.end());
  Replay replayed{is_valid_run(result),        result.seconds, result.messages, {}, public_findings(result.findings),
                  replay_report(result).json()};
  for (const RankTimes& rank : result.ranks)
    replayed.ranks.push_back({rank.host, rank.compute_seconds, rank.transfer_seconds, rank.waiting_seconds});
  return replayed;
}

}  // namespace

Replay replay(const Machine& machine, const std::string& trace, const ReplayOptions& options, const Context& context) {
  return replay_with({.trace = trace}, machine, options, context);
}

Replay replay_apps(const Machine& machine, const std::string& apps, const ReplayOptions& options,
                   const Context& context) {
  return replay_with({.apps = apps}, machine, options, context);
}

int convert(const std::string& trace, const std::string& output, const Context& context) {
  return with_public_errors([&] { return commands::convert({trace, output}, internal(context)); });
}

Log read_log(const std::string& path, const ReadOptions& options) { return read_logs({path}, options); }

Log read_logs(const std::vector<File>& logs, const ReadOptions& options, const Context& context) {
  const Logs result = with_public_errors([&] { return commands::read(internal(logs, options), internal(context)); });
  return {public_runs(result.runs), public_findings(result.notes)};
}

Judgement check(const std::vector<File>& logs, const CheckOptions& options, const Context& context) {
  const Check result = with_public_errors([&] {
    commands::CheckRequest request{internal(logs, options.read), Access::request(options.machine), std::nullopt,
                                   options.min_percent, options.algorithm};
    if (options.min_busbw_gbs) request.min_busbw_bytes_per_second = *options.min_busbw_gbs * 1e9;
    if (!options.timeline.empty()) request.timeline = options.timeline;
    return commands::check(request, internal(context));
  });
  return public_judgement(name_of(result.verdict), result.verdict, result.findings, check_report(result));
}

namespace {

Judgement compare_with(commands::CompareRequest request, const std::vector<File>& logs, const CompareOptions& options,
                       const Context& context) {
  request.base_evidence = internal(options.base_evidence);
  request.changed_evidence = internal(options.new_evidence);
  request.same_within_percent = options.same_within_percent;
  request.unstable_cv_percent = options.unstable_above_percent;
  request.machine = Access::request(options.machine);
  request.logs = with_public_errors([&] { return internal(logs, options.read); });
  const Comparisons result = with_public_errors([&] { return commands::compare(request, internal(context)); });
  return public_judgement(verdict_name(result), verdict_of(result), result.findings, compare_report(result));
}

}  // namespace

Judgement compare(const std::vector<File>& base, const std::vector<File>& changed, const CompareOptions& options,
                  const Context& context) {
  return compare_with({.base = internal(base), .changed = internal(changed)}, {}, options, context);
}

Judgement compare_variants(const std::vector<File>& logs, const std::string& by, const std::string& reference,
                           const CompareOptions& options, const Context& context) {
  return compare_with({.by = by.empty() ? "variant" : by, .reference = reference}, logs, options, context);
}

Judgement history(const std::vector<File>& points, const HistoryOptions& options, const Context& context) {
  const History result = with_public_errors([&] {
    commands::HistoryRequest request{internal(points, options.read), options.last,
                                     options.same_within_percent.value_or(usual_history_percent),
                                     Access::request(options.machine)};
    if (options.min_busbw_gbs) request.min_busbw_bytes_per_second = *options.min_busbw_gbs * 1e9;
    return commands::history(request, internal(context));
  });
  return public_judgement(name_of(result.verdict), result.verdict, result.findings, history_report(result));
}

Fit fit(const Machine& machine, const std::vector<File>& logs, const FitOptions& options, const Context& context) {
  const ringside::Fit result = with_public_errors([&] {
    return commands::fit({internal(logs, options.read),
                          Access::request(machine),
                          options.from_datasheet,
                          {options.free, options.hold},
                          {options.set_from.begin(), options.set_from.end()},
                          internal(options.test),
                          options.test_where},
                         internal(context));
  });
  std::map<std::string, double> constants;
  for (const FittedConstant& constant : result.constants) constants[constant.parameter.key()] = constant.value;
  return {Machine::from_text(machine_file_text(result.machine), {}, result.machine.file), constants,
          public_findings(result.findings), fit_report(result, "").json()};
}

namespace {

Tuning tune_with(const commands::TuneRequest& request, const Context& context) {
  const commands::Tuned done = with_public_errors([&] { return commands::tune(request, internal(context)); });
  const ringside::Tuning& result = done.tuning;
  return {public_judgement(verdict_name(result), result.verdict, result.findings, tune_report(result, done.files)),
          result.measured, result.environment, result.tuner_file, result.plan};
}

}  // namespace

Tuning tune(const Machine& machine, const TuneOptions& options, const Context& context) {
  commands::TuneRequest request{.machine = Access::request(machine),
                                .same_within_percent = options.same_within_percent.value_or(usual_tuning_percent),
                                .sizes = options.sizes,
                                .hosts = options.hosts,
                                .programs = options.programs,
                                .replicates = options.replicates};
  for (const std::string& name : options.collectives)
    request.collectives.push_back(with_public_errors([&] { return parse_collective(name); }));
  return tune_with(request, context);
}

Tuning tune_run(const std::string& folder, const TuneRunOptions& options, const Context& context) {
  if (folder.empty()) throw Error("expected the path of a run folder");
  return tune_with(
      {folder, Access::request(options.machine), options.same_within_percent.value_or(usual_tuning_percent)}, context);
}

Judgement run(const std::string& plan, const RunOptions& options, const Context& context) {
  return with_public_errors([&] {
    const PlanRun done = commands::run({plan,
                                        options.dry_run,
                                        options.resume,
                                        options.folder,
                                        options.machine,
                                        internal(options.settings),
                                        options.hosts,
                                        options.hostfile,
                                        options.leaves,
                                        {options.tool, options.programs, options.gpus_per_node, options.burn_in,
                                         options.launcher, options.launcher_options, options.container}},
                                       internal(context));
    if (done.interrupted) throw ringside::Cancelled();
    commands::throw_if_unwritten(done);
    const Check& checked = done.outcome.checked;
    Judgement result = public_judgement(name_of(checked.verdict), checked.verdict, checked.findings,
                                        plan_report({done.plan, done.manifest, done.outcome}));
    result.exit_status = commands::exit_status_of(done);
    return result;
  });
}

Recording record(const std::vector<std::string>& command, const std::string& trace, const RecordOptions& options,
                 const Context& context) {
  return with_public_errors([&] {
    const RecordOutcome done = commands::record({command, trace, options.mpi, options.flops}, internal(context));
    if (done.interrupted) throw ringside::Cancelled();
    return Recording{done.status, done.recording ? record_report(*done.recording, trace).json() : ""};
  });
}

}  // namespace ringside::api
