// Real dumps and traces.

#include "analysis/training/job_graph.h"
#include "core/text.h"
#include "job_files.h"

namespace ringside {
namespace {

using ::testing::ElementsAre;

Check check_training(const std::string& folder) { return check_paths({data_path("training/" + folder)}); }

std::vector<std::vector<std::string>> rows_of_table(const std::string& file) {
  std::vector<std::vector<std::string>> rows;
  const std::string table = contents_of(data_path("training/" + file));
  for (const std::string_view line : split(trim(table), '\n')) {
    const std::vector<std::string_view> cells = split(line, ',');
    rows.emplace_back(cells.begin(), cells.end());
  }
  return {rows.begin() + 1, rows.end()};
}

TEST(RealJobs, DumpsNameExactlyTheSeededRanks) {
  SKIP_WITHOUT_REFERENCE_DATA();
  EXPECT_THAT(culprits_of(check_training("flight-recorder/gpu-error")), ElementsAre(12, 14));
  EXPECT_THAT(culprits_of(check_training("flight-recorder/lock-gil")), ElementsAre(9, 14));
  EXPECT_THAT(culprits_of(check_training("gloo/dumps-stall")), ElementsAre(2));
  EXPECT_THAT(culprits_of(check_training("gloo/dumps-skip")), ElementsAre(1));
  EXPECT_EQ(check_training("gloo/dumps-healthy").verdict, Verdict::pass);
}

TEST(RealJobs, CollectivesAreSplitAndStepsReplayed) {
  SKIP_WITHOUT_REFERENCE_DATA();
  const Check dlrm = check_training("kineto/dlrm-v100-8");
  EXPECT_LT(dlrm.verdict, Verdict::fail);
  for (const std::vector<std::string>& row : rows_of_table("kineto/dlrm-v100-8-collectives.csv")) {
    const JobProfile::Call& call = dlrm.job->calls.at(std::stoi(row[0]));
    EXPECT_EQ(call.last_rank, std::stoi(row[3]));
    EXPECT_NEAR(1e6 * call.wait_seconds.value_or(0), std::stod(row[4]), 1);
    EXPECT_NEAR(1e6 * call.transfer_seconds.value_or(0), std::stod(row[6]), 1);
  }
  const Check gloo = check_training("gloo/traces-slow-input");
  EXPECT_THAT(culprits_of(gloo), ElementsAre(1));
  EXPECT_THAT(said_as(gloo, "straggler"), HasSubstr("load_batch"));
  for (const Check* check : {&dlrm, &gloo})
    EXPECT_NEAR(check->job->replayed_step_seconds.value_or(0) / mean_of(check->job->step_seconds), 1, 0.03);
}

}  // namespace
}  // namespace ringside
