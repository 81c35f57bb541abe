// NCCL chooses by a formula, and the simulator often finds another choice faster. But the simulator errs too, most at
// the middle sizes where choices cross. So the settings to measure are those that it predicts to win somewhere, and
// then those that come close.

#include "analysis/tune/propose.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <map>
#include <utility>

#include "analysis/tune/model.h"
#include "core/text.h"
#include "core/units.h"

namespace ringside {
namespace {

constexpr std::size_t most_forced_choices = 4;
/// About twice the simulator's median error on whole curves.
constexpr double close_percent = 15;

struct TriedSetting {
  std::string name;
  Environment variables;
  std::vector<double> percents;  // the change at each size; NaN where NCCL does the same anyway
};

/// Simulates one setting after the other, and tells how far that is.
class TuningTrials {
 public:
  TuningTrials(const MachineSpec& machine, const std::vector<Collective>& collectives, OnProgress on_progress)
      : spec(machine), on_progress_(std::move(on_progress)) {
    // NCCL's own choice, 2 general settings, and about 10 forced choices; then each setting that is proposed.
    for (const Collective collective : collectives) expected_ += is_tuned_by_nccl(collective) ? 18 : 5;
  }

  std::vector<Row> rows(const TunedJob& job, const Environment& variables) {
    const double from = done_++ / expected_;
    return rows_under(spec, job, variables,
                      done_ <= expected_ ? progress_between(on_progress_, from, done_ / expected_) : nullptr);
  }

  const MachineSpec& spec;

