#include "report/history.h"

#include <algorithm>
#include <array>

#include "core/text.h"
#include "report/json.h"

namespace ringside {
namespace {

Json point_date_json(const TimePoint& point) { return point.date ? Json(to_string(*point.date)) : Json(); }

Json watched_job_json(const Run& job) {
  return {{"collective", or_null(collective_name(job))},
          {"ranks", or_null(job.ranks)},
          {"nodes", or_null(job.nodes)},
          {"group", job.group},
          {"labels", job.labels}};
}

Json watched_band_json(const JobSeries& job, const SizeBand& band) {
  Json object = watched_job_json(job.subject);
  object.update({{"min_bytes", band.sizes.front()}, {"max_bytes", band.sizes.back()}});
  return object;
}

Json history_change_json(const History& history, const HistoryChange& change) {
  const Episode& episode = change.episode;
  const TimePoint& start = history.points->at(episode.shift.start);
  const HostSeries* member = history.member_of(change);
  Json object{{"kind", kind_of(change)},
              {"state", state_of(change)},
              {"scope", member != nullptr ? "hosts" : "fleet"},
              {"hosts", member != nullptr ? member->hosts : std::vector<std::string>()},
              {"change_percent", percent_of_log(episode.amount)},
              {"start", episode.shift.start},
              {"start_name", start.name},
              {"start_time", point_date_json(start)},
              {"end", episode.shift.end},
              {"recovered", or_null(episode.recovered_at)},
              {"changed", names_of(change.codes)}};
  object.update(watched_band_json(history.jobs[change.job], history.band_of(change)));
  return object;
}

/// NaN is written as null.
Json host_series_json(const HostSeries& member) {
  Json seconds = Json::array();
  Json busbw = Json::array();
  for (const Reading& reading : member.readings) {
    seconds.push_back(reading.row != nullptr ? Json(reading.row->seconds) : Json());
    busbw.push_back(reading.row != nullptr ? or_null(reading.row->busbw_gbs) : Json());
  }
  return {{"name", or_null(member.name)},
          {"hosts", member.hosts},
          {"change_percent", percents_since_start(member.times)},
          {"seconds", std::move(seconds)},
          {"busbw_gbs", std::move(busbw)}};
}

std::string history_json_text(const History& history) {
  Json points = Json::array();
  for (const TimePoint& point : *history.points) {
    points.push_back({{"name", point.name},
                      {"paths", point.paths},
                      {"time", point_date_json(point)},
                      {"runs", point.logs.runs.size()}});
  }
  Json changes = Json::array();
  for (const HistoryChange& change : history.changes) changes.push_back(history_change_json(history, change));
  Json series = Json::array();
  for (const JobSeries& job : history.jobs) {
    for (const SizeBand& band : job.bands) {
      Json object = watched_band_json(job, band);
      object["change_percent"] = percents_since_start(band.fleet);
      for (const HostSeries& member : band.members) object["members"].push_back(host_series_json(member));
      series.push_back(std::move(object));
    }
  }
  return json_text({{"verdict", name_of(history.verdict)},
                    {"blamed", blamed_json(blamed_by(history.findings, history.verdict))},
                    {"findings", findings_json(history.findings)},
                    {"order", history.by_date ? "time" : "given"},
                    {"points", std::move(points)},
                    {"changes", std::move(changes)},
                    {"series", std::move(series)}});
}

void add_history_rows(const History& history, const Run& job, const HostSeries& member, Table& table) {
  const std::vector<double> percents = percents_since_start(member.times);
  std::vector<std::string> labels;
  labels.reserve(job.labels.size());
  for (const auto& [key, value] : job.labels) labels.push_back(text("{}={}", key, value));
  for (std::size_t at = 0; at < percents.size(); ++at) {
    const Reading& reading = member.readings[at];
    if (reading.row == nullptr) continue;
    const TimePoint& point = history.points->at(at);
    std::vector<std::string>& row = table.rows.emplace_back();
    for (const Json& cell :
         Json{point.name, point_date_json(point), collective_name(job), or_null(job.ranks), or_null(job.nodes),
              job.group, join(labels, " "), join(member.hosts, " "), reading.row->total_bytes, reading.row->seconds,
              or_null(reading.row->busbw_gbs), percents[at], reading.run->place.file})
      row.push_back(cell_of(cell));
  }
}

Table history_csv(const History& history) {
  Table table;
  for (const char* title : {"point", "date", "collective", "ranks", "nodes", "group", "labels", "hosts", "total_bytes",
                            "seconds", "busbw_gbs", "change_percent", "file"})
    table.columns.push_back({title});
  for (const JobSeries& job : history.jobs) {
    for (const SizeBand& band : job.bands) {
      for (const HostSeries& member : band.members) add_history_rows(history, job.subject, member, table);
    }
  }
  return table;
}

}  // namespace

std::string_view kind_of(const HistoryChange& change) { return change.episode.shift.gradual ? "drift" : "step"; }

std::string_view state_of(const HistoryChange& change) {
  if (change.gone && change.episode.state <= Episode::State::suspected) return "gone";
  return std::array{"slower", "suspected", "recovered", "faster", "outlier"}.at(
      static_cast<std::size_t>(change.episode.state));
}

std::vector<double> percents_since_start(const LogTimes& times) {
  constexpr std::size_t first_few = 3;
  std::vector<double> first;
  for (const double time : times) {
    if (has_time(time) && first.size() < first_few) first.push_back(time);
  }
  const double start = median(first);
  std::vector<double> percents = times;
  for (double& value : percents) value = percent_of_log(value - start);
  return percents;
}

Report history_report(const History& history) {
  return {[&history] { return history_document(history); }, [&history] { return history_json_text(history); },
          [&history] { return with_overall_verdict(history_csv(history), name_of(history.verdict)); }};
}

}  // namespace ringside
