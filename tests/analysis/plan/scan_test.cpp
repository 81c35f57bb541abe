#include "analysis/plan/scan.h"

#include <set>

#include "core/text.h"
#include "support/support.h"

namespace ringside {
namespace {

/// The bus bandwidth of two nodes, or of one alone; negative for a failure.
using PairSpeed = std::function<double(std::size_t, std::size_t)>;

/// Runs every node alone, one round of neighbours, and then what the analysis asks for. Gives "code: message" lines.
std::string findings_of_scan(std::size_t nodes, const PairSpeed& speed, std::optional<double> threshold = {}) {
  Plan plan;
  std::vector<ScanSample> samples;
  const auto measure = [&](std::size_t a, std::size_t b, bool retest) {
    const double gbs = speed(a, b);
    samples.push_back({a, b, gbs >= 0, gbs, a == b ? std::nullopt : threshold, retest});
  };
  for (std::size_t node = 0; node < nodes; ++node) {
    plan.hosts.push_back({text("n{}", node)});
    measure(node, node, false);
    if (node > 0) measure(node - 1, node, false);
  }
  ScanResult result = analyse_scan(samples, plan);
  for (; !result.retests.empty() && samples.size() < 10 * nodes; result = analyse_scan(samples, plan)) {
    std::set<std::size_t> busy;
    for (const auto& [a, b] : result.retests) {
      EXPECT_TRUE(busy.insert(a).second && (a == b || busy.insert(b).second));
      measure(a, b, true);
    }
  }
  EXPECT_TRUE(result.retests.empty());
  std::string lines;
  for (const Finding& finding : result.findings) lines += name_of(finding.code) + ": " + finding.message + "\n";
  return lines;
}

TEST(Scan, BlamesNoNodeForSmallDifferences) {
  EXPECT_EQ(findings_of_scan(9, [](auto a, auto b) { return 100.0 - (a + b); }), "");
}

TEST(Scan, NamesExactlyTheSlowNodesWhereverTheyAre) {
  for (const std::size_t nodes : {4, 5, 8}) {
    for (std::size_t slow = 0; slow < nodes; ++slow) {
      const std::string found =
          findings_of_scan(nodes, [&](auto a, auto b) { return a != b && (a == slow || b == slow) ? 40 : 100; });
      EXPECT_THAT(found, ::testing::MatchesRegex(text("slow-node: n{} is slow with every partner[^\n]*\n", slow)));
    }
  }
}

TEST(Scan, ClearsAGoodNodeBetweenTwoSlowOnes) {
  const auto slow = [](std::size_t node) { return node == 2 || node == 4; };
  EXPECT_THAT(findings_of_scan(8, [&](auto a, auto b) { return a != b && (slow(a) || slow(b)) ? 40 : 100; }),
              ::testing::MatchesRegex("slow-node: n2 [^\n]*\nslow-node: n4 [^\n]*\n"));
}

TEST(Scan, TellsAPathFromANode) {
  for (std::size_t first = 0; first < 5; ++first) {
    EXPECT_THAT(
        findings_of_scan(6, [&](auto a, auto b) { return a == first && b == first + 1 ? 40 : 100; }),
        ::testing::MatchesRegex(text("slow-path: The path is slow between n{} and n{} [^\n]*\n", first, first + 1)));
  }
}

TEST(Scan, FindsANodeThatIsSlowInsideOrFails) {
  EXPECT_THAT(findings_of_scan(5, [](auto a, auto b) { return a == 1 && b == 1 ? 40 : 100; }),
              ::testing::StartsWith("slow-node: n1 is slow on its own, twice"));
  EXPECT_THAT(findings_of_scan(5, [](auto a, auto b) { return a != b && b == 4 ? -1 : 100; }),
              ::testing::StartsWith("failed-node: n4 fails with every partner"));
}

TEST(Scan, OneBadResultIsOnlyAWarning) {
  int launches = 0;
  EXPECT_THAT(findings_of_scan(6, [&](auto a, auto b) { return a == 2 && b == 3 && launches++ == 0 ? 40 : 100; }),
              ::testing::MatchesRegex("not-reproduced: [^\n]*\n"));
}

TEST(Scan, AThresholdCatchesAClusterThatIsSlowEverywhere) {
  EXPECT_THAT(findings_of_scan(4, [](auto, auto) { return 40; }, 90), ::testing::StartsWith("no-good-pair"));
}

}  // namespace
}  // namespace ringside
