format: 1
name: chiplet-mesh
description: Six packages of 4 x 4 dies each, as the KernBench simulator models them

# KernBench doesn't publish its constants. These were chosen on its 36 allreduce results.
constants:
  topology: mesh
  die_bandwidth: {value: 73.1GB/s, datasheet: 128GB/s, range: [16GB/s, 1TB/s], source: chosen on KernBench's allreduce results}
  die_latency: {value: 81.9ns, datasheet: 20ns, range: [1ns, 1us], source: chosen on KernBench's allreduce results}
  package_bandwidth: {value: 85.3GB/s, datasheet: 64GB/s, range: [16GB/s, 1TB/s], source: chosen on KernBench's allreduce results}
  package_latency: {value: 327ns, datasheet: 200ns, range: [10ns, 5us], source: chosen on KernBench's allreduce results}
  add_bandwidth: {value: 512GB/s, datasheet: 256GB/s, range: [32GB/s, 4TB/s], source: chosen on KernBench's allreduce results}

host: {name: die, add_bandwidth: add_bandwidth}
levels:
  - {name: package, size: 4x4, topology: mesh, bandwidth: die_bandwidth, latency: die_latency}
  - {name: system, size: 3x2, topology: topology, bandwidth: package_bandwidth, latency: package_latency}
