// A report with a verdict that isn't good opens with its main findings, in one screen. A person at a terminal sees the
// end of a long report and not its start, so there the opening is repeated last.
#include <algorithm>

#include "core/shortened.h"
#include "core/text.h"
#include "report/report.h"

namespace ringside {
namespace {

constexpr int widest_text = 110;
constexpr int narrowest_text = 40;

std::size_t width_of(std::string_view words) {
  return std::count_if(words.begin(), words.end(), [](unsigned char c) { return (c & 0xC0) != 0x80; });
}

std::string wrapped(std::string_view words, std::string_view first_indent, std::string_view indent,
                    std::size_t columns) {
  std::string result;
  for (const std::string_view given_line : split(words, '\n')) {
    std::string line(result.empty() ? first_indent : indent);
    bool fresh = true;
    for (const std::string_view word : split_blanks(given_line)) {
      if (!fresh && width_of(line) + 1 + width_of(word) > columns) {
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
  std::size_t columns = widest_text;
  Findings shown;  // in the opening

  std::string operator()(const std::vector<Block>& blocks) const {
    std::string result;
    bool under_heading = false;
    for (const Block& block : blocks) {
      const std::string lines = std::visit(*this, block);
      if (lines.empty()) continue;
      if (!result.empty() && !under_heading) result += '\n';
      result += lines;
      under_heading = std::holds_alternative<Heading>(block);
    }
    return result;
  }

  std::string operator()(const Fold& fold) const {
    const std::string inside = (*this)(fold.blocks);
    return inside.empty() ? "" : fold.title + "\n" + inside;
  }

  std::string operator()(const ClusterMap&) const { return ""; }
  std::string operator()(const Heading& heading) const { return heading.words + "\n"; }
  std::string operator()(const Paragraph& paragraph) const { return wrapped(paragraph.words, "", "", columns); }
  std::string operator()(const Verbatim& block) const {
    return block.lines + (block.lines.ends_with('\n') ? "" : "\n");
  }
  std::string operator()(const HeatMap& map) const { return (*this)(map.table); }
  std::string operator()(const LineChart&) const { return ""; }
  std::string operator()(const BarChart&) const { return ""; }

  std::string operator()(const Finding& finding) const {
    const auto is_it = [&](const Finding& one) {
      return one.code == finding.code && one.message == finding.message && one.evidence == finding.evidence;
    };
    if (std::any_of(shown.begin(), shown.end(), is_it)) return "";
    std::string result = wrapped(text("{} [{}] {}", name_of(finding.severity), name_of(finding.code), finding.message),
                                 "", "  ", columns);
    if (!finding.evidence.empty()) result += wrapped(evidence_summary(finding), "  at:   ", "        ", columns);
    if (!finding.next_step.empty()) result += wrapped(finding.next_step, "  next: ", "        ", columns);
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

/// As a window of this width shows them.
int rows_taken(const std::string& lines, int columns) {
  int rows = 0;
  for (std::size_t at = 0; at < lines.size();) {
    const std::size_t end = std::min(lines.find('\n', at), lines.size());
    rows +=
        std::max(1, (static_cast<int>(width_of(std::string_view(lines).substr(at, end - at))) + columns - 1) / columns);
    at = end + 1;
  }
  return rows;
}

std::string opening_with(const Document& document, const Findings& findings, std::size_t columns) {
  const TerminalBlock terminal{columns};
  std::string result = document.verdict.empty() ? "" : terminal(Paragraph{document.verdict});
  for (const Finding& finding : findings) result += "\n" + terminal(finding);
  if (document.summary && !document.summary->drain.empty()) result += "\nTo drain: " + document.summary->drain + "\n";
  return result;
}

/// The main findings, or fewer, or shorter ones, so as to fit the screen. A shortened one follows in full.
Findings findings_to_open_with(const Document& document, const Screen& screen, std::size_t columns) {
  constexpr std::size_t fewest = 2;  // what happened, and why
  constexpr std::size_t shortest = 100;
  if (!document.summary || document.summary->verdict <= Verdict::pass) return {};
  Findings findings = document.summary->main;
  // The shell's prompt takes a row, and so does the rule above a repeat.
  const auto fits = [&] {
    return rows_taken(opening_with(document, findings, columns), screen.columns) <= screen.rows - 2;
  };
  while (findings.size() > fewest && !fits()) findings.pop_back();
  for (std::size_t length = 8 * shortest; length >= shortest; length /= 2) {
    for (Finding& finding : findings) {
      if (fits()) return findings;
      if (finding.message.size() <= length) continue;
      finding.message = shortened(finding.message, length);
      finding.evidence.resize(std::min<std::size_t>(finding.evidence.size(), 1));
    }
  }
  return findings;
}

std::string with_colour(const std::string& opening, Verdict verdict) {
  const int colour = verdict >= Verdict::fail ? 31 : verdict == Verdict::unjudged ? 33 : 32;
  const std::string word = verdict == Verdict::planned ? "" : opening.substr(0, opening.find(' '));
  return word.empty() ? opening : text("\033[1;{}m{}\033[0m{}", colour, word, opening.substr(word.size()));
}

}  // namespace

std::string render_text(const Document& document, const std::optional<Screen>& screen) {
  const Screen window = screen.value_or(Screen{.columns = widest_text});
  const std::size_t columns = std::clamp(window.columns, narrowest_text, widest_text);
  const Findings first = findings_to_open_with(document, window, columns);
  std::string opening = without_controls(opening_with(document, first, columns));
  std::string rest = without_controls(TerminalBlock{columns, first}(document.blocks));
  if (!opening.empty() && !rest.empty()) rest.insert(0, "\n");
  if (!screen || !document.summary) return opening + rest;
  const bool scrolls = rows_taken(opening + rest, window.columns) >= window.rows;
  if (window.colour) opening = with_colour(opening, document.summary->verdict);
  return opening + rest + (scrolls ? "\n" + std::string(columns, '-') + "\n" + opening : "");
}

}  // namespace ringside
