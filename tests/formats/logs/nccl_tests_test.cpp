#include "formats/logs/samples.h"

namespace ringside {

TEST(NcclTests, GivesRowsHostsAndSettings) {
  const Logs logs = logs_in(
      "# nccl-tests version 2.17.8 nccl-headers=22902 nccl-library=22807\n"
      "# Collective test starting: all_reduce_perf_mpi\n" +
      nccl_sample);
  ASSERT_THAT(outlines(logs), ElementsAre(nccl_outline));
  EXPECT_THAT(logs.notes, IsEmpty());
  const auto& run = logs.runs[0];
  EXPECT_THAT(run.hosts, ElementsAre("7a1", "b2"));
  EXPECT_EQ(value_of(run.facts, Topic::library_version), "2.28.7");
  EXPECT_EQ(value_of(run.facts, Topic::gpu), "NVIDIA H100");
  EXPECT_EQ(value_of(run.facts, Topic::setting, "warmup iters"), "5");
  EXPECT_EQ(run.rows[1].busbw_gbs, 31.46);
  EXPECT_EQ(run.rows[1].in_place_seconds, 202e-6);
  EXPECT_EQ(run.rows[1].line, 11);
}

TEST(NcclTests, ReadsEveryLayoutWithAndWithoutItsHeading) {
  const std::vector<std::pair<std::string, std::string>> layouts = {
      {"bytes N type op time algbw busbw res time algbw busbw res",
       "sum 0.200 20.97 31.46 5e-07 0.202 20.76 31.15 5e-07"},
      {"size count type redop time algbw busbw error time algbw busbw error",
       "sum 200.0 20.97 31.46 5e-07 202.0 20.76 31.15 5e-07"},
      {"size count type redop root time algbw busbw #wrong time algbw busbw #wrong",
       "sum -1 200.0 20.97 31.46 N/A 202.0 20.76 31.15 N/A"},
      {"size count type redop root time algbw busbw #wrong time algbw busbw #wrong timestamp",
       "sum -1 200.0 20.97 31.46 0 202.0 20.76 31.15 0 2026-01-02 03:04:05"},
      {"size count type redop root time algbw busbw #wrong i_min i_max i_p99 i_cv% time algbw busbw #wrong i_min i_max "
       "i_p99 i_cv%",
       "sum -1 200.0 20.97 31.46 0 190.0 220.0 219.0 2.10 202.0 20.76 31.15 0 191.0 221.0 220.0 2.20"},
      {"size count type redop root time algbw busbw #wrong time algbw busbw #wrong algo proto nchannels",
       "sum -1 200.0 20.97 31.46 0 202.0 20.76 31.15 0 RING SIMPLE 56"},
  };
  for (const auto& [heading, cells] : layouts) {
    for (const std::string& above : {"# " + heading + "\n", std::string()}) {
      const Logs logs = logs_in(text("{}4194304 1048576 float {}\n", above, cells));
      ASSERT_THAT(outlines(logs), ElementsAre("allreduce on 4 ranks, ok: 4194304 B 200 us")) << above << cells;
      EXPECT_DOUBLE_EQ(logs.runs[0].rows[0].in_place_seconds.value_or(0), 202e-6) << above << cells;
      EXPECT_THAT(warnings_in(logs), IsEmpty());
    }
  }
}

TEST(NcclTests, TakesTheTimeFromTheBandwidthWhereItIsHiddenOrCoarse) {
  const Logs host = logs_in(with_each(nccl_heading, " time", " cputime") +
                            "4000000 1000000 float sum -1 3.10 20.00 30.00 0 3.20 20.00 30.00 0\n");
  EXPECT_DOUBLE_EQ(host.runs.at(0).rows.at(0).seconds, 200e-6);
  const Logs coarse =
      logs_in(nccl_heading + "58400000000 14600000000 float sum -1 2.9e+07 2.00 3.00 0 2.9e+07 2.00 3.00 0\n");
  EXPECT_DOUBLE_EQ(coarse.runs.at(0).rows.at(0).seconds, 29.2);
}

TEST(NcclTests, ReadsRcclTests) {
  std::string log = with_each(nccl_sample, "nThread 1 nGpus 2", "nThreads: 1 nGpus: 2 nRanks: 1");
  log = with_each(with_each(log, "# Using", "rccl-tests: Version develop:abc\n# Using"), " NVIDIA H100", "");
  log = with_each(with_each(log, "#wrong\n", "#wrong algo proto nchannels\n"), "0\n  4", "0 TREE LL128 8\n  4");
  const Logs logs = logs_in(log);
  ASSERT_THAT(outlines(logs), ElementsAre(nccl_outline));
  const auto& run = logs.runs[0];
  EXPECT_EQ(run.tool, "rccl-tests");
  EXPECT_EQ(value_of(run.facts, Topic::setting, "nThread"), "1");
  EXPECT_EQ(text("{} {} {}", run.rows[0].algorithm, run.rows[0].protocol, run.rows[0].channels), "tree LL128 8");
}

TEST(NcclTests, JoinsRowsThatDebugLinesCut) {
  const std::string cut =
      "7a1:11:21 [0] NCCL INFO AllReduce: 1048576 Bytes -> Algo TREE proto LL channel{Lo..Hi}={0..1}\n";
  // The host's name begins with a digit, and runs into the cell before it.
  const Logs logs = logs_in(
      with_each(with_each(nccl_sample, "-1  100.0", "-1" + cut + cut + "  100.0"), "0  101.0", "0" + cut + "  101.0"));
  ASSERT_THAT(outlines(logs), ElementsAre(nccl_outline));
  EXPECT_EQ(logs.runs[0].rows[0].in_place_seconds, 101e-6);
  EXPECT_EQ(logs.runs[0].rows[0].algorithm, "tree");
}

TEST(NcclTests, InfersTheCollectiveFromTheCells) {
  const std::map<std::string, std::string> rows = {
      {"allgather on 4 ranks", "250000 float none -1 200.0 20.00 15.00 0 200.0 20.00 15.00 0"},
      {"alltoall on 4 ranks", "250000 float none -1 200.0 20.00 15.00 0 200.0 20.00 15.00 N/A"},
      {"reduce_scatter on 8 ranks", "250000 half sum -1 200.0 20.00 17.50 0 200.0 20.00 17.50 0"},
      {"broadcast", "1000000 float none 0 200.0 20.00 20.00 0 200.0 20.00 20.00 0"},
      {"reduce", "1000000 float sum 0 200.0 20.00 20.00 0 200.0 20.00 20.00 0"},
      {"sendrecv", "1000000 float sum -1 200.0 20.00 20.00 0 200.0 20.00 20.00 N/A"},
  };
  for (const auto& [expected, cells] : rows) {
    const Logs logs = logs_in(text("{}4000000 {}\n", nccl_heading, cells));
    EXPECT_EQ(describe(logs.runs.at(0)), expected);
    EXPECT_EQ(name_of(logs.notes.at(0).code), "collective-inferred");
  }
}

TEST(NcclTests, AsksForACollectiveThatTheCellsLeaveOpen) {
  const std::string log = nccl_heading + "4000000 250000 float none 0 200.0 20.00 15.00 0 200.0 20.00 15.00 0\n";
  EXPECT_THAT(logs_in(log).notes.at(0).message, HasSubstr("may be gather or scatter"));
  EXPECT_EQ(logs_in(log, {Collective::gather}).runs.at(0).collective, Collective::gather);
  EXPECT_EQ(logs_in(log, {}, "scatter.log").runs.at(0).collective, Collective::scatter);
  EXPECT_EQ(logs_in("+ srun ./gather_perf -b 4M\n" + log).runs.at(0).collective, Collective::gather);
  EXPECT_THAT(warnings_in(logs_in(log, {Collective::allreduce})),
              ElementsAre("collective-doubtful:1", "inconsistent-row:2"));
}

TEST(NcclTests, TellsRunsAndTheirEndingsApart) {
  const std::string start = nccl_preamble + nccl_heading;
  const Logs logs =
      logs_in(nccl_sample + start + nccl_table + start + "b2: Test NCCL failure common.cu:9 'internal error'\n" +
              with_each(nccl_sample, "0 OK", "2 FAILED") + start + "srun: error: b2: task 1: Segmentation fault\n");
  std::vector<std::string_view> statuses;
  statuses.reserve(logs.runs.size());
  for (const auto& run : logs.runs) statuses.push_back(name_of(run.status));
  EXPECT_THAT(statuses, ElementsAre("ok", "truncated", "failed", "failed", "failed"));
  EXPECT_THAT(value_of(logs.runs.at(2).facts, Topic::failure), HasSubstr("internal error"));
}

TEST(NcclTests, FindsWrongValuesEvenInAFragment) {
  for (const std::string root : {"-1", "0"}) {
    const Logs logs = logs_in("4000000 1000000 float sum " + root + " 200.0 20.00 20.00 0 200.0 20.00 20.00 2.1e+06\n");
    EXPECT_EQ(logs.runs.at(0).rows.at(0).wrong_values, 2'100'000);
    EXPECT_EQ(logs.runs.at(0).status, RunStatus::failed);
  }
}

TEST(NcclTests, ReportsEachRowThatItCannotRead) {
  for (const auto& [good, bad] : std::map<std::string, std::string>{{"100.0", "XXX"},
                                                                    {"262144  float", "262144  f4"},
                                                                    {"  1048576  262144", "  l048576  262144"},
                                                                    {"10.49", "-10.49"},
                                                                    {" 100.0", " 1e300"}}) {
    const Logs logs = logs_in(with_each(nccl_sample, good, bad));
    EXPECT_THAT(warnings_in(logs), ElementsAre("unreadable-row:8")) << bad;
    EXPECT_EQ(logs.runs.at(0).rows.size(), 1) << bad;
  }
  const Logs cut = logs_in(nccl_sample.substr(0, nccl_sample.find(".97")));
  EXPECT_THAT(warnings_in(cut), ElementsAre("unreadable-row:9"));
  EXPECT_THAT(outlines(cut), ElementsAre("allreduce on 4 ranks, 2 nodes, truncated: 1048576 B 100 us"));
}

TEST(NcclTests, CountsOneGroupOfASplit) {
  std::string log = with_each(with_each(nccl_sample, "1 Group  0", "1 Group  1"), "3 Group  0", "3 Group  1");
  log = with_each(with_each(log, "15.73", "10.49"), "31.46", "20.97");
  EXPECT_EQ(describe(logs_in(log).runs.at(0)), "allreduce on 2 ranks, 2 nodes, group split");
}

TEST(NcclTests, SeesProcessesThatRanAlone) {
  const std::string start = nccl_preamble + nccl_heading;
  const Logs logs = logs_in(start + start + nccl_table + nccl_table + nccl_footer + nccl_footer);
  ASSERT_EQ(logs.runs.size(), 1);
  EXPECT_EQ(facts_about(logs.runs[0].facts, Topic::ran_alone).size(), 1);
}

TEST(NcclTests, KeepsEachRowsTypeAndOperatorInOrder) {
  const Logs logs = logs_in(nccl_preamble + nccl_heading + nccl_table +
                            with_each(nccl_table, "float    sum", "int32 max") + nccl_footer);
  std::vector<std::string> labels;
  for (const Row& row : logs.runs.at(0).rows) labels.push_back(row.type + " " + row.op);
  EXPECT_THAT(labels, ElementsAre("float sum", "float sum", "int32 max", "int32 max"));
  EXPECT_EQ(value_of(logs.runs[0].facts, Topic::setting, "validation"), "1");
}

TEST(NcclTests, ReadsRowsWithTagsInside) {
  const std::string tagged = with_each(with_each(nccl_sample, " -1 ", " -1[0] "), " 0  ", " 0[0]  ");
  EXPECT_THAT(outlines(logs_in("[0] " + with_each(tagged, "\n", "\n[0] "))), ElementsAre(nccl_outline));
}

TEST(NcclTests, CountsNodesThatShareAName) {
  const std::string alike = with_each(nccl_sample, " b2 ", " 7a1 ");
  EXPECT_THAT(outlines(logs_in(alike)), ElementsAre(nccl_outline));
  // Each process sees one GPU, and so only NCCL can tell.
  const std::string blind =
      with_each(with_each(with_each(alike, "device  1", "device  0"), "0000:18:00", "0x00"), "0000:19:00", "0x00");
  EXPECT_EQ(logs_in(blind).runs.at(0).nodes, 1);
  EXPECT_EQ(logs_in("7a1:1:2 [0] NCCL INFO comm 0x1 rank 0 nRanks 4 nNodes 2 localRanks 2\n" + blind).runs.at(0).nodes,
            2);
  // Two ranks on one GPU get no further than this.
  EXPECT_EQ(logs_in(alike.substr(0, nccl_preamble.size())).runs.at(0).nodes, 1);
}

TEST(NcclTests, KnowsHypercubesBandwidths) {
  EXPECT_THAT(warnings_in(logs_in("# Collective test starting: hypercube_perf\n" +
                                  nccl_preamble.substr(0, nccl_preamble.find("#  Rank  2")) + nccl_heading +
                                  "4000000 500000 float -1 100.0 20.00 20.00 0 100.0 20.00 20.00 0\n" + nccl_footer)),
              IsEmpty());
}

}  // namespace ringside
