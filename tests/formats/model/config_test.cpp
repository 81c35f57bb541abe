#include "formats/model/config.h"

#include "support/support.h"

namespace ringside {
namespace {

Transformer model_in(const InputFile& file) {
  return load_model(file, [](std::string_view words) { ADD_FAILURE() << words; });
}

InputFile config_with(const std::string& keys) {
  InputFile file("config.json");
  file.contents = std::make_shared<const std::string>(
      "{\"num_hidden_layers\": 4, \"hidden_size\": 64, \"num_attention_heads\": 8, \"vocab_size\": 100,\n" + keys +
      "}");
  return file;
}

TEST(ModelConfig, BuiltInModelsHaveTheirPublishedSizes) {
  const std::tuple<const char*, double, double> billions[] = {
      {"gpt-3", 174.6, 174.6},        {"llama3-8b", 8.03, 8.03},    {"Llama3.1-70B", 70.6, 70.6},
      {"llama3-405b", 405.9, 405.9},  {"mixtral-8x7b", 46.7, 12.9}, {"mixtral-8x22b", 140.6, 39.2},
      {"qwen3-8b", 8.19, 8.19},       {"qwen3-32b", 32.8, 32.8},    {"qwen3-30b-a3b", 30.5, 3.35},
      {"qwen3-235b-a22b", 235, 22.2}, {"deepseek-v3", 671, 37.5}};
  EXPECT_EQ(std::size(billions), builtin_model_names().size());
  for (const auto& [name, total, active] : billions) {
    EXPECT_NEAR(total_parameters(model_in(name)) / 1e9 / total, 1, 0.003) << name;
    EXPECT_NEAR(active_parameters(model_in(name)) / 1e9 / active, 1, 0.003) << name;
  }
  EXPECT_THAT(error_of([] { model_in("llama3"); }), HasSubstr("one of: deepseek-v3"));
}

TEST(ModelConfig, TheFamilyDecidesWhatNoKeySays) {
  const Transformer gpt = model_in(config_with(R"("model_type": "gpt2", "n_inner": null)"));
  EXPECT_TRUE(gpt.tied && !gpt.gated);
  EXPECT_EQ(gpt.ffn, 256);
  const Transformer llama = model_in(config_with(R"("model_type": "llama", "head_dim": 32)"));
  EXPECT_TRUE(!llama.tied && llama.gated);
  EXPECT_EQ(llama.head_size, 32);
  std::string warning;
  EXPECT_TRUE(load_model(config_with(R"("model_type": "new", "hidden_act": "silu")"), [&](std::string_view words) {
                warning = words;
              }).gated);
  EXPECT_THAT(warning, HasSubstr("three matrices"));
}

TEST(ModelConfig, ExpertsAndWindowsAreInSomeLayers) {
  const Transformer model =
      model_in(config_with(R"("model_type": "qwen2_moe", "num_experts": 8, "num_experts_per_tok": 2,
      "decoder_sparse_step": 2, "mlp_only_layers": [3], "shared_expert_intermediate_size": 48, "sliding_window": 10,
      "layer_types": ["sliding_attention", "full_attention", "sliding_attention", "full_attention"])"));
  EXPECT_THAT(model.dense_layers, ::testing::ElementsAre(true, false, true, true));
  EXPECT_EQ(model.shared_ffn, 48);
  EXPECT_DOUBLE_EQ(mean_keys(model, 100), (50 + 9.5) / 2);
  EXPECT_EQ(model_in(config_with(R"("model_type": "qwen2", "sliding_window": 10, "use_sliding_window": false)"))
                .windowed_layers,
            0);
}

// The shapes and sizes are recalled from the models' cards.
TEST(ModelConfig, FamiliesWithKeysOfTheirOwnHaveTheirPublishedSizes) {
  const std::tuple<const char*, double, double> billions[] = {
      {R"({"model_type": "llama4", "text_config": {"model_type": "llama4_text", "num_hidden_layers": 48,
          "hidden_size": 5120, "num_attention_heads": 40, "num_key_value_heads": 8, "intermediate_size": 8192,
          "intermediate_size_mlp": 16384, "num_local_experts": 128, "num_experts_per_tok": 1,
          "interleave_moe_layer_step": 2, "attention_chunk_size": 8192, "vocab_size": 202048}})",
       400, 17.2},
      {R"({"model_type": "gemma3", "text_config": {"model_type": "gemma3_text", "hidden_size": 2560,
          "intermediate_size": 10240, "num_hidden_layers": 34, "sliding_window": 1024}})",
       3.88, 3.88},
      {R"({"model_type": "qwen", "hidden_size": 4096, "intermediate_size": 22016, "kv_channels": 128,
          "num_attention_heads": 32, "num_hidden_layers": 32, "vocab_size": 151936})",
       7.72, 7.72},
      {R"({"model_type": "chatglm", "hidden_size": 4096, "ffn_hidden_size": 13696, "multi_query_group_num": 2,
          "num_attention_heads": 32, "num_layers": 28, "padded_vocab_size": 65024})",
       6.24, 6.24},
      {R"({"model_type": "ernie4_5_moe", "hidden_size": 2560, "intermediate_size": 12288, "moe_k": 6,
          "moe_intermediate_size": 1536, "moe_layer_start_index": 1, "moe_num_experts": 64, "moe_num_shared_experts": 2,
          "num_attention_heads": 20, "num_key_value_heads": 4, "num_hidden_layers": 28, "vocab_size": 103424,
          "tie_word_embeddings": true})",
       21.8, 3.35},
      {R"({"model_type": "internvl_chat", "llm_config": {"model_type": "internlm2", "hidden_size": 4096,
          "intermediate_size": 14336, "num_attention_heads": 32, "num_key_value_heads": 8, "num_hidden_layers": 32,
          "vocab_size": 92553}})",
       7.74, 7.74}};
  for (const auto& [keys, total, active] : billions) {
    InputFile file("config.json");
    file.contents = std::make_shared<const std::string>(keys);
    EXPECT_NEAR(total_parameters(model_in(file)) / 1e9 / total, 1, 0.005) << keys;
    EXPECT_NEAR(active_parameters(model_in(file)) / 1e9 / active, 1, 0.005) << keys;
  }
  EXPECT_DOUBLE_EQ(mean_keys(model_in(config_with(R"("model_type": "llama4", "attention_chunk_size": 10)")), 100),
                   (50 + 3 * 5) / 4.0);
}

