#include "workload/step/transformer.h"

#include <algorithm>

namespace ringside {
namespace {

double layer_parameters(const Transformer& model, int experts_counted) {
  const double sparse = model.ffn_parameters(1.0 * experts_counted * model.expert_ffn + model.shared_ffn) +
                        1.0 * model.hidden * model.experts;
  double sum = model.layers * model.attention_parameters();
  for (int layer = 0; layer < model.layers; ++layer)
    sum += model.has_experts(layer) ? sparse : model.ffn_parameters(model.ffn);
  return sum;
}

}  // namespace

double Transformer::attention_head_size() const {
  return latent ? (latent->nope_size + latent->rope_size + latent->value_size) / 2.0 : head_size;
}

double Transformer::attention_parameters(int tensor_parallel) const {
  const double h = hidden;
  if (!latent) return 2 * h * head_size * (heads + std::max(kv_heads, tensor_parallel));
  const double queries = 1.0 * heads * (latent->nope_size + latent->rope_size);
  return (latent->query_rank > 0 ? latent->query_rank * (h + queries) : h * queries) +
         h * (latent->kv_rank + latent->rope_size) +
         1.0 * latent->kv_rank * heads * (latent->nope_size + latent->value_size) + h * heads * latent->value_size;
}

double total_parameters(const Transformer& model) {
  return layer_parameters(model, model.experts) + (model.tied ? 1 : 2) * model.embedding_parameters();
}

double active_parameters(const Transformer& model) {
  return layer_parameters(model, model.experts_per_token) + (model.tied ? 1 : 2) * model.embedding_parameters();
}

double mean_keys(const Transformer& model, int sequence) {
  const double window = std::min(model.window, sequence);
  const double windowed = 1.0 * model.windowed_layers / model.layers;
  const double keys = model.window_slides ? window - window * window / 2 / sequence : window / 2;
  return (1 - windowed) * sequence / 2 + windowed * keys;
}

double model_flops_per_token(const Transformer& model, int sequence) {
  const double attention = 4 * mean_keys(model, sequence) * model.heads * model.attention_head_size() * model.layers;
  return 3 * (2 * (layer_parameters(model, model.experts_per_token) + model.embedding_parameters()) + attention);
}

}  // namespace ringside
