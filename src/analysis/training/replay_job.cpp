// Turns a job's graph into a workload for the executor. A rank that has no trace only joins its groups' calls, and is
// never late.
#include "analysis/training/replay_job.h"

#include <algorithm>
#include <cmath>
#include <set>

#include "analysis/training/job_graph.h"
#include "analysis/training/jobs.h"
#include "core/code.h"
#include "core/text.h"
#include "engine/flow.h"
#include "execute/execute.h"

namespace ringside {
namespace {

bool is_simulated(const JobGraph& graph, const JobGraph::Call& call) {
  return call.is_matched && graph.groups[call.group].ranks.size() > 1 &&
         (call.total_bytes > 0 || call.operation.collective == Collective::barrier);
}

class JobWorkload {
 public:
  JobWorkload(const JobGraph& graph, const std::vector<EndpointId>& hosts)
      : graph_(graph), places_(graph.nodes.size()) {
    workload.hosts = hosts;
    for (const TracedGroup& group : graph.groups) workload.groups.push_back(group.ranks);
    // Each group has a stream of its own, on which all members get its calls in one order: that of their joins.
    for (const JobGraph::Id id : graph.order) {
      const JobGraph::Node& node = graph.nodes[id];
      const bool simulated = node.call >= 0 && is_simulated(graph, graph.calls[node.call]);
      if (node.kind == JobGraph::Kind::join && simulated) {
        add_call(graph.calls[node.call]);
      } else if (node.kind != JobGraph::Kind::transfer || !simulated) {
        add_work(id);
      }
    }
    for (JobGraph::Id id = 0; id < graph.nodes.size(); ++id) {
      if (!places_[id]) continue;
      for (const JobGraph::Id before : graph.nodes[id].after) {
        if (places_[before]) workload.operations[places_[id].value_or(0)].after.push_back(places_[before].value_or(0));
      }
    }
  }

  NodeTimes times_in(const Execution& execution) const {
    NodeTimes times{std::vector<std::int64_t>(places_.size()), std::vector<std::int64_t>(places_.size())};
    for (JobGraph::Id id = 0; id < places_.size(); ++id) {
      if (!places_[id]) continue;
      const Execution::Interval& interval = execution.operations[places_[id].value_or(0)];
      times.ends[id] = std::llround(interval.end_seconds * 1e9);
      times.begins[id] = std::min<std::int64_t>(times.ends[id], std::llround(interval.begin_seconds * 1e9) +
                                                                    std::max<std::int64_t>(graph_.nodes[id].delay, 0));
    }
    for (const JobGraph::Call& call : graph_.calls) {
      std::int64_t last = 0;
      for (const JobGraph::Id arrival : call.arrivals) last = std::max(last, times.ends[arrival]);
      for (const JobGraph::Id arrival : call.arrivals) {
        if (times.ends[arrival + 1] >= last) times.begins[arrival + 1] = last;
      }
    }
    return times;
  }

  Workload workload;

 private:
  int stream_of(std::pair<int, bool> lane) { return streams_.try_emplace(lane, streams_.size()).first->second; }

  void add_work(JobGraph::Id id) {
    const JobGraph::Node& node = graph_.nodes[id];
    const bool joins = node.kind == JobGraph::Kind::join;
    if (joins && graph_.calls[node.call].arrivals.size() == 1) return;
    places_[id] = workload.operations.size();
    workload.operations.push_back(
        {.kind = Operation::Kind::compute,
         .rank = graph_.ranks[node.trace].rank,
         .stream = stream_of(joins ? std::pair(-2 - graph_.calls[node.call].group, true) : std::pair(node.lane, false)),
         .seconds = static_cast<double>(std::max<std::int64_t>(node.delay + node.end - node.begin, 0)) / 1e9});
  }

