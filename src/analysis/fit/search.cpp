// A time is set by whichever limit is tightest, so the cost has plateaus, where a limit doesn't bind yet, and jumps, at
// thresholds. Descent can't see across either, and so it takes turns with trials of far-off values.

#include "analysis/fit/search.h"

#include <algorithm>
#include <cmath>

namespace ringside {
namespace {

constexpr int max_descent_steps = 20;
constexpr int max_refining_steps = 6;
constexpr int max_descents = 3;
constexpr double worthwhile_jump = 0.97;  // of the cost
constexpr double jump_damping = 0.05;

LeastSquares fit_problem(const std::vector<FitParameter>& parameters, FitModel& model) {
  LeastSquares problem;
  for (const FitParameter& parameter : parameters) {
    problem.start.push_back(std::log(parameter.start));
    problem.min.push_back(std::log(parameter.min));
    problem.max.push_back(std::log(parameter.max));
  }
  problem.residuals = [&model](const Numbers& at) { return model.residuals(at); };
  problem.sensitivities = [&model](const Numbers& at) { return model.sensitivities(at); };
  return problem;
}

/// A threshold's powers of two; for a constant on a plateau, some values towards the slow end of its range.
Numbers far_values(const FitParameter& parameter, double now, const Numbers& sensitivities) {
  Numbers values;
  if (parameter.stepped()) {
    for (int power = static_cast<int>(std::ceil(std::log2(parameter.min))); std::exp2(power) <= parameter.max;
         ++power) {
      values.push_back(power * std::log(2));
    }
  } else if (std::all_of(sensitivities.begin(), sensitivities.end(), [](double one) { return std::abs(one) < 1e-4; })) {
    const double slowest = std::log(parameter.kind == ValueKind::seconds ? parameter.max : parameter.min);
    for (const double part : {1.0, 0.6, 0.35, 0.15}) values.push_back(now + part * (slowest - now));
  }
  return values;
}

/// Tries each parameter's far values, letting the others take one step to suit. True if that has led anywhere better.
bool jump_to_better(const std::vector<FitParameter>& parameters, LeastSquares& problem, Search& search) {
  Solution& best = search.solution;
  const double scatter = typical_residual(best.residuals);
  bool jumped = false;
  for (std::size_t index = 0; index < parameters.size(); ++index) {
    const Solution before = best;
    double min_cost = worthwhile_jump * cost_with_prior(problem, best.unknowns, best.residuals, scatter);
    for (const double value : far_values(parameters[index], before.unknowns[index], before.sensitivities[index])) {
      Solution trial = before;
      trial.unknowns[index] = value;
      trial.residuals = problem.residuals(trial.unknowns);
      if (trial.residuals == before.residuals) {
        if (parameters[index].stepped()) continue;
        break;  // nearer values change nothing either
      }
      search.has_effect[index] = true;
      trial.unknowns = damped_step(problem, trial, scatter, jump_damping);
      trial.unknowns[index] = value;
      trial.residuals = problem.residuals(trial.unknowns);
      const double cost = cost_with_prior(problem, trial.unknowns, trial.residuals, scatter);
      if (cost >= min_cost) continue;
      min_cost = cost;
      best = std::move(trial);
      jumped = true;
    }
    // Descent would otherwise draw a threshold back towards its start.
    if (parameters[index].stepped()) problem.start[index] = best.unknowns[index];
  }
  return jumped;
}

}  // namespace

Search search_constants(const MachineSpec& spec, const std::vector<FitParameter>& parameters, const FitCases& cases,
                        const Estimates& estimates, const std::function<void(double)>& progress) {
  FitModel model(spec, parameters, cases, &estimates);
  LeastSquares problem = fit_problem(parameters, model);
  Search search{{problem.start}, std::vector<bool>(parameters.size())};
  for (int descent = 1;; ++descent) {
    // Each descent has half of what is left of the bar, since it may be the last.
    if (progress) problem.progress = [&, descent](double done) { progress(1 - std::ldexp(2 - done, -descent)); };
    search.solution = minimise(problem, search.solution.unknowns, max_descent_steps);
    if (descent == max_descents || !jump_to_better(parameters, problem, search)) return search;
  }
}

Solution refine_constants(const MachineSpec& spec, const std::vector<FitParameter>& parameters, const FitCases& cases,
                          const Estimates& estimates, const Numbers& unknowns, const OnProgress& progress) {
  FitModel model(spec, parameters, cases, &estimates);
  LeastSquares problem = fit_problem(parameters, model);
  for (std::size_t index = 0; index < parameters.size(); ++index) {
    if (parameters[index].stepped()) problem.start[index] = unknowns[index];
  }
  problem.progress = progress;
  return minimise(problem, unknowns, max_refining_steps);
}

}  // namespace ringside
