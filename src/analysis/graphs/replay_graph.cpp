#include "analysis/graphs/replay_graph.h"

#include <algorithm>
#include <bit>
#include <set>
#include <utility>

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

/// How long a rank spends in each combination of activities.
class Activities {
 public:
  // A call is open from its start, and transfers once its peers have come.
  static constexpr unsigned host = 1;
  static constexpr unsigned computing = 2;
  static constexpr unsigned open_call = 4;
  static constexpr unsigned transfer = 8;

  void add(unsigned activity, double begin, double end) {
    if (end <= begin) return;
    changes_.push_back({begin, std::countr_zero(activity), 1});
    changes_.push_back({end, std::countr_zero(activity), -1});
    end_seconds = std::max(end_seconds, end);
  }

  void sum_up() {
    std::sort(changes_.begin(), changes_.end(), [](const Change& a, const Change& b) { return a.time < b.time; });
    std::array<int, 4> counts{};
    unsigned active = 0;
    double since = 0;
    for (const Change& change : std::exchange(changes_, {})) {
      seconds_[active] += change.time - std::exchange(since, change.time);
      counts[change.bit] += change.step;
      active = counts[change.bit] > 0 ? active | 1U << change.bit : active & ~(1U << change.bit);
    }
  }

  /// In any of the first, and none of the second.
  double seconds(unsigned any, unsigned none = 0) const {
    double sum = 0;
    for (unsigned active = 0; active < seconds_.size(); ++active)
      sum += (active & any) != 0 && (active & none) == 0 ? seconds_[active] : 0;
    constexpr double rounding = 1e-12;
    return sum < rounding * end_seconds ? 0 : sum;
  }

  double end_seconds = 0;

 private:
  struct Change {
    double time;
    int bit;
    int step;
  };
  std::vector<Change> changes_;
  std::array<double, 16> seconds_{};
};

void add_rank_times(ReplayResult& result, JobProfile& profile, const Workload& workload, const Execution& execution) {
  using Is = Activities;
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
    const bool sleeps = operation.kind == Operation::Kind::compute;
    Activities& rank = ranks[operation.rank];
    if (sleeps && operation.stream != Operation::no_stream) {
      rank.add(operation.stream == GraphTrace::host_stream ? Is::host : Is::computing, begin, end);
    } else {
      rank.add(Is::open_call, begin, end);
      rank.add(Is::transfer, sleeps ? begin : std::max(begin, end - transfer), end);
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
    constexpr unsigned working = Is::host | Is::computing;
    result.ranks.push_back({0, rank, host, own.end_seconds, own.seconds(working), own.seconds(Is::transfer, working),
                            own.seconds(Is::open_call, working | Is::transfer)});
    const double communication = own.seconds(Is::open_call);
    JobProfile::Rank& entry = profile.ranks.emplace_back(JobProfile::Rank{
        rank, host, own.end_seconds, std::max(0.0, own.end_seconds - own.seconds(Is::computing | Is::open_call)),
        own.seconds(Is::computing), communication, std::nullopt, own.seconds(Is::transfer, Is::computing),
        own.seconds(Is::open_call, Is::computing | Is::transfer)});
    if (communication > 0)
      entry.overlap_percent = 100 * (1 - own.seconds(Is::open_call, Is::computing) / communication);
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
