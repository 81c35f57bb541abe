# Written by ./dev bench constants, from the logs of bench/sites.csv. Don't edit it.
values:
  volta: {launch_overhead: 4.67us, p2p_launch_overhead: 6.83us, nvlink_efficiency: 0.813, root_complex_efficiency: 0.64,
    host_memory_efficiency: 0.446, tree_hop_ratio: 1.12, ll_overhead: 8.61us, ll_ramp: 983ns, ll_hop_latency: 571ns,
    ll_pcie_latency: 522ns, ll_channel_bandwidth: 4.58GB/s, ll_efficiency: 0.9, ll128_overhead: 14.4us,
    ll128_ramp: 2.05us, ll128_hop_latency: 1.46us, ll128_pcie_latency: 610ns, ll128_channel_bandwidth: 22.1GB/s,
    ll128_efficiency: 0.815, simple_overhead: 14.6us, simple_ramp: 5.78us, simple_hop_latency: 2.58us,
    simple_pcie_latency: 1.98us, simple_channel_bandwidth: 28.1GB/s, nvls_overhead: 36.5us, nvls_efficiency: 0.688,
    nvls_tree_efficiency: 0.635, nvls_scaling: 0.948, nvls_fanout_efficiency: 0.733, p2p_overhead: 9.37us,
    p2p_nvlink_efficiency: 0.743, p2p_channel_bandwidth: 15.5GB/s}
  ampere: {launch_overhead: 4.06us, p2p_launch_overhead: 10.5us, nvlink_efficiency: 0.753,
    root_complex_efficiency: 0.63, host_memory_efficiency: 0.466, tree_hop_ratio: 1.68, ll_overhead: 7.26us,
    ll_ramp: 1.06us, ll_hop_latency: 679ns, ll_pcie_latency: 435ns, ll_channel_bandwidth: 3.83GB/s, ll_efficiency: 0.9,
    ll128_overhead: 17.2us, ll128_ramp: 2.07us, ll128_hop_latency: 1.9us, ll128_pcie_latency: 621ns,
    ll128_channel_bandwidth: 23.6GB/s, ll128_efficiency: 0.721, simple_overhead: 27.8us, simple_ramp: 7.27us,
    simple_hop_latency: 1.9us, simple_pcie_latency: 1.95us, simple_channel_bandwidth: 23.7GB/s, nvls_overhead: 36.5us,
    nvls_efficiency: 0.688, nvls_tree_efficiency: 0.635, nvls_scaling: 0.948, nvls_fanout_efficiency: 0.733,
    p2p_overhead: 9.81us, p2p_nvlink_efficiency: 0.732, p2p_channel_bandwidth: 15.5GB/s}
  hopper: {launch_overhead: 4.09us, p2p_launch_overhead: 6.83us, nvlink_efficiency: 0.813,
    root_complex_efficiency: 0.64, host_memory_efficiency: 0.454, tree_hop_ratio: 1.09, ll_overhead: 4.82us,
    ll_ramp: 963ns, ll_hop_latency: 513ns, ll_pcie_latency: 517ns, ll_channel_bandwidth: 7.14GB/s, ll_efficiency: 0.9,
    ll128_overhead: 14.1us, ll128_ramp: 2.02us, ll128_hop_latency: 1.55us, ll128_pcie_latency: 608ns,
    ll128_channel_bandwidth: 29.5GB/s, ll128_efficiency: 0.811, simple_overhead: 12.3us, simple_ramp: 5.43us,
    simple_hop_latency: 1.89us, simple_pcie_latency: 2.07us, simple_channel_bandwidth: 40.2GB/s, nvls_overhead: 32.4us,
    nvls_efficiency: 0.684, nvls_tree_efficiency: 0.632, nvls_scaling: 0.948, nvls_fanout_efficiency: 0.733,
    p2p_overhead: 9.53us, p2p_nvlink_efficiency: 0.786, p2p_channel_bandwidth: 20.2GB/s}
  blackwell: {launch_overhead: 6.08us, p2p_launch_overhead: 5.04us, nvlink_efficiency: 0.768,
    root_complex_efficiency: 0.64, host_memory_efficiency: 0.454, tree_hop_ratio: 1.08, ll_overhead: 6.62us,
    ll_ramp: 1us, ll_hop_latency: 556ns, ll_pcie_latency: 503ns, ll_channel_bandwidth: 7.38GB/s, ll_efficiency: 0.9,
    ll128_overhead: 14.9us, ll128_ramp: 2.03us, ll128_hop_latency: 1.52us, ll128_pcie_latency: 610ns,
    ll128_channel_bandwidth: 33.1GB/s, ll128_efficiency: 0.82, simple_overhead: 15.3us, simple_ramp: 5.95us,
    simple_hop_latency: 2.31us, simple_pcie_latency: 2.13us, simple_channel_bandwidth: 45.6GB/s, nvls_overhead: 60us,
    nvls_efficiency: 0.601, nvls_tree_efficiency: 0.553, nvls_scaling: 0.946, nvls_fanout_efficiency: 0.716,
    p2p_overhead: 9.38us, p2p_nvlink_efficiency: 0.784, p2p_channel_bandwidth: 20.7GB/s}
  cdna3: {launch_overhead: 4.52us, p2p_launch_overhead: 6.83us, nvlink_efficiency: 0.711, root_complex_efficiency: 0.64,
    host_memory_efficiency: 0.454, tree_hop_ratio: 0.889, ll_overhead: 8.75us, ll_ramp: 1.02us, ll_hop_latency: 889ns,
    ll_pcie_latency: 5.48us, ll_channel_bandwidth: 1.6GB/s, ll_efficiency: 0.9, ll128_overhead: 14.9us,
    ll128_ramp: 2.03us, ll128_hop_latency: 2.44us, ll128_pcie_latency: 5.08us, ll128_channel_bandwidth: 5.51GB/s,
    ll128_efficiency: 0.82, simple_overhead: 13.9us, simple_ramp: 5.71us, simple_hop_latency: 1.81us,
    simple_pcie_latency: 6.82us, simple_channel_bandwidth: 5.52GB/s, nvls_overhead: 36.5us, nvls_efficiency: 0.688,
    nvls_tree_efficiency: 0.635, nvls_scaling: 0.948, nvls_fanout_efficiency: 0.733, p2p_overhead: 8.25us,
    p2p_nvlink_efficiency: 0.674, p2p_channel_bandwidth: 8.43GB/s}
  infiniband: {network_efficiency: 0.941, tree_efficiency: 0.88, ll_network_latency: 3.41us,
    ll128_network_latency: 11.6us, simple_network_latency: 16.8us, ll_gap: 1.49us, ll128_gap: 1.37us,
    simple_gap: 1.05us, ll_proxy_bandwidth: 3.6GB/s, network_rendezvous_latency: 5.33us, p2p_network_efficiency: 0.904,
    p2p_gap: 902ns, p2p_network_channel_bandwidth: 12.7GB/s}
  roce: {network_efficiency: 0.927, tree_efficiency: 0.89, ll_network_latency: 4.25us, ll128_network_latency: 10.3us,
    simple_network_latency: 20.6us, ll_gap: 1.44us, ll128_gap: 1.17us, simple_gap: 1.05us, ll_proxy_bandwidth: 3.89GB/s,
    network_rendezvous_latency: 5.33us, p2p_network_efficiency: 0.828, p2p_gap: 916ns,
    p2p_network_channel_bandwidth: 13.2GB/s}
  slingshot: {network_efficiency: 0.913, tree_efficiency: 0.872, ll_network_latency: 3.99us,
    ll128_network_latency: 13.3us, simple_network_latency: 24us, ll_gap: 8.02us, ll128_gap: 4.66us, simple_gap: 4us,
    ll_proxy_bandwidth: 2.26GB/s, network_rendezvous_latency: 5.52us, p2p_network_efficiency: 0.754, p2p_gap: 3.21us,
    p2p_network_channel_bandwidth: 13.3GB/s}
  efa: {network_efficiency: 0.853, tree_efficiency: 0.89, ll_network_latency: 24.9us, ll128_network_latency: 32.6us,
    simple_network_latency: 43us, ll_gap: 4.32us, ll128_gap: 3.38us, simple_gap: 3.16us, ll_proxy_bandwidth: 1.99GB/s,
    network_rendezvous_latency: 5.47us, p2p_network_efficiency: 0.812, p2p_gap: 2.71us,
    p2p_network_channel_bandwidth: 13.3GB/s}
  tcpxo: {network_efficiency: 0.929, tree_efficiency: 0.89, ll_network_latency: 22.8us, ll128_network_latency: 41.3us,
    simple_network_latency: 44.2us, ll_gap: 4.32us, ll128_gap: 3.6us, simple_gap: 3.16us, ll_proxy_bandwidth: 2GB/s,
    network_rendezvous_latency: 5.33us, p2p_network_efficiency: 0.812, p2p_gap: 2.71us,
    p2p_network_channel_bandwidth: 13.3GB/s}
  tcpx: {network_efficiency: 0.884, tree_efficiency: 0.89, ll_network_latency: 51.2us, ll128_network_latency: 66.4us,
    simple_network_latency: 73.6us, ll_gap: 11.5us, ll128_gap: 9.32us, simple_gap: 9.38us, ll_proxy_bandwidth: 2GB/s,
    network_rendezvous_latency: 5.33us, p2p_network_efficiency: 0.669, p2p_gap: 7.22us,
    p2p_network_channel_bandwidth: 13.3GB/s}
  sockets: {network_efficiency: 0.884, tree_efficiency: 0.89, ll_network_latency: 17.1us, ll128_network_latency: 36.9us,
    simple_network_latency: 50.7us, ll_gap: 11.5us, ll128_gap: 9.32us, simple_gap: 8.43us, ll_proxy_bandwidth: 998MB/s,
    network_rendezvous_latency: 5.33us, p2p_network_efficiency: 0.86, p2p_gap: 7.22us,
    p2p_network_channel_bandwidth: 13.3GB/s}
# The factor on either side of a prediction: up to 4 MiB, up to 128 MiB, and above.
spread:
  nvlink: [1.61, 1.3, 1.1]
  rdma: [2.75, 1.72, 1.25]
  rccl: [1.86, 1.38, 1.09]
  other-stacks: [1.82, 1.33, 1.13]
  pcie: [1.79, 2.18, 2.2]
  exchanges: [2.01, 2.08, 2.2]
  large: [2.32, 1.91, 2.41]
