// The dependencies inside one rank. Its host is one chain of points, whichever thread they are on, since the threads of
// a training step take turns. A kernel follows its launch and the kernel before it on its stream. A blocking call
// follows the GPU's work that it waited for. Few traces say which stream waits for which, so that is inferred.
#include "analysis/training/rank_graph.h"

#include <algorithm>
#include <limits>
#include <set>
#include <unordered_map>

#include "core/text.h"

namespace ringside {
namespace {

using NodeId = JobGraph::Id;
using NodeKind = JobGraph::Kind;
using TracedKind = RankTrace::Kind;

/// A kernel that is free to start does so within so many nanoseconds.
constexpr std::int64_t start_latency = 50'000;

class RankGraphBuilder {
 public:
  RankGraphBuilder(JobGraph& graph, const RankTrace& trace, const std::vector<StepRange>& steps,
                   std::map<std::string, std::uint32_t>& labels)
      : graph_(graph), trace_(trace), steps_(steps), labels_(labels), label_of_name_(trace.names.size()) {}

  std::map<std::uint32_t, NodeId> build() {
    for (const RankTrace::Event& event : trace_.events) {
      if (event.kind == TracedKind::launch) launches_.try_emplace(event.correlation, &event);
      if (is_on_host(event)) worker_threads_.insert(event.lane);
      has_gpu_ = has_gpu_ || (event.kind <= TracedKind::foreign_kernel && !is_on_host(event));
    }
    launches_.erase(0);
    add_work();
    by_end_.resize(work_.size());
    std::transform(work_.begin(), work_.end(), by_end_.begin(), [](Work& work) { return &work; });
    std::stable_sort(by_end_.begin(), by_end_.end(), [](auto* a, auto* b) { return a->event->end < b->event->end; });
    link_streams();
    add_blocking_calls();
    add_host_collectives();
    add_host_chain();
    return std::move(arrivals_);
  }

 private:
  struct Work {
    const RankTrace::Event* event = nullptr;
    NodeId first = 0;
    NodeId last = 0;
  };
  /// A moment on the host. It may wait for a node, and one may follow it.
  struct Point {
    std::int64_t time = 0;
    std::optional<NodeId> waits_for;
    std::optional<NodeId> launches;
    NodeId* mark = nullptr;
  };

  bool is_on_host(const RankTrace::Event& event) const {
    return event.kind == TracedKind::collective && trace_.names[event.name].starts_with("gloo:");
  }

  int step_at(std::int64_t time) const {
    const auto step = std::partition_point(steps_.begin(), steps_.end(), [&](auto& one) { return one.end <= time; });
    return step != steps_.end() && step->begin <= time ? static_cast<int>(step - steps_.begin()) : -1;
  }

  std::uint32_t label_of(const RankTrace::Event& event) {
    std::uint32_t& label = label_of_name_[event.name];
    if (label > 0) return label;
    std::string name = trace_.names[event.name];
    // An annotation may count its uses.
    while (event.kind == TracedKind::annotation && name.size() > 1 && (is_digit(name.back()) || name.back() == '_'))
      name.pop_back();
    const auto [found, fresh] = labels_.try_emplace(name, graph_.labels.size());
    if (fresh) graph_.labels.push_back(name);
    return label = found->second;
  }

  NodeId add_node(JobGraph::Node node) {
    node.trace = static_cast<int>(graph_.ranks.size()) - 1;
    graph_.nodes.push_back(std::move(node));
    return static_cast<NodeId>(graph_.nodes.size() - 1);
  }

  void link(NodeId before, NodeId after) { graph_.nodes[after].after.push_back(before); }

