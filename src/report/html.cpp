// Fills in html/page.html. Mustache escapes every string of the document, and charts travel as JSON in an attribute,
// so nothing that a log or a user wrote is ever read as markup or script.
#include <kainjow/mustache.hpp>

#include <algorithm>
#include <cmath>
#include <span>
#include <utility>

#include "core/embedded_file.h"
#include "core/shortened.h"
#include "core/text.h"
#include "core/version.h"
#include "report/html_map.h"
#include "report/json.h"
#include "report/quotes.h"
#include "report/report.h"
#include "report/summary.h"

namespace ringside {

std::span<const EmbeddedFile> html_files();

namespace {

using PageData = kainjow::mustache::data;
using PageObject = kainjow::mustache::object;
using PageList = kainjow::mustache::list;

/// A cell longer than this may wrap.
constexpr std::size_t longest_unwrapped_cell = 44;
/// As many as page.css defines.
constexpr int heat_shades = 5;

std::string html_file(std::string_view name) {
  const std::span<const EmbeddedFile> files = html_files();
  return std::string(
      std::find_if(files.begin(), files.end(), [&](const EmbeddedFile& file) { return file.name == name; })->text);
}

/// A section that is left out if there are no words.
PageData words_section(const std::string& words) { return words.empty() ? PageData(false) : PageData("words", words); }

PageData table_section(const Table& table, const std::vector<std::vector<double>>& badness) {
  const auto cell = [&](std::size_t column, const std::string& words, double bad) {
    std::string classes = table.columns.at(column).numeric        ? "number"
                          : words.size() > longest_unwrapped_cell ? "long"
                                                                  : "";
    if (bad > 0) classes += text(" shade{}", std::lround(std::min(bad, 1.0) * heat_shades));
    return PageObject{{"words", words}, {"class", classes}};
  };
  PageList titles;
  for (const Column& column : table.columns) titles.emplace_back(cell(titles.size(), column.title, 0));
  PageList rows;
  for (std::size_t row = 0; row < table.rows.size(); ++row) {
    PageList cells;
    for (std::size_t column = 0; column < table.rows[row].size(); ++column) {
      const bool shaded = row < badness.size() && column < badness[row].size();
      cells.emplace_back(cell(column, table.rows[row][column], shaded ? badness[row][column] : 0));
    }
    rows.emplace_back("cells", cells);
  }
  return {"table", PageObject{{"kind", badness.empty() ? "plain" : "heat"}, {"titles", titles}, {"rows", rows}}};
}

Json axis_json(const Axis& axis) {
  const char* unit = axis.unit == Axis::Unit::bytes ? "bytes" : axis.unit == Axis::Unit::seconds ? "seconds" : "plain";
  return {{"title", axis.title}, {"unit", unit}, {"logarithmic", axis.logarithmic}};
}

PageData chart_section(const std::string& caption, const Json& chart) {
  return {"chart",
          PageObject{{"caption", caption}, {"json", chart.dump(-1, ' ', false, Json::error_handler_t::replace)}}};
}

struct HtmlBlock {
  const Document& document;

  PageData operator()(const Heading& heading) const { return {"heading", words_section(heading.words)}; }
  PageData operator()(const Paragraph& paragraph) const { return {"paragraph", words_section(paragraph.words)}; }
  PageData operator()(const Verbatim& block) const { return {"verbatim", words_section(block.lines)}; }
  PageData operator()(const Table& table) const { return table_section(table, {}); }
  PageData operator()(const HeatMap& map) const { return table_section(map.table, map.badness); }
  PageData operator()(const ClusterMap& map) const { return {"map", map_section(map)}; }
  PageData operator()(const Fold& fold) const { return {"fold", PageData("words", fold.title)}; }

  PageData operator()(const Finding& finding) const {
    return {"finding",
            PageObject{{"severity", std::string(name_of(finding.severity))},
                       {"code", name_of(finding.code)},
                       {"message", finding.message},
                       {"evidence", words_section(finding.evidence.empty() ? "" : evidence_summary(finding))},
                       {"quotes", words_section(join(quoted_lines(document, finding), "\n"))},
                       {"next_step", words_section(finding.next_step)}}};
  }

  PageData operator()(const LineChart& chart) const {
    Json series = Json::array();
    for (const LineChart::Series& line : chart.series) {
      Json points = Json::array();
      for (const LineChart::Point& point : line.points) {
        points.push_back(
            {{"x", point.x}, {"y", point.y}, {"mark", point.mark}, {"low", point.low}, {"high", point.high}});
      }
      series.push_back({{"name", line.name}, {"points", points}});
    }
    return chart_section(chart.title, {{"x", axis_json(chart.x)}, {"y", axis_json(chart.y)}, {"series", series}});
  }

