#include "formats/simgrid/hostfile.h"

#include <algorithm>
#include <numeric>
#include <unordered_map>

#include "core/host_list.h"
#include "core/text.h"
#include "core/units.h"
#include "formats/plans/host_file.h"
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
  const auto add = [&](std::string_view name, std::int64_t count) {
    const auto found = hosts.find(name);
    if (found == hosts.end())
      throw InputError(text("{} has no host {}; {}", machine.name, in_quotes(name), suggestion(name, names)));
    if (count > most_ranks - static_cast<std::int64_t>(entries.size()))
      throw InputError(text("the hostfile exceeds the limit of {}", counted(most_ranks, "rank")));
    for (std::int64_t slot = 0; slot < count; ++slot)
      entries.push_back(found->second.first + slot % found->second.count);
  };
  // A platform's own names may have any characters.
  const auto add_line = [&](std::string_view line) {
    if (hosts.contains(line)) return add(line, 1);
    const std::size_t colon = std::min(line.rfind(':'), line.size() - 1);
    if (const auto count = to_integer(line.substr(colon + 1)); count > 0 && hosts.contains(line.substr(0, colon)))
      return add(line.substr(0, colon), *count);
    for (const HostEntry& entry : parse_host_line(line)) {
      for (const std::string& name : expand_host_list(entry.names)) add(name, entry.slots.value_or(1));
    }
  };
  LineReader reader(path);
  for (std::string_view line; next_content_line(reader, line);) at_place(reader.place(), [&] { add_line(trim(line)); });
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
