// Builds one training step as a workload, with a rank for each pipeline stage. A stage goes through the turns of its
// schedule on its main stream. A turn is one microbatch's forward or backward pass through one chunk of layers: the
// computing, the calls that overlap it on other streams, the calls that follow it, and a send to the next stage.
//
// Where data-parallel calls overlap a turn, it is laid out block by block. A block waits for the gathering of its
// weights, and the reduction of its gradients waits for the block:
//
//   DDP                 Reduces during the last microbatch's backward.
//   ZeRO-1              Likewise, and gathers the new weights during the first forward, which is where a step begins.
//   ZeRO-2              Gathers in every forward, one block ahead, and reduces in every backward.
//   ZeRO-3              Gathers in backward too. With a pipeline, these two communicate as ZeRO-1 does.

#include "analysis/step/step_graph.h"

#include <algorithm>
#include <utility>

namespace ringside {
namespace {

class StepGraphBuilder {
 public:
  StepGraphBuilder(const PlacedLayout& placed, const PipelineTimes& times, int microbatches)
      : placed_(placed),
        layout_(placed.layout),
        times_(times),
        microbatches_(microbatches),
        overlaps_(placed.training.software.overlap),
        sends_(std::size_t{2} * layout_.pp * layout_.vp * microbatches) {}

  StepGraph build() {
    for (stage_ = 0; stage_ < layout_.pp; ++stage_) add_stage();
    for (const auto& [operation, send] : receives_) graph_.workload.operations[operation].after.push_back(sends_[send]);

    stage_ = 0;
    if (times_.tied_embedding.seconds() > 0)
      ends_.push_back(add_flow(reduce_stream, times_.tied_embedding, Parallelism::data, ends_));
    graph_.barrier = add_flow(reduce_stream, times_.gradient_norm, Parallelism::data, ends_);
    for (; stage_ < layout_.pp; ++stage_)
      add({.kind = Operation::Kind::compute,
           .after = {graph_.barrier},
           .seconds = placed_.optimiser_seconds_of(stage_)},
          {});
    return std::move(graph_);
  }

 private:
  // After the main stream come those of the calls within a block.
  static constexpr int gather_stream = 1 + block_parallelisms;
  static constexpr int reduce_stream = gather_stream + 1;
  static constexpr int send_streams = gather_stream + 2;  // forward, backward

  std::size_t add(Operation operation, StepGraph::Label label) {
    const std::size_t at = graph_.workload.operations.size();
    operation.rank = stage_;
    if (operation.stream == StepGraph::main_stream) {
      operation.after.insert(operation.after.end(), awaited_.begin(), awaited_.end());
      awaited_.clear();
      last_on_main_ = {at};
    }
    label.turn = turn_;
    graph_.workload.operations.push_back(std::move(operation));
    graph_.labels.push_back(label);
    return at;
  }

  /// Flows are shared by the load's address, so it must stay valid until the stage is done.
  std::size_t add_flow(int stream, const Load& load, Parallelism parallelism, std::vector<std::size_t> after = {}) {
    std::vector<FluidForm>& flows = graph_.workload.flows;
    const auto [known, is_new] = flows_.try_emplace(&load, static_cast<int>(flows.size()));
    if (is_new) {
      FluidForm& form =
          flows.emplace_back(FluidForm{load.fill_seconds, load.stream_seconds, load.stream_seconds * step_link_rate});
      for (std::size_t link = 0; link < Load::link_classes; ++link) {
        if (load.busy_seconds[link] <= 0 || load.stream_seconds <= 0) continue;
        form.hops.push_back({static_cast<LinkId>(stage_ * Load::link_classes + link),
                             std::min(1.0, load.busy_seconds[link] / load.stream_seconds)});
      }
    }
    return add({.kind = Operation::Kind::flow, .stream = stream, .after = std::move(after), .flow = known->second},
               {.parallelism = parallelism, .limit = load.limit});
  }

  const StageTimes& stage_times() const { return *times_.stages[stage_]; }
  const std::vector<BlockKind>& blocks_in(int chunk) const {
    return placed_.blocks.chunks[chunk * layout_.pp + stage_];
  }

