#include "report/report.h"
#include "support/support.h"

namespace ringside {

TEST(Render, TextAlignsColumnsAndCannotSteerTheTerminal) {
  const Document document{
      "Title", "Fine", {Heading{"Hosts"}, Table{{{"name"}, {"n", true}}, {{"a\033[2J", "10"}, {"µ", "2"}}}}};
  EXPECT_EQ(render_text(document), "Fine\n\nHosts\n  name    n\n  a?[2J  10\n  µ       2\n");
}

TEST(Render, MarkdownKeepsUsersTextAsText) {
  const Document document{"T", "", {Table{{{"host"}}, {{"<script>|*a*_ b_c"}}}, Verbatim{"```"}}};
  EXPECT_EQ(render_markdown(document),
            "# T\n\n| host |\n| --- |\n| \\<script\\>\\|\\*a\\*\\_ b_c |\n\n``````\n```\n``````\n");
}

TEST(Render, CsvKeepsFormulasAsText) {
  EXPECT_EQ(render_csv({{{"a"}, {"b"}, {"c"}}, {{"=cmd()", "-1.5", "x,\"y\""}}}),
            "a,b,c\n'=cmd(),-1.5,\"x,\"\"y\"\"\"\n");
}

}  // namespace ringside
