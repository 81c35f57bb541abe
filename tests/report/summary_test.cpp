#include "report/summary.h"

#include <algorithm>

#include "core/code.h"
#include "core/text.h"
#include "report/dates.h"
#include "report/host_states.h"
#include "report/quotes.h"
#include "report/report.h"
#include "support/support.h"

namespace ringside {
namespace {

using ::testing::ElementsAre;
using ::testing::EndsWith;
using ::testing::Not;
using ::testing::StartsWith;
using MapState = ClusterMap::State;

Finding blaming_finding(const std::string& host) {
  return {Code::slow_node, Severity::error, host + " is slow.", "Drain it.", {}, {host}, {}, true};
}

Document failed_document(const Findings& findings) {
  return {"Check", "FAIL: why.", {findings.begin(), findings.end()}, summary_of(Verdict::fail, findings)};
}

std::vector<MapState> states_on_map(const ClusterMap& map) {
  std::vector<MapState> states;
  states.reserve(map.hosts.size());
  for (const ClusterMap::Host& host : map.hosts) states.push_back(host.state);
  return states;
}

}  // namespace

TEST(Summary, AnotherFaultComesBeforeMoreOfTheSame) {
  const Summary summary =
      summary_of(Verdict::fail, {blaming_finding("n1"),
                                 blaming_finding("n2"),
                                 blaming_finding("n3"),
                                 {Code::slow_groups, Severity::error, "groups", "Check the uplinks."}});
  ASSERT_EQ(summary.main.size(), 3U);
  EXPECT_EQ(summary.main[1].code, Code::slow_groups);
  EXPECT_THAT(next_steps_of(summary), ElementsAre("Drain it.", "Check the uplinks."));
  EXPECT_THAT(summary.drain, HasSubstr("NodeName='n[1-3]'"));
}

TEST(Summary, TheVerdictAndItsCauseFitOneScreenAtBothEnds) {
  std::string long_message;
  while (long_message.size() < 3000) long_message += "many words ";
  Findings findings;
  for (int number = 0; number < 10; ++number)
    findings.push_back({Code::below_expected, Severity::error, text("{} {}end", number, long_message)});
  findings.push_back({Code::gdr_off, Severity::warning, "The cause.", "The cure."});
  const std::string lines = render_text(failed_document(findings), Screen{24, 80, false});
  const std::vector<std::string_view> all = split(lines, '\n');
  for (const auto first : {all.begin(), all.end() - 24}) {
    const std::string screen = join({first, first + 24}, "\n");
    EXPECT_THAT(screen, HasSubstr("FAIL: why."));
    EXPECT_THAT(screen, HasSubstr("The cure."));
  }
  EXPECT_TRUE(std::all_of(all.begin(), all.end(), [](std::string_view line) { return line.size() <= 80; }));
  EXPECT_EQ(std::count_if(all.begin(), all.end(), [](std::string_view line) { return line.ends_with("end"); }), 10);
  EXPECT_THAT(render_text(failed_document(findings)), EndsWith("end\n"));
  EXPECT_THAT(render_text(failed_document({findings.back()}), Screen{24, 80, true}),
              StartsWith("\033[1;31mFAIL:\033[0m"));
}

TEST(Summary, DatesAreSpans) {
  EXPECT_EQ(span_in_words({"2026-07-10T15:27:27Z", "2026-07-10T16:02:00Z"}), "2026-07-10 15:27 to 16:02 UTC");
  EXPECT_EQ(span_in_words({"2026-07-10", "2026-07-11T16:02:00"}), "2026-07-10 to 2026-07-11 16:02");
  EXPECT_EQ(modification_date("standard input"), "");
}

TEST(ClusterMap, ASlowNodeDoesNotColourItsPartners) {
  const ClusterMap map = map_of_results({{{"n1", "n2"}, Verdict::pass},
                                         {{"n2", "n10"}, Verdict::fail},
                                         {{"n3", "n10"}, Verdict::fail},
                                         {{"n4", "n5"}, Verdict::fail},
                                         {{"n6"}, Verdict::planned}},
                                        {blaming_finding("n10")}, Verdict::fail);
  EXPECT_THAT(states_on_map(map), ElementsAre(MapState::good, MapState::good, MapState::unjudged, MapState::affected,
                                              MapState::affected, MapState::untested, MapState::bad));
}

TEST(ClusterMap, ALeafIsSuspectIfAllThatLeavesItIsSlow) {
  const ClusterMap map = map_of_results(
      {{{"a1", "b1"}, Verdict::pass}, {{"a1", "c1"}, Verdict::fail}, {{"b1", "c2"}, Verdict::fail}}, {}, Verdict::fail,
      {{"a1.example", "A"}, {"a2", "A"}, {"b1", "B"}, {"c1", "C"}, {"c2", "C"}, {"d1", "D"}});
  EXPECT_THAT(states_on_map(map),
              ElementsAre(MapState::good, MapState::untested, MapState::good, MapState::unjudged, MapState::unjudged));
  ASSERT_EQ(map.leaves.size(), 1U);
  EXPECT_EQ(map.leaves[0].name, "C");
}

TEST(ClusterMap, ShowsRailsAndKeepsNamesAsText) {
  const ClusterMap map{{{"<n>1", "\"leaf", MapState::good, "", {MapState::bad, MapState::affected}}},
                       {},
                       {{}, {"<r>", MapState::bad, "slow"}}};
  const Document document{"T", "V", {map, Fold{"<f>", {Paragraph{"p"}}}}};
  const std::string page = render_html(document);
  const std::string markdown = render_markdown(document);
  EXPECT_THAT(page, HasSubstr(R"(<i class="bad"></i><i class="affected"></i>)"));
  EXPECT_THAT(page, HasSubstr("&lt;r&gt; at fault: slow"));
  EXPECT_THAT(markdown, HasSubstr("| NIC on rail 0 at fault | \\<n\\>1 |"));
  for (const char* markup : {"<n>", "<r>", "<f>"}) EXPECT_THAT(page + markdown, Not(HasSubstr(markup)));
}

TEST(Quotes, ComeOnlyFromTheInputsAndHoldNoSecrets) {
  const Scratch scratch;
  const std::string log = scratch.write("logs/a.log", "one\r\nHF_TOKEN=abcdefgh failed\r\n");
  const std::string plan = scratch.write("logs/plan.yaml", "token: abcdefgh\n");
  scratch.write("private", "abcdefgh\n");
  const Finding finding{.code = Code::run_failed,
                        .evidence = {{log, 2}, {log, 9}, {plan, 1}, {scratch.path("logs/../private"), 1}}};
  const Document document = with_log_lines({.blocks = {finding}}, {scratch.path("logs/")});
  EXPECT_THAT(quoted_lines(document, finding), ElementsAre("a.log:2: HF_TOKEN=$HF_TOKEN failed"));
}

}  // namespace ringside
