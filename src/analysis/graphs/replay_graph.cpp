#include "analysis/graphs/replay_graph.h"

#include <algorithm>
#include <map>
#include <set>
#include <utility>

#include "analysis/graphs/lost_messages.h"
#include "analysis/training/activity_times.h"
#include "analysis/training/profile.h"
#include "core/code.h"
#include "core/text.h"
#include "execute/execute.h"
#include "records/trace.h"

namespace ringside {
namespace {

/// By the roofline: the longer of the arithmetic and the traffic to memory.
void time_computing(GraphTrace& trace, const Machine& machine, const GpuChoice& choice) {
  const GpuRates gpu = gpu_rates(machine.shape.host_model, choice);
  for (std::size_t at = 0; at < trace.origins.size(); ++at) {
    Operation& operation = trace.workload.operations[at];
    if (operation.kind != Operation::Kind::compute || operation.seconds > 0) continue;
    const Host& host = machine.hosts[trace.workload.hosts[operation.rank]];
    const GraphTrace::Origin& work = trace.origins[at];
    operation.seconds = std::max(work.flops / (gpu.flops_per_second > 0 ? gpu.flops_per_second : host.flops_per_second),
                                 gpu.memory_bytes_per_second > 0 ? work.memory_bytes / gpu.memory_bytes_per_second : 0);
  }
}

/// Empty for a wait.
std::string_view graph_operation_name(const Operation& operation) {
  using enum Operation::Kind;
  if (operation.kind == collective) return name_of(operation.call.collective);
  if (operation.kind == send || operation.kind == receive) return operation.kind == send ? "send" : "recv";
  if (operation.kind != compute) return "";
  if (operation.stream == Operation::no_stream) return "recorded call";
  return operation.stream == GraphTrace::host_stream ? "host" : "compute";
}

void add_rank_times(ReplayResult& result, JobProfile& profile, const Workload& workload, const Execution& execution) {
  // A call is open from its start, and transfers once its peers have come.
  enum Is : std::uint8_t { on_host = 1, computing = 2, open_call = 4, transferring = 8 };
  using Activities = ActivityTimes<4>;
  std::vector<Activities> ranks(workload.hosts.size());
  std::map<std::string_view, OperationTime> by_name;
  // A rank is summed up after its last operation, which frees its memory for the next.
  std::vector<std::size_t> last_operations(ranks.size());
  for (std::size_t at = 0; at < workload.operations.size(); ++at) {
    if (workload.operations[at].kind != Operation::Kind::wait) last_operations[workload.operations[at].rank] = at;
  }
  for (std::size_t at = 0; at < workload.operations.size(); ++at) {
    const Operation& operation = workload.operations[at];
    if (operation.kind == Operation::Kind::wait) continue;
    const auto [begin, end, transfer] = execution.operations[at];
    // Computing without a stream stands for a call that keeps its recorded time.
    const bool computes = operation.kind == Operation::Kind::compute;
    Activities& rank = ranks[operation.rank];
    if (computes && operation.stream != Operation::no_stream) {
      rank.add(operation.stream == GraphTrace::host_stream ? Is::on_host : Is::computing, begin, end);
    } else {
      rank.add(Is::open_call, begin, end);
      rank.add(Is::transferring, computes ? begin : std::max(begin, end - transfer), end);
    }
    if (at == last_operations[operation.rank]) rank.sum_up();
    OperationTime& sum = by_name[graph_operation_name(operation)];
    ++sum.calls;
    sum.seconds += end - begin;
  }
  for (const auto& [name, sum] : by_name) result.operations.push_back({std::string(name), sum.calls, sum.seconds});
  std::stable_sort(result.operations.begin(), result.operations.end(),
                   [](auto& a, auto& b) { return a.seconds > b.seconds; });
  for (int rank = 0; rank < std::ssize(ranks); ++rank) {
    const Activities& own = ranks[rank];
    const std::string host = result.topology->endpoint_name(workload.hosts[rank]);
    constexpr unsigned working = Is::on_host | Is::computing;
    result.ranks.push_back({0, rank, host, own.end(), own.time(working), own.time(Is::transferring, working),
                            own.time(Is::open_call, working | Is::transferring)});
    const double communication = own.time(Is::open_call);
    JobProfile::Rank& entry = profile.ranks.emplace_back(JobProfile::Rank{
        rank, host, own.end(), std::max(0.0, own.end() - own.time(Is::computing | Is::open_call)),
        own.time(Is::computing), communication, std::nullopt, own.time(Is::transferring, Is::computing),
        own.time(Is::open_call, Is::computing | Is::transferring)});
    if (communication > 0) entry.overlap_percent = 100 * (1 - own.time(Is::open_call, Is::computing) / communication);
  }
}

void add_graph_calls(JobProfile& profile, const GraphTrace& trace, const Execution& execution) {
  struct Span {
    double first_begin;
    double last_begin;
    double end;
  };
  const Workload& workload = trace.workload;
  std::vector<std::size_t> collectives;
  for (std::size_t at = 0; at < workload.operations.size(); ++at) {
    if (workload.operations[at].kind == Operation::Kind::collective) collectives.push_back(at);
  }
  std::stable_sort(collectives.begin(), collectives.end(), [&](std::size_t a, std::size_t b) {
    return execution.operations[a].begin_seconds < execution.operations[b].begin_seconds;
  });
  std::map<std::pair<int, int>, std::size_t> made;                       // by group and rank
  std::vector<std::vector<std::size_t>> places(workload.groups.size());  // of each group's calls in the profile
  std::vector<Span> spans;
  for (const std::size_t at : collectives) {
    const Operation& operation = workload.operations[at];
    const Execution::Interval& time = execution.operations[at];
    const std::size_t number = made[{operation.group, operation.rank}]++;
    if (number == places[operation.group].size()) {
      const std::size_t members = workload.groups[operation.group].size();
      places[operation.group].push_back(spans.size());
      spans.push_back({time.begin_seconds, 0, 0});
      profile.calls.push_back(
          {.operation = std::string(name_of(operation.call.collective)),
           .group = trace.group_names[operation.group],
           .ranks = static_cast<int>(members),
           .total_bytes = operation.call.count * (size_is_sum_of_blocks(operation.call.collective) ? members : 1),
           .is_complete = true});
    }
    Span& span = spans[places[operation.group][number]];
    span = {span.first_begin, time.begin_seconds, std::max(span.end, time.end_seconds)};
    JobProfile::Call& call = profile.calls[places[operation.group][number]];
    call.last_rank = operation.rank;
    call.wait_seconds = span.last_begin - span.first_begin;
    call.transfer_seconds = span.end - span.last_begin;
  }
}

/// One finding for each rank that is stuck.
void add_graph_deadlock(ReplayResult& result, const GraphTrace& trace, const Deadlock& deadlock) {
  result.deadlocked = true;
  result.seconds = deadlock.seconds;
  std::set<int> named;
  for (const std::size_t at : deadlock.blocked) {
    const Operation& operation = trace.workload.operations[at];
    if (!named.insert(operation.rank).second) continue;
    const std::string peer = operation.peer == any_source ? "any rank" : text("rank {}", operation.peer);
    const std::string awaited =
        operation.kind == Operation::Kind::collective
            ? text("on group {}, which not all members reach", in_quotes(trace.group_names[operation.group]))
        : operation.kind == Operation::Kind::send ? text("to {}, which never receives it", peer)
                                                  : text("from {}, which never sends it", peer);
    result.findings.push_back({.code = Code::deadlock,
                               .severity = Severity::error,
                               .message = text("Rank {} waits in {}, a {} {}.", operation.rank, trace.words_for(at),
                                               graph_operation_name(operation), awaited),
                               .evidence = {trace.place_of(at)},
                               .ranks = {operation.rank}});
  }
}

void draw_graph(Gantt& chart, const GraphTrace& trace, const ReplayResult& result, const Execution& execution) {
  for (const RankTimes& rank : result.ranks) chart.processes.push_back(text("rank {} on {}", rank.rank, rank.host));
  for (std::size_t at = 0; at < execution.operations.size(); ++at) {
    const Operation& operation = trace.workload.operations[at];
    chart.bars.push_back({operation.rank, std::string(graph_operation_name(operation)),
                          trace.names[trace.origins[at].name], execution.operations[at].begin_seconds,
                          execution.operations[at].end_seconds});
  }
}

}  // namespace

ReplayResult replay_graph(GraphTrace trace, const Machine& machine, std::vector<EndpointId> hosts,
                          const LibrarySettings& settings, const GpuChoice& gpu, Gantt* chart) {
  trace.workload.hosts = std::move(hosts);
  time_computing(trace, machine, gpu);
  ReplayResult result{
      .machine = machine.name, .tolerance = exact_tolerance, .topology = machine.topology, .findings = trace.findings};
  Execution execution;
  // Calls that don't belong together would hang.
  result.deadlocked = find_code(trace.findings, Code::collective_mismatch) != nullptr;
  try {
    if (!result.deadlocked) execution = execute(machine, trace.workload, settings);
  } catch (const Deadlock& deadlock) {
    add_graph_deadlock(result, trace, deadlock);
  }
  if (result.deadlocked) trace.workload.operations.clear();
  const auto profile = std::make_shared<JobProfile>(JobProfile{.job_ranks = trace.ranks});
  add_rank_times(result, *profile, trace.workload, execution);
  if (!result.deadlocked) {
    add_graph_calls(*profile, trace, execution);
    add_lost_graph_messages(trace, result.findings);
    result.profile = profile;
    result.seconds = execution.seconds;
    result.messages = execution.messages;
    result.links = link_loads(machine, execution.links, execution.seconds);
  }
  result.applications = {{trace.name, trace.ranks, result.seconds}};
  if (chart != nullptr) draw_graph(*chart, trace, result, execution);
  return result;
}

}  // namespace ringside
