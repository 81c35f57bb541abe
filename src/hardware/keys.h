#pragma once

#include <cstdint>
#include <limits>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "hardware/spec.h"

namespace ringside {

enum class ValueKind : std::uint8_t { word, list, flag, shape, count, number, seconds, bandwidth, bytes };

/// A key that a section of a machine file may have.
struct Key {
  std::string_view name;
  ValueKind kind = ValueKind::word;
  double least = 0;  // with `most`, what a count or a quantity may be, in seconds, bytes and bytes per second
  double most = std::numeric_limits<double>::max();
};

/// The keys of "" (the top of the file), "host", "levels.NAME" and so on; none if there is no such section.
std::span<const Key> keys_of(std::string_view section);
/// Null for a constant, and for a path that no file may have.
const Key* key_at(std::string_view path);
/// Every path but the constants' that this machine has or could have.
std::vector<std::string> possible_paths(const MachineSpec& spec);

/// Whether the kind is a count or a quantity.
constexpr bool is_numeric(ValueKind kind) { return kind >= ValueKind::count; }
/// A numeric value in seconds, bytes or bytes per second. Throws an InputError that says what was expected.
double parse_value(ValueKind kind, std::string_view word);
/// The reverse, to this many significant digits.
std::string value_text(ValueKind kind, double value, int digits);

/// The values of one section, with constants looked up. Errors name the place of the value.
class Section {
 public:
  Section(const MachineSpec& spec, std::string name) : spec_(spec), name_(std::move(name)) {}

  /// Whether the file has any key of this section.
  bool exists() const;
  bool has(std::string_view key) const { return spec_.find(path(key)) != nullptr; }
  /// A count or a quantity, checked against its Key.
  std::optional<double> value(std::string_view key) const;
  double required(std::string_view key) const;
  int count(std::string_view key, int otherwise) const { return static_cast<int>(value(key).value_or(otherwise)); }
  std::string word(std::string_view key, std::string_view otherwise = "") const;
  std::vector<std::string> list(std::string_view key) const;
  bool flag(std::string_view key, bool otherwise = false) const;
  /// Of the key's value or, if it is absent, of the section.
  Place place(std::string_view key) const;
  [[noreturn]] void refuse(std::string_view key, const std::string& why) const;

 private:
  std::string path(std::string_view key) const;

  const MachineSpec& spec_;
  std::string name_;
};

}  // namespace ringside
