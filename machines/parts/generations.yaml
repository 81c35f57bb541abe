# What NCCL's kernels cost on each generation of GPUs, before any measurement. fitted.yaml has the values in use.
# A start, or the end of a range, is for all parts, or one for each; those of AMD's GPUs are estimates, whatever the source of the others.
# `fixed` values are never fitted.
parts: [volta, ampere, hopper, blackwell, cdna3]
costs:
  launch_overhead: {start: 4us, range: [0.5us, 30us], source: an estimate}
  p2p_launch_overhead: {start: 6us, range: [0.5us, 60us], source: an estimate}
  nvlink_efficiency: {start: [0.8, 0.8, 0.8, 0.8, 0.75], range: [0.4, 1], source: NCCL's tuner}
  root_complex_efficiency: {start: 0.65, range: [0.2, 0.8], source: an estimate}
  host_memory_efficiency: {start: 0.45, range: [0.05, 0.8], source: an estimate}
  tree_hop_ratio: {start: 1, range: [0.25, 4], source: NCCL's tuner}
  ll_overhead: {start: [6.6us, 6.6us, 6.6us, 6.6us, 9us], range: [2us, 40us], source: NCCL's tuner}
  ll_ramp: {start: 1us, range: [0.05us, 20us], source: an estimate}
  ll_hop_latency: {start: [0.6us, 0.6us, 0.6us, 0.6us, 1.2us], range: [0.1us, 8us], source: NCCL's tuner}
  ll_pcie_latency: {start: [0.5us, 0.5us, 0.5us, 0.5us, 5us], range: [0.05us, 30us], source: NCCL's tuner}
  ll_channel_bandwidth: {start: [5GB/s, 5GB/s, 6GB/s, 8GB/s, 2GB/s], range: [0.3GB/s, 30GB/s], source: an estimate}
  ll_efficiency: {start: 0.9, range: [0.3, 1], source: an estimate}
  ll128_overhead: {start: 14us, range: [2us, 60us], source: NCCL's tuner}
  ll128_ramp: {start: 2us, range: [0.1us, 30us], source: an estimate}
  ll128_hop_latency: {start: [1.25us, 1.25us, 1.25us, 1.25us, 2us], range: [0.3us, 10us], source: NCCL's tuner}
  ll128_pcie_latency: {start: [0.6us, 0.6us, 0.6us, 0.6us, 5us], range: [0.05us, 30us], source: NCCL's tuner}
  ll128_channel_bandwidth: {start: [20GB/s, 20GB/s, 26GB/s, 30GB/s, 5GB/s], range: [2GB/s, 80GB/s], source: an estimate}
  ll128_efficiency: {start: 0.95, range: [0.5, 1], source: an estimate}
  simple_overhead: {start: 8.4us, range: [2us, 60us], source: NCCL's tuner}
  simple_ramp: {start: 5us, range: [0.1us, 40us], source: an estimate}
  simple_hop_latency: {start: 3.4us, range: [0.5us, 15us], source: NCCL's tuner}
  simple_pcie_latency: {start: [2.3us, 2.3us, 2.3us, 2.3us, 8us], range: [0.1us, 40us], source: NCCL's tuner}
  # NCCL gives a route of up to 25 GB/s two channels, which must fill it even in a ring of two.
  simple_channel_bandwidth: {start: [25GB/s, 25GB/s, 36.7GB/s, 45GB/s, 6GB/s], range: [[19GB/s, 19GB/s, 19GB/s, 19GB/s, 3GB/s], 100GB/s],
                             source: an estimate}
  nvls_overhead: {start: 25us, range: [5us, 400us], source: NCCL's tuner}
  nvls_efficiency: {start: [0.69, 0.69, 0.69, 0.6, 0.69], range: [0.3, 1], source: NCCL's tuner}
  nvls_tree_efficiency: {start: [0.64, 0.64, 0.64, 0.56, 0.64], range: [0.3, 1], source: an estimate}
  nvls_scaling: {start: 0.95, range: [0.7, 1], source: an estimate}
  nvls_fanout_efficiency: {start: 0.75, range: [0.3, 1], source: an estimate}
  p2p_overhead: {start: 10us, range: [2us, 80us], source: an estimate}
  p2p_nvlink_efficiency: {start: [0.75, 0.75, 0.78, 0.78, 0.7], range: [0.3, 1], source: an estimate}
  p2p_channel_bandwidth: {start: [15GB/s, 15GB/s, 20GB/s, 22GB/s, 7GB/s], range: [2GB/s, 80GB/s], source: an estimate}
fixed:
  volta: &nccl {gpus_per_thread: {value: 1, source: a process per GPU}}
  ampere: *nccl
  hopper: *nccl
  blackwell: *nccl
  cdna3: {<<: *nccl, pxn: {value: false, source: RCCL's default}, pat_enable: {value: 0, source: RCCL's default}}
