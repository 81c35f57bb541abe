#include "analysis/plan/thresholds.h"

#include "analysis/plan/settings.h"
#include "formats/machine/load.h"
#include "support/support.h"

namespace ringside {
namespace {

const Plan plan_at_8g{.benchmark = Benchmark::nccl_tests, .sizes = Plan::Sizes{8ULL << 30, 8ULL << 30}};

/// 80% of the prediction for allreduce.
double share_with(const Environment& environment, int nodes = 2, const std::string& machine = "dgx-h100",
                  int gpus = 8) {
  std::vector<Case> cases = {
      {.nodes = nodes, .ranks_per_node = gpus, .environment = environment, .threshold = {.share = 0.8}}};
  settle_thresholds(cases, plan_at_8g, load_machine_spec(machine));
  return cases[0].threshold.busbw_gbs.value_or(0);
}

std::vector<std::string> codes_for_threshold(const Environment& environment, double gbs) {
  std::vector<Case> cases = {{.nodes = 2, .ranks_per_node = 8, .environment = environment, .threshold = {gbs}}};
  std::vector<std::string> found;
  for (const Finding& one : settle_thresholds(cases, plan_at_8g, load_machine_spec("dgx-h100")))
    found.push_back(name_of(one.code));
  return found;
}

TEST(PlanThresholds, CountOneNicForEachEntryThatIsOneLink) {
  EXPECT_EQ(nics_named_in({{"NCCL_IB_HCA", "mlx5_0,mlx5_1:1,mlx5_0"}}), 2);
  EXPECT_EQ(nics_named_in({{"NCCL_IB_HCA", "ibp12s0"}, {"NCCL_NET_PLUGIN", "none"}}), 1);
  for (const char* all : {"", "mlx5", "^mlx5_2", "=^mlx5_2", "ibp", "ibp1", "=mlx5_bond_0"})
    EXPECT_EQ(nics_named_in({{"NCCL_IB_HCA", all}}), std::nullopt) << all;
}

TEST(PlanThresholds, AreLoweredByNoListOfDevicesWithoutVerbs) {
  const Environment one_nic = {{"NCCL_IB_HCA", "=mlx5_0"}};
  EXPECT_LT(share_with(one_nic), 0.8 * 50 * 30 / 16);
  for (const auto& other : Environment{
           {"NCCL_IB_DISABLE", "1"}, {"NCCL_NET", "AWS Libfabric"}, {"NCCL_NET_PLUGIN", "ofi"}, {"FI_PROVIDER", "efa"}})
    EXPECT_EQ(share_with(overlaid(one_nic, {other})), share_with({})) << other.first;
  EXPECT_EQ(share_with(one_nic, 2, "gh200-quad", 4), share_with({}, 2, "gh200-quad", 4));
  EXPECT_EQ(nics_in_use(one_nic, {.facts = {{Topic::network, "", "Socket"}}}), std::nullopt);
  EXPECT_EQ(nics_in_use(one_nic, {.facts = {{Topic::network, "", "IB"}}}), 1);
}

TEST(PlanThresholds, AreImpossibleOnlyAboveTheCeilingThatTheVariablesLeave) {
  using ::testing::ElementsAre;
  // Each node must send the buffer once: 2 x 50 GB/s, times a bus factor of 30/16.
  EXPECT_THAT(codes_for_threshold({{"NCCL_IB_HCA", "=a1,a2"}}, 187.5), ElementsAre());
  EXPECT_THAT(codes_for_threshold({{"NCCL_IB_HCA", "a1,a2"}}, 188), ElementsAre("impossible-threshold", "hca-prefix"));
  EXPECT_THAT(codes_for_threshold({{"NCCL_IB_HCA", "=a1,a2"}, {"NCCL_TESTS_SPLIT", "DIV 8"}}, 400), ElementsAre());
  EXPECT_THAT(codes_for_threshold({}, 450), ElementsAre());
  EXPECT_THAT(codes_for_threshold({{"NCCL_ALGO", "Ring"}}, 450), ElementsAre("impossible-threshold"));
  EXPECT_THAT(codes_for_threshold({{"NCCL_TESTS_SPLIT_MASK", "0x7"}}, 60), ElementsAre("impossible-threshold"));
}

TEST(PlanThresholds, AShareFollowsThePredictionWithThePlansVariables) {
  const double usual = share_with({}, 1);
  const double ring = share_with({{"NCCL_ALGO", "Ring"}}, 1);
  EXPECT_LT(ring, 0.85 * usual);
  EXPECT_EQ(share_with({{"NCCL_NVLS_ENABLE", "0"}}, 1), ring);
  EXPECT_EQ(share_with({{"NCCL_ALGO", "^NVLS,NVLSTree"}}, 1), ring);
  EXPECT_EQ(share_with({{"NCCL_ALGO", "tree;allreduce:ring"}}, 1), ring);
  EXPECT_EQ(share_with({{"NCCL_ALGO", "allgather:ring"}}, 1), usual);
  EXPECT_EQ(share_with({{"NCCL_ALGO", "Ring,NVLS"}}, 1), usual);
  EXPECT_LT(share_with({{"NCCL_PROTO", "^Simple,LL128"}}, 1), ring / 2);
  EXPECT_LT(share_with({{"NCCL_MAX_NCHANNELS", "2"}}, 1), ring / 2);
  EXPECT_NEAR(share_with({{"NCCL_TESTS_SPLIT", "DIV 8"}}), usual, 1);
  EXPECT_LT(share_with({{"NCCL_TESTS_SPLIT", "MOD 8"}}), 0.8 * 50);
}

TEST(PlanThresholds, AShareIsRefusedWhereItCannotBePredicted) {
  std::vector<Case> cases = {{.nodes = 2, .threshold = {.share = 0.8}}};
  EXPECT_THAT(error_of([&] { settle_thresholds(cases, plan_at_8g, std::nullopt); }), HasSubstr("needs a machine"));
  for (const auto& variable :
       Environment{{"NCCL_P2P_DISABLE", "1"}, {"NCCL_NET_GDR_LEVEL", "LOC"}, {"NCCL_TESTS_SPLIT", "MOD 3"}})
    EXPECT_THAT(error_of([&] { share_with({variable}); }), HasSubstr(variable.first));
  EXPECT_THAT(error_of([] { share_with({{"NCCL_MNNVL_ENABLE", "0"}}, 2, "gb200-nvl72", 4); }), HasSubstr("MNNVL"));
}

TEST(NcclLists, LeaveOneChoiceOrSeveral) {
  using ::testing::ElementsAre;
  for (const char* list : {"Tree", "allreduce:tree", "ring;allreduce:tree", "ring; AllReduce : Tree;broadcast:ring"})
    EXPECT_THAT(allowed_algorithms(list), ElementsAre("tree")) << list;
  EXPECT_THAT(allowed_protocols("LL;allgather:^LL", Collective::allgather), ElementsAre("LL128", "Simple"));
  EXPECT_THAT(allowed_protocols("LL;allgather:^LL", Collective::reduce), ElementsAre("LL"));
}

}  // namespace
}  // namespace ringside
