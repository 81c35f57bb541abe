#include <algorithm>
#include <cctype>
#include <map>
#include <set>
#include <utility>

#include "core/text.h"
#include "core/units.h"
#include "report/check.h"
#include "report/compare.h"
#include "report/plan.h"
#include "report/stages.h"
#include "report/summary.h"

namespace ringside {
namespace {

std::size_t position_or_append(std::vector<std::string>& names, const std::string& name) {
  const std::size_t position = std::find(names.begin(), names.end(), name) - names.begin();
  if (position == names.size()) names.push_back(name);
  return position;
}

/// The errors, or for a verdict that has none, the doubts.
std::string deciding_codes(const Check& checked) {
  std::vector<std::string> codes;
  for (const Finding& finding : checked.findings) {
    if (checked.verdict == Verdict::unjudged ? is_doubt(finding) : finding.severity == Severity::error)
      position_or_append(codes, name_of(finding.code));
  }
  return join(codes, ", ");
}

std::string variants_in_words(const std::vector<Comparison>& comparisons) {
  if (comparisons.size() != 1)
    return text("Of {}: {}.", counted(std::ssize(comparisons), "comparison"), verdict_counts(comparisons));
  return text("{} is {}", describe(comparisons.front()), comparisons.front().summary);
}

std::string plan_verdict_line(const PlanResult& result) {
  const PlanOutcome& outcome = result.outcome;
  const std::vector<Comparison>& comparisons = outcome.compared.comparisons;
  const std::string codes = deciding_codes(outcome.checked);
  const auto count = [&](Verdict verdict) {
    return std::count_if(outcome.cases.begin(), outcome.cases.end(), [&](auto& one) { return one.verdict == verdict; });
  };
  const std::string cases = counted(std::ssize(outcome.cases), "case");
  if (outcome.checked.verdict == Verdict::planned)
    return text("PLANNED{}: {}; nothing was run.", codes.empty() ? "" : ", but it cannot pass (" + codes + ")", cases);
  std::string line = text("{}:", name_of(outcome.checked.verdict));
  for (char& c : line) c = static_cast<char>(std::toupper(c));
  if (!codes.empty()) line += " " + codes + ".";
  const Blamed blamed = blamed_by(outcome.checked.findings, outcome.checked.verdict);
  if (!blamed.hosts.empty()) line += text(" To blame: {}.", some_of(blamed.hosts));
  if (!comparisons.empty()) line += " " + variants_in_words(comparisons);
  if (!comparisons.empty() && count(Verdict::pass) == std::ssize(outcome.cases)) return line;
  const auto unjudged = count(Verdict::unjudged);
  return line + text(" Of {}: {} passed, {}{} failed, {} without a valid result.", cases, count(Verdict::pass),
                     unjudged > 0 ? text("{} unjudged, ", unjudged) : "", count(Verdict::fail),
                     count(Verdict::invalid));
}

/// How a case ended says more than that it is invalid.
std::string case_in_a_word(const Case& one, const CaseOutcome& outcome) {
  if (outcome.verdict != Verdict::invalid || one.state == CaseState::finished || one.state == CaseState::failed)
    return std::string(name_of(outcome.verdict));
  return one.state == CaseState::planned ? "not run" : std::string(name_of(one.state));
}

std::string acceptance_cell(const Case& one, const CaseOutcome& outcome) {
  const std::string threshold = outcome.threshold_gbs ? text("{:.5g}", *outcome.threshold_gbs) : "";
  if (outcome.verdict == Verdict::planned) return threshold.empty() ? "none" : threshold;
  if (!outcome.peak_busbw_gbs || outcome.verdict == Verdict::invalid) return case_in_a_word(one, outcome);
  return text("{} {:.5g}{}", case_in_a_word(one, outcome), *outcome.peak_busbw_gbs,
              threshold.empty() ? "" : " / " + threshold);
}

/// Where each host has run alone, the cell is that of the worst.
void add_acceptance_matrix(const PlanResult& result, std::vector<Block>& blocks) {
  const auto badness = [](const CaseOutcome& one) { return std::pair(one.verdict, -one.peak_busbw_gbs.value_or(0)); };
  std::map<std::pair<std::size_t, std::size_t>, const CaseOutcome*> worst;
  std::vector<std::string> topologies;
  std::vector<std::string> titles = {"topology"};
  for (const Case& one : result.manifest.cases) position_or_append(titles, std::string(name_of(one.collective)));
  HeatMap map;
  for (const std::string& title : titles) map.table.columns.push_back({title});
  for (std::size_t i = 0; i < result.manifest.cases.size(); ++i) {
    const Case& one = result.manifest.cases[i];
    const CaseOutcome& outcome = result.outcome.cases[i];
    const std::size_t row = position_or_append(topologies, one.topology);
    const std::size_t column = position_or_append(titles, std::string(name_of(one.collective)));
    map.table.rows.resize(topologies.size(), std::vector<std::string>(titles.size()));
    map.badness.resize(topologies.size(), std::vector<double>(titles.size()));
    const auto [shown, fresh] = worst.try_emplace({row, column}, &outcome);
    if (fresh && map.table.rows[row].front().empty()) map.table.rows[row].front() = one.topology;
    if (!fresh && outcome.verdict != Verdict::planned) map.table.rows[row].front() = one.topology + ", the worst host";
    if (badness(outcome) < badness(*shown->second)) continue;
    shown->second = &outcome;
    map.table.rows[row][column] = acceptance_cell(one, outcome);
    map.badness[row][column] = outcome.verdict == Verdict::unjudged ? 0.5 : (outcome.verdict > Verdict::pass ? 1 : 0);
  }
  const bool planned = result.outcome.checked.verdict == Verdict::planned;
  blocks.emplace_back(
      Heading{planned ? "Thresholds for the peak bus bandwidth, in GB/s" : "Peak bus bandwidth / threshold, in GB/s"});
  blocks.emplace_back(std::move(map));
}

/// A terminal gets only the cases that didn't finish, and not all of those.
void add_case_table(const PlanResult& result, std::vector<Block>& blocks) {
  constexpr std::size_t most_brief = 12;
  Table table{{{"case"}, {"verdict"}, {"peak GB/s", true}, {"seconds", true}, {"log or reason"}}};
  for (std::size_t i = 0; i < result.manifest.cases.size(); ++i) {
    const Case& one = result.manifest.cases[i];
    const CaseOutcome& outcome = result.outcome.cases[i];
    if (result.brief && (one.state == CaseState::finished || table.rows.size() == most_brief)) continue;
    table.rows.push_back(
        {one.label, case_in_a_word(one, outcome), outcome.peak_busbw_gbs ? format_number(*outcome.peak_busbw_gbs) : "-",
         one.has_log() ? text("{:.1f}", one.seconds) : "-", one.has_log() ? one.log_name() : one.reason});
  }
  if (table.rows.empty()) return;
  const std::string first = table.rows.size() == most_brief ? "The first cases" : "Cases";
  blocks.emplace_back(Fold{result.brief ? first + " that did not finish" : "Cases", {std::move(table)}});
}

/// A script. A busy process runs in the background for as long as its case.
void add_case_commands(const PlanResult& result, std::vector<Block>& blocks) {
  std::vector<std::string> scripts;
  std::set<std::pair<StageKind, Collective>> shown;
  for (const Case& one : result.manifest.cases) {
    if (result.outcome.checked.verdict == Verdict::planned && one.state == CaseState::finished) continue;
    if (one.stage && result.brief && !shown.emplace(*one.stage, one.collective).second) continue;
    std::string script = text("# {}\n", one.label);
    std::string stop;
    for (std::size_t i = 0; i < one.busy_command_texts.size(); ++i) {
      script += text("{} & busy{}=$!\n", one.busy_command_texts[i], i + 1);
      stop += text(" $busy{}", i + 1);
    }
    scripts.push_back(script + one.command_text + "\n" + (stop.empty() ? "" : "kill" + stop + "\n"));
  }
  if (scripts.empty()) return;
  Verbatim commands{join(scripts, "\n")};
  if (result.outcome.checked.verdict == Verdict::planned) {
    blocks.insert(blocks.end(), {Heading{"Commands"}, std::move(commands)});
  } else {
    blocks.emplace_back(Fold{"Commands", {std::move(commands)}});
  }
}

void add_run_record(const Manifest& manifest, std::vector<Block>& blocks) {
  Table table{{{"item"}, {"value"}},
              {{"started", manifest.started}, {"ended", manifest.updated}, {"launched from", manifest.launched_from}}};
  if (!manifest.machine.empty())
    table.rows.push_back({"machine", manifest.machine + " " + join(manifest.machine_settings, " ")});
  for (const auto& [name, version] : manifest.versions) table.rows.push_back({name, version});
  blocks.emplace_back(Fold{"Times and versions", {std::move(table)}});
}

/// A dry run has measured nothing, and so has no first screen of its own.
Document opening_of_plan(const PlanResult& result) {
  const Manifest& manifest = result.manifest;
  if (result.outcome.checked.verdict == Verdict::planned) return {};
  Document document = opening_of(result.outcome.checked);
  document.log_folder = manifest.folder;
  if (manifest.versions.contains("launcher")) add_fact(*document.summary, "Launcher", manifest.versions.at("launcher"));
  return document;
}

}  // namespace

Document plan_document(const PlanResult& result) {
  const PlanOutcome& outcome = result.outcome;
  const Plan::Kind kind = result.manifest.kind;
  Document document = opening_of_plan(result);
  document.title = "Plan " + result.manifest.name;
  document.verdict = plan_verdict_line(result);
  std::vector<Block>& blocks = document.blocks;
  const auto add = [&](const std::vector<Block>& more) { blocks.insert(blocks.end(), more.begin(), more.end()); };
  if (!result.plan.description.empty()) blocks.emplace_back(Paragraph{result.plan.description});
  if (kind == Plan::Kind::acceptance && !outcome.cases.empty()) add_acceptance_matrix(result, blocks);
  add_stage_blocks(result, blocks);
  if (kind != Plan::Kind::experiment && !result.brief) add(check_charts(outcome.checked));
  if (!outcome.checked.findings.empty() && blocks.size() > 1 && !document.summary)
    blocks.emplace_back(Heading{"Findings"});
  blocks.insert(blocks.end(), outcome.checked.findings.begin(), outcome.checked.findings.end());
  if (outcome.checked.verdict == Verdict::planned) {
    add_case_commands(result, blocks);
    return document;
  }
  add(comparison_blocks(outcome.compared.comparisons));
  add(matrix_tables(outcome.checked.matrices));
  add_case_table(result, blocks);
  if (result.brief) return document;
  add_case_commands(result, blocks);
  add_run_record(result.manifest, blocks);
  return document;
}

}  // namespace ringside
