#include <nlohmann/json.hpp>

#include <algorithm>

#include "core/text.h"
#include "core/units.h"
#include "support/support.h"

namespace ringside {
namespace {

Ended run_predict_line(const std::string& line) {
  std::vector<std::string> words = {"predict"};
  for (const std::string_view word : split_blanks(line)) words.emplace_back(word);
  return run_ringside(words);
}

nlohmann::json predicted_runs(const std::string& line) {
  const Ended ended = run_predict_line(line + " --format json");
  EXPECT_EQ(ended.status, 0) << ended.err;
  return nlohmann::json::parse(ended.out).at("runs");
}

TEST(PredictCommand, ReproducesKernBenchOnAllThreeTopologies) {
  SKIP_WITHOUT_REFERENCE_DATA();
  const std::string options = " --algorithm intercube_allreduce --sizes 16,64,128,256,1K,2K,4K,8K,16K,32K,64K,96K";
  const nlohmann::json swept =
      predicted_runs("allreduce --machine chiplet-ring --sweep topology=mesh,ring,torus" + options);
  const std::string table = contents_of(data_path("chiplet/allreduce-latency.csv"));
  const std::vector<std::string_view> lines = split_blanks(table);
  std::size_t line = 1;
  for (const nlohmann::json& run : swept) {
    const std::string topology = run["labels"]["topology"];
    EXPECT_EQ(run["ranks"], 96);
    EXPECT_EQ(run["rows"], predicted_runs(text("allreduce --machine chiplet-{}{}", topology, options))[0]["rows"]);
    for (const nlohmann::json& row : run["rows"]) {
      const std::vector<std::string_view> cells = split(lines.at(line++), ',');
      EXPECT_TRUE(cells[1].starts_with(topology));
      EXPECT_EQ(row["total_bytes"], *to_integer(cells[4]));
      EXPECT_NEAR(row["seconds"].get<double>() * 1e9 / *to_number(cells[6]), 1, 0.01) << lines[line - 1];
    }
  }
  EXPECT_EQ(line, 37);
}

TEST(PredictCommand, ShowsAlgorithmBottleneckAndCeiling) {
  const Ended ended = run_predict_line("all_reduce --machine chiplet-torus --algorithm centre-root --sizes 16");
  for (const char* words : {"96 ranks on 6 nodes", "busbw (GB/s)", "centre-root", "latency of 11 steps", "Ceiling: "}) {
    EXPECT_THAT(ended.out, HasSubstr(words));
  }
}

TEST(PredictCommand, RanksAllAlgorithmsAndSaysWhichAreUnavailable) {
  const std::string line =
      "allgather --machine bluegene-p --set shape=2x2x2 --grid 8x4 --group column --algorithm all --sizes 1K,64K";
  EXPECT_THAT(run_predict_line(line).out, HasSubstr("the tree network serves only the world"));
  double before = 0;
  for (const nlohmann::json& run : predicted_runs(line)) {
    EXPECT_EQ(run["group"], "column");
    EXPECT_EQ(run["ranks"], 8);
    EXPECT_EQ(run["labels"]["algorithm"], run["rows"][1]["algorithm"]);
    EXPECT_GE(run["rows"][1]["seconds"], before);
    before = run["rows"][1]["seconds"];
  }
  EXPECT_GT(before, 0);
}

TEST(PredictCommand, SweepsGiveOneTidyTable) {
  const Ended ended = run_predict_line(
      "alltoall --machine cpu-cluster --ranks-per-node 2 --sizes 1K,1M --sweep nodes=2,3 "
      "--sweep algorithm=bruck,direct --sweep nic_bandwidth=50Gb/s,100Gb/s --format csv");
  const std::vector<std::string_view> lines = split(trim(ended.out), '\n');
  ASSERT_EQ(lines.size(), 1 + 16) << ended.err;
  EXPECT_THAT(std::string(lines[0]), HasSubstr("nic_bandwidth"));
}

TEST(PredictCommand, ATorusOfOneDimensionSaysSoAndItsNameCanShapeIt) {
  const std::string line =
      "allreduce --machine chiplet-ring --sizes 96K --algorithm centre-root --sweep topology=torus,torus-2d --set "
      "system.size=";
  const Ended flat = run_predict_line(line + "16");
  EXPECT_THAT(flat.out,
              HasSubstr("With topology=torus: The system has one dimension, and so its torus is a ring of 16."));
  EXPECT_EQ(predicted_runs(line + "16")[1]["rows"], predicted_runs(line + "4x4")[0]["rows"]);
}

TEST(PredictCommand, OneRankAndSizeZeroAreValid) {
  for (const std::string collective : {"allreduce", "alltoall", "broadcast", "sendrecv"}) {
    EXPECT_FALSE(
        predicted_runs(collective + " --machine cpu-cluster --nodes 1 --ranks-per-node 1 --sizes 0,1K --algorithm all")
            .empty());
  }
  EXPECT_GT(predicted_runs("allgather --machine cpu-cluster --ranks-per-node 2 --sizes 0")[0]["rows"][0]["seconds"], 0);
}

TEST(PredictCommand, RefusesWhatCannotRun) {
  const std::vector<std::pair<std::string, std::string>> cases = {
      {"allreduc --machine cpu-cluster", "allreduce"},
      {"allreduce --machine cpu-cluster --algorithm torus", "spans no ring, mesh or torus"},
      {"allreduce --machine cpu-cluster --protocol LL", "not a GPU machine"},
      {"allreduce --machine cpu-cluster --grid 3x3 --group row", "holds 9 ranks"},
      {"allreduce --machine cpu-cluster --set software.library=rnig", "'ring'"},
      {"allreduce --machine cpu-cluster --dead-nic 1:0 --dead-nic 1:1", "cut in two"},
      {"allreduce --machine cpu-cluster --nodes 1 --sweep algorithm=via-world,torus --sizes 8", "with via-world: "},
      {"broadcast --machine dgx-h100 --calls 20", "--calls is for MPI"},
      {"alltoall --machine cpu-cluster --nodes 1024 --algorithm ring --method exact", "too large to simulate"}};
  for (const auto& [line, words] : cases) {
    const Ended ended = run_predict_line(line);
    EXPECT_EQ(ended.status, 2) << line;
    EXPECT_THAT(ended.err, HasSubstr(words)) << line;
  }
}

TEST(PredictCommand, RefusesMachinesAndFaultsThatMakeNoSense) {
  const Scratch scratch;
  const std::string gpus = "nccl: {generation: hopper}\n";
  const std::string listed = "levels: [{name: node, size: 2, topology: links, links: [0-1 1GB/s";
  const std::pair<std::string, std::string> cases[] = {
      {scratch.write("a.yaml", gpus + "host: {cores: 1}\n"), "needs a level"},
      {scratch.write("b.yaml", gpus + listed + "]}]"), "needs a bandwidth on each level"},
      {scratch.write("c.yaml", listed + " 1e300h]}]"), "beyond the limits"},
      {"dgx-h100 --nodes 4 --slow-node gpu3=2x", "there is no node 'gpu3'"},
      {"dgx-h100 --set reduction=true", "ambiguous"}};
  for (const auto& [machine, message] : cases)
    EXPECT_THAT(run_predict_line("allreduce --sizes 1M --machine " + machine).err, HasSubstr(message));
}

TEST(PredictCommand, ASweepSaysWhyAFaultWins) {
  const Scratch scratch;
  const std::string line =
      "alltoall --sizes 4M --algorithm direct --machine " +
      scratch.write("chord.yaml",
                    "levels: [{name: net, size: 4, topology: links, bandwidth: 50GB/s, latency: 1us,\n"
                    "  links: [0-1, 1-2, 2-3, 3-0, 0-2 1GB/s]}]");
  std::string out = run_predict_line(line + " --sweep dead_link=none,0-2").out;
  std::replace(out.begin(), out.end(), '\n', ' ');
  // The chord carries one block of 1 MiB at 1 GB/s.
  EXPECT_THAT(out, HasSubstr("slowest with dead_link=none, 1.05 ms. A fault adds no capacity: dead_link=0-2 beats"));
  EXPECT_THAT(out, HasSubstr("the limit is links between nodes (node0->node2)"));
  EXPECT_THAT(run_predict_line(line + " --sweep slow_link=none,0-2=2x").out, testing::Not(HasSubstr("capacity")));
}

TEST(PredictCommand, TakesMpisAlgorithmWhereNcclHasTheNameOnlyForAnotherCollective) {
  EXPECT_EQ(predicted_runs("allreduce --machine dgx-h100 --sizes 1M --algorithm direct")[0]["rows"][0]["algorithm"],
            "direct");
}

}  // namespace
}  // namespace ringside
