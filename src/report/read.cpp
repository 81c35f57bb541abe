#include "report/read.h"

#include <algorithm>
#include <set>

#include "analysis/check/plateau.h"
#include "core/text.h"
#include "core/units.h"
#include "report/predict.h"
#include "report/runs.h"

namespace ringside {
namespace {

constexpr std::size_t most_runs_in_full = 10;

std::string read_gbs(const std::optional<double>& gbs) { return gbs ? format_number(*gbs) : "-"; }

/// One line per topic, for people; the JSON has every fact.
Table read_evidence_table(const Run& run) {
  constexpr std::size_t width = 80;
  Table table{{{"evidence"}, {"line", true}, {"value"}}};
  if (!run.hosts.empty()) table.rows.push_back({"hosts", "", some_of(run.hosts, ", ", 4)});
  for (int number = 0; number < topic_count; ++number) {
    const auto topic = static_cast<Topic>(number);
    const FactList facts = facts_about(run.facts, topic);
    const bool shown_elsewhere =
        (topic == Topic::tuning && !run.rows.empty()) || topic == Topic::ranks || topic == Topic::nodes;
    if (facts.empty() || shown_elsewhere) continue;
    std::vector<std::string> items;
    std::size_t fitting = 0;
    std::size_t length = 0;
    for (const Fact* fact : facts) {
      const std::string& item = items.emplace_back(fact->subject + (fact->subject.empty() ? "" : "=") + fact->value);
      length += item.size() + 2;
      if (length <= width) ++fitting;
    }
    std::string name(name_of(topic));
    std::replace(name.begin(), name.end(), '_', ' ');
    // Each of these may be the cause of a slow or failed run.
    if (topic == Topic::environment || topic == Topic::warning || topic == Topic::failure) {
      constexpr std::size_t most_lines = 12;
      for (std::size_t i = 0; i < std::min(items.size(), most_lines); ++i)
        table.rows.push_back({i == 0 ? name : "", std::to_string(facts[i]->place.line), items[i]});
      if (items.size() > most_lines) table.rows.push_back({"", "", text("and {} more", items.size() - most_lines)});
    } else {
      table.rows.push_back(
          {name, std::to_string(facts.front()->place.line), some_of(items, ", ", std::max<std::size_t>(fitting, 1))});
    }
  }
  return table;
}

Table read_rows_table(const Run& run) {
  const auto any = [&](auto test) { return std::any_of(run.rows.begin(), run.rows.end(), test); };
  const bool shares = any([](const Row& row) { return row.bytes != row.total_bytes; });
  const bool wrong = any([](const Row& row) { return row.wrong_values > 0; });
  const bool choices = any([](const Row& row) { return !row.algorithm.empty(); });
  Table table{{{"size", true}, {"time", true}, {"algbw GB/s", true}, {"busbw GB/s", true}}};
  if (shares) table.columns.push_back({"total size", true});
  if (wrong) table.columns.push_back({"wrong", true});
  if (choices) table.columns.push_back({"algorithm"});
  for (const Row& row : run.rows) {
    std::vector<std::string>& cells = table.rows.emplace_back();
    cells = {format_bytes(row.bytes), format_seconds(row.seconds), read_gbs(row.algbw_gbs), read_gbs(row.busbw_gbs)};
    if (shares) cells.push_back(format_bytes(row.total_bytes));
    if (wrong) cells.push_back(row.wrong_values ? with_commas(*row.wrong_values) : "-");
    if (choices) cells.push_back(row.algorithm + " " + row.protocol);
  }
  return table;
}

Table read_summary_table(const std::vector<Run>& runs) {
  Table table{{{"run"},
               {"collective"},
               {"ranks", true},
               {"nodes", true},
               {"rows", true},
               {"peak busbw GB/s", true},
               {"status"}}};
  const bool labelled = std::any_of(runs.begin(), runs.end(), [](const Run& run) { return !run.labels.empty(); });
  if (labelled) table.columns.push_back({"labels"});
  const auto count = [](const std::optional<int>& number) { return number ? std::to_string(*number) : "-"; };
  for (const Run& run : runs) {
    table.rows.push_back(
        {to_string(run.place),
         (run.collective ? collective_name(run) : "-") + (run.group == "world" ? "" : ", " + run.group),
         count(run.ranks), count(run.nodes), std::to_string(run.rows.size()), read_gbs(peak_of(run.rows)),
         std::string(name_of(run.status))});
    if (labelled) table.rows.back().push_back(labels_in_words(run.labels));
  }
  return table;
}

std::string read_verdict(const Logs& logs) {
  if (logs.runs.empty()) return "No benchmark table; only NCCL's debug output.";
  if (logs.runs.size() == 1) {
    const Run& run = logs.runs.front();
    const std::optional<double> peak = peak_of(run.rows);
    return text("One {}run of {}: {}{}.", run.status == RunStatus::ok ? "" : text("{} ", name_of(run.status)),
                describe(run), counted(std::ssize(run.rows), "row"),
                peak ? text(", peak busbw {} GB/s", format_number(*peak)) : "");
  }
  std::set<std::string_view> files;
  for (const Run& run : logs.runs) files.insert(run.place.file);
  std::string verdict = text("{} in {}", counted(std::ssize(logs.runs), "run"), counted(std::ssize(files), "file"));
  for (const RunStatus status : {RunStatus::failed, RunStatus::truncated}) {
    const auto count =
        std::count_if(logs.runs.begin(), logs.runs.end(), [&](auto& run) { return run.status == status; });
    if (count > 0) verdict += text(", {} {}", count, name_of(status));
  }
  return verdict + ".";
}

LineChart read_chart(const std::vector<Run>& runs) {
  LineChart chart{"Time by size", {"size", Axis::Unit::bytes, true}, {"time", Axis::Unit::seconds, true}};
  for (const Run& run : runs) {
    LineChart::Series series{text("{} ({})", describe(run), to_string(run.place))};
    for (const Row& row : run.rows) {
      if (row.total_bytes > 0 && row.seconds > 0)
        series.points.push_back({static_cast<double>(row.total_bytes), row.seconds});
    }
    std::stable_sort(series.points.begin(), series.points.end(), [](auto& a, auto& b) { return a.x < b.x; });
    if (!series.points.empty()) chart.series.push_back(std::move(series));
  }
  return chart;
}

std::string read_subject(const Run& run) {
  if (run.collective || !run.rows.empty()) return describe(run);
  return run.ranks ? counted(*run.ranks, "rank") : "no rows";
}

void add_read_runs(Document& document, const std::vector<Run>& runs) {
  if (runs.size() > 1) document.blocks.emplace_back(read_summary_table(runs));
  if (runs.size() > most_runs_in_full) {
    document.blocks.emplace_back(
        Paragraph{"For rows and evidence, read fewer runs, select some with --where, or use --format csv or json."});
    return;
  }
  if (LineChart chart = read_chart(runs); !chart.series.empty()) document.blocks.emplace_back(std::move(chart));
  for (const Run& run : runs) {
    document.blocks.emplace_back(Heading{text("{}: {}, {}{}", to_string(run.place), run.tool, read_subject(run),
                                              run.labels.empty() ? "" : ", " + labels_in_words(run.labels))});
    if (!run.rows.empty()) document.blocks.emplace_back(read_rows_table(run));
    if (Table evidence = read_evidence_table(run); !evidence.rows.empty())
      document.blocks.emplace_back(std::move(evidence));
  }
}

Document read_document(const Logs& logs, bool with_notes) {
  Document document{.title = "Benchmark logs", .verdict = read_verdict(logs)};
  if (with_notes) document.blocks.assign(logs.notes.begin(), logs.notes.end());
  add_read_runs(document, logs.runs);
  add_read_runs(document, logs.evidence);
  return document;
}

}  // namespace

Report read_report(const Logs& logs, bool with_notes) {
  return {.document = [&logs, with_notes] { return read_document(logs, with_notes); },
          .json = [&logs] { return logs_json_text(logs.runs, logs.evidence, logs.notes); },
          .csv = [&logs] { return runs_csv(logs.runs); }};
}

}  // namespace ringside
