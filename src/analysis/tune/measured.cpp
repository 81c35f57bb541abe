// Judges the run folder of tune's plan. A launch is one sample, since its rows all ran on the same cores and routes. At
// each size, Student's t test compares the launches' log times with and without a setting. The chance of a false gain
// is divided among all sizes and settings (Bonferroni), so that noise yields one in under 1% of experiments.

#include "analysis/tune/measured.h"

#include <algorithm>
#include <cmath>
#include <map>
#include <utility>

#include "analysis/check/guess.h"
#include "analysis/check/plateau.h"
#include "analysis/check/validity.h"
#include "analysis/tune/model.h"
#include "core/cancel.h"
#include "core/code.h"
#include "core/text.h"
#include "formats/plans/case_logs.h"
#include "hardware/nccl_lists.h"

namespace ringside {
namespace {

constexpr double false_gain_chance = 0.01;
/// A loss needs less proof: a false one only keeps a setting from being recommended for a whole job.
constexpr double false_loss_chance = 0.1;
constexpr double plain_loss_percent = 10;
/// Tables print three to five digits, so equal times don't show that there is no noise.
constexpr double least_launch_variance = 0.002 * 0.002;
/// Where a gain of this much could go unseen at most sizes, finding none shows nothing.
constexpr double most_hidden_gain = 0.15;

using SettingState = NcclSetting::State;

/// One variant's launches of one job.
struct Launches {
  std::map<std::uint64_t, std::vector<double>> log_seconds;  // by size, one for each launch
  std::map<std::uint64_t, std::vector<double>> in_place_seconds;
  std::map<std::uint64_t, Row> logged;  // rows that name their algorithm
};

struct LaunchedJob {
  const Case* first = nullptr;
  std::map<std::string, Launches> variants;
};

/// Variables that change what the benchmark does or prints are no way to speed a job up, and nor is a hidden value.
bool is_exportable(const std::pair<std::string, std::string>& variable) {
  const auto& [name, value] = variable;
  const bool plain =
      name.find_first_not_of("ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789_") == std::string::npos;
  return plain && is_known_setting(name) && !value.starts_with("(hidden") && !name.starts_with("NCCL_TESTS_") &&
         !name.ends_with("_VISIBLE_DEVICES");
}

bool differs_only_in_variables(const PlanVariant& variant, const PlanVariant& base) {
  const auto is_replaced = [&](const auto& one) { return variable_in(variant.environment, one.first).has_value(); };
  return variant.cpus == base.cpus && variant.busy_cpu == base.busy_cpu && variant.arguments == base.arguments &&
         variant.launcher_options == base.launcher_options && !variant.environment.empty() &&
         std::all_of(variant.environment.begin(), variant.environment.end(), is_exportable) &&
         std::all_of(base.environment.begin(), base.environment.end(), is_replaced);
}

Findings faults_of_launch(const Logs& logs) {
  Findings faults = logs.notes;
  for (const std::vector<Run>* runs : {&logs.runs, &logs.evidence}) {
    for (const Run& run : *runs) {
      if (runs == &logs.evidence && run.status == RunStatus::ok) continue;
      for (Finding& fault : validity_of(run)) faults.push_back(std::move(fault));
    }
  }
  std::erase_if(faults, [](const Finding& one) { return one.severity != Severity::error; });
  sort_findings(faults);
  return faults;
}

/// Jobs mostly call in place. As in `compare`, those times count from 20% on, and here only if each launch is slower.
bool loses_in_place(const Launches& base, const Launches& own, std::uint64_t bytes) {
  constexpr double least_factor = 1.2;
  if (!base.in_place_seconds.contains(bytes) || !own.in_place_seconds.contains(bytes)) return false;
  const std::vector<double>& before = base.in_place_seconds.at(bytes);
  const std::vector<double>& after = own.in_place_seconds.at(bytes);
  return median(after) > least_factor * median(before) &&
         *std::min_element(after.begin(), after.end()) > *std::max_element(before.begin(), before.end());
}

class ExperimentJudge {
 public:
  ExperimentJudge(const Manifest& manifest, std::optional<MachineSpec> machine, double least_percent)
      : manifest_(manifest),
        base_(manifest.cases.front().variant),
        least_percent_(least_percent),
        tuning_{.measured = true, .machine = std::move(machine)} {}

