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
      {"NCCL Broadcast", "broadcast on 4 ranks, ok: 16 B"},
      {"MPI Reduce_scatter", "reduce_scatter on 4 ranks, ok: 16 B"},
      {"MPI Reduce Scatter", "reduce_scatter on 4 ranks, ok: 16 B"},
      {"MPI", "pingpong on 2 ranks, ok: 16 B"},
  };
  for (const auto& [title, expected] : titles) {
    EXPECT_THAT(outlines(logs_in(with_each(osu_sample, "MPI Allgather", title), {.ranks = 4})),
                ElementsAre(HasSubstr(expected)));
  }
  for (const std::string title : {"MPI_Put Latency", "MPI Bandwidth", "MPI Neighbor Allgather Latency"}) {
    EXPECT_THAT(refusal_of(with_each(osu_sample, "MPI Allgather Latency", title)),
                HasSubstr("only collectives and osu_latency"));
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
      "# Benchmarking Exchange\n# #processes = 4\n#bytes #repetitions t_min[usec] t_max[usec] t_avg[usec]\n8 9 1.0 1.0 "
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

TEST(Osu, ASkippedTestsCrashIsNotTheNextOnes) {
  const Logs logs = logs_in("# OSU MPI Bandwidth Test v7.4\nSegmentation fault\n" + osu_sample);
  EXPECT_EQ(logs.runs.at(0).status, RunStatus::ok);
}

TEST(Osu, EachDatatypeIsARunAndOtherOutputIsNoRow) {
  const Logs logs =
      logs_in(osu_sample + "real: 3 1.2 s\n# Datatype: MPI_INT.\n# Size Avg Latency(us)\n16 9.50\n", {.ranks = 2});
  EXPECT_THAT(outlines(logs), ElementsAre("allgather on 2 ranks, type=MPI_CHAR, ok: 32 B 3.1 us, 64 B 4.25 us",
                                          "allgather on 2 ranks, type=MPI_INT, ok: 32 B 9.5 us"));
}

TEST(JobScript, ExportsSeveralVariablesAndUnsetsThem) {
  const Logs logs = logs_in("+ export NCCL_ALGO=Tree NCCL_PROTO=LL\n+ unset NCCL_ALGO\n" + nccl_sample);
  EXPECT_EQ(value_of(logs.runs.at(0).facts, Topic::environment, "NCCL_PROTO"), "LL");
  EXPECT_EQ(value_of(logs.runs.at(0).facts, Topic::environment, "NCCL_ALGO"), "");
}

}  // namespace ringside
