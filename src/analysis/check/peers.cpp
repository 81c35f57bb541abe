// Hosts that stand out from their peers, though not by enough to fail. Like hosts agree far better with each other than
// with any prediction, so a loss that the prediction's margins hide is plain beside them.
#include <algorithm>
#include <cmath>
#include <limits>
#include <map>
#include <optional>
#include <set>

#include "analysis/check/facts.h"
#include "analysis/check/matrix.h"
#include "analysis/check/plateau.h"
#include "analysis/check/subject.h"
#include "analysis/statistics.h"
#include "core/code.h"
#include "core/text.h"
#include "core/units.h"

namespace ringside {
namespace {

constexpr std::size_t fewest_peers = 5;
/// In standard deviations of the peers, of which the median absolute deviation is 0.6745.
constexpr double least_lag_in_deviations = 6 / 0.6745;

struct PeerBand {
  std::uint64_t first_bytes;
  std::uint64_t last_bytes;
  std::size_t fewest_sizes;
  double least_factor;  // of the time
  const char* next_step;
};

constexpr const char* latency_step =
    "Run it again, and check both logs together. If it stays behind, compare its CPU binding, governor and GDRCopy.";
/// Large sizes get the tolerance of a plan in stages. Small ones vary with the cores that a job happens to get.
constexpr PeerBand peer_bands[] = {
    {64 << 20, std::numeric_limits<std::uint64_t>::max(), 1, 1 / 0.9,
     "Run it again, and check both logs together. If it stays behind, compare its links' state and rates, and its "
     "clocks."},
    {(64 << 10) + 1, (64 << 20) - 1, 3, 1.5, latency_step},
    {1, 64 << 10, 3, 1.5, latency_step}};

struct PeerRun {
  Judgement* judged = nullptr;
  std::vector<Row> curve;
};
using PeerSets = std::map<std::set<std::string>, std::vector<PeerRun>>;  // the valid runs of each set of hosts

/// The median time of each size that enough sets of hosts have.
std::map<std::uint64_t, double> usual_times_of_peers(const PeerSets& sets) {
  std::map<std::uint64_t, std::vector<double>> times;
  for (const auto& [hosts, set] : sets) {
    for (const Row& row : set.front().curve) times[row.total_bytes].push_back(row.seconds);
  }
  std::map<std::uint64_t, double> usual;
  for (const auto& [bytes, seconds] : times) {
    if (seconds.size() >= fewest_peers) usual[bytes] = median(seconds);
  }
  return usual;
}

struct PeerLag {
  double amount = 0;  // the logarithm of the time over the peers'
  Judgement* judged = nullptr;
  const Row* row = nullptr;  // that of the median size
};

/// Of the set's best run, so that a good retest clears it.
std::optional<PeerLag> lag_in_band(const std::vector<PeerRun>& set, const std::map<std::uint64_t, double>& usual,
                                   const PeerBand& band) {
  std::optional<PeerLag> best;
  for (const PeerRun& run : set) {
    std::vector<PeerLag> lags;
    for (const Row& row : run.curve) {
      if (row.total_bytes < band.first_bytes || row.total_bytes > band.last_bytes || !usual.contains(row.total_bytes))
        continue;
      // One slow sample is noise, unless the time in place agrees.
      const double seconds = row.in_place_seconds > 0 ? std::min(row.seconds, *row.in_place_seconds) : row.seconds;
      lags.push_back({std::log(seconds / usual.at(row.total_bytes)), run.judged, &row});
    }
    if (lags.size() < band.fewest_sizes) continue;
    std::stable_sort(lags.begin(), lags.end(), [](const PeerLag& a, const PeerLag& b) { return a.amount < b.amount; });
    const PeerLag& middle = lags[(lags.size() - 1) / 2];
    if (!best || middle.amount < best->amount) best = middle;
  }
  return best;
}

/// The lag beyond which a set stands out from these. `scatter_factor` widens their scatter.
double most_usual_lag(std::vector<double> amounts, const PeerBand& band, double scatter_factor = 1) {
  const double middle = median(amounts);
  for (double& amount : amounts) amount = std::abs(amount - middle);
  return middle + std::max(std::log(band.least_factor), scatter_factor * least_lag_in_deviations * median(amounts));
}

void doubt_laggards(const PeerSets& sets, const std::map<std::uint64_t, double>& usual, const PeerBand& band) {
  std::vector<PeerLag> lags;
  std::vector<double> amounts;
  for (const auto& [hosts, set] : sets) {
    if (const std::optional<PeerLag> lag = lag_in_band(set, usual, band))
      amounts.push_back(lags.emplace_back(*lag).amount);
  }
  if (lags.size() < fewest_peers) return;
  double most = most_usual_lag(amounts, band);
  // Half of a fleet may be slow, and hide in the scatter that it causes. Sets of several nodes differ by their places.
  if (&band == peer_bands && sets.begin()->first.size() == 1 && amounts.size() >= 2 * fewest_peers) {
    constexpr double scatter_over_that_of_a_half = 1.7;  // of a normal distribution
    std::sort(amounts.begin(), amounts.end());
    amounts.resize(amounts.size() / 2);
    most = std::min(most, most_usual_lag(amounts, band, scatter_over_that_of_a_half));
  }
  for (const PeerLag& lag : lags) {
    Judgement& judged = *lag.judged;
    if (lag.amount <= most || judged.verdict >= Verdict::fail ||
        find_code(judged.findings, Code::meets_threshold) != nullptr ||
        find_code(judged.findings, Code::behind_peers) != nullptr)
      continue;
    std::erase_if(judged.findings, [](const Finding& one) { return one.code == Code::as_expected; });
    judged.findings.push_back(
        {Code::behind_peers,
         Severity::warning,
         text("{}: {} takes {} at {}, where its {} peers take about {}.", describe(judged.run),
              some_of(judged.run.hosts, " + ", 4), format_seconds(lag.row->seconds), size_of_row(*lag.row),
              lags.size() - 1, format_seconds(usual.at(lag.row->total_bytes))),
         band.next_step,
         {{judged.run.place.file, lag.row->line}},
         judged.run.hosts});
    judged.codes.push_back(Code::behind_peers);
    judged.verdict = Verdict::unjudged;
  }
}

}  // namespace

void doubt_hosts_behind_peers(std::vector<Judgement>& runs) {
  std::map<std::pair<std::string, std::string>, PeerSets> jobs;
  for (Judgement& judged : runs) {
    const Run& run = judged.run;
    if (run.hosts.empty() || !run.collective || !used_gpus(run) || judged.verdict == Verdict::invalid ||
        !facts_about(run.facts, Topic::note, scan_note).empty())
      continue;
    PeerSets& sets = jobs[{title_of_job(run), run.tool + value_of(run.facts, Topic::gpu)}];
    sets[{run.hosts.begin(), run.hosts.end()}].push_back({&judged, curve_of(run)});
  }
  for (const auto& [job, sets] : jobs) {
    const std::map<std::uint64_t, double> usual = usual_times_of_peers(sets);
    for (const PeerBand& band : peer_bands) doubt_laggards(sets, usual, band);
  }
}

}  // namespace ringside
