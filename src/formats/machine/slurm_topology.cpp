#include <algorithm>
#include <set>

#include "core/host_list.h"
#include "core/text.h"
#include "formats/line_reader.h"
#include "formats/machine/node_dump.h"

namespace ringside {
namespace {

/// The value of Nodes= in a line on a leaf switch or a block; empty for any other line.
std::string_view leaf_hosts_in(std::string_view line, std::string& name) {
  std::string_view hosts;
  bool named = false;
  for (const std::string_view word : split_blanks(line)) {
    const std::string key = lower(word.substr(0, word.find('=')));
    // scontrol show topology lists the nodes beneath the upper switches too.
    if (key == "switches") return {};
    if (key == "switchname" || key == "blockname") {
      named = true;
      name = word.substr(std::min(word.size(), key.size() + 1));
    }
    if (key == "nodes" && word.size() > key.size()) hosts = word.substr(key.size() + 1);
  }
  if (!named && !hosts.empty()) throw InputError("expected SwitchName= or BlockName= before Nodes=");
  return hosts;
}

}  // namespace

std::vector<std::string> read_slurm_topology(const InputFile& file, std::vector<std::string>* names) {
  constexpr std::size_t longest_entry = 1 << 20;
  // A cluster with rails lists each host under several leaves.
  constexpr std::size_t most_mentions = 32 * most_listed_hosts;
  LineReader reader(file);
  std::vector<std::string> leaves;
  std::set<std::string> seen;
  std::size_t mentions = 0;
  std::string entry;
  for (std::string_view line; reader.next(line);) {
    entry += trim(without_escapes(line.substr(0, std::min(line.find('#'), longest_entry))));
    if (entry.size() >= longest_entry) throw InputError(reader.place(), "the entry is longer than the limit of 1 MiB");
    if (entry.ends_with('\\')) {
      entry.pop_back();
      continue;
    }
    std::string name;
    const std::string list(at_place(reader.place(), [&] { return leaf_hosts_in(entry, name); }));
    entry.clear();
    if (list.empty()) continue;
    std::vector<std::string> hosts = at_place(reader.place(), [&] { return expand_host_list(list); });
    const std::size_t listed = hosts.size();
    std::erase_if(hosts, [&](const std::string& host) { return !seen.insert(host).second; });
    mentions += listed;
    if (seen.size() > most_listed_hosts || mentions > most_mentions)
      throw InputError(reader.place(),
                       text("there are more than the limit of {} hosts", with_commas(most_listed_hosts)));
    if (hosts.empty()) continue;
    leaves.push_back(hosts.size() == listed ? list : join(hosts, ","));
    if (names != nullptr) names->push_back(name);
  }
  if (leaves.empty())
    throw InputError({file.name}, "no switch has hosts; expected a line such as SwitchName=s0 Nodes=gpu[01-16]");
  return leaves;
}

}  // namespace ringside
