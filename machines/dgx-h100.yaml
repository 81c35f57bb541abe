format: 1
name: dgx-h100
description: DGX H100, eight GPUs on NVSwitch with a 400 Gb/s rail each

constants:
  gpus: {value: 8, source: per node}
  nvlink_bandwidth: {value: 450GB/s, source: eighteen NVLink 4 of 25 GB/s per GPU}
  nics: {value: 8, source: one ConnectX-7 per GPU}
  nic_bandwidth: {value: 400Gb/s, source: NDR InfiniBand}
  nic_latency: {value: 700ns, source: an estimate}
  switch_latency: {value: 250ns, source: an estimate}

host:
  name: gpu
  model: H100
  flops: {value: 67e12, source: the maker's FP32 peak}
levels:
  - name: node
    size: gpus
    topology: switch
    bandwidth: nvlink_bandwidth
    latency: {value: 100ns, source: an estimate}
    reduction: {value: true, source: NVLink SHARP}
  - name: fabric
    size: 1
    topology: rail
    nodes_per_leaf: {value: 32, source: half the ports of a 64-port switch}
    oversubscription: {value: 1, source: the reference design doesn't block}
    routing: spread
    nics: nics
    bandwidth: nic_bandwidth
    latency: nic_latency
    trunk_latency: switch_latency

nccl:
  generation: hopper
  gpus_per_thread: {value: 8, source: one thread drove all GPUs of a node in the two-node runs}
  launch_overhead: {value: 4.06us, datasheet: 4us, range: [0.5us, 30us], source: chosen on the H100 runs}
  p2p_launch_overhead: {value: 6us, range: [0.5us, 60us], source: an estimate}
  nvlink_efficiency: {value: 0.815, datasheet: 0.8, range: [0.4, 1], source: chosen on the H100 runs}
  network_efficiency: {value: 0.975, datasheet: 0.96, range: [0.4, 1], source: chosen on the H100 runs}
  tree_efficiency: {value: 0.85, datasheet: 0.92, range: [0.5, 1], source: as on Alps and Polaris}
  ll_overhead: {value: 7.02us, datasheet: 6.6us, range: [2us, 40us], source: chosen on the H100 runs}
  ll_hop_latency: {value: 0.6us, range: [0.2us, 5us], source: NCCL's tuner}
  ll_channel_bandwidth: {value: 5.9GB/s, range: [1GB/s, 30GB/s], source: NCCL's tuner}
  ll_efficiency: {value: 1, range: [0.3, 1], source: an estimate}
  ll_network_latency: {value: 1.89us, datasheet: 2.7us, range: [0.3us, 30us], source: chosen on the H100 runs}
  ll_gap: {value: 1us, range: [0.1us, 30us], source: an estimate}
  ll_proxy_bandwidth: {value: 5.27GB/s, datasheet: 4GB/s, range: [0.2GB/s, 30GB/s], source: chosen on the H100 runs}
  ll128_overhead: {value: 14us, range: [2us, 50us], source: NCCL's tuner}
  ll128_ramp: {value: 2us, range: [0.1us, 30us], source: an estimate}
  ll128_hop_latency: {value: 1.25us, range: [0.3us, 8us], source: NCCL's tuner}
  ll128_channel_bandwidth: {value: 36.7GB/s, range: [4GB/s, 80GB/s], source: NCCL's tuner}
  ll128_efficiency: {value: 1, range: [0.5, 1], source: an estimate}
  ll128_network_latency: {value: 6us, range: [1us, 60us], source: an estimate}
  ll128_gap: {value: 1us, range: [0.1us, 30us], source: an estimate}
  simple_overhead: {value: 12us, datasheet: 8.4us, range: [2us, 50us], source: chosen on the H100 runs}
  simple_ramp: {value: 6.04us, datasheet: 5us, range: [0.1us, 40us], source: chosen on the H100 runs}
  simple_hop_latency: {value: 2us, datasheet: 3.4us, range: [0.5us, 12us], source: chosen on the H100 runs}
  simple_channel_bandwidth: {value: 36.7GB/s, range: [8GB/s, 100GB/s], source: an estimate}
  simple_network_latency: {value: 20us, datasheet: 12us, range: [2us, 100us], source: chosen on the H100 runs}
  simple_gap: {value: 1us, range: [0.1us, 40us], source: an estimate}
  nvls_overhead: {value: 28us, datasheet: 25us, range: [5us, 400us], source: chosen on the H100 runs}
  nvls_efficiency: {value: 0.686, datasheet: 0.69, range: [0.3, 1], source: chosen on the H100 runs}
  nvls_tree_efficiency: {value: 0.618, datasheet: 0.69, range: [0.3, 1], source: chosen on the H100 runs}
  p2p_overhead: {value: 20us, datasheet: 10us, range: [2us, 80us], source: chosen on the H100 runs}
  p2p_nvlink_efficiency: {value: 0.795, datasheet: 0.8, range: [0.3, 1], source: chosen on the H100 runs}
  p2p_network_efficiency: {value: 0.94, datasheet: 0.96, range: [0.2, 1], source: chosen on the H100 runs}
  p2p_gap: {value: 1us, range: [0.1us, 30us], source: an estimate}
  p2p_channel_bandwidth: {value: 21.5GB/s, datasheet: 20GB/s, range: [4GB/s, 80GB/s], source: chosen on the H100 runs}
  peer_bandwidth: {value: 40GB/s, datasheet: 44GB/s, range: [2GB/s, 200GB/s], source: chosen on the H100 runs}
