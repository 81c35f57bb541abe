// Each kernel's time follows from its shape:
//
//   A matrix product   Its arithmetic at a share of the peak, some passes over its operands, and a fixed time, so that
//                      small and narrow products are slower. Backward has two products for each one forward.
//   Fused attention    The unmasked half of its arithmetic, at a share of the peak that falls for short sequences.
//                      Backward is 2.5 times that, as it recomputes the scores.
//   All else           Passes over the layer's activations and parameters at the memory's rate.
//
// Activations are counted as by Korthikanti et al., "Reducing activation recomputation in large transformer models".

#include "workload/step/blocks.h"

#include <algorithm>
#include <cmath>

#include "workload/step/pipeline.h"

namespace ringside {
namespace {

constexpr double activation_bytes = 2;
/// Of its data sheet's bandwidth, what a streaming kernel gets from the memory; recalled.
constexpr double memory_efficiency = 0.85;

double memory_seconds(const Training& training, double bytes) {
  return bytes / (training.gpu.memory_bytes_per_second * memory_efficiency);
}

/// The shares of a layer's forward work that backward does again.
struct Redone {
  double products = 0;
  double attention = 0;
  double elementwise = 0;
  double layer = 0;  // as a whole, with its communication
};

Redone redone_by(Recompute recompute) {
  constexpr std::array<Redone, recompute_names.size()> table{
      {{}, {.attention = 1}, {.products = 0.5, .elementwise = 1}, {0.5, 0.5, 0.5, 0.5}, {1, 1, 1, 1}}};
  return table[static_cast<std::size_t>(recompute)];
}

class BlockModel {
 public:
  BlockModel(const Training& training, const Layout& layout)
      : training_(training),
        model_(training.model),
        software_(training.software),
        constants_(training.constants),
        layout_(layout),
        tp_(layout.tp),
        hidden_(model_.hidden),
        tokens_(tokens_per_microbatch(training, layout)),
        own_tokens_(software_.sequence_parallel ? tokens_ / tp_ : tokens_),
        scale_(constants_.compute_scale * (1 + constants_.jitter * std::log2(training.gpus))),
        redone_(redone_by(layout.recompute)) {}

  BlockCosts embedding() const {
    const double seconds = scale_ * memory_seconds(training_, 2 * activation_bytes * tokens_ * hidden_);
    BlockCosts block{{seconds}, {seconds}, model_.embedding_parameters() / tp_};
    add_tensor_calls(block.forward, 0.5, 0, 0);
    add_tensor_calls(block.backward, 0.5, 0, 0);
    return block;
  }

  BlockCosts output() const {
    constexpr std::array kept_bytes_per_logit{4.0, 6.0, 13.0};  // by LossKernel; counted from the kernels' buffers
    const double logits = tokens_ * model_.vocabulary / tp_;
    const double product = product_seconds(tokens_, hidden_, model_.vocabulary / tp_, false);
    const double loss = memory_seconds(
        training_, constants_.loss_bytes * logits * elementwise_passes() / std::max(constants_.fused_passes, 1.0));
    BlockCosts block{
        .forward = {scale_ * (product + loss / 2)},
        .backward = {scale_ * (2 * product + loss / 2)},
        .parameters = model_.tied && layout_.pp == 1 ? 0 : model_.embedding_parameters() / tp_,
        .kept_bytes = 2 * activation_bytes * own_tokens_ * hidden_,
        .working_bytes = kept_bytes_per_logit[static_cast<std::size_t>(software_.loss)] * logits + gathered_bytes()};
    add_parameter_traffic(block);
    add_tensor_calls(block.forward, 0.5, 0, 0);
    add_tensor_calls(block.backward, 0.5, 0, 0);
    return block;
  }

