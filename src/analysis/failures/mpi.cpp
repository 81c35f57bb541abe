// Failures of MPI itself, and of UCX beneath it. With nccl-tests they come before NCCL starts.

#include "analysis/failures/known_failure.h"

namespace ringside {
namespace {

Explanation explain_mpi_tcp(const Symptom& symptom) {
  const std::string address = address_trouble(symptom.evidence, symptom.first()).meaning;
  return {
      "Open MPI's own TCP connection took an interface on which the peer can't be reached. NCCL's settings don't "
      "affect it." +
          (address.empty() ? "" : " " + address),
      {{"Name an interface that all hosts share with --mca btl_tcp_if_include and --mca oob_tcp_if_include, or leave "
        "out the others with --mca btl_tcp_if_exclude lo,docker0. Check the firewall too."}}};
}

constexpr KnownFailure mpi_rows[] = {
    {Code::mpi_failed, Gravity::fatal,
     "failed to TCP connect|unexpected process identifier|accepted a TCP connection from what|btl_tcp&connect",
     explain_mpi_tcp},
    {Code::ucx_failed, Gravity::fatal,
     "UCX&no active messages transport|UCX&Destination is unreachable|ucp_ep_create|UCX&no usable transports|UCX&no "
     "remote registered memory",
     "UCX has no transport that reaches the peer.",
     "Compare ucx_info -d on both hosts, and check UCX_NET_DEVICES and UCX_TLS."},
    {Code::ucx_failed, Gravity::fatal,
     "Transport retry count exceeded|RETRY EXCEEDED ERROR|UCX&Endpoint timeout|UCX&ibv_create_ah|UCX&connect&failed",
     "MPI's transfer got no answer from the peer: it died, or the two NICs can't reach each other.",
     "Choose NICs of one network with UCX_NET_DEVICES, and on RoCE check UCX_IB_GID_INDEX. Run ib_write_bw "
     "between them."},
    {Code::peer_lost, Gravity::victim, "UCX&Connection reset by remote peer",
     "Another rank died, or the network failed.", "Find the first error of any rank."},
    {Code::ucx_failed, Gravity::vague, "UCX&ERROR|UCX&FATAL", "UCX, which carries MPI's messages, failed.",
     "Rerun with UCX_LOG_LEVEL=info. For nccl-tests, which needs MPI only to start, --mca pml ob1 --mca "
     "btl self,tcp avoids UCX."},
    {Code::mpi_failed, Gravity::fatal, "unable to reach each other|No components were able to be opened",
     "MPI has no transport between two of its ranks.",
     "Check the pml and btl settings (btl must include self), and that every host has the same MPI and "
     "network libraries."},
    {Code::mpi_failed, Gravity::fatal,
     "unable to reliably start|Host key verification failed|does not know how to route|failed to start as expected",
     "mpirun could not start or reach its daemon on another host.",
     "Check that ssh logs in without a prompt, that the same MPI is on the PATH there (or give --prefix), "
     "and the firewall."},
    {Code::mpi_failed, Gravity::vague, "lost communication with|daemon has unexpectedly failed",
     "mpirun lost its daemon on another host: the host went down, ran out of memory, or was cut off.",
     "Read that host's dmesg and uptime."},
    {Code::mpi_failed, Gravity::fatal, "not enough slots|more processes than cpus",
     "mpirun was asked for more ranks than the hosts have slots.",
     "Give slots in the host list, as in HOST:8, or start fewer ranks."},
    {Code::mpi_failed, Gravity::fatal, "attempt to run as root", "Open MPI refuses to run as root.",
     "Run as another user, or give --allow-run-as-root."},
    {Code::mpi_failed, Gravity::fatal, "direct launched using|PMI2_Init|PMI_Init|PMIx_Init",
     "The launcher and the program's MPI have no process-management interface in common.",
     "Give srun the --mpi option that suits the MPI (pmix or pmi2), or launch with that MPI's own mpirun."},
    {Code::mpi_failed, Gravity::vague, "MPI_INIT failed|An error occurred in|MPI_ERR_|Fatal error in |MPICH ERROR",
     "A call of MPI failed.", "The lines around it name the call and the error."},
};

}  // namespace

std::span<const KnownFailure> mpi_failures() { return mpi_rows; }

}  // namespace ringside
