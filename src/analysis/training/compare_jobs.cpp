#include "analysis/training/compare_jobs.h"

#include <algorithm>
#include <cmath>

#include "analysis/training/jobs.h"
#include "analysis/training/slowness.h"
#include "core/code.h"
#include "core/text.h"
#include "core/units.h"

namespace ringside {
namespace {

JudgedJob judge_side(const Timeline& job, const char* side, const CompareOptions& options, OnProgress on_progress) {
  if (job.traces.empty())
    throw InputError(
        text("nothing to compare: {} has no profiler traces; 'ringside check' reads a job's other files", side));
  const std::vector<const RankTrace*> traces = captures_in(job).back();
  return judge_traces(traces, ranks_of_capture(traces),
                      {.machine = options.machine, .on_progress = std::move(on_progress)});
}

/// The seconds in a step of each kernel, annotation and kind of call, by rank.
std::map<std::string, std::map<int, double>> work_by_part(const JobGraph& graph) {
  using enum JobGraph::Kind;
  std::map<std::pair<JobGraph::Kind, std::uint32_t>, std::map<int, double>> by_label;
  std::map<std::string, std::map<int, double>> by_part;
  for (const JobGraph::Node& node : graph.nodes) {
    if (node.step < 0 || node.kind == arrival || node.kind == join) continue;
    std::map<int, double>& by_rank = node.kind == transfer
                                         ? by_part["transfers of " + graph.calls[node.call].operation.words]
                                         : by_label[{node.kind <= operation ? host : kernel, node.label}];
    by_rank[graph.ranks[node.trace].rank] +=
        static_cast<double>(node.end - node.begin) / 1e9 / static_cast<double>(graph.steps.size());
  }
  for (const auto& [part, by_rank] : by_label) {
    const std::string name = part.second == 0 ? "work outside annotations" : label_in_words(graph.labels[part.second]);
    for (const auto& [rank, seconds] : by_rank)
      by_part[text("{} on the {}", name, part.first == host ? "host" : "GPU")][rank] += seconds;
  }
  return by_part;
}

/// A part that changed on few ranks counts by the rank where it changed most, since the others wait for that one.
std::vector<JobChange::Part> parts_that_changed(const JobProfile& base, const JobProfile& changed,
                                                double least_seconds) {
  constexpr std::size_t most_parts = 8;
  auto before = work_by_part(*base.graph);
  auto after = work_by_part(*changed.graph);
  for (const auto& [words, by_rank] : before) after[words];
  const auto growth = [](const JobChange::Part& part) { return std::abs(part.changed - part.base); };
  const auto mean = [](const std::map<int, double>& by_rank, const JobProfile& side) {
    double sum = 0;
    for (const auto& [rank, seconds] : by_rank) sum += seconds;
    return sum / static_cast<double>(side.ranks.size());
  };
  std::vector<JobChange::Part> parts;
  for (auto& [words, by_rank] : after) {
    JobChange::Part part{words, mean(before[words], base), mean(by_rank, changed)};
    const double usual = growth(part);
    for (const auto& [rank, seconds] : by_rank) {
      const JobChange::Part own{text("{} of rank {}", words, rank),
                                before[words].contains(rank) ? before[words][rank] : part.base, seconds};
      if (growth(own) > std::max(growth(part), 1.5 * usual)) part = own;
    }
    if (growth(part) >= least_seconds) parts.push_back(std::move(part));
  }
  std::stable_sort(parts.begin(), parts.end(), [&](auto& a, auto& b) { return growth(a) > growth(b); });
  parts.resize(std::min(parts.size(), most_parts));
  return parts;
}

Change change_of_steps(const std::vector<double>& base, const std::vector<double>& changed, double percent,
                       const CompareOptions& options) {
  constexpr double least_lone_percent = 20;
  const std::optional<Interval> interval = change_interval({base}, {changed});
  // A few very slow steps don't move the median, so the mean is looked at too.
  const double mean_percent = 100 * (mean_of(changed) / mean_of(base) - 1);
  if (std::abs(percent) < options.same_within_percent)
    return mean_percent > 2 * options.same_within_percent ? Change::unstable : Change::same;
  const bool lone = base.size() < 2 || changed.size() < 2;
  const bool apart = quantile(changed, 0) > quantile(base, 1) || quantile(changed, 1) < quantile(base, 0);
  if (lone ? std::abs(percent) < least_lone_percent : !apart && interval && interval->low < 0 && interval->high > 0)
    return Change::unstable;
  return percent > 0 ? Change::slower : Change::faster;
}

}  // namespace

Comparisons compare_jobs(const Timeline& base, const Timeline& changed, const CompareOptions& options) {
  const JudgedJob before = judge_side(base, "the base", options, progress_between(options.on_progress, 0, 0.5));
  const JudgedJob after = judge_side(changed, "the new side", options, progress_between(options.on_progress, 0.5, 1));
  const double was = median(before.profile.step_seconds);
  const double is = median(after.profile.step_seconds);
  if (!(was > 0 && is > 0)) throw InputError("nothing to compare: a side's steps take no time");
  JobChange change{step_shares_of(before.profile), step_shares_of(after.profile), 100 * (is / was - 1),
                   parts_that_changed(before.profile, after.profile, 0.01 * was)};
  Comparisons result;
  result.verdict =
      change_of_steps(before.profile.step_seconds, after.profile.step_seconds, change.change_percent, options);
  const std::vector<Place> places = {{after.profile.graph->ranks.front().file},
                                     {before.profile.graph->ranks.front().file}};
  const std::string steps = text("A step takes {}, and took {} ({})", format_seconds(is), format_seconds(was),
                                 signed_percent(change.change_percent));
  const auto grew =
      std::find_if(change.parts.begin(), change.parts.end(), [](auto& part) { return part.changed > part.base; });
  if (!before.profile.graph->has_steps || !after.profile.graph->has_steps) {
    result.verdict = Change::unjudged;
    result.findings.push_back({Code::no_timings, Severity::warning,
                               "A side's traces mark no steps, so their lengths don't compare.",
                               "Call the profiler's step() after each step.", places});
  } else if (result.verdict == Change::slower) {
    result.findings.push_back(
        {Code::slower, Severity::error,
         steps + (grew == change.parts.end() ? "."
                                             : text(". What grew most is {}, from {} to {}.", grew->words,
                                                    format_seconds(grew->base), format_seconds(grew->changed))),
         "", places});
  } else if (result.verdict == Change::unstable) {
    result.findings.push_back({Code::unstable, Severity::warning,
                               steps + ", but the steps are too few or vary too much to tell.",
                               "Profile ten steps or more on both sides.", places});
  }
  for (const Finding& finding : after.findings) {
    const auto is_old = [&](const Finding& old) {
      return old.code == finding.code && old.ranks == finding.ranks && old.severity == finding.severity;
    };
    const bool explains = result.verdict == Change::slower && role_of(finding.code) == Role::shortfall &&
                          std::none_of(before.findings.begin(), before.findings.end(), is_old);
    if (explains) result.findings.push_back(finding);
  }
  for (const JudgedJob* side : {&after, &before}) {
    if (const Finding* cut = find_code(side->findings, Code::run_truncated)) {
      result.findings.push_back(*cut);
      result.verdict = std::max(result.verdict, Change::unjudged);
    }
  }
  // The steps before a hang are as fast as ever.
  std::vector<Judgement> no_logs;
  const Findings hang = judge_job({.dumps = changed.dumps, .ras_reports = changed.ras_reports}, {}, no_logs).findings;
  result.invalid = verdict_of(hang) == Verdict::invalid;
  if (result.invalid) result.findings.insert(result.findings.end(), hang.begin(), hang.end());
  if (before.profile.job_ranks != after.profile.job_ranks) {
    result.findings.push_back(
        {Code::settings_changed, Severity::warning,
         text("The job went from {} to {}.", counted(before.profile.job_ranks, "rank"), after.profile.job_ranks), "",
         places});
  }
  result.job = std::make_shared<JobChange>(std::move(change));
  return result;
}

}  // namespace ringside