  BlockCosts layer(bool has_experts) const {
    const double width =
        has_experts ? 1.0 * model_.experts_per_token * model_.expert_ffn + model_.shared_ffn : model_.ffn;
    const double products = projection_seconds() + (has_experts ? expert_seconds() : ffn_seconds(tokens_, width / tp_));
    const double attention = attention_seconds();
    const double routed = has_experts ? tokens_ / tp_ * model_.experts_per_token * hidden_ : 0;
    // Tokens are sorted by their GPU before an alltoall and, where that has several experts, by their expert after it.
    const double sorts = layout_.ep > 1 && layout_.ep < model_.experts ? 2 : 1;
    const double elementwise = memory_seconds(
        training_, elementwise_passes() * layer_bytes(width) + constants_.routing_bytes * sorts * routed);
    // Backward reads each activation and its gradient, and writes another gradient.
    constexpr double elementwise_backward = 1.5;
    const double experts_launch =
        constants_.launch_expert_seconds + constants_.launch_each_expert_seconds * model_.experts / layout_.ep;
    const double launch =
        constants_.compute_scale * (constants_.launch_seconds + (tp_ > 1 ? constants_.launch_tensor_seconds : 0) +
                                    (has_experts ? experts_launch : 0));
    BlockCosts block{.forward = {scale_ * (products + attention + elementwise), launch},
                     .backward = {scale_ * ((2 + redone_.products) * products +
                                            ((fuses_attention() ? 2.5 : 2) + redone_.attention) * attention +
                                            (elementwise_backward + redone_.elementwise) * elementwise),
                                  (1 + redone_.layer) * launch}};
    add_layer_tensor_calls(block, scale_ * products);
    add_context_calls(block, scale_ * attention);
    if (has_experts) add_expert_calls(block);
    count_parameters(block, has_experts);
    add_parameter_traffic(block);
    count_activations(block, width, routed);
    return block;
  }

 private:
  bool fuses_attention() const { return software_.attention != AttentionKernel::unfused; }
  double elementwise_passes() const { return software_.fused ? constants_.fused_passes : constants_.eager_passes; }
  double local_heads() const { return model_.heads / tp_; }
  double local_kv_heads() const { return std::max(1.0, model_.kv_heads / tp_); }
  double scores() const { return tokens_ * training_.sequence * local_heads(); }

  double matmul_rate() const {
    const std::array shares{constants_.matmul_ampere, constants_.matmul_hopper, constants_.matmul_blackwell,
                            constants_.matmul_cdna};
    return training_.gpu.flops_per_second * shares[static_cast<std::size_t>(training_.gpu.generation)];
  }

  /// `count` products of rows x inner by inner x columns, one for each expert.
  double product_seconds(double rows, double inner, double columns, bool quantised, double count = 1) const {
    double rate = matmul_rate() * (count > 1 ? constants_.matmul_experts : 1);
    double bytes = constants_.operand_passes * ((quantised ? 1 : 2) * inner * (rows + columns) + 2 * rows * columns);
    if (quantised) {
      rate *= software_.precision == Precision::fp4 ? training_.gpu.fp4_speedup * constants_.matmul_fp4
                                                    : training_.gpu.fp8_speedup * constants_.matmul_fp8;
      // The input and the output's gradient are each quantised once for the three products.
      bytes += constants_.cast_bytes * rows * (inner + columns) / 3;
    }
    return count * (2 * rows * inner * columns / rate + memory_seconds(training_, bytes) + constants_.kernel_seconds);
  }

  double linear_seconds(double rows, double inner, double columns, double count = 1) const {
    return inner * columns > 0 ? product_seconds(rows, inner, columns, software_.quantises(), count) : 0;
  }

  double ffn_seconds(double rows, double width, double count = 1) const {
    return linear_seconds(rows, hidden_, (model_.gated ? 2 : 1) * width, count) +
           linear_seconds(rows, width, hidden_, count);
  }

  double projection_seconds() const {
    if (!model_.latent) {
      return linear_seconds(tokens_, hidden_, (local_heads() + 2 * local_kv_heads()) * model_.head_size) +
             linear_seconds(tokens_, local_heads() * model_.head_size, hidden_);
    }
    const LatentAttention& latent = *model_.latent;
    return linear_seconds(own_tokens_, hidden_, latent.query_rank + latent.kv_rank + latent.rope_size) +
           linear_seconds(tokens_, latent.query_rank > 0 ? latent.query_rank : hidden_,
                          local_heads() * (latent.nope_size + latent.rope_size)) +
           linear_seconds(tokens_, latent.kv_rank, local_heads() * (latent.nope_size + latent.value_size)) +
           linear_seconds(tokens_, local_heads() * latent.value_size, hidden_);
  }

