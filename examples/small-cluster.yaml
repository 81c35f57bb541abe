# A start for `ringside fit`: ordinary nodes on one switch. All values are guesses. Set the network's bandwidth to
# your own, and the fit moves each value that has a range.
format: 1
name: small-cluster
host:
  name: node
  cores: 16
  copy_bandwidth: {value: 5GB/s, range: [500MB/s, 50GB/s]}
  memory_latency: {value: 300ns, range: [20ns, 5us]}
  add_bandwidth: {value: 5GB/s, range: [500MB/s, 50GB/s]}
levels:
  - name: network
    size: 4
    bandwidth: 10Gb/s
    efficiency: {value: 0.9, range: [0.2, 1]}
    latency: {value: 5us, range: [200ns, 100us]}
software:
  call_overhead: {value: 100ns, range: [10ns, 20us]}
  send_overhead: {value: 100ns, range: [10ns, 20us]}
  eager_limit: {value: 8K, range: [1K, 256K]}
  eager_efficiency: {value: 0.8, range: [0.1, 1]}
  rendezvous_latency: {value: 2us, range: [100ns, 200us]}
