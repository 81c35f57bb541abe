#include "analysis/check/matrix.h"

#include <algorithm>
#include <map>
#include <set>

#include "analysis/check/facts.h"
#include "analysis/check/plateau.h"
#include "analysis/statistics.h"
#include "core/text.h"

namespace ringside {
namespace {

using HostPair = std::pair<std::string, std::string>;
using RunsByHosts = std::map<HostPair, std::vector<Judgement*>>;

/// The size at which most of the sweeps end.
std::uint64_t commonest_end(const RunsByHosts& job) {
  std::map<std::uint64_t, int> ends;
  for (const auto& [hosts, runs] : job) {
    for (const Judgement* judged : runs) {
      if (judged->verdict != Verdict::invalid) ++ends[curve_of(judged->run).back().total_bytes];
    }
  }
  const auto rarer = [](const auto& a, const auto& b) { return a.second < b.second; };
  return ends.empty() ? 0 : std::max_element(ends.begin(), ends.end(), rarer)->first;
}

/// The plateaus of the valid runs that got as far as `end`, cut there so that they compare.
std::vector<double> plateaus_up_to(const std::vector<Judgement*>& runs, std::uint64_t end) {
  std::vector<double> plateaus;
  for (const Judgement* judged : runs) {
    std::vector<Row> curve = curve_of(judged->run);
    std::erase_if(curve, [&](const Row& row) { return row.total_bytes > end; });
    if (judged->verdict == Verdict::invalid || curve.empty() || curve.back().total_bytes != end) continue;
    if (const std::optional<double> plateau = plateau_of(curve)) plateaus.push_back(*plateau);
  }
  return plateaus;
}

void mark_slow_cells(NodeMatrix& matrix, bool steady) {
  std::vector<double> rates;
  for (const NodeMatrix::Cell& cell : matrix.cells) {
    if (cell.busbw_gbs) rates.push_back(*cell.busbw_gbs);
  }
  if (rates.size() < 2) return;
  // Most pairs may be slow, so the median would hide them; and the very best may be luck, though not by far.
  const double healthy = std::max(quantile(rates, 0.9), steady ? 0.8 * quantile(rates, 1) : 0);
  for (NodeMatrix::Cell& cell : matrix.cells)
    cell.slow = cell.busbw_gbs && *cell.busbw_gbs < (steady ? 0.85 : 0.6) * healthy;
}

NodeMatrix matrix_of_job(const RunsByHosts& job) {
  std::set<std::string> hosts;
  for (const auto& [pair, runs] : job) hosts.insert({pair.first, pair.second});
  const Run& sample = job.begin()->second.front()->run;
  NodeMatrix matrix{.title = title_of_job(sample), .hosts = {hosts.begin(), hosts.end()}};
  const auto index_of = [&](const std::string& host) {
    return static_cast<std::size_t>(std::lower_bound(matrix.hosts.begin(), matrix.hosts.end(), host) -
                                    matrix.hosts.begin());
  };
  const std::uint64_t end = commonest_end(job);
  for (const auto& [pair, runs] : job) {
    const std::vector<double> plateaus = plateaus_up_to(runs, end);
    const auto invalid = [](const Judgement* judged) { return judged->verdict == Verdict::invalid; };
    if (plateaus.empty() && !std::all_of(runs.begin(), runs.end(), invalid)) continue;
    matrix.cells.push_back({index_of(pair.first), index_of(pair.second),
                            plateaus.empty() ? std::nullopt : std::optional(median(plateaus)),
                            runs.front()->run.place});
  }
  // Large transfers between GPUs repeat within a few percent. Small ones, and those of CPUs, do not.
  mark_slow_cells(matrix, used_gpus(sample) && end >= (std::uint64_t{64} << 20));
  return matrix;
}

}  // namespace

std::string title_of_job(const Run& run) {
  std::string title = describe(run);
  for (const char* label : {"variant", "algorithm"}) {
    if (run.labels.contains(label)) title += ", " + run.labels.at(label);
  }
  return title;
}

std::vector<NodeMatrix> node_matrices(std::vector<Judgement>& runs) {
  std::map<std::pair<std::string, std::string>, RunsByHosts> jobs;
  for (Judgement& judged : runs) {
    const Run& run = judged.run;
    if (run.hosts.empty() || run.hosts.size() > 2 || !run.collective) continue;
    if (!facts_about(run.facts, Topic::note, scan_note).empty()) continue;
    if (judged.verdict != Verdict::invalid && !judged.plateau_busbw_gbs) continue;
    const HostPair hosts = std::minmax(run.hosts.front(), run.hosts.back());
    jobs[{title_of_job(run), run.tool + value_of(run.facts, Topic::gpu)}][hosts].push_back(&judged);
  }
  std::vector<NodeMatrix> matrices;
  for (const auto& [key, job] : jobs) {
    NodeMatrix matrix = matrix_of_job(job);
    if (matrix.hosts.size() < 3 || matrix.cells.size() < 2) continue;
    for (const NodeMatrix::Cell& cell : matrix.cells) {
      for (Judgement* judged : job.at({matrix.hosts[cell.first], matrix.hosts[cell.second]})) {
        if (cell.slow) judged->verdict = std::max(judged->verdict, Verdict::fail);
      }
    }
    matrices.push_back(std::move(matrix));
  }
  return matrices;
}

}  // namespace ringside
