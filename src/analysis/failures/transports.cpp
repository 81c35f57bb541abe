// NCCL could not set up one of its ways between the GPUs of a node or a rack, or was given a bad setting.

#include "analysis/failures/known_failure.h"

namespace ringside {
namespace {

Explanation explain_ipc(const Symptom& symptom) {
  const bool amd = symptom.says("hip|rccl");
  return {
      "A process could not map another's GPU memory for peer-to-peer transfers.",
      {{"ROCm has two kinds of IPC handle, and the kernel's driver may support only one. Container images often set "
        "HSA_ENABLE_IPC_MODE_LEGACY=1: try 0, or 1 if it is 0.",
        "", amd},
       {"Give the containers of one host the same IPC and process namespaces (--ipc=host --pid=host)."},
       {"Try NCCL_CUMEM_ENABLE=0.", "NCCL_CUMEM_ENABLE=0", !amd},
       {"NCCL_P2P_DISABLE=1 avoids it, at a cost in speed.", "NCCL_P2P_DISABLE=1"}}};
}

constexpr KnownFailure transports_rows[] = {
    {Code::imex_missing, Gravity::fatal,
     "IMEX|MNNVL&not working|MNNVL&not supported|MNNVL&not available|CU_MEM_HANDLE_TYPE_FABRIC",
     [](const Symptom&) -> Explanation {
       return {"Multi-node NVLink needs an IMEX channel, and the job can't open one.",
               {{"Check that nvidia-imex runs on every node, and give the job or its container a device in "
                 "/dev/nvidia-caps-imex-channels."},
                {"NCCL_MNNVL_ENABLE=0 avoids it, but then uses the network between nodes.", "NCCL_MNNVL_ENABLE=0"}}};
     }},
    {Code::nvls_failed, Gravity::fatal, "nvls.cc|NVLink SHARP|cuMulticast",
     [](const Symptom&) -> Explanation {
       return {"NVLS could not be set up. Usually the fabric manager was restarted without a reset of the GPUs.",
               {{"See whether NCCL_NVLS_ENABLE=0 passes.", "NCCL_NVLS_ENABLE=0"},
                {"Stop the fabric manager, reset the GPUs, and start it again."}}};
     }},
    {Code::ipc_failed, Gravity::fatal,
     "IpcGetMemHandle|IpcOpenMemHandle|failed to open CUDA IPC|p2p.cc&failure|failed to peer with device|peer mapping "
     "resources exhausted|pidfd_getfd|cuMemImportFromShareableHandle",
     explain_ipc},
    {Code::cumem_host_failed, Gravity::fatal,
     "shm.cc&Cuda failure|shm.cc&HIP failure|cuMemHostAlloc|cuMem host|alloc.h&invalid argument|peer access is not "
     "supported",
     [](const Symptom&) -> Explanation {
       return {
           "NCCL could not share host memory through cuMem, its default since 2.24. That fails in containers and "
           "virtual machines without NUMA support, and on cards without peer-to-peer. The size of /dev/shm is not the "
           "cause.",
           {{"Set NCCL_CUMEM_HOST_ENABLE=0.", "NCCL_CUMEM_HOST_ENABLE=0"},
            {"In a container, add the capability SYS_NICE."}}};
     }},
    {Code::network_missing, Gravity::fatal,
     "network&not found|Failed to initialize any NET plugin|No transport found for rank|Could not find NET with id|no "
     "local path from gpu|Could not find any local path|Could not find a local NIC",
     "NCCL has no network, or no way between two ranks, that its settings allow.",
     "Check that NCCL_NET names a plugin that is on every host's library path, and remove settings that "
     "switch transports off."},
    {Code::bad_setting, Gravity::fatal,
     "no algorithm/protocol available|NCCL_ALGO was set to|Unrecognized element token|Unrecognized prefix "
     "token|Invalid NCCL_|Invalid value&NCCL_",
     "An NCCL setting is malformed, or leaves this call no way to run.",
     "Correct or remove the variable. NCCL_ALGO applies to every collective, unless it is written like "
     "allreduce:tree."},
    {Code::bad_setting, Gravity::fatal,
     "XML Parse|XML Import|XML topology|Attribute&of node&not found|Could not open XML|too many XML nodes",
     "NCCL can't use the topology that it read from a file or from the host.",
     "Rerun without NCCL_TOPO_FILE and NCCL_GRAPH_FILE, and look at "
     "/var/run/nvidia-topologyd/virtualTopology.xml. If there is no file, try a later NCCL."},
    {Code::calls_differ, Gravity::fatal,
     "collective mismatch|Message truncated : received|mismatch in rank count|message "
     "truncated|MPI_ERR_TRUNCATE|Detected mismatch between collectives|has already checked in",
     "The ranks disagree about a call or its size, or use different builds or settings.",
     "Give every rank the same arguments, the same version of the library and the same NCCL_ variables."},
};

}  // namespace

std::span<const KnownFailure> transport_failures() { return transports_rows; }

}  // namespace ringside
