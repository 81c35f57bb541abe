// A collective's transfer, without the wait for its last member, is held against the model and against the same call
// in other groups. One that runs beside compute is slower than a benchmark's, so the margins are wider than `check`'s.
#include <algorithm>
#include <cmath>
#include <map>
#include <set>
#include <tuple>

#include "analysis/check/expectation.h"
#include "analysis/statistics.h"
#include "analysis/training/slowness.h"
#include "core/code.h"
#include "core/text.h"
#include "core/units.h"

namespace ringside {
namespace {

constexpr double launch_seconds = 30e-6;
constexpr std::uint64_t least_large_bytes = 32 << 20;

/// Calls of one operation and size in one group.
struct CallSeries {
  const JobGraph::Call* sample = nullptr;
  std::vector<int> calls;
  int nodes = 0;
  std::optional<double> seconds;       // their mean without the slowest, if all members have traces
  std::optional<double> good_seconds;  // their first quartile
  double longest_seconds = 0;
  std::optional<double> expected;
  double lesser_factor = 1;  // how much slower than the guess the slowest machine with such GPUs would be

  Collective collective() const { return sample->operation.collective.value_or(Collective::sendrecv); }
  /// Widens a margin where the model is less sure: for small sizes, for an all-to-all, which it takes to be even, and
  /// for sends and calls with a root, whose few connections depend on a site's settings.
  double leeway() const {
    const bool well_known = sample->operation.needs_all() && sample->operation.is_even();
    return (sample->total_bytes < least_large_bytes ? 1.75 : 1) * (well_known ? 1 : 2);
  }
  bool is_slower_than(double factor, double due) const { return seconds > factor * leeway() * due + launch_seconds; }
};

/// The member that arrived last waited for nobody, so the shortest call bounds the transfer, whatever the clocks say.
double transfer_seconds_of(const JobGraph& graph, const JobGraph::Call& call, const JobProfile::Call& profile) {
  double seconds = profile.transfer_seconds.value_or(0);
  for (const JobGraph::Id arrival : call.arrivals) {
    if (call.operation.needs_all())
      seconds = std::min(seconds, static_cast<double>(graph.nodes[arrival + 1].end - graph.nodes[arrival].begin) / 1e9);
  }
  return seconds;
}

double interpolated_seconds(const std::vector<Row>& rows, std::uint64_t bytes) {
  const auto above =
      std::partition_point(rows.begin(), rows.end() - 1, [&](auto& row) { return row.total_bytes < bytes; });
  if (above == rows.begin()) return above->seconds;
  const Row& below = *(above - 1);
  return std::lerp(
      below.seconds, above->seconds,
      static_cast<double>(bytes - below.total_bytes) / static_cast<double>(above->total_bytes - below.total_bytes));
}

class TransferJudge {
 public:
  TransferJudge(WhatIf& job, const RankTrace& sample, const CheckOptions& options, JobProfile& profile)
      : job_(job), graph_(job.graph), sample_(sample), options_(options), profile_(profile) {
    std::vector<int> nodes;
    nodes.reserve(graph_.groups.size());
    for (const TracedGroup& group : graph_.groups) nodes.push_back(nodes_of(group));
    std::map<std::tuple<int, std::string_view, std::uint64_t>, std::size_t> numbers;
    for (int at = 0; at < std::ssize(graph_.calls); ++at) {
      const JobGraph::Call& call = graph_.calls[at];
      if (!call.is_matched || graph_.groups[call.group].ranks.size() < 2) continue;
      const auto [number, fresh] =
          numbers.try_emplace({call.group, call.operation.words, call.total_bytes}, series_.size());
      (fresh ? series_.emplace_back(CallSeries{.sample = &call, .nodes = nodes[call.group]}) : series_[number->second])
          .calls.push_back(at);
    }
    for (CallSeries& series : series_) {
      std::vector<double> seconds;
      for (const int at : series.calls) {
        if (profile.calls[at].is_complete)
          seconds.push_back(transfer_seconds_of(graph_, graph_.calls[at], profile.calls[at]));
      }
      if (seconds.empty()) continue;
      // A link that flaps slows only some calls, but one slow call may be the profiler's doing.
      std::sort(seconds.begin(), seconds.end());
      series.longest_seconds = seconds.back();
      if (seconds.size() > 2) seconds.pop_back();
      series.seconds = mean_of(seconds);
      if (series.sample->operation.needs_all() && series.sample->total_bytes > 0)
        series.good_seconds = quantile(seconds, 0.25);
    }
  }

