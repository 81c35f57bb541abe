// The last rank to arrive at a collective is often a victim, so waits say little about who is slow. Work does: a rank's
// time in kernels and on its host, without any wait, is held against its peers'. Whether more work costs anything is
// then found by running the job's graph again with that rank at its peers' pace.
#include <algorithm>
#include <cmath>
#include <map>
#include <numeric>
#include <set>

#include "analysis/training/slowness.h"
#include "core/code.h"
#include "core/disjoint_sets.h"
#include "core/text.h"
#include "core/units.h"

namespace ringside {
namespace {

constexpr double least_excess = 0.03;  // of the step, for a rank to count as slow in it
constexpr double moving_cost = 0.15;   // of the step; more than failing_cost, as even healthy jobs lose some to noise

enum class Resource : std::uint8_t { host, gpu };

std::optional<Resource> resource_of(const JobGraph::Node& node) {
  if (node.step < 0 || node.kind > JobGraph::Kind::copy) return std::nullopt;
  return node.kind <= JobGraph::Kind::operation ? Resource::host : Resource::gpu;
}

/// The pipeline stage of each trace. Ranks that sends connect are one pipeline, in the order of their numbers.
std::vector<int> stages_of(const JobGraph& graph, int job_ranks) {
  DisjointSets pipelines(job_ranks);
  for (const TracedGroup& group : graph.groups) {
    if (group.is_pair) pipelines.join(group.ranks[0], group.ranks[1]);
  }
  std::vector<int> lengths(job_ranks);
  std::vector<int> by_rank(job_ranks);
  for (int rank = 0; rank < job_ranks; ++rank) by_rank[rank] = lengths[pipelines.leader_of(rank)]++;
  std::vector<int> by_trace;
  by_trace.reserve(graph.ranks.size());
  for (const JobGraph::Rank& rank : graph.ranks) by_trace.push_back(by_rank[rank.rank]);
  return by_trace;
}

/// The traces of one stage that make the same kinds of call.
std::vector<std::vector<int>> peer_sets(const JobGraph& graph, const std::vector<int>& stages) {
  std::vector<std::set<std::pair<std::string_view, std::string_view>>> kinds(graph.ranks.size());
  for (const JobGraph::Call& call : graph.calls) {
    if (call.group < 0 || graph.groups[call.group].name.empty()) continue;
    for (const JobGraph::Id arrival : call.arrivals)
      kinds[graph.nodes[arrival].trace].emplace(call.operation.words, graph.groups[call.group].description);
  }
  std::map<std::pair<int, decltype(kinds)::value_type>, std::vector<int>> by_role;
  for (int trace = 0; trace < std::ssize(stages); ++trace) by_role[{stages[trace], kinds[trace]}].push_back(trace);
  std::vector<std::vector<int>> sets;
  sets.reserve(by_role.size());
  for (auto& [role, traces] : by_role) sets.push_back(std::move(traces));
  return sets;
}

/// One rank's work on one resource in one step.
struct StepWork {
  std::map<std::uint32_t, double> by_label;
  double total = 0;
  double excess = 0;                        // over the usual peer's total
  std::map<std::uint32_t, double> factors;  // by label: scaling durations by these removes the excess
};

struct Suspect {
  Resource resource = Resource::host;
  int trace = 0;
  double excess = 0;  // seconds per step
  std::uint32_t label = 0;
  double share_in_label = 0;  // of the excess
};

class StragglerSearch {
 public:
  /// The usual peer is the one with `faster_share` of the others ahead of it.
  StragglerSearch(WhatIf& job, double faster_share)
      : job_(job),
        graph_(job.graph),
        stages_(stages_of(job.graph, job.ranks.count)),
        steps_(graph_.steps.size()),
        faster_share_(faster_share) {
    work_.resize(2 * graph_.ranks.size() * steps_);
    for (const JobGraph::Node& node : graph_.nodes) {
      const std::optional<Resource> resource = resource_of(node);
      if (!resource) continue;
      StepWork& work = work_of(*resource, node.trace, node.step);
      work.by_label[node.label] += static_cast<double>(node.end - node.begin) / 1e9;
      work.total += static_cast<double>(node.end - node.begin) / 1e9;
    }
    const std::vector<std::vector<int>> sets = peer_sets(graph_, stages_);
    // Stages differ in their kernels by design, but no stage's host should hold the job up.
    std::vector<int> all(graph_.ranks.size());
    std::iota(all.begin(), all.end(), 0);
    for (std::size_t step = 0; step < steps_; ++step) {
      compare_with_peers(Resource::host, all, step);
      for (const std::vector<int>& peers : sets) compare_with_peers(Resource::gpu, peers, step);
    }
  }

