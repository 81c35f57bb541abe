#include "report/predict.h"

#include "report/json.h"
#include "report/predict_tables.h"
#include "report/runs.h"

namespace ringside {
namespace {

std::vector<Run> runs_of_variants(const std::vector<PredictedVariant>& variants) {
  std::vector<Run> runs;
  for (const PredictedVariant& variant : variants) {
    runs.insert(runs.end(), variant.prediction.runs.begin(), variant.prediction.runs.end());
  }
  return runs;
}

Json graph_bound_json(const std::optional<GraphBound>& bound, const Json& rows) {
  if (!bound) return nullptr;
  Json ratios = Json::array();
  for (const Json& row : rows) {
    const double seconds = bound->seconds_per_byte * row.at("total_bytes").get<double>();
    ratios.push_back(seconds > 0 ? Json(row.at("seconds").get<double>() / seconds) : Json(nullptr));
  }
  return {{"seconds_per_byte", bound->seconds_per_byte}, {"arithmetic", bound->arithmetic}, {"ratios", ratios}};
}

std::string predictions_json(const std::vector<PredictedVariant>& variants) {
  Json runs = Json::array();
  Json unavailable = Json::array();
  Json refused = Json::array();
  for (const PredictedVariant& variant : variants) {
    const std::optional<Ceiling>& ceiling = variant.prediction.ceiling;
    const SeedDraws& draws = variant.draws;
    if (!variant.refusal.empty()) refused.push_back({{"reason", variant.refusal}, {"labels", variant.labels}});
    auto by_row = draws.seconds.begin();
    for (Json& run : runs_json(variant.prediction.runs)) {
      if (!draws.seeds.empty()) {
        run["seeds"] = draws.seeds;
        run["refused_seeds"] = draws.refused;
        for (std::size_t row = 0; row < by_row->size(); ++row) run["rows"][row]["seed_seconds"] = (*by_row)[row];
        ++by_row;
      }
      if (variant.prediction.alone_seconds) run["alone_seconds"] = *variant.prediction.alone_seconds;
      run["machine"] = variant.machine;
      run["ceiling"] = ceiling ? Json{{"busbw_gbs", ceiling->busbw_gbs},
                                      {"boundary", ceiling->boundary},
                                      {"arithmetic", ceiling->arithmetic}}
                               : Json(nullptr);
      run["graph_bound"] = graph_bound_json(variant.prediction.graph_bound, run["rows"]);
      run["notes"] = notes_on(variant);
      runs.push_back(std::move(run));
    }
    for (const Unavailable& one : variant.prediction.unavailable) {
      unavailable.push_back({{"algorithm", one.algorithm}, {"reason", one.reason}, {"labels", variant.labels}});
    }
  }
  return json_text({{"runs", runs}, {"unavailable", unavailable}, {"refused", refused}});
}

}  // namespace

Report predict_report(const std::vector<PredictedVariant>& variants) {
  return {.document = [&variants] { return predict_document(variants); },
          .json = [&variants] { return predictions_json(variants); },
          .csv = [&variants] { return runs_csv(runs_of_variants(variants)); }};
}

}  // namespace ringside
