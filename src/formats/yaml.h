#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "core/error.h"
#include "formats/input/input_file.h"

namespace ringside {

/// A YAML value with its place, and with aliases and `<<` merges expanded. The accessors throw InputErrors.
struct Yaml {
  enum class Kind : std::uint8_t { null, scalar, list, map };

  Kind kind = Kind::null;
  std::string key;  // in the parent, if that is a map
  std::string value;
  std::vector<Yaml> children;
  Place place;

  /// A map's entry, whatever the case of its key; null if there is none.
  const Yaml* find(std::string_view name) const;
  const Yaml& at(std::string_view name) const;
  /// Checks that this is a map with no key outside `known`, and suggests the closest otherwise.
  void expect_keys(const std::vector<std::string>& known) const;

  const std::string& scalar() const;
  const std::vector<Yaml>& list() const;
  const std::vector<Yaml>& map() const;
  std::int64_t integer(std::int64_t least, std::int64_t most) const;
  double number() const;
  bool boolean() const;
};

/// Refuses an empty document, several documents, repeated keys, more than 64 levels and more than a million values.
Yaml parse_yaml(const std::string& source, const std::string& file);

/// yaml-cpp's scanner takes hundreds of times as much memory.
constexpr std::size_t largest_yaml_file_bytes = 2 << 20;
Yaml read_yaml(const InputFile& file);

}  // namespace ringside
