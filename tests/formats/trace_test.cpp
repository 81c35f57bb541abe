#include <sys/resource.h>

#include <array>
#include <random>

#include "core/text.h"
#include "formats/trace/trace_files.h"
#include "support/support.h"

namespace ringside {
namespace {

std::vector<Action> actions_of(const Program& program) {
  std::vector<Action> actions;
  Program::Reader reader(program);
  for (Action action; reader.next(action);) actions.push_back(action);
  return actions;
}

/// All that affects a replay, without line numbers.
std::string trace_digest(const Trace& trace) {
  std::string digest;
  for (const Program& program : trace.ranks) {
    for (const Action& a : actions_of(program)) {
      digest += text("{} {} {}>{} t{} r{} {}x{} {}", static_cast<int>(a.verb), name_of(a.collective), a.source,
                     a.destination, a.tag, a.root, a.count, a.element_bytes, a.amount);
      for (const std::uint64_t count : a.counts) digest += text(" {}", count);
      digest += ";";
    }
    digest += "\n";
  }
  return digest;
}

class TraceReading : public testing::Test {
 protected:
  Trace read(const std::string& lines) { return read_trace(scratch.write("t.txt", lines), options); }
  std::string digest(const std::string& lines) { return trace_digest(read(lines)); }
  std::string error(const std::string& lines) {
    return error_of([&] { read(lines); });
  }

