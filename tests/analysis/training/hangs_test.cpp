// Jobs that hung, from made-up dumps and reports of ncclras.
#include <algorithm>
#include <iostream>

#include "analysis/compare.h"
#include "core/text.h"
#include "job_files.h"
#include "simulated_hang.h"

namespace ringside {
namespace {

using ::testing::AllOf;
using ::testing::ElementsAre;
using ::testing::IsEmpty;

TEST(SeededHangs, NameTheCulpritAndHardlyEverAnInnocent) {
  constexpr int trials = 24;
  std::mt19937 random(3);
  int jobs = 0;
  int exact = 0;
  int with_innocent = 0;
  for (int kind = 0; kind <= static_cast<int>(SeededFault::wrong_kind); ++kind) {
    const auto fault = static_cast<SeededFault>(kind);
    for (int trial = 0; trial < trials; ++trial) {
      const SimulatedHang hang = simulate_hang(fault, trial % 2 == 1, random);
      std::vector<const RankDump*> dumps;
      dumps.reserve(hang.dumps.size());
      for (const RankDump& dump : hang.dumps) dumps.push_back(&dump);
      const Findings findings = judge_dumps(dumps, {.count = hang.ranks}).findings;
      const Verdict verdict = verdict_of(findings);
      if (fault == SeededFault::none) {
        EXPECT_EQ(verdict, trial % 2 == 1 ? Verdict::unjudged : Verdict::pass);
        continue;
      }
      // Two calls may be swapped without harm.
      if (fault == SeededFault::calls_swapped && verdict < Verdict::fail) continue;
      EXPECT_EQ(verdict, Verdict::invalid) << kind << " " << trial;
      const std::vector<int> blamed = blamed_by(findings, verdict).ranks;
      ++jobs;
      exact += blamed == std::vector{hang.culprit} ? 1 : 0;
      with_innocent += std::ssize(blamed) > std::count(blamed.begin(), blamed.end(), hang.culprit) ? 1 : 0;
    }
  }
  std::cout << text("{} seeded hangs: the culprit alone in {}, an innocent rank in {}\n", jobs, exact, with_innocent);
  EXPECT_GE(exact, 0.95 * jobs);
  EXPECT_LT(with_innocent, 0.01 * jobs);
}

std::string dumped_entry(int sequence, const char* state, const std::string& name = "all_reduce", int p2p = 0) {
  return text(
      R"({{"process_group": ["0", "default_pg"], "collective_seq_id": {}, "p2p_seq_id": {}, "profiling_name": "nccl:{}",
    "input_sizes": [[4, 2]], "input_dtypes": ["Float"], "state": "{}", "retired": false,
    "frames": [{{"filename": "/lib/torch/c10d.py"}}, {{"filename": "train.py", "line": 2{}, "name": "main"}}]}})",
      sequence, p2p, name, state, sequence);
}

NamedFiles dumps_with(const std::vector<std::vector<std::string>>& entries) {
  NamedFiles files;
  std::vector<std::string> ranks;
  while (ranks.size() < entries.size()) ranks.push_back(std::to_string(ranks.size()));
  for (const std::vector<std::string>& own : entries) {
    files.emplace_back(
        text("gpu7_rank_{}.json", files.size()),
        text(R"({{"pg_config": {{"0": {{"ranks": "[{}]"}}}}, "entries": [{}]}})", join(ranks, ", "), join(own, ",")));
  }
  return files;
}

const std::vector<std::string> idle_entries = {dumped_entry(1, "completed")};
const std::vector<std::string> waiting_entries = {dumped_entry(1, "completed"), dumped_entry(2, "scheduled")};

TEST(Dumps, GiveTheCulpritItsHostItsLastCallAndItsVictims) {
  NamedFiles files = dumps_with({waiting_entries, idle_entries, waiting_entries});
  files.emplace_back("job.log", info_on("b", "comm 0x1 rank 1 nranks 3 cudaDev 0 - Init COMPLETE") +
                                    info_on("c", "comm 0x2 rank 1 nranks 2 cudaDev 0 - Init COMPLETE"));
  const Check check = check_files(files);
  EXPECT_EQ(check.verdict, Verdict::invalid);
  EXPECT_THAT(blamed_by(check.findings, check.verdict).hosts, ElementsAre("b"));
  EXPECT_THAT(said_as(check, "rank-absent"),
              AllOf(HasSubstr("Rank 1 on b"), HasSubstr("ranks 0, 2 wait"), HasSubstr("train.py:21 in main")));
}

TEST(Dumps, ThatAgreeBlameNobody) {
  const Check stuck = check_files(dumps_with({waiting_entries, waiting_entries}));
  EXPECT_EQ(first_cause_of(stuck), "ranks-all-waiting");
  EXPECT_THAT(culprits_of(stuck), IsEmpty());
  EXPECT_EQ(check_files(dumps_with({idle_entries, idle_entries})).verdict, Verdict::pass);
  EXPECT_EQ(check_files(dumps_with({idle_entries, {dumped_entry(2, "completed")}})).verdict, Verdict::unjudged);
}

