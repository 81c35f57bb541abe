#include "report/replay_report.h"

#include "core/text.h"
#include "engine/flow.h"
#include "report/json.h"

namespace ringside {
namespace {

std::string replay_json(const ReplayResult& result) {
  Json json = {{"seconds", result.deadlocked ? Json(nullptr) : Json(result.seconds)},
               {"messages", result.messages},
               {"machine", result.machine},
               {"exact", result.tolerance <= exact_tolerance},
               {"tolerance", result.tolerance},
               {"deadlock", result.deadlocked},
               {"findings", findings_json(result.findings)}};
  Json& applications = json["applications"] = Json::array();
  for (const ApplicationTime& application : result.applications) {
    applications.push_back(
        {{"name", application.name}, {"ranks", application.ranks}, {"seconds", application.seconds}});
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
    entry["name"] = link.name;
    entry["bytes"] = link.bytes;
    entry["bandwidth_gbs"] = link.bytes_per_second / 1e9;
    entry["utilisation"] = link.utilisation;
  }
  return json_text(std::move(json));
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

}  // namespace

Report replay_report(const ReplayResult& result) {
  return {.document = [&] { return replay_document(result); },
          .json = [&] { return replay_json(result); },
          .csv = [&] { return replay_csv(result); }};
}

}  // namespace ringside
