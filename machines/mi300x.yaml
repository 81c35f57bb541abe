format: 1
name: mi300x
description: Eight MI300X or MI325X per node in a full xGMI mesh, with a 400 Gb/s RoCE rail each

constants:
  gpus: {value: 8, source: per node}
  xgmi_bandwidth: {value: 64GB/s, source: one Infinity Fabric link between each pair}
  nics: {value: 8, source: one NIC per GPU}
  nic_bandwidth: {value: 400Gb/s, source: inferred from the MI325X cluster's plateau}
  nic_latency: {value: 700ns, source: an estimate}
  switch_latency: {value: 250ns, source: an estimate}

host:
  name: gpu
  model: MI300X
  flops: {value: 163e12, source: the maker's FP32 peak}
levels:
  - name: node
    size: gpus
    topology: full
    bandwidth: xgmi_bandwidth
    latency: {value: 100ns, source: an estimate}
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
  generation: cdna3
  gpus_per_thread: {value: 1, source: one process per GPU}
  ll128: {value: false, source: an assumption about RCCL's default}
  pxn: {value: false, source: an assumption about RCCL's default}
  launch_overhead: {value: 4us, range: [0.5us, 30us], source: an estimate}
  p2p_launch_overhead: {value: 6us, range: [0.5us, 60us], source: an estimate}
  nvlink_efficiency: {value: 0.74, datasheet: 0.8, range: [0.4, 1], source: chosen on the MI325X cluster}
  network_efficiency: {value: 0.875, datasheet: 0.96, range: [0.4, 1], source: chosen on the MI325X cluster}
  tree_efficiency: {value: 0.85, datasheet: 0.92, range: [0.5, 1], source: as on Alps and Polaris}
  ll_overhead: {value: 6.6us, range: [2us, 40us], source: an estimate}
  ll_hop_latency: {value: 0.6us, range: [0.2us, 5us], source: an estimate}
  ll_channel_bandwidth: {value: 5.9GB/s, range: [1GB/s, 30GB/s], source: an estimate}
  ll_efficiency: {value: 1, range: [0.3, 1], source: an estimate}
  ll_network_latency: {value: 2.7us, range: [0.3us, 30us], source: an estimate}
  ll_gap: {value: 1us, range: [0.1us, 30us], source: an estimate}
  ll_proxy_bandwidth: {value: 4GB/s, range: [0.2GB/s, 30GB/s], source: an estimate}
  ll128_overhead: {value: 14us, range: [2us, 50us], source: an estimate}
  ll128_ramp: {value: 2us, range: [0.1us, 30us], source: an estimate}
  ll128_hop_latency: {value: 1.25us, range: [0.3us, 8us], source: an estimate}
  ll128_channel_bandwidth: {value: 36.7GB/s, range: [4GB/s, 80GB/s], source: an estimate}
  ll128_efficiency: {value: 1, range: [0.5, 1], source: an estimate}
  ll128_network_latency: {value: 6us, range: [1us, 60us], source: an estimate}
  ll128_gap: {value: 1us, range: [0.1us, 30us], source: an estimate}
  simple_overhead: {value: 8.4us, range: [2us, 50us], source: an estimate}
  simple_ramp: {value: 5us, range: [0.1us, 40us], source: an estimate}
  simple_hop_latency: {value: 3.4us, range: [0.5us, 12us], source: an estimate}
  simple_channel_bandwidth: {value: 36.7GB/s, range: [8GB/s, 100GB/s], source: an estimate}
  simple_network_latency: {value: 12us, range: [2us, 100us], source: an estimate}
  simple_gap: {value: 1us, range: [0.1us, 40us], source: an estimate}
  p2p_overhead: {value: 10us, range: [2us, 80us], source: an estimate}
  p2p_nvlink_efficiency: {value: 0.8, range: [0.3, 1], source: an estimate}
  p2p_network_efficiency: {value: 0.96, range: [0.2, 1], source: an estimate}
  p2p_gap: {value: 1us, range: [0.1us, 30us], source: an estimate}
  p2p_channel_bandwidth: {value: 20GB/s, range: [4GB/s, 80GB/s], source: an estimate}
  peer_bandwidth: {value: 44GB/s, range: [2GB/s, 200GB/s], source: an estimate}
