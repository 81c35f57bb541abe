#include "report/stages.h"

#include <algorithm>
#include <map>

#include "analysis/statistics.h"
#include "core/text.h"
#include "core/units.h"

namespace ringside {
namespace {

using stages::StageOutcome;

/// "allgather 375", for each collective: the median of the launches that are no retests.
std::string typical_speeds(const PlanResult& result, const Staging::Stage& stage) {
  std::map<Collective, std::vector<double>> peaks;
  for (std::size_t i = 0; i < result.manifest.cases.size(); ++i) {
    const Case& one = result.manifest.cases[i];
    const std::optional<double> peak = result.outcome.cases[i].peak_busbw_gbs;
    if (one.stage == stage.kind && !one.retest && peak && one.ranks() > 1) peaks[one.collective].push_back(*peak);
  }
  std::vector<std::string> words;
  for (const Collective collective : stage.collectives) {
    words.emplace_back(name_of(collective));
    if (peaks.contains(collective)) words.back() += " " + format_number(median(peaks.at(collective)));
  }
  return join(words, ", ");
}

std::string stage_in_words(const StageOutcome& stage) {
  if (stage.state == StageOutcome::State::done) return std::string(name_of(stage.verdict));
  return text("{}: {}", stage.state == StageOutcome::State::not_run ? "not run" : name_of(stage.state), stage.reason);
}

Json numbered_names_json(const std::vector<std::size_t>& numbers, const std::vector<std::string>& names) {
  Json list = Json::array();
  for (const std::size_t number : numbers) list.push_back(names[number]);
  return list;
}

Json speed_or_null(double number) { return number > 0 ? Json(number) : Json(); }

}  // namespace

void add_stage_blocks(const PlanResult& result, std::vector<Block>& blocks) {
  const stages::Outcome& staged = result.outcome.staged;
  if (staged.stages.empty()) return;
  Table table{{{"stage"},
               {"hosts", true},
               {"cases", true},
               {"rounds", true},
               {staged.estimated_seconds ? "collectives" : "median busbw, GB/s"},
               {"verdict"}}};
  int rounds = 0;
  for (std::size_t i = 0; i < staged.stages.size(); ++i) {
    const StageOutcome& stage = staged.stages[i];
    rounds += stage.rounds;
    table.rows.push_back({std::string(name_of(stage.kind)), with_commas(stage.hosts), with_commas(stage.launches),
                          with_commas(stage.rounds),
                          stage.launches > 0 ? typical_speeds(result, result.manifest.staging.stages[i]) : "",
                          stage_in_words(stage)});
  }
  blocks.emplace_back(Heading{"Stages"});
  blocks.emplace_back(std::move(table));
  if (!staged.estimated_seconds) return;
  blocks.emplace_back(Paragraph{
      text("Estimated time: about {} for {}, if all is well and no launch waits in a queue. Each fault adds retests.{}",
           format_duration(*staged.estimated_seconds), counted(rounds, "round"),
           result.brief ? " The first command of each kind follows; --format json has all." : "")});
}

Json stages_json(const PlanResult& result) {
  const stages::Outcome& staged = result.outcome.staged;
  if (staged.stages.empty()) return {};
  const Staging& staging = result.manifest.staging;
  const std::vector<std::string> names = host_names_of(result.manifest.hosts);
  Json object = {{"estimated_seconds", or_null(staged.estimated_seconds)},
                 {"rails", staging.gpus},
                 {"leaves_assumed", staging.leaves_assumed},
                 {"stages", Json::array()},
                 {"hosts", Json::array()},
                 {"faults", Json::array()}};
  for (const StageOutcome& stage : staged.stages) {
    object["stages"].push_back({{"stage", name_of(stage.kind)},
                                {"state", name_of(stage.state)},
                                {"reason", or_null(stage.reason)},
                                {"verdict", stage.launches > 0 ? Json(name_of(stage.verdict)) : Json()},
                                {"hosts", stage.hosts},
                                {"cases", stage.launches},
                                {"rounds", stage.rounds}});
  }
  for (std::size_t host = 0; host < names.size(); ++host) {
    object["hosts"].push_back({{"name", names[host]},
                               {"leaf", staging.leaf_names[staging.leaf_of_host[host]]},
                               {"verdict", name_of(staged.hosts[host])}});
  }
  for (const stages::Fault& fault : staged.faults) {
    object["faults"].push_back({{"kind", name_of(fault.kind)},
                                {"symptom", name_of(fault.symptom)},
                                {"stage", name_of(fault.stage)},
                                {"hosts", numbered_names_json(fault.hosts, names)},
                                {"leaves", numbered_names_json(fault.leaves, staging.leaf_names)},
                                {"rails", fault.rails},
                                {"gpu", or_null(fault.gpu)},
                                {"busbw_gbs", speed_or_null(fault.gbs)},
                                {"usual_busbw_gbs", speed_or_null(fault.standard_gbs)}});
  }
  return object;
}

}  // namespace ringside
