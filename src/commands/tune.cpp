#include "commands/tune.h"

#include <algorithm>
#include <filesystem>

#include "analysis/tune/measured.h"
#include "analysis/tune/propose.h"
#include "analysis/tune/tuner_file.h"
#include "core/cancel.h"
#include "core/host_list.h"
#include "core/reading_progress.h"
#include "core/text.h"
#include "core/units.h"
#include "formats/logs/logs.h"
#include "formats/machine/load.h"
#include "formats/output_file.h"
#include "formats/plans/manifest_file.h"
#include "formats/plans/read_plan.h"

namespace ringside::commands {
namespace {

constexpr const char* usual_tuning_sizes = "1K:4G:2";
/// At 2% of noise between launches, five show a gain of about 7%.
constexpr int usual_replicates = 5;

std::string yaml_quoted(std::string_view words) {
  std::string quoted = "'";
  for (const char c : words) quoted.append(c == '\'' ? 2 : 1, c);
  return quoted + "'";
}

/// A built-in's name, or a path that holds wherever the plan is put. Empty for a machine in memory.
std::string machine_for_plan(const InputFile& file) {
  const std::vector<std::string> builtins = builtin_machine_names();
  if (file.contents || file.name == "-") return "";
  return std::count(builtins.begin(), builtins.end(), lower(file.name)) > 0
             ? file.name
             : std::filesystem::absolute(file.name).string();
}

std::string tuning_plan_text(const TuneRequest& request, const Tuning& tuning, const std::vector<std::string>& hosts) {
  const TunedJob& job = tuning.jobs.front();
  std::string plan = "format: 1\nname: tune\n";
  plan += text("# Run it with: ringside run PLAN{}\n# Then give its run folder to: ringside tune\n",
               without_controls(request.files.run_options));
  if (const std::string machine = machine_for_plan(request.machine.file); !machine.empty())
    plan += text("machine: {}\n", yaml_quoted(machine));
  std::vector<std::string> words;
  words.reserve(hosts.size());
  for (const std::string& host : hosts) words.push_back(yaml_quoted(host));
  if (!hosts.empty()) plan += text("hosts: [{}]\n", join(words, ", "));
  if (hosts.empty() && job.nodes > 1) plan += "# Outside a Slurm allocation, add:\n# hosts: [node1, node2]\n";
  words.clear();
  for (const TunedJob& one : tuning.jobs) words.emplace_back(name_of(one.collective));
  const bool amd = build_machine(*tuning.machine).nccl->generation == GpuGeneration::cdna3;
  plan += text("benchmark:\n  tool: {}\n", name_of(amd ? Benchmark::rccl_tests : Benchmark::nccl_tests));
  if (request.programs)
    plan += text("  folder: {}\n", yaml_quoted(std::filesystem::absolute(*request.programs).string()));
  plan += text("  collectives: [{}]\n  sizes: {}\n  warmup: 5\n  iterations: 20\n", join(words, ", "),
               yaml_quoted(request.sizes.value_or(usual_tuning_sizes)));
  plan += text("topologies:\n  - {{nodes: {}, gpus_per_node: {}}}\n", job.nodes, job.ranks / job.nodes);
  plan += text("replicates: {}\nvariants:\n  - name: default\n", request.replicates.value_or(usual_replicates));
  for (const NcclSetting& setting : tuning.settings) {
    words.clear();
    for (const auto& [name, value] : setting.variables) words.push_back(text("{}: {}", name, yaml_quoted(value)));
    plan += text("  - name: {}\n    env: {{{}}}\n", setting.name, join(words, ", "));
  }
  // What `run` would refuse is refused now.
  parse_plan(plan, "the plan", "/");
  return plan;
}

std::vector<std::uint64_t> tuning_sizes(TuneRequest& request) {
  if (request.sizes && std::count(request.sizes->begin(), request.sizes->end(), ':') == 1) *request.sizes += ":2";
  const std::string words = request.sizes.value_or(usual_tuning_sizes);
  std::vector<std::uint64_t> sizes = parse_sizes(words);
  if (words.find(',') != std::string::npos || sizes.front() == 0)
    throw InputError(text("--sizes is {}; expected one size above 0, or FIRST:LAST:FACTOR", in_quotes(words)));
  return sizes;
}

Tuning propose(TuneRequest& request, const OnProgress& on_progress) {
  if (request.machine.file.name.empty())
    throw InputError("expected --machine, to propose settings, or the run folder of their plan");
  if (request.replicates && *request.replicates < 2)
    throw InputError("--replicates takes 2 or more, to show the noise");
  for (const Override& change : request.machine.overrides) {
    if (change.key != "nodes" && change.key != "ranks_per_node")
      request.files.run_options += " --set " + shell_word(change.key + "=" + change.value);
  }
  const std::vector<std::string> hosts = request.hosts ? expand_host_list(*request.hosts) : std::vector<std::string>();
  MachineSpec spec = *load_spec(request.machine);
  if (!hosts.empty() && !overrides_key(request.machine, "nodes")) apply(spec, {"nodes", std::to_string(hosts.size())});
  std::vector<Collective> collectives;
  for (const Collective one : request.collectives) {
    if (std::count(collectives.begin(), collectives.end(), one) == 0) collectives.push_back(one);
  }
  if (collectives.empty()) collectives = {Collective::allreduce};
  Tuning tuning = propose_settings(spec, collectives, tuning_sizes(request), request.same_within_percent, on_progress);
  if (!tuning.settings.empty()) tuning.plan = tuning_plan_text(request, tuning, hosts);
  if (tuning.plan.empty() && !request.files.plan.empty())
    throw InputError("there is no plan to write, as no setting that is modelled comes close to NCCL's own here");
  return tuning;
}

Tuning judge_run_folder(const TuneRequest& request) {
  if (!is_run_folder(request.folder))
    throw InputError(
        {request.folder},
        "this is no run folder; expected the one that 'ringside run' made for tune's plan, or else --machine M");
  if (!request.collectives.empty() || request.sizes || request.hosts || request.programs || request.replicates ||
      !request.files.plan.empty())
    throw InputError(
        "--collective, --sizes, --hosts, --programs, --replicates and --plan make a plan; leave them out for a run "
        "folder");
  const Manifest manifest = read_manifest(request.folder);
  std::optional<MachineSpec> machine = load_spec(request.machine);
  if (!machine) {
    machine = machine_of(manifest);
    if (!machine && !request.machine.overrides.empty())
      throw InputError("--set changes a machine; name one with --machine");
    for (const Override& change : request.machine.overrides) apply(*machine, change);
  }
  ReadingProgress::expect(bytes_to_read({request.folder}));
  return judge_settings(manifest, std::move(machine), request.same_within_percent);
}

}  // namespace

Tuned tune(TuneRequest request, const Context& context) {
  const CancelScope scope(context.stop);
  if (!(request.same_within_percent >= 0)) throw InputError("--same-within takes a percentage, such as 3");
  ReadingProgress progress(context.progress, {.seconds = 1});
  Tuning tuning = request.folder.empty() ? propose(request, progress.of_work()) : judge_run_folder(request);
  progress.of_work()(1);
  TuningFiles& files = request.files;
  // An empty file would be no way to say "no gain": the plugin would then give every call one channel.
  if (!files.tuner.empty() && tuning.tuner_file.empty()) {
    if (!tuning.machine) throw InputError("the tuner's file must repeat NCCL's own choices, and so needs --machine");
    tuning.tuner_file = tuner_file_of(tuning);
    context.warn(text("{} holds no gain, so there is no reason to load the plugin", files.tuner));
  }
  if (!files.plan.empty()) write_file(files.plan, tuning.plan);
  if (!files.environment.empty()) write_file(files.environment, environment_file_of(tuning));
  if (!files.tuner.empty()) write_file(files.tuner, tuning.tuner_file);
  return {std::move(tuning), std::move(files)};
}

}  // namespace ringside::commands