  Tuning judge() {
    for (const Case& one : manifest_.cases) {
      throw_if_cancelled();
      read_case(one);
    }
    settle_machine();
    if (base_is_valid_) {
      for (const LaunchedJob& job : jobs_)
        tests_ += static_cast<double>(sizes_of(job).size() * tuning_.settings.size());
      for (const LaunchedJob& job : jobs_) add_job(job);
      add_doubts();
    }
    conclude(tuning_, least_percent_);
    return std::move(tuning_);
  }

 private:
  NcclSetting& setting_of(const PlanVariant& variant) {
    std::vector<NcclSetting>& settings = tuning_.settings;
    const auto found =
        std::find_if(settings.begin(), settings.end(), [&](auto& one) { return one.name == variant.name; });
    if (found != settings.end()) return *found;
    NcclSetting& setting = settings.emplace_back(NcclSetting{variant.name, variant.environment});
    if (differs_only_in_variables(variant, base_)) return setting;
    setting.state = SettingState::left_out;
    tuning_.findings.push_back({Code::setting_rejected, Severity::info,
                                text("{} is left out: it differs from {} in more than the library's variables, or in "
                                     "nothing.",
                                     variant.name, base_.name),
                                "'ringside compare' on this folder shows what it does."});
    return setting;
  }

  void reject(const Case& one, Findings faults) {
    if (one.variant.name == base_.name) {
      if (!std::exchange(base_is_valid_, false)) return;
      for (Finding& fault : faults) {
        fault.message.insert(0, text("{}, without any setting: ", one.label));
        tuning_.findings.push_back(std::move(fault));
      }
      return;
    }
    NcclSetting& setting = setting_of(one.variant);
    const std::optional<NcclChoice> forced = choice_under(setting, one.collective, {});
    if (forced && find_code(faults, Code::wrong_data) != nullptr) tuning_.corrupting.push_back(*forced);
    if (std::exchange(setting.state, SettingState::rejected) == SettingState::rejected) return;
    tuning_.findings.push_back({Code::setting_rejected, Severity::warning,
                                text("{} ({}) is not kept, however fast it is. {}", setting.name,
                                     variables_in_words(setting.variables), faults.front().message),
                                text("Don't use it here. 'ringside check {}' looks for the cause.",
                                     shell_word(manifest_.path_of(one.log_name()))),
                                faults.front().evidence});
  }

  void read_case(const Case& one) {
    const bool is_base = one.variant.name == base_.name;
    SettingState* const state = is_base ? nullptr : &setting_of(one.variant).state;
    if (!one.has_log() || one.state == CaseState::interrupted) {
      if (one.debug) return;
      ++unfinished_;
      if (state != nullptr && *state == SettingState::valid) *state = SettingState::unfinished;
      return;
    }
    const Logs logs = read_case_logs(manifest_, one);
    if (Findings faults = faults_of_launch(logs); !faults.empty()) return reject(one, std::move(faults));
    const auto is_its = [&](const LaunchedJob& job) {
      return job.first->topology == one.topology && job.first->collective == one.collective;
    };
    auto job = std::find_if(jobs_.begin(), jobs_.end(), is_its);
    if (job == jobs_.end()) job = jobs_.insert(job, {&one});
    Launches& launches = job->variants[one.variant.name];
    for (const Run& run : one.debug ? logs.evidence : logs.runs) {
      for (const Row& row : curve_of(run)) {
        if (!row.algorithm.empty()) launches.logged[row.total_bytes] = row;
      }
      if (is_base) note_library(run);
    }
    if (one.debug) return;
    const Run& run = logs.runs[main_run_of(logs.runs)];
    for (const Row& row : curve_of(run)) launches.log_seconds[row.total_bytes].push_back(std::log(row.seconds));
    for (const Row& row : in_place_rows(curve_of(run)))
      launches.in_place_seconds[row.total_bytes].push_back(row.seconds);
    if (value_of(run.facts, Topic::setting, "validation") != "0" || state == nullptr) return;
    unchecked_.push_back(run.place);
    if (*state == SettingState::valid) *state = SettingState::unfinished;
  }

  void note_library(const Run& run) {
    if (const std::string version = value_of(run.facts, Topic::library_version); parse_nccl_version(version))
      version_ = version;
    if (tuning_.machine || run.rows.empty()) return;
    const std::vector<Guess> guesses = guess_machines(Evidence(run));
    if (guesses.empty()) return;
    tuning_.machine = guesses.front().spec;
    tuning_.findings.push_back(
        {Code::machine_guessed, Severity::info,
         text("The predictions, and the tuner's file outside the gains, are for a guess: {}.", guesses.front().options),
         "If that is wrong, give --machine."});
  }

