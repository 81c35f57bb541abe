#include "hardware/nccl_lists.h"

#include <algorithm>

#include "core/text.h"

namespace ringside {

const std::vector<std::string>& nccl_algorithm_words() {
  static const std::vector<std::string> words{"ring", "tree",          "nvls",        "nvlstree",
                                              "pat",  "collnetdirect", "collnetchain"};
  return words;
}

const std::vector<std::string>& nccl_protocol_words() {
  static const std::vector<std::string> words{"LL", "LL128", "Simple"};
  return words;
}

std::vector<std::string> choices_left(std::string_view value, Collective collective, std::vector<std::string> choices) {
  std::string_view list = "^";
  for (const std::string_view part : split(value, ';')) {
    const std::size_t colon = part.find(':');
    if (!part.empty() &&
        (colon == std::string_view::npos || find_collective(trim(part.substr(0, colon))) == collective))
      list = trim(part.substr(colon + 1));
  }
  const bool excludes = list.starts_with('^');
  const std::vector<std::string_view> names = split(list.substr(excludes ? 1 : 0), ',');
  std::erase_if(choices, [&](const std::string& choice) {
    const auto is_it = [&](std::string_view name) { return without_separators(name) == lower(choice); };
    return std::any_of(names.begin(), names.end(), is_it) == excludes;
  });
  return choices;
}

std::string unknown_choice_in(std::string_view value, const std::vector<std::string>& choices) {
  for (const std::string_view part : split(value, ';')) {
    for (std::string_view name : split(part.substr(part.find(':') + 1), ',')) {
      if (name.starts_with('^')) name.remove_prefix(1);
      const auto is_it = [&](const std::string& choice) { return without_separators(name) == lower(choice); };
      if (!name.empty() && std::none_of(choices.begin(), choices.end(), is_it)) return std::string(name);
    }
  }
  return {};
}

}  // namespace ringside
