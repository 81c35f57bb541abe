#include "analysis/check.h"
#include "support/support.h"

namespace ringside {
namespace {

class FasterWays : public testing::Test {
 protected:
  /// An allgather of 1 KiB, 2 KiB and so on.
  ringside::Run& add(const std::string& group, const std::string& label, const std::string& way,
                     const std::vector<double>& microseconds) {
    const int ranks = group == "world" ? 24 : 4;
    ringside::Run run{.tool = "ringside-bench",
                      .collective = Collective::allgather,
                      .ranks = ranks,
                      .group = group,
                      .labels = {{label, way}},
                      .facts = {{Topic::library_version, "", library}}};
    for (const double time : microseconds) {
      const std::uint64_t bytes = std::uint64_t{1024} << run.rows.size();
      run.rows.push_back(make_row(Collective::allgather, ranks, bytes / ranks * ranks, time / 1e6));
    }
    return logs.runs.emplace_back(std::move(run));
  }
  std::vector<Finding> findings(const std::string& code) const {
    std::vector<Finding> found = check(logs).findings;
    std::erase_if(found, [&](const Finding& finding) { return name_of(finding.code) != code; });
    return found;
  }

  Logs logs;
  std::string library = "Open MPI v4.1.4";
};

TEST_F(FasterWays, ASlowGroupIsSentToItsFastestWay) {
  add("world", "algorithm", "default", {10, 20, 40, 80});
  add("row", "algorithm", "default", {5, 10, 20, 40});
  add("column", "algorithm", "default", {10, 40, 360, 160});
  std::vector<Finding> slow = findings("slow-subcommunicator");
  ASSERT_EQ(slow.size(), 1);
  EXPECT_EQ(slow[0].message,
            "allgather on 4 ranks, group column is slower than the same bytes on the world's 24 ranks from 2 KiB to "
            "8 KiB. At 4 KiB it takes 360 us against 40 us, or 9.0 times as long.");
  EXPECT_THAT(slow[0].next_step, HasSubstr("--algorithm all --emulate"));
  EXPECT_EQ(check(logs).verdict, Verdict::unjudged);

  add("column", "algorithm", "ring", {10, 30, 200, 120});
  add("column", "emulation", "via-world", {30, 30, 50, 90});
  EXPECT_THAT(findings("slow-subcommunicator").at(0).next_step, HasSubstr("MPI_Allgather on the world"));
  EXPECT_THAT(findings("slower-than-emulation").at(0).message, HasSubstr("its emulation via-world from 2 KiB to 8"));
}

TEST_F(FasterWays, TheAdviceIsInTheLibrarysOwnWords) {
  for (const auto& [name, advice] : {std::pair{"Open MPI v5.0.1", "--mca coll_tuned_allgather_algorithm ring"},
                                     std::pair{"MPICH 4.0.2", "MPIR_CVAR_ALLGATHER_INTRA_ALGORITHM=ring"}}) {
    logs = {};
    library = name;
    add("world", "algorithm", "default", {10, 20, 40, 80});
    add("world", "algorithm", "bruck", {7, 15, 50, 100});
    add("world", "algorithm", "ring", {20, 20, 20, 40});
    EXPECT_THAT(findings("default-beaten").at(0).next_step, HasSubstr(advice));
  }
}

TEST_F(FasterWays, NoiseBeatsNothing) {
  add("world", "algorithm", "default", {10, 20, 40, 80}).rows[1].algorithm = "bruck";
  add("world", "algorithm", "ring", {9, 17, 34, 70});
  add("world", "algorithm", "linear", {10, 5, 40, 20});
  add("world", "algorithm", "bruck", {5, 10, 20, 80}).rows[1].algorithm = "bruck";
  EXPECT_THAT(findings("default-beaten"), testing::IsEmpty());
}

TEST_F(FasterWays, TheBestSampleCounts) {
  add("world", "algorithm", "ring", {10, 20});
  ringside::Run& usual = add("world", "algorithm", "default", {50, 90});
  EXPECT_THAT(findings("default-beaten").at(0).next_step, HasSubstr("timed once"));
  for (const Row& row : std::vector(usual.rows)) usual.rows.push_back(row);
  EXPECT_THAT(findings("default-beaten").at(0).next_step, testing::Not(HasSubstr("timed once")));
  usual.rows.insert(usual.rows.end(), logs.runs[0].rows.begin(), logs.runs[0].rows.end());
  EXPECT_THAT(findings("default-beaten"), testing::IsEmpty());
}

TEST_F(FasterWays, OnlyValidRunsOfTheSameJobCompete) {
  add("row", "algorithm", "default", {10, 20});
  add("row", "algorithm", "ring", {1, 2}).status = RunStatus::failed;
  add("row", "algorithm", "bruck", {1, 2}).hosts = {"other"};
  add("row", "algorithm", "linear", {1, 2}).facts.push_back({Topic::environment, "OMPI_MCA_btl", "self,vader"});
  add("column", "algorithm", "ring", {1, 2});
  EXPECT_THAT(findings("default-beaten"), testing::IsEmpty());
  add("row", "algorithm", "neighbor", {1, 20});
  EXPECT_THAT(findings("default-beaten").at(0).message, HasSubstr("neighbor at 1 KiB. It takes 10 us against 1 us"));
}

}  // namespace
}  // namespace ringside
