#include "analysis/training/profile.h"

#include <algorithm>

#include "analysis/training/activity_times.h"
#include "analysis/training/job_graph.h"

namespace ringside {
namespace {

/// In nanoseconds.
struct TracedActivities {
  enum : std::uint8_t { kernels = 1, foreign = 2, copies = 4, transfers = 8, waits = 16, unmatched = 32 };

  ActivityTimes<6> all;
  std::vector<ActivityTimes<1>> waits_by_step;
};

/// Other libraries' kernels count as compute, as in Holistic Trace Analysis, and also as unmatched.
void fill_in(JobProfile::Rank& rank, TracedActivities& activities) {
  using Is = TracedActivities;
  constexpr unsigned compute = Is::kernels | Is::foreign;
  constexpr unsigned communication = Is::transfers | Is::waits | Is::unmatched;
  activities.all.sum_up();
  const auto seconds = [&](unsigned any, unsigned none = 0) { return activities.all.time(any, none) / 1e9; };
  rank.span_seconds = activities.all.span() / 1e9;
  rank.idle_seconds = std::max(0.0, rank.span_seconds - seconds(compute | communication | Is::copies));
  rank.compute_seconds = seconds(compute);
  rank.communication_seconds = seconds(communication);
  if (rank.communication_seconds > 0)
    rank.overlap_percent = 100 * (1 - seconds(communication, compute) / rank.communication_seconds);
  rank.transfer_seconds = seconds(Is::transfers, compute);
  rank.wait_seconds = seconds(Is::waits, compute | Is::transfers);
  rank.unmatched_seconds = seconds(Is::foreign | Is::unmatched, Is::kernels | Is::transfers | Is::waits);
  for (ActivityTimes<1>& waits : activities.waits_by_step) {
    waits.sum_up();
    rank.wait_by_step.push_back(waits.time(1) / 1e9);
  }
}

std::vector<TracedActivities> activities_by_trace(const JobGraph& graph, const NodeTimes& times) {
  using Kind = JobGraph::Kind;
  using Is = TracedActivities;
  std::vector<TracedActivities> by_trace(graph.ranks.size());
  for (TracedActivities& own : by_trace) own.waits_by_step.resize(graph.steps.size());
  for (std::size_t id = 0; id < graph.nodes.size(); ++id) {
    const JobGraph::Node& node = graph.nodes[id];
    TracedActivities& own = by_trace[node.trace];
    const auto begin = static_cast<double>(times.begins[id]);
    const auto end = static_cast<double>(times.ends[id]);
    if (node.kind == Kind::kernel || node.kind == Kind::operation) own.all.add(Is::kernels, begin, end);
    if (node.kind == Kind::foreign) own.all.add(Is::foreign, begin, end);
    if (node.kind == Kind::copy) own.all.add(Is::copies, begin, end);
    if (node.kind != Kind::transfer) continue;
    const auto arrived = static_cast<double>(times.ends[id - 1]);
    if (!graph.calls[node.call].is_matched) {
      own.all.add(Is::unmatched, arrived, end);
      continue;
    }
    own.all.add(Is::transfers, begin, end);
    own.all.add(Is::waits, arrived, begin);
    if (node.step >= 0) own.waits_by_step[node.step].add(1, arrived, begin);
  }
  return by_trace;
}

JobProfile::Call profile_of_call(const JobGraph& graph, const NodeTimes& times, const JobGraph::Call& call) {
  JobProfile::Call result{
      .operation = call.operation.words, .total_bytes = call.total_bytes, .is_complete = graph.is_complete(call)};
  if (const int step = graph.nodes[call.arrivals.front()].step; step >= 0) result.step = graph.steps[step];
  if (call.group < 0) return result;
  const TracedGroup& group = graph.groups[call.group];
  result.group = group.name;
  result.description = group.description;
  result.ranks = static_cast<int>(group.ranks.size());
  if (!call.is_matched) return result;
  const auto [first, last] = std::minmax_element(call.arrivals.begin(), call.arrivals.end(),
                                                 [&](auto a, auto b) { return times.ends[a] < times.ends[b]; });
  std::int64_t end = times.ends[*last];
  for (const JobGraph::Id arrival : call.arrivals) end = std::max(end, times.ends[arrival + 1]);
  result.transfer_seconds = static_cast<double>(end - times.ends[*last]) / 1e9;
  if (call.arrivals.size() < 2) return result;
  result.last_rank = graph.ranks[graph.nodes[*last].trace].rank;
  result.wait_seconds = static_cast<double>(times.ends[*last] - times.ends[*first]) / 1e9;
  return result;
}

}  // namespace

JobProfile profile_of(std::shared_ptr<const JobGraph> graph, NodeTimes times, const JobRanks& ranks) {
  JobProfile profile{.job_ranks = ranks.count, .steps = graph->steps, .step_seconds = step_seconds(*graph, times)};
  std::vector<TracedActivities> activities = activities_by_trace(*graph, times);
  for (std::size_t trace = 0; trace < activities.size(); ++trace) {
    const int rank = graph->ranks[trace].rank;
    const std::string host = ranks.hosts.contains(rank) ? ranks.hosts.at(rank) : "";
    fill_in(profile.ranks.emplace_back(JobProfile::Rank{.rank = rank, .host = host}), activities[trace]);
  }
  for (const JobGraph::Call& call : graph->calls) profile.calls.push_back(profile_of_call(*graph, times, call));
  profile.graph = std::move(graph);
  profile.times = std::make_shared<NodeTimes>(std::move(times));
  return profile;
}

StepShares step_shares_of(const JobProfile& profile) {
  StepShares shares{.step = mean_of(profile.step_seconds)};
  const double in_steps = shares.step * static_cast<double>(profile.steps.size());
  for (const JobProfile::Rank& rank : profile.ranks) {
    // A trace may reach beyond the steps that all ranks have, in which case only their share of it counts.
    const double busy = rank.span_seconds - rank.idle_seconds;
    const double part = (busy > in_steps ? in_steps / rank.span_seconds : 1) /
                        static_cast<double>(profile.steps.size() * profile.ranks.size());
    shares.compute += part * rank.compute_seconds;
    shares.transfer += part * rank.transfer_seconds;
    shares.wait += part * rank.wait_seconds;
    shares.unmatched += part * rank.unmatched_seconds;
  }
  return shares;
}

}  // namespace ringside
