#include "analysis/fit/least_squares.h"

#include <cmath>
#include <random>

#include "support/support.h"

namespace ringside {
namespace {

/// Fits y = a + b x to `ys`, at x = 0, 1, 2...
LeastSquares line_through(const Numbers& ys) {
  LeastSquares problem{.start = {0, 0}, .min = {-10, -10}, .max = {10, 10}};
  problem.residuals = [ys](const Numbers& at) {
    Numbers residuals;
    for (const double y : ys) residuals.push_back(at[0] + at[1] * static_cast<double>(residuals.size()) - y);
    return residuals;
  };
  problem.sensitivities = [count = ys.size()](const Numbers&) {
    Sensitivities columns = {Numbers(count, 1), Numbers(count)};
    for (std::size_t x = 0; x < count; ++x) columns[1][x] = static_cast<double>(x);
    return columns;
  };
  return problem;
}

Numbers solved(const LeastSquares& problem) { return minimise(problem, problem.start, 40).unknowns; }

TEST(LeastSquares, FindsRandomLines) {
  std::mt19937 random(1);
  std::uniform_real_distribution<double> values(-3, 3);
  for (int trial = 0; trial < 20; ++trial) {
    const double a = values(random);
    const double b = values(random);
    EXPECT_THAT(solved(line_through({a, a + b, a + 2 * b, a + 3 * b, a + 4 * b})),
                testing::Pointwise(testing::DoubleNear(1e-3), {a, b}));
  }
}

TEST(LeastSquares, AnOutlierHardlyCounts) {
  // Plain least squares would give a slope of 0.83.
  EXPECT_THAT(solved(line_through({1, 1.5, 2, 2.5, 3, 3.5, 4, 4.5, 10})),
              testing::Pointwise(testing::DoubleNear(0.01), {1.0, 0.5}));
}

TEST(LeastSquares, AnUnknownStopsAtItsBoundAndTheOtherMakesUpForIt) {
  LeastSquares problem = line_through({0, 1, 2, 3, 4});
  problem.max[1] = 0.9;
  const Numbers found = solved(problem);
  EXPECT_DOUBLE_EQ(found[1], 0.9);
  EXPECT_NEAR(found[0], 0.2, 0.01);
}

TEST(LeastSquares, AnUnknownWithoutEffectStaysAtItsStart) {
  LeastSquares problem = line_through({2});
  problem.start[1] = 7;
  EXPECT_THAT(solved(problem), testing::Pointwise(testing::DoubleNear(0.01), {2.0, 7.0}));
}

TEST(LeastSquares, TheCovarianceIsTheInverseOfTheNormalMatrix) {
  // With the prior, the matrix is {{4, 3}, {3, 6}}.
  const std::vector<Numbers> covariance = covariance_of({{1, 1, 1}, {0, 1, 2}}, 1);
  EXPECT_THAT(covariance.at(0), testing::Pointwise(testing::DoubleNear(1e-12), {6.0 / 15, -3.0 / 15}));
  EXPECT_THAT(covariance.at(1), testing::Pointwise(testing::DoubleNear(1e-12), {-3.0 / 15, 4.0 / 15}));
}

}  // namespace
}  // namespace ringside
