#include <algorithm>
#include <map>
#include <set>
#include <tuple>

#include "core/text.h"
#include "core/units.h"
#include "report/predict_tables.h"
#include "schedules/synthesis/synthesiser.h"

namespace ringside {
namespace {

using Labels = std::map<std::string, std::string>;

/// A run of a sweep, at its largest size.
struct SweptRun {
  const PredictedVariant* variant;
  const Run* run;
  const Row* row;
};

/// Times can be compared only between runs that do the same work.
using JobSize = std::tuple<int, int, std::uint64_t>;

std::map<JobSize, std::vector<SweptRun>> runs_by_job(const std::vector<SweptRun>& runs) {
  std::map<JobSize, std::vector<SweptRun>> jobs;
  for (const SweptRun& one : runs) jobs[{one.variant->job_ranks, *one.run->ranks, one.row->total_bytes}].push_back(one);
  for (auto& [size, alike] : jobs) {
    std::stable_sort(alike.begin(), alike.end(),
                     [](const SweptRun& a, const SweptRun& b) { return a.row->seconds < b.row->seconds; });
  }
  return jobs;
}

bool is_tie(const SweptRun& fastest, const SweptRun& other) {
  constexpr double resolution = 0.002;  // of the folded method
  return other.row->seconds <= fastest.row->seconds * (1 + resolution);
}

/// Names some of all points in few words: by the labels that they alone share, if there are such, or else one by one.
/// Labels that all points have are left out.
std::string subset_in_words(std::vector<Labels> some, const std::vector<Labels>& all) {
  const auto lies_in = [](const Labels& part, const Labels& whole) {
    return std::includes(whole.begin(), whole.end(), part.begin(), part.end());
  };
  const auto holders_of = [&](const Labels& part, const std::vector<Labels>& points) {
    return std::count_if(points.begin(), points.end(), [&](const Labels& point) { return lies_in(part, point); });
  };
  Labels shared = some.front();
  std::erase_if(shared, [&](const auto& label) { return holders_of({label}, some) < std::ssize(some); });
  if (holders_of(shared, all) == std::ssize(some)) some = {shared};
  Labels universal = all.front();
  std::erase_if(universal, [&](const auto& label) { return holders_of({label}, all) < std::ssize(all); });
  std::vector<std::string> names;
  for (Labels& labels : some) {
    std::erase_if(labels, [&](const auto& label) { return universal.contains(label.first); });
    names.push_back(some.size() > 1 && labels.size() > 1 ? text("({})", labels_in_words(labels))
                                                         : labels_in_words(labels));
  }
  return some_of(names, " or ", 3);
}

/// Of runs that are in order.
std::string winners_of(const std::vector<SweptRun>& alike) {
  if (is_tie(alike.front(), alike.back())) return "all alike";
  std::vector<Labels> winners;
  std::vector<Labels> all;
  for (const SweptRun& one : alike) {
    all.push_back(one.run->labels);
    if (is_tie(alike.front(), one)) winners.push_back(one.run->labels);
  }
  return subset_in_words(winners, all);
}

/// Whether the first has faults that the second lacks, and all else is equal.
bool adds_faults(const Labels& labels, const Labels& other) {
  const auto is_equal_or_fault = [&](const auto& label) {
    const auto twin = other.find(label.first);
    if (twin == other.end() || twin->second == label.second) return twin != other.end();
    const std::string key = lower(label.first);
    return (key.find("dead_") != std::string::npos || key.find("slow_") != std::string::npos) &&
           equal_ignoring_case(twin->second, "none");
  };
  return labels != other && std::ranges::all_of(labels, is_equal_or_fault);
}

/// Explains the first fault that saves time, among runs that are in order.
std::string caveat_on_faults(const std::vector<SweptRun>& alike) {
  for (auto faulty = alike.begin(); faulty != alike.end(); ++faulty) {
    for (auto healthy = faulty + 1; healthy != alike.end(); ++healthy) {
      if (is_tie(*faulty, *healthy) || !adds_faults(faulty->run->labels, healthy->run->labels)) continue;
      const bool same_messages =
          faulty->row->algorithm == healthy->row->algorithm && faulty->row->algorithm != synthesised_name;
      return text(" A fault adds no capacity: {} beats {} only because {}. Without it the limit is {}.",
                  labels_in_words(faulty->run->labels), labels_in_words(healthy->run->labels),
                  same_messages ? "it changes the routes or the timing of the same messages"
                                : "it leads to another schedule or other routes, which the search misses without it",
                  healthy->row->bottleneck.words);
    }
  }
  return "";
}

std::string verdict_on_equal_jobs(const std::vector<SweptRun>& alike) {
  const Row& best = *alike.front().row;
  if (alike.size() == 1) return text("with {}, {}.", labels_in_words(alike.front().run->labels), result_of(best));
  if (is_tie(alike.front(), alike.back())) return text("all alike, {}.", result_of(best));
  return text("fastest with {}, {}; slowest with {}, {}.", winners_of(alike), result_of(best),
              labels_in_words(alike.back().run->labels), format_seconds(alike.back().row->seconds));
}

std::string verdict_on_unequal_jobs(const std::vector<SweptRun>& runs) {
  std::set<int> members;
  std::set<int> ranks;
  for (const SweptRun& one : runs) {
    members.insert(*one.run->ranks);
    ranks.insert(one.variant->job_ranks);
  }
  const auto span_of = [](const std::set<int>& counts) {
    return text("{} to {} ranks", with_commas(*counts.begin()), with_commas(*counts.rbegin()));
  };
  if (ranks.size() == 1 && members.size() == 1) return "the sizes differ, so none is named fastest. Give --sizes.";
  if (ranks.size() == 1) return text("groups of {} do unequal work, so none is named fastest.", span_of(members));
  const Labels& labels = runs.front().variant->labels;
  return text("jobs of {} do unequal work, so none is named fastest.{}", span_of(ranks),
              labels.contains("nodes") || labels.contains("ranks") ? "" : " --ranks N makes them equal.");
}

void add_winners(Document& document, const std::map<JobSize, std::vector<SweptRun>>& jobs) {
  Table table{{{"ranks", true}, {"size", true}, {"fastest"}, {"time (us)", true}, {"slowest (us)", true}}, {}};
  for (const auto& [size, alike] : jobs) {
    if (alike.size() == 1) continue;
    table.rows.push_back({with_commas(*alike.front().run->ranks),
                          format_bytes(static_cast<double>(alike.front().row->total_bytes)), winners_of(alike),
                          format_number(alike.front().row->seconds * 1e6),
                          format_number(alike.back().row->seconds * 1e6)});
  }
  if (!table.rows.empty())
    document.blocks.insert(document.blocks.end(), {Heading{"Among equal jobs"}, std::move(table)});
}

/// A swept key as the x axis of a chart.
struct KeyAxis {
  std::string key;
  std::vector<std::string> values;  // in the order of the sweep
  std::vector<double> numbers;      // for each value; empty unless all are numbers with the same unit
  std::string unit;
};

KeyAxis axis_of_key(const std::string& key, const std::vector<SweptRun>& runs) {
  KeyAxis axis{key};
  for (const SweptRun& one : runs) {
    const std::string& value = one.run->labels.at(key);
    if (std::find(axis.values.begin(), axis.values.end(), value) == axis.values.end()) axis.values.push_back(value);
  }
  for (const std::string& value : axis.values) {
    const std::size_t digits = std::min(value.find_first_not_of("0123456789."), value.size());
    const std::optional<double> number = to_number(value.substr(0, digits));
    if (axis.numbers.empty()) axis.unit = value.substr(digits);
    if (!number || axis.unit != value.substr(digits)) return {key, axis.values};
    axis.numbers.push_back(*number);
  }
  return axis;
}

Axis chart_axis_of(const KeyAxis& axis) {
  if (axis.numbers.empty()) {
    std::vector<std::string> legend;
    legend.reserve(axis.values.size());
    for (const std::string& value : axis.values) legend.push_back(text("{} = {}", legend.size() + 1, value));
    return {text("{} ({})", axis.key, join(legend, ", "))};
  }
  const auto [least, most] = std::minmax_element(axis.numbers.begin(), axis.numbers.end());
  return {axis.unit.empty() ? axis.key : text("{} ({})", axis.key, axis.unit), Axis::Unit::plain,
          *least > 0 && *most >= 8 * *least};
}

/// Against the key that has the most numbers, with a line for each combination of the other keys.
void add_key_charts(Document& document, const std::vector<SweptRun>& runs) {
  KeyAxis axis;
  for (const auto& label : runs.front().variant->labels) {
    KeyAxis other = axis_of_key(label.first, runs);
    if (std::pair(other.numbers.size(), other.values.size()) > std::pair(axis.numbers.size(), axis.values.size()))
      axis = std::move(other);
  }
  const std::string size = format_bytes(static_cast<double>(runs.front().row->total_bytes));
  LineChart bandwidth{"Bus bandwidth at " + size, chart_axis_of(axis), {"busbw (GB/s)"}, {}};
  LineChart time{"Time at " + size, bandwidth.x, {"time", Axis::Unit::seconds}, {}};
  std::map<Labels, std::size_t> lines;
  for (const SweptRun& one : runs) {
    Labels others = one.run->labels;
    const auto place = std::find(axis.values.begin(), axis.values.end(), others[axis.key]) - axis.values.begin();
    const double x = axis.numbers.empty() ? static_cast<double>(place + 1) : axis.numbers[place];
    others.erase(axis.key);
    const auto [line, is_new] = lines.emplace(others, lines.size());
    if (is_new) {
      for (LineChart* chart : {&bandwidth, &time}) chart->series.push_back({labels_in_words(others), {}});
    }
    const Row& row = *one.row;
    bandwidth.series[line->second].points.push_back({x, row.busbw_gbs.value_or(0)});
    time.series[line->second].points.push_back(
        {x, row.seconds, "", row.min_seconds.value_or(0), row.max_seconds.value_or(0)});
  }
  for (LineChart* chart : {&bandwidth, &time}) {
    for (LineChart::Series& line : chart->series)
      std::sort(line.points.begin(), line.points.end(), [](const auto& a, const auto& b) { return a.x < b.x; });
    document.blocks.emplace_back(std::move(*chart));
  }
}

void add_sweep_charts(Document& document, const std::vector<SweptRun>& swept) {
  const auto has_same_size = [&](const SweptRun& one) {
    return one.row->total_bytes == swept.front().row->total_bytes;
  };
  const bool against_key =
      swept.front().variant->labels.size() > 1 && std::all_of(swept.begin(), swept.end(), has_same_size);
  if (against_key) add_key_charts(document, swept);
  if (against_key && swept.front().run->rows.size() == 1) return;
  std::vector<Run> runs;
  runs.reserve(swept.size());
  for (const SweptRun& one : swept) runs.push_back(*one.run);
  add_prediction_charts(document, runs, std::nullopt);
}

void add_sweep_tables(Document& document, const std::vector<PredictedVariant>& variants) {
  const Labels& labels = variants.front().labels;
  std::vector<Column> keys;
  for (const auto& label : labels) {
    if (label.first != "algorithm" && label.first != "ranks") keys.push_back({label.first});
  }
  const std::size_t swept = keys.size();
  keys.push_back({"ranks", true});
  Table timings = timing_table(keys);
  Table seeds = seed_table(keys);
  Table ceilings{keys, {}};
  ceilings.columns.insert(ceilings.columns.end(), {{"busbw (GB/s)", true}, {"set by"}});
  for (const PredictedVariant& variant : variants) {
    const std::vector<Run>& runs = variant.prediction.runs;
    if (runs.empty()) continue;
    std::vector<std::string> values;
    values.reserve(ceilings.columns.size());
    for (std::size_t at = 0; at < swept; ++at) values.push_back(variant.labels.at(keys[at].title));
    const int members = *runs.front().ranks;
    values.push_back(members == variant.job_ranks ? with_commas(members)
                                                  : text("{} x {}", variant.job_ranks / members, with_commas(members)));
    for (std::size_t at = 0; at < runs.size(); ++at) {
      for (const Row& row : runs[at].rows) add_timing(timings, values, row);
      const Row& largest = largest_row_of(runs[at].rows);
      if (!variant.draws.seeds.empty())
        add_seed_times(seeds, values, largest, variant.draws.seconds[at][&largest - runs[at].rows.data()]);
    }
    if (const std::optional<Ceiling>& ceiling = variant.prediction.ceiling) {
      values.insert(values.end(), {format_number(ceiling->busbw_gbs), ceiling->boundary});
      if (ceilings.rows.empty() || ceilings.rows.back() != values) ceilings.rows.push_back(std::move(values));
    }
  }
  document.blocks.emplace_back(std::move(timings));
  if (!seeds.rows.empty())
    document.blocks.insert(document.blocks.end(),
                           {Heading{"Over seeds; the times above are medians"}, std::move(seeds)});
  if (!ceilings.rows.empty()) document.blocks.insert(document.blocks.end(), {Heading{"Ceilings"}, std::move(ceilings)});
}

void add_refusals(Document& document, const std::vector<PredictedVariant>& variants) {
  std::vector<std::string> lines;
  std::size_t refused = 0;
  for (const PredictedVariant& variant : variants) {
    const std::string with = labels_in_words(variant.labels);
    refused += variant.refusal.empty() ? 0 : 1;
    if (!variant.refusal.empty()) lines.push_back(text("Refused with {}: {}.", with, variant.refusal));
    for (const Unavailable& one : variant.prediction.unavailable)
      lines.push_back(text("With {}, {} is unavailable: {}.", with, one.algorithm, one.reason));
  }
  if (refused > 0) document.verdict += text(" {} of {} could not run.", refused, variants.size());
  if (!lines.empty()) document.blocks.emplace_back(Paragraph{join(lines, "\n")});
}

/// Each note once, with the variants that it is about unless those are all. A long sweep would drown in them, and
/// keeps only those that a quarter of its variants have, or that tell of seeds that could not run.
void add_swept_notes(Document& document, const std::vector<PredictedVariant>& variants) {
  constexpr std::size_t most_variants = 6;
  std::vector<std::string> notes;
  std::map<std::string, std::vector<Labels>> about;
  std::set<std::string> kept;
  std::vector<Labels> all;
  for (const PredictedVariant& variant : variants) {
    if (variant.refusal.empty()) all.push_back(variant.labels);
    const std::vector<std::string> own = notes_on(variant);
    if (!variant.draws.refused.empty()) kept.insert(own.front());
    for (const std::string& note : own) {
      if (!about.contains(note)) notes.push_back(note);
      about[note].push_back(variant.labels);
    }
  }
  for (const std::string& note : notes) {
    const std::vector<Labels>& with = about[note];
    if (all.size() > most_variants && 4 * with.size() < all.size() && !kept.contains(note)) continue;
    document.blocks.emplace_back(
        Paragraph{with.size() >= all.size() ? note : text("With {}: {}", subset_in_words(with, all), note)});
  }
}

}  // namespace

Document sweep_document(const std::vector<PredictedVariant>& variants) {
  std::vector<SweptRun> runs;
  for (const PredictedVariant& variant : variants) {
    for (const Run& run : variant.prediction.runs) runs.push_back({&variant, &run, &largest_row_of(run.rows)});
  }
  const std::string_view collective = name_of(*runs.front().run->collective);
  Document document{.title = variants.front().labels.contains("machine")
                                 ? std::string(collective)
                                 : text("{} on {}", collective, runs.front().variant->machine)};
  const std::map<JobSize, std::vector<SweptRun>> jobs = runs_by_job(runs);
  document.verdict =
      text("{}: {}", document.title,
           jobs.size() == 1 ? verdict_on_equal_jobs(jobs.begin()->second) : verdict_on_unequal_jobs(runs));
  for (const auto& job : jobs) {
    const std::string caveat = caveat_on_faults(job.second);
    document.verdict += caveat;
    if (!caveat.empty()) break;
  }
  add_sweep_charts(document, runs);
  add_sweep_tables(document, variants);
  if (jobs.size() > 1) add_winners(document, jobs);
  add_refusals(document, variants);
  add_swept_notes(document, variants);
  return document;
}

}  // namespace ringside
