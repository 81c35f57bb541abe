#include "analysis/tune/tuning.h"

#include <algorithm>
#include <cmath>
#include <set>

#include "analysis/compare/shape.h"
#include "analysis/tune/model.h"
#include "analysis/tune/tuner_file.h"
#include "core/code.h"
#include "core/text.h"
#include "core/units.h"
#include "records/case.h"

namespace ringside {
namespace {

constexpr int first_version_with_tuner_example = 22705;

/// `percent_of` gives an effect's change if it counts as a gain.
template <typename PercentOf>
void add_gain_ranges(Tuning& tuning, bool measured, PercentOf percent_of) {
  for (std::size_t job = 0; job < tuning.jobs.size(); ++job) {
    for (std::size_t setting = 0; setting < tuning.settings.size(); ++setting) {
      const std::vector<SettingEffect>& effects = tuning.jobs[job].effects[setting];
      for (std::size_t row = 0; row < effects.size(); ++row) {
        if (!percent_of(effects[row])) continue;
        if (row == 0 || !percent_of(effects[row - 1])) tuning.gains.push_back({job, setting, row, row, row, measured});
        TunedGain& gain = tuning.gains.back();
        gain.last = row;
        if (percent_of(effects[row]) < percent_of(effects[gain.best])) gain.best = row;
      }
    }
  }
}

std::optional<std::size_t> best_without_loss(const Tuning& tuning) {
  std::optional<std::size_t> best;
  double best_sum = 0;
  for (std::size_t setting = 0; setting < tuning.settings.size(); ++setting) {
    double sum = 0;
    bool loses = false;
    for (const TunedJob& job : tuning.jobs) {
      for (const SettingEffect& effect : job.effects[setting]) {
        sum += effect.gain ? *effect.change_percent : 0;
        loses = loses || effect.loss || !effect.change_percent;
      }
    }
    if (loses || sum >= best_sum) continue;
    best = setting;
    best_sum = sum;
  }
  return best;
}

/// NCCL_ALGO=Tree applies to every collective, and from NCCL 2.24 one that has no tree then fails. So the value
/// becomes "allreduce:Tree".
Environment limited_to_tuned_collectives(const Tuning& tuning, Environment variables) {
  std::set<Collective> collectives;
  for (const TunedJob& job : tuning.jobs) {
    if (is_tuned_by_nccl(job.collective)) collectives.insert(job.collective);
  }
  if (!has_lists_by_collective(tuning.version) || collectives.empty()) return variables;
  for (auto& [name, value] : variables) {
    if (!only_steers_choice({{name, value}}) || value.find(':') != std::string::npos) continue;
    std::vector<std::string> parts;
    parts.reserve(collectives.size());
    for (const Collective collective : collectives) parts.push_back(text("{}:{}", nccl_name_of(collective), value));
    value = join(parts, ";");
  }
  return variables;
}

std::string gain_in_words(const Tuning& tuning, const TunedGain& gain) {
  const TunedJob& job = tuning.jobs[gain.job];
  const SettingEffect& best = tuning.best_effect(gain);
  std::vector<std::uint64_t> sizes;
  for (std::size_t row = gain.first; row <= gain.last; ++row) sizes.push_back(job.rows[row].total_bytes);
  return text("{} {} {}{:.1f}% less time {}", describe(job), gain.measured ? "takes" : "would take",
              sizes.size() > 1 ? "up to " : "", -*(gain.measured ? best.change_percent : best.predicted_percent),
              at_sizes(sizes));
}

void add_gain_findings(Tuning& tuning, std::size_t number, bool measured) {
  const NcclSetting& setting = tuning.settings[number];
  std::vector<std::string> gains;
  for (const TunedGain& gain : tuning.gains) {
    if (gain.setting == number && gain.measured == measured) gains.push_back(gain_in_words(tuning, gain));
  }
  if (gains.empty()) return;
  const char* const basis = measured          ? "Measured"
                            : tuning.measured ? "Only predicted, and not borne out"
                                              : "Only predicted";
  Finding finding{measured ? Code::measured_gain : Code::predicted_gain, Severity::info,
                  text("{}: with {}, {}.", basis, variables_in_words(setting.variables), some_of(gains, "; ", 4))};
  double worst = 0;
  for (const TunedJob& job : tuning.jobs) {
    for (const SettingEffect& effect : job.effects[number])
      worst = std::max(worst, effect.loss ? effect.change_percent.value_or(0) : 0);
  }
  if (worst > 0 && measured == tuning.measured)
    finding.message += text(" Other sizes take up to {:.0f}% longer, so don't set it for a whole job.", worst);
  tuning.findings.push_back(std::move(finding));
}

bool has_gain_for_tuner(const Tuning& tuning) {
  return std::any_of(tuning.jobs.begin(), tuning.jobs.end(), [](const TunedJob& job) {
    for (std::size_t row = 0; row < job.rows.size(); ++row) {
      if (tuned_choice_at(job, row)) return true;
    }
    return false;
  });
}

void add_tuner_file(Tuning& tuning) {
  if (!has_gain_for_tuner(tuning)) return;
  Finding note{
      Code::tuner_file_limits, Severity::warning,
      "There is no tuner's file. It must repeat NCCL's own choice for every other call, and that takes a machine",
      "Give --machine, with --set if need be."};
  try {
    if (tuning.machine) tuning.tuner_file = tuner_file_of(tuning);
  } catch (const InputError& error) {
    note.message += text(": {}", error.what());
  }
  note.message += ".";
  if (!tuning.tuner_file.empty()) {
    if (tuning.version == 0 || tuning.version >= first_version_with_tuner_example) return;
    note.message = "The example plugin that reads the tuner's file came with NCCL 2.27.5, and this NCCL is older.";
    note.next_step = "Upgrade NCCL, and tune again.";
  }
  tuning.findings.push_back(std::move(note));
}

}  // namespace

bool Tuning::corrupts(NcclChoice choice) const {
  return std::any_of(corrupting.begin(), corrupting.end(), [&](NcclChoice one) {
    return one.algorithm == choice.algorithm && one.protocol == choice.protocol;
  });
}

void conclude(Tuning& tuning, double least_percent) {
  add_gain_ranges(tuning, tuning.measured,
                  [](const SettingEffect& one) { return one.gain ? one.change_percent : std::nullopt; });
  const bool any = !tuning.gains.empty();
  if (tuning.measured) {
    add_gain_ranges(tuning, false, [&](const SettingEffect& one) {
      return !one.gain && one.predicted_percent.value_or(0) < -least_percent ? one.predicted_percent : std::nullopt;
    });
  }
  for (const bool measured : {true, false}) {
    for (std::size_t number = 0; number < tuning.settings.size(); ++number) add_gain_findings(tuning, number, measured);
  }
  tuning.kept = best_without_loss(tuning);
  if (tuning.kept) tuning.environment = limited_to_tuned_collectives(tuning, tuning.settings[*tuning.kept].variables);
  add_tuner_file(tuning);
  if (tuning.measured && !any && verdict_given_proof(tuning.findings) == Verdict::pass) {
    tuning.findings.push_back(
        {Code::no_gain, Severity::info,
         text("No setting is faster by more than {:g}% and by more than the noise.", least_percent)});
  }
  sort_findings(tuning.findings);
  if (tuning.measured) tuning.verdict = verdict_of(tuning.findings);
}

std::string_view verdict_name(const Tuning& tuning) {
  if (tuning.verdict != Verdict::pass) return name_of(tuning.verdict);
  return find_code(tuning.findings, Code::measured_gain) != nullptr ? "faster" : "same";
}

std::string describe(const TunedJob& job) {
  return describe(Run{.collective = job.collective, .ranks = job.ranks, .nodes = job.nodes});
}

std::string variables_in_words(const Environment& variables) {
  std::vector<std::string> words;
  for (const auto& [name, value] : variables) words.push_back(text("{}={}", name, shell_word(value)));
  return join(words, " ");
}

std::string environment_file_of(const Tuning& tuning) {
  const char* const basis = tuning.measured ? "measured" : "only predicted";
  if (!tuning.kept)
    return text("# Written by ringside tune. No setting suits all sizes, so this sets nothing ({}).\n", basis);
  std::string lines = text("# Written by ringside tune. The gain is {}, for:\n", basis);
  for (const TunedJob& job : tuning.jobs) {
    lines +=
        text("#   {}, from {} to {}\n", describe(job), format_bytes(static_cast<double>(job.rows.front().total_bytes)),
             format_bytes(static_cast<double>(job.rows.back().total_bytes)));
  }
  lines +=
      "# They hold for a job's other sizes and groups too, so try it with them. A group that lacks a forced\n# "
      "algorithm fails.\n";
  for (const auto& variable : tuning.environment) lines += text("export {}\n", variables_in_words({variable}));
  return lines;
}

}  // namespace ringside
