#include "execute/replay/replay.h"

#include <algorithm>
#include <deque>
#include <numeric>

#include "core/code.h"
#include "core/text.h"
#include "execute/replay/lost_messages.h"
#include "execute/replay/rank_task.h"
#include "execute/replay/repeats.h"

namespace ringside {
namespace {

void add_communicator(Libraries& libraries, World& world, const TraceCommunicator& declared, std::uint32_t& contexts) {
  std::vector<EndpointId> hosts;
  hosts.reserve(declared.ranks.size());
  for (const int rank : declared.ranks) hosts.push_back(world.hosts[rank]);
  world.groups.push_back({contexts,
                          declared.name,
                          {libraries, std::move(hosts), declared.name.empty(), world.send_costs},
                          CollectiveLog(world.application.trace, declared.ranks)});
  contexts += contexts_per_group;
}

std::deque<World> place_applications(Libraries& libraries, std::span<const Application> applications,
                                     const std::vector<EndpointId>& hosts) {
  std::deque<World> worlds;
  std::size_t placed = 0;
  std::uint32_t contexts = 0;
  for (const Application& application : applications) {
    TraceCommunicator everyone{"", std::vector<int>(application.trace.ranks.size())};
    std::iota(everyone.ranks.begin(), everyone.ranks.end(), 0);
    std::vector<EndpointId> own_hosts(everyone.ranks.size());
    for (EndpointId& host : own_hosts) host = hosts[placed++ % hosts.size()];
    worlds.push_back(
        {application, static_cast<int>(worlds.size()), contexts, own_hosts, libraries.send_costs(own_hosts)});
    add_communicator(libraries, worlds.back(), everyone, contexts);
    for (const TraceCommunicator& declared : application.trace.communicators)
      add_communicator(libraries, worlds.back(), declared, contexts);
  }
  return worlds;
}

std::vector<OperationTime> operation_times(const ReplayState& state) {
  std::vector<OperationTime> operations;
  for (std::size_t i = 0; i < operation_count; ++i) {
    OperationTime operation = state.operations.at(i);
    operation.name = operation_name(i);
    if (operation.name != "init" && (operation.calls > 0 || operation.seconds > 0)) operations.push_back(operation);
  }
  std::stable_sort(operations.begin(), operations.end(),
                   [](const auto& a, const auto& b) { return a.seconds > b.seconds; });
  return operations;
}

RankTimes rank_times(const Simulation& simulation, const RankTask& task, int application) {
  const double seconds = task.ended() ? task.end_seconds : simulation.now();
  const double busy = task.compute_seconds + task.add_seconds;
  const double transfer = std::clamp(task.transfer_seconds + task.overhead_seconds, 0.0, std::max(0.0, seconds - busy));
  // What is left over by rounding alone is not waiting.
  const double waiting = seconds - busy - transfer;
  return {application,
          task.rank(),
          simulation.machine().topology->endpoint_name(task.endpoint),
          seconds,
          busy,
          transfer,
          waiting > seconds * 1e-12 ? waiting : 0};
}

ReplayResult summarise(const ReplayState& state, const std::deque<World>& worlds, const std::deque<RankTask>& tasks) {
  const Simulation& simulation = state.simulation;
  ReplayResult result{.machine = simulation.machine().name,
                      .messages = simulation.message_count(),
                      .operations = operation_times(state),
                      .links = link_loads(simulation.machine(), simulation.link_use(), simulation.now()),
                      .topology = simulation.machine().topology};
  auto task = tasks.begin();
  for (const World& world : worlds) {
    ApplicationTime application{world.application.name, static_cast<int>(world.hosts.size())};
    std::vector<bool> ended;
    double init_seconds = 0;
    for (; task != tasks.end() && &task->world() == &world; ++task) {
      result.ranks.push_back(rank_times(simulation, *task, static_cast<int>(result.applications.size())));
      result.deadlocked = result.deadlocked || !task->ended();
      ended.push_back(task->past_last_line());
      if (result.ranks.back().seconds < application.seconds) continue;
      application.seconds = result.ranks.back().seconds;
      init_seconds = task->init_seconds;
    }
    // As in SimGrid, a lone program's clock starts at the `init` of the rank that ends last.
    if (worlds.size() == 1 && world.application.delay_flops == 0) application.seconds -= init_seconds;
    result.seconds = std::max(result.seconds, application.seconds);
    result.applications.push_back(application);
    for (const TraceGroup& group : world.groups) {
      for (Finding& finding : group.calls.findings(ended)) {
        if (!group.name.empty()) finding.message += " The communicator is " + in_quotes(group.name) + ".";
        result.findings.push_back(std::move(finding));
      }
    }
  }
  for (Finding& finding : lost_message_findings(simulation, tasks)) result.findings.push_back(std::move(finding));
  return result;
}

}  // namespace

std::vector<LinkLoad> link_loads(const Machine& machine, const std::vector<LinkUse>& use, double seconds) {
  std::vector<std::pair<double, LinkId>> order;
  for (LinkId link = 0; link < use.size(); ++link) {
    if (use[link].bytes > 0) order.emplace_back(-use[link].bytes / machine.links[link].bytes_per_second, link);
  }
  std::sort(order.begin(), order.end());
  std::vector<LinkLoad> loads;
  loads.reserve(order.size());
  for (const auto& [negative_seconds, link] : order) {
    loads.push_back(
        {link, use[link].bytes, machine.links[link].bytes_per_second, seconds > 0 ? -negative_seconds / seconds : 0});
  }
  return loads;
}

double checked_tolerance(double tolerance) {
  constexpr double loosest = 0.25;
  if (tolerance >= 0 && tolerance <= loosest) return std::max(tolerance, exact_tolerance);
  throw InputError(
      text("--tolerance is {}; expected a fraction from 0 to {}, such as 0.01 for 1%", tolerance, loosest));
}

bool is_valid_run(const ReplayResult& result) {
  return std::none_of(result.findings.begin(), result.findings.end(),
                      [](const Finding& finding) { return finding.severity == Severity::error; });
}

ReplayResult replay(const Machine& machine, std::span<const Application> applications, const ReplayOptions& options) {
  if (options.hosts.empty()) throw InputError("the machine has no host to run on");
  Simulation simulation(machine, options.tolerance, options.tolerance > exact_tolerance ? options.tolerance : 0);
  ReplayState state{simulation, options,
                    Libraries(machine, {.algorithms = options.algorithms, .method = options.method}),
                    CollectiveRunner(simulation)};
  std::deque<World> worlds = place_applications(state.libraries, applications, options.hosts);
  std::deque<RankTask> tasks;
  double trace_bytes = 1;
  for (World& world : worlds) {
    for (int rank = 0; rank < std::ssize(world.hosts); ++rank) {
      simulation.add(tasks.emplace_back(state, world, rank));
      trace_bytes += static_cast<double>(world.application.trace.ranks[rank].packed_bytes());
    }
  }
  if (tasks.empty()) throw InputError("the trace has no ranks");

  const auto report_progress = [&] {
    if (!options.on_progress) return;
    // One line can start a million messages, and so the lines that were begun count only as far as those have ended.
    const auto started = static_cast<double>(simulation.message_count() + tasks.size());
    const double ended = std::max(0.0, 1 - static_cast<double>(simulation.activities()) / started);
    options.on_progress(static_cast<double>(state.trace_bytes_done) / trace_bytes * ended);
  };
  RepeatSkipper skipper(state, worlds, tasks);
  simulation.run(report_progress, [&] {
    if (!options.on_span) skipper.on_idle();  // a timeline needs every round
  });
  for (RankTask& task : tasks) task.book_time();
  ReplayResult result = summarise(state, worlds, tasks);
  result.tolerance = options.tolerance;
  if (state.libraries.ran_mpi_on_gpus) {
    result.findings.push_back(
        {Code::nccl_left_out, Severity::warning,
         "Some calls ran as MPI messages at the links' full rate, without NCCL's algorithms and costs.",
         "NCCL needs a GPU for each rank, and has only its own algorithms. Place one rank on each GPU, and name none "
         "of MPI's algorithms."});
  }
  return result;
}

}  // namespace ringside
