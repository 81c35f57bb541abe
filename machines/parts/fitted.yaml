# Written by ./dev bench constants, from the logs of bench/sites.csv. Don't edit it.
values:
  volta: {launch_overhead: 4.59us, p2p_launch_overhead: 6.89us, nvlink_efficiency: 0.824,
    root_complex_efficiency: 0.641, host_memory_efficiency: 0.447, tree_hop_ratio: 1.46, ll_overhead: 8.06us,
    ll_ramp: 989ns, ll_hop_latency: 945ns, ll_pcie_latency: 473ns, ll_channel_bandwidth: 4.73GB/s, ll_efficiency: 0.899,
    ll128_overhead: 14.1us, ll128_ramp: 2.01us, ll128_hop_latency: 1.51us, ll128_pcie_latency: 582ns,
    ll128_channel_bandwidth: 7.01GB/s, ll128_efficiency: 0.875, simple_overhead: 14.2us, simple_ramp: 6.19us,
    simple_hop_latency: 2.26us, simple_pcie_latency: 2.13us, simple_channel_bandwidth: 27.4GB/s, nvls_overhead: 29.7us,
    nvls_efficiency: 0.687, nvls_tree_efficiency: 0.635, nvls_scaling: 0.944, nvls_fanout_efficiency: 0.732,
    p2p_overhead: 11us, p2p_nvlink_efficiency: 0.743, p2p_channel_bandwidth: 14.8GB/s}
  ampere: {launch_overhead: 4.05us, p2p_launch_overhead: 10.6us, nvlink_efficiency: 0.76,
    root_complex_efficiency: 0.632, host_memory_efficiency: 0.472, tree_hop_ratio: 1.6, ll_overhead: 7.21us,
    ll_ramp: 1.07us, ll_hop_latency: 707ns, ll_pcie_latency: 405ns, ll_channel_bandwidth: 3.98GB/s,
    ll_efficiency: 0.899, ll128_overhead: 15.4us, ll128_ramp: 2.02us, ll128_hop_latency: 1.63us,
    ll128_pcie_latency: 589ns, ll128_channel_bandwidth: 16.5GB/s, ll128_efficiency: 0.798, simple_overhead: 26.4us,
    simple_ramp: 7.95us, simple_hop_latency: 1.93us, simple_pcie_latency: 2.07us, simple_channel_bandwidth: 21.1GB/s,
    nvls_overhead: 29.7us, nvls_efficiency: 0.687, nvls_tree_efficiency: 0.635, nvls_scaling: 0.944,
    nvls_fanout_efficiency: 0.732, p2p_overhead: 11.2us, p2p_nvlink_efficiency: 0.732, p2p_channel_bandwidth: 14.8GB/s}
  hopper: {launch_overhead: 4.09us, p2p_launch_overhead: 6.89us, nvlink_efficiency: 0.815,
    root_complex_efficiency: 0.641, host_memory_efficiency: 0.46, tree_hop_ratio: 1.08, ll_overhead: 4.67us,
    ll_ramp: 972ns, ll_hop_latency: 539ns, ll_pcie_latency: 468ns, ll_channel_bandwidth: 7.66GB/s, ll_efficiency: 0.898,
    ll128_overhead: 13us, ll128_ramp: 1.97us, ll128_hop_latency: 1.34us, ll128_pcie_latency: 578ns,
    ll128_channel_bandwidth: 16.7GB/s, ll128_efficiency: 0.876, simple_overhead: 11.9us, simple_ramp: 5.66us,
    simple_hop_latency: 1.89us, simple_pcie_latency: 2.2us, simple_channel_bandwidth: 39.5GB/s, nvls_overhead: 26.4us,
    nvls_efficiency: 0.682, nvls_tree_efficiency: 0.631, nvls_scaling: 0.944, nvls_fanout_efficiency: 0.732,
    p2p_overhead: 11.2us, p2p_nvlink_efficiency: 0.787, p2p_channel_bandwidth: 20.1GB/s}
  blackwell: {launch_overhead: 6.07us, p2p_launch_overhead: 5.16us, nvlink_efficiency: 0.765,
    root_complex_efficiency: 0.641, host_memory_efficiency: 0.471, tree_hop_ratio: 1.05, ll_overhead: 6.38us,
    ll_ramp: 1.01us, ll_hop_latency: 611ns, ll_pcie_latency: 461ns, ll_channel_bandwidth: 7.83GB/s,
    ll_efficiency: 0.899, ll128_overhead: 13.5us, ll128_ramp: 1.98us, ll128_hop_latency: 1.33us,
    ll128_pcie_latency: 580ns, ll128_channel_bandwidth: 20.2GB/s, ll128_efficiency: 0.875, simple_overhead: 14.8us,
    simple_ramp: 6.27us, simple_hop_latency: 2.25us, simple_pcie_latency: 2.2us, simple_channel_bandwidth: 46.2GB/s,
    nvls_overhead: 39.8us, nvls_efficiency: 0.6, nvls_tree_efficiency: 0.553, nvls_scaling: 0.938,
    nvls_fanout_efficiency: 0.714, p2p_overhead: 15us, p2p_nvlink_efficiency: 0.785, p2p_channel_bandwidth: 20.8GB/s}
  cdna3: {launch_overhead: 4.5us, p2p_launch_overhead: 6.89us, nvlink_efficiency: 0.737, root_complex_efficiency: 0.641,
    host_memory_efficiency: 0.46, tree_hop_ratio: 0.804, ll_overhead: 8.83us, ll_ramp: 1.01us, ll_hop_latency: 834ns,
    ll_pcie_latency: 4.53us, ll_channel_bandwidth: 2.18GB/s, ll_efficiency: 0.899, ll128_overhead: 11.3us,
    ll128_ramp: 1.92us, ll128_hop_latency: 1.62us, ll128_pcie_latency: 4.61us, ll128_channel_bandwidth: 5.24GB/s,
    ll128_efficiency: 0.882, simple_overhead: 12.8us, simple_ramp: 5.89us, simple_hop_latency: 1.99us,
    simple_pcie_latency: 8.01us, simple_channel_bandwidth: 8.24GB/s, nvls_overhead: 29.7us, nvls_efficiency: 0.687,
    nvls_tree_efficiency: 0.635, nvls_scaling: 0.944, nvls_fanout_efficiency: 0.732, p2p_overhead: 8.65us,
    p2p_nvlink_efficiency: 0.674, p2p_channel_bandwidth: 9GB/s}
  infiniband: {network_efficiency: 0.941, tree_efficiency: 0.902, ll_network_latency: 3.63us,
    ll128_network_latency: 9.14us, simple_network_latency: 18.9us, ll_gap: 1.51us, ll128_gap: 1.52us,
    simple_gap: 1.05us, ll_proxy_bandwidth: 3.9GB/s, network_rendezvous_latency: 5.33us, p2p_network_efficiency: 0.903,
    p2p_gap: 1.04us, p2p_network_channel_bandwidth: 12.7GB/s}
  roce: {network_efficiency: 0.915, tree_efficiency: 0.898, ll_network_latency: 5.79us, ll128_network_latency: 8.63us,
    simple_network_latency: 24.4us, ll_gap: 1.49us, ll128_gap: 1.09us, simple_gap: 1.05us, ll_proxy_bandwidth: 5.01GB/s,
    network_rendezvous_latency: 5.33us, p2p_network_efficiency: 0.822, p2p_gap: 1.34us,
    p2p_network_channel_bandwidth: 13.3GB/s}
  slingshot: {network_efficiency: 0.912, tree_efficiency: 0.873, ll_network_latency: 4.08us,
    ll128_network_latency: 11.6us, simple_network_latency: 28us, ll_gap: 8.03us, ll128_gap: 4.7us, simple_gap: 3.99us,
    ll_proxy_bandwidth: 2.39GB/s, network_rendezvous_latency: 5.5us, p2p_network_efficiency: 0.751, p2p_gap: 3.32us,
    p2p_network_channel_bandwidth: 13.3GB/s}
  efa: {network_efficiency: 0.843, tree_efficiency: 0.898, ll_network_latency: 25.2us, ll128_network_latency: 27.1us,
    simple_network_latency: 45.7us, ll_gap: 4.37us, ll128_gap: 3.27us, simple_gap: 3.16us, ll_proxy_bandwidth: 2.2GB/s,
    network_rendezvous_latency: 5.49us, p2p_network_efficiency: 0.81, p2p_gap: 3.11us,
    p2p_network_channel_bandwidth: 13.3GB/s}
  tcpxo: {network_efficiency: 0.93, tree_efficiency: 0.898, ll_network_latency: 24.7us, ll128_network_latency: 37.8us,
    simple_network_latency: 50.1us, ll_gap: 4.37us, ll128_gap: 3.72us, simple_gap: 3.16us, ll_proxy_bandwidth: 2.2GB/s,
    network_rendezvous_latency: 5.33us, p2p_network_efficiency: 0.81, p2p_gap: 3.11us,
    p2p_network_channel_bandwidth: 13.3GB/s}
  tcpx: {network_efficiency: 0.884, tree_efficiency: 0.898, ll_network_latency: 55.5us, ll128_network_latency: 57.8us,
    simple_network_latency: 82.4us, ll_gap: 11.7us, ll128_gap: 9.4us, simple_gap: 9.34us, ll_proxy_bandwidth: 2.2GB/s,
    network_rendezvous_latency: 5.33us, p2p_network_efficiency: 0.667, p2p_gap: 8.3us,
    p2p_network_channel_bandwidth: 13.3GB/s}
  sockets: {network_efficiency: 0.881, tree_efficiency: 0.898, ll_network_latency: 18.5us,
    ll128_network_latency: 32.1us, simple_network_latency: 56.4us, ll_gap: 11.7us, ll128_gap: 9.4us, simple_gap: 8.42us,
    ll_proxy_bandwidth: 1.1GB/s, network_rendezvous_latency: 5.33us, p2p_network_efficiency: 0.857, p2p_gap: 8.3us,
    p2p_network_channel_bandwidth: 13.3GB/s}
# The factor on either side of a prediction: up to 4 MiB, up to 128 MiB, and above.
spread:
  nvlink: [1.61, 1.3, 1.11]
  rdma: [2.67, 1.51, 1.2]
  rccl: [2.8, 1.39, 1.31]
  other-stacks: [1.79, 1.4, 1.14]
  pcie: [1.75, 2.16, 2.18]
  exchanges: [2.09, 2.07, 2.2]
  large: [2.29, 1.99, 2.45]
