#include "analysis/faults/diagnose.h"

#include <algorithm>
#include <cmath>
#include <map>

#include "analysis/causes/cause.h"
#include "analysis/check/job.h"
#include "analysis/faults/effort.h"
#include "analysis/faults/match.h"
#include "analysis/faults/separate.h"
#include "analysis/statistics.h"
#include "core/parallel.h"

namespace ringside {
namespace {

// The model is surest of large sizes, which link rates rule. In a ratio its errors largely cancel.
constexpr double latency_doubt_alone = 3;
constexpr double latency_doubt_in_ratio = 1.5;

constexpr double least_slowdown = 1.1;  // that a fault must cause at some size
// As shares of the healthy machine's error.
constexpr double suspect_error_share = 0.9;
constexpr double leader_error_share = 0.6;

using SecondsBySize = std::map<std::uint64_t, double>;

SecondsBySize median_times(const Run& run) {
  std::map<std::uint64_t, std::vector<double>> samples;
  for (const Row& row : run.rows) {
    const bool works = row.total_bytes > 0 || run.collective == Collective::barrier;
    if (works && row.seconds > 0) samples[row.total_bytes].push_back(row.seconds);
  }
  SecondsBySize medians;
  for (const auto& [bytes, times] : samples) medians[bytes] = median(times);
  return medians;
}

/// Evenly spread, and with the largest.
std::vector<FitPoint> some_points(const SecondsBySize& times, std::size_t most) {
  std::vector<FitPoint> all;
  for (const auto& [bytes, seconds] : times) all.push_back({bytes, seconds});
  if (all.size() <= most) return all;
  std::vector<FitPoint> some;
  some.reserve(most);
  for (std::size_t at = 0; at < most; ++at) some.push_back(all[(at * (all.size() - 1) + most / 2 - 1) / (most - 1)]);
  return some;
}

/// Nothing if the run can't be simulated, or only slowly. Throws where the machine refuses it.
std::optional<FaultScene> scene_of(const MachineSpec& spec, const Run& run, const Run* base, const SecondsBySize& times,
                                   const std::string& algorithm, std::size_t scenes = 1) {
  constexpr std::size_t fewest_shared_sizes = 4;
  std::string why_not;
  std::optional<FitCase> job = job_of_run(base != nullptr ? *base : run, why_not);
  if (!job || job->ranks < 2 || times.empty()) return std::nullopt;
  if (!algorithm.empty()) job->request.algorithm = algorithm;
  Machine machine = machine_for(spec, *job);
  job->points = {{times.rbegin()->first}};
  const std::size_t sizes = affordable_sizes(spec, machine, *job);
  if (sizes == 0) return std::nullopt;
  job->points = some_points(times, std::max(sizes / scenes, std::min(sizes, fewest_shared_sizes)));
  std::vector<Row> healthy = simulate_case(spec, *job);
  return FaultScene{spec,
                    std::move(*job),
                    std::move(machine),
                    std::move(healthy),
                    Evidence(run),
                    base != nullptr ? std::optional<Evidence>(*base) : std::nullopt};
}

bool slower_somewhere(const TimeCurve& curve, const TimeCurve& than) {
  return !std::equal(curve.begin(), curve.end(), than.begin(),
                     [](double time, double other) { return time < least_slowdown * other; });
}

struct RankedFault {
  const CandidateFault* fault = nullptr;
  FaultMatch match;
  std::vector<Place> evidence;
};

std::vector<const CandidateFault*> candidate_faults() {
  std::vector<const CandidateFault*> faults;
  for (const Cause* cause : all_causes()) {
    for (const CandidateFault& fault : cause->faults) faults.push_back(&fault);
  }
  return faults;
}

std::vector<RankedFault> rank_faults(const FaultScenes& scenes, const TargetCurve& target) {
  const TimeCurve healthy = healthy_times(scenes);
  const std::vector<const CandidateFault*> faults = candidate_faults();
  std::vector<RankedFault> ranked(faults.size());
  parallel_for(faults.size(), [&](std::size_t at) {
    const FaultClue clue = faults[at]->clue != nullptr ? faults[at]->clue(scenes.front()) : FaultClue{};
    if (clue.refuted) return;
    const std::optional<FaultMatch> match = match_fault(*faults[at], scenes, target, clue.form);
    if (match && match->error < suspect_error_share * target.error_of(healthy) &&
        slower_somewhere(match->curve, healthy))
      ranked[at] = {faults[at], *match, clue.evidence};
  });
  std::erase_if(ranked, [](const RankedFault& one) { return one.fault == nullptr; });
  std::stable_sort(ranked.begin(), ranked.end(), [](const RankedFault& a, const RankedFault& b) {
    return std::pair(a.evidence.empty(), a.match.error) < std::pair(b.evidence.empty(), b.match.error);
  });
  std::vector<RankedFault> distinct;
  for (RankedFault& one : ranked) {
    const auto same_name = [&](const RankedFault& other) { return other.fault->name == one.fault->name; };
    if (std::none_of(distinct.begin(), distinct.end(), same_name)) distinct.push_back(std::move(one));
  }
  return distinct;
}

/// The first, and those that neither the log nor the curve tells from it.
std::vector<const RankedFault*> leaders_among(const std::vector<RankedFault>& ranked, const TargetCurve& target) {
  const RankedFault& first = ranked.front();
  std::vector<const RankedFault*> tied;
  for (const RankedFault& one : ranked) {
    if (one.evidence.empty() == first.evidence.empty() && !target.tells_apart(first.match.curve, one.match.curve))
      tied.push_back(&one);
  }
  const auto far_fetched = [](const RankedFault* one) { return one->match.trial.far_fetched; };
  if (!std::all_of(tied.begin(), tied.end(), far_fetched)) std::erase_if(tied, far_fetched);
  return tied;
}

Diagnosis diagnose_scenes(const FaultScenes& scenes, const TimeCurve& times, double latency_doubt) {
  const TargetCurve target(times, scenes, latency_doubt);
  const TimeCurve healthy = healthy_times(scenes);
  Diagnosis diagnosis{.healthy_error_percent = 100 * std::expm1(target.error_of(healthy))};
  if (!slower_somewhere(times, healthy)) return diagnosis;
  const std::vector<RankedFault> ranked = rank_faults(scenes, target);
  if (ranked.empty()) return diagnosis;

  const RankedFault& first = ranked.front();
  const bool shown = !first.evidence.empty();
  if (!shown && !target.tells_apart(first.match.curve, healthy) && target.error_of(healthy) < std::log(least_slowdown))
    return diagnosis;
  const bool explained = shown || (first.match.error < leader_error_share * target.error_of(healthy) &&
                                   target.tells_apart(first.match.curve, healthy));
  const std::vector<const RankedFault*> leading =
      explained ? leaders_among(ranked, target) : std::vector<const RankedFault*>{};
  std::vector<FaultTrial> leaders;
  for (const RankedFault& one : ranked) {
    const bool leads = std::count(leading.begin(), leading.end(), &one) > 0;
    diagnosis.suspects.push_back({std::string(one.fault->name), one.match.trial.words,
                                  100 * std::expm1(one.match.error), leads, one.evidence,
                                  std::string(one.fault->test)});
    if (leads) leaders.push_back(one.match.trial);
  }
  std::stable_partition(diagnosis.suspects.begin(), diagnosis.suspects.end(),
                        [](const Suspect& one) { return one.leading; });
  if (leaders.size() > 1) diagnosis.separating_run = separating_run(scenes.front(), leaders);
  return diagnosis;
}

/// Where the base run is well below the machine, as on a guessed one, slows the links that it depends on to suit.
MachineSpec suited_to_base(const FaultScene& scene) {
  constexpr double well_below = 1.3;
  MachineSpec spec = scene.spec;
  const double shortfall = scene.job.points.back().seconds / scene.healthy.back().seconds;
  if (shortfall < well_below) return spec;
  TimeCurve times;
  for (const FitPoint& point : scene.job.points) times.push_back(point.seconds);
  const TargetCurve target(times, {scene}, latency_doubt_alone);
  for (const CandidateFault* fault : candidate_faults()) {
    if (fault->name != (scene.network() != nullptr ? "slow-network" : "slow-inner-links")) continue;
    const std::optional<FaultMatch> match = match_fault(*fault, {scene}, target, "");
    if (!match || match->error > leader_error_share * target.error_of(healthy_times({scene}))) continue;
    for (const Override& change : match->trial.job.overrides) apply(spec, change);
    break;
  }
  return spec;
}

}  // namespace

Diagnosis diagnose(const MachineSpec& spec, const std::vector<const Run*>& runs, const std::string& algorithm) {
  try {
    FaultScenes scenes;
    TimeCurve times;
    for (const Run* run : runs) {
      const std::optional<FaultScene> scene =
          scene_of(spec, *run, nullptr, median_times(*run), scenes.empty() ? algorithm : "", runs.size());
      if (!scene && scenes.empty()) return {};
      if (!scene) continue;
      scenes.push_back(*scene);
      for (const FitPoint& point : scene->job.points) times.push_back(point.seconds);
    }
    return diagnose_scenes(scenes, times, latency_doubt_alone);
  } catch (const InputError&) {
    return {};
  }
}

Diagnosis diagnose_change(const MachineSpec& spec, const Run& base, const Run& changed) {
  const SecondsBySize after = median_times(changed);
  SecondsBySize before = median_times(base);
  std::erase_if(before, [&](const auto& entry) { return !after.contains(entry.first); });
  try {
    const std::optional<FaultScene> as_given = scene_of(spec, changed, &base, before, "");
    if (!as_given) return {};
    const MachineSpec suited = suited_to_base(*as_given);
    const std::optional<FaultScene> scene = scene_of(suited, changed, &base, before, "");
    if (!scene) return {};
    TimeCurve times = healthy_times({*scene});
    for (std::size_t at = 0; at < times.size(); ++at) {
      const FitPoint& point = scene->job.points[at];
      times[at] *= after.at(point.bytes) / point.seconds;
    }
    return diagnose_scenes({*scene}, times, latency_doubt_in_ratio);
  } catch (const InputError&) {
    return {};
  }
}

}  // namespace ringside
