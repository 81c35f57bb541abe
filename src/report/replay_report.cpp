#include "report/replay_report.h"

#include <algorithm>

#include "core/text.h"
#include "engine/flow.h"
#include "report/job.h"
#include "report/json.h"

namespace ringside {
namespace {

Json replay_json(const ReplayResult& result) {
  Json json = {{"seconds", result.deadlocked ? Json(nullptr) : Json(result.seconds)},
               {"messages", result.messages},
               {"machine", result.machine},
               {"exact", result.tolerance <= exact_tolerance},
               {"tolerance", result.tolerance},
               {"deadlock", result.deadlocked},
               {"findings", findings_json(result.findings)}};
  Json& applications = json["applications"] = Json::array();
  for (const ApplicationTime& application : result.applications) {
    applications.push_back({{"name", application.name},
                            {"ranks", application.ranks},
                            {"seconds", application.seconds},
                            {"alone_seconds", or_null(application.alone_seconds)},
                            {"slowdown", or_null(application.slowdown)}});
  }
  Json& operations = json["operations"] = Json::array();
  for (const OperationTime& operation : result.operations) {
    operations.push_back({{"name", operation.name}, {"calls", operation.calls}, {"seconds", operation.seconds}});
  }
  Json& ranks = json["ranks"] = Json::array();
  for (const RankTimes& rank : result.ranks) {
    Json& entry = ranks.emplace_back();
    entry["rank"] = rank.rank;
    entry["application"] = result.applications[rank.application].name;
    entry["host"] = rank.host;
    entry["seconds"] = rank.seconds;
    entry["compute_seconds"] = rank.compute_seconds;
    entry["transfer_seconds"] = rank.transfer_seconds;
    entry["waiting_seconds"] = rank.waiting_seconds;
  }
  Json& links = json["links"] = Json::array();
  for (const LinkLoad& link : result.links) {
    Json& entry = links.emplace_back();
    entry["name"] = result.link_name(link);
    entry["bytes"] = link.bytes;
    entry["bandwidth_gbs"] = link.bytes_per_second / 1e9;
    entry["utilisation"] = link.utilisation;
  }
  json["job"] = result.job ? job_json(result.job->predicted) : result.profile ? job_json(*result.profile) : Json();
  return json;
}

Table replay_csv(const ReplayResult& result) {
  Table table{{{"application"},
               {"rank"},
               {"host"},
               {"seconds"},
               {"compute_seconds"},
               {"transfer_seconds"},
               {"waiting_seconds"}}};
  for (const RankTimes& rank : result.ranks) {
    table.rows.push_back({result.applications[rank.application].name, text("{}", rank.rank), rank.host,
                          text("{}", rank.seconds), text("{}", rank.compute_seconds), text("{}", rank.transfer_seconds),
                          text("{}", rank.waiting_seconds)});
  }
  return table;
}

std::string replay_sweep_json(const std::vector<ReplayResult>& results) {
  Json points = Json::array();
  for (const ReplayResult& result : results) points.emplace_back(replay_json(result))["labels"] = result.labels;
  return json_text({{"sweep", std::move(points)}});
}

Table replay_sweep_csv(const std::vector<ReplayResult>& results) {
  Table table;
  for (const auto& label : results[0].labels) table.columns.push_back({label.first});
  for (const char* title :
       {"seconds", "messages", "mean_compute_seconds", "mean_transfer_seconds", "mean_waiting_seconds"}) {
    table.columns.push_back({title});
  }
  for (const ReplayResult& result : results) {
    std::vector<std::string>& row = table.rows.emplace_back();
    for (const auto& label : result.labels) row.push_back(label.second);
    const RankTimes mean = mean_rank(result);
    row.insert(row.end(),
               {result.deadlocked ? "" : text("{}", result.seconds), text("{}", result.messages),
                text("{}", mean.compute_seconds), text("{}", mean.transfer_seconds), text("{}", mean.waiting_seconds)});
  }
  return table;
}

}  // namespace

RankTimes mean_rank(const ReplayResult& result) {
  const auto ranks = static_cast<double>(result.ranks.size());
  RankTimes mean;
  for (const RankTimes& rank : result.ranks) {
    mean.seconds += rank.seconds / ranks;
    mean.compute_seconds += rank.compute_seconds / ranks;
    mean.transfer_seconds += rank.transfer_seconds / ranks;
    mean.waiting_seconds += rank.waiting_seconds / ranks;
  }
  return mean;
}

Report replay_sweep_report(const std::vector<ReplayResult>& results) {
  return {.document = [&] { return replay_sweep_document(results); },
          .json = [&] { return replay_sweep_json(results); },
          .csv = [&] { return replay_sweep_csv(results); },
          .verdict = std::all_of(results.begin(), results.end(), is_valid_run) ? Verdict::pass : Verdict::invalid};
}

Report replay_report(const ReplayResult& result) {
  return {.document = [&] { return result.job ? replayed_job_document(result) : replay_document(result); },
          .json = [&] { return json_text(replay_json(result)); },
          .csv = [&] { return replay_csv(result); },
          .verdict = is_valid_run(result) ? Verdict::pass : Verdict::invalid};
}

}  // namespace ringside
