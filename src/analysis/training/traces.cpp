// The verdict on one capture of profiler traces. Besides the absence of faults, a pass needs a trace from every rank,
// and a job graph that accounts for the measured step.
#include <algorithm>
#include <cmath>
#include <numeric>

#include "analysis/training/jobs.h"
#include "analysis/training/slowness.h"
#include "core/code.h"
#include "core/progress.h"
#include "core/text.h"
#include "core/units.h"

namespace ringside {
namespace {

void doubt_lacking_traces(const std::vector<const RankTrace*>& traces, const JobRanks& ranks, Findings& findings) {
  std::vector<int> missing(ranks.count);
  std::iota(missing.begin(), missing.end(), 0);
  for (const RankTrace* trace : traces) missing.at(trace->rank) = -1;
  std::erase(missing, -1);
  if (!missing.empty()) {
    findings.push_back(
        ranks.about({Code::ranks_missing,
                     Severity::warning,
                     text("There is no trace from {}, so a collective's time may still hold a wait for one of them.",
                          ranks.in_words(missing)),
                     "Profile the same steps on every rank, and check the traces together.",
                     {{traces.front()->file}}},
                    missing, false));
  }
  Finding cut{Code::run_truncated, Severity::warning, "A trace is cut short, and was read as far as it goes.",
              "Copy it again, or let the profiler finish writing."};
  for (const RankTrace* one : traces) {
    if (one->is_cut) cut.evidence.push_back({one->file});
  }
  if (!cut.evidence.empty()) findings.push_back(std::move(cut));
}

void doubt_unexplained_time(const JobProfile& profile, const Place& place, Findings& findings) {
  constexpr double most_replay_error = 0.1;
  const StepShares shares = step_shares_of(profile);
  const double replayed = profile.replayed_step_seconds.value_or(0);
  const std::vector<JobGraph::Call>& calls = profile.graph->calls;
  const auto unmatched =
      std::count_if(calls.begin(), calls.end(), [](auto& call) { return call.group >= 0 && !call.is_matched; });
  // Captures begin and end at different calls, which leaves a few.
  if (4 * unmatched > std::ssize(calls)) {
    findings.push_back({Code::calls_unmatched,
                        Severity::warning,
                        text("{} of {} are not found in the traces of all their members.", with_commas(unmatched),
                             counted(std::ssize(calls), "call")),
                        "Check that all traces are of one run and the same steps, and hold the GPU's work.",
                        {place}});
  } else if (shares.unmatched > failing_cost * shares.step) {
    findings.push_back(
        {Code::calls_unmatched,
         Severity::warning,
         text("{:.0f}% of the step is communication that can't be matched across the ranks, and may hide a wait: "
              "batches of sends, other libraries' kernels, or groups that the traces don't name.",
              100 * shares.unmatched / shares.step),
         "Profile the same steps on every rank, with record_shapes=True and PyTorch 2.3 or later.",
         {place}});
  } else if (std::abs(replayed - shares.step) > most_replay_error * shares.step) {
    findings.push_back(
        {Code::calls_unmatched,
         Severity::warning,
         text("Replayed through its dependencies, a step takes {}, not the measured {}: it waits for something "
              "that the traces don't show.",
              format_seconds(replayed), format_seconds(shares.step)),
         "Look for another process on the GPUs. The profiler's enable_cuda_sync_events adds the streams' waits.",
         {place}});
  }
}

/// Long waits without a known cause. In a pipeline they are normal, but with only one step they may be a late start.
void doubt_long_waits(const JobProfile& profile, const Place& place, Findings& findings) {
  constexpr double most_waiting = 0.2;
  const std::vector<TracedGroup>& groups = profile.graph->groups;
  const bool pipeline = std::any_of(groups.begin(), groups.end(), [](auto& group) { return group.is_pair; });
  const bool one_step = profile.steps.size() == 1;
  const StepShares shares = step_shares_of(profile);
  if (shares.wait <= most_waiting * shares.step || (pipeline && !one_step)) return;
  findings.push_back(
      {Code::moving_lateness,
       Severity::warning,
       text("The ranks wait for each other for {:.0f}% of the step, though none works much longer than its peers.{}",
            100 * shares.wait / shares.step,
            one_step ? " In a single step, that may only be the profiler's uneven start." : ""),
       one_step ? "Profile five steps or more."
                : "Look at --timeline for what the last rank does before each collective.",
       {place}});
}

}  // namespace

JudgedJob judge_traces(const std::vector<const RankTrace*>& traces, const JobRanks& ranks,
                       const CheckOptions& options) {
  // The shares of the time are those of a healthy job.
  const OnProgress tell = progress_between(options.on_progress, 0, 1);
  const auto graph =
      std::make_shared<const JobGraph>(job_graph_of(traces, ranks.count, progress_between(tell, 0, 0.6)));
  JobProfile profile = profile_of(graph, measured_times(*graph), ranks);
  tell(0.7);
  WhatIf job{.graph = *graph,
             .ranks = ranks,
             .measured_step = mean_of(profile.step_seconds),
             .durations = measured_durations(*graph)};
  job.step = job.replayed_step = replayed_step_seconds(*graph, job.durations);
  profile.replayed_step_seconds = job.replayed_step;
  const Place place{traces.front()->file};
  // A rank whose trace lacks its calls would seem to work all the time that it waits.
  const auto lacks_calls = [](const RankTrace* trace) { return trace->calls.empty(); };
  const bool uneven =
      std::any_of(traces.begin(), traces.end(), lacks_calls) && !std::all_of(traces.begin(), traces.end(), lacks_calls);
  if (job.replayed_step > 0) {
    if (!uneven) find_stragglers(job);
    tell(0.9);
    find_slow_transfers(job, *traces.front(), options, profile);
    if (job.step < job.replayed_step) profile.mended_step_seconds = job.measured_step * job.step / job.replayed_step;
  }
  Findings findings = std::move(job.findings);
  doubt_lacking_traces(traces, ranks, findings);
  doubt_unexplained_time(profile, place, findings);
  if (verdict_given_proof(findings) == Verdict::pass) doubt_long_waits(profile, place, findings);
  const auto joins_ranks = [](const JobGraph::Call& call) { return call.arrivals.size() > 1; };
  if (verdict_given_proof(findings) != Verdict::pass) return {std::move(findings), std::move(profile)};
  if (std::any_of(graph->calls.begin(), graph->calls.end(), joins_ranks) && job.replayed_step > 0) {
    findings.push_back(
        {Code::no_straggler,
         Severity::info,
         text("No slow rank, stage or predicted collective costs {:.0f}% of the step, which takes {}. "
              "The ranks were held against each other; 'ringside compare' shows what slows all of them alike.",
              100 * failing_cost, format_seconds(job.measured_step)),
         "",
         {place}});
  } else {
    findings.push_back({Code::one_rank,
                        Severity::warning,
                        "The traces hold no collective between ranks.",
                        "Profile whole steps on every rank of the job.",
                        {place}});
  }
  return {std::move(findings), std::move(profile)};
}

}  // namespace ringside
