# Accepts two 8-GPU nodes. Put in your own hosts and paths.
format: 1
name: acceptance
description: Two DGX H100 nodes, alone and together

hosts:
  - {name: gpu-1, addr: 127.0.0.2, slots: 8}
  - {name: gpu-2, addr: 127.0.0.3, slots: 8}
timeout: 10min
env:
  NCCL_DEBUG: INFO

benchmark:
  tool: nccl-tests
  folder: /opt/nccl-tests/build
  collectives: [allreduce, alltoall]
  sizes: 1G:8G:2
  warmup: 5

# Each case must reach 85% of what Ringside predicts for this machine.
machine: dgx-h100
min_share: 85%

topologies:
  - {nodes: 1, gpus_per_node: 8}
  - nodes: 2
    gpus_per_node: 1
    env: {NCCL_IB_HCA: =mlx5_0}
    min_busbw: {allreduce: 45GB/s}  # a typed threshold replaces the share
  - nodes: 2
    gpus_per_node: 4
    devices: 0,1,4,5
  - nodes: 2
    gpus_per_node: 8
    collective_env:
      alltoall: {NCCL_PXN_DISABLE: 1}

report: {folder: runs, format: html}
