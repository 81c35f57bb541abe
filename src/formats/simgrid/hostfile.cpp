#include "formats/simgrid/hostfile.h"

#include <algorithm>
#include <numeric>
#include <span>
#include <unordered_map>

#include "core/text.h"
#include "core/units.h"
#include "formats/trace/sources.h"

namespace ringside {
namespace {

std::vector<std::string> all_host_names(const Machine& machine) {
  std::vector<std::string> names;
  names.reserve(machine.hosts.size());
  for (EndpointId host = 0; host < machine.hosts.size(); ++host) names.push_back(machine.topology->endpoint_name(host));
  return names;
}

struct HostRange {
  EndpointId first = 0;
  EndpointId count = 1;
};

struct HostEntry {
  std::string_view name;
  std::int64_t slots = 1;
};

/// HOST, SimGrid's and MPICH's HOST:COUNT, or Open MPI's HOST slots=COUNT.
HostEntry parse_host_entry(std::string_view line) {
  const std::vector<std::string_view> words = split_blanks(line.substr(0, line.find('#')));
  HostEntry entry{line};
  if (const std::size_t colon = line.rfind(':');
      colon != std::string_view::npos && line.find('=') == std::string_view::npos) {
    entry = {trim(line.substr(0, colon)), to_integer(trim(line.substr(colon + 1))).value_or(0)};
  } else if (!words.empty()) {
    entry.name = words.front();
    for (const std::string_view word : std::span(words).subspan(1)) {
      if (word.starts_with("max_slots=") || word.starts_with("max-slots=")) continue;
      entry.slots = word.starts_with("slots=") ? to_integer(word.substr(word.find('=') + 1)).value_or(0) : 0;
      if (entry.slots < 1) break;
    }
  }
  if (entry.slots >= 1) return entry;
  throw InputError(
      text("expected HOST, HOST:COUNT or HOST slots=COUNT with a count of 1 or more, but found {}", in_quotes(line)));
}

}  // namespace

std::vector<EndpointId> read_hostfile(const std::string& path, const Machine& machine) {
  const std::vector<std::string> names = all_host_names(machine);
  std::unordered_map<std::string_view, HostRange> hosts(names.size());
  for (EndpointId host = 0; host < names.size(); ++host) hosts.emplace(names[host], HostRange{host});
  // The name of a node, such as node3 for node3.gpu0, stands for its hosts in turn.
  const auto per_node = static_cast<EndpointId>(machine.shape.hosts_per_node);
  for (EndpointId host = 0; per_node > 1 && host < names.size(); host += per_node) {
    hosts.emplace(std::string_view(names[host]).substr(0, names[host].rfind('.')), HostRange{host, per_node});
  }

  std::vector<EndpointId> entries;
  LineReader reader(path);
  for (std::string_view line; next_content_line(reader, line);) {
    const auto [name, count] = hosts.contains(trim(line))
                                   ? HostEntry{trim(line)}
                                   : at_place(reader.place(), [&] { return parse_host_entry(trim(line)); });
    const auto found = hosts.find(name);
    if (found == hosts.end()) {
      throw InputError(reader.place(),
                       text("{} has no host {}; {}", machine.name, in_quotes(name), suggestion(name, names)));
    }
    if (count > most_ranks - static_cast<std::int64_t>(entries.size())) {
      throw InputError(reader.place(), text("the hostfile exceeds the limit of {}", counted(most_ranks, "rank")));
    }
    for (std::int64_t slot = 0; slot < count; ++slot)
      entries.push_back(found->second.first + slot % found->second.count);
  }
  if (entries.empty()) throw InputError({reader.name()}, "the file is empty; expected one host name per line");
  return entries;
}

std::vector<EndpointId> hosts_by_name(const Machine& machine) {
  const std::vector<std::string> names = all_host_names(machine);
  std::vector<EndpointId> hosts(names.size());
  std::iota(hosts.begin(), hosts.end(), 0);
  std::sort(hosts.begin(), hosts.end(), [&](EndpointId a, EndpointId b) { return names[a] < names[b]; });
  return hosts;
}

std::vector<EndpointId> replay_hosts(const Machine& machine, const std::string& hostfile, bool by_name, int ranks) {
  if (!hostfile.empty()) return read_hostfile(hostfile, machine);
  return by_name ? hosts_by_name(machine) : place_ranks(machine, ranks);
}

}  // namespace ringside
