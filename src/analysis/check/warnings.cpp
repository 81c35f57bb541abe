// What NCCL's warnings and the benchmark's failure lines mean. A new one is a row in the table.
#include <algorithm>
#include <map>

#include "analysis/check/facts.h"
#include "analysis/check/rules.h"
#include "core/code.h"
#include "core/text.h"
#include "core/units.h"

namespace ringside {
namespace {

struct KnownWarning {
  std::string_view phrases;  // any of these, separated by '|', in the message or the name of its source file
  Code code;
  Severity severity;  // error for what ends a job
  std::string_view meaning;
  std::string_view next_step;
};

// The first row that matches counts.
constexpr KnownWarning known_warnings[] = {
    {"libibverbs|Failed to find nccl|Only EFA provider is supported|No plugin found|dlvsym failed|"
     "aws-ofi-nccl initialization failed|client reregistration",
     Code::harmless_warning, Severity::info, "It is about something optional, and does no harm by itself.", ""},
    {"uncorrectable ECC|uncorrectable NVLink|unspecified launch failure|illegal memory access", Code::gpu_error,
     Severity::error, "A GPU failed while it ran.",
     "Look for Xid lines in that host's dmesg, and run dcgmi diag there."},
    {"invalid device ordinal|no CUDA-capable device|driver version is insufficient|no kernel image|busy or unavailable|"
     "system not yet initialized|unsupported display driver",
     Code::gpu_unavailable, Severity::error, "A rank could not use its GPU.",
     "Check that nvidia-smi shows a GPU for each rank inside the job, that the fabric manager runs, and that the build "
     "suits the driver and the GPU."},
    {"nvls.cc|NVLink SHARP", Code::nvls_failed, Severity::error,
     "NVLS could not be set up. Usually the fabric manager was restarted without a reset of the GPUs.",
     "If NCCL_NVLS_ENABLE=0 passes, stop the fabric manager, reset the GPUs, and start it again."},
    {"Could not find a path for pattern", Code::no_path_found, Severity::warning,
     "NCCL's search found no good way through the node, and fell back on a simple one.",
     "Check NCCL_P2P_DISABLE, NCCL_P2P_LEVEL and the topology file. Across nodes, try NCCL_PXN_DISABLE=1 and another "
     "NCCL version."},
    {"Got async", Code::port_event, Severity::warning, "A NIC reported an event, such as a link that went down.",
     "Read the port's state and error counters (ibstat, perfquery), and check its cable."},
    {"ibv_reg_mr|ibv_reg_dmabuf_mr|Unable to register memory|ibv_create_cq|ibv_create_qp", Code::registration_failed,
     Severity::error, "The NIC could not pin memory.",
     "Check that ulimit -l is unlimited inside the job. If NCCL_NET_GDR_LEVEL=0 passes, the fault is in GPUDirect: the "
     "peer-memory module, or the plugin's version."},
    {"ibv_modify_qp|socketStartConnect|socketPollConnect|Connection refused|No route to host|Connection timed out|"
     "Network is unreachable|no socket interface found",
     Code::connection_failed, Severity::warning, "Two ranks could not connect.",
     "Set NCCL_SOCKET_IFNAME to an interface that all hosts share, and check the firewall. On RoCE, check "
     "NCCL_IB_GID_INDEX."},
    {"/dev/shm|shared memory segment", Code::shared_memory_failed, Severity::error, "NCCL could not get shared memory.",
     "Enlarge /dev/shm; in a container, give --shm-size=1g or --ipc=host."},
    {"out of memory|oom-kill|oom_kill", Code::out_of_memory, Severity::error, "Memory ran out.",
     "Lower the largest size, and look for other processes on the GPUs."},
    {"Duplicate GPU", Code::duplicate_gpu, Severity::error, "Two ranks were given the same GPU.",
     "Start no more ranks per node than it has GPUs, and check CUDA_VISIBLE_DEVICES."},
    {"remote process exited or there was a network error|Connection closed by remote peer|Connection reset by peer",
     Code::peer_lost, Severity::error, "Another rank died, or the network failed.",
     "Find the first error of any rank with NCCL_DEBUG=WARN. If NCCL_NET_GDR_LEVEL=0 passes, switch off ACS on the "
     "PCIe switches."},
};

/// From enum ibv_wc_status.
enum VerbsStatus : std::uint8_t { local_protection = 4, flushed = 5, remote_access = 10, retries_exhausted = 12 };

/// The number in "with error 12", "status=12" or "status=IBV_WC_RETRY_EXC_ERR(12)".
std::int64_t completion_status(std::string_view message) {
  const std::size_t mark = std::min(message.find("with error "), message.find("status="));
  const std::size_t start = message.find_first_of("0123456789", mark);
  if (start == std::string_view::npos) return -1;
  return to_integer(message.substr(start, message.find_first_not_of("0123456789", start) - start)).value_or(-1);
}

std::pair<std::string_view, std::string_view> explain_status(std::int64_t status) {
  switch (status) {
    case retries_exhausted:
      return {"the peer never answered. If that happens at once, the NICs can't reach each other",
              "Run ib_write_bw between those NICs with the same GID and traffic class. On RoCE, check "
              "NCCL_IB_GID_INDEX (often 3) and the routes. A longer time-out won't help."};
    case local_protection:
    case remote_access:
      return {"the NIC was refused access to GPU memory, which usually means that ACS is on",
              "If NCCL_NET_GDR_LEVEL=0 passes, switch off ACS on the PCIe switches, and check the IOMMU."};
    case flushed:
      return {"it was flushed after an earlier error", "Find the first error, which may be in another rank's log."};
    default:
      return {"see enum ibv_wc_status", "Run ib_write_bw between those NICs, and read their error counters."};
  }
}

void explain_completions(const FactList& facts, Severity severity, Findings& findings) {
  std::map<std::int64_t, FactList> by_status;
  for (const Fact* fact : facts) by_status[completion_status(fact->value)].push_back(fact);
  if (by_status.size() > 1) by_status.erase(flushed);
  for (const auto& [status, lines] : by_status) {
    const auto [meaning, next_step] = explain_status(status);
    findings.push_back({Code::rdma_completion_error, severity,
                        text("An RDMA transfer failed{}{}: {}.", on_hosts(lines),
                             status < 0 ? "" : text(" with status {}", status), meaning),
                        std::string(next_step), places_of(lines)});
  }
}

/// Removes from `facts` those that have one of the phrases, and gives them.
FactList take_matching(FactList& facts, std::string_view phrases) {
  const std::vector<std::string_view> parts = split(phrases, '|');
  const auto rest = std::stable_partition(facts.begin(), facts.end(), [&](const Fact* fact) {
    const std::string line = fact->subject + " " + fact->value;
    return std::none_of(parts.begin(), parts.end(), [&](std::string_view part) { return mentions(line, part); });
  });
  FactList taken(rest, facts.end());
  facts.erase(rest, facts.end());
  return taken;
}

std::string quoted_with_hosts(const FactList& lines) {
  constexpr std::size_t longest = 160;
  const std::string& words = lines.front()->value;
  return text("\"{}{}\"{}", words.substr(0, longest), words.size() > longest ? "..." : "", on_hosts(lines));
}

}  // namespace

void explain_warnings(const Subject& subject, Findings& findings) {
  const Run& run = subject.run;
  FactList lines = joined(facts_about(run.facts, Topic::warning), facts_about(run.facts, Topic::failure));
  const std::size_t before = findings.size();
  const auto has_cause = [&] {
    return std::any_of(findings.begin() + static_cast<std::ptrdiff_t>(before), findings.end(),
                       [](const Finding& finding) { return finding.severity != Severity::info; });
  };
  // A benchmark's own lines say whether it failed. Debug output alone has only these to go by.
  const Severity worst = run.tool == "nccl-debug" && run.status == RunStatus::ok ? Severity::error : Severity::warning;
  explain_completions(take_matching(lines, "Got completion"), worst, findings);
  const bool ended_well = run.status == RunStatus::ok && subject.at_full_speed();
  for (const KnownWarning& known : known_warnings) {
    const FactList matching = take_matching(lines, known.phrases);
    if (matching.empty() || (known.code == Code::peer_lost && has_cause())) continue;
    if (known.code == Code::harmless_warning && find_code(findings, Code::socket_fallback) != nullptr) continue;
    findings.push_back({known.code, ended_well ? Severity::info : std::min(known.severity, worst),
                        text("The log says {}. {}", quoted_with_hosts(matching), known.meaning),
                        std::string(known.next_step), places_of(matching)});
  }
  std::erase_if(lines, [](const Fact* line) { return line->topic == Topic::failure; });
  if (lines.empty()) return;
  const bool finished = run.status == RunStatus::ok && !subject.curve.empty();
  findings.push_back(
      {Code::other_warning, finished || has_cause() ? Severity::info : Severity::warning,
       text("NCCL warned {}.{}", quoted_with_hosts(lines), finished ? " The run finished all the same." : ""),
       finished ? "" : "Start from the earliest warning; the others often follow from it.", places_of(lines)});
}

}  // namespace ringside
