#include <algorithm>
#include <array>
#include <memory>
#include <numeric>
#include <random>

#include "core/text.h"
#include "execute/predict/schedule_predictor.h"
#include "formats/machine/load.h"
#include "formats/schedule_file.h"
#include "support/support.h"

namespace ringside {
namespace {

constexpr double cable_rate = 1e10;
constexpr double cable_latency = 1e-6;
constexpr std::uint64_t long_bytes = 3 << 28;

Machine graph_machine(const std::string& level, const std::vector<Override>& overrides = {},
                      const std::string& more = "") {
  const Scratch scratch;
  return load_machine(
      scratch.write("m.yaml", text("levels: [{{name: net, bandwidth: 10GB/s, latency: 1us, {}}}]\n{}", level, more)),
      overrides);
}

std::string list_level(int members, const std::vector<std::string>& cables) {
  return text("size: {}, topology: links, links: [{}]", members, join(cables, ", "));
}

/// With shuffled numbers. The cables that wrap around the rows lead `twist` rows further.
std::string torus_as_list(int columns, int rows, int twist = 0) {
  std::vector<int> numbers(columns * rows);
  std::iota(numbers.begin(), numbers.end(), 0);
  std::shuffle(numbers.begin(), numbers.end(), std::mt19937(1));
  const auto at = [&](int x, int y) { return numbers[x % columns + (y + x / columns * twist) % rows * columns]; };
  std::vector<std::string> cables;
  for (int y = 0; y < rows; ++y) {
    for (int x = 0; x < columns; ++x) {
      cables.push_back(text("{}-{}", at(x, y), at(x + 1, y)));
      cables.push_back(text("{}-{}", at(x, y), at(x, y + 1)));
    }
  }
  return list_level(columns * rows, cables);
}

Row graph_row(const Machine& machine, Collective collective, std::uint64_t bytes, const std::string& algorithm = "") {
  return predict(machine, {.collective = collective, .sizes = {bytes}, .algorithm = algorithm}).runs.at(0).rows.at(0);
}

TEST(Synthesis, ATorusAsAListTakesItsDiameterInLatenciesAndFillsEveryLink) {
  const Machine machine = graph_machine(torus_as_list(4, 6));
  const double allgather = 5 * cable_latency + 23.0 / 24 * long_bytes / (4 * cable_rate);
  for (const auto& [collective, phases] :
       {std::pair(Collective::allgather, 1), std::pair(Collective::reduce_scatter, 1),
        std::pair(Collective::allreduce, 2)}) {
    const Row row = graph_row(machine, collective, long_bytes);
    EXPECT_EQ(row.algorithm, "synthesised");
    EXPECT_NEAR(row.seconds, phases * allgather, 1e-9);
  }
}

TEST(Synthesis, IsCloseToTheTorusAlgorithmWithSoftwareAndAdding) {
  const std::string costs = "host: {add_bandwidth: 20GB/s}\nsoftware: {send_overhead: 100ns, receive_overhead: 100ns}";
  const Machine list = graph_machine(torus_as_list(4, 4), {}, costs);
  const Machine built_in = graph_machine("size: 4x4, topology: torus", {}, costs);
  for (const std::uint64_t bytes : {1 << 10, 1 << 18, 1 << 28}) {
    EXPECT_LT(graph_row(list, Collective::allreduce, bytes, "synthesised").seconds,
              1.15 * graph_row(built_in, Collective::allreduce, bytes, "torus").seconds);
  }
}

TEST(Synthesis, ATwistSavesLatencies) {
  const auto seconds = [](int twist) {
    return graph_row(graph_machine(torus_as_list(4, 8, twist)), Collective::allreduce, long_bytes).seconds;
  };
  EXPECT_NEAR(seconds(0) - seconds(4), 2 * (6 - 4) * cable_latency, 1e-9);
}

TEST(Synthesis, GoesAroundFaultsAndSaysHowFarTheBoundIs) {
  const auto check = [](const Machine& machine, double bound_per_byte, const std::string& cut) {
    const Prediction prediction =
        predict(machine, {.collective = Collective::allgather, .sizes = {long_bytes}, .algorithm = "synthesised"});
    ASSERT_TRUE(prediction.graph_bound);
    EXPECT_NEAR(prediction.graph_bound->seconds_per_byte / bound_per_byte, 1, 1e-9);
    EXPECT_THAT(prediction.notes.back(), HasSubstr(cut));
    const double ratio = prediction.runs[0].rows[0].seconds / (bound_per_byte * long_bytes);
    EXPECT_GE(ratio, 1);
    EXPECT_LT(ratio, 1.15) << cut;
  };
  const std::string torus = "size: 4x4, topology: torus";
  check(graph_machine(torus, {{"dead_link", "node0-node1"}}), 15.0 / 16 / (3 * cable_rate), "node 0 must receive");
  check(graph_machine(torus, {{"slow_link", "node0-node1=10x"}}), 15.0 / 16 / (3.1 * cable_rate), "31 GB/s");
  check(graph_machine(list_level(6, {"0-1", "1-2", "0-2", "3-4", "4-5", "3-5", "2-3 1GB/s"})), 0.5 / 1e9, "nodes 0-2");
}

/// A random tree over members and switches, and a few more cables, of three speeds.
Machine random_graph_machine(std::mt19937& random) {
  const int members = 2 + static_cast<int>(random() % 6);
  const int vertices = members + static_cast<int>(random() % 3);
  const auto name = [&](int vertex) { return text("{}{}", vertex < members ? "" : "s", vertex); };
  std::vector<std::string> cables;
  for (int cable = 1; cable < vertices + 3; ++cable) {
    const int first = cable < vertices ? cable : 1 + static_cast<int>(random() % (vertices - 1));
    const int second = static_cast<int>(random() % first);
    cables.push_back(text("{}-{} {}GB/s", name(first), name(second), std::array{1, 10, 25}.at(random() % 3)));
  }
  return graph_machine(list_level(members, cables), {{"ranks_per_node", random() % 4 == 0 ? "2" : "1"}},
                       random() % 4 == 0 ? "host: {add_bandwidth: 5GB/s}" : "");
}

TEST(Synthesis, OnAnyGraphTheSavedScheduleIsRightAndTakesTheSameTime) {
  std::mt19937 random(3);
  const Scratch scratch;
  for (int trial = 0; trial < 18; ++trial) {
    SCOPED_TRACE(trial);
    const Machine machine = random_graph_machine(random);
    PredictRequest request{.collective = static_cast<Collective>(trial % 3),
                           .sizes = {trial % 2 == 0 ? long_bytes : 4096},
                           .grouping = {.placement = text("random:{}", trial)},
                           .algorithm = "synthesised"};
    const Prediction prediction = predict(machine, request);
    const Row& row = prediction.runs.at(0).rows.at(0);
    EXPECT_GE(row.seconds, prediction.graph_bound.value().seconds_per_byte * static_cast<double>(row.total_bytes));
    write_schedule_file(scratch.path("s"), synthesised_schedule(machine, request));
    request.algorithm = "";
    request.schedule = std::make_shared<ListedSchedule>(read_schedule_file(scratch.path("s")));
    EXPECT_NEAR(predict(machine, request).runs.at(0).rows.at(0).seconds / row.seconds, 1, 1e-3);
  }
}

TEST(Synthesis, JoinsGroupsThatAreNoNeighboursAndSeveralLevels) {
  const auto fault = [](const Machine& machine, const std::string& grid) {
    const PredictRequest request{.collective = Collective::allreduce, .sizes = {1 << 20}, .grouping = {grid, "column"}};
    return error_of([&] { check_schedule(synthesised_schedule(machine, request)); });
  };
  EXPECT_EQ(fault(graph_machine("size: 8, topology: ring"), "4x2"), "no error");
  EXPECT_EQ(fault(load_machine("chiplet-ring", {{"nodes", "2"}}), "16x2"), "no error");
  EXPECT_THAT(error_of([] { graph_row(graph_machine("size: 4"), Collective::allreduce, 8, "synthesised"); }),
              HasSubstr("spans no ring"));
}

TEST(ListOfLinks, ALargeGridIsRoutedOneDimensionAfterTheOther) {
  const Machine machine = graph_machine(torus_as_list(16, 16));
  double hops = 0;
  for (EndpointId to = 0; to < 256; ++to) {
    Route route;
    machine.topology->route(machine, 0, to, 0, route);
    // Half-way round, a message goes both ways.
    EXPECT_LE(route.hops.size(), 2 * 16);
    for (const Hop& hop : route.hops) hops += hop.share;
  }
  EXPECT_DOUBLE_EQ(hops / 256, 4 + 4);
  EXPECT_EQ(machine.link_classes.size(), 2);
}

}  // namespace
}  // namespace ringside
