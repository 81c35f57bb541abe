// Sorts a folder's files into jobs and captures, and weighs what each kind of evidence says against the others.
#include "analysis/training/jobs.h"

#include <algorithm>
#include <deque>
#include <filesystem>
#include <set>

#include "core/code.h"
#include "core/progress.h"
#include "core/text.h"
#include "core/units.h"
#include "formats/logs/log_names.h"

namespace ringside {
namespace {

std::string folder_of(const std::string& file) { return std::filesystem::path(file).parent_path().string(); }

/// Each host may have a folder of its own. Folders are different jobs only where they share a rank.
template <typename File>
std::vector<std::vector<const File*>> files_by_job(const std::vector<File>& files) {
  std::map<int, std::string> folder_of_rank;
  bool shared = false;
  for (const File& one : files)
    shared = folder_of_rank.try_emplace(one.rank, folder_of(one.file)).first->second != folder_of(one.file) || shared;
  std::map<std::string, std::vector<const File*>> by_folder;
  for (const File& one : files) by_folder[shared ? folder_of(one.file) : ""].push_back(&one);
  std::vector<std::vector<const File*>> jobs;
  jobs.reserve(by_folder.size());
  for (auto& [folder, of_job] : by_folder) jobs.push_back(std::move(of_job));
  return jobs;
}

/// Of each rank, the latest that can be read.
std::vector<const RankDump*> latest_dumps(const std::vector<const RankDump*>& dumps) {
  std::map<int, const RankDump*> by_rank;
  const auto merit = [](const RankDump* dump) { return std::pair(dump->damage.empty(), dump->last_nanoseconds); };
  for (const RankDump* dump : dumps) {
    const RankDump*& kept = by_rank.try_emplace(dump->rank, dump).first->second;
    if (merit(dump) > merit(kept)) kept = dump;
  }
  std::vector<const RankDump*> latest;
  latest.reserve(by_rank.size());
  for (const auto& [rank, dump] : by_rank) latest.push_back(dump);
  return latest;
}

/// A rank that wrote no dump may have one left from an earlier run, and often most ranks do. A dump whose last call is
/// far older than the newest is replaced by one that counts as missing. The result owns those.
std::deque<RankDump> replace_stale_dumps(std::vector<const RankDump*>& dumps) {
  constexpr std::int64_t longest_gap = std::int64_t{3600} * 1'000'000'000;  // more than the usual time-outs
  std::int64_t newest = 0;
  for (const RankDump* dump : dumps) newest = std::max(newest, dump->last_nanoseconds);
  std::deque<RankDump> stale;
  for (const RankDump*& dump : dumps) {
    if (dump->last_nanoseconds == 0 || newest - dump->last_nanoseconds <= longest_gap) continue;
    dump = &stale.emplace_back(
        RankDump{.file = dump->file,
                 .rank = dump->rank,
                 .damage = dump->file + " is over an hour older than the newest, and so of an earlier run"});
  }
  return stale;
}

/// By the times that they state, or else by the numbers in names that are otherwise alike.
std::vector<RasReport> in_order_of_time(std::vector<RasReport> reports) {
  const auto is_named_alike = [&](const RasReport& one) {
    return without_numbers(one.file) == without_numbers(reports[0].file);
  };
  const bool numbered = std::all_of(reports.begin(), reports.end(), is_named_alike);
  const auto key = [&](const RasReport& one) { return std::pair(one.time, numbered ? one.file.size() : 0); };
  std::stable_sort(reports.begin(), reports.end(), [&](auto& a, auto& b) { return key(a) < key(b); });
  const auto is_copy = [](const RasReport& a, const RasReport& b) { return !a.time.empty() && a.time == b.time; };
  reports.erase(std::unique(reports.begin(), reports.end(), is_copy), reports.end());
  return reports;
}

std::string first_step_of(const RankTrace& trace) {
  const auto is_step = [](const RankTrace::Event& event) { return event.kind == RankTrace::Kind::step; };
  const auto step = std::find_if(trace.events.begin(), trace.events.end(), is_step);
  return step == trace.events.end() ? "" : trace.names[step->name];
}

void add_hosts_in_logs(const std::vector<const Run*>& logs, JobRanks& ranks) {
  for (const Run* log : logs) {
    for (const Fact* fact : facts_about(log->facts, Topic::placement)) {
      const std::vector<std::string_view> numbers = split_blanks(fact->value);
      // Only a communicator of the whole job gives global ranks.
      if (numbers.empty() || to_integer(numbers.front()) != ranks.count) continue;
      for (std::size_t at = 1; at < numbers.size(); ++at)
        ranks.hosts.try_emplace(static_cast<int>(to_integer(numbers[at]).value_or(-1)), fact->subject);
    }
  }
}

int ranks_in_dumps(const std::vector<const RankDump*>& dumps) {
  int count = 0;
  for (const RankDump* dump : dumps) count = std::max({count, dump->rank + 1, dump->job_ranks});
  return count;
}

bool is_about_waits(const Finding& finding) {
  using enum Code;
  const auto codes = {rank_absent, calls_differ, ranks_all_waiting, collective_timeout};
  return std::find(codes.begin(), codes.end(), finding.code) != codes.end();
}

/// A rank that later timed out, and that the dumps show to be waiting for another, got over its error.
void excuse_outlived_errors(const Findings& of_dumps, Findings& of_log) {
  const Finding* victims = find_code(of_dumps, Code::collective_timeout);
  const Finding* timed_out = find_code(of_log, Code::collective_timeout);
  if (victims == nullptr || timed_out == nullptr) return;
  for (Finding& one : of_log) {
    const auto is_among = [&](const Finding* all) {
      return std::includes(all->ranks.begin(), all->ranks.end(), one.ranks.begin(), one.ranks.end());
    };
    if (!one.blames || one.ranks.empty() || !is_among(victims) || !is_among(timed_out)) continue;
    one.blames = false;
    one.severity = Severity::warning;
  }
}

/// Dumps say more about waits than the watchdog's lines do. An error of a rank's own outranks both: the hang is its
/// effect, even where that rank's dump shows nothing wrong.
void weigh_against_logs(Findings& findings, const JobRanks& ranks, std::vector<Judgement>& runs) {
  const bool hung = find_code(findings, Code::job_hung) != nullptr;
  const bool names_culprit =
      std::any_of(findings.begin(), findings.end(), [](const Finding& one) { return one.blames; });
  std::vector<const Finding*> errors;
  for (Judgement& judged : runs) {
    if (judged.run.tool != job_output_tool) continue;
    if (names_culprit) excuse_outlived_errors(findings, judged.findings);
    std::erase_if(judged.findings, [&](const Finding& one) {
      return one.code == Code::no_timings || (hung && is_about_waits(one) && (names_culprit || !one.blames));
    });
    judged.verdict = verdict_given_proof(judged.findings);
    for (Finding& one : judged.findings) {
      if (one.hosts.empty() && one.blames) one.hosts = ranks.hosts_of(one.ranks);
      if (one.blames && one.severity == Severity::error && !is_about_waits(one)) errors.push_back(&one);
    }
    if (judged.verdict == Verdict::invalid)
      std::erase_if(findings, [](const Finding& one) { return one.code == Code::no_hang; });
  }
  if (errors.empty()) return;
  const auto is_named_in_log = [&](int rank) {
    return std::any_of(errors.begin(), errors.end(), [&](const Finding* error) {
      if (!error->ranks.empty()) return std::binary_search(error->ranks.begin(), error->ranks.end(), rank);
      return error->hosts.empty() || !ranks.hosts.contains(rank) ||
             std::count(error->hosts.begin(), error->hosts.end(), ranks.hosts.at(rank)) > 0;
    });
  };
  for (Finding& one : findings) {
    if (one.code == Code::job_hung) one.message = "The job hung after an error that its log shows.";
    if (role_of(one.code) != Role::cause && one.code != Code::collective_timeout) continue;
    one.blames = one.blames && std::all_of(one.ranks.begin(), one.ranks.end(), is_named_in_log);
    one.severity = one.blames ? Severity::warning : Severity::info;
    one.next_step.clear();
  }
}

}  // namespace

std::vector<std::vector<const RankTrace*>> captures_in(const Timeline& job) {
  std::vector<std::vector<const RankTrace*>> captures;
  for (std::vector<const RankTrace*>& traces : files_by_job(job.traces)) {
    std::stable_sort(traces.begin(), traces.end(), [](auto* a, auto* b) {
      return std::pair(a->rank, a->events.front().begin) < std::pair(b->rank, b->events.front().begin);
    });
    const auto same_rank = [](auto* a, auto* b) { return a->rank == b->rank; };
    const bool several = std::adjacent_find(traces.begin(), traces.end(), same_rank) != traces.end();
    std::map<std::pair<std::string, int>, std::size_t> numbers;  // by the first step, and its repeats
    std::map<std::pair<int, std::string>, int> repeats;
    for (const RankTrace* trace : traces) {
      const std::string step = several ? first_step_of(*trace) : "";
      const auto [number, fresh] = numbers.try_emplace({step, repeats[{trace->rank, step}]++}, captures.size());
      (fresh ? captures.emplace_back() : captures[number->second]).push_back(trace);
    }
  }
  std::stable_sort(captures.begin(), captures.end(),
                   [](auto& a, auto& b) { return a.front()->events.front().begin < b.front()->events.front().begin; });
  return captures;
}

JobRanks ranks_of_capture(const std::vector<const RankTrace*>& traces) {
  JobRanks ranks;
  for (const RankTrace* trace : traces) {
    ranks.count = std::max({ranks.count, trace->rank + 1, trace->job_ranks.value_or(0)});
    for (const ProcessGroup& group : trace->groups) ranks.count = std::max(ranks.count, group.members.highest() + 1);
    if (!trace->host.empty()) ranks.hosts[trace->rank] = trace->host;
  }
  return ranks;
}

JudgedJob judge_job(const Timeline& job, const CheckOptions& options, std::vector<Judgement>& runs) {
  std::vector<const Run*> logs;
  for (const Judgement& judged : runs) {
    if (judged.run.tool == job_output_tool) logs.push_back(&judged.run);
  }
  JudgedJob whole;
  const auto add = [&](const Findings& more) { whole.findings.insert(whole.findings.end(), more.begin(), more.end()); };
  JobRanks ranks;
  Verdict worst = Verdict::pass;
  const std::vector<std::vector<const RankTrace*>> captures = captures_in(job);
  PartsProgress progress(options.on_progress, captures.size());
  CheckOptions of_capture = options;
  for (std::size_t number = 0; const std::vector<const RankTrace*>& traces : captures) {
    of_capture.on_progress = progress.of_part(number++);
    ranks = ranks_of_capture(traces);
    add_hosts_in_logs(logs, ranks);
    JudgedJob judged = judge_traces(traces, ranks, of_capture);
    if (verdict_of(judged.findings) >= worst) whole.profile = std::move(judged.profile);
    worst = std::max(worst, verdict_of(judged.findings));
    add(judged.findings);
  }
  const auto dumped_jobs = files_by_job(job.dumps);
  for (const std::vector<const RankDump*>& dumps : dumped_jobs) {
    if (dumped_jobs.size() > 1) ranks = {};
    ranks.count = std::max(ranks.count, ranks_in_dumps(dumps));
    // Gloo's dumps may not say how many ranks there are.
    for (const Run* log : logs)
      ranks.count = std::max(ranks.count, dumped_jobs.size() > 1 ? 0 : log->ranks.value_or(0));
    add_hosts_in_logs(logs, ranks);
    std::vector<const RankDump*> latest = latest_dumps(dumps);
    const std::deque<RankDump> stale = replace_stale_dumps(latest);
    DumpsJudged judged = judge_dumps(latest, ranks);
    add(judged.findings);
    whole.profile.job_ranks = ranks.count;
    if (!judged.standings.empty()) whole.profile.standings = std::move(judged.standings);
  }
  // Beside dumps or traces, ncclras and the inspector count only if they show a fault that those don't.
  const auto add_if_telling = [&](const Findings& more) {
    const Verdict known = verdict_of(whole.findings);
    if (whole.findings.empty() || (known < Verdict::fail && verdict_of(more) >= Verdict::fail)) add(more);
  };
  if (!job.ras_reports.empty()) add_if_telling(judge_ras_reports(in_order_of_time(job.ras_reports)));
  if (!job.inspector_logs.empty()) add_if_telling(judge_inspector_logs(job.inspector_logs));
  if ((options.min_busbw_bytes_per_second || options.min_share) && logs.size() == runs.size()) {
    add({{Code::threshold_not_checked, Severity::warning,
          "--min-busbw and --min-percent are for benchmarks, and there is none here.", "Leave them out."}});
  }
  weigh_against_logs(whole.findings, ranks, runs);
  return whole;
}

}  // namespace ringside
