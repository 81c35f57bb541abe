#include "core/code.h"
#include "report/report.h"
#include "support/support.h"

namespace ringside {

using ::testing::Not;

TEST(Html, KeepsUsersTextAsTextEverywhere) {
  const std::string name = "<script>\"'&{{style}}\xff";
  const Table table{{{name}}, {{name}}};
  const std::string page = render_html(
      {name,
       name,
       {Heading{name}, Paragraph{name}, Verbatim{name}, table, HeatMap{table, {{1}}},
        Finding{Code::wrong_data, Severity::error, name, name, {{name, 3}}},
        LineChart{name, {name}, {name}, {{name, {{1, 2, name}}}}}, BarChart{name, {name}, {name}, {{name, {1}}}}}});
  const std::string markup = page.substr(0, page.find("</main>"));
  EXPECT_THAT(markup, Not(HasSubstr("<script")));
  EXPECT_THAT(markup, Not(HasSubstr("\"'")));
  EXPECT_THAT(markup, HasSubstr("<h1>&lt;script&gt;&quot;&apos;&amp;{{style}}"));
  EXPECT_THAT(markup, HasSubstr("shade5"));
  EXPECT_THAT(page, HasSubstr("Chart.js"));
}

TEST(Html, LeavesOutWhatTheDocumentLacks) {
  const std::string page = render_html({"Title", "Fine", {Finding{Code::as_expected, Severity::info, "message"}}});
  EXPECT_LT(page.find("Fine"), page.find("message"));
  EXPECT_THAT(page, Not(HasSubstr("<script")));
  EXPECT_THAT(page, Not(HasSubstr("Evidence")));
}

}  // namespace ringside
