// Small cases, for the sanitizers' sake. tests/system/test_fit.py and test_accuracy.py have the rest.
#include <nlohmann/json.hpp>

#include "support/support.h"

namespace ringside {
namespace {

TEST(FitCommand, FindsAConstantAndSavesAMachineThatLoads) {
  const Scratch scratch;
  const std::vector<std::string> machine = {"--machine", "v100-quad", "--sizes", "64K:1G:4", "--format", "csv"};
  std::vector<std::string> words = {"predict", "allreduce", "--set", "nvlink_efficiency=0.6"};
  words.insert(words.end(), machine.begin(), machine.end());
  const Ended ended =
      run_ringside({"fit", "-", "--machine", "v100-quad", "--hold", "all", "--free", "nvlink_efficiency", "--free",
                    "p2p_overhead", "--save", "m.yaml", "--format", "json"},
                   scratch.path(), run_ringside(words).out);
  ASSERT_EQ(ended.status, 0) << ended.err;
  const nlohmann::json constants = nlohmann::json::parse(ended.out).at("constants");
  ASSERT_EQ(constants.size(), 2U);
  for (const nlohmann::json& constant : constants) {
    const bool matters = constant["key"] == "nccl.nvlink_efficiency";
    EXPECT_EQ(constant["determined"], matters);
    EXPECT_NEAR(constant["value"], matters ? 0.6 : constant["start"].get<double>(), matters ? 0.006 : 1e-7);
  }
  EXPECT_THAT(run_ringside({"machines", "m.yaml"}, scratch.path()).out, HasSubstr("standard input"));
}

}  // namespace
}  // namespace ringside
