#include <algorithm>

#include "core/text.h"
#include "hardware/keys.h"

namespace ringside {

std::string Section::path(std::string_view key) const {
  return name_.empty() ? std::string(key) : text("{}.{}", name_, key);
}

bool Section::exists() const {
  const std::string prefix = path("");
  return std::any_of(spec_.settings.begin(), spec_.settings.end(),
                     [&](const Setting& setting) { return setting.path.starts_with(prefix); });
}

Place Section::place(std::string_view key) const {
  if (const Setting* setting = spec_.resolve(path(key))) return setting->place;
  const std::string prefix = path("");
  for (const Setting& setting : spec_.settings) {
    if (setting.path.starts_with(prefix)) return setting.place;
  }
  return {spec_.file, 1};
}

void Section::refuse(std::string_view key, const std::string& why) const {
  throw InputError(place(key), text("{}: {}", path(key), why));
}

std::optional<double> Section::value(std::string_view key) const {
  const Setting* setting = spec_.resolve(path(key));
  if (setting == nullptr) return std::nullopt;
  const Key& rule = *key_at(path(key));
  double number = 0;
  try {
    number = parse_value(rule.kind, setting->value);
  } catch (const InputError& error) {
    std::vector<std::string> constants;
    for (const Setting& other : spec_.settings) {
      if (other.path.starts_with("constants.")) constants.push_back(other.path.substr(other.path.find('.') + 1));
    }
    const std::string hint = suggestion(setting->value, constants);
    refuse(key, text("{}{}", error.what(), hint.ends_with('?') ? "; or " + hint : ""));
  }
  if (number < rule.least || number > rule.most) {
    refuse(key, text("{} is out of range; expected {} to {}", in_quotes(setting->value),
                     value_text(rule.kind, rule.least, 6), value_text(rule.kind, rule.most, 6)));
  }
  return number;
}

double Section::required(std::string_view key) const {
  if (const std::optional<double> number = value(key)) return *number;
  refuse(key, "this key is missing");
}

std::string Section::word(std::string_view key, std::string_view otherwise) const {
  const Setting* setting = spec_.resolve(path(key));
  return setting != nullptr ? setting->value : std::string(otherwise);
}

std::vector<std::string> Section::list(std::string_view key) const {
  const std::string joined = word(key);
  std::vector<std::string> items;
  for (const std::string_view item : split(joined, ',')) {
    if (!item.empty()) items.emplace_back(item);
  }
  return items;
}

bool Section::flag(std::string_view key, bool otherwise) const {
  if (!has(key)) return otherwise;
  const std::string answer = lower(word(key));
  if (answer == "true" || answer == "yes" || answer == "on" || answer == "1") return true;
  if (answer == "false" || answer == "no" || answer == "off" || answer == "0") return false;
  refuse(key, text("{} is neither true nor false", in_quotes(answer)));
}

}  // namespace ringside
