#include "commands/commands.h"

#include <algorithm>
#include <filesystem>

#include "commands/tune.h"
#include "core/cancel.h"
#include "support/support.h"

namespace ringside::commands {
namespace {

const MachineRequest two_ranks_per_node{"cpu-cluster", {{"ranks_per_node", "2"}}};

PredictRequest swept_prediction() {
  return {
      two_ranks_per_node, {{"nodes", {"1", "2"}}, {"algorithm", {"ring", "binomial-tree"}}}, {.sizes = {1024, 4096}}};
}

ReplayRequest stencil_replay() {
  return {.trace = project_path("examples/stencil/trace.txt"), .machine = two_ranks_per_node};
}

FitRequest example_fit() {
  return {.logs = {{project_path("examples/fit/results.csv")}, {.where = {{"nodes", "1"}}}},
          .machine = {project_path("examples/fit/cluster.yaml")},
          .parameters = {{"call_overhead"}, {"all"}}};
}

TEST(Commands, ASweepGivesEveryCombinationWithTheLastKeyFastest) {
  std::vector<std::string> seen;
  for (const PredictedVariant& point : predict(swept_prediction())) {
    const ringside::Run& run = point.prediction.runs.at(0);
    seen.push_back(std::to_string(run.ranks.value_or(0)) + " " + run.rows.at(0).algorithm);
  }
  EXPECT_THAT(seen, testing::ElementsAre("2 ring", "2 binomial-tree", "4 ring", "4 binomial-tree"));
}

TEST(Commands, BadSweepsAreRefused) {
  const auto error = [](const std::vector<Sweep>& sweeps) {
    return error_of([&] { sweep_points(two_ranks_per_node, sweeps); });
  };
  const std::vector<std::string> many(101, "1");
  EXPECT_THAT(error({{"nodes", {"1", ""}}}), HasSubstr("empty value"));
  EXPECT_THAT(error({{"nodes", {"1"}}, {"nodes", {"2"}}}), HasSubstr("swept twice"));
  EXPECT_THAT(error({{"nodes", many}, {"nics", many}}), HasSubstr("10,000 combinations"));
}

TEST(Commands, AMachineGrowsToHoldTheRanksUnlessItsNodesAreGiven) {
  EXPECT_EQ(load_for_ranks(two_ranks_per_node, 201)->machine.shape.nodes, 101);
  EXPECT_EQ(load_for_ranks({"cpu-cluster", {{"nodes", "3"}}}, 2)->machine.shape.nodes, 3);
}

std::vector<double> progress_of(const std::function<void(const Context&)>& call) {
  std::vector<double> fractions;
  call({.progress = [&](double done) { fractions.push_back(done); }});
  EXPECT_TRUE(std::is_sorted(fractions.begin(), fractions.end()));
  return fractions;
}

TEST(Commands, ProgressRisesToOne) {
  const ReadRequest logs{{project_path("examples/logs/healthy.log")}};
  const std::function<void(const Context&)> calls[] = {
      [](const Context& with) { predict(swept_prediction(), with); },
      [](const Context& with) { replay(stencil_replay(), with); },
      [](const Context& with) { fit(example_fit(), with); },
      [&](const Context& with) { read(logs, with); },
      [&](const Context& with) { check({logs}, with); },
      [&](const Context& with) { compare({.base = logs.files, .changed = logs.files}, with); }};
  for (const auto& call : calls) {
    const std::vector<double> fractions = progress_of(call);
    ASSERT_FALSE(fractions.empty());
    EXPECT_DOUBLE_EQ(fractions.back(), 1);
  }
}

TEST(Commands, ProgressMovesWithinOneSize) {
  const PredictRequest request{{"cpu-cluster", {{"nodes", "3"}, {"ranks_per_node", "20"}}},
                               {},
                               {.sizes = {1 << 20}, .algorithm = "ring", .method = "exact"}};
  std::vector<double> fractions;
  predict(request, {.progress = [&](double done) { fractions.push_back(done); }});
  EXPECT_THAT(fractions, testing::Contains(testing::AllOf(testing::Gt(0.1), testing::Lt(0.9))));
}

void expect_progress_and_a_stop_half_way(const std::function<void(const Context&)>& call) {
  const std::vector<double> fractions = progress_of(call);
  EXPECT_GE(std::count_if(fractions.begin(), fractions.end(), [](double done) { return done > 0.2 && done < 0.8; }), 3);
  EXPECT_THAT(fractions, testing::Contains(testing::DoubleEq(1)));
  std::stop_source source;
  const auto stop = [&](double done) { return done > 0.2 && source.request_stop(); };
  EXPECT_THROW(call({.progress = stop, .stop = source.get_token()}), Cancelled);
}

TEST(Commands, ProgressMovesAndStopsWithinOneSizeOfNccls) {
  for (const PredictRequest& request : {
           PredictRequest{{"dgx-h100", {{"nodes", "2"}}}, {}, {.sizes = {1 << 30}, .algorithm = "ring"}},
           PredictRequest{{"dgx-h100", {{"nodes", "2"}}}, {}, {.collective = Collective::alltoall, .sizes = {1 << 20}}},
           PredictRequest{{"dgx-h100", {{"ranks_per_node", "2"}}},
                          {},
                          {.sizes = {1 << 30}, .algorithm = "ring", .method = "exact"}},
       }) {
    expect_progress_and_a_stop_half_way([&](const Context& with) { predict(request, with); });
  }
}

TEST(Commands, ProgressMovesAndStopsWhileATraceIsRead) {
  const Scratch scratch;
  std::string lines = "0 init\n1 init\n";
  for (int line = 0; line < 100; ++line) lines += std::string(1000, '#') + "\n";
  scratch.write("t.txt", lines);
  expect_progress_and_a_stop_half_way(
      [&](const Context& with) { convert({scratch.path("t.txt"), scratch.path("new.txt")}, with); });
  // Two lines give the simulation nothing to tell but its end.
  ReplayRequest request = stencil_replay();
  request.trace = scratch.path("t.txt");
  EXPECT_GT(progress_of([&](const Context& with) { replay(request, with); }).size(), 2);
}

TEST(Commands, ProgressMovesAndStopsWhileSettingsAreTried) {
  expect_progress_and_a_stop_half_way([](const Context& with) {
    tune({.machine = {"dgx-h100"}, .collectives = {Collective::sendrecv}, .sizes = "1M"}, with);
  });
}

TEST(Commands, AStopCancelsEachCommandAndLeavesNoFile) {
  const Scratch scratch;
  std::stop_source source;
  source.request_stop();
  const Context stopped{.stop = source.get_token()};
  const ReadRequest logs{{project_path("examples/logs/healthy.log")}};
  ReplayRequest with_timeline = stencil_replay();
  with_timeline.timeline = scratch.path("timeline.json");
  EXPECT_THROW(predict(swept_prediction(), stopped), Cancelled);
  EXPECT_THROW(replay(with_timeline, stopped), Cancelled);
  EXPECT_THROW(convert({project_path("examples/old-trace.txt"), scratch.path("t.txt")}, stopped), Cancelled);
  EXPECT_THROW(read(logs, stopped), Cancelled);
  EXPECT_THROW(check({logs}, stopped), Cancelled);
  EXPECT_THROW(compare({.base = logs.files, .changed = logs.files}, stopped), Cancelled);
  EXPECT_THROW(fit(example_fit(), stopped), Cancelled);
  EXPECT_TRUE(std::filesystem::is_empty(scratch.path()));
  EXPECT_EQ(read(logs).runs.size(), 1);
}

TEST(Commands, AStopInTheMiddleOfAFitEndsIt) {
  std::stop_source source;
  const Context context{.progress = [&](double) { source.request_stop(); }, .stop = source.get_token()};
  EXPECT_THROW(fit(example_fit(), context), Cancelled);
}

TEST(Commands, AWarningGoesToTheContext) {
  ReplayRequest request = stencil_replay();
  request.sweeps = {{"description", {"a", "b"}}};
  std::vector<std::string> warnings;
  replay(request, {.warn = [&](std::string_view words) { warnings.emplace_back(words); }});
  EXPECT_THAT(warnings, testing::ElementsAre(HasSubstr("the sweep changes nothing: all its points")));
}

}  // namespace
}  // namespace ringside::commands
