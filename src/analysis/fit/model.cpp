#include "analysis/fit/model.h"

#include <algorithm>
#include <cmath>
#include <optional>
#include <utility>

#include "core/parallel.h"

namespace ringside {
namespace {

constexpr double shortest_fit_seconds = 1e-12;  // one rank alone may take no time at all
constexpr double probing_step = 0.02;           // well above the simulator's own tolerance

std::vector<Row> rows_of_case(const MachineSpec& spec, const FitCase& one, const Estimates* estimates,
                              const std::vector<std::string>& algorithms = {}) {
  std::optional<std::vector<Row>> estimated = estimates != nullptr ? estimates->rows(spec, one) : std::nullopt;
  return estimated ? std::move(*estimated) : simulate_case(spec, one, algorithms);
}

}  // namespace

std::vector<std::vector<Row>> simulate_cases(const MachineSpec& spec, const FitCases& cases,
                                             const OnProgress& on_progress, const Estimates* estimates) {
  // Few cases tend to be of very different scales; then the sizes of each share the cores instead.
  constexpr std::size_t many_cases = 12;
  std::vector<std::vector<Row>> rows(cases.size());
  PartsProgress progress(on_progress, cases.size());
  const auto simulate = [&](std::size_t index) {
    rows[index] = rows_of_case(spec, cases[index], estimates);
    progress.of_part(index)(1);
  };
  if (cases.size() >= many_cases) {
    parallel_for(cases.size(), simulate);
  } else {
    for (std::size_t index = 0; index < cases.size(); ++index) simulate(index);
  }
  return rows;
}

Numbers FitModel::residuals(const Numbers& unknowns) {
  rows_ = simulate_cases(with_parameters(spec_, parameters_, unknowns), cases_, {}, estimates_);
  Numbers residuals;
  for (std::size_t index = 0; index < cases_.size(); ++index) {
    for (std::size_t point = 0; point < rows_[index].size(); ++point) {
      residuals.push_back(
          std::log(std::max(rows_[index][point].seconds, shortest_fit_seconds) / cases_[index].points[point].seconds));
    }
  }
  return residuals;
}

Sensitivities FitModel::sensitivities(const Numbers& unknowns) const {
  std::vector<std::size_t> firsts = {0};
  std::vector<std::vector<std::string>> algorithms;
  for (const std::vector<Row>& rows : rows_) {
    firsts.push_back(firsts.back() + rows.size());
    algorithms.emplace_back();
    for (const Row& row : rows) algorithms.back().push_back(row.algorithm);
  }
  Sensitivities columns(parameters_.size(), Numbers(firsts.back()));
  Numbers steps;
  std::vector<MachineSpec> probes;
  for (std::size_t parameter = 0; parameter < parameters_.size(); ++parameter) {
    // Towards the slower machine where there is room: of two limits that tie, only tightening one shows.
    const FitParameter& moved = parameters_[parameter];
    double step = moved.kind == ValueKind::seconds ? probing_step : -probing_step;
    if (const double value = std::exp(unknowns[parameter] + step); value > moved.max || value < moved.min) step = -step;
    Numbers probe = unknowns;
    probe[parameter] += step;
    steps.push_back(step);
    probes.push_back(with_parameters(spec_, parameters_, probe));
  }
  parallel_for(parameters_.size() * cases_.size(), [&](std::size_t task) {
    const std::size_t parameter = task / cases_.size();
    const std::size_t index = task % cases_.size();
    if (parameters_[parameter].stepped()) return;
    const double step = steps[parameter];
    const std::vector<Row> rows = rows_of_case(probes[parameter], cases_[index], estimates_, algorithms[index]);
    for (std::size_t point = 0; point < rows.size(); ++point) {
      const double before = rows_[index][point].seconds;
      // A difference and not a logarithm, so that the columns of costs that always come together are exactly parallel.
      if (before > 0) columns[parameter][firsts[index] + point] = (rows[point].seconds / before - 1) / step;
    }
  });
  return columns;
}

}  // namespace ringside
