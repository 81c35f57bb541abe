#include "analysis/plan/scan.h"

#include <set>

#include "core/text.h"
#include "support/support.h"

namespace ringside {
namespace {

/// The bus bandwidth of two nodes, or of one alone; negative for a failure.
using PairSpeed = std::function<double(std::size_t, std::size_t)>;

/// Runs every node alone, each with the one `stride` further on, and then what the analysis asks for, for `rounds` at
/// most. Gives the codes of the errors and warnings, each with the hosts that it blames.
std::string findings_of_scan(std::size_t nodes, const PairSpeed& speed, double threshold = 0, std::size_t stride = 1,
                             int rounds = 40) {
  Scan scan{.tolerance = 0.2};
  const auto measure = [&](std::size_t a, std::size_t b, bool retest) {
    const double gbs = speed(a, b);
    const Verdict verdict = gbs < 0 ? Verdict::invalid : (gbs < threshold ? Verdict::fail : Verdict::pass);
    scan.samples.push_back({{a, b}, verdict, gbs, retest});
  };
  for (std::size_t node = 0; node < nodes; ++node) {
    scan.hosts.push_back(text("n{}", node));
    measure(node, node, false);
    if (node >= stride) measure(node - stride, node, false);
  }
  ScanResult result = analyse_scan(scan);
  for (; !result.retests.empty() && rounds-- > 0; result = analyse_scan(scan)) {
    std::set<std::size_t> busy;
    for (const auto& [a, b] : result.retests) {
      EXPECT_TRUE(busy.insert(a).second && (a == b || busy.insert(b).second));
      measure(a, b, true);
    }
  }
  std::vector<std::string> words;
  for (const Finding& finding : result.findings) {
    if (finding.severity != Severity::info)
      words.push_back(name_of(finding.code) + (finding.blames ? " " + join(finding.hosts, " ") : ""));
  }
  return join(words, ", ");
}

PairSpeed slow_with_all(const std::set<std::size_t>& slow) {
  return [slow](auto a, auto b) { return a != b && (slow.contains(a) || slow.contains(b)) ? 40 : 100; };
}

TEST(Scan, BlamesNoNodeForSmallDifferences) {
  EXPECT_EQ(findings_of_scan(9, [](auto a, auto b) { return 100.0 - (a + b); }), "");
}

TEST(Scan, NamesExactlyTheSlowNodesWhereverTheyAre) {
  for (const std::size_t nodes : {4, 5, 8}) {
    for (std::size_t slow = 0; slow < nodes; ++slow)
      EXPECT_EQ(findings_of_scan(nodes, slow_with_all({slow})), text("slow-node n{}", slow));
  }
  EXPECT_EQ(findings_of_scan(8, slow_with_all({2, 4})), "slow-node n2, slow-node n4");
  EXPECT_EQ(findings_of_scan(16, slow_with_all({4, 5, 6, 7})),
            "slow-node n4, slow-node n5, slow-node n6, slow-node n7");
}

TEST(Scan, TellsAPathFromANode) {
  for (std::size_t first = 0; first < 5; ++first)
    EXPECT_EQ(findings_of_scan(6, [&](auto a, auto b) { return a == first && b == first + 1 ? 40 : 100; }),
              "slow-path");
}

TEST(Scan, BadUplinksBlameNoNodeHoweverTheLeafIsNumbered) {
  const std::set<std::size_t> leaves[] = {{0, 1, 2, 3, 4, 5, 6, 7}, {9, 10, 11}, {2, 7, 12, 17, 22}, {1, 20}};
  for (const auto& leaf : leaves) {
    const auto speed = [&](auto a, auto b) { return leaf.contains(a) != leaf.contains(b) ? 40 : 100; };
    for (const std::size_t stride : {1, 12}) EXPECT_EQ(findings_of_scan(24, speed, 0, stride), "slow-groups");
  }
  // Here every pair of the first round crosses.
  EXPECT_EQ(findings_of_scan(16, [](auto a, auto b) { return a / 8 != b / 8 ? 40 : 100; }, 90, 8), "slow-groups");
}

TEST(Scan, FindsASlowNodeBehindBadUplinks) {
  const auto speed = [](auto a, auto b) { return a != b && (a / 6 != b / 6 || a == 3 || b == 3) ? 40 : 100; };
  EXPECT_EQ(findings_of_scan(12, speed), "slow-node n3, slow-groups");
}

TEST(Scan, FindsANodeThatIsSlowInsideOrFails) {
  EXPECT_EQ(findings_of_scan(5, [](auto a, auto b) { return a == 1 || b == 1 ? 40 : 100; }), "slow-node n1");
  EXPECT_EQ(findings_of_scan(5, [](auto a, auto b) { return a != b && b == 4 ? -1 : 100; }), "failed-node n4");
}

TEST(Scan, OneBadOrLuckyResultBlamesNobody) {
  int launches = 0;
  EXPECT_EQ(findings_of_scan(6, [&](auto a, auto b) { return a == 2 && b == 3 && launches++ == 0 ? 40 : 100; }),
            "not-reproduced");
  launches = 0;
  EXPECT_EQ(findings_of_scan(6, [&](auto a, auto b) { return a == 2 && b == 3 && launches++ == 0 ? 200 : 100; }), "");
}

TEST(Scan, WhatAllNodesShareBlamesNone) {
  EXPECT_EQ(findings_of_scan(4, [](auto, auto) { return 40; }, 90), "no-good-pair");
  EXPECT_EQ(findings_of_scan(4, [](auto, auto) { return -1; }), "unfinished-pairs, no-good-pair");
  EXPECT_EQ(findings_of_scan(6, [](auto a, auto b) { return a == 2 || b == 2 ? 89 : 91; }, 90), "");
}

TEST(Scan, SuspectsThatWereNotRetestedLeaveADoubt) {
  EXPECT_EQ(findings_of_scan(8, slow_with_all({3}), 0, 1, 0), "scan-unsettled");
}

}  // namespace
}  // namespace ringside
