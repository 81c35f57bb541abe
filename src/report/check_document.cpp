#include <algorithm>

#include "core/code.h"
#include "core/text.h"
#include "core/units.h"
#include "report/check.h"

namespace ringside {
namespace {

std::string codes_with_severity(const Check& check, Severity severity) {
  std::vector<Code> codes;
  for (const Finding& finding : check.findings) {
    if (finding.severity == severity && std::count(codes.begin(), codes.end(), finding.code) == 0)
      codes.push_back(finding.code);
  }
  return join(names_of(codes), ", ");
}

bool has_code(const Check& check, Code code) {
  return std::any_of(check.findings.begin(), check.findings.end(),
                     [&](const Finding& one) { return one.code == code; });
}

std::string reason_for_pass(const Check& check) {
  const auto has = [&](Code code) { return has_code(check, code); };
  if (has(Code::no_timings) && !has(Code::as_expected)) return "the log shows no fault, but it has no timings to judge";
  if (has(Code::meets_threshold)) return "nothing is wrong; the results are valid and meet the threshold";
  if (has(Code::as_expected) && !has(Code::not_predicted))
    return "nothing is wrong; the results are valid and as fast as expected";
  return text("the results are valid, but {} speed was judged", has(Code::as_expected) ? "not every" : "no");
}

std::string check_verdict_line(const Check& check) {
  if (check.verdict == Verdict::pass) {
    const std::string warnings = codes_with_severity(check, Severity::warning);
    if (warnings.empty()) return text("PASS: {}.", reason_for_pass(check));
    const bool spared = has_code(check, Code::below_expected) && has_code(check, Code::machine_guessed);
    return text("PASS, with warnings: {}.{}", warnings,
                spared ? " Only --machine or --min-busbw can fail a slow run." : "");
  }
  const auto count = [&](Verdict verdict) {
    return std::count_if(check.runs.begin(), check.runs.end(),
                         [&](const Judgement& one) { return one.verdict == verdict; });
  };
  std::string line =
      text("{}: {}.", check.verdict == Verdict::fail ? "FAIL" : "INVALID", codes_with_severity(check, Severity::error));
  if (check.runs.size() == 1) return line;
  return line + text(" Of {}: {} invalid, {} failed, {} passed.", counted(std::ssize(check.runs), "run"),
                     count(Verdict::invalid), count(Verdict::fail), count(Verdict::pass));
}

std::string telling_labels(const Run& run) {
  std::string words;
  for (const char* label : {"variant", "algorithm", "emulation"}) {
    if (run.labels.contains(label) && run.labels.at(label) != "default") words += ", " + run.labels.at(label);
  }
  return words;
}

void add_table_of_runs(Document& document, const Check& check) {
  constexpr std::size_t most_shown = 16;
  const auto cell = [](const std::optional<double>& gbs) { return gbs ? format_number(*gbs) : "-"; };
  const auto count = [](const std::optional<int>& number) { return number ? std::to_string(*number) : "-"; };
  std::vector<const Judgement*> shown = worst_runs_first(check);
  const bool cut = shown.size() > most_shown;
  if (cut) {
    shown.resize(most_shown);
  } else {
    std::sort(shown.begin(), shown.end());
  }
  Table table{{{"verdict"},
               {"collective"},
               {"ranks", true},
               {"nodes", true},
               {"plateau", true},
               {"expected", true},
               {"share", true},
               {"ceiling", true},
               {"log"}},
              {}};
  for (const Judgement* judged : shown) {
    const Run& run = judged->run;
    const std::optional<double> share = share_of(*judged);
    const std::string& file = run.place.file;
    table.rows.push_back({std::string(name_of(judged->verdict)),
                          (run.collective ? collective_name(run) : "-") +
                              (run.group == "world" ? "" : " " + run.group) + telling_labels(run),
                          count(run.ranks), count(run.nodes), cell(judged->plateau_busbw_gbs),
                          cell(judged->expected_busbw_gbs), share ? text("{:.0f}%", 100 * *share) : "-",
                          cell(judged->ceiling_busbw_gbs),
                          to_string({file.substr(file.rfind('/') + 1), run.place.line})});
  }
  document.blocks.emplace_back(Heading{
      cut ? text("The worst {} of {} runs, in GB/s of busbw (--format csv lists all)", most_shown, check.runs.size())
          : "Bus bandwidth in GB/s"});
  document.blocks.emplace_back(std::move(table));
}

}  // namespace

Document check_document(const Check& check) {
  Document document{.title = "Check", .verdict = check_verdict_line(check)};
  document.blocks.assign(check.findings.begin(), check.findings.end());
  if (check.runs.size() > 1 || (!check.runs.empty() && check.runs.front().plateau_busbw_gbs))
    add_table_of_runs(document, check);
  for (Block& block : check_pictures(check)) document.blocks.push_back(std::move(block));
  return document;
}

}  // namespace ringside
