#include "core/host_list.h"

#include <algorithm>
#include <cstdint>
#include <tuple>

#include "core/error.h"
#include "core/text.h"
#include "core/units.h"

namespace ringside {
namespace {

constexpr std::size_t longest_host_name = 255;

void check_host_count(std::size_t count) {
  if (count > most_listed_hosts)
    throw InputError(text("a list names more than the limit of {} hosts", with_commas(most_listed_hosts)));
}

/// Of "01-03,07", with their leading zeros.
std::vector<std::string> numbers_in_brackets(std::string_view ranges) {
  std::vector<std::string> numbers;
  for (const std::string_view range : split(ranges, ',')) {
    const std::vector<std::string_view> ends = split(range, '-');
    const std::int64_t first = to_integer(ends.front()).value_or(-1);
    const std::int64_t last = to_integer(ends.back()).value_or(-1);
    if (ends.size() > 2 || first < 0 || last < first)
      throw InputError(text("expected a range such as 01-16 in a list of hosts, not {}", in_quotes(range)));
    check_host_count(numbers.size() + static_cast<std::size_t>(last - first) + 1);
    for (std::int64_t step = 0; step <= last - first; ++step)
      numbers.push_back(text("{:0{}}", first + step, std::min(ends.front().size(), longest_host_name)));
  }
  return numbers;
}

/// "gpu" and "07". A number that is too long to count with stays in the prefix.
struct NumberedName {
  std::string_view prefix;
  std::string_view digits;

  explicit NumberedName(std::string_view name) {
    constexpr std::size_t most_digits = 9;
    std::size_t length = name.find_last_not_of("0123456789") + 1;
    if (name.size() - length > most_digits) length = name.size();
    prefix = name.substr(0, length);
    digits = name.substr(length);
  }

  std::int64_t number() const { return to_integer(digits).value_or(-1); }
};

}  // namespace

std::vector<std::string> expand_host_list(std::string_view list) {
  std::vector<std::string> hosts;
  std::vector<std::string> names = {""};  // of the item that is being read
  for (std::size_t at = 0; at <= list.size(); ++at) {
    if (at == list.size() || list[at] == ',') {
      if (!names.front().empty()) hosts.insert(hosts.end(), names.begin(), names.end());
      names = {""};
      continue;
    }
    std::vector<std::string> endings = {std::string(1, list[at])};
    if (list[at] == '[') {
      const std::size_t close = list.find(']', at);
      if (close == std::string_view::npos) throw InputError(text("the list of hosts {} lacks a ']'", in_quotes(list)));
      endings = numbers_in_brackets(list.substr(at + 1, close - at - 1));
      at = close;
    }
    check_host_count(hosts.size() + names.size() * endings.size());
    if (names.back().size() > longest_host_name)
      throw InputError(text("a host's name is too long: {}", in_quotes(list)));
    std::vector<std::string> longer;
    for (const std::string& name : names) {
      for (const std::string& ending : endings) longer.push_back(name + ending);
    }
    names = std::move(longer);
  }
  return hosts;
}

std::vector<std::string> in_host_order(std::vector<std::string> hosts) {
  const auto key = [](std::string_view host) {
    const NumberedName name(host);
    return std::tuple(name.prefix, name.digits.size(), name.digits);
  };
  std::sort(hosts.begin(), hosts.end(), [&](const auto& a, const auto& b) { return key(a) < key(b); });
  hosts.erase(std::unique(hosts.begin(), hosts.end()), hosts.end());
  return hosts;
}

std::string compact_host_list(const std::vector<std::string>& hosts) {
  std::vector<std::string> items;
  for (std::size_t at = 0; at < hosts.size();) {
    const std::size_t start = at;
    const std::string_view prefix = NumberedName(hosts[at]).prefix;
    std::vector<std::string> ranges;
    while (at < hosts.size()) {
      const NumberedName first(hosts[at]);
      if (first.prefix != prefix || first.digits.empty()) break;
      std::int64_t count = 1;
      for (++at; at < hosts.size(); ++at, ++count) {
        if (hosts[at] != text("{}{:0{}}", prefix, first.number() + count, first.digits.size())) break;
      }
      ranges.push_back(count == 1 ? std::string(first.digits)
                                  : text("{}-{}", first.digits, hosts[at - 1].substr(prefix.size())));
    }
    at = std::max(at, start + 1);
    items.push_back(at == start + 1 ? hosts[start] : text("{}[{}]", prefix, join(ranges, ",")));
  }
  return join(items, ",");
}

}  // namespace ringside
