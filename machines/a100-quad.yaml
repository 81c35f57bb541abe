format: 1
name: a100-quad
description: Four directly linked A100 per node on Slingshot 11, like Polaris

constants:
  gpus: {value: 4, source: per node}
  nvlink_bandwidth: {value: 100GB/s, source: four NVLink 3 of 25 GB/s between each pair}
  nics: {value: 2, source: ALCF's guide to Polaris}
  nic_bandwidth: {value: 200Gb/s, source: Slingshot 11}
  nic_latency: {value: 700ns, source: an estimate}
  switch_latency: {value: 350ns, source: an estimate}

host:
  name: gpu
  model: A100
  flops: {value: 19.5e12, source: the maker's FP32 peak}
levels:
  - name: node
    size: gpus
    topology: full
    bandwidth: nvlink_bandwidth
    latency: {value: 100ns, source: an estimate}
  - name: fabric
    size: 1
    topology: dragonfly
    nodes_per_router: {value: 8, source: 16 of a Slingshot switch's ports face the nodes}
    routers_per_group: {value: 8, source: an estimate}
    oversubscription: {value: 1, source: an estimate}
    routing: spread
    nics: nics
    bandwidth: nic_bandwidth
    latency: nic_latency
    trunk_latency: switch_latency

nccl:
  generation: ampere
  amd_cpu: {value: true, source: one EPYC 7543P per node}
  ll128: {value: false, source: the way to the NICs leads through the CPU}
  gpus_per_thread: {value: 1, source: one process per GPU}
  network_eager_limit: {value: 8K, source: where the Polaris and Alps curves step up}
  launch_overhead: {value: 4us, range: [0.5us, 30us], source: an estimate}
  p2p_launch_overhead: {value: 6us, range: [0.5us, 60us], source: an estimate}
  nvlink_efficiency: {value: 0.8, range: [0.4, 1], source: NCCL's tuner}
  network_efficiency: {value: 0.733, datasheet: 0.96, range: [0.4, 1], source: chosen on Polaris}
  tree_efficiency: {value: 0.854, datasheet: 0.92, range: [0.5, 1], source: chosen on Polaris}
  ll_overhead: {value: 7.79us, datasheet: 6.6us, range: [2us, 40us], source: chosen on Polaris}
  ll_hop_latency: {value: 0.6us, range: [0.2us, 5us], source: NCCL's tuner}
  ll_channel_bandwidth: {value: 3.65GB/s, range: [1GB/s, 30GB/s], source: NCCL's tuner}
  ll_efficiency: {value: 1, range: [0.3, 1], source: an estimate}
  ll_network_latency: {value: 9.43us, datasheet: 2.7us, range: [0.3us, 30us], source: chosen on Polaris}
  ll_gap: {value: 8.27us, datasheet: 1us, range: [0.1us, 30us], source: chosen on Polaris}
  ll_proxy_bandwidth: {value: 1.39GB/s, datasheet: 4GB/s, range: [0.2GB/s, 30GB/s], source: chosen on Polaris}
  ll128_overhead: {value: 14us, range: [2us, 50us], source: NCCL's tuner}
  ll128_ramp: {value: 2us, range: [0.1us, 30us], source: an estimate}
  ll128_hop_latency: {value: 1.25us, range: [0.3us, 8us], source: NCCL's tuner}
  ll128_channel_bandwidth: {value: 20GB/s, range: [4GB/s, 80GB/s], source: NCCL's tuner}
  ll128_efficiency: {value: 1, range: [0.5, 1], source: an estimate}
  ll128_network_latency: {value: 6us, range: [1us, 60us], source: an estimate}
  ll128_gap: {value: 1us, range: [0.1us, 30us], source: an estimate}
  simple_overhead: {value: 8.4us, range: [2us, 50us], source: NCCL's tuner}
  simple_ramp: {value: 5us, range: [0.1us, 40us], source: an estimate}
  simple_hop_latency: {value: 3.4us, range: [0.5us, 12us], source: NCCL's tuner}
  simple_channel_bandwidth: {value: 20GB/s, range: [8GB/s, 100GB/s], source: an estimate}
  simple_network_latency: {value: 45us, datasheet: 12us, range: [2us, 100us], source: chosen on Polaris}
  simple_gap: {value: 11.4us, datasheet: 1us, range: [0.1us, 40us], source: chosen on Polaris}
  network_rendezvous_latency: {value: 4.52us, datasheet: 3us, range: [0.3us, 40us], source: chosen on Polaris}
  p2p_overhead: {value: 14.5us, datasheet: 10us, range: [2us, 80us], source: chosen on Polaris}
  p2p_nvlink_efficiency: {value: 0.8, range: [0.3, 1], source: an estimate}
  p2p_network_efficiency: {value: 0.382, datasheet: 0.96, range: [0.2, 1], source: chosen on Polaris}
  p2p_gap: {value: 5.2us, datasheet: 1us, range: [0.1us, 30us], source: chosen on Polaris}
  p2p_channel_bandwidth: {value: 20GB/s, range: [4GB/s, 80GB/s], source: an estimate}
  peer_bandwidth: {value: 44GB/s, range: [2GB/s, 200GB/s], source: an estimate}
