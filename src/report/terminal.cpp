#include <algorithm>

#include "core/text.h"
#include "report/report.h"

namespace ringside {
namespace {

constexpr std::size_t terminal_columns = 110;

std::size_t width_of(std::string_view words) {
  return std::count_if(words.begin(), words.end(), [](unsigned char c) { return (c & 0xC0) != 0x80; });
}

std::string wrapped(std::string_view words, std::string_view first_indent, std::string_view indent) {
  std::string result;
  for (const std::string_view given_line : split(words, '\n')) {
    std::string line(result.empty() ? first_indent : indent);
    bool fresh = true;
    for (const std::string_view word : split_blanks(given_line)) {
      if (!fresh && width_of(line) + 1 + width_of(word) > terminal_columns) {
        result += line + "\n";
        line = indent;
        fresh = true;
      }
      line.append(fresh ? "" : " ").append(word);
      fresh = false;
    }
    result += line + "\n";
  }
  return result;
}

struct TerminalBlock {
  std::string operator()(const Heading& heading) const { return heading.words + "\n"; }
  std::string operator()(const Paragraph& paragraph) const { return wrapped(paragraph.words, "", ""); }
  std::string operator()(const Verbatim& block) const {
    return block.lines + (block.lines.ends_with('\n') ? "" : "\n");
  }
  std::string operator()(const HeatMap& map) const { return (*this)(map.table); }
  std::string operator()(const LineChart&) const { return ""; }
  std::string operator()(const BarChart&) const { return ""; }

  std::string operator()(const Finding& finding) const {
    std::string result =
        wrapped(text("{} [{}] {}", name_of(finding.severity), name_of(finding.code), finding.message), "", "  ");
    if (!finding.evidence.empty()) result += wrapped(evidence_summary(finding), "  at:   ", "        ");
    if (!finding.next_step.empty()) result += wrapped(finding.next_step, "  next: ", "        ");
    return result;
  }

  std::string operator()(const Table& table) const {
    std::vector<std::vector<std::string>> rows = {titles_of(table)};
    rows.insert(rows.end(), table.rows.begin(), table.rows.end());
    std::vector<std::size_t> widths(table.columns.size());
    for (const auto& row : rows) {
      for (std::size_t i = 0; i < row.size(); ++i) widths.at(i) = std::max(widths.at(i), width_of(row[i]));
    }
    std::string result;
    for (const auto& row : rows) {
      for (std::size_t i = 0; i < row.size(); ++i) {
        const std::string padding(widths[i] - width_of(row[i]), ' ');
        result += "  " + (table.columns[i].numeric ? padding + row[i] : row[i] + padding);
      }
      result.erase(result.find_last_not_of(' ') + 1);
      result += '\n';
    }
    return result;
  }
};

}  // namespace

std::string render_text(const Document& document) {
  std::string result = document.verdict.empty() ? "" : wrapped(document.verdict, "", "");
  bool under_heading = false;
  for (const Block& block : document.blocks) {
    const std::string lines = std::visit(TerminalBlock{}, block);
    if (lines.empty()) continue;
    if (!result.empty() && !under_heading) result += '\n';
    result += lines;
    under_heading = std::holds_alternative<Heading>(block);
  }
  return without_controls(result);
}

}  // namespace ringside
