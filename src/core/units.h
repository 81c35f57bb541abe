#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace ringside {

/// The most ranks that any command accepts.
constexpr int most_ranks = 1 << 22;

/// Whether a time, rate or amount is 0 or within 1e-30 to 1e30, so that their products and quotients stay finite.
constexpr bool is_computable(double value) { return value == 0 || (value >= 1e-30 && value <= 1e30); }

/// The whole of `word` as a finite number; nothing if it is anything else.
std::optional<double> to_number(std::string_view word);
std::optional<std::int64_t> to_integer(std::string_view word);

// These read what a person types, and throw an InputError that says what was expected. None accepts a negative value.

/// "4096", "16K", "16GiB": powers of 1024, as in nccl-tests.
std::uint64_t parse_size(std::string_view word);
/// "1K,256K,64M" or "FIRST:LAST:FACTOR".
std::vector<std::uint64_t> parse_sizes(std::string_view words);
/// Bytes per second from "50GB/s", "400Gb/s" or "400Gbps". The unit is required, and the case of its B counts.
double parse_bandwidth(std::string_view word);
/// Seconds from "2.5us". The unit is required, except for zero.
double parse_seconds(std::string_view word);

/// Three or four significant digits, without an exponent where that is reasonable.
std::string format_number(double number);
/// "16 GiB", "1.5 KiB", "96 B".
std::string format_bytes(double bytes);
/// "12.35 us".
std::string format_seconds(double seconds);
/// "48.9 GB/s".
std::string format_bandwidth(double bytes_per_second);

}  // namespace ringside