  void settle_machine() {
    tuning_.version = parse_nccl_version(version_).value_or(0);
    if (!tuning_.machine) return;
    const Machine machine = build_machine(*tuning_.machine);
    if (!machine.nccl) throw InputError(text("{} has no GPUs, and so no NCCL to tune", machine.name));
    tuning_.machine_name = machine.name;
    if (version_.empty()) tuning_.version = machine.nccl->version;
    if (!version_.empty()) apply(*tuning_.machine, {"nccl.version", version_});
  }

  std::vector<std::uint64_t> sizes_of(const LaunchedJob& job) const {
    std::vector<std::uint64_t> sizes;
    if (!job.variants.contains(base_.name)) return sizes;
    for (const auto& size : job.variants.at(base_.name).log_seconds) sizes.push_back(size.first);
    return sizes;
  }

  /// The pair's own scatter, or that of all variants if that is more: five launches can agree by luck.
  static Variance noise_at(const LaunchedJob& job, std::uint64_t bytes, const Variance& of_pair) {
    std::vector<Variance> all;
    for (const auto& [name, launches] : job.variants) {
      const auto times = launches.log_seconds.find(bytes);
      if (times != launches.log_seconds.end() && times->second.size() > 1) all.push_back(variance_of(times->second));
    }
    const Variance usual = typical_variance(all);
    return {std::max({of_pair.value, usual.value, least_launch_variance}),
            std::max(of_pair.degrees_of_freedom, usual.degrees_of_freedom)};
  }

  SettingEffect effect_at(const LaunchedJob& job, const Launches& own, std::uint64_t bytes, std::size_t size_count) {
    if (!own.log_seconds.contains(bytes)) return {.loss = true};
    const std::vector<double>& base = job.variants.at(base_.name).log_seconds.at(bytes);
    const std::vector<double>& changed = own.log_seconds.at(bytes);
    const auto percent = [](double difference) { return 100 * std::expm1(difference); };
    const double difference = mean_of(changed) - mean_of(base);
    SettingEffect effect{.change_percent = percent(difference)};
    ++compared_;
    if (base.size() < 2 || changed.size() < 2) {
      ++inconclusive_;
      effect.loss = effect.change_percent > least_percent_;
      return effect;
    }
    const Variance noise = noise_at(job, bytes, pooled(variance_of(base), variance_of(changed)));
    const double error =
        std::sqrt(noise.value / static_cast<double>(base.size()) + noise.value / static_cast<double>(changed.size()));
    const double reach = error * t_bound(noise.degrees_of_freedom, false_gain_chance / tests_);
    inconclusive_ += reach > most_hidden_gain ? 1 : 0;
    effect.interval = Interval{percent(difference - reach), percent(difference + reach)};
    effect.gain =
        difference + reach < 0 && percent(std::max(difference, median(changed) - median(base))) < -least_percent_;
    const double loss_reach =
        error * t_bound(noise.degrees_of_freedom, false_loss_chance / static_cast<double>(size_count));
    effect.loss = effect.change_percent > (difference > loss_reach ? least_percent_ : plain_loss_percent);
    return effect;
  }

  /// The algorithm and protocol under a setting: as the debug run shows them, or else as its variables force them.
  static std::optional<NcclChoice> choice_under(const NcclSetting& setting, Collective collective, const Row& logged) {
    if (!only_steers_choice(setting.variables) || !is_tuned_by_nccl(collective)) return std::nullopt;
    const auto only = [&](const char* name, const std::vector<std::string>& words, const std::string& otherwise) {
      const auto left = choices_left(variable_in(setting.variables, name).value_or(""), collective, words);
      return left.size() == 1 && otherwise.empty() ? left.front() : otherwise;
    };
    return find_nccl_choice(only("NCCL_ALGO", nccl_algorithm_words(), logged.algorithm),
                            only("NCCL_PROTO", nccl_protocol_words(), logged.protocol));
  }

