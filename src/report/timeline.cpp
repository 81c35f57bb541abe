#include "report/timeline.h"

#include <cmath>

#include "core/text.h"
#include "report/json.h"

namespace ringside {
namespace {

/// Viewers keep whole nanoseconds. Rounding the ends, not the lengths, keeps a rank's spans from overlapping there.
double timeline_nanoseconds(double seconds) { return std::round(seconds * 1e9); }

// Both count from 1, because Perfetto takes 0 for the idle task.
std::string timeline_name_event(std::string_view kind, int application, int rank, const std::string& name) {
  return text(R"({{"ph":"M","name":"{}_name","pid":{},"tid":{},"args":{{"name":{}}}}})", kind, application + 1,
              rank + 1, Json(name).dump(-1, ' ', false, Json::error_handler_t::replace));
}

}  // namespace

Timeline::Timeline(const std::string& path) : file_(path) {
  file_.write("{\"displayTimeUnit\":\"ns\",\"traceEvents\":[\n");
}

void Timeline::add(const Span& span) {
  const double begin = timeline_nanoseconds(span.begin_seconds);
  const double length = timeline_nanoseconds(span.end_seconds) - begin;
  file_.write(text(R"({{"ph":"X","name":"{}","pid":{},"tid":{},"ts":{:.3f},"dur":{:.3f},"args":{{"line":{}}}}},{})",
                   span.operation, span.application + 1, span.rank + 1, begin / 1e3, length / 1e3, span.line, "\n"));
}

void Timeline::finish(const ReplayResult& result) {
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
