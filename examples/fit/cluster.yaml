format: 1
name: cluster
description: Nodes of eight cores with one 100 Gb/s NIC, on one switch

# The latencies, the overhead and the rate of adding are guesses for `ringside fit` to improve on.
host: {name: node, cores: 8, add_bandwidth: 10GB/s, memory_bandwidth: 100GB/s, memory_latency: 300ns}
levels:
  - {name: fabric, size: 8, topology: switch, nics: 1, bandwidth: 100Gb/s, latency: 500ns}
software:
  call_overhead: 200ns
  library: ["allreduce:hierarchical", "allreduce:hierarchical-ring"]
