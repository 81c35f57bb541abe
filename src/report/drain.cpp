#include "report/drain.h"

#include <algorithm>
#include <cctype>
#include <set>

#include "core/code.h"
#include "core/host_list.h"
#include "core/text.h"

namespace ringside {
namespace {

bool is_programs_fault(Code code) {
  return code == Code::program_error || code == Code::calls_differ || code == Code::order_differs ||
         code == Code::out_of_memory;
}

/// A rank whose program failed is absent too, so absence alone is not held against its host.
bool is_hosts_fault(Code code) {
  return code == Code::slow_node || code == Code::failed_node ||
         (role_of(code) == Role::cause && !is_programs_fault(code) && code != Code::rank_absent);
}

/// Names come from logs. To scontrol, ALL is every node.
bool is_slurm_name(const std::string& name) {
  const auto plain = [](unsigned char c) { return std::isalnum(c) != 0 || c == '-' || c == '_' || c == '.'; };
  return !name.empty() && name.front() != '-' && std::all_of(name.begin(), name.end(), plain) && lower(name) != "all";
}

}  // namespace

std::vector<std::string> hosts_to_drain(const Findings& findings, const Blamed& blamed) {
  std::set<std::string> excused;
  std::set<std::string> faulty;
  for (const Finding& finding : findings) {
    if (finding.severity == Severity::info) continue;
    if (is_programs_fault(finding.code)) excused.insert(finding.hosts.begin(), finding.hosts.end());
    if (is_hosts_fault(finding.code)) faulty.insert(finding.hosts.begin(), finding.hosts.end());
  }
  std::vector<std::string> hosts = blamed.hosts;
  std::erase_if(hosts, [&](const std::string& host) { return excused.contains(host) && !faulty.contains(host); });
  return in_host_order(std::move(hosts));
}

std::string drain_list(const std::vector<std::string>& hosts) {
  if (const auto odd = std::find_if_not(hosts.begin(), hosts.end(), is_slurm_name); odd != hosts.end())
    throw InputError(text("the host {} is to blame, but that is no name of a Slurm node; --format json lists all hosts",
                          in_quotes(*odd)));
  return hosts.empty() ? "" : compact_host_list(hosts) + "\n";
}

std::string drain_advice(const Findings& findings, const Blamed& blamed) {
  constexpr std::size_t longest_list = 160;
  const std::vector<std::string> hosts = hosts_to_drain(findings, blamed);
  if (hosts.empty() || !std::all_of(hosts.begin(), hosts.end(), is_slurm_name)) return "";
  const std::string list = compact_host_list(hosts);
  if (list.size() > longest_list) return text("--format drain lists the {}", counted(std::ssize(hosts), "host"));
  return text("scontrol update NodeName='{}' State=DRAIN Reason=ringside", list);
}

}  // namespace ringside
