# Written by ./dev bench constants, from the logs of bench/sites.csv. Don't edit it.
values:
  volta: {launch_overhead: 4.67us, p2p_launch_overhead: 6.83us, nvlink_efficiency: 0.816,
    root_complex_efficiency: 0.641, host_memory_efficiency: 0.446, tree_hop_ratio: 1.1, ll_overhead: 8.6us,
    ll_ramp: 985ns, ll_hop_latency: 572ns, ll_pcie_latency: 522ns, ll_channel_bandwidth: 4.59GB/s, ll_efficiency: 0.9,
    ll128_overhead: 14us, ll128_ramp: 2.04us, ll128_hop_latency: 1.37us, ll128_pcie_latency: 607ns,
    ll128_channel_bandwidth: 20.4GB/s, ll128_efficiency: 0.844, simple_overhead: 14.3us, simple_ramp: 5.85us,
    simple_hop_latency: 2.64us, simple_pcie_latency: 1.99us, simple_channel_bandwidth: 27.9GB/s, nvls_overhead: 30.5us,
    nvls_efficiency: 0.687, nvls_tree_efficiency: 0.636, nvls_scaling: 0.945, nvls_fanout_efficiency: 0.732,
    p2p_overhead: 9.37us, p2p_nvlink_efficiency: 0.743, p2p_channel_bandwidth: 15.5GB/s}
  ampere: {launch_overhead: 4.06us, p2p_launch_overhead: 10.5us, nvlink_efficiency: 0.761,
    root_complex_efficiency: 0.632, host_memory_efficiency: 0.466, tree_hop_ratio: 1.66, ll_overhead: 7.25us,
    ll_ramp: 1.06us, ll_hop_latency: 684ns, ll_pcie_latency: 434ns, ll_channel_bandwidth: 3.85GB/s, ll_efficiency: 0.9,
    ll128_overhead: 16us, ll128_ramp: 2.05us, ll128_hop_latency: 1.64us, ll128_pcie_latency: 613ns,
    ll128_channel_bandwidth: 21GB/s, ll128_efficiency: 0.793, simple_overhead: 26.6us, simple_ramp: 7.53us,
    simple_hop_latency: 1.98us, simple_pcie_latency: 1.95us, simple_channel_bandwidth: 20.8GB/s, nvls_overhead: 30.5us,
    nvls_efficiency: 0.687, nvls_tree_efficiency: 0.636, nvls_scaling: 0.945, nvls_fanout_efficiency: 0.732,
    p2p_overhead: 9.81us, p2p_nvlink_efficiency: 0.732, p2p_channel_bandwidth: 15.5GB/s}
  hopper: {launch_overhead: 4.09us, p2p_launch_overhead: 6.83us, nvlink_efficiency: 0.814,
    root_complex_efficiency: 0.641, host_memory_efficiency: 0.454, tree_hop_ratio: 1.08, ll_overhead: 4.81us,
    ll_ramp: 965ns, ll_hop_latency: 515ns, ll_pcie_latency: 517ns, ll_channel_bandwidth: 7.15GB/s, ll_efficiency: 0.9,
    ll128_overhead: 13.9us, ll128_ramp: 2.02us, ll128_hop_latency: 1.48us, ll128_pcie_latency: 607ns,
    ll128_channel_bandwidth: 26.1GB/s, ll128_efficiency: 0.848, simple_overhead: 12us, simple_ramp: 5.49us,
    simple_hop_latency: 1.89us, simple_pcie_latency: 2.06us, simple_channel_bandwidth: 39.5GB/s, nvls_overhead: 27us,
    nvls_efficiency: 0.682, nvls_tree_efficiency: 0.631, nvls_scaling: 0.945, nvls_fanout_efficiency: 0.732,
    p2p_overhead: 9.53us, p2p_nvlink_efficiency: 0.786, p2p_channel_bandwidth: 20.2GB/s}
  blackwell: {launch_overhead: 6.08us, p2p_launch_overhead: 5.04us, nvlink_efficiency: 0.765,
    root_complex_efficiency: 0.641, host_memory_efficiency: 0.454, tree_hop_ratio: 1.1, ll_overhead: 6.62us,
    ll_ramp: 1us, ll_hop_latency: 557ns, ll_pcie_latency: 502ns, ll_channel_bandwidth: 7.41GB/s, ll_efficiency: 0.9,
    ll128_overhead: 14.4us, ll128_ramp: 2.03us, ll128_hop_latency: 1.43us, ll128_pcie_latency: 607ns,
    ll128_channel_bandwidth: 30.5GB/s, ll128_efficiency: 0.857, simple_overhead: 15us, simple_ramp: 6.06us,
    simple_hop_latency: 2.35us, simple_pcie_latency: 2.13us, simple_channel_bandwidth: 42.6GB/s, nvls_overhead: 42.2us,
    nvls_efficiency: 0.6, nvls_tree_efficiency: 0.557, nvls_scaling: 0.939, nvls_fanout_efficiency: 0.715,
    p2p_overhead: 9.38us, p2p_nvlink_efficiency: 0.784, p2p_channel_bandwidth: 20.7GB/s}
  cdna3: {launch_overhead: 4.52us, p2p_launch_overhead: 6.83us, nvlink_efficiency: 0.711,
    root_complex_efficiency: 0.641, host_memory_efficiency: 0.454, tree_hop_ratio: 0.884, ll_overhead: 8.76us,
    ll_ramp: 1.02us, ll_hop_latency: 890ns, ll_pcie_latency: 5.47us, ll_channel_bandwidth: 1.61GB/s, ll_efficiency: 0.9,
    ll128_overhead: 14.4us, ll128_ramp: 2.03us, ll128_hop_latency: 2.29us, ll128_pcie_latency: 5.06us,
    ll128_channel_bandwidth: 5.09GB/s, ll128_efficiency: 0.857, simple_overhead: 13.7us, simple_ramp: 5.8us,
    simple_hop_latency: 1.83us, simple_pcie_latency: 6.83us, simple_channel_bandwidth: 5.52GB/s, nvls_overhead: 30.5us,
    nvls_efficiency: 0.687, nvls_tree_efficiency: 0.636, nvls_scaling: 0.945, nvls_fanout_efficiency: 0.732,
    p2p_overhead: 8.24us, p2p_nvlink_efficiency: 0.674, p2p_channel_bandwidth: 8.43GB/s}
  infiniband: {network_efficiency: 0.941, tree_efficiency: 0.906, ll_network_latency: 3.46us,
    ll128_network_latency: 9.3us, simple_network_latency: 16.7us, ll_gap: 1.49us, ll128_gap: 1.47us, simple_gap: 1.05us,
    ll_proxy_bandwidth: 3.66GB/s, network_rendezvous_latency: 5.28us, p2p_network_efficiency: 0.904, p2p_gap: 904ns,
    p2p_network_channel_bandwidth: 12.7GB/s}
  roce: {network_efficiency: 0.919, tree_efficiency: 0.9, ll_network_latency: 4.27us, ll128_network_latency: 9.33us,
    simple_network_latency: 20.4us, ll_gap: 1.44us, ll128_gap: 1.19us, simple_gap: 1.05us, ll_proxy_bandwidth: 4GB/s,
    network_rendezvous_latency: 5.28us, p2p_network_efficiency: 0.828, p2p_gap: 918ns,
    p2p_network_channel_bandwidth: 13.2GB/s}
  slingshot: {network_efficiency: 0.912, tree_efficiency: 0.874, ll_network_latency: 3.99us,
    ll128_network_latency: 12us, simple_network_latency: 23.2us, ll_gap: 8.01us, ll128_gap: 4.75us, simple_gap: 4us,
    ll_proxy_bandwidth: 2.35GB/s, network_rendezvous_latency: 5.34us, p2p_network_efficiency: 0.754, p2p_gap: 3.22us,
    p2p_network_channel_bandwidth: 13.3GB/s}
  efa: {network_efficiency: 0.843, tree_efficiency: 0.9, ll_network_latency: 24.9us, ll128_network_latency: 29.1us,
    simple_network_latency: 43.8us, ll_gap: 4.32us, ll128_gap: 3.29us, simple_gap: 3.16us, ll_proxy_bandwidth: 2.03GB/s,
    network_rendezvous_latency: 5.51us, p2p_network_efficiency: 0.812, p2p_gap: 2.71us,
    p2p_network_channel_bandwidth: 13.3GB/s}
  tcpxo: {network_efficiency: 0.929, tree_efficiency: 0.9, ll_network_latency: 22.8us, ll128_network_latency: 38.4us,
    simple_network_latency: 43.8us, ll_gap: 4.32us, ll128_gap: 3.7us, simple_gap: 3.16us, ll_proxy_bandwidth: 2.04GB/s,
    network_rendezvous_latency: 5.28us, p2p_network_efficiency: 0.812, p2p_gap: 2.71us,
    p2p_network_channel_bandwidth: 13.3GB/s}
  tcpx: {network_efficiency: 0.884, tree_efficiency: 0.9, ll_network_latency: 51.4us, ll128_network_latency: 60us,
    simple_network_latency: 73us, ll_gap: 11.5us, ll128_gap: 9.5us, simple_gap: 9.38us, ll_proxy_bandwidth: 2.04GB/s,
    network_rendezvous_latency: 5.28us, p2p_network_efficiency: 0.669, p2p_gap: 7.23us,
    p2p_network_channel_bandwidth: 13.3GB/s}
  sockets: {network_efficiency: 0.881, tree_efficiency: 0.9, ll_network_latency: 17.1us, ll128_network_latency: 33.3us,
    simple_network_latency: 50.3us, ll_gap: 11.5us, ll128_gap: 9.5us, simple_gap: 8.44us, ll_proxy_bandwidth: 1.02GB/s,
    network_rendezvous_latency: 5.28us, p2p_network_efficiency: 0.86, p2p_gap: 7.23us,
    p2p_network_channel_bandwidth: 13.3GB/s}
# The factor on either side of a prediction: up to 4 MiB, up to 128 MiB, and above.
spread:
  nvlink: [1.61, 1.3, 1.1]
  rdma: [2.76, 1.7, 1.21]
  rccl: [1.86, 1.36, 1.09]
  other-stacks: [1.8, 1.44, 1.14]
  pcie: [1.79, 2.18, 2.21]
  exchanges: [2.01, 2.09, 2.2]
  large: [2.32, 1.92, 2.45]
