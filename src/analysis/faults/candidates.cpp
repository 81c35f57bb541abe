#include "analysis/faults/candidates.h"

#include <algorithm>
#include <array>

#include "analysis/faults/clues.h"
#include "analysis/faults/effort.h"
#include "core/text.h"
#include "core/units.h"
#include "machine/keys.h"

namespace ringside {
namespace {

using MaybeTrial = std::optional<FaultTrial>;

// Estimates of what the slower ways cost; the search then sets their bandwidth.
constexpr double socket_latency_seconds = 10e-6;  // the kernel's TCP stack, at each end
constexpr double host_memory_latency_seconds = 1e-6;
constexpr double host_memory_bytes_per_second = 32e9;  // PCIe 4 x16
constexpr int host_memory_channels = 2;                // NCCL's least, which one route over PCIe gets

// NVLinks fail one at a time, and so it is rare for every GPU to have lost five of each six.
constexpr double most_usual_inner_factor = 6;

FaultTrial trial_with(const FaultScene& scene, std::string words, const std::vector<Override>& changes) {
  FaultTrial trial{std::move(words), scene.job};
  trial.job.overrides.insert(trial.job.overrides.end(), changes.begin(), changes.end());
  return trial;
}

Override level_value(const Level& level, std::string_view key, std::string value) {
  return {text("levels.{}.{}", level.name, key), std::move(value)};
}

Override level_rate(const Level& level, double bytes_per_second) {
  return level_value(level, "bandwidth", value_text(ValueKind::bandwidth, bytes_per_second / level.efficiency, 6));
}

Override level_delay(const Level& level, double added_seconds) {
  return level_value(level, "latency", value_text(ValueKind::seconds, level.latency_seconds + added_seconds, 6));
}

std::vector<FaultTrial> nics_missing(const FaultScene& scene) {
  const Level* network = scene.network();
  if (network == nullptr || network->nics < 2) return {};
  const int nics = scene.machine.shape.nics_per_node;
  std::vector<FaultTrial> trials{trial_with(scene, "a dead NIC in one node", {{"faults.dead_nic", "0:0"}})};
  for (int left = nics - 1; left > 0; left = left > 8 ? left / 2 : left - 1) {
    trials.push_back(trial_with(scene, text("only {} of {} NICs in use in each node", left, nics),
                                {level_value(*network, "nics", std::to_string(left))}));
  }
  return trials;
}

MaybeTrial slow_network(const FaultScene& scene, double factor) {
  const Level* network = scene.network();
  if (network == nullptr) return {};
  const bool staged = find_value(scene.run.facts, Topic::gpudirect, "off") != nullptr;
  return trial_with(scene,
                    text("{} at {:.0f}% of its rate",
                         staged ? "the network, without GPUDirect RDMA," : "every network link", 100 / factor),
                    {level_rate(*network, network->bytes_per_second / factor)});
}

MaybeTrial over_sockets(const FaultScene& scene, double factor) {
  const Level* network = scene.network();
  if (network == nullptr || network->nics == 0) return {};
  const double rate = network->bytes_per_second / factor;
  FaultTrial trial = trial_with(
      scene, text("TCP sockets at {} in place of RDMA", format_bandwidth(rate)),
      {level_value(*network, "nics", "1"), level_rate(*network, rate), level_delay(*network, socket_latency_seconds)});
  if (scene.machine.nccl) trial.job.overrides.push_back({"nccl.ll128", "false"});
  return trial;
}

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
  constexpr std::array tiered{LevelKind::fat_tree, LevelKind::rail, LevelKind::dragonfly};
  if (network == nullptr || std::find(tiered.begin(), tiered.end(), network->kind) == tiered.end()) return {};
  const double ratio = factor * Section(scene.spec, "levels." + network->name).value("oversubscription").value_or(1);
  return trial_with(scene, text("a fabric oversubscribed {:.1f} to 1", ratio),
                    {level_value(*network, "oversubscription", text("{}", ratio))});
}

MaybeTrial slow_inner_links(const FaultScene& scene, double factor) {
  const Level* inner = scene.inner_level();
  if (inner == nullptr) return {};
  FaultTrial trial = trial_with(scene, text("the links inside a node at {:.0f}% of their rate", 100 / factor),
                                {level_rate(*inner, inner->bytes_per_second / factor)});
  trial.far_fetched = factor > most_usual_inner_factor;
  return trial;
}

MaybeTrial through_host_memory(const FaultScene& scene, double factor) {
  const Level* inner = scene.inner_level();
  if (inner == nullptr || !scene.machine.nccl) return {};
  const double rate = std::min(host_memory_bytes_per_second, inner->bytes_per_second) / factor;
  FaultTrial trial = trial_with(scene, text("no P2P, and copies through host memory at {}", format_bandwidth(rate)),
                                {level_value(*inner, "topology", "switch"),
                                 level_value(*inner, "reduction", "false"),
                                 level_rate(*inner, rate),
                                 level_delay(*inner, host_memory_latency_seconds),
                                 {"nccl.ll128", "false"},
                                 {"nccl.pxn", "false"}});
  trial.job.request.channels = host_memory_channels;
  return trial;
}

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

std::vector<FaultTrial> fewer_channels(const FaultScene& scene) {
  std::vector<FaultTrial> trials;
  int usual = 0;
  for (const Row& row : scene.healthy) usual = std::max(usual, row.channels);
  const int logged = logged_channels(scene.run);
  for (int channels = 1; channels < usual; ++channels) {
    if (channels > 4 && channels % 4 != 0 && channels != 6 && channels != logged) continue;
    trials.push_back(trial_with(scene, "only " + counted(channels, "channel"), {}));
    trials.back().job.request.channels = channels;
  }
  return trials;
}

std::vector<FaultTrial> other_algorithm(const FaultScene& scene) {
  if (!scene.job.request.algorithm.empty()) return {};
  std::vector<FaultTrial> trials;
  for (const std::string& algorithm : affordable_algorithms(scene.machine, scene.job)) {
    trials.push_back(trial_with(scene, text("the {} algorithm at every size", algorithm), {}));
    trials.back().job.request.algorithm = algorithm;
  }
  if (scene.machine.nccl && scene.machine.shape.levels.front().first_reducer != 0) {
    trials.push_back(trial_with(scene, "NVLS switched off", {{"nccl.nvls", "false"}}));
  }
  return trials;
}

std::vector<FaultTrial> other_protocol(const FaultScene& scene) {
  if (!scene.machine.nccl || !scene.job.request.protocol.empty()) return {};
  std::vector<FaultTrial> trials;
  for (const Protocol protocol : all_protocols) {
    trials.push_back(trial_with(scene, text("the {} protocol at every size", name_of(protocol)), {}));
    trials.back().job.request.protocol = name_of(protocol);
  }
  return trials;
}

constexpr auto fault_table = std::to_array<CandidateFault>({
    {"nics-missing", nics_missing, nullptr, 0, missing_nics_clue,
     "watch each NIC's byte counters during a run, and look for one that stays idle"},
    {"slow-network", nullptr, slow_network, 32, slow_network_clue,
     "run two nodes with one rank each, and check their link rates (ibstat, ethtool) and GPUDirect RDMA"},
    {"sockets", nullptr, over_sockets, 64, sockets_clue,
     "have the library name its transport (NCCL_DEBUG=INFO, UCX_LOG_LEVEL=info, FI_LOG_LEVEL=info)"},
    {"slow-node", nullptr, slow_node, 16, nullptr, "run the nodes in pairs, and look for one that is slow with all"},
    {"slow-gpu", nullptr, slow_gpu, 32, nullptr, "run the node's GPUs in pairs, and read their clocks"},
    {"oversubscribed", nullptr, oversubscribed, 32, nullptr, "run only nodes that share one leaf switch"},
    {"slow-inner-links", nullptr, slow_inner_links, 32, nullptr,
     "run one node alone, and read its links' state (nvidia-smi nvlink -s)"},
    {"no-p2p", nullptr, through_host_memory, 32, no_p2p_clue,
     "run one node with NCCL_DEBUG=INFO, and see whether its channels go via P2P or SHM"},
    {"fewer-channels", fewer_channels, nullptr, 0, fewer_channels_clue,
     "run with NCCL_MIN_NCHANNELS=32 and without NCCL_MAX_NCHANNELS"},
    {"other-algorithm", other_algorithm, nullptr, 0, other_algorithm_clue,
     "force each algorithm in turn (NCCL_ALGO, or your MPI's setting), and see which gives this curve"},
    {"other-protocol", other_protocol, nullptr, 0, other_protocol_clue,
     "set NCCL_PROTO to LL, LL128 and Simple in turn, and see which gives this curve"},
    {"added-latency", nullptr, added_latency, 256, nullptr, "time the smallest message between two ranks"},
    {"slow-calls", nullptr, slow_calls, 256, nullptr, "bind each rank to an idle core of its own"},
});

}  // namespace

const Level* FaultScene::network() const {
  const std::vector<Level>& levels = machine.shape.levels;
  if (machine.shape.nodes < 2) return nullptr;
  const auto found = std::find_if(levels.begin(), levels.end(), [](const Level& level) { return level.nics > 0; });
  return found != levels.end() ? &*found : &levels.back();
}

const Level* FaultScene::inner_level() const {
  const Shape& shape = machine.shape;
  const Level& first = shape.levels.front();
  const bool used = shape.ranks_per_node > 1 || first.hosts_per_unit() > shape.hosts_per_node;
  return shape.hosts_per_node > 1 && first.nics == 0 && used ? &first : nullptr;
}

std::span<const CandidateFault> candidate_faults() { return fault_table; }

}  // namespace ringside
