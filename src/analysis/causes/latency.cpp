// Every message or call takes longer, which shows at small sizes and leaves no trace in a log.
#include "analysis/causes/cause.h"
#include "hardware/keys.h"

namespace ringside {
namespace {

/// Each unit of the factor above 1 adds a microsecond.
MaybeTrial added_latency(const FaultScene& scene, double factor) {
  const Level* level = scene.network() != nullptr ? scene.network() : scene.inner_level();
  if (level == nullptr) return {};
  const double added = (factor - 1) * 1e-6;
  return trial_with(scene, text("{} more latency on each link", format_seconds(added)), {level_delay(*level, added)});
}

MaybeTrial slow_calls(const FaultScene& scene, double factor) {
  const auto seconds = [](double value) { return value_text(ValueKind::seconds, value, 6); };
  if (const auto& nccl = scene.machine.nccl) {
    return trial_with(scene, text("a CPU that takes {:.1f} times as long to launch each call", factor),
                      {{"nccl.launch_overhead", seconds(factor * nccl->launch_seconds)},
                       {"nccl.p2p_launch_overhead", seconds(factor * nccl->p2p_launch_seconds)}});
  }
  const double added = (factor - 1) * 1e-6;
  const double usual = Section(scene.spec, "software").value("call_overhead").value_or(0);
  return trial_with(scene, text("{} more in each call", format_seconds(added)),
                    {{"software.call_overhead", seconds(usual + added)}});
}

constexpr CandidateFault latency_faults[] = {
    {"added-latency", nullptr, added_latency, 256, nullptr, "time the smallest message between two ranks"},
    {"slow-calls", nullptr, slow_calls, 256, nullptr, "bind each rank to an idle core of its own"},
};

}  // namespace

extern const Cause latency_cause = {nullptr, nullptr, latency_faults};

}  // namespace ringside
