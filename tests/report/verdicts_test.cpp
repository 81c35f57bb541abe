#include "report/verdicts.h"

#include "core/text.h"
#include "report/drain.h"
#include "support/support.h"

namespace ringside {
namespace {

using ::testing::Not;

/// As a command that these formats know nothing about would write it.
std::string rendered_json(Format format, const std::string& verdict, const std::string& more = "") {
  const Report report{[] { return Document{"T", "The headline \xff."}; },
                      [&] { return text(R"({{"schema": 1, "verdict": "{}"{}}})", verdict, more); }};
  return render(report, format, {.command = "watch"});
}

std::string finding_about_host(const std::string& code, const std::string& host) {
  return text(R"({{"code": "{}", "severity": "error", "message": "m", "evidence": [], "hosts": ["{}"]}})", code, host);
}

}  // namespace

TEST(Verdicts, OnlyAGoodVerdictIsGreen) {
  for (const char* word : {"pass", "same", "faster"}) {
    EXPECT_THAT(rendered_json(Format::junit, word), HasSubstr(R"(tests="1" failures="0" errors="0")"));
    EXPECT_THAT(rendered_json(Format::prometheus, word), HasSubstr("ringside_pass{command=\"watch\"} 1\n"));
  }
  for (const char* word : {"fail", "invalid", "slower"})
    EXPECT_THAT(rendered_json(Format::junit, word), HasSubstr(R"(failures="1" errors="0")"));
  for (const char* word : {"unjudged", "unstable", "a word that is new"}) {
    EXPECT_THAT(rendered_json(Format::junit, word), HasSubstr(R"(failures="0" errors="1" skipped="0")"));
    EXPECT_THAT(rendered_json(Format::prometheus, word), HasSubstr("ringside_pass{command=\"watch\"} 0\n"));
    EXPECT_THAT(rendered_json(Format::prometheus, word), HasSubstr("ringside_status{command=\"watch\"} 3\n"));
  }
  EXPECT_THAT(rendered_json(Format::prometheus, "planned"), HasSubstr("ringside_pass{command=\"watch\"} 0\n"));
  EXPECT_THAT(error_of([] { rendered_json(Format::junit, ""); }), HasSubstr("no verdict"));
}

TEST(Verdicts, AnyListWithVerdictsHoldsCases) {
  const std::string series = R"(, "series": [{"host": "a\"", "verdict": "unstable", "rate_gbs": 2, "loss_percent": 50},
                                            {"host": "a\"", "verdict": "same"}, {"host": "b"}])";
  const std::string metrics = rendered_json(Format::prometheus, "unstable", series);
  const std::string labels = R"({command="watch",kind="series",case="on a\"",host="a\""})";
  EXPECT_THAT(metrics, HasSubstr("ringside_case_rate_bytes_per_second" + labels + " 2000000000\n"));
  EXPECT_THAT(metrics, HasSubstr("ringside_case_loss_ratio" + labels + " 0.5\n"));
  EXPECT_THAT(metrics, HasSubstr(R"(case="on a\" #2",host="a\""} 0)"));
  EXPECT_THAT(rendered_json(Format::junit, "unstable", series), HasSubstr(R"(tests="3" failures="0" errors="2")"));
  // A side matter doesn't turn a good result red, and doesn't pass either.
  EXPECT_THAT(rendered_json(Format::junit, "same", series), HasSubstr(R"(errors="0" skipped="1")"));
  EXPECT_THAT(rendered_json(Format::junit, "same"), Not(HasSubstr("\xff")));
}

TEST(Drain, LeavesOutHostsWhereOnlyTheProgramFailed) {
  const std::string result =
      text(R"(, "blamed": {{"ranks": [], "hosts": ["n10", "n2", "n3", "n9"]}}, "findings": [{}, {}, {}, {}])",
           finding_about_host("program-error", "n2"), finding_about_host("rank-absent", "n2"),
           finding_about_host("program-error", "n3"), finding_about_host("gpu-error", "n3"));
  EXPECT_EQ(rendered_json(Format::drain, "invalid", result), "n[3,9-10]\n");
  EXPECT_EQ(rendered_json(Format::drain, "pass"), "");
}

TEST(Drain, RefusesNamesThatMeanSomethingElse) {
  for (const std::string name : {"ALL", "a,b", "n[1-99]", "$(x)", "a'b", "-x"}) {
    EXPECT_THAT(error_of([&] { drain_list({name}); }), HasSubstr("no name of a Slurm node"));
    EXPECT_EQ(drain_advice({}, {.hosts = {name}}), "");
  }
}

}  // namespace ringside
