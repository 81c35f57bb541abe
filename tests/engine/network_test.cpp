#include "engine/network.h"

#include <rapidcheck.h>

#include <algorithm>
#include <numeric>
#include <random>
#include <utility>

#include "engine/plain_network.h"
#include "support/support.h"

namespace ringside {
namespace {

struct NetworkKind {
  bool tied = false;  // few distinct values, so that levels coincide
  bool fatpipes = false;
  bool crowded = false;  // enough flows for the matrix to take over, and a few on fat pipes, which end that
  bool packed = false;   // hundreds of flows on a few links, so that groups are bundled and kept as heaps
};

PlainNetwork random_network(unsigned seed, NetworkKind kind) {
  std::mt19937 random(seed);
  const auto one_in = [&](unsigned n) { return random() % n == 0; };
  const auto value = [&](double least, double most) {
    return kind.tied ? (one_in(2) ? least : least * 2) : least * std::pow(most / least, random() / 0x1p32);
  };
  PlainNetwork network;
  network.links.resize(1 + random() % (kind.crowded ? 40 : kind.packed ? 4 : 12));
  for (Link& link : network.links) link = {value(100, 10000), 0, kind.fatpipes && one_in(3)};
  network.transfers.resize(kind.crowded ? 60 + random() % 60 : 1 + random() % (one_in(4) ? 150 : 30));
  if (kind.packed) network.transfers.resize(260);
  for (PlainNetwork::Transfer& transfer : network.transfers) {
    std::vector<LinkId> order(network.links.size());
    std::iota(order.begin(), order.end(), 0);
    std::shuffle(order.begin(), order.end(), random);
    order.resize(1 + random() % std::min<std::size_t>(order.size(), 5));
    for (const LinkId link : order) transfer.hops.push_back({link, one_in(3) ? 0.05 : 1});
    transfer.flow = {
        .bytes = value(100, 10000), .latency_seconds = one_in(2) ? 0 : value(0.5, 20), .weight = value(0.01, 100)};
    if (one_in(4)) transfer.flow.max_bytes_per_second = value(25, 5000);
    if (one_in(5)) transfer.flow.copies = 3;
  }
  if (kind.crowded && one_in(2)) {
    network.transfers[0].hops.push_back({static_cast<LinkId>(network.links.size())});
    network.transfers[0].flow.latency_seconds = value(1, 10);
    network.links.push_back({value(100, 10000), 0, true});
  }
  return network;
}

/// Gives each flow to the engine at its starting time if `late`, so that new links turn up on the way.
std::vector<double> engine_end_times(const PlainNetwork& plain, const NetworkOptions& options, bool late = false,
                                     int* switches = nullptr) {
  Network network(plain.links, options);
  const std::size_t count = plain.transfers.size();
  const auto start = [&](std::size_t i) {
    Flow flow = plain.transfers[i].flow;
    flow.hops = plain.transfers[i].hops;
    if (late) flow.latency_seconds = 0;
    network.start(flow, i);
  };
  for (std::size_t i = 0; i < count; ++i)
    late ? network.set_timer(plain.transfers[i].flow.latency_seconds, count + i) : start(i);
  std::vector<double> ends(count, -1);
  bool dense = false;
  for (auto ended = network.advance(); !ended.empty(); ended = network.advance()) {
    for (const Token token : ended) token < count ? void(ends[token] = network.now()) : start(token - count);
    if (std::exchange(dense, network.is_dense()) != network.is_dense() && switches != nullptr) ++*switches;
  }
  return ends;
}

bool agrees_with_plain_solver(NetworkKind kind) {
  return rc::check([&] {
    const PlainNetwork plain =
        random_network(*rc::gen::noShrink(rc::gen::resize(100, rc::gen::arbitrary<unsigned>())), kind);
    const std::vector<double> expected = plain.end_times();
    const std::vector<double> found = engine_end_times(plain, {1e-12});
    for (std::size_t i = 0; i < found.size(); ++i) RC_ASSERT(std::abs(found[i] / expected[i] - 1) < 1e-6);
  });
}

}  // namespace

TEST(Network, AgreesWithThePlainSolver) { EXPECT_TRUE(agrees_with_plain_solver({})); }

TEST(Network, AgreesWithThePlainSolverWhenLevelsTie) { EXPECT_TRUE(agrees_with_plain_solver({.tied = true})); }

TEST(Network, AgreesWithThePlainSolverOnFatPipes) { EXPECT_TRUE(agrees_with_plain_solver({.fatpipes = true})); }

TEST(Network, AgreesWithThePlainSolverWhileTheMatrixComesAndGoes) {
  constexpr unsigned seeds = 24;
  int switches = 0;
  for (unsigned seed = 0; seed < seeds; ++seed) {
    const PlainNetwork plain = random_network(seed, {.tied = seed % 3 == 0, .crowded = true});
    const std::vector<double> expected = plain.end_times();
    const std::vector<double> found = engine_end_times(plain, {1e-12}, seed % 4 != 0, &switches);
    for (std::size_t i = 0; i < found.size(); ++i) ASSERT_NEAR(found[i] / expected[i], 1, 1e-6) << seed;
  }
  EXPECT_GT(switches, seeds);
}

TEST(Network, AgreesWithThePlainSolverOnLargeGroups) {
  for (unsigned seed = 0; seed < 8; ++seed) {
    PlainNetwork plain = random_network(seed, {.tied = seed % 4 == 0, .packed = true});
    if (seed % 2 == 0) {  // a slow flow on a fat pipe keeps the matrix out
      plain.transfers.push_back({{{static_cast<LinkId>(plain.links.size())}}, {.bytes = 1e9}});
      plain.links.push_back({1, 0, true});
    }
    const std::vector<double> expected = plain.end_times();
    const std::vector<double> found = engine_end_times(plain, {1e-12}, seed % 3 == 0);
    for (std::size_t i = 0; i < found.size(); ++i) ASSERT_NEAR(found[i] / expected[i], 1, 1e-6) << seed;
  }
}

TEST(Network, APartOfALargeNetworkEndsAsItWouldAlone) {
  PlainNetwork plain = random_network(5, {.crowded = true});
  const std::vector<double> expected = plain.end_times();
  PlainNetwork::Transfer elsewhere{.flow = {.bytes = 1}};
  for (int link = 0; link < 9000; ++link) {
    elsewhere.hops.push_back({static_cast<LinkId>(plain.links.size())});
    plain.links.push_back({link + 0.5});
  }
  plain.transfers.push_back(elsewhere);
  const std::vector<double> found = engine_end_times(plain, {1e-12});
  for (std::size_t i = 0; i < expected.size(); ++i) ASSERT_NEAR(found[i] / expected[i], 1, 1e-6);
  EXPECT_DOUBLE_EQ(found.back(), 2);
}

TEST(Network, NoLinkExceedsItsCapacityByMoreThanTheTolerance) {
  constexpr double tolerance = 0.01;
  for (unsigned seed = 0; seed < 100; ++seed) {
    const PlainNetwork plain = random_network(seed, {.crowded = seed % 4 == 0});
    const std::vector<double> ends = engine_end_times(plain, {tolerance});
    std::vector<double> bytes(plain.links.size());
    std::vector<double> last_end(plain.links.size());
    for (std::size_t i = 0; i < ends.size(); ++i) {
      const Flow& flow = plain.transfers[i].flow;
      for (const Hop& hop : plain.transfers[i].hops) {
        bytes[hop.link] += flow.bytes * flow.copies * hop.share;
        last_end[hop.link] = std::max(last_end[hop.link], ends[i]);
      }
    }
    for (std::size_t link = 0; link < bytes.size(); ++link) {
      EXPECT_LE(bytes[link], plain.links[link].bytes_per_second * last_end[link] * (1 + tolerance)) << seed;
    }
  }
}

TEST(Network, SharedSolvesKeepTheLastEndWithinTheTolerance) {
  constexpr double size_tolerance = 0.02;
  double errors = 0;
  double flows = 0;
  for (unsigned seed = 0; seed < 40; ++seed) {
    const PlainNetwork plain = random_network(seed, {.tied = seed % 3 == 0, .crowded = true});
    const std::vector<double> expected = engine_end_times(plain, {}, seed % 2 == 0);
    const std::vector<double> found = engine_end_times(plain, {.size_tolerance = size_tolerance}, seed % 2 == 0);
    EXPECT_NEAR(std::ranges::max(found) / std::ranges::max(expected), 1, size_tolerance) << seed;
    for (std::size_t i = 0; i < found.size(); ++i) errors += std::abs(found[i] / expected[i] - 1);
    flows += static_cast<double>(found.size());
  }
  // A single flow can be off by more: one that just fails to end before a heavier one starts is held up for long.
  EXPECT_LT(errors / flows, size_tolerance / 5);
  EXPECT_GT(errors / flows, 1e-6) << "no solve was shared";
}

TEST(Network, EventsFarApartShareNoSolve) {
  const PlainNetwork plain = random_network(1, {.crowded = true});
  const std::vector<double> expected = plain.end_times();
  int switches = 0;
  const std::vector<double> found = engine_end_times(plain, {1e-12, 0, 1e-7}, true, &switches);
  for (std::size_t i = 0; i < found.size(); ++i) ASSERT_NEAR(found[i] / expected[i], 1, 1e-10);
  EXPECT_GT(switches, 0);
}

TEST(Network, TimersAndEmptyFlowsEndInOrder) {
  Network network({}, {.event_window_seconds = 1e-9});
  network.set_timer(2, 1);
  network.start({.latency_seconds = 1}, 2);
  network.set_timer(2 + 1e-10, 3);
  network.set_timer(2, 4);
  const auto next = [&] {
    const std::span<const Token> ended = network.advance();
    return std::vector(ended.begin(), ended.end());
  };
  EXPECT_THAT(next(), testing::ElementsAre(2));
  EXPECT_THAT(next(), testing::ElementsAre(1, 4, 3));
  EXPECT_EQ(network.now(), 2);
  EXPECT_THAT(next(), testing::IsEmpty());
}

TEST(Network, CountsTheBytesOfEveryCopy) {
  const std::vector<Link> links = {{100}, {100}};
  const Hop hop{1, 0.5};
  Network network(links, {});
  network.start({.hops = {&hop, 1}, .bytes = 300, .copies = 4}, 0);
  network.advance();
  EXPECT_DOUBLE_EQ(network.now(), 6);
  EXPECT_EQ(network.link_use()[0].bytes, 0);
  EXPECT_EQ(network.link_use()[1].bytes, 600);
}

}  // namespace ringside
