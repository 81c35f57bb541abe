#include "analysis/check/gather.h"

#include <algorithm>
#include <filesystem>

#include "analysis/check/facts.h"

namespace ringside {
namespace {

bool continues_sweep(const Run& sweep, const Run& run) {
  return run.rows.size() == 1 && !sweep.rows.empty() && sweep.rows.back().total_bytes < run.rows.front().total_bytes &&
         sweep.place.file == run.place.file && sweep.status == RunStatus::ok && run.status == RunStatus::ok &&
         describe(sweep) == describe(run) && sweep.hosts == run.hosts && sweep.labels == run.labels;
}

std::vector<std::string> hosts_in(const Run& run) {
  FactList facts;
  for (const Fact& fact : run.facts) facts.push_back(&fact);
  return hosts_of(facts);
}

bool same_or_unknown(std::optional<int> a, std::optional<int> b) { return !a || !b || a == b; }

bool may_explain(const Run& evidence, const std::vector<std::string>& its_hosts, const Run& run) {
  for (const auto& [key, value] : evidence.labels) {
    if (run.labels.contains(key) && run.labels.at(key) != value) return false;
  }
  if (shows_transports(run) || !same_or_unknown(evidence.ranks, run.ranks) ||
      !same_or_unknown(evidence.nodes, run.nodes))
    return false;
  const auto took_part = [&](const std::string& host) {
    return std::count(run.hosts.begin(), run.hosts.end(), host) > 0;
  };
  return run.hosts.empty() ? used_gpus(run) : std::all_of(its_hosts.begin(), its_hosts.end(), took_part);
}

/// NCCL_DEBUG_FILE gives each process a file of its own.
bool are_of_one_job(const Run& a, const Run& b) {
  return a.ranks == b.ranks && a.nodes == b.nodes && a.nodes != 1 &&
         std::filesystem::path(a.place.file).parent_path() == std::filesystem::path(b.place.file).parent_path();
}

void add_facts(Run& run, const Run& from) { run.facts.insert(run.facts.end(), from.facts.begin(), from.facts.end()); }

/// Nobody repeats a sweep of one rank on purpose. A launcher does, when the benchmark lacks MPI.
bool repeats_lone_rank(const Run& before, const Run& run) {
  const auto same_size = [](const Row& a, const Row& b) { return a.bytes == b.bytes; };
  return run.ranks == 1 && run.source == Source::measured && !run.hosts.empty() && run.group == "world" &&
         mentions(run.tool, "ccl-tests") && before.place.file == run.place.file && describe(before) == describe(run) &&
         std::equal(run.rows.begin(), run.rows.end(), before.rows.begin(), before.rows.end(), same_size);
}

std::vector<Run> whole_runs(const std::vector<Run>& pieces) {
  std::vector<Run> runs;
  for (const Run& run : pieces) {
    if (!runs.empty() && continues_sweep(runs.back(), run)) {
      runs.back().rows.push_back(run.rows.front());
      add_facts(runs.back(), run);
    } else if (!runs.empty() && repeats_lone_rank(runs.back(), run)) {
      runs.back().facts.push_back({.topic = Topic::ran_alone, .value = "another job of one rank", .place = run.place});
    } else {
      runs.push_back(run);
    }
  }
  return runs;
}

}  // namespace

std::vector<Run> runs_to_judge(const Logs& logs) {
  std::vector<Run> bare = whole_runs(logs.runs);
  if (logs.evidence.empty()) return bare;

  std::vector<Run> runs = bare;
  std::optional<std::size_t> open_job;
  for (const Run& evidence : logs.evidence) {
    const std::vector<std::string> hosts = hosts_in(evidence);
    bool used = false;
    for (std::size_t i = 0; i < bare.size(); ++i) {
      if (!may_explain(evidence, hosts, bare[i])) continue;
      add_facts(runs[i], evidence);
      used = true;
    }
    if (used) continue;
    if (hosts.size() == 1 && open_job && are_of_one_job(runs[*open_job], evidence)) {
      add_facts(runs[*open_job], evidence);
      continue;
    }
    if (hosts.size() == 1) open_job = runs.size();
    runs.push_back(evidence);
    runs.back().tool = "nccl-debug";
    runs.back().rows.clear();
  }
  return runs;
}

}  // namespace ringside
