#include <algorithm>
#include <map>
#include <optional>
#include <set>

#include "analysis/setup.h"
#include "analysis/training/profile.h"
#include "core/code.h"
#include "core/host_list.h"
#include "core/text.h"
#include "report/check.h"
#include "report/host_states.h"
#include "report/stages.h"
#include "report/summary.h"

namespace ringside {
namespace {

/// Leaves are numbered as in the names of a machine's links.
std::vector<ClusterMap::Host> hosts_by_leaf(const NodePlaces& places) {
  std::vector<ClusterMap::Host> hosts;
  hosts.reserve(places.names.size());
  for (std::size_t at = 0; at < places.names.size(); ++at)
    hosts.push_back({.name = places.names[at], .leaf = text("leaf{}", places.leaves[at])});
  return hosts;
}

/// Where the machine doesn't say, nodes that are fast only among themselves probably share a switch.
std::vector<ClusterMap::Host> hosts_by_group(const std::vector<NodeMatrix>& matrices) {
  std::vector<ClusterMap::Host> hosts;
  for (const NodeMatrix& matrix : matrices) {
    for (std::size_t at = 0; at < matrix.groups.size(); ++at) {
      if (matrix.groups[at] > 0)
        hosts.push_back({.name = matrix.hosts[at], .leaf = text("group {}", matrix.groups[at])});
    }
    if (!hosts.empty()) break;
  }
  return hosts;
}

std::vector<std::string> hosts_of_job(const JobProfile& job) {
  std::vector<std::string> hosts;
  for (const JobProfile::Rank& rank : job.ranks) {
    if (!rank.host.empty()) hosts.push_back(rank.host);
  }
  return in_host_order(std::move(hosts));
}

ClusterMap map_of_check(const Check& check) {
  if (check.staged) return map_of_stages(*check.staged);
  std::vector<HostsResult> results;
  for (const Judgement& judged : check.runs) {
    const bool missing = std::count(judged.codes.begin(), judged.codes.end(), Code::cases_missing) > 0;
    results.push_back({judged.run.hosts, missing ? Verdict::planned : judged.verdict});
  }
  if (check.job) results.push_back({hosts_of_job(*check.job), check.verdict});
  return map_of_results(results, check.findings, check.verdict,
                        check.places ? hosts_by_leaf(*check.places) : hosts_by_group(check.matrices));
}

/// Among runs of several collectives, those that didn't pass, the worst first: "alltoall (40% of expected)".
std::string collectives_short_of_a_pass(const Check& check) {
  std::set<std::string> seen;
  std::vector<std::string> words;
  for (const Judgement* judged : worst_runs_first(check)) {
    const std::string name = collective_name(judged->run);
    if (name.empty() || !seen.insert(name).second || judged->verdict == Verdict::pass) continue;
    const std::optional<double> share = judged->verdict == Verdict::fail ? share_of(*judged) : std::nullopt;
    words.push_back(share ? text("{} (fail, {:.0f}% of expected)", name, 100 * *share)
                          : text("{} ({})", name, name_of(judged->verdict)));
  }
  return seen.size() > 1 ? some_of(words) : "";
}

void add_facts_of_check(const Check& check, Summary& summary) {
  RunSetup setup;
  std::set<std::string> machines;
  for (const Judgement& judged : check.runs) {
    setup.add(judged.run);
    if (!judged.machine.empty()) machines.insert(judged.machine + (judged.guessed ? " (a guess)" : ""));
  }
  if (check.job) {
    for (const std::string& host : hosts_of_job(*check.job)) setup.hosts.insert(host);
    for (const Finding& finding : check.findings) {
      if (!finding.evidence.empty()) setup.files.insert(finding.evidence.front().file);
    }
  }
  add_setup(summary, setup);
  if (check.job && check.job->job_ranks > 0) add_fact(summary, "Job", counted(check.job->job_ranks, "rank"));
  add_fact(summary, "Held against", some_of({machines.begin(), machines.end()}));
  add_fact(summary, "Did not pass", collectives_short_of_a_pass(check));
}

/// A matrix cites a run by its first line, and a scan by its log's.
std::map<std::string, Place> rows_of_cells(const Check& check) {
  std::map<std::string, Place> of_runs;
  for (const Judgement& judged : check.runs) {
    const Run& run = judged.run;
    const auto smaller = [](const Row& a, const Row& b) { return a.total_bytes < b.total_bytes; };
    const auto row = std::max_element(run.rows.begin(), run.rows.end(), smaller);
    if (row == run.rows.end() || row->line == 0) continue;
    for (const Place& start : {run.place, Place{run.place.file, 1}})
      of_runs.emplace(to_string(start), Place{run.place.file, row->line});
  }
  std::map<std::string, Place> rows;
  for (const NodeMatrix& matrix : check.matrices) {
    for (const NodeMatrix::Cell& cell : matrix.cells) {
      if (const auto row = of_runs.find(to_string(cell.place)); row != of_runs.end()) rows.insert(*row);
    }
  }
  return rows;
}

}  // namespace

Document opening_of(const Check& check) {
  Document document{.summary = summary_of(check.verdict, check.findings), .result_rows = rows_of_cells(check)};
  add_facts_of_check(check, *document.summary);
  if (ClusterMap map = map_of_check(check); map.hosts.size() > 1 || check.staged)
    document.blocks.emplace_back(std::move(map));
  return document;
}

}  // namespace ringside
