#include "analysis/history/trend.h"

#include <random>
#include <tuple>

#include "support/support.h"

namespace ringside {
namespace {

constexpr double trend_bar = 0.02;

std::vector<Episode> episodes_in(const LogTimes& times) { return episodes_of(find_trend(times, trend_bar), 0.03); }

TEST(Trend, TellsAStepFromADriftAcrossGaps) {
  const Episode step = episodes_in({0, 0, 0, no_time, 0.2, 0.2}).at(0);
  EXPECT_EQ(std::tuple(step.shift.gradual, step.shift.start), std::tuple(false, 4U));
  const std::vector<Episode> drift = episodes_in({0, no_time, 0, 0, 0.02, 0.04, 0.06, 0.08, 0.1, 0.1, 0.1});
  ASSERT_EQ(drift.size(), 1U);
  EXPECT_EQ(std::tuple(drift[0].shift.gradual, drift[0].shift.start, drift[0].shift.end), std::tuple(true, 4U, 8U));
  EXPECT_NEAR(drift[0].amount, 0.1, 1e-9);
}

TEST(Trend, KeepsTwoStepsApart) {
  const std::vector<Episode> steps = episodes_in({0, 0, 0, 0.1, 0.1, 0.1, 0.1, 0.3, 0.3});
  ASSERT_EQ(steps.size(), 2U);
  EXPECT_NEAR(steps[1].amount, 0.2, 1e-9);
}

TEST(Trend, APartialRecoveryLeavesASlowdown) {
  const Episode left = episodes_in({0, 0, 0, 0.3, 0.3, 0.1, 0.1}).at(0);
  EXPECT_EQ(left.state, Episode::State::slower);
  EXPECT_NEAR(left.amount, 0.1, 1e-9);
  EXPECT_EQ(episodes_in({0, 0, 0, 0.3, 0.3, 0, 0}).at(0).recovered_at, 5U);
}

TEST(Trend, OnlyALastingGainSetsANewStandard) {
  EXPECT_EQ(episodes_in({0, 0, 0, 0, -0.1, -0.1, 0, 0}).back().state, Episode::State::faster);
  EXPECT_EQ(episodes_in({0, 0, 0, 0, -0.1, -0.1, -0.1, 0, 0}).back().state, Episode::State::slower);
}

TEST(Trend, ASpikeDoesNotBreakADrift) {
  const std::vector<Episode> found = episodes_in({0, 0.02, 0.04, 0.06, 0.5, 0.1, 0.12, 0.14, 0.16});
  ASSERT_EQ(found.size(), 2U);
  EXPECT_TRUE(found[0].shift.gradual);
  EXPECT_EQ(found[1].state, Episode::State::recovered);
}

TEST(Trend, ShiftsAreNotTakenForNoise) {
  std::mt19937 random(1);
  std::normal_distribution<double> noise(0, 0.01);
  LogTimes times(60);
  for (std::size_t at = 0; at < times.size(); ++at) times[at] = noise(random) + (at / 15 % 2 == 1 ? 0.3 : 0);
  EXPECT_NEAR(std::sqrt(noise_of(times).value), 0.01, 0.003);
}

}  // namespace
}  // namespace ringside
