# Written by ./dev bench constants, from the logs of bench/sites.csv. Don't edit it.
values:
  volta: {launch_overhead: 4.64us, p2p_launch_overhead: 6.89us, nvlink_efficiency: 0.823,
    root_complex_efficiency: 0.638, host_memory_efficiency: 0.446, tree_hop_ratio: 1.31, ll_overhead: 8.37us,
    ll_ramp: 1.01us, ll_hop_latency: 772ns, ll_pcie_latency: 479ns, ll_channel_bandwidth: 4.64GB/s,
    ll_efficiency: 0.901, ll128_overhead: 14.1us, ll128_ramp: 2us, ll128_hop_latency: 1.44us, ll128_pcie_latency: 574ns,
    ll128_channel_bandwidth: 6.98GB/s, ll128_efficiency: 0.881, simple_overhead: 14.2us, simple_ramp: 6.16us,
    simple_hop_latency: 2.41us, simple_pcie_latency: 2.06us, simple_channel_bandwidth: 27.6GB/s, nvls_overhead: 29.6us,
    nvls_efficiency: 0.687, nvls_tree_efficiency: 0.637, nvls_scaling: 0.944, nvls_fanout_efficiency: 0.732,
    p2p_overhead: 11us, p2p_nvlink_efficiency: 0.743, p2p_channel_bandwidth: 15.6GB/s}
  ampere: {launch_overhead: 4.05us, p2p_launch_overhead: 10.6us, nvlink_efficiency: 0.76,
    root_complex_efficiency: 0.627, host_memory_efficiency: 0.453, tree_hop_ratio: 1.6, ll_overhead: 7.34us,
    ll_ramp: 1.12us, ll_hop_latency: 693ns, ll_pcie_latency: 411ns, ll_channel_bandwidth: 3.86GB/s,
    ll_efficiency: 0.901, ll128_overhead: 15.5us, ll128_ramp: 2.02us, ll128_hop_latency: 1.63us,
    ll128_pcie_latency: 582ns, ll128_channel_bandwidth: 16.6GB/s, ll128_efficiency: 0.802, simple_overhead: 26.1us,
    simple_ramp: 7.97us, simple_hop_latency: 1.9us, simple_pcie_latency: 1.97us, simple_channel_bandwidth: 21GB/s,
    nvls_overhead: 29.6us, nvls_efficiency: 0.687, nvls_tree_efficiency: 0.637, nvls_scaling: 0.944,
    nvls_fanout_efficiency: 0.732, p2p_overhead: 11.1us, p2p_nvlink_efficiency: 0.732, p2p_channel_bandwidth: 15.6GB/s}
  hopper: {launch_overhead: 4.09us, p2p_launch_overhead: 6.89us, nvlink_efficiency: 0.815,
    root_complex_efficiency: 0.638, host_memory_efficiency: 0.453, tree_hop_ratio: 1.05, ll_overhead: 4.75us,
    ll_ramp: 993ns, ll_hop_latency: 525ns, ll_pcie_latency: 473ns, ll_channel_bandwidth: 7.54GB/s, ll_efficiency: 0.9,
    ll128_overhead: 13us, ll128_ramp: 1.97us, ll128_hop_latency: 1.32us, ll128_pcie_latency: 571ns,
    ll128_channel_bandwidth: 16.8GB/s, ll128_efficiency: 0.882, simple_overhead: 12.1us, simple_ramp: 5.7us,
    simple_hop_latency: 1.88us, simple_pcie_latency: 2.14us, simple_channel_bandwidth: 39.1GB/s, nvls_overhead: 26.3us,
    nvls_efficiency: 0.682, nvls_tree_efficiency: 0.632, nvls_scaling: 0.944, nvls_fanout_efficiency: 0.732,
    p2p_overhead: 11.2us, p2p_nvlink_efficiency: 0.787, p2p_channel_bandwidth: 20.3GB/s}
  blackwell: {launch_overhead: 5.83us, p2p_launch_overhead: 5.16us, nvlink_efficiency: 0.765,
    root_complex_efficiency: 0.638, host_memory_efficiency: 0.464, tree_hop_ratio: 1.04, ll_overhead: 6.56us,
    ll_ramp: 1.03us, ll_hop_latency: 582ns, ll_pcie_latency: 468ns, ll_channel_bandwidth: 7.61GB/s,
    ll_efficiency: 0.901, ll128_overhead: 13.5us, ll128_ramp: 1.98us, ll128_hop_latency: 1.3us,
    ll128_pcie_latency: 572ns, ll128_channel_bandwidth: 20.7GB/s, ll128_efficiency: 0.881, simple_overhead: 16.4us,
    simple_ramp: 6.52us, simple_hop_latency: 2.25us, simple_pcie_latency: 2.14us, simple_channel_bandwidth: 42.3GB/s,
    nvls_overhead: 39.2us, nvls_efficiency: 0.599, nvls_tree_efficiency: 0.56, nvls_scaling: 0.939,
    nvls_fanout_efficiency: 0.715, p2p_overhead: 15us, p2p_nvlink_efficiency: 0.785, p2p_channel_bandwidth: 20.8GB/s}
  cdna3: {launch_overhead: 4.47us, p2p_launch_overhead: 6.89us, nvlink_efficiency: 0.713,
    root_complex_efficiency: 0.638, host_memory_efficiency: 0.453, tree_hop_ratio: 0.759, ll_overhead: 9.3us,
    ll_ramp: 1.04us, ll_hop_latency: 807ns, ll_pcie_latency: 4.59us, ll_channel_bandwidth: 2.08GB/s,
    ll_efficiency: 0.903, ll128_overhead: 11.2us, ll128_ramp: 1.92us, ll128_hop_latency: 1.55us,
    ll128_pcie_latency: 4.48us, ll128_channel_bandwidth: 4.22GB/s, ll128_efficiency: 0.897, simple_overhead: 13us,
    simple_ramp: 5.92us, simple_hop_latency: 1.96us, simple_pcie_latency: 7.68us, simple_channel_bandwidth: 5.52GB/s,
    nvls_overhead: 29.6us, nvls_efficiency: 0.687, nvls_tree_efficiency: 0.637, nvls_scaling: 0.944,
    nvls_fanout_efficiency: 0.732, p2p_overhead: 8.54us, p2p_nvlink_efficiency: 0.674, p2p_channel_bandwidth: 8.51GB/s}
  infiniband: {network_efficiency: 0.941, tree_efficiency: 0.911, ll_network_latency: 3.66us,
    ll128_network_latency: 9.26us, simple_network_latency: 19.2us, ll_gap: 1.51us, ll128_gap: 1.48us,
    simple_gap: 1.05us, ll_proxy_bandwidth: 3.93GB/s, network_rendezvous_latency: 5.32us, p2p_network_efficiency: 0.903,
    p2p_gap: 1.04us, p2p_network_channel_bandwidth: 12.7GB/s}
  roce: {network_efficiency: 0.92, tree_efficiency: 0.907, ll_network_latency: 5.76us, ll128_network_latency: 8.39us,
    simple_network_latency: 25us, ll_gap: 1.5us, ll128_gap: 1.02us, simple_gap: 1.05us, ll_proxy_bandwidth: 5.02GB/s,
    network_rendezvous_latency: 5.32us, p2p_network_efficiency: 0.821, p2p_gap: 1.35us,
    p2p_network_channel_bandwidth: 13.3GB/s}
  slingshot: {network_efficiency: 0.914, tree_efficiency: 0.889, ll_network_latency: 4.09us,
    ll128_network_latency: 11.6us, simple_network_latency: 28.8us, ll_gap: 8.03us, ll128_gap: 4.57us,
    simple_gap: 3.99us, ll_proxy_bandwidth: 2.39GB/s, network_rendezvous_latency: 5.49us, p2p_network_efficiency: 0.751,
    p2p_gap: 3.33us, p2p_network_channel_bandwidth: 13.3GB/s}
  efa: {network_efficiency: 0.843, tree_efficiency: 0.907, ll_network_latency: 25.4us, ll128_network_latency: 27.4us,
    simple_network_latency: 46.3us, ll_gap: 4.38us, ll128_gap: 3.2us, simple_gap: 3.15us, ll_proxy_bandwidth: 2.2GB/s,
    network_rendezvous_latency: 5.5us, p2p_network_efficiency: 0.81, p2p_gap: 3.11us,
    p2p_network_channel_bandwidth: 13.3GB/s}
  tcpxo: {network_efficiency: 0.93, tree_efficiency: 0.907, ll_network_latency: 24.7us, ll128_network_latency: 38.3us,
    simple_network_latency: 51.1us, ll_gap: 4.38us, ll128_gap: 3.63us, simple_gap: 3.15us, ll_proxy_bandwidth: 2.2GB/s,
    network_rendezvous_latency: 5.32us, p2p_network_efficiency: 0.81, p2p_gap: 3.11us,
    p2p_network_channel_bandwidth: 13.3GB/s}
  tcpx: {network_efficiency: 0.884, tree_efficiency: 0.907, ll_network_latency: 55.7us, ll128_network_latency: 57.9us,
    simple_network_latency: 83.8us, ll_gap: 11.7us, ll128_gap: 9.15us, simple_gap: 9.34us, ll_proxy_bandwidth: 2.2GB/s,
    network_rendezvous_latency: 5.32us, p2p_network_efficiency: 0.667, p2p_gap: 8.31us,
    p2p_network_channel_bandwidth: 13.3GB/s}
  sockets: {network_efficiency: 0.882, tree_efficiency: 0.907, ll_network_latency: 18.6us,
    ll128_network_latency: 32.2us, simple_network_latency: 57.3us, ll_gap: 11.7us, ll128_gap: 9.15us,
    simple_gap: 8.41us, ll_proxy_bandwidth: 1.1GB/s, network_rendezvous_latency: 5.32us, p2p_network_efficiency: 0.857,
    p2p_gap: 8.31us, p2p_network_channel_bandwidth: 13.3GB/s}
# The factor on either side of a prediction: up to 4 MiB, up to 128 MiB, and above.
spread:
  nvlink: [1.69, 1.29, 1.11]
  rdma: [2.67, 1.52, 1.2]
  rccl: [2.82, 1.29, 1.12]
  other-stacks: [1.8, 1.4, 1.14]
  pcie: [1.66, 1.67, 1.96]
  exchanges: [2.07, 2.07, 2.2]
  large: [2.29, 1.98, 2.46]
