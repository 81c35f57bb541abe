// Reads a transformer's shape from a Hugging Face config.json. JSON is a subset of YAML, whose reader keeps lines.

#include "formats/model/config.h"

#include <algorithm>
#include <filesystem>
#include <span>

#include "core/embedded_file.h"
#include "core/text.h"
#include "core/units.h"
#include "formats/line_reader.h"
#include "formats/logs/scan.h"
#include "formats/yaml.h"

namespace ringside {

std::span<const EmbeddedFile> builtin_model_files();

namespace {

constexpr int max_layers = 1024;
constexpr int max_heads = 4096;  // and experts
constexpr int max_width = 1 << 24;

using ConfigKeys = std::initializer_list<const char*>;

const Yaml* language_model_in(const Yaml* config) {
  for (const char* key : {"text_config", "llm_config", "language_config", "thinker_config"}) {
    if (const Yaml* nested = config->find(key); nested != nullptr && nested->kind != Yaml::Kind::null)
      return language_model_in(nested);
  }
  return config;
}

class ModelConfig {
 public:
  /// Multimodal files nest the language model.
  explicit ModelConfig(const Yaml& root) : root_(root), text_(*language_model_in(&root)) {}

  const std::vector<Yaml>& entries() const { return text_.map(); }

  /// The first of the keys that has a value. DBRX and MPT keep some in sections.
  const Yaml* find(ConfigKeys keys) const {
    for (const Yaml* section : {&text_, text_.find("attn_config"), text_.find("ffn_config"), &root_}) {
      for (const char* key : keys) {
        const Yaml* value = section != nullptr ? section->find(key) : nullptr;
        if (value != nullptr && value->kind != Yaml::Kind::null) return value;
      }
    }
    return nullptr;
  }
  int number(ConfigKeys keys, int otherwise, int least, int most) const {
    const Yaml* value = find(keys);
    return value != nullptr ? static_cast<int>(value->integer(least, most)) : otherwise;
  }
  int required(ConfigKeys keys, int most) const {
    if (find(keys) == nullptr)
      refuse(keys, text("the key '{}' is missing; expected a transformer's config.json", *keys.begin()));
    return number(keys, 0, 1, most);
  }
  bool flag(ConfigKeys keys, bool otherwise) const { return find(keys) != nullptr ? find(keys)->boolean() : otherwise; }
  std::string word(ConfigKeys keys) const { return find(keys) != nullptr ? lower(find(keys)->scalar()) : ""; }
  [[noreturn]] void refuse(ConfigKeys keys, const std::string& why) const {
    throw InputError(find(keys) != nullptr ? find(keys)->place : text_.place, why);
  }

