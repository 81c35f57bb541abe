#include "formats/simgrid/quantities.h"

#include <algorithm>
#include <array>
#include <map>

#include "core/error.h"
#include "core/text.h"
#include "core/units.h"
#include "hardware/simgrid/platform.h"

namespace ringside::simgrid {
namespace {

using UnitTable = std::map<std::string, double, std::less<>>;
using UnitPrefixes = std::array<std::string_view, 8>;

constexpr UnitPrefixes decimal_prefixes = {"k", "M", "G", "T", "P", "E", "Z", "Y"};
constexpr UnitPrefixes binary_prefixes = {"Ki", "Mi", "Gi", "Ti", "Pi", "Ei", "Zi", "Yi"};
constexpr UnitPrefixes spelled_prefixes = {"kilo", "mega", "giga", "tera", "peta", "exa", "zeta", "yotta"};

void add_prefixed_units(UnitTable& units, std::string_view unit, double value, const UnitPrefixes& prefixes,
                        double step) {
  units.emplace(unit, value);
  for (const std::string_view prefix : prefixes) units.emplace(text("{}{}", prefix, unit), value *= step);
}

double scaled_by_unit(std::string_view word, const UnitTable& units, std::string_view expected) {
  word = trim(word);
  const std::size_t digits = word.find_last_of("0123456789.") + 1;
  const std::optional<double> number = to_number(word.substr(0, digits));
  const std::string_view name = trim(word.substr(digits));
  const auto unit = units.find(name);
  if (number && *number >= 0 && (name.empty() || unit != units.end())) {
    const double value = name.empty() ? *number : *number * unit->second;
    if (is_computable(value)) return value;
    throw InputError(text("{} is beyond the limits of 1e-30 and 1e30", in_quotes(word)));
  }
  throw InputError(text("expected {}, but found {}", expected, in_quotes(word)));
}

}  // namespace

double to_seconds(std::string_view word) {
  static const UnitTable units = {{"w", 604800}, {"d", 86400}, {"h", 3600},  {"m", 60},    {"s", 1},
                                  {"ms", 1e-3},  {"us", 1e-6}, {"ns", 1e-9}, {"ps", 1e-12}};
  return scaled_by_unit(word, units, "a time such as 50us");
}

double to_bytes_per_second(std::string_view word) {
  static const UnitTable units = [] {
    UnitTable table;
    for (const auto& [unit, bytes] : {std::pair("Bps", 1.0), std::pair("bps", 0.125)}) {
      add_prefixed_units(table, unit, bytes, decimal_prefixes, 1000);
      add_prefixed_units(table, unit, bytes, binary_prefixes, 1024);
    }
    return table;
  }();
  return scaled_by_unit(word, units, "a bandwidth such as 125MBps (bytes) or 1Gbps (bits)");
}

double to_flops_per_second(std::string_view word) {
  static const UnitTable units = [] {
    UnitTable table;
    add_prefixed_units(table, "f", 1, decimal_prefixes, 1000);
    add_prefixed_units(table, "flops", 1, spelled_prefixes, 1000);
    return table;
  }();
  return scaled_by_unit(word, units, "a speed such as 1Gf");
}

std::vector<std::uint32_t> expand_radical(std::string_view words) {
  std::vector<std::uint32_t> numbers;
  for (const std::string_view range : split(words, ',')) {
    const std::vector<std::string_view> ends = split(range, '-');
    const std::int64_t first = to_integer(ends.front()).value_or(-1);
    const std::int64_t last = to_integer(ends.back()).value_or(-1);
    if (ends.size() > 2 || first < 0 || last < first || last > INT32_MAX) {
      throw InputError(text("expected ranges such as 0-3,7,9-11, but found {}", in_quotes(words)));
    }
    if (numbers.size() + (last - first) >= max_hosts) {
      throw InputError(text("it names more than the limit of {}", counted(max_hosts, "host")));
    }
    for (std::int64_t number = first; number <= last; ++number) numbers.push_back(static_cast<std::uint32_t>(number));
  }
  std::vector<std::uint32_t> sorted = numbers;
  std::sort(sorted.begin(), sorted.end());
  if (const auto twice = std::adjacent_find(sorted.begin(), sorted.end()); twice != sorted.end()) {
    throw InputError(text("it names {} twice", *twice));
  }
  return numbers;
}

}  // namespace ringside::simgrid
