# A start for `ringside fit`: ordinary nodes on one switch. All values are guesses. Set the link's bandwidth to your
# own, and the fit moves the latencies, overheads, copy rates and efficiencies.
format: 1
name: small-cluster
host: {name: node, cores: 16, copy_bandwidth: 5GB/s, memory_latency: 300ns, add_bandwidth: 5GB/s}
levels:
  - {name: network, size: 4, bandwidth: 10Gb/s, latency: 5us}
software:
  call_overhead: 100ns
  send_overhead: 100ns
  receive_overhead: 100ns
  eager_limit: {value: 8K, range: [1K, 256K]}
  eager_efficiency: 0.8
  rendezvous_latency: 2us
