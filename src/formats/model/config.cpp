// Reads a transformer's shape from a Hugging Face config.json. JSON is a subset of YAML, whose reader keeps lines.

#include "formats/model/config.h"

#include <algorithm>
#include <filesystem>
#include <span>

#include "core/embedded_file.h"
#include "core/text.h"
#include "formats/line_reader.h"
#include "formats/yaml.h"

namespace ringside {

std::span<const EmbeddedFile> builtin_model_files();

namespace {

constexpr int max_layers = 1024;
constexpr int max_heads = 4096;  // and experts
constexpr int max_width = 1 << 24;

using ConfigKeys = std::initializer_list<const char*>;

bool starts_with_any(const std::string& word, ConfigKeys prefixes) {
  return std::any_of(prefixes.begin(), prefixes.end(), [&](const char* prefix) { return word.starts_with(prefix); });
}

class ModelConfig {
 public:
  /// Multimodal files nest the language model.
  explicit ModelConfig(const Yaml& root)
      : root_(root), text_(root.find("text_config") != nullptr ? root.at("text_config") : root) {}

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
  if (starts_with_any(type, {"mamba", "falcon_mamba", "falcon_h1", "jamba", "zamba", "bamba", "rwkv", "nemotron_h",
                             "recurrent_gemma", "qwen3_next", "granitemoehybrid", "xlstm"}))
    config.refuse({"model_type"},
                  text("{} has state-space or recurrent layers; only transformers are modelled", in_quotes(type)));
  if (config.flag({"is_encoder_decoder"}, false) ||
      starts_with_any(type,
                      {"t5", "mt5", "umt5", "bart", "mbart", "whisper", "marian", "pegasus", "bert", "roberta", "vit"}))
    config.refuse({"model_type"},
                  text("{} has an encoder; only decoder-only transformers are modelled", in_quotes(type)));
}

/// No key says so.
bool is_gated(const ModelConfig& config, const std::string& type, const std::function<void(std::string_view)>& warn) {
  if (starts_with_any(type, {"llama", "mistral", "mixtral", "qwen", "gemma", "deepseek", "phi3", "phimoe", "olmo",
                             "dbrx", "granite", "cohere", "glm", "gpt_oss", "kimi"}))
    return true;
  if (type == "phi" || starts_with_any(type, {"gpt", "opt", "bloom", "mpt", "nemotron", "falcon", "starcoder"}))
    return false;
  const std::string activation = config.word({"hidden_act", "activation_function"});
  const bool gated = activation == "silu" || activation.ends_with("glu");
  warn(text("the model_type {} is unknown. By its activation, its feed-forward is taken to have {} matrices.",
            in_quotes(type), gated ? "three" : "two"));
  return gated;
}

void read_attention(const ModelConfig& config, Transformer& model) {
  model.heads = config.required({"num_attention_heads", "n_head", "n_heads"}, max_heads);
  const ConfigKeys kv_keys{"num_key_value_heads", "kv_n_heads"};
  model.kv_heads = config.number(kv_keys, config.flag({"multi_query"}, false) ? 1 : model.heads, 1, max_heads);
  if (config.flag({"new_decoder_architecture"}, false))
    model.kv_heads = config.number({"num_kv_heads"}, model.heads, 1, max_heads);
  if (model.heads % model.kv_heads != 0)
    config.refuse(kv_keys,
                  text("the {} key-value heads must divide the {} attention heads", model.kv_heads, model.heads));
  model.head_size = config.number({"head_dim"}, std::max(1, model.hidden / model.heads), 1, max_width);
  if (config.find({"kv_lora_rank"}) != nullptr) {
    model.latent = {config.number({"q_lora_rank"}, 0, 0, max_width), config.required({"kv_lora_rank"}, max_width),
                    config.required({"qk_nope_head_dim"}, max_width), config.required({"qk_rope_head_dim"}, max_width),
                    config.required({"v_head_dim"}, max_width)};
  }
  if (!config.flag({"use_sliding_window"}, true)) return;
  model.window = config.number({"sliding_window"}, 0, 0, 1 << 30);
  if (model.window == 0) return;
  // Gemma 2 has full attention in every second layer, and Gemma 3 says how often.
  const int period =
      config.number({"sliding_window_pattern"}, config.word({"model_type"}) == "gemma2" ? 2 : 0, 0, max_layers);
  model.windowed_layers = model.layers - (period > 0 ? model.layers / period : 0);
  if (const Yaml* types = config.find({"layer_types"})) {
    const auto slides = [](const Yaml& type) { return type.scalar() == "sliding_attention"; };
    model.windowed_layers =
        std::min(model.layers, static_cast<int>(std::count_if(types->list().begin(), types->list().end(), slides)));
  }
}

void read_experts(const ModelConfig& config, Transformer& model) {
  model.experts =
      config.number({"num_local_experts", "num_experts", "n_routed_experts", "moe_num_experts"}, 0, 0, max_heads);
  if (model.experts == 1) model.experts = 0;
  if (model.experts == 0) return;
  model.experts_per_token = config.required({"num_experts_per_tok", "moe_top_k"}, model.experts);
  model.expert_ffn = config.number({"moe_intermediate_size"}, model.ffn, 1, max_width);
  constexpr int max_shared_experts = 64;
  model.shared_ffn =
      config.number({"shared_expert_intermediate_size"},
                    config.number({"n_shared_experts"}, 0, 0, max_shared_experts) * model.expert_ffn, 0, max_width);
  const int first = config.number({"first_k_dense_replace"}, 0, 0, max_layers);
  const int every = config.number({"decoder_sparse_step"}, 1, 1, max_layers);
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
                    .layers = config.required({"num_hidden_layers", "n_layer", "n_layers"}, max_layers),
                    .hidden = config.required({"hidden_size", "n_embd", "d_model", "n_embed"}, max_width / 16)};
  const Yaml* ratio = config.find({"expansion_ratio"});
  const double usual_ffn = model.hidden * (ratio != nullptr ? ratio->number() : 4);
  if (usual_ffn < 1 || usual_ffn > max_width)
    config.refuse({"expansion_ratio"}, text("the feed-forward must be 1 to {} wide", max_width));
  model.ffn = config.number({"intermediate_size", "n_inner", "ffn_dim", "ffn_hidden_size"}, static_cast<int>(usual_ffn),
                            1, max_width);
  model.vocabulary = config.required({"vocab_size"}, max_width);
  model.tied = config.flag({"tie_word_embeddings"},
                           type == "falcon" || starts_with_any(type, {"gpt2", "gpt_bigcode", "gemma", "opt", "bloom",
                                                                      "mpt", "cohere", "starcoder"}));
  read_attention(config, model);
  read_experts(config, model);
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
  if (!is_file && file.name.find('/') == std::string::npos && !file.name.ends_with(".json")) {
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