 private:
  const Yaml& root_;
  const Yaml& text_;
};

void refuse_other_architectures(const ModelConfig& config, const std::string& type) {
  if (scan::starts_with_any(
          type, {"mamba", "falcon_mamba", "falcon_h1", "jamba", "zamba", "bamba", "rwkv", "nemotron_h",
                 "recurrent_gemma", "qwen3_next", "granitemoehybrid", "xlstm", "minimax_text", "minimax_m1"}) ||
      config.find({"linear_attn_config", "linear_num_value_heads", "mamba_d_state", "ssm_cfg", "conv_L_cache"}) !=
          nullptr)
    config.refuse({"model_type"},
                  text("{} has state-space or recurrent layers; only transformers are modelled", in_quotes(type)));
  if (config.find({"block_configs"}) != nullptr)
    config.refuse({"block_configs"}, "each layer has a shape of its own; only layers that are alike are modelled");
  if (config.flag({"is_encoder_decoder"}, false) || type.find("bert") != std::string::npos ||
      scan::starts_with_any(type, {"t5", "mt5", "umt5", "bart", "mbart", "whisper", "marian", "pegasus", "vit",
                                   "electra", "clip", "siglip"}))
    config.refuse({"model_type"},
                  text("{} has an encoder; only decoder-only transformers are modelled", in_quotes(type)));
}

/// Whether the feed-forward has a gate, and so three matrices. No key says so, but the family does.
bool is_gated(const ModelConfig& config, const std::string& type, const std::function<void(std::string_view)>& warn) {
  if (scan::starts_with_any(type, {"llama",  "mistral", "mixtral",  "qwen",      "gemma",    "deepseek", "phi3",
                                   "phimoe", "olmo",    "dbrx",     "granite",   "cohere",   "glm",      "gpt_oss",
                                   "kimi",   "chatglm", "internlm", "baichuan",  "stablelm", "smollm",   "exaone",
                                   "ernie4", "minicpm", "minimax",  "ministral", "bailing",  "grok",     "hunyuan"}))
    return true;
  if (type == "phi" || scan::starts_with_any(type, {"gpt", "opt", "bloom", "mpt", "nemotron", "falcon", "starcoder"}))
    return false;
  const std::string activation = config.word({"hidden_act", "activation_function"});
  const bool gated = activation == "silu" || activation.ends_with("glu");
  warn(text("the model_type {} is unknown. By its activation, its feed-forward is taken to have {} matrices.",
            in_quotes(type), gated ? "three" : "two"));
  return gated;
}

/// Gemma 3's multimodal files leave out whatever has its default.
void read_attention(const ModelConfig& config, bool is_gemma3, Transformer& model) {
  const ConfigKeys keys{"num_attention_heads", "n_head", "n_heads", "num_heads"};
  model.heads = is_gemma3 ? config.number(keys, 8, 1, max_heads) : config.required(keys, max_heads);
  const ConfigKeys kv_keys{"num_key_value_heads", "kv_n_heads", "multi_query_group_num", "n_head_kv"};
  const int usual_kv_heads = is_gemma3 ? 4 : config.flag({"multi_query"}, false) ? 1 : model.heads;
  model.kv_heads = config.number(kv_keys, usual_kv_heads, 1, max_heads);
  if (config.flag({"new_decoder_architecture"}, false))
    model.kv_heads = config.number({"num_kv_heads"}, model.heads, 1, max_heads);
  if (model.heads % model.kv_heads != 0)
    config.refuse(kv_keys,
                  text("the {} key-value heads must divide the {} attention heads", model.kv_heads, model.heads));
  model.head_size = config.number({"head_dim", "kv_channels"},
                                  is_gemma3 ? 256 : std::max(1, model.hidden / model.heads), 1, max_width);
  if (config.find({"kv_lora_rank"}) != nullptr) {
    model.latent = {config.number({"q_lora_rank"}, 0, 0, max_width), config.required({"kv_lora_rank"}, max_width),
                    config.required({"qk_nope_head_dim"}, max_width), config.required({"qk_rope_head_dim"}, max_width),
                    config.required({"v_head_dim"}, max_width)};
  }
}

void read_window(const ModelConfig& config, const std::string& type, Transformer& model) {
  if (!config.flag({"use_sliding_window"}, true)) return;
  model.window_slides = config.find({"attention_chunk_size"}) == nullptr;
  model.window = config.number({"attention_chunk_size", "sliding_window"}, 0, 0, 1 << 30);
  if (model.window == 0) return;
  if (const Yaml* types = config.find({"layer_types"})) {
    const auto is_windowed = [](const Yaml& one) {
      return one.scalar() == "sliding_attention" || one.scalar() == "chunked_attention";
    };
    model.windowed_layers = std::min(
        model.layers, static_cast<int>(std::count_if(types->list().begin(), types->list().end(), is_windowed)));
    return;
  }
  // Some families have full attention in every so many layers, and Qwen in its first layers.
  const int usual_period = type == "gemma2" ? 2 : type.starts_with("llama4") ? 4 : type.starts_with("gemma3") ? 6 : 0;
  const int period = config.number({"sliding_window_pattern"}, usual_period, 0, max_layers);
  const int full = period > 0 ? model.layers / period : config.number({"max_window_layers"}, 0, 0, max_layers);
  model.windowed_layers = std::max(0, model.layers - full);
}

/// Otherwise a family whose keys are unknown would pass for a far smaller dense model.
void refuse_unknown_experts(const ModelConfig& config) {
  for (const Yaml& entry : config.entries()) {
    if (entry.key.ends_with("experts") && entry.kind == Yaml::Kind::scalar && to_integer(entry.scalar()) > 1)
      throw InputError(entry.place, text("{} suggests a mixture of experts; give their number as 'num_experts'",
                                         in_quotes(entry.key)));
  }
}

void read_experts(const ModelConfig& config, const std::string& type, Transformer& model) {
  const ConfigKeys keys{"num_local_experts", "num_experts", "n_routed_experts", "moe_num_experts"};
  if (config.find(keys) == nullptr) refuse_unknown_experts(config);
  model.experts = config.number(keys, 0, 0, max_heads);
  if (model.experts == 1) model.experts = 0;
  if (model.experts == 0) return;
  model.experts_per_token =
      config.required({"num_experts_per_tok", "moe_top_k", "experts_per_token", "moe_k"}, model.experts);
  model.expert_ffn = config.number({"moe_intermediate_size", "intermediate_size"}, model.ffn, 1, max_width);
  constexpr int max_shared_experts = 64;
  const int shared = config.number({"n_shared_experts", "num_shared_experts", "moe_num_shared_experts"},
                                   type.starts_with("llama4") ? 1 : 0, 0, max_shared_experts);
  model.shared_ffn = config.number({"shared_expert_intermediate_size", "shared_intermediate_size"},
                                   shared * model.expert_ffn, 0, max_width);
  const int first = config.number({"first_k_dense_replace", "moe_layer_start_index"}, 0, 0, max_layers);
  const int every =
      config.number({"decoder_sparse_step", "interleave_moe_layer_step", "moe_layer_interval"}, 1, 1, max_layers);
  for (int layer = 0; layer < model.layers; ++layer)
    model.dense_layers.push_back(layer < first || (layer + 1) % every != 0);
  if (const Yaml* dense = config.find({"mlp_only_layers"})) {
    for (const Yaml& layer : dense->list()) model.dense_layers[layer.integer(0, model.layers - 1)] = true;
  }
}

Transformer parse_model(std::string source, const std::string& name,
                        const std::function<void(std::string_view)>& warn) {
  // JSON may be indented with tabs, and has none inside its strings.
  std::replace(source.begin(), source.end(), '\t', ' ');
  if (!trim(source).starts_with('{')) throw InputError({name, 1}, "expected a config.json, which begins with '{'");
  const Yaml root = parse_yaml(source, name);
  const ModelConfig config(root);
  const std::string type = config.word({"model_type"});
  refuse_other_architectures(config, type);
  Transformer model{.name = name,
                    .layers = config.required({"num_hidden_layers", "n_layer", "n_layers", "num_layers"}, max_layers),
                    .hidden = config.required({"hidden_size", "n_embd", "d_model", "n_embed"}, max_width / 16)};
  const Yaml* ratio = config.find({"expansion_ratio"});
  const double usual_ffn = model.hidden * (ratio != nullptr ? ratio->number() : 4);
  if (usual_ffn < 1 || usual_ffn > max_width)
    config.refuse({"expansion_ratio"}, text("the feed-forward must be 1 to {} wide", max_width));
  model.ffn = config.number({"intermediate_size_mlp", "intermediate_size", "n_inner", "ffn_dim", "ffn_hidden_size"},
                            static_cast<int>(usual_ffn), 1, max_width);
  // The first Qwen gives the width of the gate and of what it gates together.
  if (type == "qwen") model.ffn = (model.ffn + 1) / 2;
  const bool is_gemma3 = type.starts_with("gemma3");
  model.vocabulary = is_gemma3 ? config.number({"vocab_size"}, 262208, 1, max_width)
                               : config.required({"vocab_size", "padded_vocab_size"}, max_width);
  model.tied = config.flag(
      {"tie_word_embeddings"},
      type == "falcon" || type == "gpt_neo" ||
          scan::starts_with_any(type, {"gpt2", "gpt_bigcode", "gemma", "opt", "bloom", "mpt", "cohere", "starcoder"}));
  read_attention(config, is_gemma3, model);
  read_window(config, type, model);
  read_experts(config, type, model);
  model.gated = is_gated(config, type, warn);
  return model;
}

/// By its name, or by the beginning of only one: "gpt-3", "deepseek".
const EmbeddedFile* find_builtin_model(std::string name) {
  name = without_separators(name);
  if (name.starts_with("llama3.1")) name.erase(6, 2);
  const EmbeddedFile* found = nullptr;
  for (const EmbeddedFile& file : builtin_model_files()) {
    if (!without_separators(file.name).starts_with(name)) continue;
    if (found != nullptr) return nullptr;
    found = &file;
  }
  return found;
}

std::string model_name_of(const EmbeddedFile& file) { return std::string(file.name.substr(0, file.name.rfind('.'))); }

}  // namespace

std::vector<std::string> builtin_model_names() {
  std::vector<std::string> names;
  for (const EmbeddedFile& file : builtin_model_files()) names.push_back(model_name_of(file));
  return names;
}

Transformer load_model(const InputFile& file, const std::function<void(std::string_view)>& warn) {
  std::error_code absent;
  const bool is_file = file.contents || file.name == "-" || std::filesystem::exists(file.name, absent);
  if (!is_file && !file.name.ends_with(".json")) {
    if (const EmbeddedFile* builtin = find_builtin_model(file.name))
      return parse_model(std::string(builtin->text), model_name_of(*builtin), warn);
    throw InputError(text("{} is neither a file nor a built-in model; expected a config.json or one of: {}",
                          in_quotes(file.name), join(builtin_model_names(), ", ")));
  }
  const bool is_folder = !file.contents && std::filesystem::is_directory(file.name, absent);
  const InputFile config = is_folder ? InputFile((std::filesystem::path(file.name) / "config.json").string()) : file;
  return parse_model(read_text(config, largest_yaml_file_bytes), config.name, warn);
}

}  // namespace ringside
