#include "analysis/fit/fit.h"

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <map>
#include <set>
#include <utility>

#include "analysis/fit/call_logging.h"
#include "analysis/fit/determinacy.h"
#include "analysis/fit/errors.h"
#include "analysis/fit/hold_out.h"
#include "analysis/fit/model.h"
#include "analysis/fit/search.h"
#include "core/code.h"
#include "core/text.h"
#include "workload/groups.h"

namespace ringside {
namespace {

constexpr double outlier_weight = 0.2;
constexpr double outlier_ratio = 1.25;  // however small the scatter, nearer points aren't worth a mention
constexpr double poor_median_error = 0.25;

/// Drops, with a warning, the cases that this machine can't run. If none is left, the first reason is an error.
FitCases runnable_cases(const MachineSpec& spec, const FitCases& cases, std::vector<Finding>& findings) {
  FitCases kept;
  std::optional<InputError> first_error;
  for (const FitCase& one : cases) {
    FitCase probe = one;
    probe.points.resize(1);
    try {
      simulate_case(spec, probe);
      kept.push_back(one);
    } catch (const InputError& error) {
      const std::string message = text("{} can't be simulated: {}", describe(one), error.what());
      if (!first_error) first_error.emplace(one.points[0].place, message);
      findings.push_back(
          {Code::run_left_out, Severity::warning, message + ". It is left out.", "", {one.points[0].place}});
    }
  }
  if (kept.empty() && first_error) throw InputError(*first_error);
  return kept;
}

void refuse_absent_columns(const MachineSpec& spec, const std::vector<Run>& runs, const FitOptions& options) {
  std::set<std::string> labels;
  for (const Run& run : runs) {
    for (const auto& label : run.labels) labels.insert(lower(label.first));
  }
  for (const auto& [key, column] : options.columns) {
    path_of(spec, key);
    if (labels.contains(lower(column))) continue;
    throw InputError(text("no run has the column {}{}", in_quotes(column),
                          labels.empty() ? "" : "; " + suggestion(column, {labels.begin(), labels.end()})));
  }
}

/// As simulate_cases, but cases that differ only in their sizes are simulated as one, which is sooner.
std::vector<std::vector<Row>> simulate_together(const MachineSpec& spec, const FitCases& cases,
                                                const OnProgress& on_progress) {
  FitCases merged;
  std::map<std::string, std::size_t> numbers;
  std::vector<std::pair<std::size_t, std::ptrdiff_t>> places;
  for (const FitCase& one : cases) {
    const auto [entry, is_new] = numbers.emplace(identity_of(one), merged.size());
    if (is_new) merged.emplace_back(one).points.clear();
    std::vector<FitPoint>& points = merged[entry->second].points;
    places.emplace_back(entry->second, std::ssize(points));
    points.insert(points.end(), one.points.begin(), one.points.end());
  }
  const std::vector<std::vector<Row>> all = simulate_cases(spec, merged, on_progress);
  std::vector<std::vector<Row>> rows;
  for (std::size_t index = 0; index < cases.size(); ++index) {
    const auto first = all[places[index].first].begin() + places[index].second;
    rows.emplace_back(first, first + std::ssize(cases[index].points));
  }
  return rows;
}

/// The cases from `first_left_out` on are those that the fit didn't see.
void add_fitted_points(const MachineSpec& fitted, const FitCases& cases, std::size_t first_left_out,
                       const std::vector<std::vector<Row>>& before, const std::vector<std::vector<Row>>& after,
                       Fit& fit) {
  for (std::size_t index = 0; index < cases.size(); ++index) {
    const FitCase& one = cases[index];
    const Machine machine = machine_for(fitted, one);
    const auto ranks = static_cast<int>(make_groups(machine, one.request.grouping).front().size());
    for (std::size_t at = 0; at < one.points.size(); ++at) {
      fit.points.push_back({.what = describe(one),
                            .collective = one.request.collective,
                            .ranks = ranks,
                            .nodes = machine.shape.nodes,
                            .algorithm = after[index][at].algorithm,
                            .total_bytes = one.points[at].bytes,
                            .place = one.points[at].place,
                            .left_out = index >= first_left_out,
                            .measured_seconds = one.points[at].seconds,
                            .fitted_seconds = after[index][at].seconds,
                            .unfitted_seconds = before[index][at].seconds});
    }
  }
}

void note_misfits(Fit& fit) {
  Numbers residuals;
  for (const FittedPoint& point : fit.points) {
    if (!point.left_out) residuals.push_back(std::log(point.fitted_seconds / point.measured_seconds));
  }
  const double scatter = typical_residual(residuals);
  std::vector<Place> places;
  for (FittedPoint& point : fit.points) {
    if (point.left_out && !fit.refitted) continue;
    const double residual = std::log(point.fitted_seconds / point.measured_seconds);
    point.outlier = robust_weight(residual, scatter) < outlier_weight && std::abs(residual) > std::log(outlier_ratio);
    if (point.outlier) places.push_back(point.place);
  }
  if (!places.empty()) {
    fit.findings.push_back({Code::outliers, Severity::info,
                            text("{} far from the fitted curves counted for little.",
                                 counted(static_cast<std::int64_t>(places.size()), "point")),
                            "Measure them again: if they stay, the machine does something there that the model lacks.",
                            places});
  }
  if (const double error = fit_errors(fit, false, &FittedPoint::fitted_seconds)->median; error > poor_median_error) {
    fit.findings.push_back(
        {Code::poor_fit, Severity::warning,
         text("The fit is poor: the median error is {:.0f}% on the points that it saw.", 100 * error),
         "Check that the machine has this hardware's levels, NICs and link rates, and that the runs were healthy."});
  }
}

/// Writes the constants that the data has a say in to the machine, each with where it now comes from.
void record_constants(const FitCases& cases, Fit& fit) {
  constexpr std::size_t max_files_named = 12;
  std::set<std::string> files;
  for (const FitCase& one : cases) {
    for (const FitPoint& point : one.points) files.insert(point.place.file.substr(point.place.file.rfind('/') + 1));
  }
  const std::string data = text("{} of {}", counted(static_cast<std::int64_t>(point_count(cases)), "point"),
                                some_of({files.begin(), files.end()}, ", ", max_files_named));
  const auto setting_at = [&](const std::string& path) -> Setting& {
    Setting* found = fit.machine.find(path);
    return found != nullptr ? *found
                            : fit.machine.settings.emplace_back(Setting{.path = path, .place = {fit.machine.file}});
  };
  for (FittedConstant& constant : fit.constants) {
    const FitParameter& parameter = constant.parameter;
    if (constant.untouched() && fit.machine.find(parameter.path) != nullptr) continue;
    Setting& setting = setting_at(parameter.path);
    if (setting.datasheet.empty()) setting.datasheet = value_text(parameter.kind, parameter.start, 6);
    setting.value = value_text(parameter.kind, constant.value, 5);
    setting.least = value_text(parameter.kind, parameter.min, 6);
    setting.most = value_text(parameter.kind, parameter.max, 6);
    setting.source = text("fitted to {}{}", data, constant.determined() ? "" : ", which leave it undetermined");
  }
  Setting& description = setting_at("description");
  const std::string about = description.value.substr(0, description.value.find("; fitted to "));
  description.value = text("{}; fitted to {}", about.empty() ? fit.machine.file : about, data);
}

}  // namespace

Fit fit_machine(const MachineSpec& spec, const std::vector<Run>& runs, const FitOptions& options) {
  build_machine(spec);  // so that its own errors aren't blamed on a run
  Fit fit{.machine = spec};
  std::vector<FitParameter> parameters = choose_parameters(spec, options.parameters);
  refuse_absent_columns(spec, runs, options);
  const auto cases_of = [&](const std::vector<Run>& some) {
    return runnable_cases(spec, fit_cases_of(some, spec, options.columns, fit.findings), fit.findings);
  };
  FitCases all = cases_of(runs);
  FitCases unseen = cases_of(options.test_runs);
  drop_points_of(unseen, all);  // as when a folder is fitted, and one of its logs is the test
  if (all.empty()) {
    throw InputError(!unseen.empty()        ? "there is nothing to fit: every row is a test row"
                     : fit.findings.empty() ? "there is nothing to fit: no row has a size and a time above zero"
                                            : "there is nothing to fit. " + fit.findings[0].message);
  }
  FitCases seen = all;
  if (options.test_runs.empty()) unseen = leave_some_out(seen);
  fit.refitted = options.test_runs.empty() && !unseen.empty();

  Numbers start;
  for (const FitParameter& parameter : parameters) start.push_back(std::log(parameter.start));
  Estimates estimates(with_parameters(spec, parameters, start), all);
  enum Stage : std::uint8_t { searching, correcting, unfitted_rows, fitted_rows, refining };
  PartsProgress progress(options.progress, estimates.empty() ? Numbers{40, 0, 1, 1, 8} : Numbers{3, 2, 2, 2, 1});

  Search search = search_constants(spec, parameters, seen, estimates, progress.of_part(searching));
  const std::optional<FitParameter> logging =
      find_call_logging(spec, options.parameters, seen, search.solution.residuals);
  if (logging) {
    std::erase_if(parameters, [&](const FitParameter& one) { return one.path == logging->path; });
    parameters.push_back(*logging);
    search = search_constants(spec, parameters, seen, estimates, {});
  }
  progress.of_part(searching)(1);
  if (!estimates.empty()) {
    const MachineSpec found = with_parameters(spec, parameters, search.solution.unknowns);
    estimates.correct(found, seen, simulate_cases(found, seen, progress.of_part(correcting)));
    search.solution = refine_constants(spec, parameters, seen, estimates, search.solution.unknowns, {});
  }
  const MachineSpec fitted = with_parameters(spec, parameters, search.solution.unknowns);
  FitCases both = seen;
  both.insert(both.end(), unseen.begin(), unseen.end());
  const auto before = simulate_together(spec, both, progress.of_part(unfitted_rows));
  const auto after = simulate_together(fitted, both, progress.of_part(fitted_rows));
  add_fitted_points(fitted, both, seen.size(), before, after, fit);
  fit_baseline_lines(fit.points);
  note_misfits(fit);
  if (fit.refitted) {
    estimates.correct(fitted, both, after);
    search.solution =
        refine_constants(spec, parameters, all, estimates, search.solution.unknowns, progress.of_part(refining));
  }

  for (std::size_t index = 0; index < parameters.size(); ++index) {
    FittedConstant& constant =
        fit.constants.emplace_back(FittedConstant{parameters[index], std::exp(search.solution.unknowns[index])});
    if (parameters[index].stepped() && !search.has_effect[index]) constant.status = FittedConstant::Status::no_effect;
  }
  judge_constants(spec, all, search.solution, fit.constants);
  for (Finding& finding : constant_findings(fit.constants)) fit.findings.push_back(std::move(finding));
  record_constants(all, fit);
  if (logging) {
    fit.findings.insert(fit.findings.begin(), call_logging_finding(*logging, fit.constants.back().value));
    // It belongs to these launches, and so a later fit from the datasheet's figures has to find it anew.
    Setting& saved = *fit.machine.find(logging->path);
    saved.datasheet = "0us";
    saved.least = saved.most = "";
  }
  return fit;
}

}  // namespace ringside
