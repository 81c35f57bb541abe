#include "report/fit_report.h"

#include <algorithm>
#include <cmath>
#include <map>

#include "core/code.h"
#include "core/text.h"
#include "core/units.h"
#include "records/case.h"
#include "report/json.h"

namespace ringside {
namespace {

struct FitPredictor {
  const char* words;
  const char* key;
  double FittedPoint::* seconds;
};
constexpr FitPredictor fit_predictors[] = {{"fitted machine", "fitted", &FittedPoint::fitted_seconds},
                                           {"unfitted machine", "unfitted", &FittedPoint::unfitted_seconds},
                                           {"latency + bandwidth line", "line", &FittedPoint::line_seconds}};

std::string fit_percent(double fraction) {
  return text("{:.{}f}%", 100 * fraction, fraction < 0.01 ? 2 : fraction < 1 ? 1 : 0);
}

std::string constant_value_words(const FitParameter& parameter, double value) {
  return parameter.stepped() ? format_bytes(value) : value_text(parameter.kind, value, 4);
}

std::string constant_status_words(const FittedConstant& constant) {
  if (constant.status == FittedConstant::Status::no_effect) return "undetermined: no time depends on it";
  if (!constant.confounded_with.empty()) return "undetermined: confounded with " + join(constant.confounded_with, ", ");
  if (!constant.determined()) return "undetermined: the times depend too little on it";
  if (constant.status == FittedConstant::Status::at_bound) return "at an end of its range";
  return constant.uncertainty ? "+/- " + fit_percent(*constant.uncertainty) : "the best power of two";
}

Table fit_error_table(const Fit& fit) {
  Table table{{{"error in time"}, {"points"}, {"median", true}, {"90th percentile", true}, {"worst", true}}};
  for (const bool left_out : {true, false}) {
    for (const FitPredictor& predictor : fit_predictors) {
      const std::optional<FitErrors> errors = fit_errors(fit, left_out, predictor.seconds);
      if (!errors) continue;
      table.rows.push_back({predictor.words, text("{} {}", errors->points, left_out ? "left out" : "fitted"),
                            fit_percent(errors->median), fit_percent(errors->p90), fit_percent(errors->worst)});
    }
  }
  return table;
}

std::vector<LineChart> fit_charts(const Fit& fit) {
  constexpr std::size_t most_charts = 12;
  std::vector<LineChart> charts;
  for (const FittedPoint& point : fit.points) {
    auto chart =
        std::find_if(charts.begin(), charts.end(), [&](const LineChart& one) { return one.title == point.what; });
    if (chart == charts.end()) {
      if (charts.size() == most_charts) continue;
      chart = charts.insert(chart, {point.what,
                                    {"size", Axis::Unit::bytes, true},
                                    {"time", Axis::Unit::seconds, true},
                                    {{"measured"}, {"fitted"}, {"unfitted"}}});
    }
    const double times[] = {point.measured_seconds, point.fitted_seconds, point.unfitted_seconds};
    for (std::size_t line = 0; line < std::size(times); ++line) {
      chart->series[line].points.push_back({static_cast<double>(point.total_bytes), times[line]});
    }
  }
  for (LineChart& chart : charts) {
    for (LineChart::Series& line : chart.series) {
      std::sort(line.points.begin(), line.points.end(), [](const auto& a, const auto& b) { return a.x < b.x; });
    }
  }
  return charts;
}

/// Shorter than their findings, of which a fit to one collective has many.
void add_undetermined_constants(const Fit& fit, Document& document) {
  std::map<std::string, std::vector<std::string>> keys_by_measurement;
  for (const FittedConstant& constant : fit.constants) {
    if (!constant.determined()) keys_by_measurement[constant.measurement].push_back(constant.parameter.key());
  }
  Table table{{{"a sweep of sizes with"}, {"would determine"}}};
  for (const auto& [measurement, keys] : keys_by_measurement) {
    if (!measurement.empty()) table.rows.push_back({measurement, join(keys, ", ")});
  }
  if (!table.rows.empty()) {
    document.blocks.emplace_back(Paragraph{"These measurements leave some constants undetermined."});
    document.blocks.emplace_back(table);
  }
  if (!keys_by_measurement.contains("")) return;
  document.blocks.emplace_back(
      Paragraph{text("Undetermined, and no small run would help: {}. Measure at the scale that you want to predict, or "
                     "give a known value with --set and --hold.",
                     join(keys_by_measurement[""], ", "))});
}

Document fit_document(const Fit& fit, const std::string& saved) {
  const std::optional<FitErrors> unseen = fit_errors(fit, true, &FittedPoint::fitted_seconds);
  const FitErrors errors = unseen ? *unseen : *fit_errors(fit, false, &FittedPoint::fitted_seconds);
  Document document{.title = "Fit of " + fit.machine.file};
  const double before = fit_errors(fit, unseen.has_value(), &FittedPoint::unfitted_seconds)->median;
  document.verdict =
      text("The median error is {} on {} {}, {} {}.", fit_percent(errors.median), counted(errors.points, "point"),
           unseen ? "left out of the fit" : "(too few to leave any out)",
           errors.median < before ? "down from" : "no better than the unfitted machine's", fit_percent(before));
  Table constants{{{"constant"}, {"was", true}, {"is", true}, {"certainty"}}};
  for (const FittedConstant& constant : fit.constants) {
    const FitParameter& parameter = constant.parameter;
    const bool barely_moved = std::abs(constant.value / parameter.start - 1) < 0.05;
    if (!constant.determined() && constant.confounded_with.empty() && barely_moved) continue;
    constants.rows.push_back({parameter.key(), constant_value_words(parameter, parameter.start),
                              constant_value_words(parameter, constant.value), constant_status_words(constant)});
  }
  if (!constants.rows.empty()) document.blocks.emplace_back(constants);
  document.blocks.emplace_back(fit_error_table(fit));
  for (LineChart& chart : fit_charts(fit)) document.blocks.emplace_back(std::move(chart));
  for (const Finding& finding : fit.findings) {
    if (finding.code != Code::undetermined) document.blocks.emplace_back(finding);
  }
  add_undetermined_constants(fit, document);
  document.blocks.emplace_back(
      Paragraph{text("{}{}", fit.refitted ? "The points left out were then put back to refine the constants. " : "",
                     saved.empty() ? "--save FILE keeps the fitted machine."
                                   : text("Use the fitted machine with --machine {}", shell_word(saved)))});
  return document;
}

Json fit_errors_json(const Fit& fit, bool left_out) {
  Json json;
  for (const FitPredictor& predictor : fit_predictors) {
    if (const std::optional<FitErrors> errors = fit_errors(fit, left_out, predictor.seconds)) {
      json[predictor.key] = {{"points", errors->points},
                             {"median_percent", 100 * errors->median},
                             {"p90_percent", 100 * errors->p90},
                             {"worst_percent", 100 * errors->worst}};
    }
  }
  return json;
}

std::string fit_json(const Fit& fit, const std::string& saved) {
  Json constants = Json::array();
  for (const FittedConstant& constant : fit.constants) {
    const FitParameter& parameter = constant.parameter;
    constants.push_back({{"key", parameter.key()},
                         {"text", value_text(parameter.kind, constant.value, 5)},
                         {"value", constant.value},
                         {"start", parameter.start},
                         {"least", parameter.min},
                         {"most", parameter.max},
                         {"determined", constant.determined()},
                         {"uncertainty_percent", constant.uncertainty ? Json(100 * *constant.uncertainty) : Json()},
                         {"confounded_with", constant.confounded_with},
                         {"measurement", or_null(constant.measurement)}});
  }
  Json points = Json::array();
  for (const FittedPoint& point : fit.points) {
    points.push_back({{"case", point.what},
                      {"collective", name_of(point.collective)},
                      {"ranks", point.ranks},
                      {"nodes", point.nodes},
                      {"algorithm", point.algorithm},
                      {"total_bytes", point.total_bytes},
                      {"left_out", point.left_out},
                      {"outlier", point.outlier},
                      {"measured_seconds", point.measured_seconds},
                      {"fitted_seconds", point.fitted_seconds},
                      {"unfitted_seconds", point.unfitted_seconds},
                      {"line_seconds", point.line_seconds},
                      {"file", point.place.file},
                      {"line", point.place.line}});
  }
  return json_text({{"machine", fit.machine.file},
                    {"saved", or_null(saved)},
                    {"errors", {{"left_out", fit_errors_json(fit, true)}, {"seen", fit_errors_json(fit, false)}}},
                    {"constants", constants},
                    {"findings", findings_json(fit.findings)},
                    {"points", points}});
}

Table fit_point_table(const Fit& fit) {
  Table table{{{"case"},
               {"collective"},
               {"ranks", true},
               {"nodes", true},
               {"algorithm"},
               {"total_bytes", true},
               {"left_out"},
               {"measured_seconds", true},
               {"fitted_seconds", true},
               {"unfitted_seconds", true},
               {"line_seconds", true}}};
  for (const FittedPoint& point : fit.points) {
    table.rows.push_back({point.what, std::string(name_of(point.collective)), std::to_string(point.ranks),
                          std::to_string(point.nodes), point.algorithm, std::to_string(point.total_bytes),
                          point.left_out ? "true" : "false", text("{}", point.measured_seconds),
                          text("{}", point.fitted_seconds), text("{}", point.unfitted_seconds),
                          text("{}", point.line_seconds)});
  }
  return table;
}

}  // namespace

Report fit_report(const Fit& fit, const std::string& saved) {
  return {[&fit, saved] { return fit_document(fit, saved); }, [&fit, saved] { return fit_json(fit, saved); },
          [&fit] { return fit_point_table(fit); }};
}

}  // namespace ringside
