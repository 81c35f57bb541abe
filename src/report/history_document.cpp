#include <algorithm>
#include <cctype>
#include <set>

#include "analysis/compare/hosts.h"
#include "analysis/compare/shape.h"
#include "core/code.h"
#include "core/text.h"
#include "core/units.h"
#include "report/history.h"
#include "report/summary.h"

namespace ringside {
namespace {

constexpr std::size_t most_listed_changes = 24;
constexpr std::size_t most_drawn_members = 6;
constexpr std::size_t most_listed_points = 40;

std::string who_changed(const History& history, const HistoryChange& change) {
  const std::vector<HostSeries>& members = history.band_of(change).members;
  if (!change.shared_host.empty()) return "every run with " + change.shared_host;
  if (!change.member && members.size() > 1) return "the fleet";
  const std::string& name = members[change.member.value_or(0)].name;
  return name.empty() ? "the job" : name;
}

/// Where partners change, one slow run can't tell which of its hosts is slow, and so it is named whole.
std::string who_is_slower(const History& history, const HistoryChange& change) {
  const HostSeries* member = history.member_of(change);
  if (member == nullptr || member->hosts.size() != 1) return who_changed(history, change);
  const std::vector<std::string> blamed = blamed_by(history.findings, history.verdict).hosts;
  if (std::count(blamed.begin(), blamed.end(), member->hosts.front()) > 0) return member->name;
  const std::size_t newest = point_before(member->times, member->times.size()).value_or(0);
  return some_of(hosts_of_run(*member->readings[newest].run), " + ", 4);
}

/// "node03 is 14.2% slower, in a drift that began at night05."
std::string lasting_change_in_words(const History& history, const HistoryChange& change) {
  const SizeBand& band = history.band_of(change);
  std::string where = band.single ? " at " + format_bytes(static_cast<double>(band.sizes.front())) : "";
  if (history.jobs[change.job].rows_in_place) where = " in place";
  return text("{} {} {:.1f}% slower{}, {} {}{}.", who_is_slower(history, change),
              state_of(change) == "slower" ? "is" : "may be", percent_of_log(change.episode.amount), where,
              change.episode.shift.gradual ? "in a drift that began at" : "since a step at",
              history.title_of(change.episode.shift.start),
              change.codes.empty() ? "" : text(" (with {})", some_of(names_of(change.codes), ", ", 3)));
}

/// The worst change of the fleet and the worst of a member, which have different causes.
std::vector<std::string> worst_changes_in_words(const History& history) {
  std::vector<std::string> sentences;
  std::set<bool> told;
  for (const HistoryChange& change : history.changes) {
    if (!change.gone && change.episode.state <= Episode::State::suspected && told.insert(!change.member).second)
      sentences.push_back((sentences.empty() ? "" : "Also, ") + lasting_change_in_words(history, change));
  }
  return sentences;
}

std::string history_headline(const History& history) {
  const auto points = std::ssize(*history.points);
  std::vector<std::string> sentences = worst_changes_in_words(history);
  if (history.verdict == Verdict::pass)
    sentences.push_back(text("nothing is slower than it has been, over {}.", counted(points, "point")));
  if (history.verdict == Verdict::invalid) {
    sentences.emplace_back(sentences.empty() ? "a run of the newest point failed or is not whole."
                                             : "A run of the newest point failed or is not whole.");
  }
  if (const Finding* missed = find_code(history.findings, Code::below_threshold)) sentences.push_back(missed->message);
  if (sentences.empty() && find_code(history.findings, Code::always_slow) != nullptr)
    sentences.emplace_back("no slowdown was found, but the speed is too low.");
  if (sentences.empty()) sentences.push_back(text("{} can't show that nothing got slower.", counted(points, "point")));
  const Blamed blamed = blamed_by(history.findings, history.verdict);
  if (!blamed.hosts.empty()) sentences.push_back(text("To blame: {}.", some_of(blamed.hosts)));
  for (const auto& [code, words] : {std::pair{Code::no_timings, "The newest point lacks timings"},
                                    {Code::missing_hardware, "GPUs are missing"},
                                    {Code::fails_often, "Runs fail again and again"},
                                    {Code::stale_copy, "The newest results are a copy"},
                                    {Code::too_few_points, "Too few points"},
                                    {Code::run_unmatched, "Not measured at the newest point"},
                                    {Code::sizes_unmatched, "Sizes are missing at the newest point"},
                                    {Code::unstable, "Too noisy to judge"},
                                    {Code::always_slow, "Slow from the start"},
                                    {Code::not_predicted, "Not held against any expected speed"},
                                    {Code::maybe_slower, "Slow at the newest point, like earlier outliers"},
                                    {Code::recovered, "Slower for a while"},
                                    {Code::point_skipped, "Some earlier runs failed"}}) {
    const Finding* finding = find_code(history.findings, code);
    if (finding == nullptr || history.verdict >= Verdict::fail) continue;
    if (code == Code::maybe_slower && finding->severity != Severity::info) continue;
    const std::string who = finding->hosts.empty() ? "see " + name_of(code) : some_of(finding->hosts, ", ", 4);
    sentences.push_back(text("{}: {}.", words, who));
  }
  std::string line = text("{}: {}", name_of(history.verdict), join(sentences, " "));
  line[0] = static_cast<char>(std::toupper(line[0]));
  return line;
}

Table history_changes_table(const History& history) {
  Table table{{{"where"}, {"state"}, {"kind"}, {"began at"}, {"time", true}, {"up to", true}, {"job"}}};
  for (const HistoryChange& change : history.changes) {
    if (table.rows.size() == most_listed_changes) break;
    table.rows.push_back(
        {who_changed(history, change), std::string(state_of(change)), std::string(kind_of(change)),
         history.points->at(change.episode.shift.start).name, signed_percent(percent_of_log(change.episode.amount)),
         format_bytes(static_cast<double>(history.band_of(change).sizes.back())), describe(history.jobs[change.job])});
  }
  return table;
}

LineChart::Series history_line(std::string name, const LogTimes& times) {
  LineChart::Series line{std::move(name)};
  const std::vector<double> percents = percents_since_start(times);
  for (std::size_t at = 0; at < percents.size(); ++at) {
    if (has_time(percents[at])) line.points.push_back({static_cast<double>(at + 1), percents[at]});
  }
  return line;
}

/// The fleet's median, and the members that changed most.
LineChart history_chart(const History& history, std::size_t job, std::size_t number) {
  const SizeBand& band = history.jobs[job].bands[number];
  LineChart chart{text("{}, {}", describe(history.jobs[job]), at_sizes(band.sizes)),
                  {"point in time"},
                  {"time against the first points (%)"},
                  {history_line(band.members.size() > 1 ? "the fleet's median" : "all runs", band.fleet)}};
  for (const HistoryChange& change : history.changes) {
    if (change.job != job || change.band != number) continue;
    const HostSeries* member = history.member_of(change);
    const auto is_its = [&](const LineChart::Series& one) { return member == nullptr || one.name == member->name; };
    auto line = std::find_if(chart.series.begin(), chart.series.end(), is_its);
    if (line == chart.series.end() && chart.series.size() > most_drawn_members) continue;
    if (line == chart.series.end()) line = chart.series.insert(line, history_line(member->name, member->times));
    for (LineChart::Point& point : line->points) {
      if (point.x == static_cast<double>(change.episode.shift.start + 1))
        point.mark = text("{} at {}", kind_of(change), history.points->at(change.episode.shift.start).name);
    }
  }
  return chart;
}

void add_history_charts(const History& history, std::vector<Block>& blocks) {
  std::set<std::pair<std::size_t, std::size_t>> drawn;
  const auto draw = [&](std::size_t job, std::size_t band) {
    if (drawn.size() < most_listed_changes && drawn.insert({job, band}).second)
      blocks.emplace_back(history_chart(history, job, band));
  };
  for (const HistoryChange& change : history.changes) draw(change.job, change.band);
  for (std::size_t job = 0; job < history.jobs.size(); ++job) draw(job, history.jobs[job].bands.size() - 1);
}

/// With the median member of one job: that of the worst change.
void add_history_points(const History& history, std::vector<Block>& blocks) {
  const std::vector<TimePoint>& points = *history.points;
  const std::size_t job = history.changes.empty() ? 0 : history.changes.front().job;
  const SizeBand& band = history.changes.empty() ? history.jobs[0].bands.back() : history.band_of(history.changes[0]);
  const bool dated =
      std::any_of(points.begin(), points.end(), [](auto& one) { return one.date && !find_date(one.name); });
  Table table{{{"point", true},
               {"name"},
               {"runs", true},
               {"median (us)", true},
               {"busbw GB/s", true},
               {"slowest (us)", true},
               {"on"}}};
  if (dated) table.columns.push_back({"date"});
  for (std::size_t at = points.size() - std::min(points.size(), most_listed_points); at < points.size(); ++at) {
    std::vector<const HostSeries*> present;
    for (const HostSeries& member : band.members) {
      const Row* row = member.readings[at].row;
      if (row != nullptr && row->total_bytes == band.sizes.back()) present.push_back(&member);
    }
    std::stable_sort(present.begin(), present.end(),
                     [&](auto* a, auto* b) { return a->readings[at].row->seconds < b->readings[at].row->seconds; });
    std::vector<std::string> row{std::to_string(at + 1), points[at].name, std::to_string(points[at].logs.runs.size())};
    if (!present.empty()) {
      const Row& middle = *present[(present.size() - 1) / 2]->readings[at].row;
      row.insert(row.end(),
                 {format_number(middle.seconds * 1e6), middle.busbw_gbs ? format_number(*middle.busbw_gbs) : "",
                  format_number(present.back()->readings[at].row->seconds * 1e6), present.back()->name});
    }
    row.resize(table.columns.size());
    if (dated && points[at].date) row.back() = to_string(*points[at].date);
    table.rows.push_back(std::move(row));
  }
  blocks.emplace_back(
      Heading{text("The points, {}: {} at {}", history.by_date ? "by their dates" : "in the order given",
                   describe(history.jobs[job]), format_bytes(static_cast<double>(band.sizes.back())))});
  blocks.emplace_back(table);
  if (points.size() > most_listed_points)
    blocks.emplace_back(Paragraph{text("These are the newest of {}; --format csv has all.", points.size())});
}

}  // namespace

Document history_document(const History& history) {
  Document document{"History", history_headline(history), {history.findings.begin(), history.findings.end()}};
  document.summary = summary_of(history.verdict, history.findings);
  if (history.jobs.empty()) return document;
  add_history_charts(history, document.blocks);
  if (!history.changes.empty()) {
    document.blocks.emplace_back(Heading{"Changes"});
    document.blocks.emplace_back(history_changes_table(history));
  }
  if (history.changes.size() > most_listed_changes) {
    document.blocks.emplace_back(
        Paragraph{text("These are the worst of {}; --format json has all.", history.changes.size())});
  }
  add_history_points(history, document.blocks);
  return document;
}

}  // namespace ringside
