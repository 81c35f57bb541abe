// Ranks could not connect over TCP, which NCCL and PyTorch need in order to start, whatever carries the data later.
#include "analysis/failures/known_failure.h"
#include "core/units.h"
#include "formats/logs/scan.h"

namespace ringside {
namespace {

/// "a loopback address" and the like; empty for an address that other hosts may reach.
std::string_view kind_of_private_address(std::string_view address, std::string_view device) {
  if (address.starts_with("127.") || address == "::1" || device == "lo") return "a loopback address";
  if (address.starts_with("169.254.") || address.starts_with("fe80")) return "a link-local address";
  // The first two are Docker's default network and libvirt's.
  const bool bridge = address.starts_with("172.17.") || address.starts_with("192.168.122.") ||
                      device.starts_with("docker") || device.starts_with("virbr") || device.starts_with("br-") ||
                      device.starts_with("podman");
  return bridge ? "the address of a container's or virtual machine's private bridge" : "";
}

/// From "Connect to 192.0.2.1<4000> failed" or "connect() to 192.0.2.1:1024 failed".
std::string_view address_connected_to(std::string_view line) {
  const std::string_view word = scan::word_after(line, scan::has(line, "() to ") ? "() to " : "onnect to ");
  return scan::has(word, "<") ? scan::before(word, "<") : word.substr(0, word.rfind(':'));
}

AdviceStep choose_interface() {
  return {"Set NCCL_SOCKET_IFNAME to an interface that all hosts share.", "NCCL_SOCKET_IFNAME"};
}

Explanation explain_connection(const Symptom& symptom) {
  Explanation trouble = address_trouble(symptom.evidence, symptom.first());
  if (!trouble.meaning.empty()) return {"Two ranks could not connect. " + trouble.meaning, trouble.steps};
  return {"Two ranks could not connect.",
          {{"Look for a rank that died before it could listen.", "", symptom.says("refused")},
           choose_interface(),
           {"Check the routes between the hosts, and that no firewall blocks any port between them."}}};
}

Explanation explain_no_interface(const Symptom& symptom) {
  const Fact* setting = symptom.evidence.setting("NCCL_SOCKET_IFNAME");
  return {text("NCCL found no network interface to start on. Usually {} names one that this host lacks.",
               setting != nullptr ? as_typed(*setting) : "NCCL_SOCKET_IFNAME"),
          {{"Compare NCCL_SOCKET_IFNAME with what ip addr lists inside the job, on every host; or unset it."}}};
}

/// "Ranks 2, 5 failed to pass monitoredBarrier", from rank 0.
Explanation explain_monitored_barrier(const Symptom& symptom) {
  Explanation explanation{"PyTorch's monitored barrier names ranks that never reached it.",
                          {{"Read those ranks' own logs for an error, and see what they were doing (py-spy dump)."}}};
  const std::string_view before = scan::before(symptom.first(), " failed to pass");
  for (const std::string_view word : split(before.substr(before.rfind("Rank") + 1), ',')) {
    const std::int64_t rank = to_integer(scan::last_word(word)).value_or(-1);
    if (rank >= 0 && rank < most_ranks) explanation.culprits.push_back(static_cast<int>(rank));
  }
  return explanation;
}

constexpr KnownFailure connections_rows[] = {
    {Code::host_unreachable, Gravity::fatal_here,
     "ssh: connect to host|ssh: Could not resolve|Permission denied (publickey|: connect timeout|ssh exited with exit "
     "code 255",
     "The launcher could not log in to a host, so nothing ran there.",
     "Check that the host is up, and that ssh reaches it without a password."},
    {Code::rank_absent, Gravity::fatal, "failed to pass monitoredBarrier", explain_monitored_barrier},
    {Code::peer_lost, Gravity::victim, "successfully reached monitoredBarrier",
     "This rank reached the barrier, and another didn't.", "Read rank 0's log, which names that rank."},
    {Code::program_error, Gravity::fatal_here, "ConnectionRefusedError|requests.exceptions|urllib3.exceptions",
     "The program could not reach a service of its own; this is not NCCL's connection.",
     "Read the traceback above that line."},
    {Code::connection_failed, Gravity::fatal,
     "no socket interface found|no interface found|No usable listening interface|Unable to find address for",
     explain_no_interface},
    {Code::connection_failed, Gravity::fatal, "Address already in use|EADDRINUSE",
     "The port for starting the job is taken.", "Choose another MASTER_PORT, or end the earlier job that holds it."},
    {Code::connection_failed, Gravity::fatal,
     "No route to host|Network is unreachable|Software caused connection abort|Connection timed out|wrong "
     "type&socket|wrong magic",
     explain_connection},
    {Code::peer_lost, Gravity::victim,
     "remote process exited or there was a network error|Connection closed by|Connection reset by peer|Broken "
     "pipe|failed to recv, got 0 bytes|ncclRemoteError|Failed to recv, got 0 bytes|communicator was aborted",
     [](const Symptom& symptom) -> Explanation {
       return {"Another rank died, or the network failed.",
               {{"Find the first error of any rank with NCCL_DEBUG=WARN."},
                {"If there is none and NCCL_NET_GDR_LEVEL=0 passes, switch off ACS on the PCIe switches.",
                 "NCCL_NET_GDR_LEVEL=0", !symptom.says("gloo")}}};
     }},
    {Code::connection_failed, Gravity::vague,
     "socketStartConnect|socketPollConnect|Connection refused|Connect to&failed|connectFullMesh", explain_connection},
    {Code::rank_absent, Gravity::vague, "retrieving ncclUniqueId&timeout",
     "The first rank of a group (rank 0, for the default one) never began its first collective.",
     "See what that rank was doing: often it prepares data or loads a checkpoint alone, or it died."},
    {Code::connection_failed, Gravity::vague,
     "DistStoreError|DistNetworkError|client socket has|Socket Timeout|RendezvousTimeout|RendezvousConnection|waiting "
     "for clients|retrieving ncclUniqueId|store based barrier",
     "Not every rank reached PyTorch's store in time.",
     "Check that all ranks were started, that none died or is still busy, and that every host reaches "
     "MASTER_ADDR at MASTER_PORT."},
};

}  // namespace

Explanation address_trouble(const Evidence& evidence, std::string_view line) {
  const FactList announced = facts_about(evidence.run.facts, Topic::address);
  const std::vector<AdviceStep> steps = {
      {"Start containers on the host's network (--network=host), or give each an address that the others can reach."},
      choose_interface()};
  for (const Fact* address : announced) {
    if (address->hosts.size() < 2) continue;
    const std::string_view kind = kind_of_private_address(address->value, address->subject);
    return {
        text("{} announce the same address, {} on {}{}, so each tries to reach itself.", listed(hosts_of({address})),
             address->value, address->subject, kind.empty() ? "" : text(" ({})", kind)),
        steps};
  }
  if (node_count(evidence.run) == 1) return {};
  const std::string_view target = address_connected_to(line);
  for (const Fact* address : announced) {
    const std::string_view kind = kind_of_private_address(address->value, address->subject);
    if (kind.empty() || (hosts_of(announced).size() < 2 && !(node_count(evidence.run) > 1))) continue;
    return {text("NCCL announces {} on {}{}, which is {}: other hosts can't reach it.", address->value,
                 address->subject, on_hosts({address}), kind),
            {{text("Have NCCL_SOCKET_IFNAME name an interface that all hosts share, and not {}.", address->subject)},
             steps.front()}};
  }
  const std::string_view kind = kind_of_private_address(target, "");
  return kind.empty() ? Explanation{}
                      : Explanation{text("{} is {}, which other hosts can't reach.", target, kind), steps};
}

std::span<const KnownFailure> connection_failures() { return connections_rows; }

}  // namespace ringside
