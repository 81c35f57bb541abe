#include <algorithm>
#include <map>
#include <set>
#include <tuple>

#include "analysis/statistics.h"
#include "core/text.h"
#include "core/units.h"
#include "report/job.h"

namespace ringside {
namespace {

constexpr std::size_t most_job_rows = 16;

std::vector<const JobProfile::Rank*> telling_ranks(const JobProfile& job, const std::vector<int>& culprits) {
  std::vector<const JobProfile::Rank*> ranks;
  ranks.reserve(job.ranks.size());
  for (const JobProfile::Rank& rank : job.ranks) ranks.push_back(&rank);
  if (ranks.size() <= most_job_rows) return ranks;
  const auto order = [&](const JobProfile::Rank* rank) {
    return std::pair(!std::binary_search(culprits.begin(), culprits.end(), rank->rank), rank->wait_seconds);
  };
  std::stable_sort(ranks.begin(), ranks.end(), [&](auto* a, auto* b) { return order(a) < order(b); });
  ranks.erase(ranks.begin() + most_job_rows / 2, ranks.end() - most_job_rows / 2);
  std::sort(ranks.begin(), ranks.end());
  return ranks;
}

void add_table_of_ranks(const JobProfile& job, const std::vector<int>& culprits, std::vector<Block>& blocks) {
  Table table{{{"rank", true}, {"host"}, {"span", true}, {"compute", true}, {"communication", true}, {"overlap", true},
               {"waiting", true}, {"idle", true}},
              {}};
  for (const JobProfile::Rank* rank : telling_ranks(job, culprits)) {
    table.rows.push_back({std::to_string(rank->rank), rank->host.empty() ? "-" : rank->host, format_seconds(rank->span_seconds),
                          format_seconds(rank->compute_seconds), format_seconds(rank->communication_seconds),
                          rank->overlap_percent ? text("{:.0f}%", *rank->overlap_percent) : "-",
                          job.ranks.size() > 1 ? format_seconds(rank->wait_seconds) : "-", format_seconds(rank->idle_seconds)});
  }
  blocks.emplace_back(Heading{text("{} over {}", table.rows.size() < job.ranks.size()
                                       ? text("{} of {} ranks", table.rows.size(), job.ranks.size())
                                       : "Each rank",
                                   counted(std::ssize(job.steps), "step"))});
  blocks.emplace_back(std::move(table));
}

struct LikeCalls {
  const JobProfile::Call* sample = nullptr;
  int count = 0;
  std::vector<double> waits;
  std::vector<double> transfers;
  std::map<int, int> last_ranks;
  double seconds = 0;
};

std::vector<std::string> row_of_calls(const LikeCalls& calls) {
  const JobProfile::Call& call = *calls.sample;
  const auto middle = [](const std::vector<double>& seconds) { return seconds.empty() ? "-" : format_seconds(median(seconds)); };
  const auto last = std::max_element(calls.last_ranks.begin(), calls.last_ranks.end(), [](auto& a, auto& b) { return a.second < b.second; });
  return {call.operation,
          call.ranks > 0 ? std::to_string(call.ranks) : "-",
          call.total_bytes > 0 ? format_bytes(static_cast<double>(call.total_bytes)) : "-",
          with_commas(calls.count),
          middle(calls.waits),
          (call.is_complete || calls.transfers.empty() ? "" : "<= ") + middle(calls.transfers),
          call.expected_seconds ? format_seconds(*call.expected_seconds) : "-",
          last == calls.last_ranks.end() ? "-" : text("rank {} in {}", last->first, last->second)};
}

void add_table_of_calls(const JobProfile& job, std::vector<Block>& blocks) {
  std::map<std::tuple<std::string_view, std::string_view, int, std::uint64_t>, LikeCalls> by_kind;
  for (const JobProfile::Call& call : job.calls) {
    LikeCalls& alike = by_kind[{call.operation, call.description, call.ranks, call.total_bytes}];
    if (alike.sample == nullptr || call.is_complete) alike.sample = &call;
    ++alike.count;
    if (call.wait_seconds) alike.waits.push_back(*call.wait_seconds);
    if (call.transfer_seconds) alike.transfers.push_back(*call.transfer_seconds);
    if (call.last_rank) ++alike.last_ranks[*call.last_rank];
    alike.seconds += call.wait_seconds.value_or(0) + call.transfer_seconds.value_or(0);
  }
  std::vector<const LikeCalls*> kinds;
  kinds.reserve(by_kind.size());
  for (const auto& [kind, calls] : by_kind) kinds.push_back(&calls);
  std::stable_sort(kinds.begin(), kinds.end(), [](auto* a, auto* b) { return a->seconds > b->seconds; });
  Table table{{{"call"}, {"ranks", true}, {"size", true}, {"calls", true}, {"wait", true}, {"transfer", true},
               {"expected", true}, {"most often last"}},
              {}};
  for (std::size_t at = 0; at < std::min(kinds.size(), most_job_rows); ++at) table.rows.push_back(row_of_calls(*kinds[at]));
  blocks.emplace_back(Heading{text("{}, as medians", kinds.size() > most_job_rows ? "The costliest calls" : "Calls")});
  blocks.emplace_back(std::move(table));
}

void add_table_of_waits(const JobProfile& job, std::vector<Block>& blocks) {
  Table table{{{"ranks"}, {"stand in"}, {"waiting for ranks"}}, {}};
  for (const Standing& standing : job.standings) {
    if (table.rows.size() == most_job_rows) break;
    table.rows.push_back({as_ranges(standing.ranks), standing.call.empty() ? "no call" : standing.call,
                          standing.waits_for.empty() ? "-" : as_ranges(standing.waits_for)});
  }
  blocks.emplace_back(Heading{text("Who waits for whom{}", job.standings.size() > most_job_rows ? " (--format json lists all)" : "")});
  blocks.emplace_back(std::move(table));
}

}  // namespace

std::vector<Block> job_pictures(const JobProfile& job, const std::vector<int>& culprits) {
  const Axis time{"time", Axis::Unit::seconds};
  if (!job.standings.empty()) {
    BarChart chart{"How long before the job's last call each rank made its own last one", time, {}, {{"silence", {}}}};
    for (std::size_t at = 0; at < std::min(job.standings.size(), 2 * most_job_rows); ++at) {
      chart.labels.push_back(JobRanks{}.in_words(job.standings[at].ranks));
      chart.series[0].values.push_back(job.standings[at].quiet_seconds);
    }
    return {chart};
  }
  if (job.ranks.empty()) return {};
  BarChart shares{"Where each rank's time went", time, {}, {{"compute", {}}, {"transfer", {}}, {"waiting for other ranks", {}}, {"idle", {}}}};
  LineChart waits{"Waiting for other ranks in each step: a straggler waits least", {"step"}, time, {}};
  for (const JobProfile::Rank* rank : telling_ranks(job, culprits)) {
    shares.labels.push_back(text("rank {}", rank->rank));
    shares.series[0].values.push_back(rank->compute_seconds);
    shares.series[1].values.push_back(rank->transfer_seconds);
    shares.series[2].values.push_back(rank->wait_seconds);
    shares.series[3].values.push_back(rank->idle_seconds);
    LineChart::Series& line = waits.series.emplace_back(shares.labels.back());
    for (std::size_t step = 0; step < job.steps.size(); ++step)
      line.points.push_back({static_cast<double>(job.steps[step]), rank->wait_by_step[step]});
  }
  if (job.steps.size() < 2 || job.ranks.size() < 2) return {shares};
  return {shares, waits};
}

std::vector<Block> job_tables(const JobProfile& job, const std::vector<int>& culprits) {
  std::vector<Block> blocks;
  if (!job.standings.empty()) add_table_of_waits(job, blocks);
  if (!job.ranks.empty()) add_table_of_ranks(job, culprits, blocks);
  if (!job.calls.empty()) add_table_of_calls(job, blocks);
  return blocks;
}

}  // namespace ringside
