#include "hardware/software.h"

#include "core/text.h"
#include "hardware/keys.h"

namespace ringside {
namespace {

constexpr double usual_eager_limit_bytes = 65536;  // SimGrid's, and Open MPI's over TCP

}  // namespace

void read_software(const MachineSpec& spec, Machine& machine) {
  const Section keys(spec, "software");
  Messaging& messaging = machine.messaging;
  messaging.call_overhead_seconds = keys.value("call_overhead").value_or(0);
  messaging.send_overhead_seconds.lowest = keys.value("send_overhead").value_or(0);
  messaging.isend_overhead_seconds = messaging.send_overhead_seconds;
  messaging.receive_overhead_seconds.lowest = keys.value("receive_overhead").value_or(0);
  messaging.envelope_bytes = keys.value("header").value_or(0);
  messaging.flow_bytes_per_second = keys.value("flow_bandwidth").value_or(messaging.flow_bytes_per_second);

  const double eager_limit = keys.value("eager_limit").value_or(usual_eager_limit_bytes);
  messaging.detached_below_bytes = messaging.eager_below_bytes = eager_limit;
  if (const std::optional<double> efficiency = keys.value("eager_efficiency")) {
    messaging.bandwidth_factor = {.lowest = *efficiency, .pieces = {{.above_bytes = eager_limit - 1, .constant = 1}}};
  }
  if (const std::optional<double> handshake = keys.value("rendezvous_latency")) {
    messaging.extra_latency_seconds.pieces.push_back({.above_bytes = eager_limit - 1, .constant = *handshake});
  }

  for (const std::string& algorithm : keys.list("library")) machine.library.push_back(lower(algorithm));
  for (const std::string& choice : keys.list("replay")) {
    const std::vector<std::string_view> sides = split(choice, '=');
    if (sides.size() != 2) keys.refuse("replay", text("{} is not a choice such as allreduce=ring", in_quotes(choice)));
    messaging.algorithms[at_place(keys.place("replay"), [&] { return parse_collective(sides[0]); })] = lower(sides[1]);
  }
}

}  // namespace ringside
