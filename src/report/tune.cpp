#include "report/tune.h"

#include <array>

#include "report/json.h"

namespace ringside {
namespace {

Json variables_json(const Environment& variables) {
  Json object = Json::object();
  for (const auto& [name, value] : variables) object[name] = value;
  return object;
}

Json tuned_job_json(const TunedJob& job) {
  return {{"collective", name_of(job.collective)}, {"ranks", job.ranks}, {"nodes", job.nodes}};
}

Json effect_json(const Tuning& tuning, const TunedJob& job, std::size_t setting, std::size_t row) {
  const SettingEffect& effect = job.effects[setting][row];
  Json object{{"setting", tuning.settings[setting].name}};
  object.update(tuned_job_json(job));
  object.update({{"total_bytes", job.rows[row].total_bytes},
                 {"default_seconds", job.rows[row].seconds},
                 {"measured_percent", tuning.measured ? or_null(effect.change_percent) : Json()},
                 {"low_percent", effect.interval ? Json(effect.interval->low) : Json()},
                 {"high_percent", effect.interval ? Json(effect.interval->high) : Json()},
                 {"predicted_percent", or_null(effect.predicted_percent)},
                 {"verdict", effect.gain   ? "faster"
                             : effect.loss ? "slower"
                                           : "same"}});
  return object;
}

Json effects_json(const Tuning& tuning) {
  Json list = Json::array();
  for (const TunedJob& job : tuning.jobs) {
    for (std::size_t setting = 0; setting < tuning.settings.size(); ++setting) {
      for (std::size_t row = 0; row < job.rows.size(); ++row) {
        if (job.effects[setting][row].change_percent) list.push_back(effect_json(tuning, job, setting, row));
      }
    }
  }
  return list;
}

Json gain_json(const Tuning& tuning, const TunedGain& gain) {
  const TunedJob& job = tuning.jobs[gain.job];
  const SettingEffect& best = tuning.best_effect(gain);
  Json object{{"setting", tuning.settings[gain.setting].name}, {"source", gain.measured ? "measured" : "predicted"}};
  object.update(tuned_job_json(job));
  object.update({{"min_bytes", job.rows[gain.first].total_bytes},
                 {"max_bytes", job.rows[gain.last].total_bytes},
                 {"best_bytes", job.rows[gain.best].total_bytes},
                 {"measured_percent", tuning.measured ? or_null(best.change_percent) : Json()},
                 {"predicted_percent", or_null(best.predicted_percent)}});
  return object;
}

std::string tune_json_text(const Tuning& tuning) {
  Json settings = Json::array();
  for (std::size_t i = 0; i < tuning.settings.size(); ++i) {
    settings.push_back({{"name", tuning.settings[i].name},
                        {"env", variables_json(tuning.settings[i].variables)},
                        {"state", setting_state(tuning, i)}});
  }
  Json gains = Json::array();
  for (const TunedGain& gain : tuning.gains) gains.push_back(gain_json(tuning, gain));
  return json_text({{"verdict", verdict_name(tuning)},
                    {"blamed", blamed_json(blamed_by(tuning.findings, tuning.verdict))},
                    {"findings", findings_json(tuning.findings)},
                    {"source", tuning.measured ? "measured" : "predicted"},
                    {"machine", or_null(tuning.machine_name)},
                    {"settings", std::move(settings)},
                    {"gains", std::move(gains)},
                    {"env", variables_json(tuning.environment)},
                    {"tuner_file", or_null(tuning.tuner_file)},
                    {"plan", or_null(tuning.plan)},
                    {"sizes", effects_json(tuning)}});
}

Table tune_csv(const Tuning& tuning) {
  Table table;
  const Json titles =
      effect_json({.settings = {NcclSetting{}}}, {.rows = {Row{}}, .effects = {std::vector<SettingEffect>(1)}}, 0, 0);
  for (const auto& item : titles.items()) table.columns.push_back({item.key()});
  for (const Json& effect : effects_json(tuning)) {
    std::vector<std::string>& row = table.rows.emplace_back();
    for (const Json& cell : effect) row.push_back(cell_of(cell));
  }
  return table;
}

}  // namespace

std::string_view setting_state(const Tuning& tuning, std::size_t setting) {
  if (tuning.kept == setting) return "kept";
  return std::array{"valid", "rejected", "unfinished", "left-out"}.at(
      static_cast<std::size_t>(tuning.settings[setting].state));
}

Report tune_report(const Tuning& tuning, const TuningFiles& files) {
  return {[&tuning, files] { return tune_document(tuning, files); }, [&tuning] { return tune_json_text(tuning); },
          [&tuning] { return tune_csv(tuning); }};
}

}  // namespace ringside
