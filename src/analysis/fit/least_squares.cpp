#include "analysis/fit/least_squares.h"

#include <Eigen/Cholesky>
#include <Eigen/Core>

#include <algorithm>
#include <cmath>

#include "analysis/statistics.h"

// Eigen's own Levenberg-Marquardt has no bounds, and a datasheet's efficiency of 1 starts on one.

namespace ringside {
namespace {

constexpr double least_scatter = 0.01;
constexpr double cauchy_width = 2.385;  // in standard deviations: 95% as efficient as least squares on normal noise
constexpr double longest_step = 1.5;    // a factor of 4.5
constexpr double least_gain = 2e-3;     // of the cost, for a step to be worth another
constexpr int most_retries = 6;

/// The start counts as one more measurement of each unknown, good to half of the unknown's range.
double prior_stiffness(const LeastSquares& problem, std::size_t unknown, double scatter) {
  const double width = std::max(0.1, (problem.most[unknown] - problem.least[unknown]) / 2);
  return scatter * scatter / (width * width);
}

Eigen::MatrixXd products_of(const Sensitivities& columns, const Numbers& weights) {
  const auto size = static_cast<Eigen::Index>(columns.size());
  Eigen::MatrixXd products(size, size);
  for (Eigen::Index a = 0; a < size; ++a) {
    for (Eigen::Index b = 0; b <= a; ++b) {
      double sum = 0;
      for (std::size_t point = 0; point < weights.size(); ++point)
        sum += weights[point] * columns[a][point] * columns[b][point];
      products(a, b) = products(b, a) = sum;
    }
  }
  return products;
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
  Eigen::MatrixXd curvature = products_of(now.sensitivities, weights);
  const Eigen::Index size = curvature.rows();
  Eigen::VectorXd downhill(size);
  for (Eigen::Index index = 0; index < size; ++index) {
    const double stiffness = prior_stiffness(problem, index, scatter);
    downhill(index) = stiffness * (problem.start[index] - now.unknowns[index]);
    for (std::size_t point = 0; point < weights.size(); ++point) {
      downhill(index) -= weights[point] * now.sensitivities[index][point] * now.residuals[point];
    }
    curvature(index, index) += stiffness + damping;
  }
  Numbers next = now.unknowns;
  for (Eigen::Index round = 0; round <= size; ++round) {
    const Eigen::VectorXd step = curvature.ldlt().solve(downhill);
    Eigen::Index worst = -1;
    double worst_excess = 1e-9;
    for (Eigen::Index index = 0; index < size; ++index) {
      next[index] = std::clamp(now.unknowns[index] + std::clamp(step(index), -longest_step, longest_step),
                               problem.least[index], problem.most[index]);
      const double excess = std::abs(now.unknowns[index] + step(index) - next[index]);
      if (excess > worst_excess) {
        worst = index;
        worst_excess = excess;
      }
    }
    if (worst < 0) break;
    const double pinned = next[worst] - now.unknowns[worst];
    for (Eigen::Index index = 0; index < size; ++index) {
      downhill(index) -= curvature(index, worst) * pinned;
      curvature(index, worst) = curvature(worst, index) = 0;
    }
    curvature(worst, worst) = 1;
    downhill(worst) = pinned;
  }
  return next;
}

double typical_residual(const Numbers& residuals) {
  constexpr double deviations_per_median = 1.4826;  // of normal noise
  Numbers sizes;
  for (const double residual : residuals) sizes.push_back(std::abs(residual));
  return std::max(least_scatter, deviations_per_median * median(sizes));
}

double robust_weight(double residual, double scatter) {
  return 1 / (1 + std::pow(residual / (cauchy_width * scatter), 2));
}

Solution minimise(const LeastSquares& problem, const Numbers& from, int most_steps) {
  Solution now{from, problem.residuals(from)};
  double damping = 0.01;
  for (int step = 0; step < most_steps; ++step) {
    if (problem.progress) problem.progress(static_cast<double>(step) / most_steps);
    now.sensitivities = problem.sensitivities(now.unknowns);
    const double scatter = typical_residual(now.residuals);
    const double cost = cost_with_prior(problem, now.unknowns, now.residuals, scatter);
    double gain = 0;
    for (int retry = 0; retry < most_retries && gain <= 0; ++retry) {
      Numbers unknowns = damped_step(problem, now, scatter, damping);
      Numbers residuals = problem.residuals(unknowns);
      gain = cost - cost_with_prior(problem, unknowns, residuals, scatter);
      damping = gain > 0 ? damping / 4 : std::max(damping, 0.005) * 6;
      if (gain > 0) now = {std::move(unknowns), std::move(residuals), std::move(now.sensitivities)};
    }
    if (gain <= least_gain * cost) break;
  }
  return now;
}

std::vector<Numbers> covariance_of(const Sensitivities& weighted, double prior) {
  Eigen::MatrixXd curvature = products_of(weighted, Numbers(weighted.front().size(), 1));
  const Eigen::Index size = curvature.rows();
  for (Eigen::Index index = 0; index < size; ++index) curvature(index, index) += 1 / (prior * prior);
  const Eigen::LDLT<Eigen::MatrixXd> factors(curvature);
  std::vector<Numbers> covariance;
  for (Eigen::Index index = 0; index < size; ++index) {
    Eigen::VectorXd unit = Eigen::VectorXd::Zero(size);
    unit(index) = 1;
    const Eigen::VectorXd row = factors.solve(unit);
    covariance.emplace_back(row.data(), row.data() + size);
  }
  return covariance;
}

}  // namespace ringside
