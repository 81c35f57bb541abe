#include "report/check.h"

#include "core/text.h"
#include "report/dates.h"
#include "report/job.h"
#include "report/json.h"
#include "report/runs.h"

namespace ringside {
namespace {

Json judgements_json(const std::vector<Judgement>& judgements) {
  Json list = Json::array();
  for (const Judgement& judged : judgements) {
    Json run = runs_json({judged.run}).at(0);
    run["verdict"] = name_of(judged.verdict);
    run["codes"] = names_of(judged.codes);
    run["machine"] = or_null(judged.machine);
    run["peak_busbw_gbs"] = or_null(judged.peak_busbw_gbs);
    run["plateau_busbw_gbs"] = or_null(judged.plateau_busbw_gbs);
    run["expected_busbw_gbs"] = or_null(judged.expected_busbw_gbs);
    run["ceiling_busbw_gbs"] = or_null(judged.ceiling_busbw_gbs);
    run["predicted_rows"] = judged.predicted ? runs_json({*judged.predicted}).at(0).at("rows") : Json(nullptr);
    list.push_back(std::move(run));
  }
  return list;
}

Json matrices_json(const std::vector<NodeMatrix>& matrices) {
  Json list = Json::array();
  for (const NodeMatrix& matrix : matrices) {
    Json cells = Json::array();
    for (const NodeMatrix::Cell& cell : matrix.cells) {
      cells.push_back({{"first", matrix.hosts[cell.first]},
                       {"second", matrix.hosts[cell.second]},
                       {"busbw_gbs", or_null(cell.busbw_gbs)},
                       {"slow", cell.slow},
                       {"file", cell.place.file}});
    }
    list.push_back({{"title", matrix.title}, {"hosts", matrix.hosts}, {"cells", std::move(cells)}});
  }
  return list;
}

Table judgements_csv(const std::vector<Judgement>& judgements) {
  const auto number = [](const auto& value) { return value ? text("{}", *value) : ""; };
  Table table{{{"file"},
               {"line", true},
               {"collective"},
               {"ranks", true},
               {"nodes", true},
               {"group"},
               {"hosts"},
               {"verdict"},
               {"codes"},
               {"machine"},
               {"peak_busbw_gbs", true},
               {"plateau_busbw_gbs", true},
               {"expected_busbw_gbs", true},
               {"ceiling_busbw_gbs", true},
               {"date"},
               {"file_modified"}},
              {}};
  for (const Judgement& judged : judgements) {
    const Run& run = judged.run;
    table.rows.push_back({run.place.file, run.place.line > 0 ? std::to_string(run.place.line) : "",
                          collective_name(run), number(run.ranks), number(run.nodes), run.group, join(run.hosts, " "),
                          std::string(name_of(judged.verdict)), join(names_of(judged.codes), " "), judged.machine,
                          number(judged.peak_busbw_gbs), number(judged.plateau_busbw_gbs),
                          number(judged.expected_busbw_gbs), number(judged.ceiling_busbw_gbs), recorded_date(run),
                          modification_date(run.place.file)});
  }
  return table;
}

}  // namespace

Report check_report(const Check& check) {
  return {[&check] { return check_document(check); },
          [&check] {
            return json_text({{"verdict", name_of(check.verdict)},
                              {"blamed", blamed_json(blamed_by(check.findings, check.verdict))},
                              {"findings", findings_json(check.findings)},
                              {"runs", judgements_json(check.runs)},
                              {"matrices", matrices_json(check.matrices)},
                              {"job", check.job ? job_json(*check.job) : Json()}});
          },
          [&check] {
            return with_overall_verdict(
                check.job && check.job->graph ? job_csv(*check.job) : judgements_csv(check.runs),
                name_of(check.verdict));
          }};
}

}  // namespace ringside
