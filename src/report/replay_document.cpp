#include <algorithm>

#include "core/code.h"
#include "core/text.h"
#include "core/units.h"
#include "engine/flow.h"
#include "report/replay_report.h"

namespace ringside {
namespace {

constexpr std::size_t replay_table_rows = 5;
constexpr std::size_t replay_chart_bars = 32;
constexpr std::size_t most_deadlocks_shown = 64;

std::string percent_of(double part, double whole) { return text("{:.1f}%", whole > 0 ? 100 * part / whole : 0); }

std::vector<const RankTimes*> slowest_ranks(const ReplayResult& result, std::size_t count) {
  std::vector<const RankTimes*> ranks;
  ranks.reserve(result.ranks.size());
  for (const RankTimes& rank : result.ranks) ranks.push_back(&rank);
  count = std::min(count, ranks.size());
  std::partial_sort(ranks.begin(), ranks.begin() + count, ranks.end(), [](const RankTimes* a, const RankTimes* b) {
    return a->seconds != b->seconds ? a->seconds > b->seconds : a < b;
  });
  ranks.resize(count);
  return ranks;
}

std::string rank_label(const ReplayResult& result, const RankTimes& rank) {
  return result.applications.size() == 1 ? text("{}", rank.rank)
                                         : text("{}:{}", result.applications[rank.application].name, rank.rank);
}

std::string replay_precision(const ReplayResult& result) {
  return result.tolerance <= exact_tolerance ? "exact"
                                             : text("tolerance {} (--exact gives every digit)", result.tolerance);
}

std::string simulated_time(const ReplayResult& result) {
  if (result.tolerance > exact_tolerance) return text("{:.7g} s", result.seconds);
  // SimGrid's twelve decimals, unless the run is so short that they would hide it.
  return result.seconds >= 1e-4 ? text("{:.12f} s", result.seconds) : text("{:.9g} s", result.seconds);
}

Paragraph replay_summary(const ReplayResult& result) {
  const RankTimes mean = mean_rank(result);
  return {
      text("{} and {} on {}; {}.\nThe ranks spend {} of their time computing, {} transferring and {} waiting for each "
           "other.",
           counted(std::ssize(result.ranks), "rank"), counted(static_cast<std::int64_t>(result.messages), "message"),
           result.machine, replay_precision(result), percent_of(mean.compute_seconds, mean.seconds),
           percent_of(mean.transfer_seconds, mean.seconds), percent_of(mean.waiting_seconds, mean.seconds))};
}

void add_replay_findings(Document& document, const ReplayResult& result) {
  Table blocked{{{"at"}, {"what"}}};
  std::size_t deadlocks = 0;
  for (const Finding& finding : result.findings) {
    if (finding.code != Code::deadlock) {
      document.blocks.emplace_back(finding);
    } else if (++deadlocks <= most_deadlocks_shown) {
      blocked.rows.push_back({evidence_summary(finding), finding.message});
    }
  }
  if (deadlocks == 0) return;
  document.verdict = text("Deadlock after {}: {} of {} cannot go on.", format_seconds(result.seconds),
                          with_commas(deadlocks), counted(std::ssize(result.ranks), "rank"));
  document.blocks.insert(document.blocks.begin(), blocked);
  if (deadlocks > most_deadlocks_shown) {
    document.blocks.insert(document.blocks.begin() + 1, Paragraph{text("--format json names the other {}.",
                                                                       with_commas(deadlocks - most_deadlocks_shown))});
  }
}

std::string slowdown_cell(const ApplicationTime& application) {
  return application.slowdown ? text("{:.2f}x", *application.slowdown) : "-";
}

void add_replay_applications(Document& document, const ReplayResult& result) {
  Table table{{{"application"}, {"ranks", true}, {"ends at", true}, {"alone", true}, {"slowdown", true}}};
  for (const ApplicationTime& application : result.applications) {
    table.rows.push_back({application.name, with_commas(application.ranks), text("{:.9g} s", application.seconds),
                          application.alone_seconds ? text("{:.9g} s", *application.alone_seconds) : "-",
                          slowdown_cell(application)});
  }
  document.blocks.insert(document.blocks.end(), {Heading{"Applications"}, table});
}

void add_replay_ranks(Document& document, const ReplayResult& result) {
  Table table{{{"rank", true}, {"host"}, {"total", true}, {"compute", true}, {"transfer", true}, {"waiting", true}}};
  for (const RankTimes* rank : slowest_ranks(result, replay_table_rows)) {
    table.rows.push_back({rank_label(result, *rank), rank->host, format_seconds(rank->seconds),
                          format_seconds(rank->compute_seconds), format_seconds(rank->transfer_seconds),
                          format_seconds(rank->waiting_seconds)});
  }
  BarChart chart{.title = result.ranks.size() > replay_chart_bars ? "Time of the slowest ranks" : "Time per rank",
                 .value = {"time", Axis::Unit::seconds},
                 .series = {{"compute"}, {"transfer"}, {"waiting"}}};
  std::vector<const RankTimes*> charted = slowest_ranks(result, replay_chart_bars);
  std::sort(charted.begin(), charted.end());
  for (const RankTimes* rank : charted) {
    chart.labels.push_back("rank " + rank_label(result, *rank));
    chart.series[0].values.push_back(rank->compute_seconds);
    chart.series[1].values.push_back(rank->transfer_seconds);
    chart.series[2].values.push_back(rank->waiting_seconds);
  }
  document.blocks.insert(document.blocks.end(), {Heading{"Slowest ranks"}, table, chart});
}

void add_replay_operations(Document& document, const ReplayResult& result) {
  double total = 0;
  for (const OperationTime& operation : result.operations) total += operation.seconds;
  Table table{{{"operation"}, {"calls", true}, {"mean per rank", true}, {"share", true}}};
  for (const OperationTime& operation : result.operations) {
    if (operation.seconds <= 0) continue;
    table.rows.push_back({operation.name, with_commas(static_cast<std::int64_t>(operation.calls)),
                          format_seconds(operation.seconds / static_cast<double>(result.ranks.size())),
                          percent_of(operation.seconds, total)});
  }
  if (!table.rows.empty()) document.blocks.insert(document.blocks.end(), {Heading{"Time by operation"}, table});
}

void add_replay_links(Document& document, const ReplayResult& result) {
  Table table{{{"link"}, {"bandwidth", true}, {"load", true}, {"busy", true}}};
  BarChart chart{
      .title = "Load of the busiest links", .value = {"% of capacity over the whole run"}, .series = {{"busy"}}};
  for (const LinkLoad& link : result.links) {
    if (chart.labels.size() == replay_chart_bars) break;
    chart.labels.push_back(result.link_name(link));
    chart.series[0].values.push_back(100 * link.utilisation);
    if (table.rows.size() == replay_table_rows) continue;
    table.rows.push_back({result.link_name(link), format_bandwidth(link.bytes_per_second), format_bytes(link.bytes),
                          percent_of(link.utilisation, 1)});
  }
  if (!table.rows.empty()) document.blocks.insert(document.blocks.end(), {Heading{"Busiest links"}, table, chart});
}

}  // namespace

Document replay_sweep_document(const std::vector<ReplayResult>& results) {
  Document document{.title = "Replay sweep",
                    .verdict = text("{} of {}; {}.", counted(std::ssize(results), "replay"),
                                    counted(std::ssize(results[0].ranks), "rank"), replay_precision(results[0]))};
  Table table;
  for (const auto& label : results[0].labels) table.columns.push_back({label.first});
  table.columns.insert(table.columns.end(),
                       {{"time", true}, {"compute", true}, {"transfer", true}, {"waiting", true}, {"busiest link"}});
  const bool is_shared = results[0].applications.size() > 1;
  if (is_shared) table.columns.push_back({"slowdown against alone"});
  BarChart chart{.title = "Simulated time", .value = {"time", Axis::Unit::seconds}, .series = {{"time"}}};
  for (const ReplayResult& result : results) {
    std::vector<std::string>& row = table.rows.emplace_back();
    for (const auto& label : result.labels) row.push_back(label.second);
    chart.labels.push_back(join(row, ", "));
    chart.series[0].values.push_back(result.seconds);
    const RankTimes mean = mean_rank(result);
    row.insert(row.end(),
               {result.deadlocked ? "deadlock" : simulated_time(result), percent_of(mean.compute_seconds, mean.seconds),
                percent_of(mean.transfer_seconds, mean.seconds), percent_of(mean.waiting_seconds, mean.seconds),
                result.links.empty() ? "" : result.link_name(result.links[0])});
    std::vector<std::string> slowdowns;
    slowdowns.reserve(result.applications.size());
    for (const ApplicationTime& one : result.applications)
      slowdowns.push_back(text("{} {}", one.name, slowdown_cell(one)));
    if (is_shared) row.push_back(some_of(slowdowns));
  }
  // What is wrong with a trace is mostly wrong on every machine.
  const auto invalid = std::find_if_not(results.begin(), results.end(), is_valid_run);
  add_replay_findings(document, invalid == results.end() ? results[0] : *invalid);
  document.blocks.insert(document.blocks.end(), {table, chart});
  return document;
}

Document replay_document(const ReplayResult& result) {
  Document document{.title = "Replay on " + result.machine, .verdict = "Simulated time: " + simulated_time(result)};
  if (!result.deadlocked) document.blocks.emplace_back(replay_summary(result));
  add_replay_findings(document, result);
  if (result.deadlocked && find_code(result.findings, Code::deadlock) == nullptr)
    document.verdict = "The job would hang: its ranks' collectives don't match.";
  if (result.deadlocked) return document;
  if (result.applications.size() > 1) add_replay_applications(document, result);
  add_replay_ranks(document, result);
  add_replay_operations(document, result);
  add_replay_links(document, result);
  return document;
}

}  // namespace ringside
