// Other people's logs, whose health or fault is known.
#include <filesystem>

#include "core/text.h"
#include "sample_job.h"

namespace ringside {
namespace {

/// The logs of a folder under systems/ whose names have one of the parts, separated by spaces.
std::vector<std::string> system_logs(const std::string& folder, const std::string& parts) {
  std::vector<std::string> paths;
  for (const auto& entry : std::filesystem::directory_iterator(data_path("systems/" + folder))) {
    for (const std::string_view part : split_blanks(parts)) {
      if (entry.path().filename().string().find(part) != std::string::npos) paths.push_back(entry.path());
    }
  }
  std::sort(paths.begin(), paths.end());
  return paths;
}

TEST(CheckReference, RaisesNoFalseAlarmGivenTheMachine) {
  SKIP_WITHOUT_REFERENCE_DATA();
  const struct {
    const char* machine;
    const char* folder;
    const char* files;
    const char* collectives;  // empty for all
  } healthy[] = {
      {"dgx-a100", "a100-nvswitch-1node", "_g8", ""},
      {"dgx-h100", "dgx-h100-2node", ".log", ""},
      {"dgx-h100", "h100-10node", "n01_ n10_g1 n10_g2 n10_g4", "allreduce allgather reduce_scatter alltoall"},
      {"dgx-h100", "h100-10node", "n10_g8 n02_g2 n02_g4 n02_g8", "alltoall"},
      {"gh200-quad", "alps-gh200/default-ofi1.13", "n00 n01 n03 n06", ""},
      {"gb200-nvl72", "gb200-nvl72", "r0072", ""},
      {"dgx-b200", "b200-2node", "n1_g8", "allreduce allgather reduce_scatter alltoall"},
      {"mi300x", "mi325x-roce", ".log", ""},
  };
  // Their plateaus are sound, but middle sizes take up to 40 times as long as their neighbours, or halve the bandwidth.
  const char* const uneven_logs[] = {"dgx-h100-2node/all_reduce_n2_g4.log", "dgx-h100-2node/all_reduce_n2_g8.log",
                                     "ofi1.13/all_reduce_n002.log", "ofi1.13/all_reduce_n004.log"};
  for (const auto& [machine, folder, files, collectives] : healthy) {
    const std::vector<std::string_view> wanted = split_blanks(collectives);
    const Check check = check_paths(system_logs(folder, files),
                                    {.machine = machine, .algorithm = std::string(machine) == "mi300x" ? "ring" : ""});
    EXPECT_FALSE(check.runs.empty()) << folder;
    for (const Judgement& judged : check.runs) {
      if (!wanted.empty() && std::count(wanted.begin(), wanted.end(), collective_name(judged.run)) == 0) continue;
      SCOPED_TRACE(to_string(judged.run.place));
      const bool wrong = judged.run.status == RunStatus::failed;
      const bool uneven = std::any_of(std::begin(uneven_logs), std::end(uneven_logs),
                                      [&](const char* name) { return judged.run.place.file.ends_with(name); });
      // This one is ten times too slow from 32 KiB to 64 MiB.
      const bool stalls = judged.run.place.file.ends_with("dgx-h100-2node/all_reduce_n2_g8.log");
      const Verdict sound = uneven ? Verdict::unjudged : Verdict::pass;
      EXPECT_EQ(judged.verdict, wrong ? Verdict::invalid : stalls ? Verdict::fail : sound);
      EXPECT_TRUE(judged.expected_busbw_gbs);
      EXPECT_THAT(names_of(judged.codes), testing::Not(testing::Contains("below-expected")));
    }
  }
}

TEST(CheckReference, SuspectsSocketsOnPolarisOverTcp) {
  SKIP_WITHOUT_REFERENCE_DATA();
  const SampleOptions polaris{.machine = "a100-quad", .sets = {{"nics", "2"}}};
  for (const std::string& path : system_logs("polaris-a100/tcp", "n002 n008")) {
    SCOPED_TRACE(path);
    const Check check = check_paths({path}, polaris);
    EXPECT_EQ(check.verdict, Verdict::fail);
    EXPECT_THAT(said_as(check, "below-expected"), HasSubstr("NCCL_DEBUG=INFO"));
    EXPECT_THAT(said_as(check, "suspects"), HasSubstr("(1) TCP sockets"));
    EXPECT_EQ(said_as(check, "socket-fallback"), "");
  }
  // Over libfabric the plateau is sound, and only the time's fourfold step near 128 KiB is left.
  const Check tuned = check_paths(system_logs("polaris-a100/ofi-tuned", "all_reduce_n002 all_reduce_n008"), polaris);
  EXPECT_EQ(tuned.verdict, Verdict::unjudged);
  EXPECT_EQ(alarms_of(tuned), "slow-sizes");
}

TEST(CheckReference, FindsBothGroupsAndTheUnfinishedPairs) {
  SKIP_WITHOUT_REFERENCE_DATA();
  const Check check = check_paths({data_path("systems/h100-17node-pairwise")});
  EXPECT_EQ(check.verdict, Verdict::invalid);
  const auto numbers_in = [&](const char* code, const std::string& from, const std::string& to) {
    std::string words = said_as(check, code);
    words = words.substr(words.find(from));
    words = words.substr(0, words.find(to));
    std::vector<std::string> numbers;
    for (std::size_t at = words.find("-0"); at != std::string::npos; at = words.find("-0", at + 1))
      numbers.push_back(words.substr(at + 2, 2));
    return join(numbers, " ");
  };
  EXPECT_EQ(numbers_in("slow-groups", "Group 1", "Group 2"), "01 02 03 04 06 09 12 16 17");
  EXPECT_EQ(numbers_in("slow-groups", "Group 2", "Find"), "05 07 08 10 11 13 14 15");
  EXPECT_EQ(numbers_in("unfinished-pairs", "5 pairs", "Each"), "02 08 03 08 05 16 07 16 08 09");
  EXPECT_EQ(said_as(check, "slow-node") + said_as(check, "slow-path"), "");
}

TEST(CheckReference, NamesTheCauseInEachDegradedLogAndNoneInItsHealthyTwin) {
  SKIP_WITHOUT_REFERENCE_DATA();
  const std::pair<const char*, const char*> causes[] = {{"gdr", "gdr-off"},
                                                        {"p2p", "p2p-off"},
                                                        {"topology-file", "fewer-channels"},
                                                        {"forced-ring", "slower-algorithm"},
                                                        {"forced-nvls", "slower-algorithm"}};
  for (const auto& [folder, code] : causes) {
    const std::string stem = data_path(text("systems/degraded-pairs/{}/all_reduce_", folder));
    EXPECT_THAT(alarms_of(check_paths({stem + "degraded.log"})), HasSubstr(code)) << folder;
    const Check healthy = check_paths({stem + "healthy.log"});
    // The first is a server of PCIe cards, whose NICs can't be guessed.
    EXPECT_EQ(alarms_of(healthy), std::string(folder) == "gdr" ? "not-predicted" : "") << folder;
    EXPECT_EQ(said_as(healthy, "gdr-off"), "") << folder;
  }
}

}  // namespace
}  // namespace ringside