  PageData operator()(const BarChart& chart) const {
    Json series = Json::array();
    for (const BarChart::Series& bars : chart.series) series.push_back({{"name", bars.name}, {"values", bars.values}});
    return chart_section(chart.title,
                         {{"value", axis_json(chart.value)}, {"labels", chart.labels}, {"series", series}});
  }
};

bool is_chart(const Block& block) {
  return std::holds_alternative<LineChart>(block) || std::holds_alternative<BarChart>(block);
}

/// The template takes one flat list, in which folds and rows of charts have an entry at each end.
struct PageBlocks {
  const Document& document;
  PageList list;
  bool has_charts = false;
  bool has_folds = false;

  void add(const std::vector<Block>& blocks) {
    bool in_row = false;
    const auto set_row = [&](bool wanted) {
      if (std::exchange(in_row, wanted) != wanted) list.emplace_back(wanted ? "charts" : "charts_end", PageData(true));
    };
    for (const Block& block : blocks) {
      set_row(is_chart(block) && document.summary);
      has_charts = has_charts || is_chart(block);
      list.push_back(std::visit(HtmlBlock{document}, block));
      if (const auto* fold = std::get_if<Fold>(&block)) {
        has_folds = true;
        add(fold->blocks);
        list.emplace_back("fold_end", PageData(true));
      }
    }
    set_row(false);
  }
};

PageData summary_section(const Document& document, const Summary& summary) {
  constexpr std::size_t longest_message = 420;
  PageList main;
  // Findings with one role stand together under it.
  Findings findings = summary.main;
  std::stable_sort(findings.begin(), findings.end(), [](const Finding& a, const Finding& b) {
    return role_of(a.code) != Role::cause && role_of(b.code) == Role::cause;
  });
  std::string role;
  for (const Finding& finding : findings) {
    const std::string before = std::exchange(role, role_in_words(finding, summary.verdict));
    const std::vector<std::string> quotes = quoted_lines(document, finding);
    main.emplace_back(PageObject{{"role", words_section(role == before ? "" : role)},
                                 {"message", shortened(finding.message, longest_message)},
                                 {"code", name_of(finding.code)},
                                 {"quotes", words_section(quotes.empty() ? "" : quotes.front())}});
  }
  PageList steps;
  for (const std::string& step : next_steps_of(summary)) steps.push_back(words_section(step));
  PageList facts;
  for (const Summary::Fact& fact : summary.facts)
    facts.emplace_back(PageObject{{"name", fact.name}, {"words", shortened(fact.value, longest_message)}});
  return PageObject{{"blamed", words_section(culprits_of(summary))},
                    {"somebody", PageData(!summary.blamed.hosts.empty() || !summary.blamed.ranks.empty())},
                    {"main", main},
                    {"to_do", PageData(!steps.empty() || !summary.drain.empty())},
                    {"steps", steps},
                    {"drain", words_section(summary.drain)},
                    {"facts", facts}};
}

}  // namespace

std::string render_html(const Document& document) {
  PageBlocks blocks{document};
  blocks.add(document.summary ? with_findings_folded(document.blocks) : document.blocks);
  PageList scripts;
  for (const char* name : {"chart.min.js", "charts.js"}) {
    if (blocks.has_charts) scripts.push_back(words_section(html_file(name)));
  }
  if (blocks.has_folds) scripts.push_back(words_section(html_file("print.js")));

  const std::string title = document.title.empty() ? "Ringside" : document.title;
  const bool title_adds = !document.verdict.empty() && !document.verdict.starts_with(document.title);
  const std::string headline = document.verdict.empty() ? title : document.verdict;
  kainjow::mustache::mustache page(html_file("page.html"));
  return page.render(
      PageObject{{"title", title},
                 {"about", text("Ringside {}{}", version(), title_adds ? ": " + document.title : "")},
                 {"mood", document.summary ? text("verdict {}", name_of(document.summary->verdict)) : ""},
                 {"verdict", headline},
                 {"summary", document.summary ? summary_section(document, *document.summary) : PageData(false)},
                 {"style", html_file("page.css")},
                 {"blocks", blocks.list},
                 {"scripts", scripts}});
}

}  // namespace ringside
