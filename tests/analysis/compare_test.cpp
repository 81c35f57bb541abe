// Verdicts, shapes and pairing, on made-up timings.
#include "analysis/compare.h"

#include <cmath>
#include <random>

#include "core/code.h"
#include "core/text.h"
#include "support/support.h"

namespace ringside {
namespace {

using TimeOfSize = std::function<double(double bytes)>;

double usual_seconds(double bytes) { return 20e-6 + bytes / 100e9; }
TimeOfSize usual_times(double factor) {
  return [factor](double bytes) { return factor * usual_seconds(bytes); };
}

/// One process that measures the 21 sizes from 1 KiB to 1 GiB.
Run swept_process(const TimeOfSize& seconds, int cycles = 1, int ranks = 8) {
  Run run{.tool = "nccl-tests", .collective = Collective::allreduce, .ranks = ranks, .nodes = 1, .place = {"log", 1}};
  for (int cycle = 0; cycle < cycles; ++cycle) {
    for (std::uint64_t bytes = 1 << 10; bytes <= 1 << 30; bytes *= 2)
      run.rows.push_back(make_row(Collective::allreduce, ranks, bytes, seconds(static_cast<double>(bytes))));
  }
  return run;
}

Logs two_processes(const TimeOfSize& seconds) { return {{swept_process(seconds, 3), swept_process(seconds, 3)}}; }

/// Samples of one size, in microseconds, a list for each process.
Logs one_size_logs(const Samples& microseconds) {
  Logs logs;
  for (const std::vector<double>& process : microseconds) {
    Run& run = logs.runs.emplace_back(swept_process(usual_seconds, 0));
    for (const double time : process) run.rows.push_back(make_row(Collective::allreduce, 8, 1 << 20, time * 1e-6));
  }
  return logs;
}

std::vector<std::string> compared_codes(const Comparisons& result) {
  std::vector<std::string> codes;
  codes.reserve(result.findings.size());
  for (const Finding& finding : result.findings) codes.push_back(name_of(finding.code));
  return codes;
}

using ::testing::Contains;
using ::testing::ElementsAre;

TEST(Compare, GivesTheMedianP95AndCvOfASize) {
  const Comparisons result = compare(one_size_logs({{100, 102}, {98, 104}}), one_size_logs({{200, 204}, {196, 208}}));
  const SizeComparison& size = result.comparisons.at(0).sizes.at(0);
  EXPECT_EQ(size.base.samples, 4);
  EXPECT_EQ(size.base.processes, 2);
  EXPECT_NEAR(size.base.median_seconds, 101e-6, 1e-15);
  EXPECT_NEAR(size.base.p95_seconds, 103.7e-6, 1e-15);
  EXPECT_NEAR(size.base.cv_percent.value_or(0), 100 * std::sqrt(5.0) / 101, 1e-9);
  EXPECT_NEAR(size.change_percent, 100, 1e-9);
  EXPECT_EQ(result.verdict, Change::slower);
}

TEST(Compare, SmallChangesAreTheSameAndTheLimitIsAdjustable) {
  const Logs base = two_processes(usual_seconds);
  EXPECT_EQ(compare(base, two_processes(usual_times(1.04))).verdict, Change::same);
  EXPECT_EQ(compare(base, two_processes(usual_times(1.06))).verdict, Change::slower);
  EXPECT_EQ(compare(base, two_processes(usual_times(0.94))).verdict, Change::faster);
  EXPECT_EQ(compare(base, two_processes(usual_times(1.04)), {.same_within_percent = 2}).verdict, Change::slower);
  EXPECT_EQ(compare(base, base, {.same_within_percent = 0}).verdict, Change::same);
}

TEST(Compare, OneLargeSizeThatIsSlowerInPlaceTooIsNotExcused) {
  const auto verdict = [](std::uint64_t size, double factor, double factor_in_place) {
    auto base = swept_process(usual_seconds);
    for (Row& row : base.rows) row.in_place_seconds = row.seconds;
    auto changed = base;
    for (Row& row : changed.rows) {
      if (row.total_bytes != size) continue;
      row.in_place_seconds = row.seconds * factor_in_place;
      row.seconds *= factor;
    }
    return compare({{base}}, {{changed}}).verdict;
  };
  EXPECT_EQ(verdict(64 << 20, 1.3, 1.3), Change::unstable);
  EXPECT_EQ(verdict(1 << 30, 1.15, 1.15), Change::unstable);
  EXPECT_EQ(verdict(64 << 20, 1.3, 1), Change::same);
  EXPECT_EQ(verdict(64 << 10, 1.3, 1.3), Change::same);
}

TEST(Compare, AHighCvOnEitherSideIsUnstableUnlessAllSamplesLieApart) {
  const Logs calm = one_size_logs({{100, 101}, {100, 101}});
  const Logs wild = one_size_logs({{104, 130}, {104, 130}});
  EXPECT_EQ(compare(calm, wild).verdict, Change::unstable);
  EXPECT_EQ(compare(wild, calm).verdict, Change::unstable);
  EXPECT_EQ(verdict_of(compare(calm, wild)), Verdict::unjudged);
  EXPECT_EQ(compare(calm, wild, {.unstable_cv_percent = 12}).verdict, Change::slower);
  const Logs apart = one_size_logs({{108}, {300}, {1200}});
  EXPECT_EQ(compare(calm, apart).verdict, Change::slower);
  EXPECT_EQ(compare(apart, calm).verdict, Change::faster);
}

TEST(Compare, OneNoisySizeIsASideMatterAndFasterHidesNoMore) {
  for (const double factor : {1.0, 0.5}) {
    Logs changed = two_processes(usual_times(factor));
    changed.runs[0].rows[4].seconds *= 3;
    const Comparisons result = compare(two_processes(usual_seconds), changed);
    EXPECT_EQ(result.verdict, factor == 1 ? Change::same : Change::faster);
    EXPECT_THAT(result.findings.at(0).message, HasSubstr("16 KiB"));
    for (const std::size_t row : {5, 6}) changed.runs[0].rows[row].seconds *= 3;
    EXPECT_EQ(compare(two_processes(usual_seconds), changed).verdict, Change::unstable);
  }
}

TEST(Compare, ASlowerStableSizeOutranksUnstableAndFasterOnes) {
  Logs changed = two_processes([](double bytes) { return usual_seconds(bytes) * (bytes == 1 << 30 ? 1.5 : 0.5); });
  changed.runs[0].rows[0].seconds *= 3;
  const Comparison result = compare(two_processes(usual_seconds), changed).comparisons.at(0);
  EXPECT_EQ(result.sizes[0].verdict, Change::unstable);
  EXPECT_EQ(result.sizes[1].verdict, Change::faster);
  EXPECT_EQ(result.verdict, Change::slower);
}

TEST(Compare, MoreSamplesOfTheSameProcessesDoNotNarrowTheInterval) {
  const auto width = [](const Samples& base, const Samples& changed) {
    const Interval interval = change_interval(base, changed).value_or(Interval{});
    return interval.high - interval.low;
  };
  const auto many = [](double value) { return std::vector<double>(100, value); };
  const double of_two = width({{100}, {102}}, {{110}, {112}});
  EXPECT_NEAR(width({many(100), many(102)}, {many(110), many(112)}), of_two, 1e-9);
  EXPECT_LT(width({{100}, {102}, {100}, {102}}, {{110}, {112}, {110}, {112}}), of_two / 2);
}

TEST(Compare, OneProcessASideMustClearZeroWithRoomToSpare) {
  const Logs base = one_size_logs({{96, 98, 100, 102, 104}});
  const Comparisons close = compare(base, one_size_logs({{107, 110, 112, 114, 117}}));
  EXPECT_GT(close.comparisons.at(0).sizes.at(0).interval.value_or(Interval{}).low, 0);
  EXPECT_EQ(close.verdict, Change::unstable);
  EXPECT_EQ(compare(base, one_size_logs({{109, 117, 118, 119, 120}})).verdict, Change::slower);
}

TEST(Compare, NamesTheShapeOfAChange) {
  const auto shape = [](const TimeOfSize& seconds) {
    return compare(two_processes(usual_seconds), two_processes(seconds)).comparisons.at(0).shape;
  };
  EXPECT_EQ(shape([](double bytes) { return usual_seconds(bytes) + 10e-6; }), "fixed-latency");
  EXPECT_EQ(shape([](double bytes) { return usual_seconds(bytes) - 10e-6; }), "fixed-latency");
  EXPECT_EQ(shape([](double bytes) { return usual_seconds(2 * bytes); }), "bandwidth");
  EXPECT_EQ(shape([](double bytes) { return usual_seconds(bytes) * (bytes >= 1 << 24 ? 1.5 : 1); }), "step");
  EXPECT_EQ(shape([](double bytes) { return usual_seconds(bytes) * (bytes == 1 << 20 ? 1.5 : 1); }), "step");
  EXPECT_EQ(shape(usual_seconds), "");
}

TEST(Compare, AShortSweepOfLargeSizesShowsNoFixedLatency) {
  const auto side = [](const std::vector<double>& milliseconds) {
    auto run = swept_process(usual_seconds, 0);
    for (std::size_t at = 0; at < milliseconds.size(); ++at)
      run.rows.push_back(make_row(Collective::allreduce, 8, std::uint64_t{4} << (30 + at), milliseconds[at] / 1e3));
    return Logs{{run}};
  };
  EXPECT_EQ(compare(side({94, 187, 375}), side({103, 204, 399})).comparisons.at(0).shape, "bandwidth");
}

TEST(Compare, TheShapeAndTheQuotedSizeComeFromTheMainChange) {
  const auto seconds = [](double bytes) { return usual_seconds(bytes) * (bytes == 1 << 27 ? 1.08 : 1) + 20e-6; };
  const Comparison result = compare(two_processes(usual_seconds), two_processes(seconds)).comparisons.at(0);
  EXPECT_EQ(result.shape, "fixed-latency");
  EXPECT_THAT(result.summary, HasSubstr("+99.9% in time at 1 KiB"));
}

TEST(Compare, CallsThatMoveNothingDoNotConvict) {
  const auto side = [](double empty_seconds) {
    auto run = swept_process(usual_seconds);
    run.rows.insert(run.rows.begin(), 4, make_row(Collective::allreduce, 8, 0, empty_seconds));
    return Logs{{run}};
  };
  EXPECT_EQ(compare(side(200e-9), side(250e-9)).verdict, Change::same);
}

TEST(Compare, APredictionIsNotALoneSample) {
  Logs predicted{{swept_process(usual_seconds)}};
  predicted.runs[0].source = Source::predicted;
  const auto seconds = [](double bytes) { return usual_seconds(bytes) * (bytes == 1 << 20 ? 1.2 : 1); };
  EXPECT_THAT(compared_codes(compare(predicted, two_processes(seconds))), ElementsAre("slower", "no-debug-evidence"));
}

TEST(Compare, TailNoiseNeedsANewTail) {
  const Logs calm = one_size_logs({{100, 101, 99, 100, 101}, {100, 101, 99, 100, 101}});
  const Logs tailed = one_size_logs({{100, 101, 99, 100, 400}, {100, 101, 99, 100, 500}});
  EXPECT_EQ(compare(calm, tailed).verdict, Change::unstable);
  EXPECT_THAT(compared_codes(compare(calm, tailed)), ElementsAre("tail-noise"));
  EXPECT_THAT(compared_codes(compare(tailed, calm)), ElementsAre("unstable"));
  EXPECT_THAT(compared_codes(compare(tailed, tailed)), ElementsAre("unstable"));
}

TEST(Compare, OneSampleASideWarnsAndDoesNotConvictOnOneSize) {
  const Logs base{{swept_process(usual_seconds)}};
  for (std::size_t spiked = 0; spiked < base.runs[0].rows.size(); ++spiked) {
    Logs changed = base;
    changed.runs[0].rows[spiked].seconds *= 3;
    EXPECT_EQ(compare(base, changed).verdict, Change::unstable) << spiked;
  }
  const Comparisons result = compare(base, {{swept_process(usual_times(1.3))}});
  EXPECT_EQ(result.verdict, Change::slower);
  EXPECT_THAT(compared_codes(result), Contains("one-sample"));
  EXPECT_FALSE(result.comparisons.at(0).sizes.at(0).interval);
}

TEST(Compare, ARunOfOneSizeNeedsALargeChange) {
  EXPECT_EQ(compare(one_size_logs({{100}}), one_size_logs({{110}})).verdict, Change::unstable);
  EXPECT_EQ(compare(one_size_logs({{100}}), one_size_logs({{150}})).verdict, Change::slower);
}

TEST(Compare, PairsByCollectiveScaleAndGroupAndListsTheRest) {
  auto row_group = swept_process(usual_seconds);
  row_group.group = "row";
  auto gathering = swept_process(usual_seconds);
  gathering.collective = Collective::allgather;
  const Comparisons result = compare({{swept_process(usual_seconds), swept_process(usual_seconds, 1, 4), row_group}},
                                     {{gathering, swept_process(usual_times(2), 1, 4), swept_process(usual_seconds)}});
  ASSERT_EQ(result.comparisons.size(), 2);
  for (const Comparison& one : result.comparisons)
    EXPECT_EQ(one.verdict, one.subject.ranks == 4 ? Change::slower : Change::same);
  ASSERT_EQ(result.unmatched.size(), 2);
  for (const Unmatched& one : result.unmatched) EXPECT_EQ(one.in_base, one.run.group == "row");
  EXPECT_THAT(error_of([&] { compare({{row_group}}, {{gathering}}); }), HasSubstr("nothing to compare"));
}

TEST(Compare, SweptLabelsAreComparedValueByValue) {
  const auto side = [](double half_factor) {
    Logs logs{{swept_process(usual_seconds), swept_process(usual_times(half_factor))}};
    logs.runs[0].labels["type"] = "float";
    logs.runs[1].labels["type"] = "half";
    return logs;
  };
  const Comparisons result = compare(side(2), side(3));
  ASSERT_EQ(result.comparisons.size(), 2);
  EXPECT_EQ(result.comparisons[0].verdict, Change::same);
  EXPECT_NEAR(result.comparisons[1].sizes.at(0).change_percent, 50, 1e-9);
}

TEST(Compare, AFastRunThatIsWrongOrEndsEarlyIsInvalid) {
  const Logs base{{swept_process(usual_seconds)}};
  Logs wrong{{swept_process(usual_times(0.5))}};
  wrong.runs[0].rows[3].wrong_values = 7;
  EXPECT_EQ(verdict_name(compare(base, wrong)), "invalid");
  Logs cut = base;
  cut.runs[0].rows.resize(10);
  EXPECT_THAT(compared_codes(compare(base, cut)), Contains("sizes-unmatched"));
  EXPECT_EQ(compare(base, cut).verdict, Change::unjudged);
  EXPECT_EQ(compare(cut, base).verdict, Change::same);
  cut.runs[0].status = RunStatus::truncated;
  EXPECT_EQ(verdict_name(compare(base, cut)), "invalid");
}

/// Every process has a bias of its own, which its samples share, and every sample has noise and a chance of a spike.
class NoisyCluster {
 public:
  Logs measure(int processes, int cycles, double slowdown) {
    Logs logs;
    for (int process = 0; process < processes; ++process) {
      const double bias = 0.01 * normal_(random_);
      const auto seconds = [&](double bytes) {
        return usual_seconds(bytes * slowdown) * std::exp(bias + 0.02 * normal_(random_)) * (spike_(random_) ? 1.5 : 1);
      };
      logs.runs.push_back(swept_process(seconds, cycles));
    }
    return logs;
  }