TEST(Dumps, AnEmptyOrCutOneIsTheCulpritsButMostMissingAreNot) {
  NamedFiles files = dumps_with({waiting_entries, waiting_entries, waiting_entries, waiting_entries});
  for (const std::size_t kept : {100, 5, 0}) {
    files.back().second.resize(kept);
    EXPECT_THAT(culprits_of(check_files(files)), ElementsAre(3)) << kept;
  }
  const Check few = check_files({files.front()});
  EXPECT_THAT(culprits_of(few), IsEmpty());
  EXPECT_THAT(said_as(few, "rank-absent"), HasSubstr("TORCH_NCCL_DUMP_ON_TIMEOUT=1"));
}

TEST(Dumps, AnEarlierErrorOutranksThemAndTheyOutrankTheWatchdog) {
  NamedFiles files = dumps_with({waiting_entries, idle_entries, waiting_entries});
  files.emplace_back("job.log", "[rank1]: torch.OutOfMemoryError: CUDA out of memory.\n");
  EXPECT_EQ(first_cause_of(check_files(files)), "out-of-memory");
  EXPECT_THAT(culprits_of(check_files(files)), ElementsAre(1));
  files.back().second =
      "[rank1]: [Rank 1] Watchdog caught collective operation timeout: WorkNCCL(SeqNum=2, OpType=ALLREDUCE,\n";
  EXPECT_THAT(culprits_of(check_files(files)), ElementsAre(1));
}

TEST(Dumps, ABatchOfSendsTakesTheStateOfItsLastEntry) {
  const auto batch = [](int rank, const char* state) -> std::vector<std::string> {
    return {dumped_entry(0, "scheduled", text("send {}->{}", rank, 1 - rank), 1),
            dumped_entry(0, "scheduled", text("recv {}<-{}", rank, 1 - rank), 1),
            dumped_entry(0, state, "coalesced", 1)};
  };
  EXPECT_EQ(check_files(dumps_with({batch(0, "completed"), batch(1, "completed")})).verdict, Verdict::pass);
  EXPECT_EQ(first_cause_of(check_files(dumps_with({batch(0, "scheduled"), batch(1, "scheduled")}))),
            "ranks-all-waiting");
  EXPECT_EQ(first_cause_of(check_files(dumps_with(
                {{dumped_entry(0, "scheduled", "send 0->1", 1)}, {dumped_entry(0, "scheduled", "send 1->0", 1)}}))),
            "order-differs");
}

std::string ras_text_with(const std::string& errors, const std::string& warnings) {
  return "NCCL version 2.27.3\nJob summary\n===========\n\nCommunicators... (0.00s)\n=============\n"
         "    0         1         2        4         8        8   RUNNING  MISMATCH\n\nErrors\n======\n\n" +
         errors + "\nWarnings\n========\n\n" + warnings;
}

TEST(Ras, TwoReportsWithTheSameCountsAreAHang) {
  const auto report = [](int ahead) {
    return ras_text_with(
        "", text("#0-0 (9e) MISMATCH\n  Communicator ranks have different AllReduce operation counts\n"
                 "  7 ranks have launched up to operation {}\n  Rank 5 has launched up to operation {} -- GPU 1 "
                 "managed by process 77 on node 192.0.2.2\n",
                 ahead, ahead - 1));
  };
  EXPECT_EQ(check_files({{"a.txt", report(9)}}).verdict, Verdict::unjudged);
  EXPECT_EQ(check_files({{"a.txt", report(9)}, {"b.txt", report(20)}}).verdict, Verdict::pass);
  const Check copied = check_files({{"1.txt", report(5)}, {"2.txt", report(9)}, {"3.txt", report(9) + "\r\n"}});
  EXPECT_EQ(copied.verdict, Verdict::unjudged);
  EXPECT_THAT(said_as(copied, "ranks-behind"), HasSubstr("process 77 on 192.0.2.2"));
  const Check hung = check_files({{"9.txt", report(5)},
                                  {"10.txt", "Sun Mar  1 02:00:00 UTC 2026\n" + report(9)},
                                  {"11.txt", "Sun Mar  1 02:01:00 UTC 2026\n" + report(9)}});
  EXPECT_THAT(culprits_of(hung), ElementsAre(5));
  EXPECT_THAT(blamed_by(hung.findings, hung.verdict).hosts, ElementsAre("192.0.2.2"));
  EXPECT_THAT(culprits_of(check_files({{"ras.txt", "10:00\n" + report(9) + "10:01\n" + report(9)}})), ElementsAre(5));
  EXPECT_EQ(check_files({{"ras.txt", "10:00\n" + report(9) + "10:00\n" + report(9)}}).verdict, Verdict::unjudged);
  EXPECT_EQ(check_files({{"ras.txt", report(5) + report(9)}}).verdict, Verdict::pass);
}

