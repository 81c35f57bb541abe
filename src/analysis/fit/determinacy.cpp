#include "analysis/fit/determinacy.h"

#include <algorithm>
#include <cmath>
#include <map>

#include "core/code.h"
#include "core/text.h"
#include "core/units.h"
#include "hardware/read_shape.h"

namespace ringside {
namespace {

using ConstantStatus = FittedConstant::Status;

constexpr double vague_prior = 3;          // a factor of 20
constexpr double determined_within = 0.4;  // one standard deviation: a factor of 1.5
constexpr double min_effect = 1e-4;        // of a constant on any time, in percent for each percent
constexpr double strong_correlation = 0.6;
constexpr int repeats_of_a_trial = 4;  // a real sweep has more sizes than the few simulated
constexpr int max_trial_ranks = 32;

/// Small runs that differ from those measured in their scale, collective, algorithm or protocol.
FitCases trial_measurements(const MachineSpec& spec, const FitCases& cases) {
  const Shape shape = read_shape(spec);
  const bool gpu = Section(spec, "nccl").exists();
  const int full = shape.ranks_per_node;
  const int some = std::min(full, max_trial_ranks);
  FitCases trials;
  const auto add = [&](Collective collective, int nodes, int ranks_per_node, const char* algorithm = "",
                       const char* protocol = "") {
    if (nodes * ranks_per_node < 2) return;
    FitCase trial{.request = {.collective = collective, .algorithm = algorithm, .protocol = protocol, .explain = false},
                  .ranks = nodes * ranks_per_node,
                  .nodes = nodes,
                  .overrides = cases.front().overrides};
    for (const std::uint64_t bytes : {1 << 8, 1 << 14, 1 << 20, 1 << 28}) trial.points.push_back({bytes * 4, 1});
    trials.push_back(std::move(trial));
  };
  for (const Collective collective :
       {Collective::allreduce, Collective::allgather, Collective::sendrecv, Collective::alltoall}) {
    add(collective, 1, some);
    add(collective, 2, 1);
    if (some > 1 && (gpu || collective == Collective::sendrecv)) add(collective, 2, some);
  }
  if (full > some) add(Collective::sendrecv, 1, full);
  add(Collective::allreduce, 1, std::min(full, 2));
  add(Collective::allreduce, max_trial_ranks, 1);
  if (!gpu) return trials;
  for (const int nodes : {1, 4}) {
    for (const char* protocol : {"LL", "LL128", "Simple"}) add(Collective::allreduce, nodes, some, "ring", protocol);
    add(Collective::allreduce, nodes, some, "tree", "Simple");
    add(Collective::allreduce, nodes, some, nodes == 1 ? "nvls" : "nvls-tree");
  }
  return trials;
}

struct SimulatedTrial {
  std::string words;
  Sensitivities columns;  // weighted like those of the data
};

std::vector<SimulatedTrial> simulate_trials(const MachineSpec& spec, const FitCases& cases, const Solution& solution,
                                            const std::vector<FittedConstant>& constants) {
  std::vector<FitParameter> parameters;
  parameters.reserve(constants.size());
  for (const FittedConstant& constant : constants) parameters.push_back(constant.parameter);
  const double weight = std::sqrt(repeats_of_a_trial) / std::min(0.05, typical_residual(solution.residuals));
  std::vector<SimulatedTrial> trials;
  for (const FitCase& trial : trial_measurements(spec, cases)) {
    const FitCases one = {trial};
    FitModel model(spec, parameters, one);
    try {
      model.residuals(solution.unknowns);
      trials.push_back({describe(trial), model.sensitivities(solution.unknowns)});
    } catch (const InputError&) {
      continue;  // this machine can't run it
    }
    for (Numbers& column : trials.back().columns) {
      for (double& entry : column) entry *= weight;
    }
  }
  return trials;
}

/// The trial that narrows a constant most or, if none is enough, the two that do.
void suggest_measurements(const std::vector<SimulatedTrial>& trials, const Sensitivities& weighted,
                          std::vector<FittedConstant>& constants) {
  Numbers best;
  best.reserve(constants.size());
  for (const FittedConstant& constant : constants) best.push_back(constant.determined() ? 0 : determined_within);
  const auto consider = [&](std::initializer_list<std::size_t> chosen) {
    Sensitivities together = weighted;
    std::vector<std::string> words;
    for (const std::size_t trial : chosen) {
      words.push_back(trials[trial].words);
      for (std::size_t index = 0; index < together.size(); ++index) {
        const Numbers& more = trials[trial].columns[index];
        together[index].insert(together[index].end(), more.begin(), more.end());
      }
    }
    const std::vector<Numbers> covariance = covariance_of(together, vague_prior);
    for (std::size_t index = 0; index < constants.size(); ++index) {
      const double deviation = std::sqrt(covariance[index][index]);
      if (deviation >= best[index]) continue;
      best[index] = deviation / 2;  // the simpler trials come first, and give way only to a clearly better one
      constants[index].measurement = join(words, "; and ");
    }
  };
  for (std::size_t trial = 0; trial < trials.size(); ++trial) consider({trial});
  for (double& deviation : best) deviation = deviation == determined_within ? deviation : 0;
  for (std::size_t second = 0; second < trials.size(); ++second) {
    for (std::size_t first = 0; first < second; ++first) consider({first, second});
  }
}

bool is_at_bound(const FittedConstant& constant) {
  return constant.value < constant.parameter.min * 1.001 || constant.value > constant.parameter.max / 1.001;
}

}  // namespace

void judge_constants(const MachineSpec& spec, const FitCases& cases, const Solution& solution,
                     std::vector<FittedConstant>& constants) {
  const double scatter = typical_residual(solution.residuals);
  Sensitivities weighted = solution.sensitivities;
  for (Numbers& column : weighted) {
    for (std::size_t point = 0; point < column.size(); ++point) {
      column[point] *= std::sqrt(robust_weight(solution.residuals[point], scatter)) / scatter;
    }
  }
  const std::vector<Numbers> covariance = covariance_of(weighted, vague_prior);
  for (std::size_t index = 0; index < constants.size(); ++index) {
    FittedConstant& constant = constants[index];
    if (constant.parameter.stepped()) continue;
    const Numbers& column = solution.sensitivities[index];
    const double deviation = std::sqrt(covariance[index][index]);
    if (std::all_of(column.begin(), column.end(), [](double entry) { return std::abs(entry) < min_effect; })) {
      constant.status = ConstantStatus::no_effect;
    } else if (deviation > determined_within) {
      constant.status = ConstantStatus::confounded;
      for (std::size_t other = 0; other < constants.size(); ++other) {
        const double correlation = covariance[index][other] / (deviation * std::sqrt(covariance[other][other]));
        if (other != index && std::abs(correlation) > strong_correlation) {
          constant.confounded_with.push_back(constants[other].parameter.key());
        }
      }
    } else {
      constant.status = is_at_bound(constant) ? ConstantStatus::at_bound : ConstantStatus::fitted;
      constant.uncertainty = deviation;
    }
  }
  if (std::all_of(constants.begin(), constants.end(), [](const auto& one) { return one.determined(); })) return;
  suggest_measurements(simulate_trials(spec, cases, solution, constants), weighted, constants);
}

std::vector<Finding> constant_findings(const std::vector<FittedConstant>& constants) {
  std::map<std::string, std::vector<std::string>> keys_by_measurement;
  std::vector<Finding> findings;
  for (const FittedConstant& constant : constants) {
    if (constant.status == ConstantStatus::at_bound ||
        (constant.status == ConstantStatus::confounded && is_at_bound(constant) &&
         constant.value != constant.parameter.start)) {
      const FitParameter& parameter = constant.parameter;
      findings.push_back(
          {Code::at_bound, Severity::info,
           text("{} stopped at {}, an end of its range.", parameter.key(),
                value_text(parameter.kind, constant.value, 4)),
           text("Check that the machine describes this hardware, or widen the range with --free {}=LEAST:MOST.",
                parameter.key())});
    }
    // Healthy sites differ by under a quarter.
    constexpr double least_healthy_share = 0.7;
    const std::string& key = constant.parameter.key();
    if ((key == "nccl.network_efficiency" || key == "nccl.nvlink_efficiency") && constant.determined() &&
        constant.value < least_healthy_share * constant.parameter.start) {
      findings.push_back(
          {Code::machine_differs, Severity::warning,
           text("{} fell from {:.2f} to {:.2f}, which is more than healthy machines differ. 'check' would pass "
                "runs as slow as these on the fitted machine.",
                key, constant.parameter.start, constant.value),
           "Run 'ringside check' on these logs with the unfitted machine. If they are healthy, correct "
           "its NICs or links with --set."});
    }
    if (!constant.determined()) keys_by_measurement[constant.measurement].push_back(constant.parameter.key());
  }
  for (const auto& [measurement, keys] : keys_by_measurement) {
    findings.push_back(
        {Code::undetermined, Severity::warning,
         text("{} {} undetermined by these measurements.", join(keys, ", "), keys.size() == 1 ? "is" : "are"),
         measurement.empty() ? "No small run would help. Measure at the scale that you want to predict, or "
                               "give a known value with --set and --hold."
                             : text("Measure, from small sizes to large, {}.", measurement)});
  }
  return findings;
}

}  // namespace ringside
