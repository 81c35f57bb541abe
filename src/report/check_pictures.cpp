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

/// For nodes alone, and for more nodes than a square can show: the slowest cells.
HeatMap list_map(const NodeMatrix& matrix, std::size_t most) {
  std::vector<NodeMatrix::Cell> cells = matrix.cells;
  std::stable_sort(cells.begin(), cells.end(), [](const auto& a, const auto& b) { return a.busbw_gbs < b.busbw_gbs; });
  cells.resize(std::min(cells.size(), most));
  HeatMap map{{{{"slowest first"}, {"busbw", true}}, {}}, {}};
  const double best = best_rate_of(matrix);
  for (const NodeMatrix::Cell& cell : cells) {
    const std::string partner = cell.first == cell.second ? "" : " with " + matrix.hosts[cell.second];
    map.table.rows.push_back({matrix.hosts[cell.first] + partner, words_of_cell(cell)});
    map.badness.push_back({0, badness_of_cell(cell, best)});
  }
  return map;
}

/// Every matrix with a fault; the others only if there are two at most in all.
void add_matrices(std::vector<Block>& blocks, const std::vector<NodeMatrix>& matrices) {
  constexpr std::size_t most_hosts = 48;
  const auto has_fault = [](const NodeMatrix& one) {
    return std::any_of(one.cells.begin(), one.cells.end(), is_troubled);
  };
  for (const NodeMatrix& matrix : matrices) {
    if (!has_fault(matrix) && matrices.size() > 2) continue;
    const bool alone = matrix.cells.front().first == matrix.cells.front().second;
    blocks.emplace_back(Heading{text("{}: busbw in GB/s by {}{}", matrix.title, alone ? "node" : "pair",
                                     has_fault(matrix) ? " (* slow, x no valid result)" : "")});
    blocks.emplace_back(alone || matrix.hosts.size() > most_hosts ? list_map(matrix, most_hosts) : square_map(matrix));
  }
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

void add_charts_of_run(std::vector<Block>& blocks, const Judgement& judged, const std::vector<Row>& curve) {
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
  if (judged.plateau_busbw_gbs) blocks.emplace_back(std::move(bandwidth));
  blocks.emplace_back(std::move(time));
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

std::vector<Block> check_pictures(const Check& check) {
  constexpr std::size_t most_charted = 10;
  std::vector<Block> blocks;
  add_matrices(blocks, check.matrices);
  // The worst run of each job stands for it, once valid and once invalid.
  std::set<std::pair<std::string, bool>> charted;
  for (const Judgement* judged : worst_runs_first(check)) {
    const std::vector<Row> curve = curve_of(judged->run);
    if (curve.size() < 2 || charted.size() == most_charted) continue;
    if (charted.emplace(describe(judged->run), judged->verdict == Verdict::invalid).second)
      add_charts_of_run(blocks, *judged, curve);
  }
  return blocks;
}

}  // namespace ringside