  void add_job(const LaunchedJob& launched) {
    const std::vector<std::uint64_t> sizes = sizes_of(launched);
    if (sizes.empty()) return;
    const Case& first = *launched.first;
    const auto logged_row = [](const Launches& launches, std::uint64_t bytes) {
      return launches.logged.contains(bytes) ? launches.logged.at(bytes) : Row{};
    };
    TunedJob& job = tuning_.jobs.emplace_back(TunedJob{first.collective, first.nodes, first.ranks()});
    const Launches& base = launched.variants.at(base_.name);
    for (const std::uint64_t bytes : sizes) {
      Row& row = job.rows.emplace_back(
          make_row(job.collective, job.ranks, bytes, std::exp(mean_of(base.log_seconds.at(bytes)))));
      row.algorithm = logged_row(base, bytes).algorithm;
      row.protocol = logged_row(base, bytes).protocol;
    }
    for (const NcclSetting& setting : tuning_.settings) {
      std::vector<SettingEffect>& effects = job.effects.emplace_back(sizes.size());
      if (setting.state != SettingState::valid || !launched.variants.contains(setting.name)) continue;
      const Launches& own = launched.variants.at(setting.name);
      for (std::size_t i = 0; i < sizes.size(); ++i) {
        effects[i] = effect_at(launched, own, sizes[i], sizes.size());
        effects[i].choice = choice_under(setting, job.collective, logged_row(own, sizes[i]));
        // A choice that gave wrong data under another setting is no safer under this one.
        const bool corrupts = effects[i].choice && tuning_.corrupts(*effects[i].choice);
        if (!corrupts && !loses_in_place(base, own, sizes[i])) continue;
        effects[i].gain = false;
        effects[i].loss = true;
      }
    }
    if (tuning_.machine) add_predictions(job, first.environment);
  }

  void add_predictions(TunedJob& job, const Environment& common) {
    try {
      const std::vector<Row> base = rows_under(*tuning_.machine, job, common);
      for (std::size_t number = 0; number < tuning_.settings.size(); ++number) {
        const NcclSetting& setting = tuning_.settings[number];
        if (setting.state != SettingState::valid || !is_modelled(setting.variables)) continue;
        const std::vector<Row> rows = rows_under(*tuning_.machine, job, overlaid(common, setting.variables));
        for (std::size_t i = 0; i < rows.size(); ++i)
          job.effects[number][i].predicted_percent = 100 * (rows[i].seconds / base[i].seconds - 1);
      }
    } catch (const InputError& error) {
      tuning_.findings.push_back(
          {Code::not_predicted, Severity::info, text("{} could not be predicted: {}.", describe(job), error.what())});
    }
  }

  void add_doubts() {
    Findings& findings = tuning_.findings;
    if (unfinished_ > 0) {
      findings.push_back({Code::cases_missing, Severity::warning,
                          text("{} of the plan's {} did not finish. A setting that lacks any is not kept.", unfinished_,
                               counted(std::ssize(manifest_.cases), "case")),
                          text("To run only those: ringside run --resume {}", shell_word(manifest_.folder))});
    }
    if (!unchecked_.empty()) {
      findings.push_back({Code::gain_unsettled, Severity::warning,
                          "The benchmark didn't check its data (-c 0). A setting is not kept unless its results are "
                          "shown to be right.",
                          "Run the plan again with -c 1.", unchecked_});
    } else if (compared_ == 0 && unfinished_ == 0) {
      findings.push_back({Code::gain_unsettled, Severity::warning, "No setting is left to compare.",
                          "See why each was rejected or left out."});
    } else if (2 * inconclusive_ > compared_) {
      findings.push_back(
          {Code::gain_unsettled, Severity::warning,
           text("The launches are too few or vary too much: at most sizes a gain of {:.0f}% could go unseen.",
                100 * most_hidden_gain),
           "Raise the plan's 'replicates', and run it on an idle fabric."});
    }
  }

  const Manifest& manifest_;
  const PlanVariant& base_;
  double least_percent_;
  Tuning tuning_;
  std::vector<LaunchedJob> jobs_;
  std::string version_;  // as the logs give it
  bool base_is_valid_ = true;
  int unfinished_ = 0;  // cases
  std::vector<Place> unchecked_;
  double tests_ = 0;
  int compared_ = 0;      // sizes of settings
  int inconclusive_ = 0;  // those at which a large gain could go unseen
};

}  // namespace

Tuning judge_settings(const Manifest& manifest, std::optional<MachineSpec> machine, double least_percent) {
  if (manifest.kind != Plan::Kind::experiment || manifest.cases.empty() || !uses_gpus(manifest.benchmark)) {
    throw InputError({manifest.folder},
                     "this is no experiment with nccl-tests or rccl-tests; 'ringside tune --machine M --plan FILE' "
                     "writes the plan of one");
  }
  return ExperimentJudge(manifest, std::move(machine), least_percent).judge();
}

}  // namespace ringside
