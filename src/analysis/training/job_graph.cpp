#include "analysis/training/job_graph.h"

#include <algorithm>
#include <limits>

#include "analysis/training/rank_graph.h"
#include "core/cancel.h"
#include "core/units.h"

namespace ringside {
namespace {

/// The profiler's steps; without those, from one step of the optimiser to the next.
std::vector<StepRange> steps_in(const RankTrace& trace) {
  std::vector<StepRange> marked;
  std::vector<StepRange> optimised;
  std::int64_t last_end = -1;
  for (const RankTrace::Event& event : trace.events) {
    const std::string& name = trace.names[event.name];
    if (event.kind == RankTrace::Kind::step && (marked.empty() || event.begin > marked.back().begin)) {
      if (!marked.empty()) marked.back().end = std::min(marked.back().end, event.begin);
      marked.push_back({to_integer(name.substr(name.find('#') + 1)).value_or(0), event.begin, event.end});
    } else if (event.kind == RankTrace::Kind::annotation && name.starts_with("Optimizer.step#") &&
               event.end > last_end) {
      if (last_end >= 0) optimised.push_back({std::ssize(optimised), last_end, event.end});
      last_end = event.end;
    }
  }
  return marked.empty() ? optimised : marked;
}

/// By trace, the steps that all have. Where there are none, each trace is one step.
std::vector<std::vector<StepRange>> common_steps(const std::vector<const RankTrace*>& traces) {
  std::vector<std::vector<StepRange>> steps;
  std::map<std::int64_t, std::size_t> counts;
  for (const RankTrace* trace : traces) {
    std::int64_t last = -1;
    std::erase_if(steps.emplace_back(steps_in(*trace)), [&](const StepRange& step) {
      if (step.number <= last) return true;
      ++counts[last = step.number];
      return false;
    });
  }
  for (std::size_t at = 0; at < traces.size(); ++at) {
    std::erase_if(steps[at], [&](const StepRange& step) { return counts.at(step.number) < traces.size(); });
    if (!steps[at].empty()) continue;
    StepRange& whole = steps[at].emplace_back(-1, traces[at]->events.front().begin, 0);
    for (const RankTrace::Event& event : traces[at]->events) whole.end = std::max(whole.end, event.end);
  }
  return steps;
}

/// Makes each member's transfer depend on the last arrival. A member that ended well before that, such as a broadcast's
/// root, didn't wait for it. One that ended just before it, after a long call, did wait: its clock is a little off.
void join_members(JobGraph& graph, int number) {
  const JobGraph::Call& call = graph.calls[number];
  std::int64_t last_start = std::numeric_limits<std::int64_t>::min();
  for (const JobGraph::Id arrival : call.arrivals) last_start = std::max(last_start, graph.nodes[arrival].begin);
  const auto join = static_cast<JobGraph::Id>(graph.nodes.size());
  graph.nodes.push_back(
      {.kind = JobGraph::Kind::join, .call = number, .begin = last_start, .end = last_start, .after = call.arrivals});
  for (const JobGraph::Id arrival : call.arrivals) {
    JobGraph::Node& transfer = graph.nodes[arrival + 1];
    graph.nodes[arrival].call = transfer.call = number;
    if (last_start - transfer.end > transfer.end - transfer.begin && !call.operation.needs_all()) continue;
    transfer.after.push_back(join);
    transfer.begin = std::min(last_start, transfer.end);
  }
}

/// Depth first. A dependency that closes a cycle can only come from a wrong match, and is dropped.
void sort_topologically(JobGraph& graph) {
  enum class Visit : std::uint8_t { not_yet, open, done };
  std::vector<Visit> visits(graph.nodes.size());
  std::vector<std::pair<JobGraph::Id, std::size_t>> path;
  for (JobGraph::Id start = 0; start < graph.nodes.size(); ++start) {
    if (visits[start] == Visit::not_yet) path.emplace_back(start, 0);
    while (!path.empty()) {
      auto& [id, next] = path.back();
      std::vector<JobGraph::Id>& after = graph.nodes[id].after;
      visits[id] = Visit::open;
      if (next == after.size()) {
        visits[id] = Visit::done;
        graph.order.push_back(id);
        path.pop_back();
      } else if (const JobGraph::Id before = after[next]; visits[before] == Visit::open) {
        after.erase(after.begin() + static_cast<std::ptrdiff_t>(next));
      } else {
        ++next;
        if (visits[before] == Visit::not_yet) path.emplace_back(before, 0);
      }
    }
  }
}

std::int64_t ready_at(const JobGraph::Node& node, const std::vector<std::int64_t>& ends) {
  std::int64_t ready = 0;
  for (const JobGraph::Id before : node.after) ready = std::max(ready, ends[before]);
  return ready;
}

/// Sets each node's `delay`, which until now held an upper bound, to the measured gap after its dependencies.
void settle_delays(JobGraph& graph) {
  const NodeTimes times = measured_times(graph);
  for (JobGraph::Node& node : graph.nodes) {
    const std::int64_t ready = ready_at(node, times.ends);
    if (node.kind <= JobGraph::Kind::operation) node.begin = std::clamp(ready, node.begin, node.end);
    node.delay = std::min(node.begin - ready, node.delay);
  }
}

}  // namespace

JobGraph job_graph_of(const std::vector<const RankTrace*>& traces, int job_ranks, const OnProgress& on_progress) {
  Matching matching = match_calls(traces, job_ranks);
  const std::vector<std::vector<StepRange>> steps = common_steps(traces);
  JobGraph graph;
  graph.groups = std::move(matching.groups);
  for (const StepRange& step : steps.front()) graph.steps.push_back(std::max<std::int64_t>(step.number, 0));
  graph.has_steps = steps.front().front().number >= 0;
  std::map<std::string, std::uint32_t> labels;
  std::vector<std::map<std::uint32_t, JobGraph::Id>> arrivals;
  std::int64_t origin = std::numeric_limits<std::int64_t>::max();
  StepsProgress progress(progress_between(on_progress, 0.1, 0.8), traces.size());
  for (std::size_t at = 0; at < traces.size(); ++at) {
    arrivals.push_back(add_rank(graph, *traces[at], steps[at], labels));
    progress.step();
    origin = std::min(origin, traces[at]->events.front().begin - matching.clocks[at]);
  }
  for (JobGraph::Node& node : graph.nodes) {
    node.begin -= origin + matching.clocks[node.trace];
    node.end -= origin + matching.clocks[node.trace];
  }
  for (MatchedCall& matched : matching.calls) {
    JobGraph::Call& call = graph.calls.emplace_back(std::move(matched.operation), matched.group, matched.total_bytes);
    call.is_matched = matched.is_matched;
    for (const MatchedCall::Member& member : matched.members)
      call.arrivals.push_back(arrivals[member.trace].at(member.event));
    std::sort(call.arrivals.begin(), call.arrivals.end());
    join_members(graph, static_cast<int>(graph.calls.size()) - 1);
  }
  sort_topologically(graph);
  settle_delays(graph);
  return graph;
}

Durations measured_durations(const JobGraph& graph) {
  Durations durations;
  durations.reserve(graph.nodes.size());
  for (const JobGraph::Node& node : graph.nodes) durations.push_back(node.end - node.begin);
  return durations;
}

NodeTimes measured_times(const JobGraph& graph) {
  NodeTimes times;
  for (const JobGraph::Node& node : graph.nodes) {
    times.begins.push_back(node.begin);
    times.ends.push_back(node.end);
  }
  return times;
}

NodeTimes replayed_times(const JobGraph& graph, const Durations& durations) {
  throw_if_cancelled();
  NodeTimes times{std::vector<std::int64_t>(graph.nodes.size()), std::vector<std::int64_t>(graph.nodes.size())};
  constexpr std::int64_t latest = std::int64_t{1} << 62;
  for (const JobGraph::Id id : graph.order) {
    times.begins[id] = std::min(ready_at(graph.nodes[id], times.ends) + graph.nodes[id].delay, latest);
    times.ends[id] = std::min(times.begins[id] + durations[id], latest);
  }
  return times;
}

std::vector<double> step_seconds(const JobGraph& graph, const NodeTimes& times) {
  const std::size_t steps = graph.steps.size();
  std::vector<std::int64_t> last_work(graph.ranks.size() * steps);
  for (std::size_t id = 0; id < graph.nodes.size(); ++id) {
    const JobGraph::Node& node = graph.nodes[id];
    if (node.step < 0 || node.kind <= JobGraph::Kind::operation) continue;
    std::int64_t& last = last_work[node.trace * steps + node.step];
    last = std::max(last, times.ends[id]);
  }
  std::vector<double> seconds(steps);
  for (std::size_t trace = 0; trace < graph.ranks.size(); ++trace) {
    std::int64_t end = 0;
    for (std::size_t step = 0; step < steps; ++step) {
      const auto [first, last] = graph.ranks[trace].step_marks[step];
      const std::int64_t begin = std::max(end, times.ends[first]);
      end = std::max({begin, times.ends[last], last_work[trace * steps + step]});
      seconds[step] += static_cast<double>(end - begin) / 1e9 / static_cast<double>(graph.ranks.size());
    }
  }
  return seconds;
}

double replayed_step_seconds(const JobGraph& graph, const Durations& durations) {
  return mean_of(step_seconds(graph, replayed_times(graph, durations)));
}

}  // namespace ringside
