#include "formats/logs/samples.h"

namespace ringside {

TEST(CsvLog, ReadsATableHoweverItWasSaved) {
  for (const std::string table : {
           "size_bytes,time_us\n1024,12.5\n1048576,1250.25\n",
           "\xEF\xBB\xBFResults, second try\r\n,\r\nSize (B),Time [\xC2\xB5s],\r\n1024,12.5,\r\n,,\r\n1048576,1250.25,",
           "sep=;\nbytes;Latency (\xB5s)\n1.024;12,5\n1.048.576;1.250,25\n",
           "bytes;time_us\n1\u202F024;12,50\n1\u00A0048\u00A0576;1 250,25\n",
           "bytes;time_us\n1'024;12.5\n1'048'576;1'250.25\n",
           "bytes\ttime_us\n1.024\t12,500\n1.048.576\t1250,250\n",
           "\"bytes\",\"time_us\"\n\"1,024\",\"12.5\"\n\"1,048,576\",\"1,250.25\"\n",
           "bytes,time_us\n1024,\"12,5\"\n1048576,\"1250,25\"\n",
           "size_KiB,latency_ns\n1,12500\n1024,1.25025E+06\n",
           "size,time\n1K,12.5 us\n1 MiB,1.25025ms\n",
           "size,count,time\n(B),(elements),(us)\n1024,256,12.5\n1048576,262144,1250.25\n",
           ",size,time,algbw\n0,1024,12.5,0.08\n1,1048576,1250.25,0.84\n",
           "bytes;time_us\n1\u2009024;12,5\n1 048 576;1\u2009250,25\n",
           // NOLINTNEXTLINE(bugprone-suspicious-missing-comma): the longer tables take two lines
           "Results:\n\n| size | time (us) |\n|---:|:--|\n| 1 KiB | **12.5** |\n| 1MiB | 1250.25 |\n\nAny "
           "idea?\n\n|a|b|\n|1|2|\n",
           "bytes | time_us\n--- | ---\n1024 | 12.5\n1048576 | 1,250.25\n",
           "||payload||time||\n|1KiB|12.5us|\n|1MiB|1.25025ms|\n",
           "+--+--+\n| size | count | type_of_link | time_us |\n+==+==+\n| 1024 | 1 | | 12.5 |\n+--+--+\n| 1048576 | 2 "
           "| | 1250.25 |\n",
           "\u250C\u2500\u2510\n\u2502 size \u2502 time_us \u2502\n\u251C\u2500\u253C\u2524\n\u2502 1024 \u2502 12.5 "
           "\u2502\n\u2502 1048576 \u2502 1250.25 \u2502\n",
           "| size | type | time (us) | algbw | busbw |\n| 1024 | | 12.5 | 0.08 | 0.12 |\n| 1048576 | | 1250.25 | 0.84 "
           "| 1.26 |\n",
           "size time_us\n1024 12.5\n1048576 1250.25\ndone\n",
           "# Message size   Time (us)\n  1 KiB   12.5\n  1 MiB   1250.25\n",
           "# a comment\nbytes,time_ms\n1024,0.0125\nbytes,time_ms\n# another\n1048576,1.25025\n",
       }) {
    const Logs logs = logs_in(table, {Collective::allreduce, 4});
    EXPECT_THAT(outlines(logs), ElementsAre("allreduce on 4 ranks, ok: 1024 B 12.5 us, 1048576 B 1250.25 us")) << table;
    EXPECT_THAT(warnings_in(logs), IsEmpty()) << table;
  }
}

TEST(CsvLog, WarnsOfNumbersThatCanBeReadInTwoWays) {
  const LogOptions options{Collective::broadcast};
  for (const std::string table :
       {"bytes\ttime_us\n8\t12,500\n", "bytes;time_us\n8;12,500\n", "bytes,time_us\n1.07E+09,5\n"})
    EXPECT_THAT(warnings_in(logs_in(table, options)), ElementsAre("ambiguous-number:2")) << table;
  EXPECT_THAT(outlines(logs_in("bytes;time_us\n8;12,500\n", options)), ElementsAre("broadcast, ok: 8 B 12.5 us"));
}

TEST(CsvLog, RefusesAPointThatMayMarkThousands) {
  for (const std::string table :
       {"bytes;time_us\n8;2.500\n", "bytes\ttime_us\n8\t2.500\n4\t900\n", "bytes,time_us\n1073741824,2.500\n"})
    EXPECT_THAT(refusal_of(table), HasSubstr(":2: '2.500' is ambiguous")) << table;
  for (const std::string table :
       {"bytes;time_us\n8;2.500\n4;0.900\n", "bytes\ttime_us\n8\t2.500\n", "bytes,time_us\n8,2.500\n4,2\n"})
    EXPECT_THAT(outlines(logs_in(table)), ElementsAre(HasSubstr("8 B 2.5 us"))) << table;
}

TEST(CsvLog, ReadsRcclTests) {
  std::string table =
      "numCycle,collective,nodes,ranks,ranksPerNode,gpusPerRank,size,type,redop,inplace,time,algbw,busbw,#wrong\n";
  for (const int cycle : {0, 1}) {
    for (const int in_place : {0, 1})
      table += text("{},\"AllReduce\",2,2,1,2,8,\"half\",\"sum\",{},{}.0,0.00,0.00,\"0\"\n", cycle, in_place,
                    20 + (2 * cycle) + in_place);
  }
  const Logs logs = logs_in(table);
  ASSERT_THAT(outlines(logs), ElementsAre("allreduce on 4 ranks, 2 nodes, ok: 8 B 20 us, 8 B 22 us"));
  EXPECT_EQ(logs.runs[0].rows[1].in_place_seconds, 23e-6);
  EXPECT_EQ(logs.runs[0].rows[1].type + " " + logs.runs[0].rows[1].op, "half sum");
  EXPECT_EQ(outlines(logs_in(with_each(table, ",", "\t"))), outlines(logs));
  const std::string without_mpi =
      with_each(with_each(table, "nodes,ranks,ranksPerNode,gpusPerRank", "gpus"), "2,2,1,2,", "4,");
  EXPECT_THAT(outlines(logs_in(without_mpi)), ElementsAre("allreduce on 4 ranks, 1 node, ok: 8 B 20 us, 8 B 22 us"));
}

TEST(CsvLog, MakesLabelsOfTheColumnsThatTellRunsApart) {
  const std::string table =
      "op,np,setup,iterations,bytes,time_us,cv_percent\n"
      "all_reduce,4,\"a, \"\"b\"\"\",1000,8,1,0.5\nall_reduce,4,\"a, \"\"b\"\"\",100,16,2,0.6\n"
      "all_reduce,4,c,1000,8,3,0.7\nall_reduce,4,c,100,16,4,0.8\nBcast,2,c,1000,8,5,0.9\n";
  EXPECT_THAT(outlines(logs_in(table)), ElementsAre("allreduce on 4 ranks, setup=a, \"b\", ok: 8 B 1 us, 16 B 2 us",
                                                    "allreduce on 4 ranks, setup=c, ok: 8 B 3 us, 16 B 4 us",
                                                    "broadcast on 2 ranks, setup=c, ok: 8 B 5 us"));
  EXPECT_THAT(outlines(logs_in(table, {.where = {{"setup", "C"}, {"collective", "bcast"}}})),
              ElementsAre("broadcast on 2 ranks, setup=c, ok: 8 B 5 us"));
  EXPECT_THAT(refusal_of(table, {.where = {{"setpu", "c"}}}), HasSubstr("did you mean 'setup'?"));
  EXPECT_THAT(refusal_of(table, {.where = {{"setup", "d"}}}), HasSubstr("matches --where setup=d"));
}

TEST(CsvLog, MapsColumnsThatItCannotUnderstand) {
  const std::string table = "bytes_per_pe,wall\n16,2500\n";
  EXPECT_THAT(refusal_of(table, {.columns = {{"time_ns", "wall"}}}), HasSubstr("with --column bytes=NAME"));
  EXPECT_THAT(refusal_of("bytes,time\n16,2500\n"), HasSubstr(":1: the column 'time' has no unit"));
  const Logs logs = logs_in(table, {.columns = {{"bytes", "bytes_per_pe"}, {"time_ns", "wall"}}});
  EXPECT_THAT(outlines(logs), ElementsAre("an unnamed collective, ok: 16 B 2.5 us"));
  EXPECT_THAT(warnings_in(logs), ElementsAre("collective-unknown:2"));
}

TEST(CsvLog, GetsTimesFromBandwidths) {
  const LogOptions options{Collective::allreduce, 4};
  for (const std::string table :
       {"bytes,busbw_GBs\n4000000,30\n", "bytes,busbw (Gb/s)\n4000000,240\n", "bytes,algbw MB/s\n4000000,20000\n"})
    EXPECT_THAT(outlines(logs_in(table, options)), ElementsAre(HasSubstr("4000000 B 200 us"))) << table;
  EXPECT_THAT(refusal_of("bytes,busbw\n4000000,30\n"), HasSubstr("only with --collective and --ranks"));
}

TEST(CsvLog, ReportsRowsThatItCannotRead) {
  const Logs logs = logs_in("bytes,time_us,wrong\n8,1,0\n16,fast,0\n32,-1,0\n64\nmean,2,0\n128,1e-310,0\n256,3,7\n",
                            {Collective::reduce});
  EXPECT_THAT(outlines(logs), ElementsAre("reduce, failed: 8 B 1 us, 256 B 3 us"));
  EXPECT_THAT(warnings_in(logs),
              ::testing::UnorderedElementsAre("unreadable-row:3", "unreadable-row:4", "unreadable-row:5",
                                              "unreadable-row:6", "unreadable-row:7"));
  EXPECT_THAT(refusal_of("bytes,time_us\n"), HasSubstr("no rows"));
  EXPECT_THAT(refusal_of("bytes,time_us\n8,\"1\n16,2\n"), HasSubstr(":2: a quote opens here"));
}

TEST(CsvLog, SeesWhatTheJobPrintedAboveIt) {
  const std::string table = "bytes,time_us\n8,1.5\n";
  const Logs died = logs_in("srun: error: b2: task 1: Segmentation fault\n" + table);
  ASSERT_EQ(died.evidence.size(), 1);
  EXPECT_EQ(died.evidence[0].status, RunStatus::failed);
  EXPECT_THAT(outlines(logs_in(with_each(nccl_sample, "0 OK", "2 FAILED") + table)),
              ElementsAre(HasSubstr("ok: 8 B 1.5 us"), with_each(nccl_outline, "ok", "failed")));
  EXPECT_EQ(outlines(logs_in(nccl_preamble + table)), outlines(logs_in(table)));
}

TEST(CsvLog, ADrawnTableGoesOnAfterAnInterruption) {
  const std::string outline = "an unnamed collective, ok: 8 B 1.5 us, 16 B 900 us";
  for (const std::string gap :
       {"\n", "warning: retrying\n", "Large sizes\n", "\nmessage: the link is down\n2 retries\n\n"}) {
    EXPECT_THAT(outlines(logs_in(text("size time_us\n8 1.5\n{}16 900\n", gap))), ElementsAre(outline)) << gap;
    EXPECT_THAT(outlines(logs_in(text("|size|time_us|\n|-|-|\n{0}|8|1.5|\n{0}|16|900|\n", gap))), ElementsAre(outline))
        << gap;
  }
  EXPECT_THAT(outlines(logs_in("size time_us\n8 1.5\n16 900\n\nrank idle\n0 2.5\n")), ElementsAre(outline));
}

TEST(CsvLog, KnowsTheWordsForAFailedRun) {
  const auto status_for = [](const std::string& word) {
    return logs_in("bytes,time_us,status\n8,1," + word).runs.at(0).status;
  };
  for (const std::string word : {"Timed out", "killed", "FAILED (oom)", "CANCELLED by 0", "OUT_OF_MEMORY", "error: 3"})
    EXPECT_EQ(status_for(word), RunStatus::failed) << word;
  for (const std::string word : {"COMPLETED", "error-free", "failover"})
    EXPECT_EQ(status_for(word), RunStatus::ok) << word;
}

TEST(CsvLog, KnowsAFailedRunUnderOtherHeadings) {
  const auto status_for = [](std::string_view column, std::string_view cell) {
    return logs_in(text("bytes,time_us,{}\n8,1,{}\n", column, cell)).runs.at(0).status;
  };
  for (const auto& [column, bad, good] :
       {std::array{"validation", "Fail", "0"}, std::array{"Result", "FAIL", "PASS"}, std::array{"passed", "False", "1"},
        std::array{"job_state", "FAILED", "COMPLETED"}, std::array{"ExitCode", "0:9", "0:0"},
        std::array{"errors", "512", "0"}, std::array{"wrong_oop", "3", "N/A"},
        std::array{"status", "mismatch", "ok"}}) {
    EXPECT_EQ(status_for(column, bad), RunStatus::failed) << column;
    EXPECT_EQ(status_for(column, good), RunStatus::ok) << column;
  }
  EXPECT_EQ(status_for("error", "0.3"), RunStatus::ok);
  EXPECT_EQ(status_for("variant", "timeout"), RunStatus::ok);
}

TEST(CsvLog, FindsTheUnitOfTimeWhateverTheOtherUnits) {
  for (const std::string table : {"size_MB,time,algbw\n1,0.5,2.1\n", "bytes,time,algbw MB/s\n1048576,500,2097\n"})
    EXPECT_THAT(outlines(logs_in(table)), ElementsAre(HasSubstr("1048576 B 500 us"))) << table;
}

TEST(CsvLog, ALargestSizeCannotTakeNoTime) {
  const Logs logs = logs_in("bytes,seconds\n8,0.000\n1048576,0.001\n2097152,0\n", {Collective::reduce});
  EXPECT_THAT(outlines(logs), ElementsAre("reduce, ok: 8 B 0 us, 1048576 B 1000 us"));
  EXPECT_THAT(warnings_in(logs), ElementsAre("unreadable-row:4"));
}

TEST(CsvLog, NoCutInsideTheLastCellMakesARunFaster) {
  for (const std::string table :
       {"bytes,time_us\n1048576,110.25\n2097152,215.50\n4194304,1426.75",
        "bytes,time_us\n1048576,110\n2097152,215\n4194304,426",
        "bytes;time_us\n1048576;110,2\n2097152;215\n4194304;426,75", "bytes,algbw,time_us\n4194304,0.98,4267",
        "bytes,seconds\n1048576,0.00011\n2097152,0.000215\n4194304,0.000426",
        "size  time_us\n1048576  110\n2097152  215\n4194304  426",
        "host,bytes,time_ns\na,4194304,4.1e+05\nb,4194304,4.2e+05\nc,4194304,4.3e+05",
        "time_us,bytes\n110,1048576\n215,2097152\n426,4194304",
        "bytes,time_us,wrong\n1048576,110,0\n2097152,215,0\n4194304,426,12",
        "bytes,time_us,status\n1048576,110,ok\n2097152,215,ok\n4194304,426,timeout"}) {
    const LogOptions options{.collective = Collective::allreduce, .ranks = 8};
    const Logs whole = logs_in(table, options);
    EXPECT_THAT(warnings_in(whole), IsEmpty()) << table;
    EXPECT_EQ(outlines(whole), outlines(logs_in(table + "\n", options)));
    for (std::size_t end = table.rfind('\n') + 2; end < table.size(); ++end) {
      Logs cut;
      try {
        cut = logs_in(table.substr(0, end), options);
      } catch (const InputError&) {
        continue;
      }
      // A drawn table's row needs two cells to be known as one.
      if (!warnings_in(cut).empty() || (table.starts_with("size") && end <= table.rfind(' ') + 1)) continue;
      const Row& row = cut.runs.back().rows.back();
      EXPECT_EQ(row.bytes, 4194304) << table.substr(0, end);
      EXPECT_GT(row.seconds, 0.9 * whole.runs.back().rows.back().seconds) << table.substr(0, end);
      EXPECT_EQ(cut.runs.back().status, whole.runs.back().status) << table.substr(0, end);
    }
  }
}

TEST(CsvLog, ALastCellThatNothingVouchesForIsKeptWithADoubt) {
  const Logs logs = logs_in("bytes,time_us\n1048576,850", {.collective = Collective::allreduce});
  EXPECT_THAT(warnings_in(logs), ElementsAre("ambiguous-number:2"));
  EXPECT_EQ(logs.runs.at(0).rows.size(), 1);
}

}  // namespace ringside