  /// From the surest yardstick to the least sure. The first that finds a costly fault is reported.
  void judge() {
    predict_all();
    const auto expected = [](const CallSeries& one) { return one.expected; };
    const auto beyond = [&](double factor, bool on_any_machine) {
      return select(expected, [=](const CallSeries& one) { return factor * (on_any_machine ? one.lesser_factor : 1); });
    };
    const std::string model = "the model expects on " + machine_;
    if (report(slower_than_other_groups(), Severity::error, "the same call takes in other groups",
               "Run nccl-tests on that group's hosts, and on each half of them."))
      return;
    if ((options_.machine != nullptr || !placement_assumed_) &&
        report(beyond(2, true), Severity::error, model,
               "Run nccl-tests on these hosts with the job's settings and NCCL_DEBUG=INFO, and check its log."))
      return;
    // On CPUs, other processes make transfers vary as much.
    if (report(select([](const CallSeries& one) { return one.good_seconds; }, [](const CallSeries&) { return 2; }),
               sample_.gpu.empty() ? Severity::warning : Severity::error, "at its best it takes",
               "Look for links that flap (their ports' error counters), and for other jobs on the fabric."))
      return;
    if (report(beyond(1.4, false), Severity::warning, model,
               options_.machine == nullptr
                   ? "A lesser machine or compute beside it may explain that. Give --machine, or check a run of "
                     "nccl-tests."
                   : "Compute beside it may explain that. Check a run of nccl-tests on these hosts."))
      return;
    // On CPUs, the operating system makes single calls stall.
    if (!sample_.gpu.empty()) doubt_stalled_call();
    doubt_unpredicted();
  }

 private:
  using Selection = std::vector<std::pair<const CallSeries*, double>>;  // with the seconds that each should take

  /// Where hosts are unknown, ranks fill one node after the other.
  int nodes_of(const TracedGroup& group) {
    const auto has_host = [&](int rank) { return job_.ranks.hosts.contains(rank); };
    if (std::all_of(group.ranks.begin(), group.ranks.end(), has_host))
      return static_cast<int>(job_.ranks.hosts_of(group.ranks).size());
    constexpr int usual_gpus = 8;
    placement_assumed_ = placement_assumed_ || job_.ranks.count > sample_.gpus_on_host;
    std::set<int> nodes;
    for (const int rank : group.ranks)
      nodes.insert(rank / (sample_.gpus_on_host > 1 ? sample_.gpus_on_host : usual_gpus));
    return static_cast<int>(nodes.size());
  }

  int ranks_of(const CallSeries& series) const {
    return static_cast<int>(graph_.groups[series.sample->group].ranks.size());
  }