  void find_ranks() {
    constexpr std::size_t most_tried = 64;
    std::vector<Suspect> suspects = persistent_suspects();
    if (suspects.empty()) return;
    std::stable_sort(suspects.begin(), suspects.end(), [](auto& a, auto& b) { return a.excess > b.excess; });
    // One straggler hides another, so each one's cost is measured with all the others at their peers' pace. Beyond the
    // first few, a suspect counts if it is nearly as slow as the last costly one.
    const double best = job_.saving_with(at_peers_pace(suspects));
    std::vector<Suspect> costly;
    for (std::size_t at = 0; at < suspects.size() && best >= least_excess; ++at) {
      bool costs = !costly.empty() && suspects[at].excess > 0.9 * costly.back().excess;
      if (at < most_tried) {
        std::vector<Suspect> others = suspects;
        others.erase(others.begin() + static_cast<std::ptrdiff_t>(at));
        costs = best - job_.saving_with(at_peers_pace(others)) >= std::clamp(best / 4, least_excess, failing_cost);
      }
      if (costs) costly.push_back(suspects[at]);
    }
    if (costly.empty()) return;
    Durations better = at_peers_pace(costly);
    const double saving = job_.saving_with(better);
    // Mending these alone may save little, because milder stragglers then set the pace. They still fail the job.
    report(costly, best >= failing_cost ? std::max(saving, failing_cost) : saving, saving);
    job_.adopt(std::move(better), saving);
    for (const Suspect& one : costly) reported_.emplace(one.trace, one.resource);
  }

  /// Only a warning: the traces don't tell whether most ranks are slow, or the fastest have less to do.
  void find_slow_majority() {
    const std::vector<Suspect> suspects = persistent_suspects();
    const double saving = suspects.empty() ? 0 : job_.saving_with(at_peers_pace(suspects));
    if (saving < moving_cost) return;
    const std::vector<int> ranks = ranks_of(suspects);
    job_.findings.push_back(job_.ranks.about(
        {Code::straggler, Severity::warning,
         text("Most ranks work longer than the fastest: {}. At the pace of those, {}.", job_.ranks.in_words(ranks),
              job_.step_in_words(saving)),
         "Unless the fast ranks have less to do, find what sets their hosts apart.", files_of(suspects)},
        ranks, false));
  }

  /// A slow stage costs what the step would gain if the same work were spread evenly over all stages.
  void find_stage() {
    const int count = *std::max_element(stages_.begin(), stages_.end()) + 1;
    if (count < 2) return;
    std::vector<double> work(count);
    std::vector<int> members(count);
    for (const int stage : stages_) ++members[stage];
    if (std::count(members.begin(), members.end(), 0) > 0) return;
    const auto is_kernel = [](const JobGraph::Node& node) { return resource_of(node) == Resource::gpu; };
    for (std::size_t id = 0; id < graph_.nodes.size(); ++id) {
      const int stage = stages_[graph_.nodes[id].trace];
      if (is_kernel(graph_.nodes[id])) work[stage] += static_cast<double>(job_.durations[id]) / members[stage];
    }
    const auto slowest = static_cast<int>(std::max_element(work.begin(), work.end()) - work.begin());
    const double even = mean_of(work);
    if (!(*std::min_element(work.begin(), work.end()) > 0)) return;
    Durations better = job_.durations;
    for (std::size_t id = 0; id < better.size(); ++id) {
      if (is_kernel(graph_.nodes[id]))
        better[id] = std::llround(static_cast<double>(better[id]) * even / work[stages_[graph_.nodes[id].trace]]);
    }
    const double saving = job_.saving_with(better);
    if (saving < failing_cost) return;
    std::vector<Suspect> all;
    for (int trace = 0; trace < std::ssize(stages_); ++trace) {
      if (stages_[trace] == slowest) all.push_back({.trace = trace});
    }
    const std::vector<int> ranks = ranks_of(all);
    Finding finding{
        Code::slow_stage, Severity::error,
        text("Stage {} of {} ({}) computes {:.0f}% longer than the mean stage. With the work spread evenly, {}.",
             slowest, count, job_.ranks.in_words(ranks), 100 * (work[slowest] / even - 1), job_.step_in_words(saving)),
        text("Move layers from that stage to the others; the first and last also have the embedding and the loss.{}",
             ranks.size() == 1 ? " It has only one rank, so its GPU may be slow instead." : ""),
        files_of(all)};
    finding.ranks = ranks;
    finding.blames = true;
    job_.findings.push_back(std::move(finding));
    job_.adopt(std::move(better), saving);
  }

