#include <algorithm>

#include "analysis/compare.h"
#include "core/text.h"
#include "core/units.h"
#include "records/case.h"
#include "report/summary.h"
#include "report/tune.h"

namespace ringside {
namespace {

std::string best_gain_in_words(const Tuning& tuning) {
  const TunedGain* best = nullptr;
  for (const TunedGain& gain : tuning.gains) {
    if (gain.measured != tuning.measured) continue;
    if (best == nullptr || tuning.best_effect(gain).change_percent < tuning.best_effect(*best).change_percent)
      best = &gain;
  }
  if (best == nullptr) return "";
  const TunedJob& job = tuning.jobs[best->job];
  return text("{:.1f}% less time for {} at {}, with {}", -*tuning.best_effect(*best).change_percent, describe(job),
              format_bytes(static_cast<double>(job.rows[best->best].total_bytes)), tuning.settings[best->setting].name);
}

std::string tune_headline(const Tuning& tuning) {
  const std::string best = best_gain_in_words(tuning);
  if (!tuning.measured && tuning.settings.empty())
    return text("Planned: nothing. On {}, no setting that is modelled comes close to NCCL's own.", tuning.machine_name);
  if (!tuning.measured) {
    return text("Planned: {} worth measuring on {}. {} Nothing has been measured.",
                counted(std::ssize(tuning.settings), "setting"), tuning.machine_name,
                best.empty() ? "None is predicted to win, but each comes close."
                             : text("The best is predicted to take {}.", best));
  }
  std::string line = "Same: no setting is faster than NCCL's own, beyond the noise.";
  if (tuning.verdict == Verdict::invalid) line = "Invalid: a run without any setting failed, so nothing is kept.";
  if (tuning.verdict == Verdict::unjudged) line = "Unjudged: these runs can't show which settings are faster.";
  if (!best.empty())
    line = text("{}: the best measured gain is {}.", tuning.verdict == Verdict::pass ? "Faster" : "Unjudged in part",
                best);
  std::vector<std::string> rejected;
  for (const NcclSetting& setting : tuning.settings) {
    if (setting.state == NcclSetting::State::rejected) rejected.push_back(setting.name);
  }
  return rejected.empty() ? line : text("{} Failed or gave wrong results: {}.", line, some_of(rejected));
}

Table tuned_settings_table(const Tuning& tuning) {
  Table table{{{"setting"}, {"best", true}, {"worst", true}, {"state"}, {"variables"}}};
  for (std::size_t setting = 0; setting < tuning.settings.size(); ++setting) {
    std::vector<double> changes;
    for (const TunedJob& job : tuning.jobs) {
      for (const SettingEffect& effect : job.effects[setting]) {
        if (effect.change_percent) changes.push_back(*effect.change_percent);
      }
    }
    const auto extreme = [&](double fraction) {
      return changes.empty() ? "" : signed_percent(quantile(changes, fraction));
    };
    table.rows.push_back({tuning.settings[setting].name, extreme(0), extreme(1),
                          tuning.measured ? std::string(setting_state(tuning, setting)) : "to measure",
                          variables_in_words(tuning.settings[setting].variables)});
  }
  return table;
}

/// A forced choice may take many times as long at some sizes, which would flatten the gains.
LineChart tuned_job_chart(const Tuning& tuning, const TunedJob& job) {
  constexpr double highest_percent = 50;
  LineChart chart{text("{}: the {} change of the time, where it is below +{:g}%", describe(job),
                       tuning.measured ? "measured" : "predicted", highest_percent),
                  {"size", Axis::Unit::bytes, true},
                  {"time against NCCL's own choice (%)"},
                  {{"NCCL's own"}}};
  for (const Row& row : job.rows) chart.series[0].points.push_back({static_cast<double>(row.total_bytes), 0});
  for (std::size_t setting = 0; setting < tuning.settings.size(); ++setting) {
    LineChart::Series line{tuning.settings[setting].name};
    for (std::size_t row = 0; row < job.rows.size(); ++row) {
      const SettingEffect& effect = job.effects[setting][row];
      if (effect.change_percent.value_or(highest_percent) >= highest_percent) continue;
      const Interval interval = effect.gain ? effect.interval.value_or(Interval{}) : Interval{};
      line.points.push_back(
          {static_cast<double>(job.rows[row].total_bytes), *effect.change_percent, "", interval.low, interval.high});
    }
    if (!line.points.empty()) chart.series.push_back(std::move(line));
  }
  return chart;
}

/// The sizes at which a setting wins, each with the best one.
Table tuned_sizes_table(const Tuning& tuning, const TunedJob& job) {
  Table table{{{"size", true}, {"NCCL's own", true}, {"its choice"}, {"best setting"}, {"predicted", true}}};
  if (tuning.measured) table.columns.insert(table.columns.end(), {{"measured", true}, {"interval", true}});
  for (std::size_t row = 0; row < job.rows.size(); ++row) {
    const auto gain_of = [&](const std::vector<SettingEffect>& one) {
      return one[row].gain ? *one[row].change_percent : 0;
    };
    const auto best = std::min_element(job.effects.begin(), job.effects.end(),
                                       [&](auto& a, auto& b) { return gain_of(a) < gain_of(b); });
    if (best == job.effects.end() || !(*best)[row].gain) continue;
    const SettingEffect& effect = (*best)[row];
    const Row& own = job.rows[row];
    table.rows.push_back({format_bytes(static_cast<double>(own.total_bytes)), format_seconds(own.seconds),
                          text("{} {}", own.algorithm, own.protocol), tuning.settings[best - job.effects.begin()].name,
                          effect.predicted_percent ? signed_percent(*effect.predicted_percent) : ""});
    if (!effect.interval) continue;
    table.rows.back().insert(table.rows.back().end(), {signed_percent(*effect.change_percent),
                                                       text("{} to {}", signed_percent(effect.interval->low),
                                                            signed_percent(effect.interval->high))});
  }
  return table;
}

void add_plan_advice(const Tuning& tuning, const TuningFiles& files, std::vector<Block>& blocks) {
  blocks.emplace_back(Heading{"Measure them"});
  if (files.plan.empty()) {
    blocks.emplace_back(Paragraph{"--plan FILE writes this plan:"});
    blocks.emplace_back(Verbatim{tuning.plan});
  }
  blocks.emplace_back(
      Verbatim{text("ringside run {}{}\nringside tune RUN_FOLDER --env nccl.env --tuner nccl_tuner.conf",
                    files.plan.empty() ? "FILE" : shell_word(files.plan), files.run_options)});
  blocks.emplace_back(
      Paragraph{"Expect 'run' to call the settings slower, with exit status 1: each is, at some sizes."});
}

void add_use_advice(const Tuning& tuning, const TuningFiles& files, std::vector<Block>& blocks) {
  if (!tuning.kept && tuning.tuner_file.empty()) return;
  blocks.emplace_back(Heading{tuning.measured ? "What to use" : "What to use, if the prediction holds"});
  if (tuning.kept) {
    blocks.emplace_back(
        Paragraph{text("{} is slower at none of these sizes. {}", tuning.settings[*tuning.kept].name,
                       files.environment.empty() ? "--env FILE writes this:" : files.environment + " has this:")});
    blocks.emplace_back(Verbatim{environment_file_of(tuning)});
  }
  if (tuning.tuner_file.empty()) return;
  blocks.emplace_back(
      Paragraph{text("{} each size its best algorithm and protocol, through NCCL's example tuner plugin{}. It fixes "
                     "the choice for every "
                     "other call too, and has not itself been run, so measure your job with it.",
                     files.tuner.empty() ? "--tuner FILE writes a file that gives" : files.tuner + " gives",
                     tuning.kept ? ", in place of those variables" : "")});
  blocks.emplace_back(
      Verbatim{text("export NCCL_TUNER_PLUGIN=/path/to/libnccl-tuner-example.so\nexport NCCL_TUNER_CONFIG_FILE={}",
                    files.tuner.empty() ? "FILE" : shell_word(files.tuner))});
}

}  // namespace

Document tune_document(const Tuning& tuning, const TuningFiles& files) {
  Document document{"Tuning", tune_headline(tuning), {tuning.findings.begin(), tuning.findings.end()}};
  if (tuning.measured) document.summary = summary_of(tuning.verdict, tuning.findings);
  std::vector<Block>& blocks = document.blocks;
  if (tuning.settings.empty()) return document;
  blocks.emplace_back(
      Heading{text("The settings, with the {} change of the time", tuning.measured ? "measured" : "predicted")});
  blocks.emplace_back(tuned_settings_table(tuning));
  for (const TunedJob& job : tuning.jobs) {
    if (Table table = tuned_sizes_table(tuning, job); !table.rows.empty()) {
      blocks.emplace_back(Heading{text("Gains for {}", describe(job))});
      blocks.emplace_back(std::move(table));
    }
    blocks.emplace_back(tuned_job_chart(tuning, job));
  }
  if (!tuning.measured) add_plan_advice(tuning, files, blocks);
  if (tuning.measured || !files.environment.empty() || !files.tuner.empty()) add_use_advice(tuning, files, blocks);
  return document;
}

}  // namespace ringside
