#include "formats/logs/logs.h"
#include "support/support.h"

namespace ringside {
namespace {

class BenchLog : public testing::Test {
 protected:
  Logs read(const std::string& lines) { return read_logs({scratch.write("b.log", lines)}); }
  std::vector<RunStatus> statuses(const std::string& lines) {
    std::vector<RunStatus> all;
    for (const ringside::Run& run : read(lines).runs) all.push_back(run.status);
    return all;
  }
  static std::string with(std::string lines, const std::string& old, const std::string& replacement) {
    return lines.replace(lines.find(old), old.size(), replacement);
  }

  Scratch scratch;
  const std::string heading = R"(# ringside-bench 0.1.0 format=1
# library: Open MPI v4.1.4
# job: ranks=6 nodes=2 grid=2x3 iters=20 warmup_iters=5 datatype=float op=sum root=0 time=mean
# host: name=a first_rank=0 ranks=2
# host: name=b first_rank=2 ranks=3
# host: name=a first_rank=5 ranks=1
# environment: OMPI_MCA_btl=self,tcp
)";
  const std::string forced = R"(#
# run: collective=allgather group=row ranks=3 algorithm=ring
#      bytes    first(us)      min(us)     mean(us)      max(us)  slowest algbw(GB/s) busbw(GB/s)  wrong  ran
        3000       90.000        1.000        2.000        4.000        5      1.5000      1.0000      0  ring
# end: ok
)";
  const std::string emulated = R"(#
# run: collective=allreduce group=world ranks=6 emulation=reduce-broadcast
           8       30.000        7.000        8.000        9.000        1      0.0010      0.0017      -  -
#      phase       20.000        3.000        5.000        6.000        0  reduce
#      phase       10.000        2.000        3.000        4.000        1  broadcast
# end: ok
)";
  const std::string footer = "#\n# the default for allgather on row is never beaten by 10%\n# finished\n";
  const std::string whole = heading + forced + emulated + footer;
};

TEST_F(BenchLog, GivesARunForEachGroupAndWay) {
  using testing::ElementsAre;
  using testing::Pair;
  const Logs logs = read(whole);
  ASSERT_EQ(logs.runs.size(), 2);
  EXPECT_THAT(logs.notes, testing::IsEmpty());
  const ringside::Run& run = logs.runs[0];
  EXPECT_EQ(run.tool, "ringside-bench");
  EXPECT_EQ(describe(run), "allgather on 3 ranks, 2 nodes, group row");
  EXPECT_THAT(run.labels, ElementsAre(Pair("algorithm", "ring"), Pair("grid", "2x3")));
  EXPECT_THAT(run.hosts, ElementsAre("a", "b"));
  const Row& row = run.rows.at(0);
  EXPECT_EQ(std::tuple(row.total_bytes, row.slowest_rank, row.wrong_values, row.algorithm, row.line),
            std::tuple(3000, 5, 0, "ring", 11));
  EXPECT_EQ(std::tuple(row.first_call_seconds, row.min_seconds, row.seconds, row.max_seconds),
            std::tuple(90e-6, 1e-6, 2e-6, 4e-6));
  EXPECT_DOUBLE_EQ(row.busbw_gbs.value_or(0), 1);

  const ringside::Run& second = logs.runs[1];
  EXPECT_THAT(second.labels, ElementsAre(Pair("emulation", "reduce-broadcast")));
  ASSERT_EQ(second.rows.size(), 1);
  EXPECT_EQ(second.rows[0].wrong_values, std::nullopt);
  EXPECT_EQ(value_of(second.facts, Topic::library_version), "Open MPI v4.1.4");
  EXPECT_EQ(value_of(second.facts, Topic::environment, "OMPI_MCA_btl"), "self,tcp");
}

TEST_F(BenchLog, TheTimeIsTheOneThatWasAskedFor) {
  EXPECT_EQ(read(with(whole, "time=mean", "time=max")).runs.at(0).rows.at(0).seconds, 4e-6);
  EXPECT_EQ(read(with(whole, "time=mean", "time=min")).runs.at(0).rows.at(0).seconds, 1e-6);
}

TEST_F(BenchLog, ACutAnywhereIsSeen) {
  for (std::size_t end = heading.size(); end < whole.size() - 1; end += 3) {
    SCOPED_TRACE(whole.substr(0, end));
    std::vector<RunStatus> found;
    const std::string refusal = error_of([&] { found = statuses(whole.substr(0, end)); });
    ASSERT_EQ(refusal, "no error");
    ASSERT_EQ(found.back(), RunStatus::truncated);
  }
}

TEST_F(BenchLog, AFailureBelongsToItsRun) {
  using enum RunStatus;
  EXPECT_EQ(statuses(with(whole, "0  ring", "7  ring")), std::vector({failed, ok}));
  EXPECT_EQ(statuses(with(whole, "# end: ok", "# error: ring from 8 bytes: no\n# end: failed")),
            std::vector({failed, ok}));
  const std::string cut = heading + forced + with(emulated, "# end: ok", "");
  EXPECT_EQ(statuses(cut + "rank 1 exited on signal 11\n"), std::vector({ok, failed}));
  EXPECT_EQ(statuses(cut + "ringside-bench: rank 1: out of memory; lower -e\n"), std::vector({ok, failed}));
  EXPECT_EQ(statuses(whole + "mpirun: one process exited with non-zero status\n" + whole),
            std::vector({ok, failed, ok, ok}));
  EXPECT_EQ(statuses(cut + whole), std::vector({ok, truncated, ok, ok}));
}

TEST_F(BenchLog, ARefusedAlgorithmIsNoRun) {
  const Logs logs = read(heading + "# run: collective=allgather group=row ranks=3 algorithm=two_proc\n" +
                         "# skipped: two_proc from 12 bytes: the library refuses it\n# end: ok\n" + forced + footer);
  EXPECT_EQ(logs.runs.size(), 1);
  EXPECT_THAT(logs.notes.at(0).message, HasSubstr("skipped two_proc from 12 bytes"));
}

TEST_F(BenchLog, AnExcerptNeedsNoHeading) { EXPECT_EQ(statuses(forced), std::vector({RunStatus::ok})); }

TEST_F(BenchLog, DamageIsNamed) {
  const auto error = [&](const std::string& old, const std::string& replacement) {
    return error_of([&] { read(with(whole, old, replacement)); });
  };
  EXPECT_THAT(error("format=1", "format=2"), HasSubstr("b.log:1: this is format '2' of ringside-bench; expected 1"));
  EXPECT_THAT(error("nodes=2", "nodes=0"), HasSubstr("b.log:3: nodes is '0'; expected a whole number"));
  EXPECT_THAT(error("ranks=3 alg", "ranks=x alg"), HasSubstr("b.log:9: ranks is 'x'"));
  EXPECT_THAT(error("=allgather", "=allgahter"), HasSubstr("b.log:9: unknown collective"));
  for (const char* cell : {"-2.000", "2,000", "nan", ""}) {
    const Logs logs = read(with(whole, "2.000", cell));
    EXPECT_THAT(logs.runs.at(0).rows, testing::IsEmpty());
    EXPECT_EQ(name_of(logs.notes.at(0).code), "unreadable-row");
  }
}

TEST_F(BenchLog, ReadsTheMeasuredExample) {
  const Logs logs = read_logs({project_path("examples/logs/ringside-bench.log")});
  EXPECT_THAT(logs.notes, testing::IsEmpty());
  for (const ringside::Run& run : logs.runs)
    EXPECT_EQ(std::pair(run.status, run.rows.size()), std::pair(RunStatus::ok, 21UL));
}

}  // namespace
}  // namespace ringside
