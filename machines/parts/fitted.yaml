# Written by ./dev bench constants, from the logs of bench/sites.csv. Don't edit it.
values:
  volta: {launch_overhead: 4.67us, p2p_launch_overhead: 6.83us, nvlink_efficiency: 0.808,
    root_complex_efficiency: 0.639, host_memory_efficiency: 0.446, tree_hop_ratio: 1.13, ll_overhead: 8.62us,
    ll_ramp: 983ns, ll_hop_latency: 564ns, ll_pcie_latency: 524ns, ll_channel_bandwidth: 4.59GB/s, ll_efficiency: 0.9,
    ll128_overhead: 14.7us, ll128_ramp: 2.05us, ll128_hop_latency: 1.42us, ll128_pcie_latency: 608ns,
    ll128_channel_bandwidth: 20.9GB/s, ll128_efficiency: 0.834, simple_overhead: 14.7us, simple_ramp: 5.63us,
    simple_hop_latency: 2.55us, simple_pcie_latency: 1.99us, simple_channel_bandwidth: 28.1GB/s, nvls_overhead: 36us,
    nvls_efficiency: 0.688, nvls_tree_efficiency: 0.634, nvls_scaling: 0.948, nvls_fanout_efficiency: 0.733,
    p2p_overhead: 9.39us, p2p_nvlink_efficiency: 0.743, p2p_channel_bandwidth: 15.5GB/s}
  ampere: {launch_overhead: 4.06us, p2p_launch_overhead: 10.5us, nvlink_efficiency: 0.752,
    root_complex_efficiency: 0.628, host_memory_efficiency: 0.466, tree_hop_ratio: 1.76, ll_overhead: 7.31us,
    ll_ramp: 1.06us, ll_hop_latency: 661ns, ll_pcie_latency: 438ns, ll_channel_bandwidth: 3.84GB/s, ll_efficiency: 0.9,
    ll128_overhead: 18us, ll128_ramp: 2.08us, ll128_hop_latency: 1.78us, ll128_pcie_latency: 616ns,
    ll128_channel_bandwidth: 21.5GB/s, ll128_efficiency: 0.767, simple_overhead: 28.7us, simple_ramp: 6.8us,
    simple_hop_latency: 1.86us, simple_pcie_latency: 1.95us, simple_channel_bandwidth: 25.1GB/s, nvls_overhead: 36us,
    nvls_efficiency: 0.688, nvls_tree_efficiency: 0.634, nvls_scaling: 0.948, nvls_fanout_efficiency: 0.733,
    p2p_overhead: 9.85us, p2p_nvlink_efficiency: 0.732, p2p_channel_bandwidth: 15.5GB/s}
  hopper: {launch_overhead: 4.09us, p2p_launch_overhead: 6.83us, nvlink_efficiency: 0.813,
    root_complex_efficiency: 0.639, host_memory_efficiency: 0.454, tree_hop_ratio: 1.13, ll_overhead: 4.88us,
    ll_ramp: 963ns, ll_hop_latency: 508ns, ll_pcie_latency: 521ns, ll_channel_bandwidth: 7.15GB/s, ll_efficiency: 0.9,
    ll128_overhead: 14.5us, ll128_ramp: 2.03us, ll128_hop_latency: 1.51us, ll128_pcie_latency: 607ns,
    ll128_channel_bandwidth: 27.2GB/s, ll128_efficiency: 0.836, simple_overhead: 12.5us, simple_ramp: 5.28us,
    simple_hop_latency: 1.87us, simple_pcie_latency: 2.08us, simple_channel_bandwidth: 40.6GB/s, nvls_overhead: 31.8us,
    nvls_efficiency: 0.684, nvls_tree_efficiency: 0.632, nvls_scaling: 0.948, nvls_fanout_efficiency: 0.732,
    p2p_overhead: 9.55us, p2p_nvlink_efficiency: 0.786, p2p_channel_bandwidth: 20.2GB/s}
  blackwell: {launch_overhead: 6.07us, p2p_launch_overhead: 5.04us, nvlink_efficiency: 0.767,
    root_complex_efficiency: 0.639, host_memory_efficiency: 0.454, tree_hop_ratio: 1.1, ll_overhead: 6.65us,
    ll_ramp: 1us, ll_hop_latency: 550ns, ll_pcie_latency: 504ns, ll_channel_bandwidth: 7.39GB/s, ll_efficiency: 0.9,
    ll128_overhead: 15.2us, ll128_ramp: 2.04us, ll128_hop_latency: 1.48us, ll128_pcie_latency: 608ns,
    ll128_channel_bandwidth: 31.2GB/s, ll128_efficiency: 0.844, simple_overhead: 15.5us, simple_ramp: 5.78us,
    simple_hop_latency: 2.29us, simple_pcie_latency: 2.13us, simple_channel_bandwidth: 46.1GB/s, nvls_overhead: 58.7us,
    nvls_efficiency: 0.601, nvls_tree_efficiency: 0.552, nvls_scaling: 0.946, nvls_fanout_efficiency: 0.716,
    p2p_overhead: 9.39us, p2p_nvlink_efficiency: 0.784, p2p_channel_bandwidth: 20.7GB/s}
  cdna3: {launch_overhead: 4.52us, p2p_launch_overhead: 6.83us, nvlink_efficiency: 0.711,
    root_complex_efficiency: 0.639, host_memory_efficiency: 0.454, tree_hop_ratio: 0.906, ll_overhead: 8.77us,
    ll_ramp: 1.02us, ll_hop_latency: 883ns, ll_pcie_latency: 5.48us, ll_channel_bandwidth: 1.61GB/s, ll_efficiency: 0.9,
    ll128_overhead: 15.2us, ll128_ramp: 2.04us, ll128_hop_latency: 2.36us, ll128_pcie_latency: 5.06us,
    ll128_channel_bandwidth: 5.21GB/s, ll128_efficiency: 0.844, simple_overhead: 14us, simple_ramp: 5.54us,
    simple_hop_latency: 1.8us, simple_pcie_latency: 6.81us, simple_channel_bandwidth: 5.52GB/s, nvls_overhead: 36us,
    nvls_efficiency: 0.688, nvls_tree_efficiency: 0.634, nvls_scaling: 0.948, nvls_fanout_efficiency: 0.733,
    p2p_overhead: 8.25us, p2p_nvlink_efficiency: 0.674, p2p_channel_bandwidth: 8.43GB/s}
  infiniband: {network_efficiency: 0.941, tree_efficiency: 0.899, ll_network_latency: 3.29us,
    ll128_network_latency: 9.64us, simple_network_latency: 17.7us, ll_gap: 1.49us, ll128_gap: 2.13us,
    simple_gap: 1.05us, ll_proxy_bandwidth: 3.56GB/s, network_rendezvous_latency: 5.23us, p2p_network_efficiency: 0.904,
    p2p_gap: 892ns, p2p_network_channel_bandwidth: 12.7GB/s}
  roce: {network_efficiency: 0.926, tree_efficiency: 0.905, ll_network_latency: 4.19us, ll128_network_latency: 9.42us,
    simple_network_latency: 21.5us, ll_gap: 1.44us, ll128_gap: 1.43us, simple_gap: 1.05us, ll_proxy_bandwidth: 3.87GB/s,
    network_rendezvous_latency: 5.23us, p2p_network_efficiency: 0.828, p2p_gap: 906ns,
    p2p_network_channel_bandwidth: 13.2GB/s}
  slingshot: {network_efficiency: 0.915, tree_efficiency: 0.896, ll_network_latency: 3.97us,
    ll128_network_latency: 12.1us, simple_network_latency: 28.6us, ll_gap: 8.02us, ll128_gap: 5.71us,
    simple_gap: 3.99us, ll_proxy_bandwidth: 2.26GB/s, network_rendezvous_latency: 5.58us, p2p_network_efficiency: 0.753,
    p2p_gap: 3.14us, p2p_network_channel_bandwidth: 13.3GB/s}
  efa: {network_efficiency: 0.852, tree_efficiency: 0.905, ll_network_latency: 24.7us, ll128_network_latency: 30.4us,
    simple_network_latency: 40.7us, ll_gap: 4.32us, ll128_gap: 4.29us, simple_gap: 3.16us, ll_proxy_bandwidth: 1.98GB/s,
    network_rendezvous_latency: 5.12us, p2p_network_efficiency: 0.812, p2p_gap: 2.68us,
    p2p_network_channel_bandwidth: 13.3GB/s}
  tcpxo: {network_efficiency: 0.93, tree_efficiency: 0.905, ll_network_latency: 22.5us, ll128_network_latency: 36.7us,
    simple_network_latency: 46.8us, ll_gap: 4.32us, ll128_gap: 4.11us, simple_gap: 3.16us, ll_proxy_bandwidth: 1.98GB/s,
    network_rendezvous_latency: 5.23us, p2p_network_efficiency: 0.812, p2p_gap: 2.68us,
    p2p_network_channel_bandwidth: 13.3GB/s}
  tcpx: {network_efficiency: 0.884, tree_efficiency: 0.905, ll_network_latency: 50.6us, ll128_network_latency: 60.5us,
    simple_network_latency: 77.4us, ll_gap: 11.5us, ll128_gap: 11.4us, simple_gap: 9.36us, ll_proxy_bandwidth: 1.98GB/s,
    network_rendezvous_latency: 5.23us, p2p_network_efficiency: 0.669, p2p_gap: 7.14us,
    p2p_network_channel_bandwidth: 13.3GB/s}
  sockets: {network_efficiency: 0.884, tree_efficiency: 0.905, ll_network_latency: 16.9us,
    ll128_network_latency: 33.6us, simple_network_latency: 53.1us, ll_gap: 11.5us, ll128_gap: 11.4us,
    simple_gap: 8.42us, ll_proxy_bandwidth: 992MB/s, network_rendezvous_latency: 5.23us, p2p_network_efficiency: 0.86,
    p2p_gap: 7.14us, p2p_network_channel_bandwidth: 13.3GB/s}
# The factor on either side of a prediction: up to 4 MiB, up to 128 MiB, and above.
spread:
  nvlink: [1.61, 1.3, 1.1]
  rdma: [2.76, 1.67, 1.25]
  rccl: [1.86, 1.38, 1.09]
  other-stacks: [1.82, 1.33, 1.13]
  pcie: [1.8, 2.18, 2.2]
  exchanges: [2.01, 2.08, 2.2]
  large: [2.32, 1.94, 2.41]
