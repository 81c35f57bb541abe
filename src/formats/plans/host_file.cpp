#include "formats/plans/host_file.h"

#include <algorithm>
#include <cctype>
#include <map>
#include <set>

#include "core/host_list.h"
#include "core/text.h"
#include "core/units.h"
#include "formats/line_reader.h"
#include "formats/logs/scan.h"
#include "formats/plans/values.h"

namespace ringside {
namespace {

/// The words between blanks, and between the commas that are neither in a range's brackets nor in a key's value.
std::vector<std::string> host_words_in(std::string_view line) {
  constexpr std::size_t longest_host_line = 1 << 20;
  if (line.size() > longest_host_line) throw InputError("the line is longer than the limit of 1 MiB");
  std::vector<std::string> words(1);
  bool in_range = false;
  for (const char c : line) {
    in_range = c == '[' || (in_range && c != ']');
    std::string& word = words.back();
    if (is_blank(c) && (in_range || word.ends_with('=') || word.ends_with(':'))) continue;
    if (is_blank(c) || (c == ',' && !in_range && !word.starts_with("binding="))) {
      if (!word.empty()) words.emplace_back();
      continue;
    }
    if ((c == '=' || c == ':') && word.empty() && words.size() > 1) words.pop_back();
    words.back() += c;
  }
  if (words.back().empty()) words.pop_back();
  return words;
}

[[noreturn]] void refuse_host_line(std::string_view line) {
  throw InputError(text("expected HOST, HOST:COUNT or HOST slots=COUNT with a count of 1 or more, but found {}",
                        in_quotes(trim(line))));
}

void check_listed_host_count(std::size_t count) {
  if (count > most_plan_hosts) throw InputError(text("more hosts than the limit of {}", with_commas(most_plan_hosts)));
}

bool is_ip_address(const PlanHost& host) {
  return std::count(host.name.begin(), host.name.end(), '.') == 3 &&
         host.name.find_first_not_of("0123456789.") == std::string::npos;
}

/// A line of /etc/hosts would make two hosts of one node.
void refuse_address_beside_name(const std::vector<PlanHost>& hosts, std::string_view line) {
  const auto addresses = std::count_if(hosts.begin(), hosts.end(), is_ip_address);
  if (addresses == 1 && hosts.size() > 1)
    throw InputError(text("expected either a host's address or its name, but found {}", in_quotes(trim(line))));
}

}  // namespace

std::vector<HostEntry> parse_host_line(std::string_view line) {
  const auto count_in = [&](std::string_view word) {
    const std::int64_t count = to_integer(word).value_or(0);
    if (count < 1) refuse_host_line(line);
    return count;
  };
  std::vector<HostEntry> entries;
  for (const std::string& word : host_words_in(line.substr(0, line.find('#')))) {
    if (const std::size_t sign = word.find('='); sign != std::string::npos) {
      const std::string key = lower(word.substr(0, sign));
      const bool slots = scan::is_one_of(key, {"slots", "cpu", "count"});
      if (entries.empty() || (!slots && !scan::is_one_of(key, {"max_slots", "max-slots", "ifhn", "binding"})))
        refuse_host_line(line);
      if (slots) entries.back().slots = count_in(word.substr(sign + 1));
    } else if (const std::size_t colon = word.rfind(':'); colon != std::string::npos) {
      entries.push_back({word.substr(0, colon), count_in(word.substr(colon + 1))});
    } else {
      // "gpu01 8" would otherwise be two hosts.
      if (to_integer(word) && !entries.empty()) refuse_host_line(line);
      entries.push_back({word});
    }
  }
  return entries;
}

std::vector<PlanHost> hosts_in_line(std::string_view line) {
  const auto is_plain = [](unsigned char c) { return std::isalnum(c) != 0 || c == '.' || c == '_' || c == '-'; };
  std::vector<PlanHost> hosts;
  for (const HostEntry& entry : parse_host_line(line)) {
    if (entry.names.empty()) refuse_host_line(line);
    if (entry.slots > most_plan_ranks_per_node)
      throw InputError(text("{} has more slots than the limit of {}", in_quotes(entry.names),
                            with_commas(most_plan_ranks_per_node)));
    for (const std::string& name : expand_host_list(entry.names)) {
      if (name.front() == '-' || !std::all_of(name.begin(), name.end(), is_plain)) {
        throw InputError(text("the host is {}; expected letters, digits and any of '._-', and no hyphen first{}",
                              in_quotes(name),
                              name.find('@') != std::string::npos ? "; the login goes under the key 'ssh'" : ""));
      }
      hosts.push_back({name, name, entry.slots ? std::optional(static_cast<int>(*entry.slots)) : std::nullopt});
    }
    check_listed_host_count(hosts.size());
  }
  return hosts;
}

void refuse_repeated_hosts(const std::vector<PlanHost>& hosts) {
  check_listed_host_count(hosts.size());
  std::set<std::string_view> names;
  std::set<std::string> addresses;
  for (const PlanHost& host : hosts) {
    if (!names.insert(host.name).second || !addresses.insert(lower(host.address)).second)
      throw InputError(text("the host {} repeats the name or address of another", in_quotes(host.name)));
  }
  for (const std::string& address : addresses) {
    const std::string short_name = address.substr(0, address.find('.'));
    if (short_name != address && addresses.contains(short_name))
      throw InputError(
          text("{} and {} name the same host; expected only one of them", in_quotes(short_name), in_quotes(address)));
  }
}

std::vector<PlanHost> read_host_file(const InputFile& file) {
  std::vector<PlanHost> hosts;
  std::map<std::string, std::size_t> numbers;
  const auto add = [&](const PlanHost& host) {
    const auto [number, fresh] = numbers.try_emplace(lower(host.name), hosts.size());
    if (fresh) {
      hosts.push_back(host);
      return;
    }
    std::optional<int>& slots = hosts[number->second].slots;
    slots = slots.value_or(1) + host.slots.value_or(1);
    if (slots > most_plan_ranks_per_node)
      throw InputError(
          text("{} has more slots than the limit of {}", host.name, with_commas(most_plan_ranks_per_node)));
  };
  LineReader reader(file);
  for (std::string_view line; reader.next(line);) {
    // The heading of sinfo's output, or of a spreadsheet's column.
    static const std::set<std::string> headings{"hostname", "hostnames", "hosts", "nodes", "nodelist"};
    if (hosts.empty() && headings.contains(lower(trim(line)))) continue;
    at_place(reader.place(), [&] {
      const std::vector<PlanHost> listed = hosts_in_line(line);
      refuse_address_beside_name(listed, line);
      for (const PlanHost& host : listed) add(host);
      check_listed_host_count(hosts.size());
    });
  }
  if (hosts.empty()) throw InputError({reader.name()}, "the file names no host; expected a line such as gpu01 slots=8");
  at_place({reader.name()}, [&] { refuse_repeated_hosts(hosts); });
  return hosts;
}

}  // namespace ringside
