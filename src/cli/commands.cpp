// Each command's options, and the table of commands. The work is done in commands/.

#include <utility>

#include "cli/options.h"
#include "cli/terminal.h"
#include "commands/history.h"
#include "commands/step.h"
#include "commands/tune.h"
#include "core/units.h"
#include "formats/machine/machine_file.h"
#include "formats/output_file.h"
#include "report/check.h"
#include "report/compare.h"
#include "report/fit_report.h"
#include "report/history.h"
#include "report/plan.h"
#include "report/read.h"
#include "report/record_report.h"
#include "report/replay_report.h"
#include "report/step/step_report.h"

namespace ringside::cli {
namespace {

int predict(Invocation& use) {
  commands::PredictRequest request;
  PredictRequest& call = request.call;
  use.option("COLLECTIVE", "", call.collective, "allreduce, allgather, reduce_scatter, alltoall, broadcast...",
             parse_collective)
      ->required();
  use.option("--sizes", "SIZES", call.sizes, "Total bytes, as in nccl-tests: 1K,256K,64M or FIRST:LAST:FACTOR",
             parse_sizes);
  use.option("--algorithm", "NAME", call.algorithm,
             "An algorithm, or 'all' to rank them; by default the library's choice");
  use.option("--schedule", "FILE", request.schedule, "Check the schedule in this file on symbolic data, and time it");
  use.option("--save-schedule", "FILE", request.save_schedule,
             "Synthesise a schedule for the machine's graph, time it, and write that of the largest size");
  use.option("--protocol", "NAME", call.protocol, "NCCL's protocol: LL, LL128 or Simple");
  use.option("--channels", "N", call.channels, "The number of NCCL channels", commands::parse_channels);
  use.option("--ranks", "N", call.grouping.ranks, "The job's ranks; the machine grows or shrinks to hold them",
             commands::parse_ranks);
  use.option("--seeds", "N", request.seeds,
             "Draws of hashed routes and random faults (default: 15, fewer for large jobs)", commands::parse_seeds);
  use.option("--calls", "N", call.calls,
             "Time one of N MPI calls issued back to back, as ringside-bench does (default: 1)", commands::parse_calls);
  use.option("--grid", "AxB", call.grouping.grid, "Arrange the ranks in a grid, the last dimension varying fastest");
  use.option("--group", "GROUP", call.grouping.group, "world, row, column, dim0, dim1...; all such groups run at once");
  use.option("--placement", "HOW", call.grouping.placement, "block (the default), cyclic, packed or random[:SEED]");
  use.option(
      "--method", "HOW", call.method,
      "exact follows every message; folded merges alike ones wherever that is sound, and rough in any large job");
  add_machine(use, request.machine);
  add_sweep(use, request.sweeps);
  add_size_and_faults(use, request.machine);
  use.parse();
  use.show(predict_report(commands::predict(request, use.context())));
  return 0;
}

int step(Invocation& use) {
  commands::StepRequest request;
  use.option("MODEL", "", request.model, "A Hugging Face config.json, or a built-in model such as llama3-70b")
      ->required();
  for (const commands::StepKey& key : commands::step_keys()) {
    CLI::Option* option = use.option(text("--{}", key.name), key.value_name, request.settings, key.help,
                                     [&key](const std::string& word) { return Override{key.name, word}; });
    if (std::string_view(key.value_name).find('=') == std::string_view::npos) option->expected(1);
  }
  use.option("--measured", "TIME", request.measured_seconds, "Calibrate to a step that took this long, such as 12.3s",
             parse_seconds);
  use.option("--measured-at", "KEY=VALUE", request.measured_at, "How that run differed, as in nodes=4 or tp=8",
             [](const std::string& word) {
               const auto [key, value] = two_sides(word, "KEY=VALUE");
               return Override{key, value};
             });
  use.option("--timeline", "FILE", request.timeline, "Write the best layout's step as Chrome trace JSON, for Perfetto");
  add_machine(use, request.machine);
  add_sweep(use, request.sweeps);
  add_size_and_faults(use, request.machine);
  use.parse();
  const StepPredictions results = commands::step(request, use.context());
  use.show(step_report(results));
  if (std::ranges::any_of(results.points, [](const StepPrediction& one) { return one.best().fits; })) return 0;
  return exit_status_of(std::ranges::any_of(results.points, &StepPrediction::fits_only_larger_gpu) ? Verdict::unjudged
                                                                                                   : Verdict::fail);
}

int replay(Invocation& use) {
  commands::ReplayRequest request;
  bool exact = false;
  use.option("TRACE", "", request.trace,
             "A list of trace files, a merged trace or a folder of them; PyTorch profiler traces; Chakra traces; or a "
             "GOAL schedule");
  use.option("--apps", "FILE", request.apps, "In place of TRACE: several applications that share the machine");
  use.option("--hostfile", "FILE", request.hostfile, "The hosts that take the ranks in turn, one per line");
  use.option("--ranks", "N", request.ranks, "The number of ranks (default: from the trace)", whole_number);
  use.option("--dialect", "NAME", request.dialect, "current, 2014b or 2014a (default: recognised from the trace)",
             parse_dialect);
  use.option("--cfg", "KEY:VALUE", request.simgrid_options, "An option of SimGrid's, such as network/model:CM02",
             [](const std::string& word) {
               const std::size_t colon = word.find(':');
               if (colon == std::string::npos) throw Expected{"KEY:VALUE"};
               return Override{word.substr(0, colon), word.substr(colon + 1)};
             });
  use.option("--algorithm", "COLLECTIVE=NAME", request.algorithms,
             "Use one of predict's algorithms, such as allreduce=ring", [](const std::string& word) {
               const auto [collective, name] = two_sides(word, "COLLECTIVE=NAME, such as allreduce=ring");
               return std::pair(parse_collective(collective), name);
             });
  use.option("--method", "HOW", request.method,
             "exact follows each message of a collective; folded runs it as one flow", parse_method);
  use.option("--timeline", "FILE", request.timeline, "Write each rank's operations as Chrome trace JSON, for Perfetto");
  use.option("--groups", "FILE", request.groups,
             "The groups of Chakra traces, as JSON (default: the file beside them)");
  use.option("--gpu", "NAME", request.gpu.name,
             "The GPU that computes a Chakra trace's kernels (default: the machine's)");
  use.option("--gpu-flops", "NUMBER", request.gpu.flops_per_second, "Its operations per second", number);
  use.option("--gpu-bandwidth", "RATE", request.gpu.memory_bytes_per_second, "Of its memory, such as 3350GB/s",
             parse_bandwidth);
  use.app.add_flag("--exact", exact, "Full precision, which gives SimGrid's digits");
  const CLI::Option* tolerance = use.option("--tolerance", "NUMBER", request.tolerance,
                                            "The relative error allowed in a link's load (default: 0.001)", number);
  add_machine(use, request.machine);
  add_sweep(use, request.sweeps);
  add_size_and_faults(use, request.machine);
  use.parse();
  if (exact && tolerance->count() > 0) throw InputError("give either --exact or --tolerance, not both");
  if (exact) request.tolerance = 0;
  const std::vector<ReplayResult> results = commands::replay(request, use.context());
  use.show(request.sweeps.empty() ? replay_report(results[0]) : replay_sweep_report(results));
  return std::all_of(results.begin(), results.end(), is_valid_run) ? 0 : 1;
}

int machines(Invocation& use) {
  commands::MachineRequest request;
  std::optional<std::string> name;
  std::optional<std::string> save;
  use.option("M", "", name,
             "A built-in machine, a YAML file, a SimGrid platform, or dumps of a cluster: a file or a folder");
  use.option("--save", "FILE", save, "Write the machine, with any changes, as a YAML file");
  add_machine(use, request);
  add_size_and_faults(use, request);
  use.parse();
  if (name) request.file = *name;
  if (request.file.name.empty()) {
    if (save || !request.overrides.empty()) throw InputError("name the machine: ringside machines M [OPTIONS]");
    use.show(machine_list_report(commands::builtin_machines()));
    return 0;
  }
  const DescribedMachine described = commands::describe(request);
  if (save) write_file(*save, commands::machine_yaml(described));
  if (save != "-") use.show(machine_report(described));
  return 0;
}

int read(Invocation& use) {
  commands::ReadRequest request;
  use.option("LOG", "", request.files,
             "Output of nccl-tests, rccl-tests, OSU, IMB, ringside-bench or NCCL_DEBUG; CSV; JSON; a folder or "
             "archive; or -")
      ->required();
  add_log_options(use, request.options);
  use.parse();
  const Format format = use.output.chosen_format();
  const Logs logs = commands::read(request, use.context());
  for (const Run& run : logs.runs) {
    if (format == Format::csv && run.rows.empty())
      use.context().warn(to_string(run.place) + ": This run has no rows, so CSV leaves it out. JSON keeps it.");
  }
  // A terminal has just shown the notes, as warnings.
  use.show(read_report(logs, format != Format::table || use.output.path != "-"));
  return 0;
}

int check(Invocation& use) {
  commands::CheckRequest request;
  use.option("LOG", "", request.logs.files,
             "Logs, a training job's dumps and traces, folders of them, or - for standard input")
      ->required();
  use.option("--timeline", "FILE", request.timeline,
             "Write a job's traces on one clock as Chrome trace JSON, for Perfetto");
  use.option("--min-busbw", "RATE", request.min_busbw_bytes_per_second,
             "Fail a run whose plateau is below this, such as 400GB/s", parse_bandwidth);
  use.option("--min-percent", "PERCENT", request.min_percent,
             "Fail a run below this share of --machine's prediction (default: 75 for most NCCL runs)", percentage);
  use.option("--algorithm", "NAME", request.algorithm,
             "The algorithm that the runs were forced to use, if the logs don't say");
  add_machine(use, request.machine);
  add_log_options(use, request.logs.options);
  use.parse();
  const Check result = commands::check(request, use.context());
  use.show(check_report(result));
  return exit_status_of(result.verdict);
}

int compare(Invocation& use) {
  commands::CompareRequest request;
  use.option("LOG", "", request.logs.files,
             "BASE and NEW, each a file or a folder; or one table or run folder with variants");
  use.option("--base", "LOG", request.base, "The logs from before; several are repeats")->allow_extra_args();
  use.option("--new", "LOG", request.changed, "The logs from after")->allow_extra_args();
  use.option("--base-evidence", "LOG", request.base_evidence, "The base's debug logs, whose timings aren't samples")
      ->allow_extra_args();
  use.option("--new-evidence", "LOG", request.changed_evidence, "The new side's debug logs")->allow_extra_args();
  use.option("--by", "LABEL", request.by, "The column or label that names the variants (default: variant)");
  use.option("--reference", "NAME", request.reference, "The variant to compare the others with");
  use.option("--same-within", "PERCENT", request.same_within_percent,
             "A smaller change counts as the same (default: 5)", percentage);
  use.option("--unstable-above", "PERCENT", request.unstable_cv_percent,
             "A size with a higher CV is unstable (default: 5)", percentage);
  add_machine(use, request.machine);
  add_log_options(use, request.logs.options);
  use.parse();
  const Comparisons result = commands::compare(request, use.context());
  use.show(compare_report(result));
  return exit_status_of(verdict_of(result));
}

int history(Invocation& use) {
  commands::HistoryRequest request;
  use.option("PATH", "", request.logs.files,
             "A run folder, a folder of logs or a log for each point in time; or one folder that holds them")
      ->required();
  use.option("--last", "N", request.last, "Take only the newest N points", whole_number);
  use.option("--same-within", "PERCENT", request.same_within_percent,
             "A smaller change counts as the same (default: 3)", percentage);
  use.option("--min-busbw", "RATE", request.min_busbw_bytes_per_second,
             "Fail a run of the newest point whose plateau is below this, such as 400GB/s", parse_bandwidth);
  add_machine(use, request.machine);
  add_log_options(use, request.logs.options);
  use.parse();
  const History result = commands::history(request, use.context());
  use.show(history_report(result));
  return exit_status_of(result.verdict);
}

int run(Invocation& use) {
  PlanRequest request;
  commands::MachineRequest machine;
  use.option("PLAN", "", request.path,
             "A plan's file, or 'accept' for the standard stages; with --resume, a run folder too")
      ->required();
  use.option("--hosts", "LIST", request.hosts,
             "The hosts, as in 'gpu-[001-064]' or a:8,b:8 (default: the plan's, or the allocation's)");
  use.option("--hostfile", "FILE", request.hostfile, "Likewise from a host file of Open MPI or MPICH");
  use.option("--leaves", "N|FILE", request.leaves, "For stages: the hosts per leaf switch, or Slurm's topology.conf");
  StandardPlanOptions& standard = request.standard;
  use.option("--burn-in", "TIME", standard.burn_in, "For accept: such as 30min or 12h, or 0 for none (default: 10min)");
  use.option("--programs", "FOLDER", standard.programs,
             "For accept: where nccl-tests is on every host (default: the PATH)");
  use.option("--tool", "NAME", standard.tool,
             "For accept: nccl-tests, rccl-tests, osu or ringside-bench (default: by the nodes)");
  use.option("--gpus-per-node", "N", standard.gpus_per_node, "For accept (default: as the nodes say)");
  use.option("--launcher", "NAME", standard.launcher, "For accept: openmpi, mpich or srun (default: detected)");
  use.option("--launcher-options", "WORDS", standard.launcher_options, "For accept: such as '--partition=new'");
  use.option("--container", "IMAGE", standard.container, "For accept: a pyxis image that has the programs");
  use.app.add_flag("--dry-run", request.dry_run, "Check the plan and print its commands, contacting nothing");
  use.app.add_flag("--resume", request.resume,
                   "Run only what is missing from a run folder, or from the plan's last one");
  use.option("--folder", "FOLDER", request.parent_folder,
             "Make the run folder in here (default: the plan's, else runs)");
  add_machine(use, machine);
  use.parse();
  request.machine = machine.file.name;
  request.machine_settings = machine.overrides;
  const PlanRun done = commands::run(request, use.context());
  use.show(plan_report({done.plan, done.manifest, done.outcome, use.output.chosen_format() == Format::table}));
  if (done.interrupted) return interrupted_status;
  commands::throw_if_unwritten(done);
  return commands::exit_status_of(done);
}

int fit(Invocation& use) {
  commands::FitRequest request;
  std::string save;
  use.option("LOG", "", request.logs.files, "Logs, CSV files, folders, or - for standard input")->required();
  use.option("--save", "FILE", save, "Write the fitted machine to this YAML file");
  use.option("--free", "KEY[=LEAST:MOST]", request.parameters.free, "Fit this value too, or change its range");
  use.option("--hold", "KEY", request.parameters.hold, "Leave this value alone; 'all' leaves only those of --free");
  use.app.add_flag("--from-datasheet", request.from_datasheet, "Start from the figures before any measurement");
  use.option("--set-from", "KEY=COLUMN", request.columns, "Take a value of the machine from a CSV column, row by row",
             [](const std::string& word) { return two_sides(word, "KEY=COLUMN"); });
  use.option("--test", "LOG", request.test_logs, "Find the error on these logs, which the fit doesn't see")
      ->allow_extra_args();
  use.option("--test-where", "COLUMN=A,B", request.test_where, "Likewise on these rows, as in nodes=16,32",
             [](const std::string& word) { return two_sides(word, "COLUMN=A,B"); });
  add_machine(use, request.machine)->required();
  add_log_options(use, request.logs.options);
  use.parse();
  if (save == use.output.path)
    throw InputError("--save and -o name the same place; give the machine and the report a file each");
  const Fit result = commands::fit(request, use.context());
  if (!save.empty()) write_file(save, machine_file_text(result.machine));
  use.show(fit_report(result, save));
  return 0;
}

int tune(Invocation& use) {
  commands::TuneRequest request;
  use.option("FOLDER", "", request.folder, "The run folder of tune's plan; without it, settings are proposed");
  use.option("--plan", "FILE", request.files.plan, "Write the plan that measures the proposed settings");
  use.option("--env", "FILE", request.files.environment, "Write the variables that gain, and lose at no size");
  use.option("--tuner", "FILE", request.files.tuner, "Write the file for NCCL's example tuner plugin");
  use.option("--collective", "NAMES", request.collectives, "The collectives to tune (default: allreduce)",
             parse_collective)
      ->delimiter(',');
  use.option("--sizes", "SIZES", request.sizes, "FIRST:LAST:FACTOR, as in nccl-tests (default: 1K:4G:2)");
  use.option("--hosts", "LIST", request.hosts, "The plan's hosts, such as gpu[01-08] (default: the scheduler's)");
  use.option("--programs", "FOLDER", request.programs, "Where nccl-tests is on every host (default: the PATH)");
  use.option("--replicates", "N", request.replicates, "The plan's launches of each setting (default: 5)", whole_number);
  use.option("--same-within", "PERCENT", request.same_within_percent,
             "A smaller change counts as the same (default: 3)", percentage);
  add_machine(use, request.machine);
  add_size_and_faults(use, request.machine);
  use.parse();
  // A report in a file named like a plan would only fail in `run`.
  if (const std::string path = lower(use.output.path);
      (path.ends_with(".yaml") || path.ends_with(".yml")) && request.files.plan.empty() && !use.output.format)
    request.files.plan = std::exchange(use.output.path, "-");
  const auto [tuning, files] = commands::tune(request, use.context());
  use.output.is_summary =
      use.output.path == "-" && (files.plan == "-" || files.environment == "-" || files.tuner == "-");
  use.show(tune_report(tuning, files));
  return exit_status_of(tuning.verdict);
}

int record(Invocation& use) {
  RecordRequest request{.trace = "ringside.trace"};
  use.output.is_summary = true;
  use.option("COMMAND", "", request.command, "After --, the command that starts the program")->required();
  use.option("-o,--output", "TRACE", request.trace,
             "The list file to write, beside a folder TRACE_files (default: ringside.trace)");
  use.option("--mpi", "NAME", request.mpi, "openmpi or mpich (default: from the command)");
  use.option("--flops", "NUMBER", request.flops_per_second,
             "Write computing as flops, at this many per second here, so that it scales with a machine's speed",
             number);
  use.parse();
  request.keep_output_free = use.output.format.has_value();
  const RecordOutcome outcome = commands::record(request, use.context());
  if (outcome.interrupted) return interrupted_status;
  if (outcome.recording) use.show(record_report(*outcome.recording, request.trace));
  if (outcome.status == 0) return 0;
  use.context().warn(text("the command ended with status {}{}", outcome.status,
                          outcome.recording ? "" : ", and no trace was written"));
  return 1;
}

int convert(Invocation& use) {
  commands::ConvertRequest request;
  use.output.is_summary = true;
  use.option("TRACE", "", request.trace, "A list file, a merged trace or a folder of per-rank files")->required();
  use.option("-o,--output", "FILE", request.output, "Write the merged trace here, not to standard output");
  use.option("--dialect", "NAME", request.dialect, "current, 2014b or 2014a; by default it is recognised",
             parse_dialect);
  use.option("--ranks", "N", request.ranks, "Keep the first N ranks; by default, all", whole_number);
  use.parse();
  if (use.output.format && request.output == "-")
    throw InputError("--format needs -o, as the trace has standard output");
  use.show(convert_report(request.output, commands::convert(request, use.context())));
  return 0;
}

constexpr Command command_table[] = {
    {"predict", "Predict how fast a collective should be, and what limits it",
     "ringside predict allreduce --machine dgx-h100 --nodes 8 --sizes 1K,1M,1G --algorithm all", predict},
    {"step", "Predict a training step, and find the best layout",
     "ringside step llama3-70b --machine dgx-h100 --nodes 64 --sequence 8192 --global-batch 1024 --tp 8 --pp 4", step},
    {"replay", "Simulate an MPI program or a training job on a machine, from its trace",
     "ringside replay examples/stencil/trace.txt --machine examples/stencil/fat-tree.xml", replay},
    {"machines", "List the built-in machines, or describe one",
     "ringside machines dgx-h100 --nodes 64 --set nics=4 --save mine.yaml", machines},
    {"read", "Show the runs and the evidence in benchmark logs", "ringside read examples/logs/healthy.log", read},
    {"check", "Judge a benchmark or a training job: healthy, and if not, why",
     "ringside check examples/logs/healthy.log --machine dgx-h100", check},
    {"compare", "Tell whether it got slower, and which layer is to blame",
     "ringside compare examples/regression/before examples/regression/fixed", compare},
    {"history", "Find when a host or the fleet got slower, and what changed then", "ringside history examples/history",
     history},
    {"run", "Accept a cluster in stages, or run another plan on it, and judge it",
     "ringside run accept --hosts 'gpu-[001-064]' --dry-run", run, /*launches=*/true},
    {"fit", "Calibrate a machine to benchmark results",
     "ringside fit examples/fit/results.csv --machine examples/fit/cluster.yaml --save fitted.yaml", fit},
    {"tune", "Propose faster NCCL settings, and keep those that a run bears out",
     "ringside tune --machine dgx-h100 --nodes 8 --plan tune.yaml", tune},
    {"record", "Capture an MPI program as a trace",
     "ringside record -o bench.trace -- mpirun -np 2 ringside-bench allreduce -e 1K", record, /*launches=*/true},
    {"convert", "Rewrite an old trace in the dialect that today's SimGrid reads",
     "ringside convert examples/old-trace.txt -o trace.txt", convert}};

}  // namespace

std::span<const Command> all_commands() { return command_table; }

}  // namespace ringside::cli
