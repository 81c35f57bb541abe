#include <algorithm>
#include <map>
#include <set>

#include "analysis/check/plateau.h"
#include "core/text.h"
#include "core/units.h"
#include "report/check.h"

namespace ringside {
namespace {

bool is_troubled(const NodeMatrix::Cell& cell) { return cell.slow || !cell.busbw_gbs; }

double best_rate_of(const NodeMatrix& matrix) {
  double best = 0;
  for (const NodeMatrix::Cell& cell : matrix.cells) best = std::max(best, cell.busbw_gbs.value_or(0));
  return best;
}

/// A slow cell is marked in its text too, for print and the terminal.
std::string words_of_cell(const NodeMatrix::Cell& cell) {
  if (!cell.busbw_gbs) return "x";
  const double rate = *cell.busbw_gbs;
  return (cell.slow ? "*" : "") + (rate < 1 ? text("{:.2g}", rate) : text("{:.{}f}", rate, rate < 100 ? 1 : 0));
}

double badness_of_cell(const NodeMatrix::Cell& cell, double best) {
  return cell.busbw_gbs ? 1 - *cell.busbw_gbs / best : 1;
}

HeatMap square_map(const NodeMatrix& matrix) {
  const std::size_t count = matrix.hosts.size();
  HeatMap map{{{{"node"}}, {}}, std::vector(count, std::vector<double>(count + 1))};
  for (std::size_t host = 0; host < count; ++host) {
    map.table.columns.push_back({std::to_string(host + 1), true});
    map.table.rows.emplace_back(count + 1).front() =
        text("{:>{}} {}", host + 1, count < 10 ? 1 : 2, matrix.hosts[host]);
  }
  const double best = best_rate_of(matrix);
  for (const NodeMatrix::Cell& cell : matrix.cells) {
    for (const auto& [row, column] : {std::pair{cell.first, cell.second}, std::pair{cell.second, cell.first}}) {
      map.table.rows[row][column + 1] = words_of_cell(cell);
      map.badness[row][column + 1] = badness_of_cell(cell, best);
    }
  }
  return map;
}

std::vector<NodeMatrix::Cell> slowest_first(const NodeMatrix& matrix) {
  std::vector<NodeMatrix::Cell> cells = matrix.cells;
  std::stable_sort(cells.begin(), cells.end(), [](const auto& a, const auto& b) { return a.busbw_gbs < b.busbw_gbs; });
  return cells;
}

std::string hosts_of_cell(const NodeMatrix& matrix, const NodeMatrix::Cell& cell) {
  return matrix.hosts[cell.first] + (cell.first == cell.second ? "" : " with " + matrix.hosts[cell.second]);
}

/// For nodes alone, and for more nodes than a square can show: the troubled cells, and a few more to hold them against.
HeatMap list_map(const NodeMatrix& matrix, std::size_t most) {
  constexpr std::size_t most_sound = 8;
  std::vector<NodeMatrix::Cell> cells = slowest_first(matrix);
  const std::size_t troubled = std::count_if(cells.begin(), cells.end(), is_troubled);
  cells.resize(std::min({cells.size(), most, troubled + most_sound}));
  const std::string title = cells.size() < matrix.cells.size()
                                ? text("slowest of {}", with_commas(std::ssize(matrix.cells)))
                                : "slowest first";
  HeatMap map{{{{title}, {"busbw", true}}, {}}, {}};
  const double best = best_rate_of(matrix);
  for (const NodeMatrix::Cell& cell : cells) {
    map.table.rows.push_back({hosts_of_cell(matrix, cell), words_of_cell(cell)});
    map.badness.push_back({0, badness_of_cell(cell, best)});
  }
  return map;
}

bool has_fault(const NodeMatrix& matrix) { return std::any_of(matrix.cells.begin(), matrix.cells.end(), is_troubled); }
bool is_of_nodes_alone(const NodeMatrix& matrix) { return matrix.cells.front().first == matrix.cells.front().second; }

/// Every matrix with a fault; the others only if there are two at most in all.
std::vector<const NodeMatrix*> telling_matrices(const std::vector<NodeMatrix>& matrices) {
  std::vector<const NodeMatrix*> telling;
  for (const NodeMatrix& matrix : matrices) {
    if (has_fault(matrix) || matrices.size() <= 2) telling.push_back(&matrix);
  }
  return telling;
}

/// The slowest few beside the median and the best: however many nodes there are, the gap is what matters.
BarChart chart_of_matrix(const NodeMatrix& matrix) {
  constexpr std::size_t most_bars = 8;
  const std::vector<NodeMatrix::Cell> cells = slowest_first(matrix);
  const bool all = cells.size() <= most_bars + 2;
  BarChart chart{
      text("{}: {}", matrix.title, all ? "slowest first" : text("the slowest of {}", with_commas(std::ssize(cells)))),
      {"busbw (GB/s)"},
      {},
      {{"not slow", {}}, {"slow", {}}}};
  const auto add = [&](const std::string& label, const NodeMatrix::Cell& cell) {
    chart.labels.push_back(label + (cell.busbw_gbs ? "" : " (no result)"));
    chart.series[0].values.push_back(cell.slow ? 0 : cell.busbw_gbs.value_or(0));
    chart.series[1].values.push_back(cell.slow ? cell.busbw_gbs.value_or(0) : 0);
  };
  for (std::size_t at = 0; at < (all ? cells.size() : most_bars); ++at)
    add(hosts_of_cell(matrix, cells[at]), cells[at]);
  if (!all) {
    add("median", cells[cells.size() / 2]);
    add("best", cells.back());
  }
  if (!has_fault(matrix)) chart.series.pop_back();
  return chart;
}

void add_curve(LineChart& bandwidth, LineChart& time, const std::string& name, const std::vector<Row>& rows,
               bool marked) {
  LineChart::Series rates{name, {}};
  LineChart::Series times{name, {}};
  std::string before;
  for (const Row& row : rows) {
    const std::string now = row.algorithm + (row.protocol.empty() ? "" : " " + row.protocol);
    const std::string mark = marked && now != before ? now : "";
    before = now;
    const auto bytes = static_cast<double>(row.total_bytes);
    if (row.busbw_gbs) rates.points.push_back({bytes, *row.busbw_gbs, mark});
    times.points.push_back({bytes, row.seconds, mark});
  }
  bandwidth.series.push_back(std::move(rates));
  time.series.push_back(std::move(times));
}

/// The bandwidth, where there is one, and then the time.
std::vector<Block> charts_of_run(const Judgement& judged, const std::vector<Row>& curve) {
  const Axis size{"size", Axis::Unit::bytes, true};
  const std::string& file = judged.run.place.file;
  const std::string subject = text("{} ({})", describe(judged.run), file.substr(file.rfind('/') + 1));
  LineChart bandwidth{"Bus bandwidth of " + subject, size, {"busbw (GB/s)"}, {}};
  LineChart time{"Time of " + subject, size, {"time", Axis::Unit::seconds, true}, {}};
  const bool log_names_algorithms = !curve.back().algorithm.empty();
  add_curve(bandwidth, time, "measured", curve, log_names_algorithms);
  if (judged.predicted) add_curve(bandwidth, time, "predicted", judged.predicted->rows, !log_names_algorithms);
  if (judged.predicted && judged.ceiling_busbw_gbs) {
    std::vector<Row> ceiling;
    for (const Row& row : judged.predicted->rows) {
      if (row.ceiling_seconds)
        ceiling.push_back(
            {.total_bytes = row.total_bytes, .seconds = *row.ceiling_seconds, .busbw_gbs = judged.ceiling_busbw_gbs});
    }
    add_curve(bandwidth, time, "ceiling", ceiling, false);
  }
  if (!judged.plateau_busbw_gbs) return {time};
  return {bandwidth, time};
}

/// The worst run of each job, against its prediction.
BarChart chart_of_shares(const std::vector<const Judgement*>& runs) {
  BarChart chart{"The worst run of each kind, as a share of its expected bandwidth",
                 {"% of expected"},
                 {},
                 {{"passed", {}}, {"did not pass", {}}}};
  const auto is_like_first = [&](const Judgement* one) { return one->run.ranks == runs.front()->run.ranks; };
  const bool one_scale = std::all_of(runs.begin(), runs.end(), is_like_first);
  for (const Judgement* judged : runs) {
    const std::optional<double> share = share_of(*judged);
    if (!share) continue;
    chart.labels.push_back(one_scale ? collective_name(judged->run) : describe(judged->run));
    chart.series[0].values.push_back(judged->verdict == Verdict::pass ? 100 * *share : 0);
    chart.series[1].values.push_back(judged->verdict == Verdict::pass ? 0 : 100 * *share);
  }
  return chart;
}

}  // namespace

std::optional<double> share_of(const Judgement& judged) {
  if (!judged.plateau_busbw_gbs || !judged.expected_busbw_gbs) return std::nullopt;
  return *judged.plateau_busbw_gbs / *judged.expected_busbw_gbs;
}

std::vector<const Judgement*> worst_runs_first(const Check& check) {
  std::vector<const Judgement*> runs;
  runs.reserve(check.runs.size());
  for (const Judgement& judged : check.runs) runs.push_back(&judged);
  std::stable_sort(runs.begin(), runs.end(), [](const Judgement* a, const Judgement* b) {
    return a->verdict != b->verdict ? a->verdict > b->verdict : share_of(*a).value_or(1) < share_of(*b).value_or(1);
  });
  return runs;
}

std::vector<Block> matrix_tables(const std::vector<NodeMatrix>& matrices) {
  constexpr std::size_t most_hosts = 48;
  std::vector<Block> blocks;
  for (const NodeMatrix* matrix : telling_matrices(matrices)) {
    const bool alone = is_of_nodes_alone(*matrix);
    // A scan tries only a few partners for each node, which would leave a large square almost empty.
    const std::size_t count = matrix->hosts.size();
    const bool square = !alone && count <= most_hosts && (count <= 16 || 8 * matrix->cells.size() > count * count);
    blocks.emplace_back(Fold{text("{}: busbw in GB/s by {}{}", matrix->title, alone ? "node" : "pair",
                                  has_fault(*matrix) ? " (* slow, x no valid result)" : ""),
                             {square ? square_map(*matrix) : list_map(*matrix, most_hosts)}});
  }
  return blocks;
}

std::vector<Block> check_charts(const Check& check) {
  constexpr std::size_t most_charted = 12;
  constexpr std::size_t most_open = 4;
  // The worst run of each job stands for it, once valid and once invalid.
  std::vector<const Judgement*> runs;
  std::set<std::pair<std::string, bool>> charted;
  for (const Judgement* judged : worst_runs_first(check)) {
    if (runs.size() < most_charted && curve_of(judged->run).size() > 1 &&
        charted.emplace(describe(judged->run), judged->verdict == Verdict::invalid).second)
      runs.push_back(judged);
  }
  std::vector<Block> blocks;
  Fold more{"More charts"};
  const auto add = [&](Block chart, bool telling) {
    (telling && blocks.size() < most_open ? blocks : more.blocks).push_back(std::move(chart));
  };
  if (BarChart shares = chart_of_shares(runs); shares.labels.size() > 2) add(std::move(shares), true);
  for (const NodeMatrix* matrix : telling_matrices(check.matrices))
    add(chart_of_matrix(*matrix), has_fault(*matrix) || check.verdict <= Verdict::unjudged);
  const bool only_one = runs.size() == 1 && blocks.empty();
  for (const Judgement* judged : runs) {
    std::vector<Block> charts = charts_of_run(*judged, curve_of(judged->run));
    add(std::move(charts.front()), (judged->verdict != Verdict::pass && judged->predicted) || blocks.size() < 2);
    if (charts.size() > 1) add(std::move(charts.back()), only_one);
  }
  if (!more.blocks.empty()) blocks.emplace_back(std::move(more));
  return blocks;
}

}  // namespace ringside
