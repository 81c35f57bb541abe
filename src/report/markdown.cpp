#include <cctype>

#include "core/host_list.h"
#include "core/text.h"
#include "report/quotes.h"
#include "report/report.h"
#include "report/summary.h"

namespace ringside {
namespace {

std::string markdown_words(std::string_view words) {
  constexpr std::string_view markup = "\\`*_[]<>|&~#$";
  const auto in_word = [&](std::size_t at) {
    return at < words.size() && std::isalnum(static_cast<unsigned char>(words[at])) != 0;
  };
  std::string result;
  for (std::size_t at = 0; at < words.size(); ++at) {
    const char c = words[at];
    const bool harmless = c == '_' && in_word(at - 1) && in_word(at + 1);
    if (markup.find(c) != std::string_view::npos && !harmless) result += '\\';
    result += c == '\n' ? "<br>" : std::string(1, is_blank(c) ? ' ' : c);
  }
  return without_controls(result);
}

std::string markdown_row(std::vector<std::string> cells) {
  for (std::string& cell : cells) cell = markdown_words(cell);
  return "| " + join(cells, " | ") + " |\n";
}

/// The title of a fold is HTML, in which Markdown's escapes don't work.
std::string fold_title(const std::string& title) {
  std::string result;
  for (const char c : without_controls(title))
    result += c == '&' ? "&amp;" : c == '<' ? "&lt;" : c == '>' ? "&gt;" : std::string(1, is_blank(c) ? ' ' : c);
  return result;
}

/// A row for each leaf and state.
Table table_of_map(const ClusterMap& map) {
  const std::vector<LeafOfMap> leaves = leaves_of(map);
  Table table{{{"part"}, {"state"}, {"hosts"}}, {}};
  const auto add_part = [&](const ClusterMap::Part& part) {
    if (part.state > ClusterMap::State::good)
      table.rows.push_back({part.name, std::string(words_for(part.state)), part.note});
  };
  for (const ClusterMap::Part& rail : map.rails) add_part(rail);
  for (const LeafOfMap& leaf : leaves) {
    add_part(leaf.part);
    for (const LeafOfMap::Remark& remark : leaf.remarks) {
      table.rows.push_back({leaf.part.name.empty() ? "nodes" : "nodes of " + leaf.part.name, remark.words,
                            compact_host_list(remark.hosts)});
    }
  }
  return table;
}

struct MarkdownBlock {
  const Document& document;

  std::string operator()(const std::vector<Block>& blocks) const {
    std::string result;
    for (const Block& block : blocks) {
      const std::string lines = std::visit(*this, block);
      if (!lines.empty()) result += "\n" + lines;
    }
    return result;
  }

  std::string operator()(const Fold& fold) const {
    const std::string inside = (*this)(fold.blocks);
    return inside.empty() ? ""
                          : text("<details><summary>{}</summary>\n{}\n</details>\n", fold_title(fold.title), inside);
  }

  std::string operator()(const ClusterMap& map) const {
    return text("## Map of {}\n\n{}", counted(std::ssize(map.hosts), "node"), (*this)(table_of_map(map)));
  }

  std::string operator()(const Summary& summary) const {
    std::string result;
    const auto add = [&](const std::string& name, const std::string& words) {
      if (!words.empty()) result += text("- **{}:** {}\n", markdown_words(name), markdown_words(words));
    };
    add("To blame", culprits_of(summary));
    for (const Finding& finding : summary.main) add(role_in_words(finding, summary.verdict), finding.message);
    add("What to do", join(next_steps_of(summary), " "));
    for (const Summary::Fact& fact : summary.facts) add(fact.name, fact.value);
    return summary.drain.empty() ? result : result + "\n" + (*this)(Verbatim{summary.drain});
  }

  std::string operator()(const Heading& heading) const { return "## " + markdown_words(heading.words) + "\n"; }
  std::string operator()(const Paragraph& paragraph) const { return markdown_words(paragraph.words) + "\n"; }
  std::string operator()(const HeatMap& map) const { return (*this)(map.table); }
  std::string operator()(const LineChart&) const { return ""; }
  std::string operator()(const BarChart&) const { return ""; }

  std::string operator()(const Verbatim& block) const {
    std::string fence = "```";
    while (block.lines.find(fence) != std::string::npos) fence += fence;
    return text("{}\n{}{}{}\n", fence, block.lines, block.lines.ends_with('\n') ? "" : "\n", fence);
  }

  std::string operator()(const Finding& finding) const {
    std::string result =
        text("- **{}** `{}`: {}\n", name_of(finding.severity), name_of(finding.code), markdown_words(finding.message));
    if (!finding.evidence.empty()) result += text("  - Evidence: {}\n", markdown_words(evidence_summary(finding)));
    if (!finding.next_step.empty()) result += text("  - Next: {}\n", markdown_words(finding.next_step));
    if (const std::vector<std::string> quotes = quoted_lines(document, finding); !quotes.empty())
      result += "\n" + (*this)(Verbatim{join(quotes, "\n")});
    return result;
  }

  std::string operator()(const Table& table) const {
    std::string result = markdown_row(titles_of(table)) + "|";
    for (const Column& column : table.columns) result += column.numeric ? " ---: |" : " --- |";
    result += '\n';
    for (const std::vector<std::string>& row : table.rows) result += markdown_row(row);
    return result;
  }
};

}  // namespace

std::string render_markdown(const Document& document) {
  std::string result = "# " + markdown_words(document.title) + "\n";
  if (!document.verdict.empty()) result += "\n**" + markdown_words(trim(document.verdict)) + "**\n";
  const MarkdownBlock markdown{document};
  if (!document.summary) return result + markdown(document.blocks);
  return result + "\n" + markdown(*document.summary) + markdown(with_findings_folded(document.blocks));
}

}  // namespace ringside
