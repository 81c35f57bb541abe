#include "analysis/training/profile.h"

#include <algorithm>

#include "analysis/training/job_graph.h"

namespace ringside {
namespace {

/// A set of moments.
class TimeSet {
 public:
  void add(std::int64_t begin, std::int64_t end) { spans_.emplace_back(begin, end); }
  TimeSet with(const TimeSet& other) const {
    TimeSet both = *this;
    both.spans_.insert(both.spans_.end(), other.spans_.begin(), other.spans_.end());
    return both.merged();
  }
  /// The other functions need this.
  TimeSet merged() {
    std::sort(spans_.begin(), spans_.end());
    TimeSet result;
    for (const auto& [begin, end] : spans_) {
      if (result.spans_.empty() || begin > result.spans_.back().second) result.spans_.emplace_back(begin, end);
      result.spans_.back().second = std::max(result.spans_.back().second, end);
    }
    return result;
  }
  double seconds() const {
    double sum = 0;
    for (const auto& [begin, end] : spans_) sum += static_cast<double>(end - begin);
    return sum / 1e9;
  }
  double span_seconds() const {
    return spans_.empty() ? 0 : static_cast<double>(spans_.back().second - spans_.front().first) / 1e9;
  }

 private:
  std::vector<std::pair<std::int64_t, std::int64_t>> spans_;
};

struct RankTimeSets {
  TimeSet compute;
  TimeSet foreign;
  TimeSet copies;
  TimeSet transfers;
  TimeSet waits;
  TimeSet unmatched;
  std::vector<TimeSet> waits_by_step;
};

/// Other libraries' kernels count as compute, as in Holistic Trace Analysis, and also as unmatched.
void fill_in(JobProfile::Rank& rank, const RankTimeSets& sets) {
  const TimeSet compute = sets.compute.with(sets.foreign);
  const TimeSet communication = sets.transfers.with(sets.waits).with(sets.unmatched);
  const TimeSet busy = compute.with(communication);
  const TimeSet all = busy.with(sets.copies);
  rank.span_seconds = all.span_seconds();
  rank.idle_seconds = std::max(0.0, rank.span_seconds - all.seconds());
  rank.compute_seconds = compute.seconds();
  rank.communication_seconds = communication.seconds();
  if (rank.communication_seconds > 0)
    rank.overlap_percent = std::clamp(100 * (1 - (busy.seconds() - compute.seconds()) / rank.communication_seconds), 0.0, 100.0);
  const TimeSet working = compute.with(sets.transfers);
  rank.transfer_seconds = working.seconds() - compute.seconds();
  rank.wait_seconds = working.with(sets.waits).seconds() - working.seconds();
  rank.unmatched_seconds = std::max(0.0, busy.seconds() - sets.compute.with(sets.transfers).with(sets.waits).seconds());
  for (const TimeSet& waits : sets.waits_by_step) rank.wait_by_step.push_back(waits.with({}).seconds());
}

std::vector<RankTimeSets> time_sets_of(const JobGraph& graph, const NodeTimes& times) {
  using enum JobGraph::Kind;
  std::vector<RankTimeSets> by_trace(graph.ranks.size());
  for (RankTimeSets& sets : by_trace) sets.waits_by_step.resize(graph.steps.size());
  for (std::size_t id = 0; id < graph.nodes.size(); ++id) {
    const JobGraph::Node& node = graph.nodes[id];
    RankTimeSets& sets = by_trace[node.trace];
    if (node.kind == kernel || node.kind == operation) sets.compute.add(times.begins[id], times.ends[id]);
    if (node.kind == foreign) sets.foreign.add(times.begins[id], times.ends[id]);
    if (node.kind == copy) sets.copies.add(times.begins[id], times.ends[id]);
    if (node.kind != transfer) continue;
    const std::int64_t arrived = times.ends[id - 1];
    if (!graph.calls[node.call].is_matched) {
      sets.unmatched.add(arrived, times.ends[id]);
      continue;
    }
    sets.transfers.add(times.begins[id], times.ends[id]);
    sets.waits.add(arrived, times.begins[id]);
    if (node.step >= 0) sets.waits_by_step[node.step].add(arrived, times.begins[id]);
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
  const std::vector<RankTimeSets> sets = time_sets_of(*graph, times);
  for (std::size_t trace = 0; trace < sets.size(); ++trace) {
    const int rank = graph->ranks[trace].rank;
    const std::string host = ranks.hosts.contains(rank) ? ranks.hosts.at(rank) : "";
    fill_in(profile.ranks.emplace_back(JobProfile::Rank{.rank = rank, .host = host}), sets[trace]);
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
    // A trace may reach beyond the steps that all ranks have.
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
