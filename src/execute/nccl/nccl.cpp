#include "execute/nccl/nccl.h"

#include <algorithm>

#include "core/text.h"
#include "execute/nccl/collectives.h"
#include "execute/nccl/exchanges.h"
#include "execute/nccl/notes.h"
#include "schedules/nccl/exchange.h"

namespace ringside {
namespace {

constexpr std::array<std::string_view, 4> nccl_algorithm_names{"ring", "tree", "nvls", "nvls-tree"};
constexpr std::array<std::string_view, 2> nccl_exchange_names{"pxn", "direct"};

bool is_pipelined(Collective collective) {
  using enum Collective;
  constexpr std::array pipelined{allreduce, allgather, reduce_scatter, broadcast, reduce};
  return std::find(pipelined.begin(), pipelined.end(), collective) != pipelined.end();
}

/// What NCCL's two kinds of collective have in common.
class NcclBase : public Library {
 public:
  explicit NcclBase(const Question& question)
      : communicator(question.machine, question.groups, question.request.channels), request(question.request) {}

  std::string resolve(const std::string& typed) const override {
    std::vector<std::string> known;
    for (const Offer& offer : offers()) {
      if (without_separators(offer.algorithm) == without_separators(typed)) return offer.algorithm;
      known.push_back(offer.algorithm);
    }
    throw InputError(text("NCCL has no algorithm {} for {}; {}", in_quotes(typed), name_of(request.collective),
                          suggestion(typed, known)));
  }

  Row time(const std::string& algorithm, std::uint64_t total_bytes) const override {
    return row_by(algorithm, total_bytes, request.method == "exact");
  }

  std::vector<std::string> notes(const Prediction& prediction) const override {
    const std::string algorithm =
        request.algorithm.empty() || equal_ignoring_case(request.algorithm, "all") ? "" : resolve(request.algorithm);
    return explain_nccl(communicator, prediction, [&](std::uint64_t bytes) { return row_by(algorithm, bytes, false); });
  }

 protected:
  virtual Row row_by(const std::string& algorithm, std::uint64_t total_bytes, bool exact) const = 0;

  bool moves_nothing(std::uint64_t total_bytes) const { return total_bytes == 0 || communicator.layout().members == 1; }

  /// The host launches one call while the GPUs work on the one before, and the slower of the two sets the time.
  Row row_of(NcclTiming timing, double launch_seconds, std::uint64_t total_bytes, bool exact) const {
    const double launching = launch_seconds * communicator.launches;
    if (launching >= timing.seconds) timing = {launching, {Bottleneck::Kind::launch, "launching on the host"}};
    Row row = make_row(request.collective, communicator.layout().members, total_bytes, timing.seconds);
    row.bottleneck = timing.bottleneck;
    row.method = exact ? "exact" : "folded";
    return row;
  }

  NcclCommunicator communicator;
  const PredictRequest& request;
};

class NcclPipelineLibrary final : public NcclBase {
 public:
  explicit NcclPipelineLibrary(const Question& question)
      : NcclBase(question), collectives_(communicator, request.collective) {
    if (!request.protocol.empty()) protocol_ = parse_protocol(request.protocol);
  }

  std::vector<Offer> offers() const override {
    std::vector<Offer> offers;
    offers.reserve(algorithm_count());
    for (std::size_t at = 0; at < algorithm_count(); ++at) {
      offers.push_back({std::string(nccl_algorithm_names[at]), why_unavailable(static_cast<NcclAlgorithm>(at))});
    }
    return offers;
  }

 private:
  std::size_t algorithm_count() const {
    return request.collective == Collective::allreduce ? nccl_algorithm_names.size() : 1;
  }

  std::string why_unavailable(NcclAlgorithm algorithm) const {
    if (algorithm == NcclAlgorithm::ring || algorithm == NcclAlgorithm::tree) return {};
    if (communicator.machine.shape.levels.front().first_reducer == 0 || communicator.gpus_per_domain == 1) {
      return "it needs an NVLink switch that can reduce, as from Hopper on";
    }
    if (protocol_.value_or(Protocol::simple) != Protocol::simple) return "it works only with the Simple protocol";
    if (const std::optional<EndpointId> gpu = communicator.gpu_without_nvlink()) {
      return text("{} has no NVLink left to reach the switch", communicator.machine.topology->endpoint_name(*gpu));
    }
    for (const NcclLayout& layout : communicator.layouts) {
      const bool alone = layout.node_count() == 1;
      if (alone && algorithm == NcclAlgorithm::nvls_tree)
        return "it joins several NVLink domains; within one, use nvls";
      if (!alone && algorithm == NcclAlgorithm::nvls && !layout.network_adds)
        return "across NVLink domains it needs a fabric that can reduce (SHARP: --set fabric.reduction=true); without "
               "one, use nvls-tree";
      if (layout.gpus_per_node() < 2) return "it needs at least two GPUs per node";
    }
    return {};
  }

