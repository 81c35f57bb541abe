# Written by ./dev bench constants, from the logs of bench/sites.csv. Don't edit it.
values:
  volta: {launch_overhead: 4.64us, p2p_launch_overhead: 6.89us, nvlink_efficiency: 0.799,
    root_complex_efficiency: 0.639, host_memory_efficiency: 0.442, tree_hop_ratio: 1.21, ll_overhead: 8.47us,
    ll_ramp: 990ns, ll_hop_latency: 713ns, ll_pcie_latency: 482ns, ll_channel_bandwidth: 4.67GB/s, ll_efficiency: 0.9,
    ll128_overhead: 13.6us, ll128_ramp: 1.99us, ll128_hop_latency: 1.36us, ll128_pcie_latency: 581ns,
    ll128_channel_bandwidth: 6.79GB/s, ll128_efficiency: 0.888, simple_overhead: 14.1us, simple_ramp: 6.24us,
    simple_hop_latency: 2.59us, simple_pcie_latency: 2.17us, simple_channel_bandwidth: 26.9GB/s, nvls_overhead: 29.2us,
    nvls_efficiency: 0.684, nvls_tree_efficiency: 0.632, nvls_scaling: 0.944, nvls_fanout_efficiency: 0.731,
    p2p_overhead: 11.1us, p2p_nvlink_efficiency: 0.737, p2p_channel_bandwidth: 14.8GB/s}
  ampere: {launch_overhead: 4.06us, p2p_launch_overhead: 10.6us, nvlink_efficiency: 0.707,
    root_complex_efficiency: 0.628, host_memory_efficiency: 0.469, tree_hop_ratio: 1.63, ll_overhead: 7.28us,
    ll_ramp: 1.07us, ll_hop_latency: 687ns, ll_pcie_latency: 411ns, ll_channel_bandwidth: 3.96GB/s, ll_efficiency: 0.9,
    ll128_overhead: 14.6us, ll128_ramp: 2.01us, ll128_hop_latency: 1.56us, ll128_pcie_latency: 587ns,
    ll128_channel_bandwidth: 15.1GB/s, ll128_efficiency: 0.822, simple_overhead: 30.5us, simple_ramp: 8.08us,
    simple_hop_latency: 2.03us, simple_pcie_latency: 2.09us, simple_channel_bandwidth: 19GB/s, nvls_overhead: 29.2us,
    nvls_efficiency: 0.684, nvls_tree_efficiency: 0.632, nvls_scaling: 0.944, nvls_fanout_efficiency: 0.731,
    p2p_overhead: 11.2us, p2p_nvlink_efficiency: 0.72, p2p_channel_bandwidth: 14.8GB/s}
  hopper: {launch_overhead: 4.09us, p2p_launch_overhead: 6.89us, nvlink_efficiency: 0.778,
    root_complex_efficiency: 0.639, host_memory_efficiency: 0.457, tree_hop_ratio: 1.03, ll_overhead: 4.79us,
    ll_ramp: 970ns, ll_hop_latency: 519ns, ll_pcie_latency: 476ns, ll_channel_bandwidth: 7.66GB/s, ll_efficiency: 0.899,
    ll128_overhead: 12.7us, ll128_ramp: 1.97us, ll128_hop_latency: 1.29us, ll128_pcie_latency: 578ns,
    ll128_channel_bandwidth: 16.5GB/s, ll128_efficiency: 0.89, simple_overhead: 12.5us, simple_ramp: 5.75us,
    simple_hop_latency: 2.04us, simple_pcie_latency: 2.22us, simple_channel_bandwidth: 35GB/s, nvls_overhead: 25.8us,
    nvls_efficiency: 0.677, nvls_tree_efficiency: 0.63, nvls_scaling: 0.944, nvls_fanout_efficiency: 0.731,
    p2p_overhead: 11.3us, p2p_nvlink_efficiency: 0.779, p2p_channel_bandwidth: 19.8GB/s}
  blackwell: {launch_overhead: 6.08us, p2p_launch_overhead: 5.16us, nvlink_efficiency: 0.754,
    root_complex_efficiency: 0.639, host_memory_efficiency: 0.468, tree_hop_ratio: 1.02, ll_overhead: 6.58us,
    ll_ramp: 1.01us, ll_hop_latency: 574ns, ll_pcie_latency: 473ns, ll_channel_bandwidth: 7.77GB/s, ll_efficiency: 0.9,
    ll128_overhead: 13.1us, ll128_ramp: 1.98us, ll128_hop_latency: 1.27us, ll128_pcie_latency: 579ns,
    ll128_channel_bandwidth: 19.7GB/s, ll128_efficiency: 0.888, simple_overhead: 15.7us, simple_ramp: 6.36us,
    simple_hop_latency: 2.6us, simple_pcie_latency: 2.22us, simple_channel_bandwidth: 41.8GB/s, nvls_overhead: 38.4us,
    nvls_efficiency: 0.595, nvls_tree_efficiency: 0.547, nvls_scaling: 0.939, nvls_fanout_efficiency: 0.713,
    p2p_overhead: 15.1us, p2p_nvlink_efficiency: 0.778, p2p_channel_bandwidth: 20.9GB/s}
  cdna3: {launch_overhead: 4.51us, p2p_launch_overhead: 6.89us, nvlink_efficiency: 0.709,
    root_complex_efficiency: 0.639, host_memory_efficiency: 0.457, tree_hop_ratio: 0.794, ll_overhead: 9.05us,
    ll_ramp: 1.01us, ll_hop_latency: 804ns, ll_pcie_latency: 4.63us, ll_channel_bandwidth: 2.17GB/s, ll_efficiency: 0.9,
    ll128_overhead: 10.9us, ll128_ramp: 1.91us, ll128_hop_latency: 1.56us, ll128_pcie_latency: 4.59us,
    ll128_channel_bandwidth: 5.23GB/s, ll128_efficiency: 0.898, simple_overhead: 13.4us, simple_ramp: 5.93us,
    simple_hop_latency: 2.15us, simple_pcie_latency: 8.09us, simple_channel_bandwidth: 7.96GB/s, nvls_overhead: 29.2us,
    nvls_efficiency: 0.684, nvls_tree_efficiency: 0.632, nvls_scaling: 0.944, nvls_fanout_efficiency: 0.731,
    p2p_overhead: 8.67us, p2p_nvlink_efficiency: 0.671, p2p_channel_bandwidth: 9.04GB/s}
  infiniband: {network_efficiency: 0.935, tree_efficiency: 0.909, ll_network_latency: 3.64us,
    ll128_network_latency: 8.86us, simple_network_latency: 17.9us, ll_gap: 1.51us, ll128_gap: 1.59us,
    simple_gap: 1.04us, ll_proxy_bandwidth: 3.91GB/s, network_rendezvous_latency: 5.31us, p2p_network_efficiency: 0.896,
    p2p_gap: 1.04us, p2p_network_channel_bandwidth: 12.8GB/s}
  roce: {network_efficiency: 0.916, tree_efficiency: 0.901, ll_network_latency: 5.77us, ll128_network_latency: 8.47us,
    simple_network_latency: 24.2us, ll_gap: 1.49us, ll128_gap: 1.11us, simple_gap: 1.04us, ll_proxy_bandwidth: 5.02GB/s,
    network_rendezvous_latency: 5.31us, p2p_network_efficiency: 0.815, p2p_gap: 1.34us,
    p2p_network_channel_bandwidth: 13.4GB/s}
  slingshot: {network_efficiency: 0.904, tree_efficiency: 0.874, ll_network_latency: 4.1us,
    ll128_network_latency: 11.4us, simple_network_latency: 26.9us, ll_gap: 8.03us, ll128_gap: 4.8us, simple_gap: 3.9us,
    ll_proxy_bandwidth: 2.39GB/s, network_rendezvous_latency: 5.48us, p2p_network_efficiency: 0.747, p2p_gap: 3.32us,
    p2p_network_channel_bandwidth: 13.4GB/s}
  efa: {network_efficiency: 0.841, tree_efficiency: 0.901, ll_network_latency: 25.4us, ll128_network_latency: 27.2us,
    simple_network_latency: 42.2us, ll_gap: 4.37us, ll128_gap: 3.34us, simple_gap: 3.13us, ll_proxy_bandwidth: 2.2GB/s,
    network_rendezvous_latency: 5.46us, p2p_network_efficiency: 0.805, p2p_gap: 3.11us,
    p2p_network_channel_bandwidth: 13.4GB/s}
  tcpxo: {network_efficiency: 0.914, tree_efficiency: 0.901, ll_network_latency: 24.7us, ll128_network_latency: 37.3us,
    simple_network_latency: 48.8us, ll_gap: 4.37us, ll128_gap: 3.81us, simple_gap: 3.13us, ll_proxy_bandwidth: 2.2GB/s,
    network_rendezvous_latency: 5.31us, p2p_network_efficiency: 0.805, p2p_gap: 3.11us,
    p2p_network_channel_bandwidth: 13.4GB/s}
  tcpx: {network_efficiency: 0.876, tree_efficiency: 0.901, ll_network_latency: 55.6us, ll128_network_latency: 57.1us,
    simple_network_latency: 79.7us, ll_gap: 11.7us, ll128_gap: 9.61us, simple_gap: 9.34us, ll_proxy_bandwidth: 2.2GB/s,
    network_rendezvous_latency: 5.31us, p2p_network_efficiency: 0.663, p2p_gap: 8.29us,
    p2p_network_channel_bandwidth: 13.4GB/s}
  sockets: {network_efficiency: 0.876, tree_efficiency: 0.901, ll_network_latency: 18.5us,
    ll128_network_latency: 31.7us, simple_network_latency: 54.4us, ll_gap: 11.7us, ll128_gap: 9.61us,
    simple_gap: 8.36us, ll_proxy_bandwidth: 1.1GB/s, network_rendezvous_latency: 5.31us, p2p_network_efficiency: 0.853,
    p2p_gap: 8.29us, p2p_network_channel_bandwidth: 13.4GB/s}
# The factor on either side of a prediction: up to 4 MiB, up to 128 MiB, and above.
spread:
  nvlink: [1.67, 1.35, 1.18]
  rdma: [2.54, 1.47, 1.39]
  rccl: [4.46, 1.73, 1.31]
  other-stacks: [2.1, 1.43, 1.2]
  pcie: [1.81, 2.39, 2.48]
  exchanges: [4.53, 2.02, 1.8]
  large: [3.38, 2.67, 3.06]
