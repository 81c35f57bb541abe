#pragma once

#include <functional>
#include <vector>

namespace ringside {

using Numbers = std::vector<double>;
/// One column for each unknown, of one entry for each residual.
using Sensitivities = std::vector<Numbers>;

/// Residuals are logarithms of ratios, and so are the unknowns' differences.
struct LeastSquares {
  Numbers start;  // unknowns that the residuals say little about stay near it
  Numbers min;
  Numbers max;
  std::function<Numbers(const Numbers& unknowns)> residuals;
  /// Called only at the unknowns that `residuals` was last given.
  std::function<Sensitivities(const Numbers& unknowns)> sensitivities;
  std::function<void(double fraction_done)> progress;
};

struct Solution {
  Numbers unknowns;
  Numbers residuals;
  Sensitivities sensitivities;  // at the last point but one, at worst
};

/// Levenberg-Marquardt steps within the bounds, from `from`. The loss is Cauchy's, on a scale that shrinks with the
/// typical residual, so that a point far beyond the others hardly counts.
Solution minimise(const LeastSquares& problem, const Numbers& from, int max_steps);

/// Where one more step would lead, by the sensitivities that `now` has, for residuals of that scatter.
Numbers damped_step(const LeastSquares& problem, const Solution& now, double scatter, double damping);
/// What minimise() lowers.
double cost_with_prior(const LeastSquares& problem, const Numbers& unknowns, const Numbers& residuals, double scatter);

/// The scatter of the residuals, ignoring outliers.
double typical_residual(const Numbers& residuals);
/// From 1 for a point that fits, to 0 for an outlier.
double robust_weight(double residual, double scatter);

/// The unknowns' covariance, row by row, given the sensitivities divided by each residual's standard deviation. Before
/// the data, each unknown has a standard deviation of `prior`.
std::vector<Numbers> covariance_of(const Sensitivities& weighted, double prior);

}  // namespace ringside
