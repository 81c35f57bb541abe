# An acceptance plan in the multinode_nccl format. Its last threshold needs more NICs than ib_hca lists, as
# --dry-run --machine dgx-h100 shows.
tools:
  install_dir: /opt/tools
report:
  output_dir: ./reports
  format: md
multinode_nccl:
  hosts:
    - {name: gpu-1, addr: 127.0.0.2, slots: 8}
    - {name: gpu-2, addr: 127.0.0.3, slots: 8}
  tests: [all_reduce_perf]
  begin_size: 8G
  end_size: 8G
  warmup_iters: 5
  timeout_sec: 600
  debug: INFO
  ib_hca: mlx5_0,mlx5_3,mlx5_6,mlx5_9
  topologies:
    - nodes: 2
      gpus_per_node: 1
      min_peak_busbw_gbps: {allreduce: 45}
    - nodes: 2
      gpus_per_node: 8
      min_peak_busbw_gbps: {allreduce: 450}
