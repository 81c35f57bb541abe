#include "report/timeline.h"

#include <algorithm>
#include <cmath>
#include <map>

#include "analysis/training/job_graph.h"
#include "analysis/training/profile.h"
#include "core/text.h"
#include "report/json.h"

namespace ringside {
namespace {

/// Viewers keep whole nanoseconds. Rounding the ends, not the lengths, keeps a rank's spans from overlapping there.
double timeline_nanoseconds(double seconds) { return std::round(seconds * 1e9); }

std::string as_json_string(const std::string& words) {
  return Json(words).dump(-1, ' ', false, Json::error_handler_t::replace);
}

// Both count from 1, because Perfetto takes 0 for the idle task.
std::string timeline_name_event(std::string_view kind, int application, int rank, const std::string& name) {
  return text(R"({{"ph":"M","name":"{}_name","pid":{},"tid":{},"args":{{"name":{}}}}})", kind, application + 1,
              rank + 1, as_json_string(name));
}

/// Empty for a node that is not drawn.
std::string name_of_node(const JobGraph& graph, const JobGraph::Node& node) {
  using enum JobGraph::Kind;
  if (node.kind == transfer) return graph.calls[node.call].operation.words;
  if (node.kind == arrival) return "waiting for other ranks";
  return node.kind == operation && node.label == 0 ? "operators" : graph.labels[node.label];
}

}  // namespace

TimelineFile::TimelineFile(const std::string& path) : file_(path) {
  file_.write("{\"displayTimeUnit\":\"ns\",\"traceEvents\":[\n");
}

void TimelineFile::add(const Span& span) {
  const double begin = timeline_nanoseconds(span.begin_seconds);
  const double length = timeline_nanoseconds(span.end_seconds) - begin;
  file_.write(text(R"({{"ph":"X","name":"{}","pid":{},"tid":{},"ts":{:.3f},"dur":{:.3f},"args":{{"line":{}}}}},{})",
                   span.operation, span.application + 1, span.rank + 1, begin / 1e3, length / 1e3, span.line, "\n"));
}

void TimelineFile::finish(const JobProfile& job) {
  const JobGraph& graph = *job.graph;
  std::vector<std::map<int, int>> threads(graph.ranks.size());  // by lane
  const auto draw = [&](const std::string& name, int trace, int lane, std::int64_t begin, std::int64_t end) {
    if (name.empty() || end <= begin) return;
    const int rank = graph.ranks[trace].rank;
    const auto [thread, fresh] = threads[trace].try_emplace(lane, threads[trace].size());
    if (fresh)
      file_.write(timeline_name_event("thread", rank, thread->second,
                                      lane == -2   ? "steps"
                                      : lane == -1 ? "host"
                                                   : text("stream {}", lane)) +
                  ",\n");
    file_.write(text(R"({{"ph":"X","name":{},"pid":{},"tid":{},"ts":{:.3f},"dur":{:.3f}}},{})", as_json_string(name),
                     rank + 1, thread->second + 1, static_cast<double>(begin) / 1e3,
                     static_cast<double>(end - begin) / 1e3, "\n"));
  };
  for (int trace = 0; trace < std::ssize(graph.ranks); ++trace) {
    for (std::size_t step = 0; step < graph.steps.size(); ++step) {
      const auto [first, last] = graph.ranks[trace].step_marks[step];
      draw(text("step {}", graph.steps[step]), trace, -2, job.times->ends[first], job.times->ends[last]);
    }
  }
  for (std::size_t id = 0; id < graph.nodes.size(); ++id) {
    const JobGraph::Node& node = graph.nodes[id];
    const bool waits = node.kind == JobGraph::Kind::arrival;
    draw(name_of_node(graph, node), node.trace, node.lane, job.times->begins[id],
         waits ? job.times->begins[id + 1] : job.times->ends[id]);
  }
  for (const JobProfile::Rank& rank : job.ranks) {
    file_.write(timeline_name_event("process", rank.rank, 0,
                                    text("rank {}{}", rank.rank, rank.host.empty() ? "" : " on " + rank.host)));
    file_.write(&rank == &job.ranks.back() ? "\n]}\n" : ",\n");
  }
  file_.commit();
}

void TimelineFile::finish(const Gantt& chart) {
  struct Thread {
    int number = 0;
    double free_from = 0;
  };
  std::map<std::pair<int, std::string>, std::vector<Thread>> lanes;
  std::vector<int> thread_counts(chart.processes.size());
  std::vector<const Gantt::Bar*> bars;
  bars.reserve(chart.bars.size());
  for (const Gantt::Bar& bar : chart.bars) bars.push_back(&bar);
  std::stable_sort(bars.begin(), bars.end(), [](auto* a, auto* b) { return a->begin_seconds < b->begin_seconds; });
  for (const Gantt::Bar* bar : bars) {
    const double begin = timeline_nanoseconds(bar->begin_seconds);
    const double end = timeline_nanoseconds(bar->end_seconds);
    if (end <= begin) continue;
    std::vector<Thread>& threads = lanes[{bar->process, bar->lane}];
    auto thread =
        std::find_if(threads.begin(), threads.end(), [&](const Thread& one) { return one.free_from <= begin; });
    if (thread == threads.end()) {
      thread = threads.insert(thread, {thread_counts[bar->process]++});
      file_.write(timeline_name_event("thread", bar->process, thread->number, bar->lane) + ",\n");
    }
    thread->free_from = end;
    file_.write(text(R"({{"ph":"X","name":{},"pid":{},"tid":{},"ts":{:.3f},"dur":{:.3f}}},{})",
                     as_json_string(bar->name), bar->process + 1, thread->number + 1, begin / 1e3, (end - begin) / 1e3,
                     "\n"));
  }
  for (int process = 0; process < std::ssize(chart.processes); ++process)
    file_.write((process > 0 ? ",\n" : "") + timeline_name_event("process", process, 0, chart.processes[process]));
  file_.write("\n]}\n");
  file_.commit();
}

void TimelineFile::finish(const ReplayResult& result) {
  for (const RankTimes& rank : result.ranks) {
    if (&rank != result.ranks.data()) file_.write(",\n");
    if (rank.rank == 0) {
      file_.write(timeline_name_event("process", rank.application, 0, result.applications[rank.application].name) +
                  ",\n");
    }
    file_.write(
        timeline_name_event("thread", rank.application, rank.rank, text("rank {} on {}", rank.rank, rank.host)));
  }
  file_.write("\n]}\n");
  file_.commit();
}

}  // namespace ringside
