// Runs a step's graph on the executor, and reads off where the time went.
//
// Data-parallel replicas do the same work, so one stands for all. Slow GPUs set their replicas apart: each such replica
// is simulated too, and the step waits for the last. Once a pipeline is full each further round of microbatches adds
// the same time, so a long step is extrapolated from two short ones.

#include "analysis/step/simulate.h"

#include <algorithm>
#include <numeric>
#include <utility>

#include "analysis/step/step_graph.h"
#include "core/error.h"
#include "core/text.h"
#include "execute/execute.h"

namespace ringside {
namespace {

using Slowdowns = std::vector<double>;  // by stage

/// Of each replica that differs.
std::set<Slowdowns> distinct_replicas(const PlacedLayout& placed) {
  const Layout& layout = placed.layout;
  const Machine& machine = placed.network.machine;
  Slowdowns slowest(layout.pp, 1);
  if (machine.slow_hosts.empty()) return {slowest};
  std::map<int, Slowdowns> by_replica;
  for (int rank = 0; rank < placed.training.gpus; ++rank) {
    const double slowdown = machine.hosts[placed.network.host_of(placed.per_domain, rank)].slowdown;
    if (slowdown <= 1) continue;
    const int stage = rank / layout.stage_gpus();
    const int replica = rank % layout.stage_gpus() / (layout.tp * layout.cp);
    double& known = by_replica.try_emplace(replica, layout.pp, 1).first->second[stage];
    known = std::max(known, slowdown);
    slowest[stage] = std::max(slowest[stage], slowdown);
  }
  std::set<Slowdowns> distinct;
  for (const auto& [replica, slowdowns] : by_replica) distinct.insert(slowdowns);
  // Experts make replicas wait for each other in every layer, so that each stage goes at the pace of its slowest GPU.
  constexpr std::size_t max_replicas = 16;
  const bool in_lockstep = layout.ep > layout.tp * layout.cp;
  return distinct.empty() || in_lockstep || distinct.size() > max_replicas ? std::set{slowest} : distinct;
}

struct StepRun {
  StepGraph graph;
  Execution execution;
};

StepRun run_step(const PlacedLayout& placed, const PipelineTimes& times, int microbatches) {
  StepRun run{step_graph(placed, times, microbatches)};
  Machine stages;
  stages.hosts.resize(placed.layout.pp);
  stages.links.assign(stages.hosts.size() * Load::link_classes, {step_link_rate});
  run.graph.workload.hosts.resize(stages.hosts.size());
  std::iota(run.graph.workload.hosts.begin(), run.graph.workload.hosts.end(), 0);
  for (const Slowdowns& slowdowns : distinct_replicas(placed)) {
    for (std::size_t stage = 0; stage < slowdowns.size(); ++stage) stages.hosts[stage].slowdown = slowdowns[stage];
    Execution execution = execute(stages, run.graph.workload);
    if (execution.seconds >= run.execution.seconds) run.execution = std::move(execution);
  }
  return run;
}

/// A main stream's wait for an operation is charged to the dependency that ended last.
void charge_wait(const StepRun& run, std::size_t operation, double seconds, StepParts& parts) {
  const std::vector<Execution::Interval>& times = run.execution.operations;
  const std::vector<std::size_t>& after = run.graph.workload.operations[operation].after;
  const std::size_t last = *std::max_element(after.begin(), after.end(), [&](std::size_t a, std::size_t b) {
    return times[a].end_seconds < times[b].end_seconds;
  });
  const Parallelism cause = run.graph.labels[last].parallelism.value_or(Parallelism::pipeline);
  double exposed = seconds;
  if (cause == Parallelism::pipeline) exposed = std::min(seconds, times[last].end_seconds - times[last].begin_seconds);
  if (last == run.graph.barrier) {
    for (const std::size_t backward : run.graph.last_backwards)
      exposed = std::min(exposed, times[last].end_seconds - times[backward].end_seconds);
  }
  parts.exposed_seconds[static_cast<std::size_t>(cause)] += exposed;
  parts.bubble_seconds += seconds - exposed;
}

void add_parts(StepParts& sum, const StepParts& parts, double weight) {
  sum.compute_seconds += weight * parts.compute_seconds;
  sum.launch_seconds += weight * parts.launch_seconds;
  for (std::size_t at = 0; at < parallelisms; ++at) sum.exposed_seconds[at] += weight * parts.exposed_seconds[at];
  sum.bubble_seconds += weight * parts.bubble_seconds;
}

/// Adds the run's time and its parts to the result's, `weight` times.
void add_run(LayoutResult& result, const StepRun& run, double weight) {
  StepParts parts;
  std::vector<double> clocks(result.layout.pp);
  std::array<std::map<std::string_view, double>, parallelisms> limits;
  for (std::size_t at = 0; at < run.graph.labels.size(); ++at) {
    const Operation& operation = run.graph.workload.operations[at];
    const StepGraph::Label& label = run.graph.labels[at];
    const Execution::Interval& interval = run.execution.operations[at];
    const double seconds = interval.end_seconds - interval.begin_seconds;
    const auto parallelism = static_cast<std::size_t>(label.parallelism.value_or(Parallelism::tensor));
    if (label.parallelism) limits[parallelism][label.limit] += seconds;
    if (operation.stream != StepGraph::main_stream) continue;
    const double wait = interval.begin_seconds - std::exchange(clocks[operation.rank], interval.end_seconds);
    if (wait > 0) charge_wait(run, at, wait, parts);
    (label.parallelism ? parts.exposed_seconds[parallelism] : parts.compute_seconds) +=
        seconds * (1 - label.launch_share);
    parts.launch_seconds += seconds * label.launch_share;
  }
  for (const double clock : clocks) parts.bubble_seconds += run.execution.seconds - clock;
  result.seconds += weight * run.execution.seconds;
  add_parts(result.parts, parts, weight / result.layout.pp);
  for (std::size_t at = 0; at < parallelisms; ++at) {
    const auto longest = std::max_element(limits[at].begin(), limits[at].end(),
                                          [](const auto& a, const auto& b) { return a.second < b.second; });
    if (longest != limits[at].end()) result.limits[at] = longest->first;
  }
}

std::vector<std::string> placement_notes(const PlacedLayout& placed) {
  std::vector<std::string> notes;
  const int domain = ranks_in_nvlink_domain(placed.network.machine.shape);
  const int gpus = placed.training.gpus;
  if (placed.per_domain < domain) {
    notes.push_back(text("To keep groups whole, the job takes {} of the {} GPUs in each of {}.", placed.per_domain,
                         domain, counted((gpus + placed.per_domain - 1) / placed.per_domain, "NVLink domain")));
  }
  for (std::size_t at = 0; at < block_parallelisms; ++at) {
    const RankGroups groups = placed.groups_of(static_cast<Parallelism>(at));
    const int span = groups.stride * groups.members;
    if (groups.members == 1 || gpus <= placed.per_domain || placed.per_domain % span == 0) continue;
    notes.push_back(
        span > domain ? text("The {} groups reach over {} GPUs and an NVLink domain has {}, so they cross the network.",
                             parallelism_names[at], span, domain)
                      : text("Some {} groups cross the network: they reach over {} GPUs, which doesn't divide the {} "
                             "of an NVLink domain.",
                             parallelism_names[at], span, placed.per_domain));
  }
  return notes;
}

/// Empty if the job has no slow GPU. Waiting for one shows only as computing or as bubble.
std::string slow_gpu_note(const PlacedLayout& placed) {
  const Machine& machine = placed.network.machine;
  if (machine.slow_hosts.empty()) return "";
  const auto slowdown_of = [&](int rank) {
    return machine.hosts[placed.network.host_of(placed.per_domain, rank)].slowdown;
  };
  int slowest = 0;
  for (int rank = 1; rank < placed.training.gpus; ++rank)
    slowest = slowdown_of(rank) > slowdown_of(slowest) ? rank : slowest;
  if (slowdown_of(slowest) <= 1) return "";
  return text("Rank {}{} takes {:.3g} times as long to compute, and the others wait for it.", slowest,
              placed.layout.pp > 1 ? text(", in stage {},", slowest / placed.layout.stage_gpus()) : "",
              slowdown_of(slowest));
}

/// An upper bound.
double operation_count(const PlacedLayout& placed, int microbatches) {
  constexpr double per_pass = 6;
  const Layout& layout = placed.layout;
  const double blocks = placed.training.model.layers + 2;
  return 2 * per_pass * (microbatches * (layout.shards_each_microbatch() ? blocks : layout.pp * layout.vp) + blocks);
}

constexpr double max_step_operations = 2e6;

}  // namespace

std::vector<std::pair<std::string, double>> StepParts::named() const {
  std::vector<std::pair<std::string, double>> parts{{"compute", compute_seconds}, {"launch", launch_seconds}};
  for (std::size_t at = 0; at < parallelisms; ++at) parts.emplace_back(parallelism_names[at], exposed_seconds[at]);
  parts.emplace_back("bubble", bubble_seconds);
  return parts;
}

LayoutResult simulate_step(const Training& training, const Layout& layout, StepNetwork& network) {
  const PlacedLayout placed(training, layout, network);
  LayoutResult result{
      .layout = layout, .memory = peak_memory(training, layout, placed.blocks), .notes = placement_notes(placed)};
  if (std::string note = slow_gpu_note(placed); !note.empty()) result.notes.push_back(std::move(note));
  result.fits = result.memory.bytes() <= training.gpu.memory_bytes;
  for (const std::vector<BlockKind>& chunk : placed.blocks.chunks) {
    const auto is_layer = [](BlockKind kind) {
      return kind == BlockKind::dense_layer || kind == BlockKind::expert_layer;
    };
    result.chunk_layers.push_back(static_cast<int>(std::count_if(chunk.begin(), chunk.end(), is_layer)));
  }
  const int all = microbatches(training, layout);
  const int few = 2 * layout.pp + all % layout.pp;
  const bool extrapolates = all > 2 * few + layout.pp;
  if (operation_count(placed, extrapolates ? few + layout.pp : all) > max_step_operations) {
    throw InputError(text("pp {} x vp {} makes a step of more than the limit of {} operations", layout.pp, layout.vp,
                          with_commas(static_cast<std::int64_t>(max_step_operations))));
  }
  const PipelineTimes times(placed);
  const double further_rounds = extrapolates ? 1.0 * (all - few) / layout.pp : 0;
  add_run(result, run_step(placed, times, extrapolates ? few : all), 1 - further_rounds);
  if (extrapolates) add_run(result, run_step(placed, times, few + layout.pp), further_rounds);
  // Extrapolation magnifies rounding, and can leave a part that is nearly absent below zero.
  const auto tidy = [&](double& seconds) { seconds = seconds < 1e-9 * result.seconds ? 0 : seconds; };
  std::for_each(result.parts.exposed_seconds.begin(), result.parts.exposed_seconds.end(), tidy);
  tidy(result.parts.bubble_seconds);
  return result;
}

Gantt step_gantt(const Training& training, const Layout& layout, StepNetwork& network) {
  const PlacedLayout placed(training, layout, network);
  if (operation_count(placed, microbatches(training, layout)) > max_step_operations) {
    throw InputError(text("the timeline would have more than the limit of {} operations; use a smaller --global-batch",
                          with_commas(static_cast<std::int64_t>(max_step_operations))));
  }
  const StepRun run = run_step(placed, PipelineTimes(placed), microbatches(training, layout));
  Gantt chart;
  for (int stage = 0; stage < layout.pp; ++stage) chart.processes.push_back(text("stage {}", stage));
  for (std::size_t at = 0; at < run.graph.labels.size(); ++at) {
    const Operation& operation = run.graph.workload.operations[at];
    const StepGraph::Label& label = run.graph.labels[at];
    std::string name = "optimiser";
    std::string lane = "main";
    if (label.parallelism) {
      name = text("{} communication", parallelism_names[static_cast<std::size_t>(*label.parallelism)]);
      if (operation.stream != StepGraph::main_stream) lane = name;
    } else if (label.turn) {
      name = text("{} {}{}", label.turn->backward ? "backward" : "forward", label.turn->microbatch,
                  layout.vp > 1 ? text(", chunk {}", label.turn->chunk) : "");
    }
    const Execution::Interval& interval = run.execution.operations[at];
    chart.bars.push_back(
        {operation.rank, std::move(lane), std::move(name), interval.begin_seconds, interval.end_seconds});
  }
  return chart;
}

}  // namespace ringside
