#include "analysis/plan/thresholds.h"

#include "formats/machine/load.h"
#include "support/support.h"

namespace ringside {
namespace {

Case case_with_hca(const std::string& list, Threshold threshold = {}) {
  return {.nodes = 2, .ranks_per_node = 8, .environment = {{"NCCL_IB_HCA", list}}, .threshold = std::move(threshold)};
}

TEST(PlanThresholds, CountOneNicForEachEntry) {
  EXPECT_EQ(nics_of_case(case_with_hca("mlx5_0,mlx5_1:1,mlx5_0")), 2);
  EXPECT_EQ(nics_of_case(case_with_hca("=ibp12s0")), 1);
  for (const char* all : {"", "mlx5", "^mlx5_2", "=^mlx5_2", "ibp"})
    EXPECT_EQ(nics_of_case(case_with_hca(all)), std::nullopt);
}

TEST(PlanThresholds, AreImpossibleOnlyAboveTheCeilingOfTheListedNics) {
  const auto codes = [](const std::string& list, double gbs) {
    std::vector<Case> cases = {case_with_hca(list, {gbs})};
    std::vector<std::string> found;
    for (const Finding& one : settle_thresholds(cases, {}, load_machine_spec("dgx-h100")))
      found.push_back(name_of(one.code));
    return found;
  };
  // Each node must send the buffer once: 2 x 50 GB/s, times a bus factor of 30/16.
  EXPECT_THAT(codes("=a1,a2", 187.5), ::testing::IsEmpty());
  EXPECT_THAT(codes("a1,a2", 188), ::testing::ElementsAre("impossible-threshold", "hca-prefix"));
  EXPECT_THAT(codes("", 188), ::testing::IsEmpty());
}

TEST(PlanThresholds, AShareFollowsThePredictionAndNeedsAMachine) {
  const Plan plan{.sizes = Plan::Sizes{1 << 30, 1 << 30}};
  std::vector<Case> cases = {case_with_hca("", {.share = 0.8}), case_with_hca("", {.share = 0.4}),
                             case_with_hca("=a1", {.share = 0.8})};
  cases[1].topology = "other";
  EXPECT_THAT(error_of([&] { settle_thresholds(cases, plan, std::nullopt); }), HasSubstr("needs a machine"));
  settle_thresholds(cases, plan, load_machine_spec("dgx-h100"));
  EXPECT_DOUBLE_EQ(cases[0].threshold.busbw_gbs.value_or(0), 2 * cases[1].threshold.busbw_gbs.value_or(1));
  EXPECT_GT(cases[0].threshold.busbw_gbs, 250);
  EXPECT_LT(cases[2].threshold.busbw_gbs, 0.8 * 50 * 30 / 16);
}

}  // namespace
}  // namespace ringside
