#include <algorithm>
#include <array>
#include <memory>
#include <numeric>
#include <random>

#include "core/text.h"
#include "execute/predict/schedule_predictor.h"
#include "formats/machine/load.h"
#include "formats/schedule_file.h"
#include "hardware/level_graph.h"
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

TEST(Synthesis, UsesASwitchBesideARing) {
  for (const int members : {8, 16}) {
    std::vector<std::string> cables;
    for (int member = 0; member < members; ++member)
      cables.insert(cables.end(), {text("{}-{}", member, (member + 1) % members), text("{}-hub", member)});
    const Row row = graph_row(graph_machine(list_level(members, cables)), Collective::allgather, long_bytes);
    EXPECT_NEAR(row.seconds / ((members - 1.0) / members * long_bytes / (3 * cable_rate)), 1, 0.03) << members;
  }
}

TEST(Synthesis, FillsTheLinksOfTheSlowestMemberOfASmallUnequalGraph) {
  const Machine machine = graph_machine(list_level(
      9, {"2-7", "2-6", "4-6 20GB/s", "0-4", "0-1 20GB/s", "1-3", "3-5", "5-8 20GB/s", "7-8 5GB/s", "1-2", "2-3 20GB/s",
          "3-8 5GB/s", "4-8 20GB/s", "4-7 5GB/s", "6-7", "0-6", "0-5 20GB/s", "1-5 5GB/s", "3-7"}));
  // Member 7 has three links of 10 GB/s and two of 5.
  EXPECT_NEAR(graph_row(machine, Collective::allgather, long_bytes).seconds / (8.0 / 9 * long_bytes / 40e9), 1, 0.01);
}

TEST(ListOfLinks, ASlowerPlaneOrCableAddsItsBandwidth) {
  const auto rate = [](const std::vector<std::string>& cables, const std::vector<Override>& faults = {}) {
    const Row row = graph_row(graph_machine(list_level(2, cables), faults), Collective::allgather, long_bytes);
    return long_bytes / 2.0 / row.seconds / 1e9;
  };
  EXPECT_NEAR(rate({"0-1", "0-1 2GB/s"}), 12, 0.01);
  const std::vector<std::string> planes = {"0-a", "1-a", "0-b", "1-b 1GB/s", "0-c", "1-c"};
  EXPECT_NEAR(rate(planes), 21, 0.01);
  EXPECT_NEAR(rate(planes, {{"slow_link", "0-a=4x"}}), 13.5, 0.01);
  EXPECT_NEAR(rate(planes, {{"dead_link", "0-a"}}), 11, 0.01);
}

/// Of a message, over the link of this name.
double share_on(const Machine& machine, EndpointId from, EndpointId to, const std::string& link) {
  Route route;
  machine.topology->route(machine, from, to, 0, route);
  double share = 0;
  for (const Hop& hop : route.hops) share += machine.topology->link_name(hop.link) == link ? hop.share : 0;
  return share;
}

TEST(ListOfLinks, ALinkThatAllBranchesShareHasNoSayInTheSplit) {
  const Machine machine =
      graph_machine(list_level(2, {"0-a 1GB/s", "a-s 40GB/s", "a-t", "s-b 15GB/s", "s-b 15GB/s", "t-b", "b-1 1GB/s"}));
  EXPECT_DOUBLE_EQ(share_on(machine, 0, 1, "a->s"), 30.0 / (30 + 10));
  EXPECT_DOUBLE_EQ(share_on(machine, 1, 0, "b->t"), 10.0 / (15 + 15 + 10));
}

TEST(ListOfLinks, AFaultChangesTheSplitInItsOwnUnitAlone) {
  const Machine machine = graph_machine(
      list_level(4, {"0-1", "1-2", "2-3", "3-0"}) + "}, {name: hall, size: 2, bandwidth: 1GB/s, latency: 1us",
      {{"slow_link", "4-5=4x"}});
  const auto first_share = [&](EndpointId from) {
    Route route;
    machine.topology->route(machine, from, from + 2, 0, route);
    return route.hops.at(0).share;
  };
  EXPECT_DOUBLE_EQ(first_share(0), 0.5);
  EXPECT_DOUBLE_EQ(first_share(4), 2.5 / (2.5 + 10));
}

TEST(ListOfLinks, TheTreesOfAllDestinationsLoadLinksAsTheRoutesDo) {
  for (const char* routing : {"spread", "static"}) {
    const Machine machine = graph_machine(
        torus_as_list(4, 5), {{"dead_link", "random:10%"}, {"slow_link", "random:10%=3x"}, {"routing", routing}});
    for (EndpointId to = 0; to < 20; ++to) {
      std::vector<double> loads(machine.links.size());
      std::vector<Forwarding> ways;
      ASSERT_TRUE(ways_to_host(machine, to, ways));
      std::vector<double> messages(40);
      std::fill_n(messages.begin(), 20, 1);
      for (const Forwarding& way : ways) {
        loads[way.link] += way.share * messages.at(way.from);
        messages.at(way.to) += way.share * messages[way.from];
      }
      Route routes;
      for (EndpointId from = 0; from < 20; ++from) machine.topology->route(machine, from, to, 0, routes);
      for (const Hop& hop : routes.hops) loads[hop.link] -= hop.share;
      EXPECT_THAT(loads, testing::Each(testing::DoubleNear(0, 1e-9)));
    }
  }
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