  Scratch scratch;
  std::string warnings;
  TraceOptions options{.warn = [this](std::string_view words) { warnings += words; }};
  const std::string rank0 = "0 init\n0 send 1 7 1e3 0\n0 alltoallv 9 0 1e6 9 0 5\n";
  const std::string rank1 = "1 init\n1 recv 0 7 1e3 0\n1 alltoallv 9 5 0 9 1e6 0";
};

TEST_F(TraceReading, RepeatedLinesReadAsIfEachWereParsed) {
  std::mt19937 random(1);
  // Long lines that differ only in the middle, and more distinct lines than are remembered.
  const std::string zeros(24, '0');
  std::string repeating = "0 init\n1 init\n";
  std::string distinct = repeating;
  for (std::size_t line = 0; line < 1500; ++line) {
    const unsigned number = random() % (line % 2 == 0 ? 3 : 400);
    const std::array words = {text("compute {}", number), text("send {} 7 {}", number % 2, number),
                              std::string("waitall"), text("allreduce {}{} {}1", zeros, number, zeros)};
    const std::string start =
        text("{}{}{}", random() % 2, line % 7 == 0 ? " \t" : " ", words.at(random() % words.size()));
    repeating += start + "\n";
    distinct += start;
    for (std::size_t bits = line + 1; bits > 0; bits /= 2) distinct += bits % 2 == 0 ? ' ' : '\t';
    distinct += '\n';
  }
  EXPECT_EQ(digest(repeating), digest(distinct));
  EXPECT_EQ(std::max(read(repeating).ranks[0].last_line(), read(repeating).ranks[1].last_line()), 1502);
}

TEST_F(TraceReading, KeepsEachFieldAndLine) {
  const Trace trace = read(
      "# a comment\n0 init 1\n1 init 1\n\n0 reduce 3e9 2.5 1\n0 scatterv 1e6 7.9 0 1 1 1\n"
      "1 irecv -555 -444 -1\n0 sendRecv 5 1 6 -666 27 27");
  const std::vector<Action> actions = actions_of(trace.ranks[0]);
  ASSERT_EQ(actions.size(), 4);
  EXPECT_EQ(std::tuple(actions[1].line, actions[1].count, actions[1].element_bytes, actions[1].amount, actions[1].root),
            std::tuple(5, 3'000'000'000, 8, 2.5, 1));
  EXPECT_THAT(actions[2].counts, testing::ElementsAre(1'000'000, 7));
  EXPECT_EQ(actions[2].element_bytes, 4);
  EXPECT_EQ(std::tuple(actions[3].destination, actions[3].source, actions[3].element_bytes),
            std::tuple(1, no_peer, 32));
  const Action probe = actions_of(trace.ranks[1])[1];
  EXPECT_EQ(std::tuple(probe.verb, probe.source, probe.tag), std::tuple(Verb::probe_irecv, any_source, any_tag));
}

TEST_F(TraceReading, LongProgramsSurvivePacking) {
  Program program;
  PackedAction packed;
  for (std::int64_t i = 0; i < 20000; ++i) {
    packed.pack({.verb = Verb::send,
                 .tag = static_cast<int>(i),
                 .counts = std::vector<std::uint64_t>(i % 999 == 0 ? 700 : 0, ~0ULL)});
    program.append(packed, 3 * i);
  }
  const std::vector<Action> actions = actions_of(program);
  ASSERT_EQ(actions.size(), 20000);
  for (int i = 0; i < 20000; i += 333) {
    EXPECT_EQ(std::tuple(actions[i].line, actions[i].tag), std::tuple(3 * i, i));
    EXPECT_EQ(actions[i].counts, std::vector<std::uint64_t>(i % 999 == 0 ? 700 : 0, ~0ULL));
  }
}

TEST_F(TraceReading, ListsFoldersAndGzipGiveTheMergedTrace) {
  const std::string expected = digest(rank0 + rank1);
  scratch.write("ranks/b.txt", rank0);
  ASSERT_EQ(run_program({"gzip", scratch.write("ranks/a.txt", rank1)}).status, 0);
  scratch.write("ranks/README", "Recorded on Monday\n");
  for (const std::string& path :
       {scratch.path("ranks"), scratch.write("beside.list", "ranks/b.txt\r\n\r\nranks/a.txt.gz"),
        scratch.write("one.list", "t.txt\n"), scratch.write("moved.list", "/gone/ranks/b.txt\n/gone/ranks/a.txt\n")}) {
    EXPECT_EQ(trace_digest(read_trace(path, options)), expected) << path;
  }
  EXPECT_THAT(warnings, HasSubstr("README is skipped"));
  EXPECT_THAT(error_of([&] { read_trace(scratch.write("swapped.list", "ranks/a.txt\nranks/b.txt"), options); }),
              HasSubstr("no line of rank 0"));
  EXPECT_THAT(error_of([&] { read_trace(scratch.write("bad.list", "ranks/b.txt\nranks/c.txt"), options); }),
              HasSubstr("bad.list:2: expected the path of a trace file"));
  scratch.write("ranks/copy.txt", rank0);
  EXPECT_THAT(error_of([&] { read_trace(scratch.path("ranks"), options); }), HasSubstr("rank 0 is also in"));
}

TEST_F(TraceReading, MoreFilesThanDescriptors) {
  constexpr int ranks = 200;
  for (int rank = 0; rank < ranks; ++rank) scratch.write(text("many/{}", rank), text("{} barrier", rank));
  rlimit usual{};
  getrlimit(RLIMIT_NOFILE, &usual);
  const rlimit few{32, usual.rlim_max};
  setrlimit(RLIMIT_NOFILE, &few);
  const std::string outcome =
      error_of([&] { EXPECT_EQ(read_trace(scratch.path("many"), options).ranks.size(), ranks); });
  setrlimit(RLIMIT_NOFILE, &usual);
  EXPECT_EQ(outcome, "no error");
}

TEST_F(TraceReading, IgnoresHowTheFileWasTyped) {
  EXPECT_EQ(digest("\xEF\xBB\xBF 0\tINIT \r\n1 Init\r\n\t\r\n0 Isend 1 7 5 0\r\n1  RECV 0 7 5 0 surplus\r\n0 WaitAll"),
            digest("0 init\n1 init\n0 isend 1 7 5 0\n1 recv 0 7 5 0\n0 waitall\n"));
}

TEST_F(TraceReading, OldDialectsMeanTheSame) {
  const auto both = [](const std::string& line) { return text("0 {0}\n1 {0}\n2 {0}\n", line); };
  const std::string expected =
      digest(both("init 1") + "0 isend 1 0 50 1\n1 recv 0 0 50\n" + both("alltoallv 9 2 3 4 9 3 3 3 1 1") +
             both("allgatherv 4 4 4 4 3 3") + both("allreduce 5 0"));
  const std::string start = both("init 1") + "0 Isend 1 50 1\n1 recv 0 50\n";
  EXPECT_EQ(
      digest(start + both("allToAllV 9 2 3 4 9 3 3 3 1 1") + both("allGatherV 4 4 4 4 3 3") + both("allReduce 5 0 9")),
      expected);
  EXPECT_EQ(digest(start + both("allToAllV 9 2 3 4 0 2 5 9 3 3 3 0 3 6 1 1") + both("allGatherV 4 4 4 4 0 4 8 3 3") +
                   both("allReduce 5 0")),
            expected);
  EXPECT_EQ(actions_of(read("0 Irecv 1 5\n0 wait\n1 send 0 5").ranks[0])[1].verb, Verb::wait_latest);
}

TEST_F(TraceReading, ThreeArgumentsFollowTheRestOfTheTrace) {
  const std::string messages = "0 send 1 40 2\n1 recv 0 40 2\n";
  const auto count = [&](const std::string& lines) { return actions_of(read(lines).ranks[0])[0].count; };
  EXPECT_EQ(count(messages), 2);
  EXPECT_EQ(count(messages + "1 waitAll"), 40);
  EXPECT_THAT(warnings, HasSubstr("t.txt:3 is in an old dialect"));
  EXPECT_THAT(error(messages + "1 waitAll\n0 waitall"), HasSubstr("t.txt:1: this may be"));
  EXPECT_THAT(error(messages + "0 isend 1 0 5 0\n1 recv 0 5"), HasSubstr("t.txt:4: expected 'recv SOURCE TAG"));
  options.dialect = parse_dialect("2014B");
  EXPECT_EQ(count(messages), 40);
}

TEST_F(TraceReading, TheLastInitSetsTheDefaultType) {
  EXPECT_EQ(actions_of(read("0 init\n0 bcast 1\n1 init 1\n1 bcast 1").ranks[0])[1].element_bytes, 8);
  EXPECT_THAT(warnings, HasSubstr("default type of all, to 8 bytes"));
}

TEST_F(TraceReading, NamesMissingRanks) {
  EXPECT_THAT(error("3 init\n3 send 5 0 1"), HasSubstr("ranks 0-2, 4-5 are missing"));
  EXPECT_THAT(error("0 init\n0 comm_size 8\n0 barrier"), HasSubstr("ranks 1-7 are missing"));
  EXPECT_THAT(error("0 reducescatter 1 1 1 1 1 1 1 1 0 0"), HasSubstr("are missing"));
  EXPECT_THAT(error("0 init\n1 init\n1 send 3 0 1"), HasSubstr("t.txt:3: expected a rank from 0 to 1"));
  EXPECT_EQ(read("0 init\n0 alltoallv 1 1 1 1 0 0").ranks.size(), 1);
  options.ranks = 2;
  EXPECT_THAT(error("0 init"), HasSubstr("rank 1 is missing"));
  EXPECT_EQ(read("0 init\n1 init\n2 init").ranks.size(), 2);
  EXPECT_THAT(warnings, HasSubstr("1 line of other ranks is skipped"));
}

TEST_F(TraceReading, BadLinesSayWhatWasExpected) {
  for (const auto& [line, message] :
       std::vector<std::pair<std::string, std::string>>{{"0 sned 1 0 5", "did you mean 'send'?"},
                                                        {"0 Ssend 1 0 5", "no action 'Ssend'"},
                                                        {"0 iallreduce 5 0", "no action 'iallreduce'"},
                                                        {"0", "expected an action"},
                                                        {"-1 init", "expected 'RANK ACTION ...'"},
                                                        {"99999999999 init", "expected 'RANK ACTION ...'"},
                                                        {"0 compute nan", "not negative as FLOPS"},
                                                        {"0 sleep -1", "not negative as SECONDS"},
                                                        {"0 send 1 0 1,5", "as COUNT"},
                                                        {"0 send 1 0 1e30", "from 0 to 1e15"},
                                                        {"0 send 1 0.5 1", "a whole number as TAG"},
                                                        {"0 send -555 0 1", "a rank as DESTINATION"},
                                                        {"0 bcast 1 0 60", "datatype code"},
                                                        {"0 alltoallv 1 1 1", "a count for each of 2 ranks"}}) {
    EXPECT_THAT(error("0 init\n1 init\n" + line), testing::AllOf(HasSubstr("t.txt:3: "), HasSubstr(message)));
  }
  EXPECT_THAT(error("\n# nothing\n"), HasSubstr("the file is empty"));
}

TEST_F(TraceReading, TheExtensionIsVersionedAndChecked) {
  const std::string start = "# ringside-trace 1 cpu-time\n0 init\n1 init\n2 init\n2 comm odd 2 0\n";
  const Trace trace = read(start + "0 iscatterv 5 6 0 1 comm=odd\n0 wait_collective skip=3");
  EXPECT_TRUE(trace.cpu_time);
  EXPECT_THAT(trace.communicators[0].ranks, testing::ElementsAre(2, 0));
  const std::vector<Action> actions = actions_of(trace.ranks[0]);
  EXPECT_EQ(std::tuple(actions[1].in_background, actions[1].communicator, actions[1].member, actions[1].counts.size(),
                       actions[2].skip),
            std::tuple(true, 1, 1, 2, 3));
  EXPECT_THAT(error("# ringside-trace 2\n0 init"), HasSubstr("t.txt:1: expected version 1"));
  EXPECT_THAT(error(start + "1 barrier comm=odd"), HasSubstr("t.txt:6: rank 1 is not a member"));
  EXPECT_THAT(error(start + "0 barrier comm=even"), HasSubstr("expected 'comm even MEMBER...'"));
  EXPECT_THAT(error(start + "0 comm odd 0-2"), HasSubstr("declared before with other members"));
  EXPECT_THAT(error(start + "0 comm twice 0 0"), HasSubstr("only once"));
  EXPECT_THAT(error(start + "0 bcast 1 2 comm=odd"), HasSubstr("a member from 0 to 1"));
}

TEST_F(TraceReading, Applications) {
  scratch.write("t.txt", rank0 + rank1);
  const auto read_apps = [&](const std::string& lines) {
    return read_applications(scratch.write("apps", lines), options);
  };
  const std::vector<Application> applications = read_apps("# two\na t.txt 2 0\r\n\nb\tt.txt 2 2e7");
  ASSERT_EQ(applications.size(), 2);
  EXPECT_EQ(std::tuple(applications[1].name, applications[1].delay_flops), std::tuple("b", 2e7));
  EXPECT_THAT(error_of([&] { read_apps("a t.txt 2"); }), HasSubstr("apps:1: expected 'NAME TRACE"));
  EXPECT_THAT(error_of([&] { read_apps("a t.txt 2 0\na t.txt 2 0"); }), HasSubstr("apps:2: the name 'a'"));
  EXPECT_THAT(error_of([&] { read_apps("a t.txt 3 0"); }), HasSubstr("rank 2 is missing"));
}

}  // namespace
}  // namespace ringside
