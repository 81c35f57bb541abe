#include "formats/logs/own_report.h"

#include <array>

#include "core/collective.h"
#include "formats/logs/scan.h"

namespace ringside {
namespace {

constexpr auto own_first_lines = std::to_array<std::string_view>({
    "source,tool,collective,ranks,nodes,group,status,",  // predict and read
    "file,line,collective,",                             // check
    "case,collective,ranks,",                            // fit
    "label,command,",                                    // run
    "point,date,collective,",                            // history
    "setting,collective,ranks,",                         // tune
    "application,rank,",                                 // replay
    R"({"displayTimeUnit":"ns","traceEvents":)",
    "format: 1",
    "# HELP ringside_",
});

constexpr auto own_verdicts =
    std::to_array<std::string_view>({"pass", "fail", "invalid", "unjudged", "unjudged in part", "planned",
                                     "interrupted", "slower", "faster", "same", "unstable"});

/// Whether it is the first sentence of a report for the terminal. A dead job's "Failed to start." must not be.
bool is_own_headline(std::string_view line) {
  return scan::is_one_of(lower(line.substr(0, line.find_first_of(":,."))), own_verdicts) ||
         scan::starts_with_any(line, {"No benchmark table", "The median error", "Simulated time"}) ||
         (line.starts_with("One ") && scan::has(line, "run of ")) ||
         (is_digit(line.front()) && scan::has(line, " runs in ")) ||
         (find_collective(scan::first_word(line)) && scan::has(line, " on "));
}

/// A sentence, a blank line, and then findings or an indented table, none of which a benchmark prints.
bool is_own_text(const std::vector<std::string>& head) {
  const auto gap = std::find(head.begin(), head.end(), "");
  if (gap == head.begin() || gap == head.end() || !is_own_headline(head.front())) return false;
  const auto is_ours = [](std::string_view line) {
    return scan::starts_with_any(line, {"info [", "warning [", "error [", "  "});
  };
  const auto is_benchmarks = [](std::string_view line) { return line.starts_with('#'); };
  return ((gap - 1)->ends_with('.') || head.front().starts_with("Simulated time: ")) &&
         std::any_of(gap, head.end(), is_ours) && std::none_of(head.begin(), head.end(), is_benchmarks);
}

}  // namespace

bool is_own_report(const std::vector<std::string>& head) {
  if (head.empty()) return false;
  const std::string_view first = head.front();
  const auto line = [&](std::size_t at) { return at < head.size() ? std::string_view(head[at]) : std::string_view(); };
  if (first == "{") return line(1).starts_with("  \"schema\": ");
  if (first == "<!DOCTYPE html>") return scan::is_one_of(R"(<link rel="icon" href="data:,">)", head);
  if (first.starts_with("# Written by ringside tune")) return true;
  if (first.starts_with("<?xml ")) return line(1).starts_with(R"(<testsuites name="ringside")");
  if (first.starts_with("# ") && !first.starts_with("# HELP "))
    return line(1).empty() && line(2).starts_with("**") && line(2).ends_with("**");
  const bool comparison = first.starts_with("collective,") && scan::has(first, ",verdict,change_percent,");
  return comparison || is_own_text(head) || scan::starts_with_any(first, own_first_lines);
}

}  // namespace ringside