  /// Routing is balanced. With expert parallelism each expert is whole, and without it tensor parallelism splits them.
  double expert_seconds() const {
    const double split = layout_.ep > 1 ? 1 : tp_;
    const double local_experts = 1.0 * model_.experts / layout_.ep;
    const double rows = tokens_ / tp_ * split * model_.experts_per_token / local_experts;
    return ffn_seconds(rows, model_.expert_ffn / split, local_experts) + ffn_seconds(tokens_, model_.shared_ffn / tp_) +
           product_seconds(own_tokens_, hidden_, model_.experts, false);
  }

  double attention_seconds() const {
    const double head_size = model_.attention_head_size();
    if (!fuses_attention())
      return 4 * scores() * head_size / matmul_rate() + memory_seconds(training_, constants_.score_bytes * scores());
    // FlashAttention 2 uses none of the instructions that came with Hopper, and so falls behind alike on Blackwell.
    const double lag = software_.attention == AttentionKernel::best
                           ? 1
                           : constants_.attention_hopper_flash2 / constants_.attention_hopper;
    const double version = software_.attention == AttentionKernel::flash1 ? constants_.attention_flash1 : 1;
    const std::array shares{constants_.attention_ampere, constants_.attention_hopper * lag,
                            constants_.attention_blackwell * lag, constants_.attention_cdna};
    // With small heads the softmax weighs more; recalled from FlashAttention 2's benchmarks.
    const double small_heads = head_size < 96 ? 1.15 : 1;
    const double length = 1.0 * training_.sequence / (software_.context == ContextExchange::ring ? layout_.cp : 1);
    const double flops = 4 * tokens_ * mean_keys(model_, training_.sequence) * local_heads() * head_size;
    return flops * small_heads * (1 + constants_.attention_ramp_tokens / length) /
           (training_.gpu.flops_per_second * version * shares[static_cast<std::size_t>(training_.gpu.generation)]);
  }

  /// The inputs of two norms and two projections; queries, keys, values and their result; the feed-forward's insides.
  /// Models that predate fused attention also keep two masks for dropout.
  double layer_bytes(double width) const {
    const double attention = 2 * (local_heads() + local_kv_heads()) * model_.attention_head_size();
    return own_tokens_ * hidden_ * (4 * activation_bytes + (fuses_attention() ? 0 : 2)) +
           activation_bytes * tokens_ * (attention + (model_.gated ? 3 : 2) * width / tp_);
  }

  /// With sequence parallelism, backward holds four buffers that tp doesn't divide: a product's gathered input, the
  /// gathered gradient of its output, and the partial sums that the two passes scatter.
  double gathered_bytes() const {
    return software_.sequence_parallel && tp_ > 1 ? 4 * activation_bytes * tokens_ * hidden_ : 0;
  }

  /// Memory traffic for each parameter, to add up gradients and for FSDP's copies. It doesn't shrink with the
  /// microbatch, and so matters most for weights that see few tokens, as an expert's do.
  void add_parameter_traffic(BlockCosts& block) const {
    const bool unshards = layout_.shards_each_microbatch() && layout_.shard_group > 1;
    const double bytes = constants_.accumulate_bytes + (unshards ? constants_.unshard_bytes : 0);
    block.backward.compute_seconds +=
        scale_ * memory_seconds(training_, bytes * (block.parameters + block.expert_parameters));
  }

  /// With sequence parallelism an allreduce is an allgather and a reduce-scatter.
  void add_tensor_calls(BlockPass& pass, double allreduces, double overlap, double cover_seconds) const {
    if (software_.sequence_parallel) {
      add_tensor_call(pass, Collective::allgather, allreduces, overlap, cover_seconds / 2);
      add_tensor_call(pass, Collective::reduce_scatter, allreduces, overlap, cover_seconds / 2);
    } else {
      add_tensor_call(pass, Collective::allreduce, allreduces, overlap, cover_seconds);
    }
  }

