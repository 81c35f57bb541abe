#include "analysis/check/gather.h"

#include <algorithm>
#include <filesystem>
#include <map>
#include <set>

#include "analysis/check/facts.h"
#include "analysis/check/listings.h"
#include "analysis/failures/failures.h"
#include "core/units.h"
#include "records/wait.h"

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

/// Those that said how they ended.
std::set<int> ranks_that_died(const Run& run) {
  std::set<int> ranks;
  for (const Fact& fact : run.facts) {
    const std::int64_t rank = fact.topic == Topic::failure ? to_integer(fact.subject).value_or(-1) : -1;
    if (rank >= 0 && rank < most_ranks) ranks.insert(static_cast<int>(rank));
    if (const std::optional<Wait> wait = fact.topic == Topic::wait ? wait_in(fact) : std::nullopt)
      ranks.insert(wait->ranks.begin(), wait->ranks.end());
  }
  return ranks;
}

/// What the files of one job share. mpirun gives each rank a folder, as in 1/rank.3/stderr, and torchrun each node and
/// attempt too, as in RUN/attempt_0/3/stderr.log.
std::filesystem::path folder_of_job(const std::filesystem::path& file) {
  if (file.stem() != "stderr" && file.stem() != "stdout") return file.parent_path();
  std::filesystem::path above = file.parent_path().parent_path();
  if (!above.filename().string().starts_with("attempt_")) return above;
  return above.parent_path().parent_path() / above.filename();
}

/// NCCL_DEBUG_FILE and launchers give each process or host a file of its own. No rank dies in two of them;
/// `known` and `further` are those that died in each.
bool are_of_one_job(const Run& job, const std::set<int>& known, const Run& more, const std::set<int>& further) {
  if (known.empty() || further.empty())
    return job.ranks == more.ranks && job.nodes == more.nodes && job.nodes != 1 && hosts_in(more).size() == 1;
  return same_or_unknown(job.ranks, more.ranks) &&
         std::none_of(further.begin(), further.end(), [&](int rank) { return known.contains(rank); });
}

void add_facts(Run& run, const Run& from) { run.facts.insert(run.facts.end(), from.facts.begin(), from.facts.end()); }

/// Gives debug output to the runs that it may belong to; false if there is none. That of a job that died belongs only
/// to a run that died too, or to the one whose standard error it is.
bool lend_facts(const Run& evidence, const std::vector<Run>& bare, std::vector<Run>& runs) {
  const auto stem = [](const Run& run) { return std::filesystem::path(run.place.file).replace_extension(); };
  const std::vector<std::string> hosts = hosts_in(evidence);
  const bool died = evidence.status == RunStatus::failed || !fatal_lines_of(evidence).empty();
  bool used = false;
  for (std::size_t i = 0; i < bare.size(); ++i) {
    const bool last_of_file = i + 1 == bare.size() || bare[i + 1].place.file != bare[i].place.file;
    const bool belongs =
        !died ? may_explain(evidence, hosts, bare[i])
              : (last_of_file && stem(bare[i]) == stem(evidence)) ||
                    (bare[i].status != RunStatus::ok && !hosts.empty() && may_explain(evidence, hosts, bare[i]));
    if (!belongs) continue;
    add_facts(runs[i], evidence);
    used = true;
  }
  return used;
}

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
  const std::vector<Run> bare = whole_runs(logs.runs);
  std::vector<Run> runs = bare;
  std::map<std::filesystem::path, std::size_t> open_jobs;
  std::map<std::size_t, std::set<int>> dead_ranks;  // of those jobs
  std::vector<const Run*> listings;
  for (const Run& evidence : logs.evidence) {
    if (is_port_listing(evidence)) {
      listings.push_back(&evidence);
      continue;
    }
    if (lend_facts(evidence, bare, runs)) continue;
    const std::filesystem::path folder = folder_of_job(evidence.place.file);
    std::set<int> dead = ranks_that_died(evidence);
    if (const auto job = open_jobs.find(folder);
        job != open_jobs.end() && are_of_one_job(runs[job->second], dead_ranks[job->second], evidence, dead)) {
      dead_ranks[job->second].merge(dead);
      add_facts(runs[job->second], evidence);
      continue;
    }
    if (hosts_in(evidence).size() == 1 || !dead.empty()) open_jobs[folder] = runs.size();
    dead_ranks[runs.size()] = std::move(dead);
    runs.push_back(evidence);
    runs.back().tool = job_output_tool;
    runs.back().rows.clear();
  }
  if (runs.empty() && !listings.empty()) return {*listings.front()};
  for (const Run* listing : listings) lend_ports(*listing, runs);
  return runs;
}

std::vector<Findings> notes_by_run(const std::vector<Run>& runs, Findings& notes) {
  std::map<std::pair<std::string_view, std::int64_t>, std::size_t> starts;
  for (std::size_t i = 0; i < runs.size(); ++i) starts.try_emplace({runs[i].place.file, runs[i].place.line}, i);
  std::vector<Findings> of_runs(runs.size());
  for (Finding& note : notes) {
    if (note.severity == Severity::info) continue;
    std::map<std::size_t, std::vector<Place>> places;
    std::erase_if(note.evidence, [&](const Place& place) {
      const auto after = starts.upper_bound({place.file, place.line});
      if (after == starts.begin() || std::prev(after)->first.first != place.file) return false;
      places[std::prev(after)->second].push_back(place);
      return true;
    });
    for (auto& [run, evidence] : places)
      of_runs[run].push_back({note.code, note.severity, note.message, note.next_step, std::move(evidence), note.hosts});
    if (!places.empty() && note.evidence.empty()) note.message.clear();
  }
  std::erase_if(notes, [](const Finding& note) { return note.message.empty(); });
  return of_runs;
}

}  // namespace ringside
