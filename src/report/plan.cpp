#include "report/plan.h"

#include "report/compare.h"
#include "report/json.h"
#include "report/stages.h"

namespace ringside {
namespace {

Json plan_case_json(const Manifest& manifest, const Case& one, const CaseOutcome& outcome) {
  std::vector<std::string> hosts;
  hosts.reserve(one.hosts.size());
  for (const PlanHost& host : one.hosts) hosts.push_back(host.name);
  return {{"label", one.label},
          {"command", one.command_text},
          {"peak_busbw_gbs", or_null(outcome.peak_busbw_gbs)},
          {"threshold_gbs", or_null(outcome.threshold_gbs)},
          {"verdict", name_of(outcome.verdict)},
          {"id", one.id},
          {"topology", one.topology},
          {"collective", name_of(one.collective)},
          {"ranks", one.ranks()},
          {"nodes", one.nodes},
          {"hosts", hosts},
          {"variant", or_null(one.variant.name)},
          {"replicate", one.replicate > 0 ? Json(one.replicate) : Json()},
          {"debug", one.debug},
          {"busy_commands", one.busy_command_texts},
          {"state", name_of(one.state)},
          {"reason", or_null(one.reason)},
          {"log", one.has_log() ? Json(manifest.path_of(one.log_name())) : Json()},
          {"date", or_null(one.has_log() ? one.started : "")},
          {"seconds", one.has_log() ? Json(one.seconds) : Json()}};
}

Json plan_cases_json(const PlanResult& result) {
  Json list = Json::array();
  for (std::size_t i = 0; i < result.manifest.cases.size(); ++i)
    list.push_back(plan_case_json(result.manifest, result.manifest.cases[i], result.outcome.cases[i]));
  return list;
}

std::string plan_csv_cell(const Json& value) {
  if (!value.is_array()) return cell_of(value);
  std::string words;
  for (const Json& item : value) words += (words.empty() ? "" : " & ") + item.get<std::string>();
  return words;
}

Table plan_csv(const PlanResult& result) {
  Table table;
  const Json titles = plan_case_json({}, {}, {});
  for (const auto& item : titles.items()) table.columns.push_back({item.key()});
  for (const Json& one : plan_cases_json(result)) {
    std::vector<std::string>& row = table.rows.emplace_back();
    for (const Json& value : one) row.push_back(plan_csv_cell(value));
  }
  return table;
}

std::string plan_json_text(const PlanResult& result) {
  const Check& checked = result.outcome.checked;
  return json_text({{"verdict", name_of(checked.verdict)},
                    {"blamed", blamed_json(blamed_by(checked.findings, checked.verdict))},
                    {"name", result.manifest.name},
                    {"kind", name_of(result.manifest.kind)},
                    {"description", or_null(result.plan.description)},
                    {"folder", or_null(result.manifest.folder)},
                    {"date", or_null(checked.verdict == Verdict::planned ? "" : result.manifest.started)},
                    {"findings", findings_json(checked.findings)},
                    {"comparisons", comparisons_json(result.outcome.compared.comparisons)},
                    {"staged", stages_json(result)},
                    {"cases", plan_cases_json(result)}});
}

}  // namespace

Report plan_report(const PlanResult& result) {
  return {[result] { return plan_document(result); }, [result] { return plan_json_text(result); },
          [result] { return with_overall_verdict(plan_csv(result), name_of(result.outcome.checked.verdict)); }};
}

}  // namespace ringside
