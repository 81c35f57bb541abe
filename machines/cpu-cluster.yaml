format: 1
name: cpu-cluster
description: Nodes of 128 cores with two 100 Gb/s NICs on a dragonfly, like ARCHER2

constants:
  cores: {value: 128, source: two AMD EPYC 7742 of 64 cores}
  nics: {value: 2, source: two Slingshot 10 ports per node}
  nic_bandwidth: {value: 100Gb/s, source: Slingshot 10}
  nic_efficiency: {value: 0.95, datasheet: 1, range: [0.5, 1], source: an estimate for packet headers}
  nic_latency: {value: 1us, range: [300ns, 5us], source: an estimate}
  switch_latency: {value: 350ns, range: [100ns, 2us], source: an estimate}
  memory_bandwidth: {value: 205GB/s, range: [20GB/s, 410GB/s], source: half of 16 channels of DDR4-3200 since a copy reads and writes}
  copy_bandwidth: {value: 10GB/s, range: [1GB/s, 40GB/s], source: an estimate for one core}
  memory_latency: {value: 300ns, range: [50ns, 3us], source: an estimate}
  add_bandwidth: {value: 8GB/s, range: [500MB/s, 40GB/s], source: an estimate for one core}
  message_overhead: {value: 100ns, range: [10ns, 3us], source: an estimate}
  call_overhead: {value: 100ns, range: [10ns, 5us], source: an estimate}
  eager_limit: {value: 32K, datasheet: 8K, range: [2K, 256K], source: an estimate}
  eager_efficiency: {value: 0.5, range: [0.1, 1], source: an eager message is copied twice}
  rendezvous_latency: {value: 2us, range: [100ns, 50us], source: an estimate}

host:
  name: node
  cores: cores
  flops: 36e9
  memory_bandwidth: memory_bandwidth
  copy_bandwidth: copy_bandwidth
  memory_latency: memory_latency
  add_bandwidth: add_bandwidth
levels:
  - name: fabric
    size: 4
    topology: dragonfly
    nics: nics
    bandwidth: nic_bandwidth
    efficiency: nic_efficiency
    latency: nic_latency
    trunk_latency: switch_latency
    nodes_per_router: 8
    routers_per_group: 16
software:
  call_overhead: call_overhead
  send_overhead: message_overhead
  receive_overhead: message_overhead
  eager_limit: eager_limit
  eager_efficiency: eager_efficiency
  rendezvous_latency: rendezvous_latency
  library:
    value: ["allreduce:hierarchical", "broadcast:hierarchical", "reduce:hierarchical", "barrier:hierarchical",
            "allgather:recursive-doubling", "allgather:bruck", "allgather:ring", "alltoall:bruck", "alltoall:pairwise",
            "reduce_scatter:halving-doubling", "reduce_scatter:pairwise", "gather:binomial-tree", "scatter:binomial-tree"]
    source: MPICH's usual algorithms; it reduces and broadcasts through one leader on each node