  void add_tensor_call(BlockPass& pass, Collective collective, double count, double overlap, double cover) const {
    if (tp_ > 1 && count > 0)
      pass.calls.push_back(
          {Parallelism::tensor, collective, activation_bytes * tokens_ * hidden_, count, overlap, cover});
  }

  void add_layer_tensor_calls(BlockCosts& block, double products_seconds) const {
    const double overlap = software_.tensor_overlap ? constants_.tensor_overlap : 0;
    add_tensor_calls(block.forward, 2, overlap, products_seconds);
    add_tensor_calls(block.backward, 2 * redone_.products, overlap, redone_.products * products_seconds);
    if (!software_.sequence_parallel) return add_tensor_calls(block.backward, 2, overlap, products_seconds);
    // The inputs are gathered again under the input gradients, and those are scattered under the weight gradients.
    add_tensor_call(block.backward, Collective::allgather, 2, overlap, products_seconds / 2);
    add_tensor_calls(block.backward, 2, 1, products_seconds);
  }

  void add_context_calls(BlockCosts& block, double attention_seconds) const {
    if (layout_.cp == 1) return;
    const double cp = layout_.cp;
    const double head_bytes = activation_bytes * tokens_ * model_.attention_head_size();
    const double kv_bytes = 2 * head_bytes * local_kv_heads();
    const auto add = [](BlockPass& pass, Collective collective, double bytes, double count, double cover = 0) {
      pass.calls.push_back({Parallelism::context, collective, bytes, count, 1, cover});
    };
    if (software_.context == ContextExchange::ring) {
      // The last of the cp blocks of attention has no send beside it.
      const double cover = attention_seconds * (cp - 1) / cp;
      add(block.forward, Collective::sendrecv, kv_bytes, cp - 1, cover);
      add(block.backward, Collective::sendrecv, kv_bytes, (2 + redone_.attention) * (cp - 1),
          (2.5 + redone_.attention) * cover);
    } else if (software_.context == ContextExchange::allgather) {
      add(block.forward, Collective::allgather, cp * kv_bytes, 1);
      add(block.backward, Collective::allgather, cp * kv_bytes, 1 + redone_.attention);
      add(block.backward, Collective::reduce_scatter, cp * kv_bytes, 1);
    } else {
      const double mean_bytes = head_bytes * (local_heads() + std::max(local_kv_heads(), cp)) / 2;
      add(block.forward, Collective::alltoall, mean_bytes, 4);
      add(block.backward, Collective::alltoall, mean_bytes, 4 * (1 + redone_.layer));
    }
  }

  void add_expert_calls(BlockCosts& block) const {
    if (layout_.ep == 1) return;
    // DeepEP dispatches in one byte what the experts would quantise anyway, and combines in two.
    const double mean_bytes = software_.deepep && software_.quantises() ? 1.5 : activation_bytes;
    const double bytes = mean_bytes * model_.experts_per_token * hidden_ * tokens_ / tp_;
    // The first forward pass and the last backward pass have no other microbatch beside them.
    const double overlap = software_.expert_overlap ? 1 - 1.0 / microbatches(training_, layout_) : 0;
    const auto add = [&](BlockPass& pass, double count) {
      pass.calls.push_back({Parallelism::expert, Collective::alltoall, bytes, count, overlap, pass.compute_seconds});
    };
    add(block.forward, 2);
    add(block.backward, 2 * (1 + redone_.layer));
  }

  void count_parameters(BlockCosts& block, bool has_experts) const {
    block.parameters = (model_.attention_parameters(layout_.tp) +
                        model_.ffn_parameters(has_experts ? model_.shared_ffn : model_.ffn)) /
                       tp_;
    if (!has_experts) return;
    const double experts = model_.experts * model_.ffn_parameters(model_.expert_ffn);
    block.parameters += hidden_ * model_.experts + (layout_.ep > 1 ? 0 : experts / tp_);
    block.expert_parameters = layout_.ep > 1 ? experts / layout_.ep : 0;
  }