  /// In how many comparisons the verdict is "slower".
  int alarms(int trials, int processes, int cycles, double slowdown) {
    int count = 0;
    for (int trial = 0; trial < trials; ++trial) {
      const Logs base = measure(processes, cycles, 1);
      count += compare(base, measure(processes, cycles, slowdown)).verdict == Change::slower ? 1 : 0;
    }
    return count;
  }

 private:
  std::mt19937 random_{1};
  std::normal_distribution<double> normal_;
  std::bernoulli_distribution spike_{0.01};
};

TEST(Compare, RarelyRaisesAFalseAlarmAndRarelyMissesARealOne) {
  NoisyCluster cluster;
  for (const auto& [processes, cycles] : {std::pair{1, 1}, {1, 5}, {2, 1}, {3, 1}, {2, 5}}) {
    SCOPED_TRACE(testing::Message() << processes << " processes of " << cycles << " cycles");
    EXPECT_LE(cluster.alarms(100, processes, cycles, 1), 5);
    EXPECT_GE(cluster.alarms(20, processes, cycles, 1.15), 19);
  }
}

TEST(Compare, PointsOutAGreatChangeThatOneSampleCannotConfirm) {
  Logs changed{{swept_process(usual_seconds)}};
  changed.runs[0].rows[7].seconds *= 10;
  const Comparisons result = compare({{swept_process(usual_seconds)}}, changed);
  EXPECT_EQ(result.verdict, Change::unstable);
  EXPECT_THAT(compared_codes(result), Contains("maybe-slower"));
}

TEST(Compare, DeadRunsAndRunsWithoutAPartnerCount) {
  const Logs whole = two_processes(usual_seconds);
  Logs with_dead = whole;
  with_dead.runs.push_back({.status = RunStatus::failed, .place = {"empty.log"}});
  EXPECT_EQ(verdict_name(compare(whole, with_dead)), "invalid");
  EXPECT_EQ(verdict_name(compare(with_dead, whole)), "unjudged");
  EXPECT_EQ(verdict_name(compare(whole, {{with_dead.runs.back()}})), "invalid");
  Logs unreadable = whole;
  unreadable.notes.push_back({Code::file_unreadable, Severity::error, "Damaged."});
  EXPECT_EQ(verdict_name(compare(whole, unreadable)), "invalid");
  Logs more = whole;
  more.runs.push_back(swept_process(usual_seconds, 1, 4));
  EXPECT_EQ(verdict_name(compare(more, two_processes(usual_times(0.5)))), "unjudged");
  EXPECT_EQ(verdict_name(compare(whole, more)), "same");
}

TEST(Compare, DataTypesAndOperatorsAreNotRepeats) {
  const auto side = [](double factor_of_last) {
    auto run = swept_process(usual_seconds, 0);
    for (const char* type : {"float", "half"}) {
      for (const char* op : {"sum", "max"}) {
        const bool last = run.rows.size() == 63;
        for (Row row : swept_process(usual_times(last ? factor_of_last : 1)).rows) {
          row.type = type;
          row.op = op;
          run.rows.push_back(row);
        }
      }
    }
    return Logs{{run}};
  };
  const Comparisons result = compare(side(1), side(2));
  ASSERT_EQ(result.comparisons.size(), 4);
  EXPECT_EQ(result.comparisons[2].verdict, Change::same);
  EXPECT_EQ(result.comparisons[3].verdict, Change::slower);
  EXPECT_THAT(describe(result.comparisons[3]), HasSubstr("op=max, type=half"));
}

/// Each of `count` nodes runs alone, or with the next one in a ring.
Logs runs_on_nodes(int count, bool pairs, const std::function<bool(int, int)>& is_slow) {
  Logs logs;
  for (int node = 0; node < count; ++node) {
    const int partner = pairs ? (node + 1) % count : node;
    auto& run = logs.runs.emplace_back(swept_process(usual_times(is_slow(node, partner) ? 1.5 : 1)));
    run.hosts = {text("n{}", node)};
    if (pairs) run.hosts.push_back(text("n{}", partner));
  }
  return logs;
}

TEST(Compare, BlamesTheHostThatGotSlowerAndNoneForAPathOrForAll) {
  const auto blamed = [](int count, bool pairs, const std::function<bool(int, int)>& is_slow) {
    const Comparisons result =
        compare(runs_on_nodes(count, pairs, [](int, int) { return false; }), runs_on_nodes(count, pairs, is_slow));
    EXPECT_EQ(result.verdict, Change::slower);
    return join(blamed_by(result.findings, verdict_of(result)).hosts, " ");
  };
  for (const bool pairs : {false, true}) {
    for (const int count : {8, 64})
      EXPECT_EQ(blamed(count, pairs, [](int a, int b) { return a == 5 || b == 5; }), "n5");
    EXPECT_EQ(blamed(8, pairs, [](int, int) { return true; }), "");
  }
  EXPECT_EQ(blamed(8, true, [](int a, int) { return a == 5; }), "");
}

TEST(Compare, AHostThatIsGoneCountsUnlessAllHostsAreOthers) {
  const auto healthy = [](int, int) { return false; };
  const Logs base = runs_on_nodes(4, false, healthy);
  Logs changed = runs_on_nodes(3, false, healthy);
  EXPECT_THAT(compared_codes(compare(base, changed)), Contains("run-unmatched"));
  for (auto& run : changed.runs) run.hosts.front() += "b";
  EXPECT_EQ(compare(base, changed).verdict, Change::same);
}

TEST(Compare, AFleetOnOtherHostsIsHeldAgainstASampleOfTheBase) {
  Logs changed = runs_on_nodes(20, false, [](int node, int) { return node == 5; });
  for (auto& run : changed.runs) run.hosts.front() += "b";
  const Comparisons result = compare(runs_on_nodes(40, false, [](int, int) { return false; }), changed);
  EXPECT_EQ(result.comparisons.at(0).sizes.at(0).base.processes, 16);
  EXPECT_EQ(join(blamed_by(result.findings, verdict_of(result)).hosts, " "), "n5b");
}

TEST(Compare, OneNewRunThatStopsEarlyIsNotHiddenByAWholeOne) {
  Logs changed = two_processes(usual_seconds);
  changed.runs[0].rows.resize(10);
  changed.runs[0].status = RunStatus::truncated;
  EXPECT_EQ(verdict_name(compare(two_processes(usual_seconds), changed)), "invalid");
}

TEST(Compare, NoticesInPlaceTimesThatAloneGotSlower) {
  const auto in_place_times = [](double factor) {
    Logs logs = two_processes(usual_seconds);
    for (ringside::Run& run : logs.runs) {
      for (Row& row : run.rows) row.in_place_seconds = factor * row.seconds;
    }
    return logs;
  };
  EXPECT_EQ(compare(in_place_times(1), in_place_times(1.1)).comparisons.size(), 1);
  const Comparisons result = compare(in_place_times(1), in_place_times(2));
  EXPECT_EQ(result.verdict, Change::slower);
  EXPECT_THAT(describe(result.comparisons.at(1)), HasSubstr("buffer=in-place"));
}

TEST(Compare, OneVerySlowSampleOfTheLargestSizeIsNoSideMatter) {
  Logs changed = two_processes(usual_seconds);
  changed.runs.at(0).rows.back().seconds *= 5;
  EXPECT_EQ(compare(two_processes(usual_seconds), changed).verdict, Change::unstable);
}

}  // namespace
}  // namespace ringside