TEST(ModelConfig, AFolderWithANestedConfigAsWindowsSavesIt) {
  const Scratch scratch;
  scratch.write("config.json", "\xEF\xBB\xBF{\r\n\t\"model_type\":\"gemma3\",\r\n\t\"text_config\":" +
                                   *config_with(R"("a":1)").contents + "}");
  EXPECT_EQ(model_in(scratch.path()).hidden, 64);
}

TEST(ModelConfig, WhatIsWrongIsNamedWithItsLine) {
  const auto error = [](const std::string& keys) { return error_of([&] { model_in(config_with(keys)); }); };
  EXPECT_THAT(error(R"("model_type": "mamba2")"), HasSubstr("config.json:2: 'mamba2' has state-space"));
  EXPECT_THAT(error(R"("model_type": "t5")"), HasSubstr("has an encoder"));
  EXPECT_THAT(error(R"("num_key_value_heads": 3)"), HasSubstr("config.json:2: the 3 key-value heads must divide"));
  EXPECT_THAT(error(R"("intermediate_size": -1)"), HasSubstr("config.json:2"));
  EXPECT_THAT(error(R"("model_type": "kimi_linear", "linear_attn_config": {})"), HasSubstr("recurrent layers"));
  EXPECT_THAT(error(R"("model_type": "deberta-v2")"), HasSubstr("has an encoder"));
  EXPECT_THAT(error(R"("block_configs": [])"), HasSubstr("a shape of its own"));
  EXPECT_THAT(error(R"("n_experts": 16)"), HasSubstr("config.json:2: 'n_experts' suggests a mixture of experts"));
  EXPECT_THAT(error(R"("num_experts": 4)"), HasSubstr("'num_experts_per_tok' is missing"));
}

}  // namespace
}  // namespace ringside
