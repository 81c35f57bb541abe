// Failures of InfiniBand and RoCE, as NCCL's verbs transport reports them.
#include <algorithm>
#include <utility>

#include "analysis/failures/known_failure.h"
#include "core/units.h"
#include "formats/logs/scan.h"

namespace ringside {
namespace {

/// From enum ibv_wc_status.
enum VerbsStatus : std::uint8_t {
  local_protection = 4,
  remote_access = 10,
  remote_operation = 11,
  retries_exhausted = 12
};

/// The number in "with error 12", "status=12" or "status=IBV_WC_RETRY_EXC_ERR(12)".
std::int64_t completion_status(std::string_view message) {
  const std::size_t mark = std::min(message.find("with error "), message.find("status="));
  const std::size_t start = message.find_first_of("0123456789", mark);
  if (start == std::string_view::npos) return -1;
  return to_integer(message.substr(start, message.find_first_not_of("0123456789", start) - start)).value_or(-1);
}

/// The IPv4 address in a RoCE v2 GID such as "::ffff:192.0.2.1", without its last part; empty for other GIDs.
std::string_view subnet_after(std::string_view line, std::initializer_list<std::string_view> marks) {
  for (const std::string_view mark : marks) {
    // "local GID index 3" comes before "local GID ADDRESS".
    const std::size_t at = line.rfind(mark);
    const std::string_view gid = at == std::string_view::npos ? "" : scan::first_word(line.substr(at + mark.size()));
    if (gid.starts_with("::ffff:") && scan::has(gid, ".")) return scan::after(gid.substr(0, gid.rfind('.')), "ffff:");
  }
  return {};
}

/// Adds why two NICs may not reach each other.
Explanation with_reachability(const Symptom& symptom, std::string meaning) {
  const Evidence& evidence = symptom.evidence;
  const std::string_view local = subnet_after(symptom.first(), {"local GID ", "localGid "});
  const std::string_view remote = subnet_after(symptom.first(), {"remote GID ", "remoteGids", "remoteGid "});
  const bool apart = !local.empty() && !remote.empty() && local != remote;
  const bool link_local = symptom.says("GID fe80|Gid fe80|Gidsfe80");
  const bool roce = evidence.roce || !local.empty() || evidence.nccl_ports.empty();
  if (apart)
    meaning += text(" Their addresses are in different subnets, {}.x and {}.x, which need a route between them.", local,
                    remote);
  if (link_local && evidence.roce) meaning += " They use link-local GIDs, which no router forwards.";
  const AdviceStep stay_on_rail{"If the rails are separate networks, keep traffic on its rail with NCCL_CROSS_NIC=0.",
                                "NCCL_CROSS_NIC=0", evidence.nccl_ports.size() != 1};
  const AdviceStep gid_index{"On RoCE, set NCCL_IB_GID_INDEX to the RoCE v2 entry that show_gids lists (often 3).",
                             "NCCL_IB_GID_INDEX", roce && !apart};
  return {
      std::move(meaning),
      {gid_index,
       stay_on_rail,
       {"Leave out NICs of other networks, such as storage, with NCCL_IB_HCA.", "NCCL_IB_HCA"},
       {roce ? "Run ib_write_bw between those two NICs with the same GID and traffic class, and check their routes, "
               "ARP settings and MTU."
             : "Run ib_write_bw between those two NICs, and check that they share a subnet manager and a partition."}}};
}

Explanation explain_completion(const Symptom& symptom) {
  const std::int64_t status = completion_status(symptom.first());
  const std::string failed = text("An RDMA transfer failed{}", status < 0 ? "" : text(" with status {}", status));
  if (status == local_protection || status == remote_access || status == remote_operation) {
    return {failed + ": the NIC was refused access to GPU memory, which usually means that PCIe ACS is on.",
            {{"See whether NCCL_NET_GDR_LEVEL=0 passes.", "NCCL_NET_GDR_LEVEL=0"},
             {"Switch off ACS on the PCIe switches, and check the IOMMU."}}};
  }
  if (status != retries_exhausted)
    return {failed + "; see enum ibv_wc_status.",
            {{"Run ib_write_bw between those NICs, and read their error counters."}}};
  const AdviceStep wait_longer{"If it comes only after traffic has flowed, raise NCCL_IB_TIMEOUT to 22.",
                               "NCCL_IB_TIMEOUT=22"};
  if (!symptom.evidence.run.rows.empty()) {
    return {failed +
                ": the peer stopped answering after traffic had flowed, as with a link that flaps, congestion or a "
                "dead peer.",
            {{"Read the error and pause counters of both NICs and their switch ports."}, wait_longer}};
  }
  Explanation explanation = with_reachability(
      symptom, failed + ": the peer never answered. If that happens at once, the NICs can't reach each other.");
  explanation.steps.push_back(wait_longer);
  return explanation;
}

Explanation explain_queue_pair(const Symptom& symptom) {
  if (!symptom.says("Invalid argument|No such device|No data available"))
    return with_reachability(symptom, "Two NICs could not reach each other.");
  return {
      "The NIC refused the address of a connection: the GID index has no entry there, or the two NICs are of different "
      "kinds.",
      {{"Compare NCCL_IB_GID_INDEX with show_gids on every host; from NCCL 2.21 on, leave it unset."},
       {"Choose NICs of one link layer with NCCL_IB_HCA."}}};
}

/// The call and its errno tell a limit from a missing feature.
Explanation explain_registration(const Symptom& symptom) {
  if (symptom.says("dmabuf|dma-buf|dma_buf") && !symptom.says("Cannot allocate memory")) {
    return {"The NIC's driver could not register GPU memory through DMA-BUF, which it probably lacks.",
            {{"Set NCCL_DMABUF_ENABLE=0 and load the peer-memory module.", "NCCL_DMABUF_ENABLE=0"},
             {"Upgrade NCCL, the kernel and the RDMA driver."}}};
  }
  if (symptom.says("Bad address|Invalid argument|not supported|Input/output error") && !symptom.says("ibv_create")) {
    return {"The NIC could not register the buffer, which for GPU memory means that GPUDirect RDMA doesn't work.",
            {{"See whether NCCL_NET_GDR_LEVEL=0 passes.", "NCCL_NET_GDR_LEVEL=0"},
             {"Check that the peer-memory module was built for this RDMA driver, and the network plugin's version."}}};
  }
  return {"The NIC could not pin memory, which usually means that the limit of locked memory is too low.",
          {{"Check that ulimit -l is unlimited inside the job. For a container give --ulimit memlock=-1; under Slurm, "
            "set LimitMEMLOCK=infinity for slurmd."}}};
}

constexpr KnownFailure rdma_rows[] = {
    {Code::registration_failed, Gravity::fatal,
     "ibv_reg_|Unable to register memory|Could not register memory|Failed to map "
     "MR|fi_mr_reg|ibv_create_cq|ibv_create_qp|RLIMIT_MEMLOCK|max locked memory|ulimit -l",
     explain_registration},
    {Code::peer_lost, Gravity::victim,
     "Got completion&with error 5,|Got completion&status=5 |Got completion&WR_FLUSH_ERR",
     "The transfer was flushed after an earlier error.", "Find the first error, which may be in another rank's log."},
    {Code::rdma_completion_error, Gravity::fatal, "Got completion|Got CQE with error", explain_completion},
    {Code::connection_failed, Gravity::fatal, "ibv_modify_qp", explain_queue_pair},
    {Code::connection_failed, Gravity::fatal,
     "incompatible&link type|incompatible devices|different link type|link_layer&different",
     "An InfiniBand NIC was paired with a RoCE one.", "Choose NICs of one link layer with NCCL_IB_HCA."},
    {Code::port_event, Gravity::fatal_here,
     "async fatal event|catastrophic error|encountered a fatal error|detected a fatal error",
     "A NIC, or one of its queues, was lost.",
     "Read that host's dmesg and the NIC's health counters; reset or replace the NIC."},
    {Code::port_event, Gravity::degrading, "Got async|async event",
     "A NIC reported an event, such as a link that went down.",
     "Read the port's state and error counters (ibstat, perfquery), and check its cable."},
};

}  // namespace

std::span<const KnownFailure> rdma_failures() { return rdma_rows; }

}  // namespace ringside