  void count_activations(BlockCosts& block, double width, double routed) const {
    // The softmax's result, the dropout's result and its mask.
    const double score_bytes = fuses_attention() ? 0 : 5 * scores();
    // A quantised product keeps its input in one byte.
    const double spared = software_.quantises() ? 2 * own_tokens_ * hidden_ + tokens_ * width / tp_ + routed : 0;
    // Unless gating is fused, the activation function's result is kept too.
    const double gate_bytes = model_.gated && !software_.fused ? activation_bytes * tokens_ * width / tp_ : 0;
    const double all = layer_bytes(width) + activation_bytes * routed - spared + score_bytes + gate_bytes;
    const double input = activation_bytes * own_tokens_ * hidden_;
    const double head_bytes = activation_bytes * tokens_ * model_.attention_head_size();
    const double products = 2 * input + head_bytes * (local_heads() + 2 * local_kv_heads()) +
                            activation_bytes * tokens_ * (model_.gated ? 2 : 1) * width / tp_;
    const double every_second_product = input + head_bytes * local_heads() + products / 2;
    const std::array kept{all, all - score_bytes, every_second_product, (all + input) / 2, input};  // by Recompute
    block.kept_bytes = kept[static_cast<std::size_t>(layout_.recompute)];
    // What is recomputed, and gradients for about half of the activations at a time.
    block.working_bytes = std::max(0.0, all - block.kept_bytes) + all / 2 + gathered_bytes();
  }

  const Training& training_;
  const Transformer& model_;
  const Software& software_;
  const StepConstants& constants_;
  const Layout& layout_;
  double tp_;
  double hidden_;
  double tokens_;
  double own_tokens_;  // outside the parts that tensor parallelism splits
  double scale_;
  Redone redone_;
};

double both_passes(const BlockCosts& block) { return block.forward.compute_seconds + block.backward.compute_seconds; }

}  // namespace

ModelBlocks blocks_of(const Training& training, const Layout& layout) {
  const Transformer& model = training.model;
  const BlockModel costs(training, layout);
  ModelBlocks blocks{
      {costs.embedding(), costs.layer(false), model.experts > 0 ? costs.layer(true) : BlockCosts{}, costs.output()}};
  std::vector<int> layers = training.software.stage_layers;
  if (layers.empty()) {
    const BlockCosts& usual = blocks[model.experts > 0 ? BlockKind::expert_layer : BlockKind::dense_layer];
    const double output_layers = both_passes(blocks[BlockKind::output]) / both_passes(usual);
    layers = deal_layers(model.layers, layout.pp * layout.vp, training.software.balanced_stages ? output_layers : 0);
  }
  blocks.chunks.resize(layers.size());
  blocks.chunks.front().push_back(BlockKind::embedding);
  int layer = 0;
  for (std::size_t chunk = 0; chunk < layers.size(); ++chunk) {
    for (const int end = layer + layers[chunk]; layer < end; ++layer)
      blocks.chunks[chunk].push_back(model.has_experts(layer) ? BlockKind::expert_layer : BlockKind::dense_layer);
  }
  blocks.chunks.back().push_back(BlockKind::output);
  return blocks;
}

std::array<int, block_kinds> blocks_in_stage(const ModelBlocks& blocks, const Layout& layout, int stage) {
  std::array<int, block_kinds> counts{};
  for (int chunk = 0; chunk < layout.vp; ++chunk) {
    for (const BlockKind kind : blocks.chunks[chunk * layout.pp + stage]) ++counts[static_cast<std::size_t>(kind)];
  }
  return counts;
}

double owned_parameters(const BlockCosts& block, const Layout& layout) {
  if (layout.zero == 0) return block.parameters + block.expert_parameters;
  return block.parameters / layout.shard_group + block.expert_parameters * layout.ep / layout.stage_gpus();
}

double optimiser_seconds(const Training& training, double parameters) {
  // Adam reads and writes the master weight and two moments, reads the gradient and writes the weight.
  constexpr double adam_bytes = 30;
  return training.constants.compute_scale * memory_seconds(training, adam_bytes * parameters);
}

}  // namespace ringside
