#pragma once

#include <functional>
#include <string>
#include <string_view>
#include <vector>

#include "formats/input/input_file.h"
#include "workload/step/transformer.h"

namespace ringside {

std::vector<std::string> builtin_model_names();

/// A built-in model, a Hugging Face config.json, or a folder that holds one. `warn` is told what had to be assumed.
Transformer load_model(const InputFile& file, const std::function<void(std::string_view)>& warn);

}  // namespace ringside
