// Without NVLS (reduction in the NVSwitch), allreduce on eight GPUs reaches about three quarters of its speed.

#include "analysis/causes/cause.h"

namespace ringside {
namespace {

std::string nvls_advice(const FactList& signs) {
  if (!signs.empty() && signs.front()->topic == Topic::environment) return "Remove NCCL_NVLS_ENABLE=0.";
  return "Rerun with NCCL_NVLS_ENABLE=1 and then 0. If that changes nothing, check the fabric manager, and that NCCL "
         "is 2.17 or later.";
}

void detect_no_nvls(const Subject& subject, Findings& findings) {
  const Simulated* simulated = subject.simulated();
  if (simulated == nullptr || !simulated->predicted.rows.back().algorithm.starts_with("nvls") ||
      subject.at_full_speed())
    return;
  // Up to four GPUs NVLS gains nothing, and beyond two nodes the network sets the rate.
  if (simulated->shape.ranks_per_node <= 4 || (simulated->shape.nodes > 2 && ports_of(*simulated).count > 0)) return;
  const std::string loss =
      "Without this reduction in the NVSwitch, allreduce reaches about three quarters of its speed.";
  if (const FactList& signs = subject.evidence.no_nvls; !signs.empty()) {
    const bool set = signs.front()->topic == Topic::environment;
    findings.push_back({Code::nvls_off, Severity::warning,
                        text("NVLS is off{}. {}", set ? " by NCCL_NVLS_ENABLE=0" : on_hosts(signs), loss),
                        nvls_advice(signs), places_of(signs), hosts_of(signs)});
    return;
  }
  const bool log_is_silent = subject.curve.back().algorithm.empty() && subject.evidence.channels.fact == nullptr &&
                             facts_about(subject.run.facts, Topic::nvls).empty();
  if (!log_is_silent || simulated->shape.nodes > 1 || !(subject.share() > 0.7 && subject.share() < 0.82)) return;
  findings.push_back({Code::nvls_off,
                      Severity::warning,
                      "NVLS is probably off: this is the speed of a ring. " + loss,
                      nvls_advice({}),
                      {subject.plateau_place()}});
}

void compare_nvls(const Sides& sides, Findings& findings) {
  const FactList had = joined(facts_about(sides.base.run.facts, Topic::nvls),
                              facts_about(sides.base.run.facts, Topic::channels, "nvls"));
  const FactList& signs = sides.changed.no_nvls;
  if (signs.empty() || had.empty() || !sides.base.no_nvls.empty()) return;
  findings.push_back({Code::nvls_off, Severity::warning, "NVLS (reduction in the NVSwitch) is no longer used.",
                      nvls_advice(signs), places_of(joined(signs, {had.front()})), hosts_of(signs)});
}

FaultClue no_nvls_clue(const FaultScene& scene) { return {.evidence = scene.places_of_new(scene.evidence.no_nvls)}; }

std::vector<FaultTrial> without_nvls(const FaultScene& scene) {
  if (!scene.machine.nccl || scene.machine.shape.levels.front().first_reducer == 0 ||
      !scene.job.request.algorithm.empty())
    return {};
  return {trial_with(scene, "NVLS switched off", {{"nccl.nvls", "false"}})};
}

constexpr CandidateFault nvls_faults[] = {
    {"other-algorithm", without_nvls, nullptr, 0, no_nvls_clue, "run with NCCL_NVLS_ENABLE=1 and then 0"},
};

}  // namespace

extern const Cause nvls_cause = {detect_no_nvls, compare_nvls, nvls_faults};

}  // namespace ringside