  void add_stage() {
    std::vector<TimedBlock> chunks(layout_.vp);
    gathers_.assign(layout_.vp, {});
    for (int chunk = 0; chunk < layout_.vp; ++chunk) {
      for (const BlockKind kind : blocks_in(chunk)) {
        const TimedBlock& block = stage_times()[kind];
        chunks[chunk].forward.add(block.forward);
        chunks[chunk].backward.add(block.backward);
      }
    }
    add_first_gathers();
    for (const PipelineTurn& turn : pipeline_turns({layout_.pp, layout_.vp, microbatches_}, stage_)) {
      turn_ = turn;
      add_turn(turn, turn.backward ? chunks[turn.chunk].backward : chunks[turn.chunk].forward);
    }
    turn_.reset();
    graph_.last_backwards.push_back(add({}, {}));
    ends_.push_back(graph_.last_backwards.back());
    for (const Load* load : std::exchange(late_reductions_, {}))
      ends_.push_back(add_flow(reduce_stream, *load, Parallelism::data, last_on_main_));
    last_on_main_.clear();
    flows_.clear();
  }

  void add_first_gathers() {
    if (layout_.shards_each_microbatch()) return;
    for (int chunk = 0; chunk < layout_.vp; ++chunk) {
      for (std::size_t at = 0; at < blocks_in(chunk).size(); ++at) {
        const Load& load = stage_times()[blocks_in(chunk)[at]].gather;
        if (load.seconds() > 0)
          gathers_[chunk][at] = add_flow(overlaps_ ? gather_stream : StepGraph::main_stream, load, Parallelism::data);
      }
    }
  }

  std::size_t send_of(int slice, const PipelineTurn& turn) const {
    return 2 * (static_cast<std::size_t>(slice) * microbatches_ + turn.microbatch) + (turn.backward ? 1 : 0);
  }

  void add_turn(const PipelineTurn& turn, const TimedPass& whole) {
    const int slices = layout_.pp * layout_.vp;
    const int slice = turn.chunk * layout_.pp + stage_;
    const int onward = turn.backward ? -1 : 1;
    const bool receives = slice - onward >= 0 && slice - onward < slices;
    const bool is_edge = turn.microbatch == (turn.backward ? microbatches_ - 1 : 0);
    const auto runs_beside = [](const Load& load) { return load.seconds() > 0; };
    const bool by_block = (is_edge || layout_.shards_each_microbatch()) && !blocks_in(turn.chunk).empty();
    // Calls beside the computing must wait for the receive too, which then needs an operation of its own.
    if (receives) receives_.emplace_back(graph_.workload.operations.size(), send_of(slice - onward, turn));
    if (by_block || std::any_of(whole.beside.begin(), whole.beside.end(), runs_beside)) add({}, {});
    if (by_block) {
      add_blocks(turn, is_edge);
    } else {
      add_pass(whole, 0);
    }
    if (slice + onward < 0 || slice + onward >= slices) return;
    const Load& load =
        turn.backward ? times_.sends_back[(stage_ + layout_.pp - 1) % layout_.pp] : times_.sends_on[stage_];
    const bool is_hidden = overlaps_ && layout_.vp > 1;
    std::vector<std::size_t> after = awaited_;
    after.push_back(last_on_main_.front());
    sends_[send_of(slice, turn)] = add_flow(is_hidden ? send_streams + (turn.backward ? 1 : 0) : StepGraph::main_stream,
                                            load, Parallelism::pipeline, std::move(after));
  }

  /// `data_seconds` of data-parallel calls run beside it.
  void add_pass(const TimedPass& pass, double data_seconds) {
    std::vector<std::size_t> beside;
    for (std::size_t group = 0; group < block_parallelisms; ++group) {
      if (pass.beside[group].seconds() <= 0) continue;
      std::vector<std::size_t> after = awaited_;
      after.insert(after.end(), last_on_main_.begin(), last_on_main_.end());
      beside.push_back(
          add_flow(1 + static_cast<int>(group), pass.beside[group], static_cast<Parallelism>(group), std::move(after)));
    }
    const double seconds = pass.compute_seconds + pass.launch_seconds +
                           placed_.training.constants.interference * std::min(data_seconds, pass.compute_seconds);
    add({.kind = Operation::Kind::compute, .seconds = seconds},
        {.launch_share = seconds > 0 ? pass.launch_seconds / seconds : 0});
    awaited_ = std::move(beside);
    for (std::size_t group = 0; group < block_parallelisms; ++group) {
      if (pass.after[group].seconds() > 0)
        add_flow(StepGraph::main_stream, pass.after[group], static_cast<Parallelism>(group));
    }
  }

