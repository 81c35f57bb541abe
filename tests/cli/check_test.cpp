#include <nlohmann/json.hpp>

#include "core/text.h"
#include "support/support.h"

namespace ringside {
namespace {

Ended run_check_line(const std::string& line, const std::string& input = "") {
  std::vector<std::string> words = {"check"};
  for (const std::string_view word : split_blanks(line)) words.emplace_back(word);
  return run_ringside(words, project_path("examples/logs"), input);
}

TEST(CheckCommand, ExitsWithTheVerdict) {
  const std::tuple<const char*, int, const char*> cases[] = {
      {"healthy.log", 0, "PASS: the results are valid"},
      {"gdr-off.log", 1, "FAIL: below-expected. Likeliest cause: gdr-off. To blame: node02."},
      {"gdr-off.log --machine dgx-h100", 1, "FAIL: below-expected"},
      {"gdr-off.log --machine dgx-h100 --min-percent 30", 0, "PASS, with warnings: gdr-off"},
      {"healthy.log --min-busbw 3200Gb/s", 0, "PASS"},
      {"healthy.log --min-busbw 500GB/s", 1, "FAIL: below-threshold"},
      {"osu-allgather.log --ranks 8", 3, "UNJUDGED"},
      {"pairs", 1, "FAIL: slow-node"}};
  for (const auto& [line, status, start] : cases) {
    const Ended ended = run_check_line(line);
    EXPECT_EQ(ended.status, status) << line;
    EXPECT_THAT(ended.out, testing::StartsWith(start));
    EXPECT_EQ(ended.err, "");
  }
}

TEST(CheckCommand, ACutLogOnStandardInputIsInvalid) {
  const std::string log = contents_of(project_path("examples/logs/healthy.log"));
  const Ended ended = run_check_line("- --format json", log.substr(0, log.find("# Out of bounds")));
  EXPECT_EQ(ended.status, 1);
  EXPECT_EQ(nlohmann::json::parse(ended.out).at("verdict"), "invalid");
}

TEST(CheckCommand, AnOsuSweepThatStopsEarlyDoesNotPass) {
  const auto sweep = [](int first, int last, const std::string& command = "") {
    std::string log = command + "\n# OSU MPI Allreduce Latency Test v7.4\n# Size  Avg Latency(us)\n";
    for (int bytes = first; bytes <= last; bytes *= 2) log += text("{} {:.2f}\n", bytes, 5 + bytes / 1e4);
    return log;
  };
  const std::pair<std::string, int> cases[] = {{sweep(4, 1 << 20), 0},
                                               {sweep(4, 8), 0},
                                               {sweep(4, 1 << 16), 3},
                                               {sweep(4, 1 << 16, "# osu_allreduce -m 65536"), 0},
                                               {sweep(4, 1 << 16, "+ mpirun -n 8 ./osu_allreduce -m4:100000 > log"), 0},
                                               {sweep(4, 1 << 16, "$ srun osu_allreduce -f"), 1},
                                               {sweep(4, 1 << 20, "$ srun osu_allreduce -m 4:4194304"), 1},
                                               {sweep(4, 1 << 20, "srun osu_allreduce -m $LAST"), 0},
                                               {sweep(4, 1 << 20, "srun osu_allreduce\nsrun osu_bcast -m 4194304"), 0},
                                               {sweep(64, 1 << 16), 0},
                                               {sweep(64, 1 << 16) + sweep(64, 1 << 18), 3},
                                               {sweep(4, 1 << 16) + sweep(4, 1 << 16), 0},
                                               {sweep(4, 1 << 20) + sweep(4, 1 << 22), 0},
                                               {sweep(4, 1 << 20) + sweep(4, 1 << 22) + sweep(4, 1 << 22), 3}};
  for (const auto& [log, status] : cases)
    EXPECT_EQ(run_check_line("- --ranks 8 --min-busbw 1MB/s", log).status, status) << log;
}

TEST(CheckCommand, RefusesBadUsage) {
  const std::pair<const char*, const char*> cases[] = {{"healthy.log --min-busbw 400", "unit"},
                                                       {"healthy.log --min-busbw 0GB/s", "zero"},
                                                       {"healthy.log --min-percent 0.8", "percentage"},

                                                       {"healthy.log --machine dgx-h10", "dgx-h100"},
                                                       {"healthy.log --machine dgx-h100 --set nicks=4", "nics"},
                                                       {"healthy.log --algorithm rnig", "ring"},
                                                       {"README.md", "README.md:1: this is no benchmark log"},
                                                       {"absent.log", "absent.log"}};
  for (const auto& [line, words] : cases) {
    const Ended ended = run_check_line(line);
    EXPECT_EQ(ended.status, 2) << line;
    EXPECT_THAT(ended.err, HasSubstr(words));
    EXPECT_EQ(ended.out, "");
  }
}

TEST(CheckCommand, JsonPointsAtTheLinesOfTheEvidence) {
  const auto result = nlohmann::json::parse(run_check_line("sockets.log --machine dgx-h100 --format json").out);
  EXPECT_EQ(result.at("schema"), 1);
  EXPECT_EQ(result.at("verdict"), "fail");
  const nlohmann::json& cause = result.at("findings").at(1);
  EXPECT_EQ(cause.at("code"), "socket-fallback");
  EXPECT_EQ(cause.at("severity"), "warning");
  EXPECT_THAT(cause.at("message").get<std::string>(), HasSubstr("TCP"));
  EXPECT_THAT(cause.at("next_step").get<std::string>(), HasSubstr("ibv_devinfo"));
  EXPECT_EQ(cause.at("evidence").at(0).at("file"), "sockets.log");
  const std::string log = contents_of(project_path("examples/logs/sockets.log"));
  EXPECT_THAT(std::string(split(log, '\n').at(cause.at("evidence").at(0).at("line").get<int>() - 1)),
              HasSubstr("via NET/Socket"));
  const nlohmann::json& run = result.at("runs").at(0);
  EXPECT_LT(run.at("plateau_busbw_gbs"), run.at("expected_busbw_gbs"));
  EXPECT_LT(run.at("expected_busbw_gbs"), run.at("ceiling_busbw_gbs"));
  EXPECT_EQ(run.at("predicted_rows").size(), run.at("rows").size());
}

TEST(CheckCommand, JudgesTheJsonOfReadLikeItsLog) {
  const Ended read = run_ringside({"read", project_path("examples/logs/gdr-off.log"), "--format", "json"});
  EXPECT_THAT(run_check_line("-", read.out).out,
              testing::StartsWith("FAIL: below-expected. Likeliest cause: gdr-off."));
}

TEST(CheckCommand, WritesEachFormat) {
  EXPECT_EQ(nlohmann::json::parse(run_check_line("pairs --format json").out).at("matrices").at(0).at("cells").size(),
            6);
  EXPECT_THAT(run_check_line("pairs --format csv").out,
              testing::AllOf(testing::StartsWith("file,line,collective,ranks,nodes,group,hosts,verdict,codes,"),
                             HasSubstr("node01 node03,fail,slow-node")));
  EXPECT_THAT(run_check_line("pairs --format md").out,
              testing::AllOf(HasSubstr("**FAIL: slow-node."), HasSubstr("| 3 node03 | \\*253 |")));
  const Scratch scratch;
  EXPECT_EQ(run_check_line("pairs -o " + scratch.path("page.html")).status, 1);
  const std::string page = contents_of(scratch.path("page.html"));
  for (const char* part : {"slow-node", "measured", "predicted", "ceiling", "<canvas"})
    EXPECT_THAT(page, HasSubstr(part));
}

TEST(CheckCommand, AHostsNameStaysText) {
  std::string log = contents_of(project_path("examples/logs/gdr-off.log"));
  for (std::size_t at = 0; (at = log.find("node02")) != std::string::npos;) log.replace(at, 6, "<b>x</b>");
  EXPECT_THAT(run_check_line("- --format html", log).out,
              testing::AllOf(HasSubstr("&lt;b&gt;x"), testing::Not(HasSubstr("<b>x"))));
}

}  // namespace
}  // namespace ringside
