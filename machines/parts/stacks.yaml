# What each network stack costs, before any measurement; see generations.yaml for the form. The starts of the stacks
# other than InfiniBand rest on recalled one-way latencies.
parts: [infiniband, roce, slingshot, efa, tcpxo, tcpx, sockets]
costs:
  network_efficiency: {start: [0.96, 0.93, 0.93, 0.93, 0.93, 0.88, 0.9], range: [0.2, 1], source: an estimate}
  tree_efficiency: {start: 0.92, range: [0.5, 1], source: NCCL's tuner}
  ll_network_latency: {start: [2.7us, 3.5us, 4us, 20us, 20us, 45us, 15us], range: [0.3us, 150us], source: an estimate}
  ll128_network_latency: {start: [6us, 7us, 9us, 25us, 22us, 45us, 25us], range: [1us, 200us], source: an estimate}
  simple_network_latency: {start: [12us, 14us, 20us, 40us, 30us, 55us, 40us], range: [2us, 300us], source: an estimate}
  ll_gap: {start: [1us, 1us, 4us, 3us, 3us, 8us, 8us], range: [0.1us, 60us], source: an estimate}
  ll128_gap: {start: [1us, 1us, 4us, 3us, 3us, 8us, 8us], range: [0.1us, 60us], source: an estimate}
  simple_gap: {start: [1us, 1us, 4us, 3us, 3us, 8us, 8us], range: [0.1us, 60us], source: an estimate}
  ll_proxy_bandwidth: {start: [4GB/s, 4GB/s, 2GB/s, 2GB/s, 2GB/s, 2GB/s, 1GB/s], range: [0.1GB/s, 30GB/s], source: an estimate}
  network_rendezvous_latency: {start: 5us, range: [0.3us, 60us], source: an estimate}
  p2p_network_efficiency: {start: [0.94, 0.9, 0.8, 0.85, 0.85, 0.7, 0.9], range: [0.2, 1], source: an estimate}
  p2p_gap: {start: [1us, 1us, 4us, 3us, 3us, 8us, 8us], range: [0.1us, 60us], source: an estimate}
  p2p_network_channel_bandwidth: {start: 14GB/s, range: [2GB/s, 60GB/s], source: NCCL's rule for channels per peer}
fixed:
  infiniband: &any {peer_bandwidth: {value: 1000GB/s, source: no limit beyond the channels and the NICs}}
  roce: *any
  slingshot:
    <<: *any
    network_eager_limit: {value: 8K, source: where curves on libfabric step up}
    net_gdr_level: {value: PHB, source: what Slingshot sites tell their users to set}
    cross_nic: {value: 1, source: likewise}
  efa:
    <<: *any
    network_eager_limit: {value: 8K, source: where curves on libfabric step up}
    reported_latency: {value: 75us, source: what AWS's plugin tells NCCL on p5}
  tcpxo:
    <<: *any
    network_proto: {value: "Simple,LL128", source: recalled from Google's settings}
  tcpx:
    <<: *any
    network_algo: {value: Ring, source: recalled from Google's settings}
    network_proto: {value: Simple, source: likewise}
  sockets:
    <<: *any
    network_gpudirect: false
    stack_bandwidth: {value: 3.2GB/s, range: [0.3GB/s, 30GB/s], source: "an estimate: NCCL's few threads on the kernel's TCP stack"}
before_hopper:
  efa: {network_proto: {value: Simple, source: "recalled: AWS's plugin sets it where writes may arrive out of order"}}