  void add_blocks(const PipelineTurn& turn, bool is_edge) {
    const std::vector<BlockKind>& blocks = blocks_in(turn.chunk);
    const bool each_microbatch = layout_.shards_each_microbatch();
    std::vector<std::size_t> prefetch_after = last_on_main_;
    std::vector<std::size_t> reductions;
    for (std::size_t done = 0; done < blocks.size(); ++done) {
      const std::size_t at = turn.backward ? blocks.size() - 1 - done : done;
      const TimedBlock& block = stage_times()[blocks[at]];
      // The block that ends the forward pass keeps its weights for the backward pass.
      const bool gathers =
          block.gather.seconds() > 0 && (!turn.backward || (each_microbatch && layout_.zero == 3 && done > 0));
      if (gathers) {
        awaited_.push_back(each_microbatch ? add_flow(gather_stream, block.gather, Parallelism::data,
                                                      overlaps_ ? prefetch_after : last_on_main_)
                                           : gathers_[turn.chunk].at(at));
      }
      prefetch_after = last_on_main_;
      const double data_seconds = (gathers ? block.gather.seconds() : 0) + (turn.backward ? block.reduce.seconds() : 0);
      add_pass(turn.backward ? block.backward : block.forward, overlaps_ ? data_seconds : 0);
      if (turn.backward) add_reduction(block.reduce, reductions);
      if (turn.backward && is_edge) add_reduction(block.reduce_shards, reductions);
    }
    std::vector<std::size_t>& waiting = is_edge ? ends_ : awaited_;
    if (!reductions.empty()) waiting.push_back(reductions.back());
  }

  void add_reduction(const Load& load, std::vector<std::size_t>& reductions) {
    if (load.seconds() <= 0) return;
    if (overlaps_) {
      reductions.push_back(add_flow(reduce_stream, load, Parallelism::data, last_on_main_));
    } else if (layout_.shards_each_microbatch()) {
      add_flow(StepGraph::main_stream, load, Parallelism::data);
    } else {
      late_reductions_.push_back(&load);
    }
  }

  const PlacedLayout& placed_;
  const Layout& layout_;
  const PipelineTimes& times_;
  int microbatches_;
  bool overlaps_;
  StepGraph graph_;
  std::vector<std::size_t> sends_;                             // by send_of
  std::vector<std::pair<std::size_t, std::size_t>> receives_;  // an operation, and the send_of that it waits for
  std::vector<std::size_t> ends_;                              // what the gradient norm waits for

  // Of the stage that is being added.
  int stage_ = 0;
  std::optional<PipelineTurn> turn_;
  std::vector<std::size_t> last_on_main_;                    // one operation, or none
  std::vector<std::size_t> awaited_;                         // by the next operation on the main stream
  std::vector<std::map<std::size_t, std::size_t>> gathers_;  // by chunk and block
  std::vector<const Load*> late_reductions_;
  std::map<const Load*, int> flows_;
};

}  // namespace

PipelineTimes::PipelineTimes(const PlacedLayout& placed) {
  const Layout& layout = placed.layout;
  StepNetwork& network = placed.network;
  const Machine& machine = network.machine;
  // On a healthy machine, stages are alike if they begin at the same place in a domain and reach as far.
  std::map<std::pair<int, std::size_t>, std::shared_ptr<const StageTimes>> alike;
  for (int stage = 0; stage < layout.pp; ++stage) {
    const StageRanks ranks = placed.ranks_of(stage);
    Route across;
    if (machine.healthy()) {
      machine.topology->route(machine, network.host_of(ranks.per_domain, ranks.first),
                              network.host_of(ranks.per_domain, ranks.first + ranks.count - 1), 0, across);
    }
    auto& times = alike[{machine.healthy() ? ranks.first % ranks.per_domain : stage, across.hops.size()}];
    if (!times) times = std::make_shared<const StageTimes>(placed.times_of(stage, false));
    stages.push_back(times);
    const int next = (stage + 1) % layout.pp;
    if (next == 0 && layout.vp == 1) break;
    sends_on.push_back(placed.send(stage, next, false));
    sends_back.push_back(machine.healthy() ? sends_on.back() : placed.send(next, stage, false));
  }
  const Training& training = placed.training;
  if (training.model.tied && layout.pp > 1) {
    tied_embedding =
        network.sends(placed.ranks_of(0), placed.ranks_of(layout.pp - 1).first,
                      placed.blocks[BlockKind::embedding].parameters * training.software.bytes_per_reduced_gradient());
  }
  gradient_norm =
      network.collective(placed.ranks_of(0), {layout.tp, layout.dp * layout.cp}, Collective::allreduce, 4, false);
}

StepGraph step_graph(const PlacedLayout& placed, const PipelineTimes& times, int microbatches) {
  return StepGraphBuilder(placed, times, microbatches).build();
}

}  // namespace ringside