  void predict_all() {
    std::map<std::tuple<Collective, int, int>, std::vector<CallSeries*>> jobs;
    for (CallSeries& series : series_) {
      if (series.sample->total_bytes > 0)
        jobs[{series.collective(), ranks_of(series), series.nodes}].push_back(&series);
    }
    SimulatedJobs simulated;
    for (auto& [job, all] : jobs) {
      std::stable_sort(all.begin(), all.end(),
                       [](auto* a, auto* b) { return a->sample->total_bytes < b->sample->total_bytes; });
      const auto [collective, ranks, nodes] = job;
      Run run{.tool = "nccl-tests", .collective = collective, .ranks = ranks, .nodes = nodes, .place = {sample_.file}};
      if (!sample_.gpu.empty()) run.facts.push_back({Topic::gpu, "", sample_.gpu, run.place});
      run.facts.push_back({Topic::setting, "nGpus", "1", run.place});
      for (const CallSeries* series : all) {
        const double seconds =
            series->seconds.value_or(profile_.calls[series->calls.front()].transfer_seconds.value_or(0));
        if (run.rows.empty() || run.rows.back().total_bytes < series->sample->total_bytes)
          run.rows.push_back(make_row(collective, ranks, series->sample->total_bytes, std::max(seconds, 1e-6)));
      }
      adopt_prediction(expect(Evidence(run), run.rows, options_, simulated), all);
    }
  }

  void adopt_prediction(const Expectation& expectation, const std::vector<CallSeries*>& all) {
    if (!expectation.simulated) {
      why_not_ = expectation.why_not;
      return;
    }
    machine_ = expectation.guess ? text("a machine guessed from the GPU's name ({})", expectation.guess->options)
                                 : expectation.simulated->machine;
    double lesser_factor = 1;
    for (const LesserMachine& lesser : expectation.lesser)
      lesser_factor = std::max(lesser_factor, expectation.simulated->plateau_gbs.value_or(0) / lesser.least_gbs);
    if (expectation.guess && expectation.guess->system.any_nics) lesser_factor = HUGE_VAL;
    for (CallSeries* series : all) {
      series->expected = interpolated_seconds(expectation.simulated->predicted.rows, series->sample->total_bytes);
      series->lesser_factor = lesser_factor;
      for (const int at : series->calls) profile_.calls[at].expected_seconds = series->expected;
    }
  }

  template <typename Due, typename Factor>
  Selection select(Due due_of, Factor factor_of) const {
    Selection slow;
    for (const CallSeries& series : series_) {
      const std::optional<double> due = due_of(series);
      if (due && series.is_slower_than(factor_of(series), *due)) slow.emplace_back(&series, *due);
    }
    return slow;
  }

  Selection slower_than_other_groups() const {
    const auto kind_of = [&](const CallSeries& one) {
      return std::tuple(one.collective(), one.sample->total_bytes, ranks_of(one), one.nodes,
                        graph_.groups[one.sample->group].description);
    };
    // One sample may be a passing disturbance, and a send's time holds its receiver's delays.
    const auto counts = [](const CallSeries& one) {
      return one.seconds && one.calls.size() > 1 && one.sample->total_bytes > 0 && one.sample->operation.needs_all();
    };
    std::map<decltype(kind_of(series_.front())), std::vector<double>> times;
    for (const CallSeries& series : series_) {
      if (counts(series)) times[kind_of(series)].push_back(series.seconds.value_or(0));
    }
    for (auto& [kind, seconds] : times) std::sort(seconds.begin(), seconds.end());
    const auto usual = [&](const CallSeries& one) -> std::optional<double> {
      if (!counts(one) || (placement_assumed_ && one.nodes == 1)) return std::nullopt;
      const std::vector<double>& seconds = times.at(kind_of(one));
      return seconds[(seconds.size() - 1) / 2];
    };
    return select(usual, [](const CallSeries&) { return 1.5; });
  }

  Durations with_transfers_at(const Selection& selection) const {
    Durations durations = job_.durations;
    for (const auto& [series, seconds] : selection) {
      for (const int call : series->calls) {
        for (const JobGraph::Id arrival : graph_.calls[call].arrivals)
          durations[arrival + 1] = std::min<std::int64_t>(durations[arrival + 1], std::llround(seconds * 1e9));
      }
    }
    return durations;
  }

