#include "analysis/stages/stages.h"

#include <algorithm>
#include <functional>
#include <random>
#include <set>

#include "core/code.h"
#include "support/stand_in_cluster.h"
#include "support/support.h"

namespace ringside {
namespace {

using Seed = SeededFault::Kind;

/// Twelve hosts on three leaves. The tests share its simulations.
StandInCluster& stand_in() {
  static StandInCluster cluster(12, 4);
  return cluster;
}

stages::Acceptance accepted_with(const std::vector<SeededFault>& faults) {
  std::mt19937 random(1);
  return stand_in().accept(faults, random);
}

TEST(Stages, PassAHealthyClusterAfterTestingEveryHostInEachStage) {
  const stages::Acceptance done = accepted_with({});
  EXPECT_EQ(done.verdict, Verdict::pass);
  EXPECT_TRUE(done.findings.empty());
  ASSERT_EQ(done.outcome.stages.size(), 7U);
  for (const stages::StageOutcome& stage : done.outcome.stages) EXPECT_EQ(stage.hosts, 12) << name_of(stage.kind);
}

TEST(Stages, LocateFaultsOfEachKindAtOnce) {
  const std::vector<std::vector<SeededFault>> trials = {{{Seed::gpu, 1, 5}, {Seed::nic, 6, 2}, {Seed::rail, 0, 2}},
                                                        {{Seed::leaf, 4, -1}, {Seed::collapse, 1, 0, 0.5, 400}},
                                                        {{Seed::uplinks, 8, 3}, {Seed::dead, 1}}};
  for (const std::vector<SeededFault>& faults : trials) {
    const stages::Acceptance done = accepted_with(faults);
    EXPECT_TRUE(stand_in().is_exact(done, faults)) << done.findings.front().message;
    EXPECT_GE(done.verdict, Verdict::fail);
    EXPECT_THAT(blamed_by(done.findings, done.verdict).hosts, ::testing::Contains("gpu0001"));
  }
}

/// Hosts on leaves of eight whose launches give `speed`, in GB/s of an expected 100; they fail at 0.
stages::Acceptance accepted_at(std::size_t hosts, const std::vector<StageKind>& kinds,
                               const std::function<double(const stages::Trial&)>& speed, bool leaves_assumed = false) {
  Staging staging{.leaves_assumed = leaves_assumed, .ranks_per_node = 2};
  std::vector<std::string> names;
  for (std::size_t host = 0; host < hosts; ++host) {
    names.push_back("n" + std::to_string(host));
    staging.leaf_of_host.push_back(host / 8);
    if (host % 8 == 0) staging.leaf_names.push_back(names.back());
  }
  for (const StageKind kind : kinds)
    staging.stages.push_back({kind, {Collective::alltoall}, 1, kind == StageKind::burn_in ? 100.0 : 0});
  return stages::accept(staging, names, 0.1, [&](const std::vector<stages::Trial>& round) {
    std::vector<std::optional<stages::Sample>> samples;
    std::set<std::size_t> busy;
    for (const stages::Trial& trial : round) {
      for (const std::size_t host : trial.hosts) EXPECT_TRUE(busy.insert(host).second);
      const double gbs = speed(trial);
      samples.emplace_back(gbs == 0
                               ? stages::Sample{stages::Sample::State::failed}
                               : stages::Sample{stages::Sample::State::measured,
                                                gbs < 70 ? Verdict::fail : Verdict::pass, gbs < 70, gbs, 100, 0, 1, 1});
    }
    return samples;
  });
}

bool has_host(const stages::Trial& trial, std::size_t host) {
  return std::count(trial.hosts.begin(), trial.hosts.end(), host) > 0;
}

TEST(Stages, BisectAFaultOfLargeJobsInRoundsThatGrowWithTheLogarithm) {
  for (const auto& [hosts, most_rounds] : {std::pair<std::size_t, int>{16, 10}, {256, 14}}) {
    const stages::Acceptance done =
        accepted_at(hosts, {StageKind::whole}, [&, count = hosts](const stages::Trial& trial) {
          return has_host(trial, 5) && 4 * trial.hosts.size() >= count ? 50 : 100;
        });
    EXPECT_THAT(blamed_by(done.findings, done.verdict).hosts, ::testing::ElementsAre("n5"));
    EXPECT_LE(done.results.back().round, most_rounds);
    EXPECT_EQ(done.results.back().trial.hosts.size(), hosts - 1);
  }
}

TEST(Stages, NeitherPassNorBlameWhatAllShare) {
  for (const double gbs : {0, 50}) {
    const stages::Acceptance done = accepted_at(16, {StageKind::nodes, StageKind::pairs, StageKind::whole},
                                                [&](const auto& trial) { return trial.hosts.size() > 1 ? gbs : 100; });
    EXPECT_GE(done.verdict, Verdict::fail);
    EXPECT_TRUE(done.outcome.faults.empty());
    EXPECT_NE(find_code(done.findings, gbs == 0 ? Code::stage_failed : Code::fleet_slow), nullptr);
    EXPECT_EQ(done.outcome.stages.back().launches == 0, gbs == 0);
  }
}

TEST(Stages, NameNoGroupWhereThePairsWereSlowAlike) {
  const stages::Acceptance done = accepted_at(8, {StageKind::pairs, StageKind::whole}, [](const auto& trial) {
    return trial.stage == StageKind::whole && trial.hosts.size() == 2 ? 100 : 50;
  });
  EXPECT_EQ(done.verdict, Verdict::fail);
  EXPECT_TRUE(done.outcome.faults.empty());
  EXPECT_EQ(done.findings.at(0).code, Code::fleet_slow);
}

TEST(Stages, LocateANodeThatIsSlowOnlyInTheBurnIn) {
  const stages::Acceptance done = accepted_at(8, {StageKind::whole, StageKind::burn_in}, [](const auto& trial) {
    return trial.stage == StageKind::burn_in && has_host(trial, 3) ? 50 : 100;
  });
  EXPECT_THAT(blamed_by(done.findings, done.verdict).hosts, ::testing::ElementsAre("n3"));
}

TEST(Stages, ForgiveOneSlowLaunchButNotTwoNorAFailure) {
  const auto verdict_after = [](int bad_launches, double gbs) {
    return accepted_at(8, {StageKind::pairs},
                       [&](const auto& trial) { return has_host(trial, 3) && bad_launches-- > 0 ? gbs : 100; })
        .verdict;
  };
  EXPECT_EQ(verdict_after(1, 50), Verdict::pass);
  EXPECT_EQ(verdict_after(2, 50), Verdict::unjudged);
  EXPECT_EQ(verdict_after(3, 80), Verdict::fail);
  EXPECT_EQ(verdict_after(1, 0), Verdict::invalid);
}

TEST(Stages, RepeatAWholeJobThatCrashed) {
  const auto after_crashes = [](int crashes) {
    return accepted_at(8, {StageKind::whole},
                       [&](const auto& trial) { return trial.hosts.size() == 8 && crashes-- > 0 ? 0 : 100; });
  };
  const stages::Acceptance once = after_crashes(1);
  EXPECT_EQ(once.verdict, Verdict::invalid);
  EXPECT_TRUE(once.outcome.faults.empty());
  ASSERT_EQ(once.findings.size(), 1U);
  EXPECT_EQ(once.findings.front().code, Code::not_reproduced);
  EXPECT_EQ(after_crashes(2).findings.at(0).code, Code::slow_groups);
}

TEST(Stages, BlameNoHostForAPathOrForASwitchThatTheListDoesNotShow) {
  const stages::Acceptance path = accepted_at(
      8, {StageKind::pairs}, [](const auto& trial) { return has_host(trial, 2) && has_host(trial, 3) ? 50 : 100; });
  EXPECT_EQ(path.findings.at(0).code, Code::slow_path);
  const auto on_hidden_leaf = [](const stages::Trial& trial) {
    return std::max(trial.hosts[0], trial.hosts[1]) >= 4 ? 50 : 100;
  };
  const stages::Acceptance hidden = accepted_at(8, {StageKind::pairs}, on_hidden_leaf, true);
  EXPECT_THAT(hidden.findings.at(0).message, HasSubstr("the leaf of n4 to n7"));
  EXPECT_TRUE(blamed_by(hidden.findings, hidden.verdict).hosts.empty());
}

TEST(Stages, BlameNoHostWhenAllLaunchesBreakDownMidway) {
  int launches_left = 6;
  const stages::Acceptance done =
      accepted_at(16, {StageKind::pairs, StageKind::whole}, [&](const auto&) { return launches_left-- > 0 ? 100 : 0; });
  EXPECT_EQ(done.verdict, Verdict::invalid);
  EXPECT_TRUE(blamed_by(done.findings, done.verdict).hosts.empty());
  EXPECT_EQ(done.findings.at(0).code, Code::hosts_untested);
}

TEST(Stages, DoNotPassABurnInThatEndedEarly) {
  const stages::Acceptance done = accepted_at(2, {StageKind::burn_in}, [](const auto&) { return 100; });
  EXPECT_EQ(done.verdict, Verdict::unjudged);
  EXPECT_THAT(done.findings.at(0).message, HasSubstr("1 s of the 100 s"));
}

}  // namespace
}  // namespace ringside
