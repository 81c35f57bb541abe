// Warnings about something optional, and about a host's settings, which a job survives.

#include "analysis/failures/known_failure.h"

namespace ringside {
namespace {

constexpr KnownFailure harmless_rows[] = {
    {Code::harmless_warning, Gravity::harmless,
     "Failed to open libibverbs|libibverbs.so|Failed to find nccl|Only EFA provider is supported|No plugin "
     "found|dlvsym failed|aws-ofi-nccl initialization failed|Failed to initialize rdma protocol|Failed to initialize "
     "sendrecv protocol|No eligible providers were found|client reregistration|GID table change|communication "
     "established|event&port active|Failed to open libgdrapi|Failed to initialize GDRCopy|NCCL_OFI_TUNER is not "
     "available|Could not read node #|Could not find real path of|Service thread&Accept failed Resource temporarily "
     "unavailable",
     "It is about something optional, and does no harm by itself."},
    {Code::host_setting, Gravity::degrading, "NUMA auto balancing",
     "The kernel moves pages between NUMA nodes, which makes RCCL's speed vary.",
     "Set kernel.numa_balancing=0 with sysctl."},
    {Code::host_setting, Gravity::degrading, "iommu=pt|amd_iommu=on",
     "The IOMMU translates the GPUs' transfers, which can slow or hang RCCL.",
     "Add iommu=pt to the kernel's command line, and reboot."},
    {Code::host_setting, Gravity::degrading, "HSA_FORCE_FINE_GRAIN_PCIE",
     [](const Symptom&) -> Explanation {
       return {"Without fine-grained memory, cards on PCIe have no peer-to-peer transfers.",
               {{"Set HSA_FORCE_FINE_GRAIN_PCIE=1.", "HSA_FORCE_FINE_GRAIN_PCIE=1"},
                {"Switch on large BAR (above 4G decoding) in the firmware."}}};
     }},
    {Code::host_setting, Gravity::degrading, "HSA_NO_SCRATCH_RECLAIM",
     "The runtime reclaims scratch memory between RCCL's kernels, which multiplies their latency.",
     "Set HSA_NO_SCRATCH_RECLAIM=1.", "HSA_NO_SCRATCH_RECLAIM=1"},
    {Code::no_path_found, Gravity::degrading, "Could not find a path for pattern",
     [](const Symptom&) -> Explanation {
       return {"NCCL's search found no good way through the node, and fell back on a simple one.",
               {{"Check NCCL_P2P_DISABLE, NCCL_P2P_LEVEL and the topology file."},
                {"Across nodes, try NCCL_PXN_DISABLE=1.", "NCCL_PXN_DISABLE=1"},
                {"Try another NCCL version."}}};
     }},
};

}  // namespace

std::span<const KnownFailure> harmless_messages() { return harmless_rows; }

}  // namespace ringside
