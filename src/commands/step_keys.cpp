#include "commands/step.h"
#include "core/text.h"
#include "core/units.h"

namespace ringside::commands {
namespace {

int count_from(const std::string& word, int least = 1, int most = most_ranks) {
  const std::int64_t count = to_integer(word).value_or(-1);
  if (count < least || count > most)
    throw InputError(text("{} is not a whole number from {} to {}", in_quotes(word), least, with_commas(most)));
  return static_cast<int>(count);
}

/// "8k" is 8,192.
int tokens_from(const std::string& word) {
  constexpr int max_tokens = 1 << 26;
  if (!lower(word).ends_with('k')) return count_from(word, 1, max_tokens);
  return 1024 * count_from(word.substr(0, word.size() - 1), 1, max_tokens / 1024);
}

template <typename Choice>
Choice choice_from(const std::string& word, const std::vector<std::string>& names) {
  return static_cast<Choice>(position_among(word, names, "value"));
}

bool is_yes(const std::string& word) {
  return position_among(word, {"yes", "no", "true", "false", "1", "0"}, "value") % 2 == 0;
}

void set_precision(StepSettings& to, const std::string& word) {
  const std::string name = lower(word) == "mxfp8" ? "fp8" : lower(word) == "nvfp4" ? "fp4" : word;
  to.software.precision = choice_from<Precision>(name, {precision_names.begin(), precision_names.end()});
}

void set_stages(StepSettings& to, const std::string& word) {
  const bool is_list = !word.empty() && is_digit(word.front());
  to.software.balanced_stages = !is_list && position_among(word, {"even", "balanced"}, "value") == 1;
  to.software.stage_layers.clear();
  if (!is_list) return;
  for (const std::string_view layers : split(word, ','))
    to.software.stage_layers.push_back(count_from(std::string(layers), 0));
}

void set_named_constant(StepSettings& to, const std::string& word) {
  const std::vector<std::string_view> sides = split(word, '=');
  if (sides.size() != 2) throw InputError(text("{} is not NAME=VALUE", in_quotes(word)));
  set_constant(to.constants, sides[0], sides[1]);
}

void set_gradient_bytes(StepSettings& to, const std::string& word) {
  to.software.gradient_bytes = 2 + 2 * static_cast<int>(position_among(word, {"2", "4", "6"}, "value"));
}

using To = StepSettings&;
using Word = const std::string&;

constexpr StepKey step_key_table[] = {
    {"sequence", "N", "Tokens in a sequence, such as 8192 or 8k; required",
     [](To to, Word word) { to.sequence = tokens_from(word); }},
    {"global-batch", "N", "Sequences in a step; required",
     [](To to, Word word) { to.global_batch = count_from(word); }},
    {"gpus", "N", "The job's GPUs (default: all of the machine's)",
     [](To to, Word word) { to.gpus = count_from(word); }},
    {"dp", "N", "Data parallelism. This and the next nine are searched if left out",
     [](To to, Word word) { to.layout.dp = count_from(word); }},
    {"tp", "N", "Tensor parallelism", [](To to, Word word) { to.layout.tp = count_from(word); }},
    {"pp", "N", "Pipeline stages", [](To to, Word word) { to.layout.pp = count_from(word); }},
    {"cp", "N", "Context parallelism", [](To to, Word word) { to.layout.cp = count_from(word); }},
    {"ep", "N", "Expert parallelism", [](To to, Word word) { to.layout.ep = count_from(word); }},
    {"vp", "N", "Chunks per stage; above 1, the pipeline is interleaved",
     [](To to, Word word) { to.layout.vp = count_from(word); }},
    {"micro-batch", "N", "Sequences in a microbatch",
     [](To to, Word word) { to.layout.micro_batch = count_from(word); }},
    {"zero", "STAGE", "0 (DDP), 1 (distributed optimiser), 2 or 3 (FSDP)",
     [](To to, Word word) { to.layout.zero = count_from(word, 0, 3); }},
    {"shard-group", "N", "Shard over this many ranks, and replicate beyond them (HSDP)",
     [](To to, Word word) { to.layout.shard_group = count_from(word); }},
    {"recompute", "WHAT", "none, attention, ops, half or full",
     [](To to, Word word) {
       to.layout.recompute = choice_from<Recompute>(word, {recompute_names.begin(), recompute_names.end()});
     }},
    {"stages", "LAYERS", "even (the default), balanced, or each chunk's layers, as in 9,10,10,3", set_stages},
    {"precision", "NAME", "bf16 (the default), fp16, fp8 or fp4", set_precision},
    {"gradient-bytes", "N", "2, 4, or 6 to keep both (default: 4, or 2 with fp16)", set_gradient_bytes},
    {"attention", "KERNEL", "best (the default), flash2, flash1 or unfused",
     [](To to, Word word) {
       to.software.attention = choice_from<AttentionKernel>(word, {"best", "flash2", "flash1", "unfused"});
     }},
    {"loss", "KERNEL", "fused, megatron (the default) or float32",
     [](To to, Word word) { to.software.loss = choice_from<LossKernel>(word, {"fused", "megatron", "float32"}); }},
    {"context", "HOW", "ring (the default), allgather or ulysses",
     [](To to, Word word) {
       to.software.context = choice_from<ContextExchange>(word, {"ring", "allgather", "ulysses"});
     }},
    {"fused", "YES|NO", "Elementwise work is fused or compiled (default: yes)",
     [](To to, Word word) { to.software.fused = is_yes(word); }},
    {"sp", "YES|NO", "Sequence parallelism (default: yes)",
     [](To to, Word word) { to.software.sequence_parallel = is_yes(word); }},
    {"tp-overlap", "YES|NO", "Tensor communication overlaps its products (default: no)",
     [](To to, Word word) { to.software.tensor_overlap = is_yes(word); }},
    {"overlap", "YES|NO", "Data-parallel calls and interleaved sends overlap (default: yes)",
     [](To to, Word word) { to.software.overlap = is_yes(word); }},
    {"ep-overlap", "YES|NO", "Expert communication overlaps another microbatch (default: no)",
     [](To to, Word word) { to.software.expert_overlap = is_yes(word); }},
    {"deepep", "YES|NO", "A token is sent once to each destination (default: no)",
     [](To to, Word word) { to.software.deepep = is_yes(word); }},
    {"gpu", "NAME", "The GPU, such as A100-40GB (default: the machine's)",
     [](To to, Word word) { to.gpu.name = word; }},
    {"gpu-flops", "NUMBER", "Its dense 16-bit peak per second, such as 989e12",
     [](To to, Word word) {
       to.gpu.flops_per_second = to_number(word);
       if (!to.gpu.flops_per_second) throw InputError(text("{} is not a number", in_quotes(word)));
     }},
    {"gpu-bandwidth", "RATE", "Of its memory, such as 3350GB/s",
     [](To to, Word word) { to.gpu.memory_bytes_per_second = parse_bandwidth(word); }},
    {"gpu-memory", "SIZE", "Its memory, such as 94GiB; here a GB is 10^9 bytes, as on data sheets",
     [](To to, Word word) {
       const double scale = lower(word).ends_with("gb") ? 1e9 / (1 << 30) : 1;
       to.gpu.memory_bytes = static_cast<double>(parse_size(word)) * scale;
     }},
    {"constant", "NAME=VALUE", "Change a constant of the kernels' model", set_named_constant},
};

}  // namespace

std::span<const StepKey> step_keys() { return step_key_table; }

const StepKey* find_step_key(const std::string& key) {
  for (const StepKey& row : step_key_table) {
    if (machine_key(row.name) == machine_key(key)) return &row;
  }
  return nullptr;
}

StepSettings step_settings(const std::vector<Override>& given) {
  StepSettings settings;
  for (const auto& [name, value] : given) {
    const StepKey* key = find_step_key(name);
    if (key == nullptr) throw InputError(text("step has no option {}", in_quotes(name)));
    try {
      key->set(settings, value);
    } catch (const InputError& error) {
      throw InputError(text("--{}: {}", key->name, error.what()));
    }
  }
  return settings;
}

}  // namespace ringside::commands