  void find_moving_lateness() {
    std::vector<Suspect> others;
    std::set<int> latest;
    for (int trace = 0; trace < std::ssize(graph_.ranks); ++trace) {
      for (const Resource resource : {Resource::host, Resource::gpu}) {
        if (reported_.contains({trace, resource})) continue;
        others.push_back({resource, trace});
        for (std::size_t step = 0; step < steps_; ++step) {
          if (work_of(resource, trace, step).excess > moving_cost * job_.measured_step)
            latest.insert(graph_.ranks[trace].rank);
        }
      }
    }
    const std::vector<double> before = step_seconds(graph_, replayed_times(graph_, job_.durations));
    const std::vector<double> after = step_seconds(graph_, replayed_times(graph_, at_peers_pace(others)));
    // The profiler slows its first step most.
    const std::ptrdiff_t first = steps_ > 2 ? 1 : 0;
    const double saving =
        (mean_of({before.begin() + first, before.end()}) - mean_of({after.begin() + first, after.end()})) /
        job_.replayed_step;
    if (saving < moving_cost) return;
    const std::vector<int> ranks(latest.begin(), latest.end());
    const bool too_few = steps_ <= 2 || ranks.size() == 1;
    job_.findings.push_back(job_.ranks.about(
        {Code::moving_lateness,
         Severity::warning,
         text("{}{}. With every rank at its peers' pace, {}.",
              too_few ? "Too few steps are slow to tell whether a rank is at fault"
                      : "No rank is slow in most steps, but several are in some",
              ranks.empty() ? "" : ": " + job_.ranks.in_words(ranks),
              job_.step_in_words((mean_of(before) - mean_of(after)) / job_.replayed_step)),
         too_few ? "Profile more steps, and look at the slow ones with --timeline."
                 : "Look for batches of uneven length, and for garbage collection or logging at different times.",
         {{graph_.ranks.front().file}}},
        ranks, false));
  }

 private:
  StepWork& work_of(Resource resource, int trace, std::size_t step) {
    return work_[(2 * static_cast<std::size_t>(trace) + static_cast<std::size_t>(resource)) * steps_ + step];
  }

  void compare_with_peers(Resource resource, std::vector<int> peers, std::size_t step) {
    std::stable_sort(peers.begin(), peers.end(),
                     [&](int a, int b) { return work_of(resource, a, step).total < work_of(resource, b, step).total; });
    const StepWork& usual =
        work_of(resource, peers[static_cast<std::size_t>(faster_share_ * static_cast<double>(peers.size() - 1))], step);
    for (const int trace : peers) {
      StepWork& work = work_of(resource, trace, step);
      if (work.total <= usual.total) continue;
      work.excess = work.total - usual.total;
      double gross = 0;
      for (const auto& [label, seconds] : work.by_label) {
        const double more = seconds - (usual.by_label.contains(label) ? usual.by_label.at(label) : 0);
        if (more > 0) gross += work.factors[label] = more;
      }
      for (auto& [label, factor] : work.factors) factor = 1 - factor * work.excess / gross / work.by_label.at(label);
    }
  }

  /// By step; 0 where the rank is not slow.
  std::vector<double> excesses_of(Resource resource, int trace) {
    std::vector<double> excesses(steps_);
    for (std::size_t step = 0; step < steps_; ++step) {
      const double excess = work_of(resource, trace, step).excess;
      if (excess > least_excess * job_.measured_step) excesses[step] = excess;
    }
    return excesses;
  }

  /// Whether a rank is slow in most steps, or from some step on, or in three while nobody else is. A capture of one
  /// step is enough for a GPU, which runs many kernels in it.
  bool is_persistent(Resource resource, const std::vector<double>& excesses, double mean_of_all) const {
    const std::size_t slow = steps_ - std::count(excesses.begin(), excesses.end(), 0.0);
    const std::size_t at_the_end = std::find(excesses.rbegin(), excesses.rend(), 0.0) - excesses.rbegin();
    if (slow < (resource == Resource::gpu && steps_ == 1 ? 1 : 2)) return false;
    return 4 * slow >= 3 * steps_ || at_the_end >= std::max<std::size_t>(4, steps_ / 2) ||
           (mean_of(excesses) >= 0.9 * mean_of_all && slow >= 3);
  }

  std::vector<Suspect> persistent_suspects() {
    std::vector<Suspect> suspects;
    for (const Resource resource : {Resource::host, Resource::gpu}) {
      double of_all = 0;
      for (int trace = 0; trace < std::ssize(graph_.ranks); ++trace) of_all += mean_of(excesses_of(resource, trace));
      for (int trace = 0; trace < std::ssize(graph_.ranks); ++trace) {
        const std::vector<double> excesses = excesses_of(resource, trace);
        if (!is_persistent(resource, excesses, of_all)) continue;
        std::map<std::uint32_t, double> by_label = {{0, 0}};
        for (std::size_t step = 0; step < steps_; ++step) {
          const StepWork& work = work_of(resource, trace, step);
          for (const auto& [label, factor] : work.factors) by_label[label] += (1 - factor) * work.by_label.at(label);
        }
        const auto most =
            std::max_element(by_label.begin(), by_label.end(), [](auto& a, auto& b) { return a.second < b.second; });
        const double excess = mean_of(excesses);
        suspects.push_back({resource, trace, excess, most->first, most->second / static_cast<double>(steps_) / excess});
      }
    }
    return suspects;
  }

