format: 1
name: v100-quad
description: Four V100 SXM2 per node, each pair joined by two NVLinks

constants:
  gpus: {value: 4, source: per node}
  nvlink_bandwidth: {value: 51.56GB/s, source: "two NVLink 2 of 25.78 GB/s between each pair, as nvidia-smi reports"}
  nics: {value: 1, source: "an assumption: the measured host had no network"}
  nic_bandwidth: {value: 100Gb/s, source: "EDR InfiniBand, usual in that generation"}
  nic_latency: {value: 700ns, source: an estimate}
  switch_latency: {value: 250ns, source: an estimate}

host:
  name: gpu
  model: V100
  flops: {value: 15.7e12, source: the maker's FP32 peak}
levels:
  - name: node
    size: gpus
    topology: full
    bandwidth: nvlink_bandwidth
    latency: {value: 100ns, source: an estimate}
  - name: fabric
    size: 1
    topology: fat-tree
    oversubscription: {value: 1, source: an assumption}
    routing: spread
    nics: nics
    bandwidth: nic_bandwidth
    latency: nic_latency
    trunk_latency: switch_latency

nccl:
  generation: volta
  gpus_per_thread: {value: 4, source: one thread drove all GPUs in the V100 study}
  launch_overhead: {value: 4.75us, datasheet: 4us, range: [0.5us, 30us], source: chosen on the V100 study}
  p2p_launch_overhead: {value: 6us, range: [0.5us, 60us], source: an estimate}
  nvlink_efficiency: {value: 0.829, datasheet: 0.8, range: [0.4, 1], source: chosen on the V100 study}
  network_efficiency: {value: 0.96, range: [0.4, 1], source: NCCL's tuner}
  tree_efficiency: {value: 0.85, datasheet: 0.92, range: [0.5, 1], source: as on Alps and Polaris}
  ll_overhead: {value: 4.93us, datasheet: 6.6us, range: [2us, 40us], source: chosen on the V100 study}
  ll_hop_latency: {value: 0.6us, range: [0.2us, 5us], source: NCCL's tuner}
  ll_channel_bandwidth: {value: 8.44GB/s, datasheet: 3.25GB/s, range: [1GB/s, 30GB/s], source: chosen on the V100 study}
  ll_efficiency: {value: 0.676, datasheet: 1, range: [0.3, 1], source: chosen on the V100 study}
  ll_network_latency: {value: 2.7us, range: [0.3us, 30us], source: NCCL's tuner}
  ll_gap: {value: 1us, range: [0.1us, 30us], source: an estimate}
  ll_proxy_bandwidth: {value: 4GB/s, range: [0.2GB/s, 30GB/s], source: an estimate}
  ll128_overhead: {value: 18.4us, datasheet: 14us, range: [2us, 50us], source: chosen on the V100 study}
  ll128_ramp: {value: 9.63us, datasheet: 2us, range: [0.1us, 30us], source: chosen on the V100 study}
  ll128_hop_latency: {value: 0.434us, datasheet: 1.25us, range: [0.3us, 8us], source: chosen on the V100 study}
  ll128_channel_bandwidth: {value: 20GB/s, range: [4GB/s, 80GB/s], source: NCCL's tuner}
  ll128_efficiency: {value: 0.792, datasheet: 1, range: [0.5, 1], source: chosen on the V100 study}
  ll128_network_latency: {value: 6us, range: [1us, 60us], source: an estimate}
  ll128_gap: {value: 1us, range: [0.1us, 30us], source: an estimate}
  simple_overhead: {value: 11.9us, datasheet: 8.4us, range: [2us, 50us], source: chosen on the V100 study}
  simple_ramp: {value: 7.81us, datasheet: 5us, range: [0.1us, 40us], source: chosen on the V100 study}
  simple_hop_latency: {value: 3.43us, datasheet: 3.4us, range: [0.5us, 12us], source: chosen on the V100 study}
  simple_channel_bandwidth: {value: 29.4GB/s, datasheet: 20GB/s, range: [8GB/s, 100GB/s], source: chosen on the V100 study}
  simple_network_latency: {value: 12us, range: [2us, 100us], source: an estimate}
  simple_gap: {value: 1us, range: [0.1us, 40us], source: an estimate}
  p2p_overhead: {value: 13.4us, datasheet: 10us, range: [2us, 80us], source: chosen on the V100 study}
  p2p_nvlink_efficiency: {value: 0.659, datasheet: 0.8, range: [0.3, 1], source: chosen on the V100 study}
  p2p_network_efficiency: {value: 0.96, range: [0.2, 1], source: an estimate}
  p2p_gap: {value: 1us, range: [0.1us, 30us], source: an estimate}
  p2p_channel_bandwidth: {value: 20GB/s, range: [4GB/s, 80GB/s], source: an estimate}
  peer_bandwidth: {value: 44GB/s, range: [2GB/s, 200GB/s], source: an estimate}
