# The stages of `ringside run accept`, with a site's own choices. Every key but `format` and `stages` may be left out.
format: 1
hosts: gpu-[001-064]
leaves:
  su1: gpu-[001-016]
  su2: gpu-[017-032]
  su3: gpu-[033-048]
  su4: gpu-[049-064]
machine: dgx-h100
min_share: 85%
env: {NCCL_SOCKET_IFNAME: eth0}

benchmark:
  tool: nccl-tests
  folder: /opt/nccl-tests/build

stages:
  nodes: {collectives: [allreduce, alltoall], sizes: 1G:16G:4}
  pairs:
  rails: {min_busbw: 44GB/s}
  leaves:
  across-leaves:
  whole: {collectives: [allreduce, allgather, alltoall], sizes: 1G:16G:4}
  burn-in: {duration: 2h}
