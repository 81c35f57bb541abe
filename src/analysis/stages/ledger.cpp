#include "analysis/stages/ledger.h"

#include <algorithm>
#include <cmath>
#include <cstdint>

#include "analysis/statistics.h"

namespace ringside::stages {
namespace {

/// Jobs whose numbers of nodes differ by no more than this factor are peers. The model's error is about the same.
constexpr double like_size_factor = 1.25;
/// Results this close to each other may fall on either side of a threshold by chance.
constexpr double same_speed_share = 0.95;
/// Few enough for the readers of logs.
constexpr double most_burn_cycles = 100'000;
constexpr int most_burn_attempts = 3;

}  // namespace

void Ledger::begin(const Staging::Stage& stage, Collective collective) {
  pattern_ = {stage.kind, collective};
  burn_seconds_ = stage.seconds / static_cast<double>(stage.collectives.size());
  first_result_ = results.size();
  standards_.clear();
  expected_gbs_.clear();
  cycle_seconds_.clear();
}

Results Ledger::measure(std::vector<Trial> trials) {
  for (Trial& trial : trials) {
    trial.stage = pattern_.stage;
    trial.collective = pattern_.collective;
  }
  Results batch = pattern_.stage == StageKind::burn_in ? burn(std::move(trials)) : launch(trials);
  raise_standards(batch);
  for (std::size_t i = first_result_; i < results.size(); ++i) mark(results[i]);
  return batch;
}

/// Each trial takes the first round in which its hosts have its GPUs free, and their NICs.
std::vector<std::size_t> Ledger::rounds_of(const std::vector<Trial>& trials) const {
  constexpr int mask_bits = 64;
  std::vector<std::vector<std::uint64_t>> taken;  // by round and host
  std::vector<std::size_t> numbers;
  numbers.reserve(trials.size());
  for (const Trial& trial : trials) {
    std::uint64_t needed = 0;
    for (const int gpu : trial.gpus) needed |= std::uint64_t{1} << (gpu % mask_bits);
    if (trial.gpus.empty() || (trial.hosts.size() > 1 && !staging_.nic_per_gpu)) needed = ~std::uint64_t{0};
    const auto has_room = [&](const std::vector<std::uint64_t>& round) {
      return std::none_of(trial.hosts.begin(), trial.hosts.end(),
                          [&](auto host) { return (round[host] & needed) != 0; });
    };
    numbers.push_back(std::find_if(taken.begin(), taken.end(), has_room) - taken.begin());
    if (numbers.back() == taken.size()) taken.emplace_back(staging_.leaf_of_host.size());
    for (const std::size_t host : trial.hosts) taken[numbers.back()][host] |= needed;
  }
  return numbers;
}

Results Ledger::launch(const std::vector<Trial>& trials) {
  std::map<std::size_t, std::vector<std::size_t>> by_round;
  const std::vector<std::size_t> numbers = rounds_of(trials);
  for (std::size_t i = 0; i < trials.size(); ++i) by_round[numbers[i]].push_back(i);
  Results batch(trials.size());
  for (const auto& [number, members] : by_round) {
    std::vector<Trial> round;
    round.reserve(members.size());
    for (const std::size_t i : members) round.push_back(trials[i]);
    const std::vector<std::optional<Sample>> samples = cluster_(round);
    ++rounds;
    for (std::size_t i = 0; i < members.size(); ++i) {
      if (samples[i]) batch[members[i]] = &results.emplace_back(Result{std::move(round[i]), *samples[i], rounds});
    }
    if (std::any_of(samples.begin(), samples.end(), [](const auto& sample) { return !sample; })) throw Unfinished();
  }
  return batch;
}

int Ledger::cycles_for(double cycle_seconds) const {
  constexpr double margin = 1.05;
  const double cycles = cycle_seconds > 0 ? std::ceil(margin * burn_seconds_ / cycle_seconds) : 0;
  return static_cast<int>(std::clamp<double>(cycles, fewest_burn_cycles, most_burn_cycles));
}

bool Ledger::is_short_burn(const Result& result) const {
  return !result.failed() && result.sample.busy_seconds < 0.9 * burn_seconds_;
}

/// Benchmarks count sweeps, not seconds. So a short launch first times a sweep on each new number of nodes, and a
/// burn-in that still ends early is made again with more.
Results Ledger::burn(std::vector<Trial> trials) {
  Results batch(trials.size());
  std::vector<std::size_t> open;
  const auto launch_open = [&] {
    std::vector<Trial> chosen;
    chosen.reserve(open.size());
    for (const std::size_t i : open) chosen.push_back(trials[i]);
    const Results done = launch(chosen);
    for (std::size_t i = 0; i < open.size(); ++i) {
      batch[open[i]] = done[i];
      if (done[i]->failed()) continue;
      const double seconds = done[i]->sample.cycle_seconds;
      double& known = cycle_seconds_.try_emplace(chosen[i].hosts.size(), seconds).first->second;
      known = std::min(known, seconds);
    }
    open.clear();
  };
  for (std::size_t i = 0; i < trials.size(); ++i) {
    trials[i].cycles = timing_cycles;
    if (!cycle_seconds_.contains(trials[i].hosts.size())) open.push_back(i);
  }
  launch_open();
  for (int attempt = 0; attempt < most_burn_attempts; ++attempt) {
    for (std::size_t i = 0; i < trials.size(); ++i) {
      if (batch[i] != nullptr && (batch[i]->failed() || (attempt > 0 && !is_short_burn(*batch[i])))) continue;
      const int cycles = cycles_for(cycle_seconds_.at(trials[i].hosts.size()));
      if (cycles > trials[i].cycles) open.push_back(i);
      trials[i].cycles = cycles;
    }
    launch_open();
  }
  return batch;
}

std::size_t Ledger::standard_for(const Trial& trial) {
  const auto suits = [&](const Standard& standard) {
    const auto [fewer, more] = std::minmax({standard.nodes, trial.hosts.size()});
    return standard.gpus == trial.gpus.size() && static_cast<double>(more) <= like_size_factor * fewer;
  };
  const std::size_t number = std::find_if(standards_.begin(), standards_.end(), suits) - standards_.begin();
  if (number == standards_.size()) standards_.push_back({trial.gpus.size(), trial.hosts.size()});
  return number;
}

/// The factor from a trial's speed to what it would be on the standard's number of nodes.
double Ledger::scale_to(const Standard& standard, const Trial& trial) const {
  const auto own = expected_gbs_.find({standard.gpus, trial.hosts.size()});
  const auto other = expected_gbs_.find({standard.gpus, standard.nodes});
  return own == expected_gbs_.end() || other == expected_gbs_.end() ? 1 : other->second / own->second;
}

/// A standard is the ninth decile of its first results, since a slow leaf may spoil most. Retests are mostly of slow
/// hosts: they never lower it, and raise it only by more than noise.
void Ledger::raise_standards(const Results& batch) {
  struct Speeds {
    std::vector<double> all;
    std::vector<double> controls;
    std::vector<double> passing;
  };
  // A machine that is guessed from each log may be as poor as the hosts in it, so the best guess counts for all.
  for (const Result* result : batch) {
    if (!result->sample.expected_gbs) continue;
    double& expected = expected_gbs_[{result->trial.gpus.size(), result->trial.hosts.size()}];
    expected = std::max(expected, *result->sample.expected_gbs);
  }
  std::map<std::size_t, Speeds> by_standard;
  for (const Result* result : batch) {
    if (!result->sample.gbs) continue;
    const std::size_t number = standard_for(result->trial);
    const double gbs = *result->sample.gbs * scale_to(standards_[number], result->trial);
    Speeds& speeds = by_standard[number];
    speeds.all.push_back(gbs);
    if (result->trial.control) speeds.controls.push_back(gbs);
    if (result->sample.verdict < Verdict::fail && !result->sample.falls_short) speeds.passing.push_back(gbs);
  }
  for (const auto& [number, speeds] : by_standard) {
    Standard& standard = standards_[number];
    const double gbs = std::max(quantile(speeds.all, 0.9), speeds.controls.empty() ? 0 : median(speeds.controls));
    if (gbs <= standard.gbs * (1 + tolerance_ / 2)) continue;
    standard.gbs = gbs;
    // Where most fail, those that pass are the lucky ones.
    standard.passing_gbs = 2 * speeds.passing.size() < speeds.all.size() ? 0 : median(speeds.passing);
  }
}

void Ledger::mark(Result& result) {
  const Sample& sample = result.sample;
  if (!sample.gbs || result.trial.cycles == timing_cycles) return;
  const Standard standard = standards_[standard_for(result.trial)];
  const double scale = scale_to(standard, result.trial);
  result.standard_gbs = standard.gbs / scale;
  result.slow = result.share() < 1 - tolerance_ ||
                (sample.verdict == Verdict::fail && *sample.gbs * scale < same_speed_share * standard.passing_gbs);
  result.collapsed = *sample.gbs < (1 - tolerance_) * sample.steady_gbs;
}

}  // namespace ringside::stages
