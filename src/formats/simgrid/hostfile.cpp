#include "formats/simgrid/hostfile.h"

#include <algorithm>
#include <numeric>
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

}  // namespace

std::vector<EndpointId> read_hostfile(const std::string& path, const Machine& machine) {
  const std::vector<std::string> names = all_host_names(machine);
  std::unordered_map<std::string_view, EndpointId> hosts(names.size());
  for (EndpointId host = 0; host < names.size(); ++host) hosts.emplace(names[host], host);

  std::vector<EndpointId> entries;
  LineReader reader(path);
  for (std::string_view line; next_content_line(reader, line);) {
    std::string_view name = trim(line);
    std::int64_t count = 1;
    if (const std::size_t colon = name.rfind(':'); colon != std::string_view::npos && !hosts.contains(name)) {
      count = to_integer(trim(name.substr(colon + 1))).value_or(0);
      name = trim(name.substr(0, colon));
    }
    if (count < 1) {
      throw InputError(reader.place(), text("expected HOST or HOST:COUNT with a count of 1 or more, but found {}",
                                            in_quotes(trim(line))));
    }
    const auto found = hosts.find(name);
    if (found == hosts.end()) {
      throw InputError(reader.place(),
                       text("{} has no host {}; {}", machine.name, in_quotes(name), suggestion(name, names)));
    }
    if (count > most_ranks - static_cast<std::int64_t>(entries.size())) {
      throw InputError(reader.place(), text("the hostfile exceeds the limit of {}", counted(most_ranks, "rank")));
    }
    entries.insert(entries.end(), count, found->second);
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
