// A queue pair stays on one port of a bond, so a connection with one queue pair leaves the other ports idle.
#include <algorithm>

#include "analysis/causes/cause.h"

namespace ringside {
namespace {

void detect_bond_on_one_port(const Subject& subject, Findings& findings) {
  if (!spans_nodes(subject.run) || find_code(findings, Code::socket_fallback) != nullptr || subject.at_full_speed())
    return;
  const std::vector<NicPort>& ports = subject.evidence.nccl_ports;
  const auto is_bond = [](const NicPort& port) { return mentions(port.device, "bond"); };
  if (ports.empty() || !std::all_of(ports.begin(), ports.end(), is_bond)) return;
  const Fact* queue_pairs = subject.evidence.setting("NCCL_IB_QPS_PER_CONNECTION");
  if (queue_pairs != nullptr && to_integer(queue_pairs->value) > 1) return;
  findings.push_back({Code::bond_on_one_port,
                      subject.slow() ? Severity::warning : Severity::info,
                      "The NICs are bonds, and the log shows no more than one queue pair per connection. A queue pair "
                      "stays on one port of a bond, so the others may idle.",
                      "Try NCCL_IB_QPS_PER_CONNECTION=4, and watch both ports' counters.",
                      {ports.front().fact->place}});
}

}  // namespace

extern const Cause bond_cause = {detect_bond_on_one_port, nullptr};

}  // namespace ringside
