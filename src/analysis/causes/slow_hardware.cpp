// Faults that leave no trace in a log: a slow node or GPU, slow links inside a node, and a fabric that blocks.
#include <string>
#include <vector>

#include "analysis/causes/cause.h"
#include "hardware/fabric.h"
#include "hardware/keys.h"

namespace ringside {
namespace {

// NVLinks fail one at a time, and so it is rare for every GPU to have lost five of each six.
constexpr double most_usual_inner_factor = 6;

MaybeTrial slow_node(const FaultScene& scene, double factor) {
  if (scene.network() == nullptr) return {};
  return trial_with(scene, text("one node at {:.0f}% of its speed", 100 / factor),
                    {{"faults.slow_node", text("0={}x", factor)}});
}

MaybeTrial slow_gpu(const FaultScene& scene, double factor) {
  if (scene.inner_level() == nullptr || scene.network() != nullptr) return {};
  return trial_with(scene, text("one {} at {:.0f}% of its speed", scene.machine.nccl ? "GPU" : "rank", 100 / factor),
                    {{"faults.slow_rank", text("0={}x", factor)}});
}

MaybeTrial oversubscribed(const FaultScene& scene, double factor) {
  const Level* network = scene.network();
  if (network == nullptr || !has_trunks(network->kind)) return {};
  const double ratio = factor * Section(scene.spec, "levels." + network->name).value("oversubscription").value_or(1);
  std::vector<Override> changes = {level_value(*network, "oversubscription", text("{}", ratio))};
  // The leaves keep their nodes, where a radix would give them more.
  if (const int nodes = network->fabric->nodes_per_leaf; nodes > 0)
    changes.push_back(level_value(*network, "nodes_per_leaf", std::to_string(nodes)));
  return trial_with(scene, text("a fabric oversubscribed {:.1f} to 1", ratio), changes);
}

MaybeTrial slow_inner_links(const FaultScene& scene, double factor) {
  const Level* inner = scene.inner_level();
  if (inner == nullptr) return {};
  FaultTrial trial = trial_with(scene, text("the links inside a node at {:.0f}% of their rate", 100 / factor),
                                {level_rate(*inner, inner->bytes_per_second / factor)});
  trial.far_fetched = factor > most_usual_inner_factor;
  return trial;
}

constexpr CandidateFault slow_hardware_faults[] = {
    {"slow-node", nullptr, slow_node, 16, nullptr, "run the nodes in pairs, and look for one that is slow with all"},
    {"slow-gpu", nullptr, slow_gpu, 32, nullptr, "run the node's GPUs in pairs, and read their clocks"},
    {"oversubscribed", nullptr, oversubscribed, 32, nullptr, "run only nodes that share one leaf switch"},
    {"slow-inner-links", nullptr, slow_inner_links, 32, nullptr,
     "run one node alone, and read its links' state (nvidia-smi nvlink -s)"},
};

}  // namespace

extern const Cause slow_hardware_cause = {nullptr, nullptr, slow_hardware_faults};

}  // namespace ringside
