#pragma once

namespace ringside {

/// Four nodes on one switch, which are quick to simulate.
constexpr const char* small_machine_yaml = R"(format: 1
name: m
host: {name: node, cores: 1}
levels:
  - {name: fabric, size: 4, topology: switch, nics: 1, bandwidth: 100Gb/s, latency: 1us}
software: {call_overhead: 200ns, library: ["allreduce:ring"]}
)";

}  // namespace ringside
