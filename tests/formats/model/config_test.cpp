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
  EXPECT_THAT(error(R"("num_experts": 4)"), HasSubstr("'num_experts_per_tok' is missing"));
}

}  // namespace
}  // namespace ringside
