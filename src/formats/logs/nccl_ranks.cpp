#include "formats/logs/nccl_ranks.h"

#include <utility>

#include "core/units.h"
#include "formats/logs/scan.h"

namespace ringside {

void NcclRanks::read(std::string_view line, LogFile& file) {
  const std::string_view gpu = trim(scan::after(line, "]"));
  std::string_view rest = scan::before(line, "[");
  scan::take_word(rest);
  const std::optional<int> rank = scan::to_rank(scan::take_word(rest));
  std::int64_t group = 0;
  std::string_view host;
  std::string_view device;
  for (std::string_view word = scan::take_word(rest); !word.empty(); word = scan::take_word(rest)) {
    if (word == "Group") group = to_integer(scan::take_word(rest)).value_or(0);
    if (word == "on") host = scan::take_word(rest);
    if (word == "device") device = scan::take_word(rest);
  }
  if (!rank) return;
  add(*rank, static_cast<int>(group), host, device, scan::before(scan::after(line, "["), "]"));
  if (!host.empty()) file.debug.add_host(host);
  if (!gpu.empty()) file.facts.add(Topic::gpu, "", gpu, file.place, host);
}

void NcclRanks::add(int rank, int group, std::string_view host, std::string_view device, std::string_view bus) {
  constexpr std::size_t longest_device = 40;
  // A process that sees only its own GPU calls it device 0, and the old "[0x01]" lacks the PCI domain, which alone
  // tells some machines' GPUs apart.
  const bool identifies = device.find_first_not_of('0') != std::string_view::npos || scan::has(bus, ":");
  host = host.substr(0, FactSet::longest_host);
  if (identifies) hosts_that_identify_gpus_.emplace(host);
  ranks_[rank] = {group, std::string(host), text("{} {}", device, bus).substr(0, longest_device)};
}

void NcclRanks::describe(Run& run, bool ran, LogFile& file) const {
  if (ranks_.empty()) return;
  run.ranks = ranks_.rbegin()->first + 1;
  if (run.ranks != std::ssize(ranks_)) return;

  // Under NCCL_TESTS_SPLIT the table is that of rank 0's group.
  const int first_group = ranks_.begin()->second.group;
  std::set<int> groups;
  using Node = std::pair<std::string_view, int>;  // a name, and how many nodes had it before
  std::set<Node> hosts;
  std::set<Node> group_hosts;
  std::map<std::pair<std::string_view, std::string_view>, int> uses;
  int members = 0;
  for (const auto& [rank, member] : ranks_) {
    groups.insert(member.group);
    const bool counts = ran && hosts_that_identify_gpus_.contains(member.host);
    const Node node{member.host, counts ? uses[{member.host, member.device}]++ : 0};
    if (hosts.insert(node).second && !member.host.empty()) run.hosts.push_back(member.host);
    if (member.group != first_group) continue;
    ++members;
    group_hosts.insert(node);
  }
  run.ranks = members;
  run.nodes = static_cast<int>(group_hosts.size());
  if (groups.size() == 1) return;
  run.group = "split";
  file.facts.add(Topic::setting, "groups", std::to_string(groups.size()), run.place);
}

}  // namespace ringside
