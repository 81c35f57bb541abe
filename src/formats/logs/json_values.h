#pragma once

#include <nlohmann/json_fwd.hpp>

#include <cstdint>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "formats/logs/table_reader.h"

namespace ringside {

/// A view of a JSON value, or of a missing one. Its accessors throw an InputError that names the key for a value of
/// the wrong kind; null counts as missing.
class JsonView {
 public:
  JsonView(const nlohmann::json* value, std::string name);

  bool exists() const { return value_ != nullptr; }
  /// Missing unless this is an object with that key.
  JsonView operator[](const char* key) const;
  const std::string& name() const { return name_; }

  std::vector<JsonView> list() const;
  /// An object's values, each named by its key.
  std::vector<JsonView> members() const;
  /// A string, or a number or truth value as it is written; empty if missing.
  std::string words() const;
  /// At least 0. It may stand in a string, where "nan" and "N/A" count as missing.
  std::optional<double> number() const;
  std::optional<std::int64_t> integer(std::int64_t least = 0, std::int64_t most = std::int64_t{1} << 62) const;
  /// From 1 to most_ranks.
  std::optional<int> count() const;

 private:
  [[noreturn]] void refuse(std::string_view expected) const;

  const nlohmann::json* value_;
  std::string name_;
};

/// Adds the runs that `predict` or `read` wrote.
void read_ringside_json(const JsonView& whole, LogFile& file);
/// Adds the run in nccl-tests' -J file.
void read_nccl_tests_json(const JsonView& whole, LogFile& file);
/// Adds one of rccl-tests' records, which holds the in-place or the out-of-place result of one size.
void read_rccl_record(const JsonView& record, LogFile& file);

}  // namespace ringside