TEST(Ras, ADeadProcessIsNamed) {
  const Check dead = check_files(
      {{"ras.txt",
        ras_text_with("DEAD\n  1 job process is considered dead\n  Process 77 on node 192.0.2.2 managing GPU 1\n",
                      "")}});
  EXPECT_THAT(said_as(dead, "rank-absent"), HasSubstr("process 77 on 192.0.2.2"));
  const Check json = check_files({{"ras.json", R"({"nccl_version": "2.28.7", "communicators": [{"hash": "9e", "size": 2,
      "ranks": [{"rank": 0, "host": "a", "pid": 1, "collective_counts": {"AllReduce": 3}}],
      "missing_ranks": [{"rank": 1, "host": "b", "pid": 2, "status": {"unresponsive": true}}]}]})"}});
  EXPECT_THAT(culprits_of(json), ElementsAre(1));
}

TEST(Inspector, TheStragglerHasTheShortestTimes) {
  const auto logs = [](int late_rank) {
    NamedFiles files;
    for (int rank = 0; rank < 4; ++rank) {
      std::string& log = files.emplace_back(text("node{}-pid9.log", rank), "").second;
      for (int call = 0; call < 10; ++call) {
        log += text(
            R"({{"header": {{"id": "0x1", "rank": {0}, "n_ranks": 4}}, "metadata": {{"hostname": "node{0}", "pid": 9, )"
            R"("dump_timestamp_us": {1}}}, "coll_perf": {{"coll": "AllReduce", "coll_sn": {2}, "coll_exec_time_us": {3}}}}})"
            "\n",
            rank, 10000 * call, call, rank == (late_rank < 0 ? call % 4 : late_rank) ? 500 : 5000);
      }
      log += R"({"header": {"id)";
    }
    return files;
  };
  EXPECT_THAT(culprits_of(check_files(logs(2))), ElementsAre(2));
  EXPECT_EQ(check_files(logs(-1)).verdict, Verdict::unjudged);
}

TEST(Dumps, OneOfAnEarlierRunCountsAsMissing) {
  NamedFiles files = dumps_with({waiting_entries, {dumped_entry(1, "scheduled")}, idle_entries, waiting_entries});
  for (auto& [name, dump] : files)
    dump.insert(dump.rfind("\"state\""), text(R"("time_created_ns": {}e12, )", name == files[1].first ? 10 : 20));
  EXPECT_THAT(culprits_of(check_files(files)), ElementsAre(2));
}

TEST(Dumps, OfAnEarlierRunBlameNobodyEvenIfTheyAreTheMost) {
  NamedFiles files = dumps_with({waiting_entries, idle_entries, waiting_entries, waiting_entries});
  for (auto& [name, dump] : files)
    dump.insert(dump.rfind("\"state\""), text(R"("time_created_ns": {}e12, )", name == files[3].first ? 20 : 10));
  const Check check = check_files(files);
  EXPECT_EQ(check.verdict, Verdict::invalid);
  EXPECT_THAT(culprits_of(check), IsEmpty());
}

TEST(Dumps, ARankThatNeverMadeItsFirstCallDoesNotPass) {
  const Check check = check_files(dumps_with({idle_entries, {}, idle_entries}));
  EXPECT_EQ(check.verdict, Verdict::unjudged);
  EXPECT_THAT(said_as(check, "ranks-behind"), HasSubstr("rank 1 made fewer"));
}

TEST(Dumps, OneRanksExtraCallDoesNotBlameAllTheOthers) {
  const Check check = check_files(dumps_with({waiting_entries, idle_entries, idle_entries, idle_entries}));
  EXPECT_EQ(check.verdict, Verdict::invalid);
  EXPECT_THAT(culprits_of(check), IsEmpty());
  EXPECT_THAT(said_as(check, "rank-absent"), AllOf(HasSubstr("Ranks 1-3 never began"), HasSubstr("one too many")));
}

TEST(Dumps, ManyCulpritsShareAFinding) {
  std::vector<std::vector<std::string>> entries(24, waiting_entries);
  std::fill_n(entries.begin(), 12, idle_entries);
  const Check check = check_files(dumps_with(entries));
  EXPECT_EQ(culprits_of(check).size(), 12);
  EXPECT_THAT(said_as(check, "rank-absent"), AllOf(HasSubstr("Rank 7 never began"), HasSubstr("Likewise ranks 8-11.")));
}

TEST(Dumps, OfTheNewSideMakeAComparisonOfItsTracesInvalid) {
  const Scratch scratch;
  for (const auto& [name, contents] : traces_of({})) scratch.write(name, contents);
  const Logs base = read_logs({scratch.path()});
  for (const auto& [name, contents] : dumps_with({waiting_entries, idle_entries, waiting_entries, waiting_entries}))
    scratch.write(name, contents);
  const Comparisons result = compare(base, read_logs({scratch.path()}));
  EXPECT_EQ(verdict_of(result), Verdict::invalid);
  EXPECT_THAT(blamed_by(result.findings, Verdict::invalid).ranks, ElementsAre(1));
}

TEST(Dumps, ARankInANameMustBeOfTheJob) {
  NamedFiles files = dumps_with({waiting_entries, idle_entries});
  files[1].first = "rank1_job881.json";
  EXPECT_THAT(culprits_of(check_files(files)), ElementsAre(1));
  files[1].first = "job881.json";
  EXPECT_THAT(said_as(check_files(files), "file-unreadable"), HasSubstr("gives rank 881"));
}

}  // namespace
}  // namespace ringside
