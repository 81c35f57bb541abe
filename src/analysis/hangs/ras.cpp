// In a running job, ranks differ in their counts of operations. It hangs only if two reports give the same counts. The
// culprit is then behind in some communicator, and ahead in none: a rank that is ahead waits there for another.
#include <algorithm>
#include <set>
#include <tuple>

#include "analysis/check/facts.h"
#include "analysis/hangs/hangs.h"
#include "core/code.h"
#include "core/text.h"

namespace ringside {
namespace {

using ProcessId = std::pair<std::string, std::int64_t>;

/// Ranks count within a communicator, and are global only in one of the whole job.
Finding about_processes(Finding finding, const std::set<ProcessId>& processes, const RasReport& report, bool blames) {
  std::map<std::string, int> sizes;
  for (const RasReport::Communicator& communicator : report.communicators) sizes[communicator.name] = communicator.size;
  std::map<std::pair<std::string, std::string>, int> counted_ranks;
  for (const RasReport::Count& count : report.counts)
    counted_ranks[{count.communicator, count.operation}] += count.ranks;
  std::map<ProcessId, int> global;
  for (const RasReport::Count& count : report.counts) {
    if (std::max(sizes[count.communicator], counted_ranks[{count.communicator, count.operation}]) != report.job_ranks)
      continue;
    for (const RasReport::Process& process : count.processes)
      global.try_emplace({process.host, process.pid}, process.rank);
  }
  for (const RasReport::Process& process : report.lost) {
    if (process.communicator_size == report.job_ranks) global.try_emplace({process.host, process.pid}, process.rank);
  }
  std::set<std::string> hosts;
  std::set<int> ranks;
  std::vector<std::string> names;
  for (const ProcessId& process : processes) {
    const int rank = global.contains(process) ? global.at(process) : -1;
    if (rank >= 0) ranks.insert(rank);
    hosts.insert(process.first);
    names.push_back(
        text("process {} on {}{}", process.second, process.first, rank < 0 ? "" : text(" (rank {})", rank)));
  }
  finding.message += text(": {}.", listed(names));
  finding.hosts.assign(hosts.begin(), hosts.end());
  finding.ranks.assign(ranks.begin(), ranks.end());
  finding.evidence = {{report.file}};
  finding.blames = blames;
  return finding;
}

std::set<ProcessId> ids_of(const std::vector<RasReport::Process>& processes) {
  std::set<ProcessId> ids;
  for (const RasReport::Process& process : processes) ids.emplace(process.host, process.pid);
  return ids;
}

struct Laggards {
  bool counts_differ = false;
  std::set<ProcessId> processes;
};

Laggards laggards_in(const RasReport& report) {
  std::map<std::pair<std::string_view, std::string_view>, std::pair<std::int64_t, std::int64_t>> spans;
  for (const RasReport::Count& count : report.counts) {
    auto& [least, most] =
        spans.try_emplace({count.communicator, count.operation}, count.launched, count.launched).first->second;
    least = std::min(least, count.launched);
    most = std::max(most, count.launched);
  }
  Laggards laggards;
  std::set<ProcessId> ahead;
  for (const RasReport::Count& count : report.counts) {
    const auto [least, most] = spans.at({count.communicator, count.operation});
    if (least == most) continue;
    laggards.counts_differ = true;
    (count.launched == least ? laggards.processes : ahead).merge(ids_of(count.processes));
  }
  std::erase_if(laggards.processes, [&](const ProcessId& process) { return ahead.contains(process); });
  return laggards;
}

auto launches_of(const RasReport& report) {
  std::set<std::tuple<std::string_view, std::string_view, std::int64_t, int>> launches;
  for (const RasReport::Count& count : report.counts)
    launches.emplace(count.communicator, count.operation, count.launched, count.ranks);
  return launches;
}

Findings judge_errors(const RasReport& report) {
  Findings findings = {{Code::run_failed, Severity::error, "ncclras reports errors in the job.", "", {{report.file}}}};
  if (!report.lost.empty()) {
    findings.push_back(about_processes({Code::rank_absent, Severity::error, "These are dead, or don't answer",
                                        "Read their logs to the end, and their hosts' dmesg."},
                                       ids_of(report.lost), report, true));
  }
  // An error of NCCL's is as often the effect of a peer's death.
  if (!report.failed.empty()) {
    findings.push_back(about_processes({Code::peer_lost, Severity::error, "NCCL failed in these",
                                        "Check the job's log too, with NCCL_DEBUG=WARN, for the first error."},
                                       ids_of(report.failed), report, false));
  }
  return findings;
}

/// A text report has no time, so those of a job that hangs can be the same to the byte, as a copy is.
Finding hang_or_copy(const RasReport& twin, const RasReport& last, const Laggards& laggards) {
  Finding finding{Code::ranks_behind, Severity::warning,
                  "Two reports of ncclras are the same word for word, and state no time. Unless one is a copy, the job "
                  "hung.",
                  "Save two reports a minute apart with their times, by 'ncclras -f json' or '(date; ncclras)', and "
                  "check them together."};
  if (!laggards.processes.empty()) {
    finding.message += " These are behind";
    finding = about_processes(finding, laggards.processes, last, false);
  }
  finding.evidence = {{twin.file}, {last.file}};
  return finding;
}

}  // namespace

Findings judge_ras_reports(const std::vector<RasReport>& reports) {
  const RasReport& last = reports.back();
  if (last.has_errors || !last.failed.empty()) return judge_errors(last);
  const Laggards laggards = laggards_in(last);
  const auto is_twin = [&](const RasReport& one) { return one.time.empty() && one.digest == last.digest; };
  const auto other = std::find_if_not(reports.rbegin() + 1, reports.rend(), is_twin);
  const RasReport* before = other == reports.rend() ? nullptr : &*other;
  const bool same_counts = before != nullptr && launches_of(*before) == launches_of(last);
  if (other != reports.rbegin() + 1 && !same_counts && laggards.counts_differ)
    return {hang_or_copy(reports[reports.size() - 2], last, laggards)};
  if (before != nullptr && !same_counts && !before->counts.empty() && !last.counts.empty())
    return {
        {Code::no_hang, Severity::info, "The job went on between the last two reports of ncclras.", "", {{last.file}}}};
  if (!same_counts || !laggards.counts_differ) {
    return {{Code::ranks_behind,
             Severity::warning,
             laggards.counts_differ ? "The ranks' counts of operations differ, as they do in a running job too."
                                    : "ncclras finds no rank behind the others, but doesn't show that the job goes on.",
             "Save two reports a minute apart (ncclras -f json), and check them together.",
             {{last.file}}}};
  }
  Findings findings = {
      {Code::job_hung,
       Severity::error,
       "The job hung: two reports of ncclras give the same counts of operations, and the ranks differ.",
       "",
       {{before->file}, {last.file}}}};
  if (laggards.processes.empty()) {
    findings.front().next_step = "The report doesn't name the ranks that are behind; ncclras -f json does.";
  } else {
    findings.push_back(
        about_processes({Code::rank_absent, Severity::error, "These never launched what the others wait in",
                         "See what they are doing (py-spy dump --pid PID)."},
                        laggards.processes, last, true));
  }
  return findings;
}

}  // namespace ringside