  bool report(const Selection& slow, Severity severity, const std::string& yardstick, const char* next_step) {
    if (slow.empty()) return false;
    Durations better = with_transfers_at(slow);
    const double saving = job_.saving_with(better);
    if (saving < failing_cost) return false;
    const auto loss = [](const auto& one) {
      return (one.first->seconds.value_or(0) - one.second) * static_cast<double>(one.first->calls.size());
    };
    const auto& [worst, due] =
        *std::max_element(slow.begin(), slow.end(), [&](auto& a, auto& b) { return loss(a) < loss(b); });
    const std::vector<int> ranks = sorted_ranks(graph_.groups[worst->sample->group].ranks);
    job_.findings.push_back(job_.ranks.about(
        {Code::slow_collective,
         severity,
         text(
             "The network is slow: once all have arrived, {} of {} among {} takes {}, where {} {}.{} At that speed {}.",
             worst->sample->operation.words, format_bytes(static_cast<double>(worst->sample->total_bytes)),
             job_.ranks.in_words(ranks), format_seconds(worst->seconds.value_or(0)), yardstick, format_seconds(due),
             slow.size() > 1 ? text(" So do {} of other sizes or groups.", counted(std::ssize(slow) - 1, "call")) : "",
             job_.step_in_words(saving)),
         next_step,
         {{graph_.ranks[graph_.nodes[worst->sample->arrivals.front()].trace].file}}},
        ranks, false));
    if (severity == Severity::error) job_.adopt(std::move(better), saving);
    return true;
  }

  /// The mean of a series leaves out its slowest call, but one that stalled for long must not pass unseen.
  void doubt_stalled_call() {
    constexpr double stall_factor = 10;
    for (const CallSeries& series : series_) {
      const double limit = stall_factor * series.seconds.value_or(0);
      const double captured_seconds = job_.replayed_step * static_cast<double>(graph_.steps.size());
      if (!series.good_seconds || series.longest_seconds - limit < failing_cost * captured_seconds ||
          job_.saving_with(with_transfers_at({{&series, limit}})) < failing_cost)
        continue;
      const std::vector<int> ranks = sorted_ranks(graph_.groups[series.sample->group].ranks);
      job_.findings.push_back(job_.ranks.about(
          {Code::slow_collective,
           Severity::warning,
           text("One {} of {} among {} stalled: once all had arrived it took {}, where the others take {}.",
                series.sample->operation.words, format_bytes(static_cast<double>(series.sample->total_bytes)),
                job_.ranks.in_words(ranks), format_seconds(series.longest_seconds),
                format_seconds(series.seconds.value_or(0))),
           "Profile more steps to see whether it recurs, and read the error counters of these hosts' ports.",
           {{sample_.file}}},
          ranks, false));
      return;
    }
  }

  void doubt_unpredicted() {
    // Healthy jobs spend less than this share of a step in transfers that nothing hides.
    constexpr double most_unjudged_share = 1.0 / 3;
    Selection unknown;
    for (const CallSeries& series : series_) {
      if (!series.expected && series.seconds) unknown.emplace_back(&series, 0);
    }
    const double share = unknown.empty() ? 0 : job_.saving_with(with_transfers_at(unknown));
    if (share < failing_cost) return;
    job_.findings.push_back({Code::not_predicted,
                             share > most_unjudged_share ? Severity::warning : Severity::info,
                             text("Transfers that take {:.0f}% of the step are not compared with a prediction: {}.",
                                  100 * share, why_not_.empty() ? "the traces lack their sizes" : why_not_),
                             why_not_.empty() ? "Profile with record_shapes=True."
                                              : "Give --machine ('ringside machines' lists the built-in ones).",
                             {{sample_.file}}});
  }

  WhatIf& job_;
  const JobGraph& graph_;
  const RankTrace& sample_;
  const CheckOptions& options_;
  JobProfile& profile_;
  std::vector<CallSeries> series_;
  bool placement_assumed_ = false;
  std::string machine_;
  std::string why_not_;
};

}  // namespace

void find_slow_transfers(WhatIf& job, const RankTrace& sample, const CheckOptions& options, JobProfile& profile) {
  TransferJudge(job, sample, options, profile).judge();
}

}  // namespace ringside
