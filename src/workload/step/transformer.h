#pragma once

#include <optional>
#include <string>
#include <vector>

namespace ringside {

/// DeepSeek's multi-head latent attention, which projects through two narrow ranks.
struct LatentAttention {
  int query_rank = 0;  // 0 where queries are projected directly
  int kv_rank = 0;
  int nope_size = 0;  // the parts of a query's head without and with rotary positions
  int rope_size = 0;
  int value_size = 0;
};

/// A decoder-only transformer.
struct Transformer {
  std::string name;
  int layers = 0;
  int hidden = 0;
  int heads = 0;
  int kv_heads = 0;
  int head_size = 0;
  int ffn = 0;
  int vocabulary = 0;
  bool gated = false;  // the feed-forward has three matrices
  bool tied = false;   // the output layer uses the embedding's weights
  std::optional<LatentAttention> latent;
  int window = 0;  // of sliding attention, in so many of the layers
  int windowed_layers = 0;
  bool window_slides = true;  // or else the sequence is cut into chunks of that length

  int experts = 0;
  int experts_per_token = 0;
  int expert_ffn = 0;
  int shared_ffn = 0;              // of the experts that every token passes, together
  std::vector<bool> dense_layers;  // by layer; those beyond its end have experts, if the model has any

  bool has_experts(int layer) const {
    return experts > 0 && (layer >= std::ssize(dense_layers) || !dense_layers[layer]);
  }
  /// The mean of a head's sizes in the two products of attention.
  double attention_head_size() const;
  /// Of one layer's projections. GPUs in excess of the key-value heads hold copies of those, which count.
  double attention_parameters(int tensor_parallel = 1) const;
  double ffn_parameters(double width) const { return (gated ? 3.0 : 2.0) * hidden * width; }
  double embedding_parameters() const { return static_cast<double>(vocabulary) * hidden; }
};

// Norms and biases are left out: they are below a thousandth.
double total_parameters(const Transformer& model);
double active_parameters(const Transformer& model);

/// The keys that a causal query sees, on average over positions and layers.
double mean_keys(const Transformer& model, int sequence);
/// Forward and backward, with causal attention and without recomputation: the numerator of MFU.
double model_flops_per_token(const Transformer& model, int sequence);

}  // namespace ringside
