format: 1
name: dgx-a100
description: DGX A100, eight GPUs on NVSwitch with a 200 Gb/s rail each

constants:
  gpus: {value: 8, source: per node}
  nvlink_bandwidth: {value: 300GB/s, source: twelve NVLink 3 of 25 GB/s per GPU}
  nics: {value: 8, source: one ConnectX-6 per GPU}
  nic_bandwidth: {value: 200Gb/s, source: HDR InfiniBand}
  nic_latency: {value: 700ns, source: an estimate}
  switch_latency: {value: 250ns, source: an estimate}

host:
  name: gpu
  model: A100
  flops: {value: 19.5e12, source: the maker's FP32 peak}
levels:
  - name: node
    size: gpus
    topology: switch
    bandwidth: nvlink_bandwidth
    latency: {value: 100ns, source: an estimate}
  - name: fabric
    size: 1
    topology: rail
    nodes_per_leaf: {value: 20, source: half the ports of a 40-port switch}
    oversubscription: {value: 1, source: the reference design doesn't block}
    routing: spread
    nics: nics
    bandwidth: nic_bandwidth
    latency: nic_latency
    trunk_latency: switch_latency

nccl:
  generation: ampere
  amd_cpu: {value: true, source: two EPYC 7742 per node}
  gpus_per_thread: {value: 8, source: one thread drove all GPUs in the measured runs}
  launch_overhead: {value: 3.28us, datasheet: 4us, range: [0.5us, 30us], source: chosen on one 8-GPU A100 node}
  p2p_launch_overhead: {value: 6.33us, datasheet: 6us, range: [0.5us, 60us], source: chosen on one 8-GPU A100 node}
  nvlink_efficiency: {value: 0.782, datasheet: 0.8, range: [0.4, 1], source: chosen on one 8-GPU A100 node}
  network_efficiency: {value: 0.96, range: [0.4, 1], source: NCCL's tuner}
  tree_efficiency: {value: 0.85, datasheet: 0.92, range: [0.5, 1], source: as on Alps and Polaris}
  ll_overhead: {value: 7.38us, datasheet: 6.6us, range: [2us, 40us], source: chosen on one 8-GPU A100 node}
  ll_hop_latency: {value: 0.43us, datasheet: 0.6us, range: [0.2us, 5us], source: chosen on one 8-GPU A100 node}
  ll_channel_bandwidth: {value: 2.92GB/s, datasheet: 3.65GB/s, range: [1GB/s, 30GB/s], source: chosen on one 8-GPU A100 node}
  ll_efficiency: {value: 1, range: [0.3, 1], source: an estimate}
  ll_network_latency: {value: 2.7us, range: [0.3us, 30us], source: NCCL's tuner}
  ll_gap: {value: 1us, range: [0.1us, 30us], source: an estimate}
  ll_proxy_bandwidth: {value: 4GB/s, range: [0.2GB/s, 30GB/s], source: an estimate}
  ll128_overhead: {value: 42.3us, datasheet: 14us, range: [2us, 50us], source: chosen on one 8-GPU A100 node}
  ll128_ramp: {value: 2us, range: [0.1us, 30us], source: an estimate}
  ll128_hop_latency: {value: 1.53us, datasheet: 1.25us, range: [0.3us, 8us], source: chosen on one 8-GPU A100 node}
  ll128_channel_bandwidth: {value: 20GB/s, range: [4GB/s, 80GB/s], source: NCCL's tuner}
  ll128_efficiency: {value: 0.826, datasheet: 1, range: [0.5, 1], source: chosen on one 8-GPU A100 node}
  ll128_network_latency: {value: 6us, range: [1us, 60us], source: an estimate}
  ll128_gap: {value: 1us, range: [0.1us, 30us], source: an estimate}
  simple_overhead: {value: 31.8us, datasheet: 8.4us, range: [2us, 50us], source: chosen on one 8-GPU A100 node}
  simple_ramp: {value: 5.17us, datasheet: 5us, range: [0.1us, 40us], source: chosen on one 8-GPU A100 node}
  simple_hop_latency: {value: 1.58us, datasheet: 3.4us, range: [0.5us, 12us], source: chosen on one 8-GPU A100 node}
  simple_channel_bandwidth: {value: 13.5GB/s, datasheet: 20GB/s, range: [8GB/s, 100GB/s], source: chosen on one 8-GPU A100 node}
  simple_network_latency: {value: 12us, range: [2us, 100us], source: an estimate}
  simple_gap: {value: 1us, range: [0.1us, 40us], source: an estimate}
  p2p_overhead: {value: 16.2us, datasheet: 10us, range: [2us, 80us], source: chosen on one 8-GPU A100 node}
  p2p_nvlink_efficiency: {value: 0.708, datasheet: 0.8, range: [0.3, 1], source: chosen on one 8-GPU A100 node}
  p2p_network_efficiency: {value: 0.96, range: [0.2, 1], source: an estimate}
  p2p_gap: {value: 1us, range: [0.1us, 30us], source: an estimate}
  p2p_channel_bandwidth: {value: 10.4GB/s, datasheet: 20GB/s, range: [4GB/s, 80GB/s], source: chosen on one 8-GPU A100 node}
  peer_bandwidth: {value: 44GB/s, range: [2GB/s, 200GB/s], source: an estimate}
