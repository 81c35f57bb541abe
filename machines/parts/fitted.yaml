# Written by ./dev bench constants, from the logs of bench/sites.csv. Don't edit it.
values:
  volta: {launch_overhead: 4.67us, p2p_launch_overhead: 5.73us, nvlink_efficiency: 0.81, root_complex_efficiency: 0.639,
    host_memory_efficiency: 0.447, tree_hop_ratio: 1.12, ll_overhead: 8.63us, ll_ramp: 1.01us, ll_hop_latency: 573ns,
    ll_pcie_latency: 523ns, ll_channel_bandwidth: 5GB/s, ll_efficiency: 0.89, ll128_overhead: 14.1us,
    ll128_ramp: 2.04us, ll128_hop_latency: 1.47us, ll128_pcie_latency: 610ns, ll128_channel_bandwidth: 22.1GB/s,
    ll128_efficiency: 0.816, simple_overhead: 14.5us, simple_ramp: 5.83us, simple_hop_latency: 2.6us,
    simple_pcie_latency: 1.98us, simple_channel_bandwidth: 28.1GB/s, nvls_overhead: 29.9us, nvls_efficiency: 0.688,
    nvls_tree_efficiency: 0.635, nvls_scaling: 0.948, nvls_fanout_efficiency: 0.733, p2p_overhead: 10.4us,
    p2p_nvlink_efficiency: 0.743, p2p_channel_bandwidth: 15.5GB/s}
  ampere: {launch_overhead: 4.16us, p2p_launch_overhead: 6.32us, nvlink_efficiency: 0.753,
    root_complex_efficiency: 0.629, host_memory_efficiency: 0.483, tree_hop_ratio: 1.66, ll_overhead: 7.32us,
    ll_ramp: 1.1us, ll_hop_latency: 684ns, ll_pcie_latency: 444ns, ll_channel_bandwidth: 4.19GB/s, ll_efficiency: 0.894,
    ll128_overhead: 16.4us, ll128_ramp: 2.06us, ll128_hop_latency: 1.92us, ll128_pcie_latency: 622ns,
    ll128_channel_bandwidth: 23.5GB/s, ll128_efficiency: 0.721, simple_overhead: 26.2us, simple_ramp: 7.43us,
    simple_hop_latency: 1.88us, simple_pcie_latency: 1.85us, simple_channel_bandwidth: 23.5GB/s, nvls_overhead: 29.9us,
    nvls_efficiency: 0.688, nvls_tree_efficiency: 0.635, nvls_scaling: 0.948, nvls_fanout_efficiency: 0.733,
    p2p_overhead: 13.2us, p2p_nvlink_efficiency: 0.732, p2p_channel_bandwidth: 15.3GB/s}
  hopper: {launch_overhead: 4.1us, p2p_launch_overhead: 5.73us, nvlink_efficiency: 0.813,
    root_complex_efficiency: 0.639, host_memory_efficiency: 0.46, tree_hop_ratio: 1.09, ll_overhead: 4.8us,
    ll_ramp: 985ns, ll_hop_latency: 514ns, ll_pcie_latency: 519ns, ll_channel_bandwidth: 7.74GB/s, ll_efficiency: 0.893,
    ll128_overhead: 13.8us, ll128_ramp: 2.01us, ll128_hop_latency: 1.56us, ll128_pcie_latency: 608ns,
    ll128_channel_bandwidth: 29.5GB/s, ll128_efficiency: 0.812, simple_overhead: 11.9us, simple_ramp: 5.43us,
    simple_hop_latency: 1.86us, simple_pcie_latency: 2.05us, simple_channel_bandwidth: 40.3GB/s, nvls_overhead: 26.5us,
    nvls_efficiency: 0.683, nvls_tree_efficiency: 0.632, nvls_scaling: 0.948, nvls_fanout_efficiency: 0.733,
    p2p_overhead: 10.6us, p2p_nvlink_efficiency: 0.787, p2p_channel_bandwidth: 20.2GB/s}
  blackwell: {launch_overhead: 6.08us, p2p_launch_overhead: 4.86us, nvlink_efficiency: 0.767,
    root_complex_efficiency: 0.639, host_memory_efficiency: 0.46, tree_hop_ratio: 1.08, ll_overhead: 6.67us,
    ll_ramp: 1.03us, ll_hop_latency: 555ns, ll_pcie_latency: 505ns, ll_channel_bandwidth: 8GB/s, ll_efficiency: 0.894,
    ll128_overhead: 14.5us, ll128_ramp: 2.03us, ll128_hop_latency: 1.53us, ll128_pcie_latency: 610ns,
    ll128_channel_bandwidth: 33.1GB/s, ll128_efficiency: 0.821, simple_overhead: 15us, simple_ramp: 6.01us,
    simple_hop_latency: 2.29us, simple_pcie_latency: 2.11us, simple_channel_bandwidth: 45.8GB/s, nvls_overhead: 40.6us,
    nvls_efficiency: 0.6, nvls_tree_efficiency: 0.553, nvls_scaling: 0.946, nvls_fanout_efficiency: 0.716,
    p2p_overhead: 10.4us, p2p_nvlink_efficiency: 0.784, p2p_channel_bandwidth: 20.7GB/s}
  cdna3: {launch_overhead: 4.54us, p2p_launch_overhead: 5.85us, nvlink_efficiency: 0.711,
    root_complex_efficiency: 0.639, host_memory_efficiency: 0.46, tree_hop_ratio: 0.93, ll_overhead: 9us,
    ll_ramp: 1.05us, ll_hop_latency: 873ns, ll_pcie_latency: 5.46us, ll_channel_bandwidth: 1.84GB/s,
    ll_efficiency: 0.894, ll128_overhead: 14.5us, ll128_ramp: 2.03us, ll128_hop_latency: 2.45us,
    ll128_pcie_latency: 5.08us, ll128_channel_bandwidth: 5.51GB/s, ll128_efficiency: 0.821, simple_overhead: 13.8us,
    simple_ramp: 5.78us, simple_hop_latency: 1.85us, simple_pcie_latency: 7.04us, simple_channel_bandwidth: 5.52GB/s,
    nvls_overhead: 29.9us, nvls_efficiency: 0.688, nvls_tree_efficiency: 0.635, nvls_scaling: 0.948,
    nvls_fanout_efficiency: 0.733, p2p_overhead: 8.39us, p2p_nvlink_efficiency: 0.674, p2p_channel_bandwidth: 8.47GB/s}
  infiniband: {network_efficiency: 0.941, tree_efficiency: 0.893, ll_network_latency: 3.46us,
    ll128_network_latency: 11.8us, simple_network_latency: 20.7us, ll_gap: 1.49us, ll128_gap: 1.36us,
    simple_gap: 1.05us, ll_proxy_bandwidth: 3.65GB/s, network_rendezvous_latency: 5.43us, p2p_network_efficiency: 0.904,
    p2p_gap: 850ns, p2p_network_channel_bandwidth: 12.7GB/s}
  roce: {network_efficiency: 0.928, tree_efficiency: 0.902, ll_network_latency: 4.24us, ll128_network_latency: 10.4us,
    simple_network_latency: 30.7us, ll_gap: 1.44us, ll128_gap: 1.16us, simple_gap: 1.05us, ll_proxy_bandwidth: 4.29GB/s,
    network_rendezvous_latency: 5.43us, p2p_network_efficiency: 0.826, p2p_gap: 863ns,
    p2p_network_channel_bandwidth: 13.2GB/s}
  slingshot: {network_efficiency: 0.915, tree_efficiency: 0.894, ll_network_latency: 4us, ll128_network_latency: 13.4us,
    simple_network_latency: 30.9us, ll_gap: 8.02us, ll128_gap: 4.65us, simple_gap: 3.98us, ll_proxy_bandwidth: 2.28GB/s,
    network_rendezvous_latency: 5.76us, p2p_network_efficiency: 0.753, p2p_gap: 2.85us,
    p2p_network_channel_bandwidth: 13.3GB/s}
  efa: {network_efficiency: 0.854, tree_efficiency: 0.902, ll_network_latency: 24.9us, ll128_network_latency: 32.7us,
    simple_network_latency: 45.2us, ll_gap: 4.32us, ll128_gap: 3.37us, simple_gap: 3.15us, ll_proxy_bandwidth: 2.05GB/s,
    network_rendezvous_latency: 5.55us, p2p_network_efficiency: 0.811, p2p_gap: 2.55us,
    p2p_network_channel_bandwidth: 13.3GB/s}
  tcpxo: {network_efficiency: 0.931, tree_efficiency: 0.902, ll_network_latency: 22.8us, ll128_network_latency: 41.5us,
    simple_network_latency: 55.4us, ll_gap: 4.32us, ll128_gap: 3.59us, simple_gap: 3.15us, ll_proxy_bandwidth: 2.05GB/s,
    network_rendezvous_latency: 5.43us, p2p_network_efficiency: 0.811, p2p_gap: 2.55us,
    p2p_network_channel_bandwidth: 13.3GB/s}
  tcpx: {network_efficiency: 0.884, tree_efficiency: 0.902, ll_network_latency: 51.4us, ll128_network_latency: 66.9us,
    simple_network_latency: 90.2us, ll_gap: 11.5us, ll128_gap: 9.31us, simple_gap: 9.32us, ll_proxy_bandwidth: 2.05GB/s,
    network_rendezvous_latency: 5.43us, p2p_network_efficiency: 0.668, p2p_gap: 6.8us,
    p2p_network_channel_bandwidth: 13.3GB/s}
  sockets: {network_efficiency: 0.885, tree_efficiency: 0.902, ll_network_latency: 17.1us,
    ll128_network_latency: 37.2us, simple_network_latency: 61.4us, ll_gap: 11.5us, ll128_gap: 9.31us, simple_gap: 8.4us,
    ll_proxy_bandwidth: 1.03GB/s, network_rendezvous_latency: 5.43us, p2p_network_efficiency: 0.859, p2p_gap: 6.8us,
    p2p_network_channel_bandwidth: 13.3GB/s}
# The factor on either side of a prediction: up to 4 MiB, up to 128 MiB, and above.
spread:
  nvlink: [1.51, 1.29, 1.11]
  rdma: [2.75, 1.71, 1.25]
  rccl: [1.86, 1.37, 1.09]
  other-stacks: [1.81, 1.35, 1.13]
  pcie: [1.91, 1.67, 1.72]
  exchanges: [2.01, 2.06, 2.2]
  large: [2.32, 1.94, 2.42]
