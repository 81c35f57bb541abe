#include "report/json.h"

namespace ringside {

Json findings_json(const std::vector<Finding>& findings) {
  Json list = Json::array();
  for (const Finding& finding : findings) {
    Json evidence = Json::array();
    for (const Place& place : finding.evidence) {
      evidence.push_back({{"file", place.file}, {"line", place.line > 0 ? Json(place.line) : Json(nullptr)}});
    }
    list.push_back({{"code", name_of(finding.code)},
                    {"severity", name_of(finding.severity)},
                    {"message", finding.message},
                    {"next_step", or_null(finding.next_step)},
                    {"evidence", evidence},
                    {"ranks", finding.ranks},
                    {"hosts", finding.hosts}});
  }
  return list;
}

Json blamed_json(const Blamed& blamed) { return {{"ranks", blamed.ranks}, {"hosts", blamed.hosts}}; }

std::string json_text(Json object) {
  Json whole = {{"schema", 1}};
  for (const auto& entry : object.items()) whole[entry.key()] = std::move(entry.value());
  return whole.dump(2, ' ', false, Json::error_handler_t::replace) + "\n";
}

std::string cell_of(const Json& value) {
  if (value.is_null()) return "";
  return value.is_string() ? value.get<std::string>() : value.dump();
}

}  // namespace ringside
