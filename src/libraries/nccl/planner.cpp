// NCCL runs a collective in one of two ways. Allreduce, allgather, reduce_scatter, broadcast and reduce are pipelines:
// the tuner picks an algorithm and a protocol, the data is spread over channels, and each channel streams its share in
// chunks. Alltoall, sendrecv, gather and scatter are exchanges: one group of sends and receives, all posted at once.

#include "libraries/nccl/planner.h"

#include <algorithm>

#include "core/error.h"
#include "core/text.h"
#include "hardware/nccl_lists.h"
#include "libraries/nccl/exchange_costs.h"
#include "libraries/nccl/pipeline_costs.h"
#include "schedules/nccl/exchange.h"

namespace ringside {
namespace {

constexpr std::array<std::string_view, nccl_algorithm_count> nccl_algorithm_names{"ring", "tree", "nvls", "nvls-tree",
                                                                                  "pat"};
constexpr std::array<std::string_view, 2> nccl_exchange_names{"pxn", "direct"};
constexpr std::string_view msccl_name = "msccl";

bool is_pipelined(Collective collective) {
  using enum Collective;
  constexpr std::array pipelined{allreduce, allgather, reduce_scatter, broadcast, reduce};
  return std::find(pipelined.begin(), pipelined.end(), collective) != pipelined.end();
}

std::vector<NcclAlgorithm> algorithms_for(Collective collective) {
  using enum NcclAlgorithm;
  if (collective == Collective::allreduce) return {ring, tree, nvls, nvls_tree};
  if (collective == Collective::allgather || collective == Collective::reduce_scatter) return {ring, nvls, pat};
  return {ring};
}

Pipeline pipeline_of(NcclAlgorithm algorithm, const NcclLayout& layout, Collective collective) {
  if (algorithm == NcclAlgorithm::ring) return nccl_ring(layout, collective);
  if (algorithm == NcclAlgorithm::tree) return nccl_tree(layout);
  if (algorithm == NcclAlgorithm::pat) return nccl_pat(layout, collective);
  if (collective != Collective::allreduce) return nccl_nvls_blocks(layout, collective);
  return nccl_nvls(layout, algorithm == NcclAlgorithm::nvls && layout.node_count() > 1);
}

/// Before 2.22 the host queues work for each channel. Where one process drives eight GPUs, the small calls of four
/// sites grow by 4 to 7% with each further channel, whatever the collective. None of their logs names its release, as
/// those of recent benchmarks do, and so an unknown release counts as an old one on GPUs that are old enough.
double launch_seconds(const NcclLibrary& library, int channels) {
  constexpr double share_per_channel = 0.045;
  const bool by_channel =
      library.generation < GpuGeneration::blackwell && (library.version == 0 || !library.since(2, 22));
  return library.launch_seconds * (1 + (by_channel ? share_per_channel * std::max(0, channels - 1) : 0));
}

bool no_steps(const Call& /*call*/, const Turn& /*turn*/, Step& /*step*/) { return false; }

}  // namespace

std::string_view name_of(NcclAlgorithm algorithm) {
  return nccl_algorithm_names.at(static_cast<std::size_t>(algorithm));
}

bool nccl_has(Collective collective) { return is_pipelined(collective) || is_nccl_exchange(collective); }

bool is_nccl_algorithm(Collective collective, const std::string& typed) {
  const auto is_meant = [&](std::string_view name) { return without_separators(name) == without_separators(typed); };
  if (is_nccl_exchange(collective))
    return std::any_of(nccl_exchange_names.begin(), nccl_exchange_names.end(), is_meant);
  if (collective == Collective::allreduce && is_meant(msccl_name)) return true;
  return is_pipelined(collective) && std::any_of(nccl_algorithm_names.begin(), nccl_algorithm_names.end(), is_meant);
}

NcclPlanner::NcclPlanner(const NcclCommunicator& group, Collective kind, int root_member, const std::string& protocol)
    : communicator(group), collective(kind), root(root_member) {
  if (!nccl_has(collective)) {
    throw InputError(
        text("{} runs NCCL, which has no {}; expected allreduce, allgather, reduce_scatter, broadcast, reduce, "
             "alltoall, sendrecv, gather or scatter, or an --algorithm of MPI's such as bruck",
             communicator.machine.name, name_of(collective)));
  }
  if (!protocol.empty() && is_nccl_exchange(collective)) {
    throw InputError(
        text("NCCL runs {} as sends and receives, whose protocol follows from their size; leave out --protocol",
             name_of(collective)));
  }
  if (!protocol.empty()) protocol_ = parse_protocol(protocol);
  if (is_pipelined(collective)) own_choices_ = candidates("");
}

std::vector<AlgorithmOption> NcclPlanner::algorithms() const {
  if (is_nccl_exchange(collective)) {
    return {{"pxn", can_use_pxn(communicator) ? "" : "it needs several nodes, with several GPUs on NVLink in each"},
            {"direct", ""}};
  }
  std::vector<AlgorithmOption> options;
  for (const NcclAlgorithm algorithm : algorithms_for(collective))
    options.push_back({std::string(name_of(algorithm)), why_unavailable(algorithm)});
  if (collective == Collective::allreduce && communicator.library.msccl)
    options.push_back(
        {std::string(msccl_name), offers_msccl() ? "" : "it needs eight GPUs on one node's xGMI, with a process each"});
  return options;
}

std::string NcclPlanner::resolve(const std::string& typed) const {
  std::vector<std::string> known;
  for (const AlgorithmOption& option : algorithms()) {
    if (without_separators(option.algorithm) == without_separators(typed)) return option.algorithm;
    known.push_back(option.algorithm);
  }
  throw InputError(
      text("NCCL has no algorithm {} for {}; {}", in_quotes(typed), name_of(collective), suggestion(typed, known)));
}

std::string NcclPlanner::why_unavailable(NcclAlgorithm algorithm) const {
  if (algorithm == NcclAlgorithm::ring || algorithm == NcclAlgorithm::tree) return {};
  if (algorithm == NcclAlgorithm::pat) {
    const auto shares_node = [](const NcclLayout& layout) { return layout.node_count() < layout.members; };
    if (std::any_of(communicator.layouts.begin(), communicator.layouts.end(), shares_node))
      return "it needs one GPU per node";
    return protocol_.value_or(Protocol::simple) == Protocol::simple ? "" : "it works only with the Simple protocol";
  }
  if (communicator.machine.shape.levels.front().first_reducer == 0 || communicator.gpus_per_domain == 1) {
    return "it needs an NVLink switch that can reduce, as from Hopper on";
  }
  if (protocol_.value_or(Protocol::simple) != Protocol::simple) return "it works only with the Simple protocol";
  if (communicator.search.ring.inner_type > PathType::nvl) return "it needs peer-to-peer access over NVLink";
  if (const std::optional<EndpointId> gpu = communicator.gpu_without_nvlink()) {
    return text("{} has no NVLink left to reach the switch", communicator.machine.topology->endpoint_name(*gpu));
  }
  for (const NcclLayout& layout : communicator.layouts) {
    const bool alone = layout.node_count() == 1;
    if (!alone && collective != Collective::allreduce) return "for this collective it works within one NVLink domain";
    if (alone && algorithm == NcclAlgorithm::nvls_tree) return "it joins several NVLink domains; within one, use nvls";
    if (!alone && algorithm == NcclAlgorithm::nvls && !layout.network_reduces)
      return "across NVLink domains it needs a fabric that can reduce (SHARP: --set fabric.reduction=true); without "
             "one, use nvls-tree";
    if (layout.gpus_per_node() < 2) return "it needs at least two GPUs per node";
  }
  return {};
}

bool NcclPlanner::is_offered(NcclAlgorithm algorithm) const {
  const NcclLibrary& library = communicator.library;
  if (!why_unavailable(algorithm).empty()) return false;
  if (algorithm == NcclAlgorithm::pat) return library.since(2, 23) && library.pat_enable != 0;
  if (!uses_nvls(algorithm)) return true;
  return communicator.nvls_channels > 0 && (communicator.search.nvls.routes > 1 || !library.since(2, 28)) &&
         (collective == Collective::allreduce || library.since(2, 19));
}

bool NcclPlanner::offers_msccl() const {
  const NcclLayout& layout = communicator.layout();
  return collective == Collective::allreduce && communicator.library.msccl && layout.node_count() == 1 &&
         layout.members == 8 && layout.direct_links && !communicator.search.routes &&
         communicator.library.gpus_per_thread == 1;
}

/// LL128 relies on stores of 128 bytes arriving whole, which only some GPUs and paths guarantee.
bool NcclPlanner::offers_ll128(NcclAlgorithm algorithm) const {
  const NcclLibrary& library = communicator.library;
  const RouteGraph& graph = algorithm == NcclAlgorithm::tree ? communicator.search.tree : communicator.search.ring;
  const int sm = library.sm();
  return !communicator.is_rccl() && sm >= 70 && (sm % 10 == 0 || library.since(2, 27)) &&
         graph.inner_type <= PathType::nvb && graph.network_type <= (sm >= 90 ? PathType::pxn : PathType::pxb);
}

std::vector<NcclChoice> NcclPlanner::candidates(const std::string& forced) const {
  const NcclLibrary& library = communicator.library;
  const bool alone = communicator.layout().node_count() == 1;
  const std::string& proto = alone || !library.proto.empty() ? library.proto : library.network_proto;
  const std::vector<std::string> protocols = choices_left(proto, collective, nccl_protocol_words());
  const std::vector<std::string> algorithms = choices_left(
      alone || !library.algo.empty() ? library.algo : library.network_algo, collective, nccl_algorithm_words());
  std::vector<NcclChoice> choices;
  NcclChoice last_resort;
  for (const NcclAlgorithm algorithm : algorithms_for(collective)) {
    const std::string_view name = name_of(algorithm);
    const bool listed = std::count(algorithms.begin(), algorithms.end(), without_separators(name)) > 0;
    if (forced.empty() ? !listed || !is_offered(algorithm) : forced != name) continue;
    if (!forced.empty()) last_resort.algorithm = algorithm;
    for (const Protocol protocol : all_protocols) {
      const bool named = std::count(protocols.begin(), protocols.end(), name_of(protocol)) > 0;
      const bool safe = protocol != Protocol::ll128 || (library.ll128 && (!proto.empty() || offers_ll128(algorithm)));
      if ((protocol_ ? protocol == *protocol_ : named && safe) &&
          (algorithm <= NcclAlgorithm::tree || protocol == Protocol::simple))
        choices.push_back({algorithm, protocol});
    }
  }
  if (!choices.empty()) return choices;
  // A list that leaves a collective no algorithm falls back on the ring.
  return forced.empty() ? candidates("ring") : std::vector{last_resort};
}

void NcclPlanner::place(NcclAlgorithm algorithm, Placed& placed) const {
  const EndpointId first_switch = communicator.machine.shape.levels.front().first_reducer;
  for (std::size_t group = 0; group < communicator.groups.size(); ++group) {
    const NcclLayout& layout = communicator.layouts[group];
    const std::vector<EndpointId>& hosts = communicator.groups[group];
    const Pipeline& pipeline = placed.pipelines.emplace_back(pipeline_of(algorithm, layout, collective));
    std::vector<EndpointId>& endpoints = placed.endpoints.emplace_back();
    for (const int place : pipeline.places) {
      if (place < layout.members) {
        endpoints.push_back(hosts[place]);
      } else if (const int node = place - layout.members; node < layout.node_count()) {
        endpoints.push_back(first_switch + hosts[layout.nodes[node].members.front()] / communicator.gpus_per_domain);
      } else {
        endpoints.push_back(communicator.network_switch);
      }
    }
  }
}

std::vector<CollectivePlan> NcclPlanner::pipelines(NcclAlgorithm algorithm, const Slicing& slicing, int lanes) const {
  Placed& placed = placed_[static_cast<std::size_t>(algorithm)];
  std::call_once(placed.once, [&] { place(algorithm, placed); });
  const Call call{collective, communicator.layout().members, root};
  std::vector<CollectivePlan> plans(placed.pipelines.size());
  for (std::size_t group = 0; group < plans.size(); ++group) {
    plans[group] = {placed.pipelines[group].schedule(slicing), call, lanes, placed.endpoints[group]};
  }
  return plans;
}

std::vector<CollectivePlan> NcclPlanner::exchanges(std::uint64_t message_bytes) const {
  const Call call{collective, communicator.layout().members, root, message_bytes};
  std::vector<CollectivePlan> plans(communicator.groups.size());
  for (std::size_t group = 0; group < plans.size(); ++group) {
    plans[group] = {nccl_exchange, call, nccl_exchange_lanes(call), communicator.groups[group]};
  }
  return plans;
}

NcclChoice NcclPlanner::choose(const std::string& algorithm, double bytes) const {
  // The sizes at which an MI300X's curve leaves that of the rings.
  constexpr double least_msccl_bytes = 1 << 10;
  constexpr double least_simple_bytes = 512 << 10;
  constexpr double most_msccl_bytes = 16 << 20;
  const NcclLibrary& library = communicator.library;
  const bool own_choice =
      algorithm.empty() && !protocol_ && !communicator.forced_channels && library.algo.empty() && library.proto.empty();
  if (algorithm == msccl_name ||
      (own_choice && offers_msccl() && bytes >= least_msccl_bytes && bytes <= most_msccl_bytes))
    return {NcclAlgorithm::ring, protocol_.value_or(bytes < least_simple_bytes ? Protocol::ll : Protocol::simple),
            true};
  return algorithm.empty() ? tune(communicator, collective, own_choices_, bytes)
                           : tune(communicator, collective, candidates(algorithm), bytes);
}

NcclCall NcclPlanner::plan_pipeline(const std::string& algorithm, double bytes, bool moves_data) const {
  NcclCall call{.choice = choose(algorithm, bytes)};
  if (moves_data) call.chunking = chunk_call(communicator, collective, call.choice, bytes);
  call.plans = moves_data ? pipelines(call.choice.algorithm, call.chunking.slicing, call.chunking.lanes) : exchanges(0);
  const NcclLibrary& library = communicator.library;
  const ProtocolCosts& protocol = library.costs(call.choice.protocol);
  const auto costs = std::make_shared<PipelineCostModel>(communicator, call.choice, call.chunking);
  for (CollectivePlan& plan : call.plans) {
    plan.algorithm = call.choice.all_pairs ? msccl_name : name_of(call.choice.algorithm);
    plan.costs = costs;
    plan.startup_seconds = uses_nvls(call.choice.algorithm)
                               ? library.nvls_overhead_seconds
                               : protocol.overhead_seconds + protocol.ramp_seconds * call.chunking.threads_in_use;
    plan.launch_seconds = communicator.host_seconds(launch_seconds(library, call.chunking.channels), 1);
  }
  return call;
}

NcclCall NcclPlanner::plan_exchange(const std::string& algorithm, std::uint64_t message_bytes) const {
  const NcclLibrary& library = communicator.library;
  const auto bytes = static_cast<double>(message_bytes);
  NcclCall call{
      .plans = exchanges(message_bytes),
      .choice = {.protocol = exchange_protocol(bytes)},
      .chunking = {.channels = channels_per_peer(communicator, bytes, communicator.layout().node_count() > 1)},
      .pxn = algorithm.empty() ? library.pxn && can_use_pxn(communicator) : algorithm == "pxn"};
  const int peers =
      collective == Collective::alltoall || collective == Collective::alltoallv ? communicator.layout().members : 1;
  // The host posts a send and a receive for each peer. From one peer to eight, a B200 node's launch grows by 63%, and
  // an A100 node's by more.
  constexpr double launch_share_per_peer = 0.1;
  const double launch = library.p2p_launch_seconds * (1 + launch_share_per_peer * (peers - 1));
  const auto costs = std::make_shared<ExchangeCostModel>(communicator, call.pxn);
  for (CollectivePlan& plan : call.plans) {
    plan.algorithm = nccl_exchange_names[call.pxn ? 0 : 1];
    plan.costs = costs;
    plan.startup_seconds = library.p2p_overhead_seconds;
    plan.launch_seconds = communicator.host_seconds(launch, 2 * peers);
  }
  return call;
}

NcclCall NcclPlanner::plan(const std::string& algorithm, std::uint64_t total_bytes) const {
  const int members = communicator.layout().members;
  // In a scatter only the root need know the size, so a size of 0 doesn't show that nothing comes.
  const bool moves_data = members > 1 && (total_bytes > 0 || collective == Collective::scatter);
  NcclCall call = is_nccl_exchange(collective) ? plan_exchange(algorithm, block_bytes(collective, members, total_bytes))
                                               : plan_pipeline(algorithm, static_cast<double>(total_bytes), moves_data);
  call.moves_data = moves_data;
  for (CollectivePlan& plan : call.plans) {
    plan.in_order = true;
    if (moves_data) continue;
    plan.schedule = no_steps;
    plan.lanes = 1;
    plan.startup_seconds = 0;
  }
  return call;
}

}  // namespace ringside
