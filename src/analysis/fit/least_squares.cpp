// Levenberg-Marquardt within bounds, on Eigen's matrices. Each step weights the residuals by Cauchy's loss, solves the
// damped normal equations, and is kept if it lowers the cost. Eigen's own solver has no bounds, and a datasheet's
// efficiency of 1 starts on one. Debian's Ceres would link SuiteSparse, parts of which are under the GPL, into the
// static program.

#include "analysis/fit/least_squares.h"

#include <Eigen/Cholesky>
#include <Eigen/Core>

#include <algorithm>
#include <cmath>

#include "analysis/statistics.h"

namespace ringside {
namespace {

constexpr double min_scatter = 0.01;
constexpr double cauchy_width = 2.385;  // in standard deviations: 95% as efficient as least squares on normal noise
constexpr double max_step = 1.5;        // a factor of 4.5
constexpr double min_gain = 2e-3;       // of the cost, for a step to be worth another
constexpr int max_retries = 6;

/// The start counts as one more measurement of each unknown, good to half of the unknown's range.
double prior_stiffness(const LeastSquares& problem, std::size_t unknown, double scatter) {
  const double width = std::max(0.1, (problem.max[unknown] - problem.min[unknown]) / 2);
  return scatter * scatter / (width * width);
}

Eigen::Map<const Eigen::VectorXd> vector_of(const Numbers& numbers) { return {numbers.data(), std::ssize(numbers)}; }

Eigen::MatrixXd jacobian_of(const Sensitivities& columns) {
  Eigen::MatrixXd jacobian(std::ssize(columns.front()), std::ssize(columns));
  for (Eigen::Index index = 0; index < jacobian.cols(); ++index) jacobian.col(index) = vector_of(columns[index]);
  return jacobian;
}

}  // namespace

double cost_with_prior(const LeastSquares& problem, const Numbers& unknowns, const Numbers& residuals, double scatter) {
  double cost = 0;
  for (const double residual : residuals) {
    cost -= std::pow(cauchy_width * scatter, 2) * std::log(robust_weight(residual, scatter));
  }
  for (std::size_t index = 0; index < unknowns.size(); ++index) {
    cost += prior_stiffness(problem, index, scatter) * std::pow(unknowns[index] - problem.start[index], 2);
  }
  return cost;
}

// An unknown that would leave its bounds stops there, and the others are found again.
Numbers damped_step(const LeastSquares& problem, const Solution& now, double scatter, double damping) {
  Numbers weights;
  for (const double residual : now.residuals) weights.push_back(robust_weight(residual, scatter));
  const Eigen::MatrixXd jacobian = jacobian_of(now.sensitivities);
  const Eigen::MatrixXd weighted = jacobian.transpose() * vector_of(weights).asDiagonal();
  Eigen::MatrixXd hessian = weighted.lazyProduct(jacobian);
  Eigen::VectorXd descent = -weighted.lazyProduct(vector_of(now.residuals));
  const Eigen::Index size = hessian.rows();
  for (Eigen::Index index = 0; index < size; ++index) {
    const double stiffness = prior_stiffness(problem, index, scatter);
    descent(index) += stiffness * (problem.start[index] - now.unknowns[index]);
    hessian(index, index) += stiffness + damping;
  }
  Numbers next = now.unknowns;
  for (Eigen::Index round = 0; round <= size; ++round) {
    const Eigen::VectorXd step = hessian.ldlt().solve(descent);
    Eigen::Index worst = -1;
    double worst_excess = 1e-9;
    for (Eigen::Index index = 0; index < size; ++index) {
      next[index] = std::clamp(now.unknowns[index] + std::clamp(step(index), -max_step, max_step), problem.min[index],
                               problem.max[index]);
      const double excess = std::abs(now.unknowns[index] + step(index) - next[index]);
      if (excess > worst_excess) {
        worst = index;
        worst_excess = excess;
      }
    }
    if (worst < 0) break;
    const double pinned = next[worst] - now.unknowns[worst];
    descent -= hessian.col(worst) * pinned;
    hessian.row(worst).setZero();
    hessian.col(worst).setZero();
    hessian(worst, worst) = 1;
    descent(worst) = pinned;
  }
  return next;
}

double typical_residual(const Numbers& residuals) {
  constexpr double deviations_per_median = 1.4826;  // of normal noise
  Numbers sizes;
  for (const double residual : residuals) sizes.push_back(std::abs(residual));
  return std::max(min_scatter, deviations_per_median * median(sizes));
}

double robust_weight(double residual, double scatter) {
  return 1 / (1 + std::pow(residual / (cauchy_width * scatter), 2));
}

Solution minimise(const LeastSquares& problem, const Numbers& from, int max_steps) {
  Solution now{from, problem.residuals(from)};
  double damping = 0.01;
  for (int step = 0; step < max_steps; ++step) {
    if (problem.progress) problem.progress(static_cast<double>(step) / max_steps);
    now.sensitivities = problem.sensitivities(now.unknowns);
    const double scatter = typical_residual(now.residuals);
    const double cost = cost_with_prior(problem, now.unknowns, now.residuals, scatter);
    double gain = 0;
    for (int retry = 0; retry < max_retries && gain <= 0; ++retry) {
      Numbers unknowns = damped_step(problem, now, scatter, damping);
      Numbers residuals = problem.residuals(unknowns);
      gain = cost - cost_with_prior(problem, unknowns, residuals, scatter);
      damping = gain > 0 ? damping / 4 : std::max(damping, 0.005) * 6;
      if (gain > 0) now = {std::move(unknowns), std::move(residuals), std::move(now.sensitivities)};
    }
    if (gain <= min_gain * cost) break;
  }
  return now;
}

std::vector<Numbers> covariance_of(const Sensitivities& weighted, double prior) {
  const Eigen::MatrixXd jacobian = jacobian_of(weighted);
  Eigen::MatrixXd hessian = jacobian.transpose().lazyProduct(jacobian);
  hessian.diagonal().array() += 1 / (prior * prior);
  const Eigen::Index size = hessian.rows();
  const Eigen::LDLT<Eigen::MatrixXd> factors(hessian);
  std::vector<Numbers> covariance;
  for (Eigen::Index index = 0; index < size; ++index) {
    const Eigen::VectorXd unit = Eigen::VectorXd::Unit(size, index);
    const Eigen::VectorXd row = factors.solve(unit);
    covariance.emplace_back(row.data(), row.data() + size);
  }
  return covariance;
}

}  // namespace ringside
