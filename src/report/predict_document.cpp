#include <algorithm>

#include "core/text.h"
#include "core/units.h"
#include "report/predict_tables.h"

namespace ringside {
namespace {

std::string gbs_cell(const std::optional<double>& gbs) { return gbs ? format_number(*gbs) : "-"; }

/// "ring", or "ring LL128 x16" with NCCL's protocol and channels.
std::string choice_of(const Row& row) {
  return row.algorithm + (row.protocol.empty() ? "" : " " + row.protocol) +
         (row.channels > 0 ? text(" x{}", row.channels) : "");
}

std::string subject_of(const PredictedVariant& variant) {
  const Run& run = variant.prediction.runs.front();
  const std::string who = counted(*run.ranks, "rank");
  return text("{} on {}, {} on {}", name_of(*run.collective), variant.machine,
              run.group == "world" ? who : text("every {} of {} at once,", run.group, who),
              counted(*run.nodes, "node"));
}

void add_range(Document& document, const std::vector<Row>& rows) {
  const auto in_words = [](const Row& row) {
    return text("{} to {} at {}", format_seconds(row.range->min_seconds), format_seconds(row.range->max_seconds),
                format_bytes(static_cast<double>(row.total_bytes)));
  };
  if (rows.empty() || !rows.front().range) return;
  const Row& largest = largest_row_of(rows);
  document.blocks.emplace_back(
      Paragraph{text("Range: going by other sites, nine healthy machines in ten take {}{}.",
                     &largest == rows.data() ? "" : in_words(rows.front()) + ", and ", in_words(largest))});
}

void add_seed_distribution(Document& document, const PredictedVariant& variant) {
  if (variant.draws.seeds.empty()) return;
  const std::vector<Run>& runs = variant.prediction.runs;
  Table table = seed_table({});
  for (std::size_t run = 0; run < runs.size(); ++run) {
    for (std::size_t at = 0; at < runs[run].rows.size(); ++at) {
      const Row& row = runs[run].rows[at];
      if (runs.size() == 1 || &row == &largest_row_of(runs[run].rows))
        add_seed_times(table, {}, row, variant.draws.seconds[run][at]);
    }
  }
  const Row& top = largest_row_of(runs.front().rows);
  document.verdict +=
      text(" That is the median of {}, which give {} to {}.", counted(std::ssize(variant.draws.seeds), "seed"),
           format_seconds(*top.min_seconds), format_seconds(*top.max_seconds));
  if (!variant.draws.refused.empty()) document.verdict += text(" {} more could not run.", variant.draws.refused.size());
  document.blocks.insert(document.blocks.end(), {Heading{"Over seeds"}, std::move(table)});
}

void add_explanation(Document& document, const PredictedVariant& variant) {
  const Prediction& prediction = variant.prediction;
  add_seed_distribution(document, variant);
  add_range(document, prediction.runs.front().rows);
  if (prediction.ceiling) document.blocks.emplace_back(Paragraph{"Ceiling: " + prediction.ceiling->arithmetic});
  for (const std::string& note : notes_on(variant)) document.blocks.emplace_back(Paragraph{note});
}

void add_ranking(Document& document, const Prediction& prediction) {
  const std::vector<Run>& runs = prediction.runs;
  if (runs.front().rows.size() > 1) {
    Table by_size{
        {{"size", true}, {"fastest"}, {"time (us)", true}, {"default"}, {"time (us)", true}, {"slower by", true}}, {}};
    for (std::size_t i = 0; i < prediction.default_rows.size(); ++i) {
      const Row& usual = prediction.default_rows[i];
      const Row* best = &usual;
      for (const Run& run : runs) best = run.rows[i].seconds < best->seconds * (1 - 1e-6) ? &run.rows[i] : best;
      by_size.rows.push_back({format_bytes(static_cast<double>(usual.total_bytes)), choice_of(*best),
                              format_number(best->seconds * 1e6), choice_of(usual), format_number(usual.seconds * 1e6),
                              best == &usual ? "" : text("{:.1f}%", 100 * (usual.seconds / best->seconds - 1))});
    }
    document.blocks.insert(document.blocks.end(), {Heading{"The fastest at each size"}, std::move(by_size)});
  }
  Table ranking = timing_table({{"", true}});
  for (const Run& run : runs) add_timing(ranking, {text("{}.", ranking.rows.size() + 1)}, largest_row_of(run.rows));
  document.blocks.insert(document.blocks.end(), {Heading{"All algorithms, fastest first"}, std::move(ranking)});
  if (prediction.unavailable.empty()) return;
  Table reasons{{{"algorithm"}, {"why"}}, {}};
  for (const Unavailable& one : prediction.unavailable) reasons.rows.push_back({one.algorithm, one.reason});
  document.blocks.insert(document.blocks.end(), {Heading{"Unavailable"}, std::move(reasons)});
}

Document one_prediction(const PredictedVariant& variant) {
  const Prediction& prediction = variant.prediction;
  const Row& top = largest_row_of(prediction.runs.front().rows);
  Document document{.title = subject_of(variant)};
  add_prediction_charts(document, prediction.runs, prediction.ceiling);
  if (prediction.default_rows.empty()) {
    document.verdict = text("{}: {} with {}.", document.title, result_of(top), top.algorithm);
    Table table = timing_table({});
    for (const Row& row : prediction.runs.front().rows) add_timing(table, {}, row);
    document.blocks.emplace_back(std::move(table));
  } else {
    document.verdict = text("{}: {} is fastest, {}. The default is {}.", document.title, top.algorithm, result_of(top),
                            largest_row_of(prediction.default_rows).algorithm);
    add_ranking(document, prediction);
  }
  add_explanation(document, variant);
  return document;
}

}  // namespace

const Row& largest_row_of(const std::vector<Row>& rows) {
  return *std::max_element(rows.begin(), rows.end(),
                           [](const Row& a, const Row& b) { return a.total_bytes < b.total_bytes; });
}

std::string result_of(const Row& row) {
  if (row.total_bytes == 0 || !row.busbw_gbs || *row.busbw_gbs == 0) return format_seconds(row.seconds);
  return text("{} at {} ({} busbw)", format_seconds(row.seconds), format_bytes(static_cast<double>(row.total_bytes)),
              format_bandwidth(*row.busbw_gbs * 1e9));
}

Table timing_table(std::vector<Column> leading) {
  leading.insert(leading.end(), {{"size", true},
                                 {"time (us)", true},
                                 {"algbw (GB/s)", true},
                                 {"busbw (GB/s)", true},
                                 {"algorithm"},
                                 {"method"},
                                 {"bottleneck"}});
  return {std::move(leading), {}};
}

void add_timing(Table& table, std::vector<std::string> cells, const Row& row) {
  cells.insert(cells.end(),
               {format_bytes(static_cast<double>(row.total_bytes)), format_number(row.seconds * 1e6),
                gbs_cell(row.algbw_gbs), gbs_cell(row.busbw_gbs), choice_of(row), row.method, row.bottleneck.words});
  table.rows.push_back(std::move(cells));
}

void add_prediction_charts(Document& document, const std::vector<Run>& runs, const std::optional<Ceiling>& ceiling) {
  if (runs.front().rows.size() == 1) {
    if (runs.size() == 1) return;
    BarChart chart{.title = "Time", .value = {"time", Axis::Unit::seconds}, .series = {{"predicted", {}}}};
    for (const Run& run : runs) {
      chart.labels.push_back(labels_in_words(run.labels));
      chart.series.front().values.push_back(run.rows.front().seconds);
    }
    document.blocks.emplace_back(std::move(chart));
    return;
  }
  const Axis size{"size", Axis::Unit::bytes, true};
  LineChart bandwidth{"Bus bandwidth", size, {"busbw (GB/s)"}, {}};
  LineChart time{"Time", size, {"time", Axis::Unit::seconds, true}, {}};
  for (const Run& run : runs) {
    const std::string name = run.labels.empty() ? "predicted" : labels_in_words(run.labels);
    auto& rates = bandwidth.series.emplace_back(LineChart::Series{name, {}}).points;
    auto& times = time.series.emplace_back(LineChart::Series{name, {}}).points;
    std::string before;
    for (const Row& row : run.rows) {
      const std::string now = row.algorithm + (row.protocol.empty() ? "" : " " + row.protocol);
      const std::string mark = runs.size() == 1 && now != before ? now : "";
      before = now;
      rates.push_back({static_cast<double>(row.total_bytes), row.busbw_gbs.value_or(0), mark});
      times.push_back({static_cast<double>(row.total_bytes), row.seconds, mark, row.min_seconds.value_or(0),
                       row.max_seconds.value_or(0)});
    }
  }
  if (ceiling) {
    auto& rates = bandwidth.series.emplace_back(LineChart::Series{"ceiling", {}}).points;
    auto& times = time.series.emplace_back(LineChart::Series{"ceiling", {}}).points;
    for (const Row& row : runs.front().rows) {
      rates.push_back({static_cast<double>(row.total_bytes), ceiling->busbw_gbs});
      times.push_back({static_cast<double>(row.total_bytes), *row.ceiling_seconds});
    }
  }
  document.blocks.insert(document.blocks.end(), {std::move(bandwidth), std::move(time)});
}

Table seed_table(std::vector<Column> leading) {
  leading.insert(leading.end(), {{"size", true},
                                 {"algorithm"},
                                 {"seeds", true},
                                 {"best (us)", true},
                                 {"10%", true},
                                 {"median", true},
                                 {"90%", true},
                                 {"worst", true}});
  return {std::move(leading), {}};
}

void add_seed_times(Table& table, std::vector<std::string> cells, const Row& row, const std::vector<double>& by_seed) {
  std::vector<double> seconds = by_seed;
  cells.insert(cells.end(),
               {format_bytes(static_cast<double>(row.total_bytes)), row.algorithm, std::to_string(seconds.size())});
  // Each is the time of a seed, as the row's median is.
  std::sort(seconds.begin(), seconds.end());
  for (const std::size_t percent : {0, 10, 50, 90, 100})
    cells.push_back(format_number(seconds[std::min(seconds.size() * percent / 100, seconds.size() - 1)] * 1e6));
  table.rows.push_back(std::move(cells));
}

std::vector<std::string> notes_on(const PredictedVariant& variant) {
  const Prediction& prediction = variant.prediction;
  const SeedDraws& draws = variant.draws;
  std::vector<std::string> notes;
  if (!draws.refused.empty()) {
    notes.push_back(text("{} of {} seeds could not run, and are left out of the times. With seed {}, {}.",
                         draws.refused.size(), draws.refused.size() + draws.seeds.size(), draws.refused.front(),
                         draws.refusal));
  }
  if (prediction.alone_seconds > 0) {
    const Run& run = prediction.runs.front();
    const Row& row = largest_row_of(run.rows);
    notes.push_back(text("Alone on the machine, the first {} takes {} at {}. All {} at once take {:.2f} times as long.",
                         run.group, format_seconds(*prediction.alone_seconds),
                         format_bytes(static_cast<double>(row.total_bytes)),
                         with_commas(variant.job_ranks / *run.ranks), row.seconds / *prediction.alone_seconds));
  }
  notes.insert(notes.end(), prediction.notes.begin(), prediction.notes.end());
  return notes;
}

std::string labels_in_words(const std::map<std::string, std::string>& labels) {
  std::vector<std::string> words;
  words.reserve(labels.size());
  for (const auto& [key, value] : labels)
    words.push_back(key == "algorithm" || key == "machine" ? value : text("{}={}", key, value));
  return join(words, ", ");
}

Document predict_document(const std::vector<PredictedVariant>& variants) {
  return variants.size() == 1 ? one_prediction(variants.front()) : sweep_document(variants);
}

}  // namespace ringside
