# Written by ./dev bench constants, from the logs of bench/sites.csv. Don't edit it.
values:
  volta: {launch_overhead: 4.65us, p2p_launch_overhead: 6.89us, nvlink_efficiency: 0.824,
    root_complex_efficiency: 0.641, host_memory_efficiency: 0.448, tree_hop_ratio: 1.2, ll_overhead: 8.53us,
    ll_ramp: 997ns, ll_hop_latency: 686ns, ll_pcie_latency: 480ns, ll_channel_bandwidth: 4.64GB/s, ll_efficiency: 0.901,
    ll128_overhead: 13.5us, ll128_ramp: 2us, ll128_hop_latency: 1.34us, ll128_pcie_latency: 574ns,
    ll128_channel_bandwidth: 6.96GB/s, ll128_efficiency: 0.881, simple_overhead: 13.9us, simple_ramp: 5.96us,
    simple_hop_latency: 2.59us, simple_pcie_latency: 2.1us, simple_channel_bandwidth: 27.8GB/s, nvls_overhead: 29.4us,
    nvls_efficiency: 0.687, nvls_tree_efficiency: 0.637, nvls_scaling: 0.945, nvls_fanout_efficiency: 0.732,
    p2p_overhead: 11us, p2p_nvlink_efficiency: 0.743, p2p_channel_bandwidth: 15.6GB/s}
  ampere: {launch_overhead: 4.06us, p2p_launch_overhead: 10.6us, nvlink_efficiency: 0.761,
    root_complex_efficiency: 0.632, host_memory_efficiency: 0.472, tree_hop_ratio: 1.61, ll_overhead: 7.28us,
    ll_ramp: 1.07us, ll_hop_latency: 689ns, ll_pcie_latency: 410ns, ll_channel_bandwidth: 3.94GB/s,
    ll_efficiency: 0.901, ll128_overhead: 15.4us, ll128_ramp: 2.02us, ll128_hop_latency: 1.61us,
    ll128_pcie_latency: 581ns, ll128_channel_bandwidth: 16.1GB/s, ll128_efficiency: 0.803, simple_overhead: 26.2us,
    simple_ramp: 7.78us, simple_hop_latency: 1.99us, simple_pcie_latency: 2.05us, simple_channel_bandwidth: 21GB/s,
    nvls_overhead: 29.4us, nvls_efficiency: 0.687, nvls_tree_efficiency: 0.637, nvls_scaling: 0.945,
    nvls_fanout_efficiency: 0.732, p2p_overhead: 11.1us, p2p_nvlink_efficiency: 0.732, p2p_channel_bandwidth: 15.6GB/s}
  hopper: {launch_overhead: 4.09us, p2p_launch_overhead: 6.89us, nvlink_efficiency: 0.816,
    root_complex_efficiency: 0.641, host_memory_efficiency: 0.46, tree_hop_ratio: 1.03, ll_overhead: 4.81us,
    ll_ramp: 976ns, ll_hop_latency: 516ns, ll_pcie_latency: 474ns, ll_channel_bandwidth: 7.62GB/s, ll_efficiency: 0.9,
    ll128_overhead: 12.9us, ll128_ramp: 1.97us, ll128_hop_latency: 1.29us, ll128_pcie_latency: 570ns,
    ll128_channel_bandwidth: 16.7GB/s, ll128_efficiency: 0.882, simple_overhead: 11.8us, simple_ramp: 5.57us,
    simple_hop_latency: 1.94us, simple_pcie_latency: 2.18us, simple_channel_bandwidth: 39.2GB/s, nvls_overhead: 26.2us,
    nvls_efficiency: 0.682, nvls_tree_efficiency: 0.632, nvls_scaling: 0.945, nvls_fanout_efficiency: 0.732,
    p2p_overhead: 11.2us, p2p_nvlink_efficiency: 0.787, p2p_channel_bandwidth: 20.3GB/s}
  blackwell: {launch_overhead: 6.05us, p2p_launch_overhead: 5.16us, nvlink_efficiency: 0.765,
    root_complex_efficiency: 0.641, host_memory_efficiency: 0.472, tree_hop_ratio: 1.03, ll_overhead: 6.63us,
    ll_ramp: 1.02us, ll_hop_latency: 566ns, ll_pcie_latency: 471ns, ll_channel_bandwidth: 7.66GB/s,
    ll_efficiency: 0.901, ll128_overhead: 13.3us, ll128_ramp: 1.98us, ll128_hop_latency: 1.27us,
    ll128_pcie_latency: 572ns, ll128_channel_bandwidth: 20.6GB/s, ll128_efficiency: 0.881, simple_overhead: 14.6us,
    simple_ramp: 6.13us, simple_hop_latency: 2.35us, simple_pcie_latency: 2.18us, simple_channel_bandwidth: 42.4GB/s,
    nvls_overhead: 38.8us, nvls_efficiency: 0.598, nvls_tree_efficiency: 0.559, nvls_scaling: 0.939,
    nvls_fanout_efficiency: 0.715, p2p_overhead: 14.9us, p2p_nvlink_efficiency: 0.785, p2p_channel_bandwidth: 20.8GB/s}
  cdna3: {launch_overhead: 4.51us, p2p_launch_overhead: 6.89us, nvlink_efficiency: 0.713,
    root_complex_efficiency: 0.641, host_memory_efficiency: 0.46, tree_hop_ratio: 0.754, ll_overhead: 9.39us,
    ll_ramp: 1.02us, ll_hop_latency: 794ns, ll_pcie_latency: 4.62us, ll_channel_bandwidth: 2.08GB/s,
    ll_efficiency: 0.903, ll128_overhead: 11.1us, ll128_ramp: 1.92us, ll128_hop_latency: 1.53us,
    ll128_pcie_latency: 4.47us, ll128_channel_bandwidth: 4.2GB/s, ll128_efficiency: 0.896, simple_overhead: 12.6us,
    simple_ramp: 5.75us, simple_hop_latency: 2.02us, simple_pcie_latency: 7.85us, simple_channel_bandwidth: 5.52GB/s,
    nvls_overhead: 29.4us, nvls_efficiency: 0.687, nvls_tree_efficiency: 0.637, nvls_scaling: 0.945,
    nvls_fanout_efficiency: 0.732, p2p_overhead: 8.55us, p2p_nvlink_efficiency: 0.674, p2p_channel_bandwidth: 8.53GB/s}
  infiniband: {network_efficiency: 0.941, tree_efficiency: 0.903, ll_network_latency: 3.72us,
    ll128_network_latency: 9.34us, simple_network_latency: 18.9us, ll_gap: 1.51us, ll128_gap: 1.48us,
    simple_gap: 1.05us, ll_proxy_bandwidth: 3.93GB/s, network_rendezvous_latency: 5.34us, p2p_network_efficiency: 0.903,
    p2p_gap: 1.04us, p2p_network_channel_bandwidth: 12.7GB/s}
  roce: {network_efficiency: 0.92, tree_efficiency: 0.899, ll_network_latency: 5.79us, ll128_network_latency: 8.38us,
    simple_network_latency: 24.9us, ll_gap: 1.5us, ll128_gap: 1.02us, simple_gap: 1.05us, ll_proxy_bandwidth: 5.01GB/s,
    network_rendezvous_latency: 5.34us, p2p_network_efficiency: 0.821, p2p_gap: 1.35us,
    p2p_network_channel_bandwidth: 13.3GB/s}
  slingshot: {network_efficiency: 0.913, tree_efficiency: 0.874, ll_network_latency: 4.11us,
    ll128_network_latency: 11.6us, simple_network_latency: 28us, ll_gap: 8.03us, ll128_gap: 4.58us, simple_gap: 3.99us,
    ll_proxy_bandwidth: 2.39GB/s, network_rendezvous_latency: 5.51us, p2p_network_efficiency: 0.751, p2p_gap: 3.33us,
    p2p_network_channel_bandwidth: 13.3GB/s}
  efa: {network_efficiency: 0.843, tree_efficiency: 0.899, ll_network_latency: 25.5us, ll128_network_latency: 27.6us,
    simple_network_latency: 45.2us, ll_gap: 4.38us, ll128_gap: 3.21us, simple_gap: 3.16us, ll_proxy_bandwidth: 2.2GB/s,
    network_rendezvous_latency: 5.52us, p2p_network_efficiency: 0.81, p2p_gap: 3.12us,
    p2p_network_channel_bandwidth: 13.3GB/s}
  tcpxo: {network_efficiency: 0.93, tree_efficiency: 0.899, ll_network_latency: 24.9us, ll128_network_latency: 38.5us,
    simple_network_latency: 50.1us, ll_gap: 4.38us, ll128_gap: 3.63us, simple_gap: 3.16us, ll_proxy_bandwidth: 2.2GB/s,
    network_rendezvous_latency: 5.34us, p2p_network_efficiency: 0.81, p2p_gap: 3.12us,
    p2p_network_channel_bandwidth: 13.3GB/s}
  tcpx: {network_efficiency: 0.884, tree_efficiency: 0.899, ll_network_latency: 56us, ll128_network_latency: 58.1us,
    simple_network_latency: 82.4us, ll_gap: 11.7us, ll128_gap: 9.16us, simple_gap: 9.34us, ll_proxy_bandwidth: 2.2GB/s,
    network_rendezvous_latency: 5.34us, p2p_network_efficiency: 0.667, p2p_gap: 8.31us,
    p2p_network_channel_bandwidth: 13.3GB/s}
  sockets: {network_efficiency: 0.882, tree_efficiency: 0.899, ll_network_latency: 18.7us,
    ll128_network_latency: 32.3us, simple_network_latency: 56.4us, ll_gap: 11.7us, ll128_gap: 9.16us,
    simple_gap: 8.42us, ll_proxy_bandwidth: 1.1GB/s, network_rendezvous_latency: 5.34us, p2p_network_efficiency: 0.857,
    p2p_gap: 8.31us, p2p_network_channel_bandwidth: 13.3GB/s}
# The factor on either side of a prediction: up to 4 MiB, up to 128 MiB, and above.
spread:
  nvlink: [1.61, 1.29, 1.11]
  rdma: [2.67, 1.52, 1.2]
  rccl: [2.81, 1.3, 1.12]
  other-stacks: [1.79, 1.4, 1.14]
  pcie: [1.75, 2.16, 2.18]
  exchanges: [2.07, 2.07, 2.2]
  large: [2.29, 1.99, 2.45]
