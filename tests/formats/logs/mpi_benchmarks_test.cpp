#include "formats/logs/samples.h"

namespace ringside {

TEST(Osu, NeedsTheRanksForTotalSizes) {
  EXPECT_THAT(warnings_in(logs_in(osu_sample)), ElementsAre("ranks-unknown:1"));
  const Logs logs = logs_in(osu_sample, {.ranks = 4});
  ASSERT_THAT(outlines(logs), ElementsAre("allgather on 4 ranks, ok: 64 B 3.1 us, 128 B 4.25 us"));
  EXPECT_EQ(logs.runs[0].rows[0].bytes, 16);
  EXPECT_DOUBLE_EQ(logs.runs[0].rows[0].busbw_gbs.value_or(0), 48 / 3.1e3);
  EXPECT_THAT(logs.notes, IsEmpty());
}

TEST(Osu, KnowsItsTestsByTheirTitles) {
  const std::map<std::string, std::string> titles = {
      {"MPI-CUDA All-to-All Personalized Exchange", "alltoall on 4 ranks, ok: 64 B"},
      {"MPI Non-blocking Allreduce", "iallreduce on 4 ranks, ok: 16 B"},
      {"NCCL Broadcast", "broadcast on 4 ranks, library=NCCL, ok: 16 B"},
      {"OpenSHMEM Reduce", "reduce on 4 ranks, library=OpenSHMEM, ok: 16 B"},
      {"MPI Allreduce Persistent", "allreduce on 4 ranks, calls=persistent, ok: 16 B"},
      {"MPI Persistent", "pingpong on 2 ranks, calls=persistent, ok: 16 B"},
      {"MPI Reduce_scatter", "reduce_scatter on 4 ranks, ok: 16 B"},
      {"MPI Reduce Scatter", "reduce_scatter on 4 ranks, ok: 16 B"},
      {"MPI", "pingpong on 2 ranks, ok: 16 B"},
  };
  for (const auto& [title, expected] : titles) {
    EXPECT_THAT(outlines(logs_in(with_each(osu_sample, "MPI Allgather", title), {.ranks = 4})),
                ElementsAre(HasSubstr(expected)));
  }
  for (const std::string title : {"MPI_Put Latency", "MPI Multi Latency", "MPI Neighbor Allgather Latency"}) {
    EXPECT_THAT(refusal_of(with_each(osu_sample, "MPI Allgather Latency", title)),
                HasSubstr("only collectives, osu_latency and bandwidths"));
  }
}

TEST(Osu, ReadsFullStatisticsValidationAndTails) {
  const std::string title = "# OSU MPI Broadcast Latency Test v7.5\n";
  const Logs full =
      logs_in(title + "# Size Avg Latency(us) Min Latency(us) Max Latency(us) Iterations\n8 3.10 2.80 3.45 1000\n");
  EXPECT_EQ(full.runs.at(0).rows.at(0).max_seconds, 3.45 / 1e6);
  const Logs tails = logs_in(title +
                             "# Size Avg Latency(us) Validation P50 Tail Lat(us) P90 Tail Lat(us) P99 Tail Lat(us)\n"
                             "8 3.10 Pass 3.00 3.50 4.00\n16 3.20 Fail 3.00 3.50 4.00\n");
  EXPECT_THAT(outlines(tails), ElementsAre("broadcast, failed: 8 B 3.1 us, 16 B 3.2 us"));
}

TEST(Osu, TakesNoOtherOutputForARow) {
  const Logs barrier =
      logs_in("# OSU MPI Barrier Latency Test v5.8\n# Avg Latency(us)\n2 processes\n   41.14\nreal: 3.52\n");
  EXPECT_THAT(outlines(barrier), ElementsAre("barrier, ok: 0 B 41.14 us"));
  const Logs logs = logs_in(osu_sample + "6A 5.00\nelapsed 3.5\n2026-01-02 done\n128 7", {.ranks = 1});
  EXPECT_EQ(logs.runs.at(0).rows.size(), 2);
  EXPECT_THAT(warnings_in(logs), ElementsAre("unreadable-row:6", "unreadable-row:9"));
}

TEST(Imb, ReadsEachTableAsARun) {
  const Logs logs = logs_in(with_each(
      imb_sample, "# All",
      "32 out-of-mem.; needed X= 1.0 GB\n"
      "# Benchmarking Window\n# #processes = 4\n#bytes #repetitions t_min[usec] t_max[usec] t_avg[usec]\n8 9 1.0 1.0 "
      "1.0\n"
      "# Benchmarking PingPong\n# #processes = 2\n# ( 2 additional processes waiting in MPI_Barrier)\n"
      "#bytes #repetitions t[usec] Mbytes/sec\n8 1000 0.50 16.00\n"
      "# Benchmarking Barrier\n# #processes = 4\n#repetitions t_min[usec] t_max[usec] t_avg[usec]\n1000 1.0 3.0 2.0\n"
      "# Benchmarking Ibcast\n# #processes = 4\n"
      "#bytes #repetitions t_ovrl[usec] t_pure[usec] t_CPU[usec] overlap[%]\n8 1000 5.00 3.00 3.00 33.00\n"
      "# Benchmarking Multi-Allreduce\n# ( 2 groups of 2 processes each running simultaneous )\n"
      "Group #bytes #repetitions t_min[usec] t_max[usec] t_avg[usec]\n0 8 1000 1.0 3.0 2.0\n1 8 1000 1.0 3.0 2.5\n# "
      "All"));
  EXPECT_THAT(outlines(logs),
              ElementsAre("alltoall on 4 ranks, ok: 32 B 1.2 us, 64 B 2.25 us", "pingpong on 2 ranks, ok: 8 B 0.5 us",
                          "barrier on 4 ranks, ok: 0 B 2 us", "ibroadcast on 4 ranks, ok: 8 B 5 us",
                          "allreduce on 2 ranks, group split, ok: 8 B 2 us, 8 B 2.5 us"));
  EXPECT_EQ(name_of(logs.notes.at(0).code), "sizes-skipped");
  EXPECT_EQ(name_of(logs.notes.at(1).code), "benchmark-skipped");
}

TEST(Imb, ReportsDamageAndACut) {
  EXPECT_THAT(warnings_in(logs_in(with_each(imb_sample, " 16 ", " l6 "))), ElementsAre("unreadable-row:6"));
  const Logs cut = logs_in(imb_sample.substr(0, imb_sample.find("2.30")));
  EXPECT_THAT(outlines(cut), ElementsAre("alltoall on 4 ranks, truncated: 32 B 1.2 us"));
  EXPECT_THAT(warnings_in(cut), ElementsAre("unreadable-row:6"));
}

TEST(Osu, KeepsItsFactsApartFromAnotherToolsRun) {
  for (const std::string& log : {nccl_sample + osu_sample, osu_sample + nccl_sample}) {
    for (const ringside::Run& run : logs_in(log).runs) {
      EXPECT_EQ(value_of(run.facts, Topic::tool_version), run.tool == "osu" ? "7.4" : "");
      EXPECT_EQ(value_of(run.facts, Topic::setting, "nGpus"), run.tool == "osu" ? "" : "2");
    }
  }
}

TEST(MpiBenchmarks, ACrashInASkippedTestIsARunOfItsOwn) {
  const Logs logs = logs_in("# OSU MPI_Get Latency Test v7.4\nSegmentation fault\n" + osu_sample);
  EXPECT_THAT(outlines(logs), ElementsAre("an unnamed collective, failed: ", HasSubstr("allgather, ok")));
  EXPECT_THAT(
      outlines(logs_in(imb_sample + with_each(with_each(imb_sample, "Alltoall", "Window"), "# All", "Killed\n# All"))),
      ElementsAre(HasSubstr("ok"), HasSubstr("failed")));
}

TEST(Imb, AJobThatStopsAfterItsBannerIsTruncated) {
  const std::string banner = imb_sample.substr(0, imb_sample.find("# Benchmarking"));
  EXPECT_THAT(outlines(logs_in(imb_sample + banner)),
              ElementsAre(HasSubstr("ok"), "an unnamed collective, truncated: "));
  EXPECT_THAT(outlines(logs_in("Intel MPI Benchmarks 2021.7\n" + imb_sample)), ElementsAre(HasSubstr("ok")));
}

TEST(Osu, EachDatatypeIsARunAndOtherOutputIsNoRow) {
  const Logs logs =
      logs_in(osu_sample + "real: 3 1.2 s\n# Datatype: MPI_INT.\n# Size Avg Latency(us)\n16 9.50\n", {.ranks = 2});
  EXPECT_THAT(outlines(logs), ElementsAre("allgather on 2 ranks, type=MPI_CHAR, ok: 32 B 3.1 us, 64 B 4.25 us",
                                          "allgather on 2 ranks, type=MPI_INT, ok: 32 B 9.5 us"));
}

TEST(Osu, ReadsItsBandwidthTests) {
  const std::string table =
      " Test v7.4\n# Size      Bandwidth (MB/s)\n# Datatype: MPI_CHAR.\n1000  0.00\n4000  2000.00\n";
  const std::map<std::string, std::string> titles = {
      {"MPI Bandwidth", "bw"},
      {"MPI-CUDA Bi-Directional Bandwidth", "bibw"},
      {"MPI_Put-ROCM Bandwidth", "put_bw"},
      {"One Sided MPI_Get Bandwidth", "get_bw"},
      {"MPI_Put Bi-directional Bandwidth", "put_bibw"},
  };
  for (const auto& [title, name] : titles) {
    const Logs logs = logs_in(text("# OSU {}{}", title, table), {.ranks = 8});
    ASSERT_THAT(outlines(logs), ElementsAre(name + " on 2 ranks, ok: 1000 B 200000 us, 4000 B 2 us"));
    EXPECT_EQ(logs.runs[0].rows[1].busbw_gbs, 2);
    EXPECT_THAT(logs.notes, IsEmpty());
  }
  EXPECT_THAT(
      outlines(logs_in("# OSU MPI-CUDA Multiple Bandwidth / Message Rate Test v5.9\n"
                       "# Send Buffer on DEVICE (D) and Receive Buffer on HOST (H)\n"
                       "# [ pairs: 4 ] [ window size: 64 ]\n# Size  MB/s  Messages/s\n4000  8000.00  2000000.00\n")),
      ElementsAre("mbw_mr on 8 ranks, buffers=D H, ok: 4000 B 0.5 us"));
}

TEST(Osu, ReadsTheRowThatFollowsItsMemoryWarning) {
  const std::string advice = "Increase -M, --mem-limit for higher message sizes.";
  // For reductions the size is the one that was asked for.
  for (const std::string size : {"32. ", "4096"}) {
    const Logs logs =
        logs_in(with_each(osu_sample, "\n16 ", text("\nWarning! Limiting max message size to: {}{}16 ", size, advice)),
                {.ranks = 4});
    ASSERT_EQ(outlines(logs), outlines(logs_in(osu_sample, {.ranks = 4})));
    EXPECT_EQ(value_of(logs.runs[0].facts, Topic::note, "memory"), "32");
  }
}

TEST(MpiBenchmarks, ShowProcessesThatEachStartedAlone) {
  const auto ran_alone = [](const std::string& log) {
    return !facts_about(logs_in(log).runs.back().facts, Topic::ran_alone).empty();
  };
  const std::string exactly = "This test requires exactly two processes\n";
  const std::string one = with_each(imb_sample, "processes = 4", "processes = 1");
  EXPECT_TRUE(ran_alone("This test requires at least two processes\n"));
  EXPECT_TRUE(ran_alone(exactly + exactly));
  EXPECT_FALSE(ran_alone(exactly));
  EXPECT_TRUE(ran_alone(one + one));
  EXPECT_FALSE(ran_alone(one));
  EXPECT_FALSE(ran_alone(imb_sample + one));
}

TEST(Imb, ReadsItsBandwidthTests) {
  const std::string tables =
      "# Benchmarking Uniband\n# #processes = 4\n#bytes #repetitions Mbytes/sec Msg/sec\n0 1000 0.00 900\n4000 1000 "
      "2000.00 500000\n"
      "# Benchmarking Exchange\n# #processes = 4\n#bytes #repetitions t_min[usec] t_max[usec] t_avg[usec] Mbytes/sec\n"
      "4000 1000 3.00 4.00 3.50 4000.00\n"
      "# Benchmarking Unidir_put\n# #processes = 2\n#  MODE: NON-AGGREGATE\n#bytes #repetitions t[usec] Mbytes/sec\n"
      "4000 100 4.00 1000.00\n#  MODE: AGGREGATE\n#bytes #repetitions t[usec] Mbytes/sec\n4000 100 2.00 2000.00\n";
  EXPECT_THAT(outlines(logs_in(tables)),
              ElementsAre("uniband on 4 ranks, ok: 0 B 0 us, 4000 B 2 us", "exchange on 4 ranks, ok: 4000 B 1 us",
                          "put_bw on 2 ranks, mode=non-aggregate, ok: 4000 B 4 us",
                          "put_bw on 2 ranks, mode=aggregate, ok: 4000 B 2 us"));
}

TEST(Imb, KnowsWhatEachVersionPrintsForReduceScatter) {
  const std::map<std::string, int> totals = {
      {"4.1", 8}, {"2018 Update 1", 8}, {"2019", 8}, {"2019 Update 1", 32}, {"2021.7", 32}};
  for (const auto& [version, total] : totals) {
    const Logs logs = logs_in(with_each(with_each(imb_sample, "Alltoall", "Reduce_scatter"), "2021.7", version));
    EXPECT_EQ(logs.runs.at(0).rows.at(0).total_bytes, total) << version;
  }
}

TEST(Imb, ATimeOutIsAnErrorAndACutInASkippedTableIsSeen) {
  const Logs logs = logs_in(with_each(imb_sample, "# All", "32 time-out.; Time limit is over\n# All"));
  ASSERT_THAT(warnings_in(logs), ElementsAre("sizes-skipped:7"));
  EXPECT_EQ(logs.notes[0].severity, Severity::error);
  EXPECT_EQ(
      logs_in(with_each(imb_sample, "All processes entering MPI_Finalize", "Benchmarking Window")).runs.at(0).status,
      RunStatus::truncated);
}

TEST(JobScript, ExportsSeveralVariablesAndUnsetsThem) {
  const Logs logs = logs_in("+ export NCCL_ALGO=Tree NCCL_PROTO=LL\n+ unset NCCL_ALGO\n" + nccl_sample);
  EXPECT_EQ(value_of(logs.runs.at(0).facts, Topic::environment, "NCCL_PROTO"), "LL");
  EXPECT_EQ(value_of(logs.runs.at(0).facts, Topic::environment, "NCCL_ALGO"), "");
}

}  // namespace ringside