  void add_call(const JobGraph::Call& call) {
    const TracedGroup& group = graph_.groups[call.group];
    const auto members = static_cast<int>(group.ranks.size());
    std::map<int, JobGraph::Id> transfers;  // by rank
    for (const JobGraph::Id arrival : call.arrivals)
      transfers[graph_.ranks[graph_.nodes[arrival].trace].rank] = arrival + 1;
    for (const int rank : group.ranks) {
      if (transfers.contains(rank)) places_[transfers.at(rank)] = workload.operations.size();
      Operation& operation = workload.operations.emplace_back(Operation{.kind = Operation::Kind::collective,
                                                                        .rank = rank,
                                                                        .stream = stream_of({call.group, true}),
                                                                        .group = call.group});
      if (group.is_pair) {
        operation.kind = rank == group.ranks[0] ? Operation::Kind::send : Operation::Kind::receive;
        operation.peer = group.ranks[0] + group.ranks[1] - rank;
        operation.tag = call.group;
        operation.bytes = static_cast<double>(call.total_bytes);
      } else {
        operation.call.collective = call.operation.collective.value_or(Collective::barrier);
        operation.call.count = block_bytes(operation.call.collective, members, call.total_bytes);
      }
    }
  }

  const JobGraph& graph_;
  std::vector<std::optional<std::size_t>> places_;  // by node, in the workload
  std::map<std::pair<int, bool>, int> streams_;     // by lane, or by group
};

}  // namespace

JobProfile profile_of_traces(const Timeline& job, const OnProgress& on_progress) {
  const std::vector<const RankTrace*> traces = captures_in(job).back();
  const JobRanks ranks = ranks_of_capture(traces);
  const auto graph = std::make_shared<const JobGraph>(job_graph_of(traces, ranks.count, on_progress));
  return profile_of(graph, measured_times(*graph), ranks);
}

ReplayResult replay_job(const JobProfile& measured, const Machine& machine, const std::vector<EndpointId>& hosts,
                        const LibrarySettings& settings) {
  const JobGraph& graph = *measured.graph;
  const JobWorkload job(graph, hosts);
  const Execution execution = execute(machine, job.workload, settings);
  JobRanks ranks{.count = measured.job_ranks};
  for (const JobGraph::Rank& rank : graph.ranks)
    ranks.hosts[rank.rank] = machine.topology->endpoint_name(hosts.at(rank.rank));
  const auto replayed =
      std::make_shared<ReplayedJob>(ReplayedJob{measured, profile_of(measured.graph, job.times_in(execution), ranks)});
  ReplayResult result{
      .machine = machine.name, .tolerance = exact_tolerance, .messages = execution.messages, .job = replayed};
  for (const double seconds : replayed->predicted.step_seconds) result.seconds += seconds;
  result.applications = {{graph.ranks.front().file, measured.job_ranks, result.seconds}};
  for (const JobProfile::Rank& rank : replayed->predicted.ranks) {
    const double transfer = rank.transfer_seconds + rank.unmatched_seconds;
    result.ranks.push_back({0, rank.rank, rank.host, rank.span_seconds,
                            std::max(0.0, rank.span_seconds - transfer - rank.wait_seconds), transfer,
                            rank.wait_seconds});
  }
  const Place place{graph.ranks.front().file};
  const auto kept =
      std::count_if(graph.calls.begin(), graph.calls.end(), [&](auto& call) { return !is_simulated(graph, call); });
  const auto is_foreign = [](const JobGraph::Node& node) { return node.kind == JobGraph::Kind::foreign; };
  if (const auto count = kept + std::count_if(graph.nodes.begin(), graph.nodes.end(), is_foreign); count > 0) {
    result.findings.push_back(
        {Code::calls_unmatched,
         Severity::warning,
         text("The measured time is kept for {} whose size or members the traces don't give.", counted(count, "call")),
         "Profile every rank, with record_shapes=True and PyTorch 2.3 or later.",
         {place}});
  }
  if (std::ssize(graph.ranks) < measured.job_ranks) {
    result.findings.push_back({Code::ranks_missing,
                               Severity::warning,
                               text("Only {} of {} have a trace. The others are taken never to be late.",
                                    graph.ranks.size(), counted(measured.job_ranks, "rank")),
                               "",
                               {place}});
  }
  return result;
}

}  // namespace ringside