  std::vector<NcclChoice> candidates(const std::string& forced) const {
    std::vector<NcclChoice> choices;
    for (std::size_t at = 0; at < algorithm_count(); ++at) {
      const auto algorithm = static_cast<NcclAlgorithm>(at);
      const bool in_switch = algorithm >= NcclAlgorithm::nvls;
      const bool by_default = !in_switch || (communicator.library.nvls && communicator.layout().gpus_per_node() > 2 &&
                                             why_unavailable(algorithm).empty());
      if (forced.empty() ? !by_default : forced != nccl_algorithm_names[at]) continue;
      for (const Protocol protocol : all_protocols) {
        const bool permitted =
            protocol_ ? protocol == *protocol_ : protocol != Protocol::ll128 || communicator.library.ll128;
        if (in_switch ? protocol == Protocol::simple : permitted) choices.push_back({algorithm, protocol});
      }
    }
    return choices;
  }

  Row row_by(const std::string& algorithm, std::uint64_t total_bytes, bool exact) const override {
    const auto bytes = static_cast<double>(total_bytes);
    const std::vector<NcclChoice> choices = candidates(algorithm);
    const bool idle = moves_nothing(total_bytes);
    const NcclChoice choice = idle ? choices.front() : tune(communicator, request.collective, choices, bytes);
    const NcclCut cut = idle ? NcclCut{} : cut_call(communicator, request.collective, choice, bytes);
    const NcclTiming timing = idle ? NcclTiming{} : collectives_.time(choice, cut, exact);
    Row row = row_of(timing, communicator.library.launch_seconds, total_bytes, exact);
    row.algorithm = nccl_algorithm_names[static_cast<std::size_t>(choice.algorithm)];
    row.protocol = name_of(choice.protocol);
    row.channels = cut.channels;
    return row;
  }

  NcclCollectives collectives_;
  std::optional<Protocol> protocol_;
};

class NcclExchangeLibrary final : public NcclBase {
 public:
  explicit NcclExchangeLibrary(const Question& question)
      : NcclBase(question),
        direct_(communicator, request.collective, false),
        pxn_(communicator, request.collective, true) {
    if (request.protocol.empty()) return;
    throw InputError(
        text("NCCL runs {} as sends and receives, whose protocol follows from their size; leave out --protocol",
             name_of(request.collective)));
  }

  std::vector<Offer> offers() const override {
    return {{"pxn", pxn_applies() ? "" : "it needs several nodes, with several GPUs in each"}, {"direct", ""}};
  }

 private:
  bool pxn_applies() const {
    return communicator.layout().node_count() > 1 && communicator.layout().gpus_per_node() > 1;
  }

  Row row_by(const std::string& algorithm, std::uint64_t total_bytes, bool exact) const override {
    const bool pxn = algorithm.empty() ? communicator.library.pxn && pxn_applies() : algorithm == "pxn";
    const std::uint64_t message_bytes = block_bytes(request.collective, communicator.layout().members, total_bytes);
    const NcclTiming timing =
        moves_nothing(total_bytes) ? NcclTiming{} : (pxn ? pxn_ : direct_).time(message_bytes, exact);
    Row row = row_of(timing, communicator.library.p2p_launch_seconds, total_bytes, exact);
    row.algorithm = pxn ? "pxn" : "direct";
    row.protocol = name_of(exchange_protocol(static_cast<double>(message_bytes)));
    row.channels = channels_per_peer(communicator, static_cast<double>(message_bytes));
    return row;
  }

  NcclExchanges direct_;
  NcclExchanges pxn_;
};

}  // namespace

bool is_nccl_algorithm(Collective collective, const std::string& typed) {
  const auto is_meant = [&](std::string_view name) { return without_separators(name) == without_separators(typed); };
  if (is_nccl_exchange(collective))
    return std::any_of(nccl_exchange_names.begin(), nccl_exchange_names.end(), is_meant);
  return is_pipelined(collective) && std::any_of(nccl_algorithm_names.begin(), nccl_algorithm_names.end(), is_meant);
}

std::unique_ptr<Library> nccl_library(const Question& question) {
  const Collective collective = question.request.collective;
  if (is_nccl_exchange(collective)) return std::make_unique<NcclExchangeLibrary>(question);
  if (!is_pipelined(collective)) {
    throw InputError(
        text("{} runs NCCL, which has no {}; expected allreduce, allgather, reduce_scatter, broadcast, reduce, "
             "alltoall, sendrecv, gather or scatter, or an --algorithm of MPI's such as bruck",
             question.machine.name, name_of(collective)));
  }
  return std::make_unique<NcclPipelineLibrary>(question);
}

}  // namespace ringside