  void add_work() {
    std::unordered_map<std::int32_t, NodeId> last_on_lane;
    for (const RankTrace::Event& event : trace_.events) {
      if (event.kind > TracedKind::foreign_kernel) continue;
      const auto launch = launches_.find(event.correlation);
      const bool launched = launch != launches_.end();
      JobGraph::Node node{.kind = event.kind == TracedKind::kernel ? NodeKind::kernel
                                  : event.kind == TracedKind::copy ? NodeKind::copy
                                                                   : NodeKind::foreign,
                          .lane = event.lane,
                          .step = step_at(launched ? launch->second->begin : event.begin),
                          .label = label_of(event),
                          .begin = event.begin,
                          .end = event.end,
                          // An upper bound. A longer gap was a wait, which the dependencies should explain.
                          .delay = launched ? start_latency : std::numeric_limits<std::int64_t>::max()};
      Work& work = work_.emplace_back(&event);
      if (event.kind == TracedKind::collective) {
        JobGraph::Node arrival = node;
        arrival.kind = NodeKind::arrival;
        arrival.end = arrival.begin;
        node.kind = NodeKind::transfer;
        node.delay = 0;
        node.after = {work.first = add_node(arrival)};
        work.last = add_node(node);
        arrivals_[&event - trace_.events.data()] = work.first;
      } else {
        work.first = work.last = add_node(node);
      }
      const auto [before, fresh] = last_on_lane.try_emplace(event.lane, work.last);
      if (!fresh) link(std::exchange(before->second, work.last), work.first);
      if (launched) points_.push_back({.time = std::min(launch->second->begin, event.begin), .launches = work.first});
    }
  }

  /// The work that ended last before `time`, or null.
  const Work* last_ended_by(std::int64_t time) const {
    const auto after =
        std::partition_point(by_end_.begin(), by_end_.end(), [&](auto* one) { return one->event->end <= time; });
    return after == by_end_.begin() ? nullptr : *(after - 1);
  }

  /// The correlations of the calls that make a stream wait, but for those that precede a collective's own launch.
  std::vector<std::uint32_t> waits_of_compute_streams(const std::vector<const Work*>& by_launch) const {
    std::vector<std::uint32_t> waits;
    for (const RankTrace::Event& event : trace_.events) {
      if (event.kind != TracedKind::stream_wait) continue;
      const auto next = std::partition_point(by_launch.begin(), by_launch.end(),
                                             [&](auto* one) { return one->event->correlation < event.correlation; });
      if (next == by_launch.end() || (*next)->event->kind != TracedKind::collective) waits.push_back(event.correlation);
    }
    std::sort(waits.begin(), waits.end());
    return waits;
  }

  void link_stated_waits(const std::vector<const Work*>& by_launch) {
    std::unordered_map<std::int32_t, std::vector<const Work*>> by_stream;
    for (const Work* work : by_launch) by_stream[work->event->lane].push_back(work);
    const auto first_after = [](const std::vector<const Work*>& stream, std::uint32_t correlation) {
      return std::partition_point(stream.begin(), stream.end(),
                                  [&](auto* one) { return one->event->correlation < correlation; });
    };
    for (const RankTrace::StreamWait& wait : trace_.stream_waits) {
      const std::vector<const Work*>& waiting = by_stream[wait.stream];
      const std::vector<const Work*>& awaited = by_stream[wait.on_stream];
      const auto next = first_after(waiting, wait.correlation);
      const auto after = first_after(awaited, wait.on_correlation);
      if (next != waiting.end() && after != awaited.begin()) link((*(after - 1))->last, (*next)->first);
    }
  }

  /// A collective waits for the kernel that was launched last before it. The first kernel that begins after its end,
  /// and was launched after a later wait of a stream, waits for it.
  void infer_waits(const std::vector<const Work*>& by_launch) {
    constexpr std::ptrdiff_t most_queued = 4096;
    const std::vector<std::uint32_t> waits = waits_of_compute_streams(by_launch);
    std::vector<const Work*> kernels;  // by their beginnings
    for (const Work& work : work_) {
      if (work.event->kind != TracedKind::collective) kernels.push_back(&work);
    }
    const Work* last_kernel = nullptr;
    for (const Work* work : by_launch) {
      const RankTrace::Event& event = *work->event;
      if (event.kind != TracedKind::collective) last_kernel = work;
      if (event.kind != TracedKind::collective || is_on_host(event)) continue;
      if (last_kernel != nullptr && last_kernel->event->end <= event.begin) link(last_kernel->last, work->first);
      const auto wait = std::lower_bound(waits.begin(), waits.end(), event.correlation);
      if (wait == waits.end() && !waits.empty()) continue;
      const std::uint32_t from = waits.empty() ? event.correlation : *wait;
      const auto later = std::partition_point(kernels.begin(), kernels.end(),
                                              [&](auto* one) { return one->event->begin < event.end; });
      const auto stop = later + std::min(most_queued, kernels.end() - later);
      const auto waiter = std::find_if(later, stop, [&](auto* one) { return one->event->correlation >= from; });
      if (waiter != stop) link(work->last, (*waiter)->first);
    }
  }

