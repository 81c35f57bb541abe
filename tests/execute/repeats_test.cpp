// A replay that reports its spans skips no round, and so is the plain path to compare with.
#include <algorithm>
#include <array>
#include <numeric>
#include <random>
#include <utility>

#include "core/text.h"
#include "execute/replay/replay.h"
#include "formats/simgrid/platform.h"
#include "formats/trace/trace_files.h"
#include "support/support.h"

namespace ringside {
namespace {

using RankLines = std::vector<std::vector<std::string>>;

void add_random_part(RankLines& lines, std::mt19937& random) {
  const int ranks = static_cast<int>(lines.size());
  const unsigned kind = random() % 12;
  const unsigned count = std::array{1, 300, 20'000, 90'000}.at(random() % 4);
  const int root = static_cast<int>(random() % ranks);
  for (int rank = 0; rank < ranks; ++rank) {
    const int next = (rank + 1) % ranks;
    const int previous = (rank + ranks - 1) % ranks;
    const std::array<std::vector<std::string>, 12> parts = {{
        {text("compute {}", 1 + random() % 1'000'000)},
        {text("allreduce {} 5000", count)},
        {"barrier"},
        {text("bcast {} {}", count, root)},
        {text("reduce {} 0 {}", count, root)},
        {text("alltoall {0} {0}", count)},
        {text("scan {} 100", count)},
        // Requests that stay open across other calls, and a receive that is too small.
        {"waitall", text("irecv {} 1 {}", previous, count), text("isend {} 1 {}", next, count)},
        {text("sendRecv {0} {1} 2 {2}", count, next, previous)},
        {rank == root ? text("isend {} 2 10", next) : "compute 7"},  // never received, so that they pile up
        {text("irecv -555 3 {}", count), text("send {} 3 {}", next, count), "waitall"},
        {text("irecv {} 4 {}", previous, count), text("test {} {} 4", previous, rank),
         text("send {} 4 {}", next, count), "waitall"},
    }};
    lines[rank].insert(lines[rank].end(), parts.at(kind).begin(), parts.at(kind).end());
  }
}

/// Two loops with a few odd lines, which may end in a deadlock or a mismatch.
std::string random_looping_trace(int ranks, std::mt19937& random) {
  RankLines lines(ranks, {"init"});
  for (int loop = 0; loop < 2; ++loop) {
    add_random_part(lines, random);
    RankLines round(ranks, {"barrier"});
    for (unsigned parts = 1 + random() % 3; parts > 0; --parts) add_random_part(round, random);
    for (unsigned rounds = 8 + random() % 12; rounds > 0; --rounds) {
      for (int rank = 0; rank < ranks; ++rank)
        lines[rank].insert(lines[rank].end(), round[rank].begin(), round[rank].end());
      if (random() % 30 == 0) lines[random() % ranks].emplace_back("compute 77777");
    }
  }
  if (random() % 4 == 0) lines[1].emplace_back(random() % 2 == 0 ? "recv 0 9 1" : "bcast 1 0");
  std::string trace;
  for (int rank = 0; rank < ranks; ++rank) {
    for (const std::string& line : lines[rank]) trace += text("{} {}\n", rank, line);
  }
  return trace;
}

/// The times, to be compared within rounding, and all else.
std::pair<std::vector<double>, std::string> figures_of(ReplayResult result) {
  std::vector<double> numbers = {result.seconds};
  std::string rest = text("{} messages;", result.messages);
  for (const RankTimes& rank : result.ranks)
    numbers.insert(numbers.end(), {rank.seconds, rank.compute_seconds, rank.transfer_seconds});
  std::ranges::sort(result.operations, {}, &OperationTime::name);
  for (const OperationTime& operation : result.operations) {
    numbers.push_back(operation.seconds);
    rest += text(" {} {};", operation.calls, operation.name);
  }
  std::ranges::sort(result.links, {}, &LinkLoad::link);
  for (const LinkLoad& link : result.links) numbers.push_back(link.bytes / link.bytes_per_second);
  for (const Finding& finding : result.findings) {
    rest += finding.message;
    for (const Place& place : finding.evidence) rest += to_string(place);
  }
  return {numbers, rest};
}

class RepeatedRounds : public testing::Test {
 protected:
  /// Expects the same results both ways. True if some rounds were skipped.
  bool compare(const std::string& trace, int hosts, const std::string& options) {
    const std::string platform =
        R"(<platform version="4.1"><cluster id="c" prefix="n" suffix="" radical="0-5"
        speed="1Gf" bw="125MBps" lat="50us" topology="TORUS" topo_parameters="3,2"
        loopback_bw="1GBps" loopback_lat="1us"/></platform>)";
    const Machine machine = read_simgrid_platform(scratch_.write("p.xml", platform), {options});
    std::vector<Application> applications;
    applications.push_back({"", read_trace(scratch_.write("t.txt", trace), {})});
    int reports = 0;  // one for each so many events
    ReplayOptions how{.hosts = std::vector<EndpointId>(hosts),
                      .tolerance = exact_tolerance,
                      .on_progress = [&](double) { ++reports; }};
    std::iota(how.hosts.begin(), how.hosts.end(), 0);
    const auto [numbers, rest] = figures_of(replay(machine, applications, how));
    const int fast_reports = std::exchange(reports, 0);
    how.on_span = [](const Span&) {};
    const auto [plain_numbers, plain_rest] = figures_of(replay(machine, applications, how));
    EXPECT_EQ(rest, plain_rest);
    EXPECT_THAT(numbers, testing::Pointwise(testing::DoubleNear(1e-8 * plain_numbers[0]), plain_numbers));
    return fast_reports < reports;
  }

 private:
  Scratch scratch_;
};

TEST_F(RepeatedRounds, GiveTheResultsOfSimulatingEach) {
  constexpr unsigned seeds = 30;
  const std::array<std::string, 3> options = {"", "smpi/async-small-thresh:1000", "smpi/ois:0:1e-5:0 smpi/or:0:2e-5:0"};
  unsigned skipping = 0;
  for (unsigned seed = 0; seed < seeds; ++seed) {
    SCOPED_TRACE(seed);
    std::mt19937 random(seed);
    const int ranks = 2 + static_cast<int>(random() % 4);
    skipping += compare(random_looping_trace(ranks, random), seed % 5 == 0 ? 2 : ranks, options.at(seed % 3)) ? 1 : 0;
  }
  EXPECT_GT(skipping, seeds / 5);
}

TEST_F(RepeatedRounds, AMessageThatIsAlwaysSomeRoundsAheadKeepsItsLine) {
  std::string trace;
  for (int round = 0; round < 200; ++round) {
    trace += "0 send 1 0 8\n0 barrier\n1 barrier\n";
    if (round >= 3) trace += "1 recv 0 0 8\n";
  }
  compare(trace, 2, "");
}

}  // namespace
}  // namespace ringside
