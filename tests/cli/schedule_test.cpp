#include <algorithm>
#include <array>

#include "report/json.h"
#include "support/support.h"

namespace ringside {
namespace {

class ScheduleFile : public testing::Test {
 protected:
  ScheduleFile() {
    scratch.write("m.yaml",
                  "host: {add_bandwidth: 2GB/s}\nlevels: [{name: net, size: 3, topology: links, bandwidth: 1GB/s, "
                  "latency: 1us, links: [0-1, 1-2]}]");
  }

  Ended predict(const std::string& collective, std::vector<std::string> options) {
    options.insert(options.begin(),
                   {"predict", collective, "--machine", "m.yaml", "--sizes", "9000", "--format", "json"});
    return run_ringside(options, scratch.path());
  }
  /// Lines are separated by semicolons.
  Ended run_lines(const std::string& collective, std::string lines) {
    std::replace(lines.begin(), lines.end(), ';', '\n');
    scratch.write("s.txt", "collective " + collective + "\nmembers 3\n" + lines);
    return predict(collective, {"--schedule", "s.txt"});
  }
  static double seconds_of(const Ended& ended) {
    EXPECT_EQ(ended.err, "");
    return Json::parse(ended.out)["runs"][0]["rows"][0]["seconds"];
  }

  Scratch scratch;
};

TEST_F(ScheduleFile, IsTimedMessageByMessage) {
  // Both halves arrive at once, are added one after the other, and go back.
  EXPECT_NEAR(
      seconds_of(run_lines(
          "allreduce", "chunks 2;step;0 -> 1 add 0-1;2->1 ADD 0, 1 # both\r;;Step 7:;1 -> 0 copy 0 1;1 -> 2 copy 0-1")),
      (1 + 9 + 2 * 4.5 + 1 + 9) * 1e-6, 1e-12);
  EXPECT_NEAR(seconds_of(run_lines("broadcast",
                                   "chunks 2;step;0 -> 1 copy 0;step;0 -> 1 copy 1;1 -> 2 copy 0;step;1 -> 2 copy 1")),
              3 * (1 + 4.5) * 1e-6, 1e-12);
  EXPECT_NEAR(seconds_of(run_lines(
                  "alltoall", "chunks 9;step;0 -> 1 copy 1-2;2 -> 1 copy 6-7;step;1 -> 0 copy 3,6;1 -> 2 copy 2,5")),
              2 * (1 + 6) * 1e-6, 1e-12);
}

TEST_F(ScheduleFile, LanesTogetherAddNoFasterThanTheHost) {
  scratch.write("m.yaml",
                "host: {add_bandwidth: 1MB/s}\nlevels: [{name: net, size: 3, topology: links, bandwidth: 1000GB/s, "
                "latency: 0us, links: [0-1, 1-2, 0-2]}]");
  const double adding = 6000 / 1e6;
  EXPECT_NEAR(seconds_of(run_lines("reduce", "lanes 16;chunks 1;step;2 -> 1 add 0;step;1 -> 0 add 0")), adding, 1e-9);
  EXPECT_GE(seconds_of(predict("allreduce", {"--algorithm", "synthesised"})), adding * (1 - 1e-9));
}

TEST_F(ScheduleFile, AFaultIsRefusedWithItsLine) {
  const std::vector<std::array<std::string, 3>> cases = {
      {"reduce", "chunks 1;step;2 -> 1 add 0;1 -> 0 add 0",
       "s.txt:6: the schedule is no reduce: at the end, chunk 0 of member 0 lacks the data of member 2"},
      {"reduce", "chunks 1;step;1 -> 0 add 0;step;1 -> 0 add 0",
       "s.txt:7: the schedule is no reduce: member 0 adds the data of member 1 to chunk 0 twice"},
      {"reduce", "chunks 1;step;1 -> 0 add 0;2 -> 0 copy 0", "depends on which arrives first"},
      {"broadcast", "chunks 1;step;0 -> 1 copy 0;1 -> 2 copy 0",
       "s.txt:6: the schedule is no broadcast: member 1 sends chunk 0, which it doesn't hold"},
      {"allgather", "chunks 3;step;0 -> 1 copy 0", "member 2 never gets chunk 0"},
      {"allgather", "chunks 3;step;0 -> 1 add 0", "expected copy"},
      {"allgather", "chunks 4;step", "multiple"},
      {"allreduce", "chunks 1;step;0 -> 3 add 0", "s.txt:5: expected a member from 0 to 2"},
      {"allreduce", "chunks 2;step;0 -> 1 add 0-1,1", "chunk 1 twice"},
      {"allreduce", "chunks 1;step 2;step 1", "s.txt:5: expected a step's number from 3"},
      {"allreduce", "chunk 1", "did you mean 'chunks'"},
  };
  for (const auto& [collective, lines, message] : cases) {
    const Ended ended = run_lines(collective, lines);
    EXPECT_EQ(ended.status, 2);
    EXPECT_THAT(ended.err, HasSubstr(message));
  }
}

TEST_F(ScheduleFile, ASynthesisedOneIsSavedAndRankedWithTheOthers) {
  const double synthesised = seconds_of(predict("allgather", {"--save-schedule", "s.txt"}));
  EXPECT_DOUBLE_EQ(seconds_of(predict("allgather", {"--schedule", "s.txt"})), synthesised);
  EXPECT_THAT(predict("allgather", {"--schedule", "s.txt", "--algorithm", "all"}).out, HasSubstr("\"schedule\""));
  EXPECT_THAT(predict("allreduce", {"--schedule", "s.txt"}).err, HasSubstr("is for allgather"));
  EXPECT_THAT(predict("allgather", {"--schedule", "s.txt", "--nodes", "2"}).err, HasSubstr("has 3 members"));
  EXPECT_THAT(predict("allgather", {"--save-schedule", "m.yaml"}).err, HasSubstr("also an input"));
}

}  // namespace
}  // namespace ringside
