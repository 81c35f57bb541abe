format: 1
name: gh200-quad
description: Four directly linked GH200 per node on Slingshot 11, like Alps

constants:
  gpus: {value: 4, source: per node}
  nvlink_bandwidth: {value: 150GB/s, source: six NVLink 4 of 25 GB/s between each pair}
  nics: {value: 4, source: CSCS's guide to Alps}
  nic_bandwidth: {value: 200Gb/s, source: Slingshot 11}
  nic_latency: {value: 700ns, source: an estimate}
  switch_latency: {value: 350ns, source: an estimate}

host:
  name: gpu
  model: GH200
  flops: {value: 67e12, source: the maker's FP32 peak}
levels:
  - name: node
    size: gpus
    topology: full
    bandwidth: nvlink_bandwidth
    latency: {value: 100ns, source: an estimate}
  - name: fabric
    size: 1
    topology: dragonfly
    nodes_per_router: {value: 4, source: 16 of a Slingshot switch's ports face the nodes}
    routers_per_group: {value: 32, source: an estimate}
    oversubscription: {value: 1, source: an estimate}
    routing: spread
    nics: nics
    bandwidth: nic_bandwidth
    latency: nic_latency
    trunk_latency: switch_latency

nccl:
  generation: hopper
  gpus_per_thread: {value: 1, source: one process per GPU}
  network_eager_limit: {value: 8K, source: where the Polaris and Alps curves step up}
  launch_overhead: {value: 4us, range: [0.5us, 30us], source: an estimate}
  p2p_launch_overhead: {value: 6us, range: [0.5us, 60us], source: an estimate}
  nvlink_efficiency: {value: 0.765, datasheet: 0.8, range: [0.4, 1], source: chosen on Alps}
  network_efficiency: {value: 0.923, datasheet: 0.96, range: [0.4, 1], source: chosen on Alps}
  tree_efficiency: {value: 0.8, datasheet: 0.92, range: [0.5, 1], source: chosen on Alps}
  ll_overhead: {value: 6.29us, datasheet: 6.6us, range: [2us, 40us], source: chosen on Alps}
  ll_hop_latency: {value: 0.256us, datasheet: 0.6us, range: [0.2us, 5us], source: chosen on Alps}
  ll_channel_bandwidth: {value: 8.05GB/s, datasheet: 5.9GB/s, range: [1GB/s, 30GB/s], source: chosen on Alps}
  ll_efficiency: {value: 1, range: [0.3, 1], source: an estimate}
  ll_network_latency: {value: 4.23us, datasheet: 2.7us, range: [0.3us, 30us], source: chosen on Alps}
  ll_gap: {value: 9.56us, datasheet: 1us, range: [0.1us, 30us], source: chosen on Alps}
  ll_proxy_bandwidth: {value: 0.659GB/s, datasheet: 4GB/s, range: [0.2GB/s, 30GB/s], source: chosen on Alps}
  ll128_overhead: {value: 12us, datasheet: 14us, range: [2us, 50us], source: chosen on Alps}
  ll128_ramp: {value: 2us, range: [0.1us, 30us], source: an estimate}
  ll128_hop_latency: {value: 2.25us, datasheet: 1.25us, range: [0.3us, 8us], source: chosen on Alps}
  ll128_channel_bandwidth: {value: 13.7GB/s, datasheet: 36.7GB/s, range: [4GB/s, 80GB/s], source: chosen on Alps}
  ll128_efficiency: {value: 1, range: [0.5, 1], source: an estimate}
  ll128_network_latency: {value: 10.6us, datasheet: 6us, range: [1us, 60us], source: chosen on Alps}
  ll128_gap: {value: 3.36us, datasheet: 1us, range: [0.1us, 30us], source: chosen on Alps}
  simple_overhead: {value: 8.4us, range: [2us, 50us], source: NCCL's tuner}
  simple_ramp: {value: 5us, range: [0.1us, 40us], source: an estimate}
  simple_hop_latency: {value: 1.6us, datasheet: 3.4us, range: [0.5us, 12us], source: chosen on Alps}
  simple_channel_bandwidth: {value: 30GB/s, datasheet: 36.7GB/s, range: [8GB/s, 100GB/s], source: chosen on Alps}
  simple_network_latency: {value: 35us, datasheet: 12us, range: [2us, 100us], source: chosen on Alps}
  simple_gap: {value: 11us, datasheet: 1us, range: [0.1us, 40us], source: chosen on Alps}
  network_rendezvous_latency: {value: 10.4us, datasheet: 3us, range: [0.3us, 40us], source: chosen on Alps}
  p2p_overhead: {value: 10us, range: [2us, 80us], source: an estimate}
  p2p_nvlink_efficiency: {value: 0.8, range: [0.3, 1], source: an estimate}
  p2p_network_efficiency: {value: 0.96, range: [0.2, 1], source: an estimate}
  p2p_gap: {value: 1us, range: [0.1us, 30us], source: an estimate}
  p2p_channel_bandwidth: {value: 20GB/s, range: [4GB/s, 80GB/s], source: an estimate}
  peer_bandwidth: {value: 44GB/s, range: [2GB/s, 200GB/s], source: an estimate}
