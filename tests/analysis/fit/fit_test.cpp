#include "analysis/fit/fit.h"

#include "../small_machine.h"
#include "analysis/fit/hold_out.h"
#include "analysis/simulated_run.h"
#include "core/code.h"
#include "support/support.h"

namespace ringside {
namespace {

class FitMachine : public testing::Test {
 protected:
  ringside::Run measured(std::vector<Override> truth, int nodes = 4) const {
    truth.push_back({"nodes", std::to_string(nodes)});
    return simulated_run(file, truth, "64:16M:4");
  }
  Fit fit(const std::vector<ringside::Run>& runs, const std::vector<std::string>& free,
          const std::vector<ringside::Run>& test_runs = {}) const {
    return fit_machine(load_machine_spec(file), runs, {.parameters = {free, {"all"}}, .test_runs = test_runs});
  }

  const Scratch scratch;
  const std::string file = scratch.write("m.yaml", small_machine_yaml);
  const std::vector<Override> slower = {{"fabric.latency", "3us"}, {"fabric.efficiency", "0.6"}};
  const std::vector<std::string> link_keys = {"fabric.latency", "fabric.efficiency"};
};

TEST_F(FitMachine, RecoversTheConstantsAndPredictsAScaleThatItHasNotSeen) {
  const Fit result = fit({measured(slower)}, link_keys, {measured(slower, 6)});
  ASSERT_EQ(result.constants.size(), 2);
  EXPECT_NEAR(result.constants[0].value, 3e-6, 0.03e-6);
  EXPECT_NEAR(result.constants[1].value, 0.6, 0.006);
  EXPECT_THAT(result.findings, testing::IsEmpty());
  for (const FittedPoint& point : result.points) EXPECT_EQ(point.left_out, point.nodes == 6);
  EXPECT_LT(fit_errors(result, true, &FittedPoint::fitted_seconds).value_or(FitErrors{.worst = 1}).worst, 0.01);
  EXPECT_GT(fit_errors(result, true, &FittedPoint::unfitted_seconds).value_or(FitErrors{}).median, 0.3);
  EXPECT_THAT(result.machine.find("levels.fabric.latency")->source, HasSubstr("10 points of simulated.log"));
}

TEST_F(FitMachine, TestRunsDontMoveTheConstants) {
  const Fit result = fit({measured(slower)}, link_keys, {measured({{"fabric.latency", "20us"}}, 6)});
  EXPECT_NEAR(result.constants.at(0).value, 3e-6, 0.03e-6);
}

TEST_F(FitMachine, NamesAnOutlierByItsLineAndIgnoresIt) {
  ringside::Run run = measured(slower);
  run.rows.at(1).seconds *= 5;
  const Fit result = fit({run}, link_keys);
  EXPECT_NEAR(result.constants.at(0).value, 3e-6, 0.03e-6);
  const Finding* outliers = find_code(result.findings, Code::outliers);
  ASSERT_NE(outliers, nullptr);
  ASSERT_EQ(outliers->evidence.size(), 1);
  EXPECT_EQ(to_string(outliers->evidence[0]), "simulated.log:2");
}

TEST_F(FitMachine, SaysWhenARangeIsTooNarrow) {
  const Fit result = fit({measured({{"fabric.latency", "3us"}})}, {"fabric.latency=0.5us:2us"});
  EXPECT_NEAR(result.constants.at(0).value, 2e-6, 1e-12);
  EXPECT_NE(find_code(result.findings, Code::at_bound), nullptr);
}

TEST_F(FitMachine, SaysWhenTheFreeConstantsCannotExplainTheTimes) {
  const Fit result = fit({measured({{"fabric.latency", "50us"}})}, {"fabric.efficiency"});
  EXPECT_NE(find_code(result.findings, Code::poor_fit), nullptr);
}

TEST_F(FitMachine, ConstantsWithTheSameEffectAreUndetermined) {
  const Fit result = fit({measured(slower)}, {"fabric.latency", "fabric.efficiency=0.1:1", "fabric.bandwidth"});
  EXPECT_TRUE(result.constants.at(0).determined());
  EXPECT_EQ(result.constants.at(1).status, FittedConstant::Status::confounded);
  EXPECT_THAT(result.constants.at(1).confounded_with, testing::ElementsAre("levels.fabric.bandwidth"));
  EXPECT_NE(find_code(result.findings, Code::undetermined), nullptr);
}

TEST_F(FitMachine, RefusesWhatCannotBeFitted) {
  const ringside::Run run = measured({});
  EXPECT_THAT(error_of([&] { fit({run}, {}); }), HasSubstr("every constant is held"));
  EXPECT_THAT(error_of([&] { fit({run}, {"fabric.nics"}); }), HasSubstr("can't be fitted"));
  EXPECT_THAT(error_of([&] { fit({run}, {"fabric.latency=2us:1us"}); }), HasSubstr("the lower end first"));
  EXPECT_THAT(error_of([&] { fit({run}, link_keys, {run}); }), HasSubstr("every row is a test row"));
}

TEST(FitNccl, TellsTheLoggingOfEveryCallFromLatency) {
  const auto fit_to = [](const Override& truth) {
    std::vector<ringside::Run> runs;
    for (const char* gpus : {"2", "4"}) {
      const Machine machine = load_machine("hgx-a100-quad", {truth, {"ranks_per_node", gpus}});
      runs.push_back(
          predict(machine, {.collective = Collective::alltoall, .sizes = {256, 4096, 65536}, .explain = false})
              .runs.at(0));
    }
    MachineSpec spec = load_machine_spec("hgx-a100-quad");
    for (Setting& setting : spec.settings) {
      if (setting.path != "nccl.p2p_overhead") setting.least = setting.most = "";
    }
    return fit_machine(spec, runs);
  };
  const Fit logged = fit_to({"log_line_time", "3us"});
  EXPECT_NE(find_code(logged.findings, Code::calls_logged), nullptr);
  EXPECT_NEAR(logged.constants.back().value, 3e-6, 0.1e-6);
  EXPECT_EQ(find_code(fit_to({"p2p_overhead", "40us"}).findings, Code::calls_logged), nullptr);
}

TEST(HoldOut, TakesAFifthOfTheInnerSizes) {
  FitCases cases(1);
  for (std::uint64_t bytes = 0; bytes < 12; ++bytes) cases[0].points.push_back({bytes, 1});
  const FitCases left_out = leave_some_out(cases);
  EXPECT_EQ(std::pair(point_count(cases), point_count(left_out)), std::pair(std::size_t{10}, std::size_t{2}));
  EXPECT_EQ(cases[0].points.front().bytes, 0);
  EXPECT_EQ(cases[0].points.back().bytes, 11);
}

}  // namespace
}  // namespace ringside
