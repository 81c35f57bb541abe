#include <cctype>

#include "core/text.h"
#include "report/report.h"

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

struct MarkdownBlock {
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
  for (const Block& block : document.blocks) {
    const std::string lines = std::visit(MarkdownBlock{}, block);
    if (!lines.empty()) result += "\n" + lines;
  }
  return result;
}

}  // namespace ringside
