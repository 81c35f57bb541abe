format: 1
name: bluegene-p
description: Two racks of IBM Blue Gene/P, a 3-D torus beside a collective tree network

constants:
  shape: {value: 8x8x32, source: inferred for a published run of 8192 ranks}
  link_bandwidth: {value: 425MB/s, source: IBM's figure for a torus link in each direction}
  link_efficiency: {value: 0.88, datasheet: 1, range: [0.5, 1], source: packet overheads leave 374 MB/s of payload}
  link_latency: {value: 100ns, range: [20ns, 1us], source: an estimate for one hop}
  tree_bandwidth: {value: 850MB/s, source: IBM's figure for the collective network}
  tree_latency: {value: 120ns, range: [20ns, 1us], source: an estimate for one stage}
  memory_bandwidth: {value: 6.8GB/s, range: [1GB/s, 13.6GB/s], source: half of a node's 13.6 GB/s since a copy reads and writes}
  add_bandwidth: {value: 1.1GB/s, range: [200MB/s, 5GB/s], source: an estimate from a core's share of the memory bandwidth}
  message_overhead: {value: 1.2us, range: [100ns, 10us], source: an estimate for each end of a message}

host: {name: node, cores: 4, flops: 3.4e9, memory_bandwidth: memory_bandwidth, add_bandwidth: add_bandwidth}
levels:
  - {name: torus, size: shape, topology: torus, bandwidth: link_bandwidth, efficiency: link_efficiency, latency: link_latency}
tree_network: {bandwidth: tree_bandwidth, latency: tree_latency}
software:
  send_overhead: message_overhead
  receive_overhead: message_overhead
  library:
    value: [in-network-tree, "allgather:direct", "alltoall:direct", "allreduce:binomial-tree", "allreduce:torus",
            "broadcast:binomial-tree", "broadcast:torus", "reduce:binomial-tree", "barrier:bruck"]
    source: allgather's two are those that the published run used; the others are estimates