  Durations at_peers_pace(const std::vector<Suspect>& suspects) {
    std::vector<bool> chosen(2 * graph_.ranks.size());
    const auto place = [](int trace, Resource resource) { return 2 * trace + static_cast<int>(resource); };
    for (const Suspect& suspect : suspects) chosen[place(suspect.trace, suspect.resource)] = true;
    Durations durations = job_.durations;
    for (std::size_t id = 0; id < durations.size(); ++id) {
      const JobGraph::Node& node = graph_.nodes[id];
      const std::optional<Resource> resource = resource_of(node);
      if (!resource || !chosen[place(node.trace, *resource)]) continue;
      const std::map<std::uint32_t, double>& factors = work_of(*resource, node.trace, node.step).factors;
      if (const auto factor = factors.find(node.label); factor != factors.end())
        durations[id] = std::llround(static_cast<double>(durations[id]) * factor->second);
    }
    return durations;
  }

  std::vector<int> ranks_of(const std::vector<Suspect>& suspects) const {
    std::set<int> ranks;
    for (const Suspect& suspect : suspects) ranks.insert(graph_.ranks[suspect.trace].rank);
    return {ranks.begin(), ranks.end()};
  }

  std::vector<Place> files_of(const std::vector<Suspect>& suspects) const {
    std::vector<Place> places;
    places.reserve(suspects.size());
    for (const Suspect& suspect : suspects) places.push_back({graph_.ranks[suspect.trace].file});
    return places;
  }

  void report(const std::vector<Suspect>& costly, double cost, double saving) {
    for (const Resource resource : {Resource::gpu, Resource::host}) {
      std::vector<Suspect> alike;
      std::copy_if(costly.begin(), costly.end(), std::back_inserter(alike),
                   [&](auto& one) { return one.resource == resource; });
      if (alike.empty()) continue;
      const Suspect& worst = alike.front();
      const bool gpu = resource == Resource::gpu;
      const bool in_one_place = worst.share_in_label > 0.5 && worst.label > 0;
      const std::vector<int> ranks = ranks_of(alike);
      const bool fails = cost >= failing_cost;
      job_.findings.push_back(job_.ranks.about(
          {Code::straggler, fails ? Severity::error : Severity::info,
           text("The {} of {} works {}{} longer in each step than its peers' do{}. Without {}, {}.",
                gpu ? "GPU" : "host", job_.ranks.in_words(ranks), alike.size() > 1 ? "up to " : "",
                format_seconds(worst.excess),
                in_one_place ? ", mostly in " + label_in_words(graph_.labels[worst.label]) : "",
                alike.size() == costly.size() ? "that" : "all stragglers", job_.step_in_words(saving)),
           !fails ? ""
           : gpu  ? "Unless it is given more data than the others, read its clocks, temperature and power limit "
                    "(nvidia-smi -q -d PERFORMANCE), and look for another process on it."
                  : "Look at its data loader and storage, at work that only this rank does, and at its CPU binding and "
                    "other processes on its cores.",
           files_of(alike)},
          ranks, fails));
    }
  }

  WhatIf& job_;
  const JobGraph& graph_;
  std::vector<int> stages_;
  std::size_t steps_;
  double faster_share_;
  std::vector<StepWork> work_;
  std::set<std::pair<int, Resource>> reported_;
};

}  // namespace

std::string WhatIf::step_in_words(double saving) const {
  const double now = measured_step * step / replayed_step;
  return text("a step takes {}, not {}", format_seconds(now - saving * measured_step), format_seconds(now));
}

void WhatIf::adopt(Durations better, double saving) {
  durations = std::move(better);
  step -= saving * replayed_step;
}

std::string label_in_words(const std::string& label) {
  const std::size_t start = label.starts_with("void ") ? 5 : 0;
  return in_quotes(label.substr(start, start > 0 ? label.find('<') - start : std::string::npos));
}

void find_stragglers(WhatIf& job) {
  StragglerSearch search(job, 0.5);
  search.find_ranks();
  search.find_stage();
  search.find_moving_lateness();
  if (verdict_given_proof(job.findings) == Verdict::pass) StragglerSearch(job, 0.1).find_slow_majority();
}

}  // namespace ringside
