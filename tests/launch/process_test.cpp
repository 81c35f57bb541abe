#include "launch/process.h"

#include <csignal>

#include "core/cancel.h"
#include "launch/run_folder.h"
#include "support/support.h"

namespace ringside {
namespace {

bool process_is_gone(const std::string& pid) { return kill(std::stoi(pid), 0) != 0; }

TEST(Process, GivesBothOutputsAndTheStatus) {
  const BriefResult result = run_briefly({{{"V", "a b"}}, {"sh", "-c", "echo \"$V\"; echo c >&2; exit 3"}});
  EXPECT_EQ(result.output, "a b\nc\n");
  EXPECT_EQ(result.exit_status, 3);
  EXPECT_EQ(run_briefly({.words = {"sh", "-c", "kill -9 $$"}}).exit_status, 137);
}

TEST(Process, SaysWhyAProgramCannotStart) {
  const BriefResult result = run_briefly({.words = {"/no/such/program"}});
  EXPECT_EQ(result.exit_status, 127);
  EXPECT_THAT(result.output, HasSubstr("No such file"));
}

TEST(Process, AnOrphanInASessionOfItsOwnEndsWithIt) {
  EXPECT_TRUE(process_is_gone(run_briefly({.words = {"sh", "-c", "setsid sleep 300 & echo $!"}}).output));
}

TEST(Process, StoppingItEndsChildrenThatIgnoreTheSignal) {
  std::string pid;
  {
    Process process({.words = {"sh", "-c", "sh -c 'trap \"\" TERM; echo $$; exec sleep 300' & wait"}});
    for (; pid.empty(); pid = process.read()) Process::wait_for_any({&process});
    EXPECT_FALSE(process_is_gone(pid));
  }
  EXPECT_TRUE(process_is_gone(pid));
}

TEST(Process, NothingStartsOnceTheThreadIsCancelled) {
  std::stop_source source;
  source.request_stop();
  const CancelScope scope(source.get_token());
  EXPECT_EQ(run_briefly({.words = {"true"}}).exit_status, std::nullopt);
}

TEST(RunFolder, IsNeverAnEarlierOne) {
  const Scratch scratch;
  const std::string first = make_run_folder(scratch.path(), "../a b", "1");
  const std::string second = make_run_folder(scratch.path(), "../a b", "2");
  EXPECT_THAT(first, ::testing::StartsWith(scratch.path("___a_b-")));
  EXPECT_LT(first, second);
  EXPECT_EQ(contents_of(first + "/plan.yaml"), "1");
}

}  // namespace
}  // namespace ringside
