#include "workload/step/training.h"

#include <numeric>

#include "core/text.h"

namespace ringside {
namespace {

std::string why_stages_are_impossible(const Training& training, const Layout& layout) {
  const int layers = training.model.layers;
  const std::int64_t chunks = std::int64_t{layout.pp} * layout.vp;
  if (layout.vp > 1 && layout.pp == 1) return text("vp {} interleaves a pipeline, but pp is 1", layout.vp);
  if (chunks > layers + 2) {
    return text("pp {} x vp {} is more than the {}, the embedding and the output layer", layout.pp, layout.vp,
                counted(layers, "layer"));
  }
  const std::vector<int>& given = training.software.stage_layers;
  if (given.empty()) return "";
  if (std::ssize(given) != chunks)
    return text("--stages lists {}, but pp x vp is {}", counted(std::ssize(given), "chunk"), chunks);
  const std::int64_t sum = std::accumulate(given.begin(), given.end(), std::int64_t{0});
  return sum == layers ? "" : text("--stages adds up to {}, but the model has {}", sum, counted(layers, "layer"));
}

}  // namespace

int microbatches(const Training& training, const Layout& layout) {
  return training.global_batch / layout.dp / layout.micro_batch;
}

double tokens_per_microbatch(const Training& training, const Layout& layout) {
  return 1.0 * layout.micro_batch * training.sequence / layout.cp;
}

std::string why_impossible(const Training& training, const Layout& layout) {
  const Transformer& model = training.model;
  if (model.heads % layout.tp != 0) return text("tp {} must divide the {} attention heads", layout.tp, model.heads);
  if (model.kv_heads % layout.tp != 0 && layout.tp % model.kv_heads != 0)
    return text("tp {} must divide the {} key-value heads, or be a multiple of them", layout.tp, model.kv_heads);
  if (layout.cp > 1 && training.sequence % (2 * layout.cp) != 0)
    return text("cp {} must divide half the sequence of {} tokens", layout.cp, training.sequence);
  if (training.software.context == ContextExchange::ulysses && model.heads / layout.tp % layout.cp != 0)
    return text("with Ulysses, tp {} x cp {} must divide the {} attention heads", layout.tp, layout.cp, model.heads);
  if (layout.ep > 1 && model.experts == 0) return text("ep {} needs experts, and the model has none", layout.ep);
  if (model.experts % layout.ep != 0) return text("ep {} must divide the {} experts", layout.ep, model.experts);
  if (std::string why = why_stages_are_impossible(training, layout); !why.empty()) return why;

  const double replica = 1.0 * layout.tp * layout.pp * layout.cp;
  if (replica > training.gpus || training.gpus % static_cast<int>(replica) != 0) {
    return text("tp {} x pp {} x cp {} must divide the {}", layout.tp, layout.pp, layout.cp,
                counted(training.gpus, "GPU"));
  }
  if (replica * layout.dp != training.gpus) {
    return text("dp {} x tp {} x pp {} x cp {} must equal the {}", layout.dp, layout.tp, layout.pp, layout.cp,
                counted(training.gpus, "GPU"));
  }
  if (layout.stage_gpus() % layout.ep != 0)
    return text("ep {} must divide the {} of a stage", layout.ep, counted(layout.stage_gpus(), "GPU"));
  if (training.global_batch % (std::int64_t{layout.dp} * layout.micro_batch) != 0) {
    return text("dp {} x micro-batch {} must divide the global batch of {}", layout.dp, layout.micro_batch,
                counted(training.global_batch, "sequence"));
  }
  if (layout.dp * layout.cp % layout.shard_group != 0)
    return text("the shard group of {} must divide dp {} x cp {}", layout.shard_group, layout.dp, layout.cp);
  return "";
}

std::string degrees_in_words(const Layout& layout) {
  std::string words = text("dp {}", layout.dp);
  for (const auto& [name, degree] : {std::pair("tp", layout.tp), std::pair("pp", layout.pp), std::pair("cp", layout.cp),
                                     std::pair("ep", layout.ep)}) {
    if (degree > 1) words += text(", {} {}", name, degree);
  }
  return words;
}

}  // namespace ringside