 private:
  OnProgress on_progress_;
  double expected_ = 0;
  double done_ = 0;
};

TriedSetting try_setting(TuningTrials& trials, const TunedJob& job, std::string name, Environment variables) {
  const std::vector<Row> rows = trials.rows(job, variables);
  TriedSetting tried{std::move(name), std::move(variables)};
  for (std::size_t i = 0; i < rows.size(); ++i) {
    const Row& own = job.rows[i];
    const bool same = rows[i].algorithm == own.algorithm && rows[i].protocol == own.protocol &&
                      rows[i].channels == own.channels && rows[i].seconds == own.seconds;
    tried.percents.push_back(same ? std::nan("") : 100 * (rows[i].seconds / own.seconds - 1));
  }
  return tried;
}

struct ForcedChoices {
  std::vector<TriedSetting> pairs;       // of an algorithm and a protocol
  std::vector<TriedSetting> algorithms;  // that leave the protocol to NCCL
};

/// Naming LL128 switches it on even where it can corrupt data. So it is tried only with an algorithm for which NCCL
/// would pick it by itself at some size.
ForcedChoices forced_choices_of(TuningTrials& trials, const TunedJob& job) {
  ForcedChoices forced;
  for (const char* algorithm : {"Ring", "Tree", "NVLS", "NVLSTree", "PAT"}) {
    const Environment alone{{"NCCL_ALGO", algorithm}};
    const std::vector<NcclChoice> own =
        own_choices(machine_under(trials.spec, job.nodes, job.ranks, alone), job.collective, parse_sizes("8:16G:2"));
    // Where it is not available, the model falls back on the ring.
    if (own.back().algorithm != find_nccl_choice(algorithm, "Simple")->algorithm) continue;
    if (own.back().algorithm > NcclAlgorithm::tree) {
      forced.pairs.push_back(try_setting(trials, job, lower(algorithm), alone));
      continue;
    }
    forced.algorithms.push_back(try_setting(trials, job, lower(algorithm), alone));
    for (const Protocol protocol : all_protocols) {
      const auto has_it = [&](NcclChoice choice) { return choice.protocol == protocol; };
      if (protocol == Protocol::ll128 && std::none_of(own.begin(), own.end(), has_it)) continue;
      forced.pairs.push_back(try_setting(trials, job, lower(text("{}-{}", algorithm, name_of(protocol))),
                                         overlaid(alone, {{"NCCL_PROTO", std::string(name_of(protocol))}})));
    }
  }
  return forced;
}

/// The percentage points by which a setting beats the changes in `bars`, summed over the sizes at which it does.
double lead_over(const TriedSetting& tried, const std::vector<double>& bars) {
  double lead = 0;
  for (std::size_t i = 0; i < bars.size(); ++i) lead += std::fmax(0, bars[i] - tried.percents[i]);
  return lead;
}

/// A greedy choice: each is the one that adds most gain to those before it. Then come those that are nearly as fast as
/// NCCL's own choice.
std::vector<TriedSetting> most_promising(std::vector<TriedSetting> tried, std::size_t most, double least_percent) {
  std::vector<TriedSetting> chosen;
  if (tried.empty()) return chosen;
  std::vector<double> bars(tried.front().percents.size(), -least_percent);
  for (const bool winning : {true, false}) {
    if (!winning) bars.assign(bars.size(), close_percent);
    while (chosen.size() < most && !tried.empty()) {
      const auto best = std::max_element(tried.begin(), tried.end(),
                                         [&](auto& a, auto& b) { return lead_over(a, bars) < lead_over(b, bars); });
      if (lead_over(*best, bars) == 0) break;
      for (std::size_t i = 0; i < bars.size() && winning; ++i) bars[i] = std::fmin(bars[i], best->percents[i]);
      chosen.push_back(std::move(*best));
      tried.erase(best);
    }
  }
  return chosen;
}

std::vector<TriedSetting> choices_worth_measuring(TuningTrials& trials, const TunedJob& job, double least_percent) {
  if (!is_tuned_by_nccl(job.collective)) return {};
  ForcedChoices forced = forced_choices_of(trials, job);
  std::vector<TriedSetting> chosen = most_promising(forced.pairs, most_forced_choices, least_percent);
  // A forced protocol is far slower at some sizes, and so serves only the tuner's file. An algorithm alone may do for a
  // whole job.
  std::erase_if(forced.algorithms, [](const TriedSetting& one) {
    return std::any_of(one.percents.begin(), one.percents.end(), [](double change) { return change > close_percent; });
  });
  for (TriedSetting& one : most_promising(forced.algorithms, 1, least_percent)) chosen.push_back(std::move(one));
  return chosen;
}

/// A variant runs with every collective, so each holds one choice for each, as in "allreduce:Tree;allgather:Ring".
void add_forced_choices(TuningTrials& trials, Tuning& tuning, double least_percent) {
  for (const TunedJob& job : tuning.jobs) {
    const std::vector<TriedSetting> chosen = choices_worth_measuring(trials, job, least_percent);
    tuning.settings.resize(std::max(tuning.settings.size(), chosen.size()));
    for (std::size_t i = 0; i < chosen.size(); ++i) {
      NcclSetting& setting = tuning.settings[i];
      if (tuning.jobs.size() == 1) {
        setting = {chosen[i].name, chosen[i].variables};
        continue;
      }
      setting.name = text("choices-{}", i + 1);
      for (const auto& [name, value] : chosen[i].variables) {
        const std::optional<std::string> list = variable_in(setting.variables, name);
        setting.variables = overlaid(
            setting.variables, {{name, text("{}{}:{}", list ? *list + ";" : "", nccl_name_of(job.collective), value)}});
      }
    }
  }
}

void add_general_settings(TuningTrials& trials, Tuning& tuning, double least_percent) {
  const std::array<NcclSetting, 2> general{
      {{"32-channels", {{"NCCL_MIN_NCHANNELS", "32"}}}, {"no-pxn", {{"NCCL_PXN_DISABLE", "1"}}}}};
  for (const NcclSetting& setting : general) {
    const auto is_promising = [&](const TunedJob& job) {
      return !most_promising({try_setting(trials, job, "", setting.variables)}, 1, least_percent).empty();
    };
    if (std::any_of(tuning.jobs.begin(), tuning.jobs.end(), is_promising)) tuning.settings.push_back(setting);
  }
}

void add_predicted_effects(TuningTrials& trials, const Tuning& tuning, TunedJob& job, double least_percent) {
  for (const NcclSetting& setting : tuning.settings) {
    const std::vector<Row> rows = trials.rows(job, setting.variables);
    std::vector<SettingEffect>& effects = job.effects.emplace_back();
    for (std::size_t i = 0; i < rows.size(); ++i) {
      const double change = 100 * (rows[i].seconds / job.rows[i].seconds - 1);
      effects.push_back({.change_percent = change,
                         .predicted_percent = change,
                         .gain = (change < -least_percent),
                         .loss = (change > least_percent)});
      if (only_steers_choice(setting.variables))
        effects.back().choice = find_nccl_choice(rows[i].algorithm, rows[i].protocol);
    }
  }
}

}  // namespace

Tuning propose_settings(const MachineSpec& spec, const std::vector<Collective>& collectives,
                        const std::vector<std::uint64_t>& sizes, double least_percent, const OnProgress& on_progress) {
  const Machine machine = build_machine(spec);
  if (!machine.nccl) throw InputError(text("{} has no GPUs, and so no NCCL to tune", machine.name));
  Tuning tuning{.machine = spec, .machine_name = machine.name, .version = machine.nccl->version};
  const int ranks = machine.shape.nodes * machine.shape.ranks_per_node;
  if (ranks < 2) throw InputError("a job of one GPU has nothing to tune; give --nodes");
  if (collectives.size() > 1 && !has_lists_by_collective(tuning.version))
    throw InputError("before 2.24, NCCL's variables can't tell collectives apart; tune one at a time");
  TuningTrials trials(spec, collectives, on_progress);
  for (const Collective collective : collectives) {
    TunedJob& job = tuning.jobs.emplace_back(TunedJob{collective, machine.shape.nodes, ranks});
    for (const std::uint64_t bytes : sizes) job.rows.push_back({.total_bytes = bytes});
    job.rows = trials.rows(job, {});
  }
  add_forced_choices(trials, tuning, least_percent);
  add_general_settings(trials, tuning, least_percent);
  for (TunedJob& job : tuning.jobs) add_predicted_effects(trials, tuning, job, least_percent);
  conclude(tuning, least_percent);
  return tuning;
}

}  // namespace ringside
