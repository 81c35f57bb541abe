// Failures of libfabric, as on AWS's EFA and on Slingshot, in the words of the provider and of NCCL's plugin (NET/OFI).

#include "analysis/failures/known_failure.h"

namespace ringside {
namespace {

Explanation explain_ofi_transfer(const Symptom& symptom) {
  const Evidence& evidence = symptom.evidence;
  if (evidence.slingshot || symptom.says("cxi|PTLTE|UNDELIVERABLE")) {
    return {"A transfer failed in libfabric's Slingshot provider.",
            {{"If the NIC's match entries ran out, set FI_CXI_RX_MATCH_MODE=hybrid.", "FI_CXI_RX_MATCH_MODE"},
             {"Set FI_MR_CACHE_MONITOR=userfaultfd.", "FI_MR_CACHE_MONITOR"},
             {"Read both nodes' NIC counters, and check that the job was given a VNI."}}};
  }
  if (!evidence.run.rows.empty() || symptom.says("reachable previously|previously established")) {
    return {"A transfer failed in libfabric after traffic had flowed: the peer died, or its NIC or link failed.",
            {{"Look for an earlier error in the peer's log, and read both NICs' error counters."}}};
  }
  const bool efa = evidence.efa || symptom.says("efa|rxr_");
  return {
      "A transfer failed in libfabric. If that happens at once, the NICs can't reach each other.",
      {{text("{} security group must allow all traffic to and from itself, with an outbound rule of its own, and the "
             "instances must be in one availability zone.",
             efa ? "EFA's" : "On EFA, the")},
       {"Test the pair with fi_pingpong, and check that every host has the same libfabric and plugin."}}};
}

constexpr KnownFailure libfabric_rows[] = {
    {Code::libfabric_failed, Gravity::fatal,
     "NET/OFI&completed with error|NET/OFI&completed with err|NET/OFI&completion|fi_cq_read|prov_err|Unresponsive "
     "receiver|Unreachable remote|MPIDI_OFI_handle_cq_error|OFI poll failed",
     explain_ofi_transfer},
    {Code::libfabric_failed, Gravity::fatal, "fork support|fork()&EFA|FORK_SAFE",
     "The process forked while the NIC had its memory registered.", "Set FI_EFA_FORK_SAFE=1.", "FI_EFA_FORK_SAFE=1"},
    {Code::libfabric_failed, Gravity::fatal, "FI_EFA_USE_DEVICE_RDMA|rdma-read capability",
     "A setting asks for RDMA reads, which this instance's EFA lacks.", "Remove FI_EFA_USE_DEVICE_RDMA=1."},
    {Code::libfabric_failed, Gravity::fatal,
     "NET/OFI&Couldn't|NET/OFI&Could not|NET/OFI&Unable to|NET/OFI&fi_&fail|OFI&addrinfo|OFI fi_&failed|OFI endpoint "
     "open failed|OFI EP enable failed",
     "libfabric could not open or use the NIC.",
     "Check that fi_info lists the provider inside the job, that the job can open the devices, that ulimit "
     "-l is unlimited and huge pages are free, and that the plugin suits this NCCL and libfabric."},
};

}  // namespace

std::span<const KnownFailure> libfabric_failures() { return libfabric_rows; }

}  // namespace ringside