  void link_streams() {
    std::vector<const Work*> by_launch(by_end_.begin(), by_end_.end());
    std::sort(by_launch.begin(), by_launch.end(), [](auto* a, auto* b) {
      return std::pair(a->event->correlation, a->first) < std::pair(b->event->correlation, b->first);
    });
    if (trace_.stream_waits.empty()) infer_waits(by_launch);
    link_stated_waits(by_launch);
    // What starts late, and just as other work ends, waited for that.
    for (const Work& work : work_) {
      const Work* other = last_ended_by(work.event->begin);
      if (other == nullptr || other == &work || work.event->begin - other->event->end > start_latency) continue;
      const auto launch = launches_.find(work.event->correlation);
      std::int64_t ready = launch == launches_.end() ? 0 : launch->second->begin;
      for (const NodeId before : graph_.nodes[work.first].after) ready = std::max(ready, graph_.nodes[before].end);
      if (work.event->begin - ready > start_latency && !is_on_host(*work.event)) link(other->last, work.first);
    }
  }

  /// A launch blocks too: when it copies to the host, and when the GPU's queue is full.
  void add_blocking_calls() {
    constexpr std::int64_t longest_free_launch = 100'000;
    std::vector<const RankTrace::Event*> calls;
    for (const RankTrace::Event& event : trace_.events) {
      if (event.kind == TracedKind::synchronize || event.kind == TracedKind::launch) calls.push_back(&event);
    }
    std::stable_sort(calls.begin(), calls.end(), [](auto* a, auto* b) { return a->end < b->end; });
    std::map<std::int32_t, NodeId> not_awaited;  // the last on each stream
    auto ended = by_end_.begin();
    for (const RankTrace::Event* call : calls) {
      for (; ended != by_end_.end() && (*ended)->event->end <= call->end; ++ended) {
        if (!is_on_host(*(*ended)->event)) not_awaited[(*ended)->event->lane] = (*ended)->last;
      }
      const Work* last = last_ended_by(call->end);
      if (last == nullptr || is_on_host(*last->event)) continue;
      const bool copies = last->event->kind == TracedKind::copy && last->event->correlation == call->correlation;
      const bool held = last->event->end > call->begin && (copies || call->end - call->begin > longest_free_launch);
      if (call->kind == TracedKind::launch && !held) continue;
      points_.push_back({.time = call->begin});
      points_.push_back({.time = call->end, .waits_for = last->last});
      if (!trace_.names[call->name].ends_with("DeviceSynchronize")) continue;
      for (const auto& [stream, node] : std::exchange(not_awaited, {}))
        points_.push_back({.time = call->end, .waits_for = node});
    }
  }

  /// Between operators and the edges of annotations, where the host does nothing that the trace shows.
  std::vector<std::pair<std::int64_t, std::int64_t>> idle_stretches() const {
    std::vector<std::pair<std::int64_t, std::int64_t>> busy;
    for (const RankTrace::Event& event : trace_.events) {
      if (event.kind < TracedKind::launch || worker_threads_.contains(event.lane)) continue;
      const bool encloses = event.kind >= TracedKind::annotation;
      busy.emplace_back(event.begin, encloses ? event.begin : event.end);
      if (encloses) busy.emplace_back(event.end, event.end);
    }
    std::sort(busy.begin(), busy.end());
    std::vector<std::pair<std::int64_t, std::int64_t>> idle;
    std::int64_t until = busy.empty() ? 0 : busy.front().first;
    for (const auto& [begin, end] : busy) {
      if (begin > until) idle.emplace_back(until, begin);
      until = std::max(until, end);
    }
    return idle;
  }

  /// Gloo's calls run on threads of their own. The main thread's wait for one leaves no event, so it is taken to be the
  /// idle stretch that ends with the call.
  void add_host_collectives() {
    constexpr std::int64_t late_ending = 3'000'000;  // by which a call's event may outlast the wait for it
    if (worker_threads_.empty()) return;
    const auto idle = idle_stretches();
    const auto first_ending_after = [&](std::int64_t time) {
      return std::partition_point(idle.begin(), idle.end(), [&](auto& one) { return one.second < time; });
    };
    for (const Work& work : work_) {
      const RankTrace::Event& event = *work.event;
      if (!is_on_host(event)) continue;
      const auto around = first_ending_after(event.begin);
      const std::int64_t launch = around != idle.end() ? std::min(around->first, event.begin) : event.begin;
      points_.push_back({.time = launch, .launches = work.first});
      auto wait = idle.end();
      std::int64_t longest = 0;
      for (auto one = first_ending_after(event.end - late_ending); one != idle.end() && one->first < event.end; ++one) {
        const std::int64_t shared = std::min(one->second, event.end) - std::max(one->first, event.begin);
        if (shared <= longest) continue;
        longest = shared;
        wait = one;
      }
      if (wait == idle.end()) continue;
      const std::int64_t end = graph_.nodes[work.last].end = std::min(event.end, wait->second);
      points_.push_back({.time = wait->first});
      points_.push_back({.time = end, .waits_for = work.last});
    }
  }

