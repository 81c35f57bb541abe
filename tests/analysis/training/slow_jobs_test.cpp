// Slow jobs, from made-up profiler traces.
#include "analysis/training/compare_jobs.h"
#include "analysis/training/replay_job.h"
#include "formats/machine/load.h"
#include "formats/simgrid/hostfile.h"
#include "job_files.h"

namespace ringside {
namespace {

using ::testing::AllOf;
using ::testing::ElementsAre;
using ::testing::IsEmpty;

SampleTraining::Milliseconds slow_on(int slow_rank, double usual, double slow) {
  return [=](int rank, int) { return rank == slow_rank ? slow : usual; };
}

Logs logs_of_training(const SampleTraining& job) {
  const Scratch scratch;
  for (const auto& [name, contents] : traces_of(job)) scratch.write(name, contents);
  return read_logs({scratch.path()});
}

TEST(SlowJob, AHealthyOnePassesWithItsTimesSplit) {
  const Check check = check_files(traces_of({}));
  EXPECT_EQ(check.verdict, Verdict::pass);
  EXPECT_NEAR(check.job->ranks.at(3).compute_seconds, 0.2, 1e-6);
  EXPECT_NEAR(check.job->ranks.at(3).communication_seconds, 0.01, 1e-6);
  EXPECT_NEAR(check.job->replayed_step_seconds.value_or(0), 0.04702, 1e-5);
  EXPECT_NEAR(check.job->calls.at(0).expected_seconds.value_or(0), 1.3e-3, 0.5e-3);
}

TEST(SlowJob, ASlowHostIsNamedWithWhatItDoesAndWhatItCosts) {
  const Check check = check_files(traces_of({.loading = slow_on(2, 5, 25)}));
  EXPECT_THAT(culprits_of(check), ElementsAre(2));
  EXPECT_THAT(said_as(check, "straggler"), AllOf(HasSubstr("host of rank 2 on node0"), HasSubstr("load_batch")));
  EXPECT_NEAR(check.job->mended_step_seconds.value_or(0), 0.047, 1e-4);
}

TEST(SlowJob, TwoStragglersDontHideEachOther) {
  const Check check =
      check_files(traces_of({.ranks = 6, .loading = slow_on(1, 5, 25), .computing = slow_on(4, 40, 60)}));
  EXPECT_THAT(culprits_of(check), ElementsAre(1, 4));
  EXPECT_THAT(said_as(check, "straggler"), HasSubstr("GPU of rank 4"));
}

TEST(SlowJob, ClocksAreAlignedByTheEndsOfCalls) {
  const Check check = check_files(
      traces_of({.ranks_per_host = 2, .computing = slow_on(0, 40, 50), .transfer = 4, .clock_per_host = 150}));
  EXPECT_THAT(culprits_of(check), ElementsAre(0));
  EXPECT_EQ(check.job->calls.at(1).last_rank, 0);
  EXPECT_NEAR(check.job->calls.at(1).wait_seconds.value_or(0), 0.010, 1e-6);
  EXPECT_NEAR(check.job->calls.at(1).transfer_seconds.value_or(0), 0.004, 1e-6);
}

TEST(SlowJob, LatenessThatMovesBlamesNobody) {
  const Check check =
      check_files(traces_of({.steps = 8, .loading = [](int rank, int step) { return rank == step % 4 ? 30 : 5; }}));
  EXPECT_EQ(alarms_of(check), "moving-lateness");
  EXPECT_THAT(culprits_of(check), IsEmpty());
}

TEST(SlowJob, ASlowNetworkFailsUnlessComputeHidesIt) {
  const Check slow = check_files(traces_of({.transfer = 30}), {.machine = "dgx-h100"});
  EXPECT_EQ(slow.verdict, Verdict::fail);
  EXPECT_EQ(alarms_of(slow), "slow-collective");
  EXPECT_THAT(culprits_of(slow), IsEmpty());
  EXPECT_EQ(check_files(traces_of({.transfer = 30, .hidden_under_compute = 35}), {.machine = "dgx-h100"}).verdict,
            Verdict::pass);
  EXPECT_EQ(check_files(traces_of({.transfer = 60, .gpu = "Unknown"})).verdict, Verdict::unjudged);
}

TEST(SlowJob, NeverPassesWithATraceMissingOrCut) {
  NamedFiles files = traces_of({});
  files.back().second.resize(files.back().second.size() / 2);
  EXPECT_EQ(check_files(files).verdict, Verdict::unjudged);
  files.pop_back();
  EXPECT_EQ(alarms_of(check_files(files)), "ranks-missing");
}

TEST(SlowJob, EachCaptureInAFolderCounts) {
  NamedFiles files = traces_of({.loading = slow_on(2, 5, 25)});
  for (const auto& [name, contents] : traces_of({})) files.emplace_back("later/" + name, contents);
  EXPECT_THAT(culprits_of(check_files(files)), ElementsAre(2));
}

TEST(SlowJob, CompareSaysWhereTheTimeWent) {
  const Logs base = logs_of_training({});
  EXPECT_EQ(compare(base, base).verdict, Change::same);
  const Comparisons slower = compare(base, logs_of_training({.loading = slow_on(2, 5, 25)}));
  EXPECT_EQ(slower.verdict, Change::slower);
  EXPECT_EQ(slower.job->parts.at(0).words, "'load_batch' on the host of rank 2");
  EXPECT_THAT(blamed_by(slower.findings, verdict_of(slower)).ranks, ElementsAre(2));
  EXPECT_EQ(compare(base, logs_of_training({.transfer = 12})).job->parts.at(0).words, "transfers of allreduce");
}

TEST(SlowJob, ReplayTakesTheMachinesTransfers) {
  const Logs logs = logs_of_training({.ranks = 8, .transfer = 30});
  const double expected = check(logs).job->calls.at(0).expected_seconds.value_or(0);
  const Machine machine = load_machine("dgx-h100", {{"nodes", "1"}});
  const ReplayResult result = replay_job(profile_of_traces(logs.job), machine, replay_hosts(machine, "", false, 8), {});
  EXPECT_NEAR(result.job->predicted.step_seconds.at(2), 0.04502 + expected, 2e-4);
  EXPECT_THAT(result.findings, IsEmpty());
}

TEST(SlowJob, NeverPassesWithAFlappingLinkOrASlowMajority) {
  EXPECT_EQ(check_files(traces_of({.steps = 9, .slow_transfer_every = 3, .gpu = "Unknown"})).verdict, Verdict::fail);
  const Check most = check_files(traces_of({.computing = slow_on(1, 80, 40)}));
  EXPECT_EQ(most.verdict, Verdict::unjudged);
  EXPECT_THAT(said_as(most, "straggler"), HasSubstr("ranks 0, 2-3"));
}

TEST(SlowJob, OneCallThatStallsDoesNotPass) {
  const Check check = check_files(traces_of({.transfer = 1.3, .slow_transfer_every = 100}), {.machine = "dgx-h100"});
  EXPECT_EQ(check.verdict, Verdict::unjudged);
  EXPECT_THAT(said_as(check, "slow-collective"), HasSubstr("stalled"));
}

TEST(SlowJob, ACutTraceOnEitherSideLeavesAComparisonUnjudged) {
  const Logs whole = logs_of_training({});
  Logs cut = whole;
  cut.job.traces.back().is_cut = true;
  EXPECT_EQ(compare(cut, whole).verdict, Change::unjudged);
  EXPECT_EQ(compare(whole, cut).verdict, Change::unjudged);
}

TEST(SlowJob, ATraceOfAnotherRunMatchesNothing) {
  EXPECT_EQ(alarms_of(check_files(traces_of({.ranks_per_host = 3, .clock_per_host = 3.6e6}))), "calls-unmatched");
}

TEST(SlowJob, ABenchmarksThresholdIsNotPassedUnchecked) {
  const Logs logs = logs_of_training({});
  EXPECT_EQ(check(logs, {.min_share = 0.9}).verdict, Verdict::unjudged);
  EXPECT_EQ(check(logs, {.min_busbw_bytes_per_second = 1e9}).verdict, Verdict::unjudged);
}

}  // namespace
}  // namespace ringside
