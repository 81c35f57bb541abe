#include <algorithm>

#include "core/code.h"
#include "core/text.h"
#include "core/units.h"
#include "report/check.h"
#include "report/job.h"

namespace ringside {
namespace {

/// Each once, joined by commas.
template <typename Wanted>
std::string codes_where(const Findings& findings, Wanted wanted) {
  std::vector<Code> codes;
  for (const Finding& finding : findings) {
    if (wanted(finding) && std::count(codes.begin(), codes.end(), finding.code) == 0) codes.push_back(finding.code);
  }
  return join(names_of(codes), ", ");
}

std::string pass_line(const Check& check) {
  const std::string warnings =
      codes_where(check.findings, [](const Finding& one) { return one.severity == Severity::warning; });
  if (!warnings.empty()) return text("PASS, with warnings: {}.", warnings);
  if (find_code(check.findings, Code::no_straggler) != nullptr) {
    return find_code(check.findings, Code::not_predicted) != nullptr
               ? "PASS: no rank holds the job up. The speed of its transfers was not judged."
               : "PASS: no rank or collective holds the job up.";
  }
  if (find_code(check.findings, Code::no_hang) != nullptr)
    return "PASS: the job doesn't hang. Its speed was not judged.";
  return text("PASS: the results are valid and {}.", find_code(check.findings, Code::meets_threshold) != nullptr
                                                         ? "meet the threshold"
                                                         : "as fast as expected");
}

std::string unjudged_line(const Check& check) {
  std::string line = text("UNJUDGED: {}. The logs show neither that it is healthy nor that it is not.",
                          codes_where(check.findings, is_doubt));
  const auto settles = [](const Finding& one) {
    return is_doubt(one) && one.code != Code::below_expected && !one.next_step.empty();
  };
  const auto doubt = std::find_if(check.findings.begin(), check.findings.end(), settles);
  return doubt == check.findings.end() ? line : line + " " + doubt->next_step;
}

std::string bad_line(const Check& check) {
  const auto is_error = [](const Finding& one) { return one.severity == Severity::error; };
  const std::string outcome = codes_where(
      check.findings, [&](const Finding& one) { return is_error(one) && role_of(one.code) <= Role::shortfall; });
  std::string line = text("{}: {}.", check.verdict == Verdict::fail ? "FAIL" : "INVALID",
                          outcome.empty() ? codes_where(check.findings, is_error) : outcome);
  const auto cause = std::find_if(check.findings.begin(), check.findings.end(), [](const Finding& one) {
    return role_of(one.code) == Role::cause && one.severity != Severity::info;
  });
  if (!outcome.empty() && cause != check.findings.end() && cause->code != Code::suspects)
    line += text(" Likeliest cause: {}.", name_of(cause->code));
  const std::string culprits = blamed_in_words(blamed_by(check.findings, check.verdict));
  return culprits.empty() ? line : line + text(" To blame: {}.", culprits);
}

std::string check_verdict_line(const Check& check) {
  std::string line = check.verdict == Verdict::pass       ? pass_line(check)
                     : check.verdict == Verdict::unjudged ? unjudged_line(check)
                                                          : bad_line(check);
  std::vector<std::string> counts;
  for (const auto& [verdict, words] : {std::pair{Verdict::invalid, "invalid"},
                                       {Verdict::fail, "failed"},
                                       {Verdict::unjudged, "unjudged"},
                                       {Verdict::pass, "passed"}}) {
    const auto count = std::count_if(check.runs.begin(), check.runs.end(),
                                     [wanted = verdict](const Judgement& one) { return one.verdict == wanted; });
    if (count > 0) counts.push_back(text("{} {}", count, words));
  }
  if (check.runs.size() <= 1 || check.job || (check.verdict == Verdict::pass && counts.size() == 1)) return line;
  return line + text(" Of {}: {}.", counted(std::ssize(check.runs), "run"), join(counts, ", "));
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
  document.blocks.emplace_back(Fold{
      cut ? text("The worst {} of {} runs, in GB/s of busbw (--format csv lists all)", most_shown, check.runs.size())
          : "Bus bandwidth in GB/s",
      {std::move(table)}});
}

}  // namespace

Document check_document(const Check& check) {
  Document document = opening_of(check);
  document.title = "Check";
  document.verdict = check_verdict_line(check);
  const auto add = [&](const auto& more) { document.blocks.insert(document.blocks.end(), more.begin(), more.end()); };
  const std::vector<int> culprits = blamed_by(check.findings, check.verdict).ranks;
  if (check.job) add(job_pictures(*check.job, culprits));
  add(check_charts(check));
  add(check.findings);
  if (check.job) add(job_tables(*check.job, culprits));
  const auto has_rows = [](const Judgement& judged) { return !judged.run.rows.empty(); };
  if (check.runs.size() == 1 ? check.runs.front().plateau_busbw_gbs.has_value()
                             : std::any_of(check.runs.begin(), check.runs.end(), has_rows))
    add_table_of_runs(document, check);
  add(matrix_tables(check.matrices));
  return document;
}

}  // namespace ringside