  /// Adds the edges of steps, annotations and, without a GPU, operators. Gives the latter two.
  std::vector<const RankTrace::Event*> add_edges_of_ranges() {
    std::vector<std::pair<NodeId, NodeId>>& marks = graph_.ranks.back().step_marks;
    marks.resize(steps_.size());
    for (std::size_t step = 0; step < steps_.size(); ++step) {
      points_.push_back({.time = steps_[step].begin, .mark = &marks[step].first});
      points_.push_back({.time = steps_[step].end, .mark = &marks[step].second});
    }
    std::vector<const RankTrace::Event*> ranges;
    for (const RankTrace::Event& event : trace_.events) {
      const bool counts = event.kind == TracedKind::annotation || (event.kind == TracedKind::operation && !has_gpu_);
      if (!counts || worker_threads_.contains(event.lane)) continue;
      ranges.push_back(&event);
      points_.push_back({.time = event.begin});
      points_.push_back({.time = event.end});
    }
    return ranges;
  }

  void link_point(const Point& point, NodeId node) {
    if (point.waits_for) link(*point.waits_for, node);
    if (point.launches) link(node, *point.launches);
    if (point.mark != nullptr) *point.mark = node;
  }

  void add_host_chain() {
    const std::vector<const RankTrace::Event*> ranges = add_edges_of_ranges();
    // At one moment, the wait comes first, so that its time isn't taken for work.
    std::stable_sort(points_.begin(), points_.end(), [](const Point& a, const Point& b) {
      return std::pair(a.time, !a.waits_for) < std::pair(b.time, !b.waits_for);
    });
    auto next_range = ranges.begin();
    std::vector<const RankTrace::Event*> open;  // annotations, the innermost last
    std::int64_t computing_until = 0;
    std::optional<NodeId> node;
    for (const Point& point : points_) {
      if (!node || point.time > graph_.nodes[*node].end) {
        const std::int64_t begin = node ? graph_.nodes[*node].end : point.time;
        for (; next_range != ranges.end() && (*next_range)->begin <= begin; ++next_range) {
          if ((*next_range)->kind == TracedKind::annotation) open.push_back(*next_range);
          if ((*next_range)->kind == TracedKind::operation)
            computing_until = std::max(computing_until, (*next_range)->end);
        }
        while (!open.empty() && open.back()->end <= begin) open.pop_back();
        node = add_node({.kind = begin < computing_until ? NodeKind::operation : NodeKind::host,
                         .lane = -1,
                         .step = step_at(begin),
                         .label = open.empty() ? 0 : label_of(*open.back()),
                         .begin = begin,
                         .end = point.time,
                         .delay = std::numeric_limits<std::int64_t>::max(),
                         .after = node ? std::vector{*node} : std::vector<NodeId>{}});
      }
      link_point(point, *node);
    }
  }

  JobGraph& graph_;
  const RankTrace& trace_;
  const std::vector<StepRange>& steps_;
  std::map<std::string, std::uint32_t>& labels_;
  std::vector<std::uint32_t> label_of_name_;
  std::unordered_map<std::uint32_t, const RankTrace::Event*> launches_;  // by correlation
  std::set<std::int32_t> worker_threads_;                                // Gloo's
  bool has_gpu_ = false;
  std::vector<Work> work_;  // by its beginning
  std::vector<const Work*> by_end_;
  std::vector<Point> points_;
  std::map<std::uint32_t, NodeId> arrivals_;
};

}  // namespace

std::map<std::uint32_t, JobGraph::Id> add_rank(JobGraph& graph, const RankTrace& trace,
                                               const std::vector<StepRange>& steps,
                                               std::map<std::string, std::uint32_t>& labels) {
  graph.ranks.push_back({trace.rank, trace.file, {}});
  return RankGraphBuilder(graph, trace, steps, labels).build();
}

}  // namespace ringside
