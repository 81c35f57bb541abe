#include "core/units.h"

#include <algorithm>
#include <array>
#include <charconv>
#include <cmath>
#include <span>

#include "core/error.h"
#include "core/text.h"

namespace ringside {
namespace {

struct Unit {
  std::string_view name;
  double factor;
};

constexpr auto byte_units = std::to_array<Unit>(
    {{"B", 1}, {"KiB", 0x1p10}, {"MiB", 0x1p20}, {"GiB", 0x1p30}, {"TiB", 0x1p40}, {"PiB", 0x1p50}});
constexpr auto time_units = std::to_array<Unit>({{"ps", 1e-12}, {"ns", 1e-9}, {"us", 1e-6}, {"ms", 1e-3}, {"s", 1}});
constexpr auto rate_units =
    std::to_array<Unit>({{"B/s", 1}, {"kB/s", 1e3}, {"MB/s", 1e6}, {"GB/s", 1e9}, {"TB/s", 1e12}});
constexpr std::string_view prefixes = "kmgtp";
constexpr double largest_size = 0x1p50;
constexpr std::size_t most_sizes = 4096;

struct Quantity {
  double number;
  std::string_view unit;
};

std::optional<Quantity> split_unit(std::string_view word) {
  word = trim(word);
  double number = 0;
  const auto [end, error] = std::from_chars(word.data(), word.data() + word.size(), number);
  if (error != std::errc{} || !std::isfinite(number) || std::signbit(number)) return std::nullopt;
  return Quantity{number, trim(word.substr(end - word.data()))};
}

/// Removes a leading K, M, G, T or P from `unit`, and gives its power: 0 if there is none.
int take_prefix(std::string_view& unit) {
  const std::size_t at = unit.empty() ? std::string_view::npos : prefixes.find(lower(unit.substr(0, 1)));
  if (at == std::string_view::npos) return 0;
  unit.remove_prefix(1);
  return static_cast<int>(at) + 1;
}

template <typename Number>
std::optional<Number> whole_word(std::string_view word) {
  if (word.size() > 1 && word[0] == '+' && word[1] != '-') word.remove_prefix(1);
  Number number = 0;
  const auto [end, error] = std::from_chars(word.data(), word.data() + word.size(), number);
  if (error != std::errc{} || end != word.data() + word.size()) return std::nullopt;
  return number;
}

std::string in_largest_unit(double value, std::span<const Unit> units) {
  const Unit* best = units.data();
  for (const Unit& unit : units) {
    if (std::abs(value) >= unit.factor * 0.99995) best = &unit;
  }
  return text("{} {}", format_number(value / best->factor), best->name);
}

}  // namespace

std::optional<double> to_number(std::string_view word) {
  const std::optional<double> number = whole_word<double>(word);
  return number && std::isfinite(*number) ? number : std::nullopt;
}

std::optional<std::int64_t> to_integer(std::string_view word) { return whole_word<std::int64_t>(word); }

std::uint64_t parse_size(std::string_view word) {
  if (std::optional<Quantity> size = split_unit(word)) {
    const int power = take_prefix(size->unit);
    const std::string rest = lower(size->unit);
    const double bytes = std::ldexp(size->number, 10 * power);
    if (rest.empty() || rest == "b" || (rest == "ib" && power > 0)) {
      if (bytes > largest_size) throw InputError(text("the size {} is above the limit of 1 PiB", in_quotes(word)));
      if (bytes == std::floor(bytes)) return static_cast<std::uint64_t>(bytes);
    }
  }
  throw InputError(text("{} is not a size; expected whole bytes such as 4096, 256K or 16G", in_quotes(word)));
}

std::vector<std::uint64_t> parse_sizes(std::string_view words) {
  std::vector<std::uint64_t> sizes;
  const std::vector<std::string_view> range = split(words, ':');
  if (range.size() == 1) {
    for (const std::string_view word : split(words, ',')) sizes.push_back(parse_size(word));
    return sizes;
  }
  const std::uint64_t first = parse_size(range[0]);
  const std::uint64_t last = parse_size(range[1]);
  const double factor = range.size() == 2 ? 2 : to_number(range[2]).value_or(0);
  if (range.size() > 3 || factor <= 1 || first > last) {
    throw InputError(
        text("{} is not a range of sizes; expected FIRST:LAST:FACTOR, such as 8:16G:2, with FIRST at most "
             "LAST and FACTOR above 1",
             in_quotes(words)));
  }
  for (auto size = static_cast<double>(first); size <= last; size = std::max(size + 1, std::floor(size * factor))) {
    if (sizes.size() == most_sizes) throw InputError(text("{} has over {} sizes", in_quotes(words), most_sizes));
    sizes.push_back(static_cast<std::uint64_t>(size));
  }
  return sizes;
}

double parse_bandwidth(std::string_view word) {
  if (std::optional<Quantity> rate = split_unit(word)) {
    std::string_view unit = rate->unit;
    const bool all_lower_case = unit == lower(unit);
    const int power = take_prefix(unit);
    const bool binary = power > 0 && unit.starts_with('i');
    if (binary) unit.remove_prefix(1);
    const double scaled = rate->number * std::pow(binary ? 1024 : 1000, power);
    if (unit == "B/s" || unit == "Bps") return scaled;
    // People write "gb/s" for either unit, and so only the spelled-out form may be all in lower case.
    if (unit == "bit/s" || ((unit == "b/s" || unit == "bps") && (!all_lower_case || power < 2))) return scaled / 8;
  }
  throw InputError(
      text("{} is not a bandwidth; expected a number and its unit, such as 50GB/s (bytes) or 400Gb/s (bits)",
           in_quotes(word)));
}

double parse_seconds(std::string_view word) {
  if (const std::vector<std::string_view> clock = split(word, ':'); clock.size() == 3) {
    const auto part = [&](std::size_t at) { return static_cast<double>(to_integer(clock[at]).value_or(-1)); };
    if (std::min({part(0), part(1), part(2)}) >= 0) return 3600 * part(0) + 60 * part(1) + part(2);
  }
  if (const std::optional<Quantity> time = split_unit(word)) {
    const std::string name = lower(time->unit);
    if (time->number == 0 && name.empty()) return 0;
    if (name == "µs" || name == "μs") return time->number * 1e-6;
    if (name == "min") return time->number * 60;
    if (name == "h") return time->number * 3600;
    for (const Unit& unit : time_units) {
      if (name == unit.name) return time->number * unit.factor;
    }
  }
  throw InputError(
      text("{} is not a time; expected a number and its unit, such as 300ns, 2.5us, 10s or 90min", in_quotes(word)));
}

std::string format_number(double number) {
  const double size = std::abs(number);
  return size >= 9999.5 && size < 1e15 ? text("{:.0f}", number) : text("{:.4g}", number);
}

std::string format_bytes(double bytes) { return in_largest_unit(bytes, byte_units); }

std::string format_seconds(double seconds) { return seconds == 0 ? "0 s" : in_largest_unit(seconds, time_units); }

std::string format_bandwidth(double bytes_per_second) { return in_largest_unit(bytes_per_second, rate_units); }

}  // namespace ringside
