# How the GPUs of a node are joined, and the fabric that a machine has unless it says otherwise.
#
#   inside     in words
#   most_gpus  that `check` expects of a node
#   shares     the equal parts into which the board divides a GPU's NVLink or xGMI links
#   machine    keys of a machine file

nvswitch:
  inside: NVSwitch
  most_gpus: 16
  machine: &machine
    nic: connectx-7
    host: {name: gpu}
    constants: &constants
      gpus: {value: 8, source: per node}
      nics: {value: 8, source: per node}
      nic_latency: {value: 700ns, source: an estimate}
      switch_latency: {value: 250ns, source: an estimate}
    levels:
      node: &switch
        size: gpus
        topology: switch
        bandwidth: nvlink_bandwidth
        latency: &latency {value: 100ns, source: an estimate}
        reduction: nvlink_sharp
      fabric: &fabric
        size: 1
        topology: rail
        radix: {value: 64, source: the ports of a Quantum-2 or Slingshot switch}
        downlink_share: {value: 50%, source: as in the reference designs; oversubscription leaves uplink ports empty}
        oversubscription: {value: 1, source: the reference designs don't block}
        routing: spread
        nics: nics
        bandwidth: nic_bandwidth
        latency: nic_latency
        trunk_latency: switch_latency
    pcie: {bandwidth: pcie_bandwidth}

rack:
  inside: NVLink across racks of 72
  most_gpus: 4
  machine:
    <<: *machine
    host: {name: gpu, per_node: 4}
    constants: {<<: *constants, gpus: {value: 72, source: per rack}, nics: {value: 4, source: per node}}
    levels: {rack: *switch, fabric: *fabric}

quad:
  inside: direct NVLinks on a board of four
  most_gpus: 4
  shares: 3
  machine:
    <<: *machine
    constants: &four {<<: *constants, gpus: {value: 4, source: per node}, nics: {value: 4, source: per node}}
    levels: {node: {size: gpus, topology: full, bandwidth: nvlink_bandwidth, latency: *latency}, fabric: *fabric}

xgmi:
  inside: a full xGMI mesh
  most_gpus: 8
  shares: 7
  machine: &xgmi
    <<: *machine
    levels: {node: {size: gpus, topology: full, bandwidth: xgmi_bandwidth, latency: *latency}, fabric: *fabric}

xgmi-quad:
  inside: a full xGMI mesh of four
  most_gpus: 4
  shares: 3
  machine: {<<: *xgmi, constants: *four}

pcie:
  inside: PCIe
  most_gpus: 16
  machine: &cards
    nic: connectx-5
    host: {name: gpu}
    constants: {<<: *constants, nics: {value: 1, source: per node}}
    levels: {node: &pcie {size: gpus, topology: pcie, bandwidth: pcie_bandwidth}, fabric: *fabric}

bridged:
  inside: NVLink bridges in pairs
  most_gpus: 8
  machine:
    <<: *cards
    levels:
      node: {<<: *pcie, latency: *latency, link_bandwidth: nvlink_bandwidth, links: [0-1, 2-3, 4-5, 6-7]}
      fabric: *fabric

cube-mesh:
  inside: a hybrid cube mesh of NVLinks
  most_gpus: 8
  shares: 6
  machine:
    <<: *cards
    levels:
      node:
        <<: *pcie
        latency: *latency
        link_bandwidth: nvlink_bandwidth
        links: [0-1, 0-2, 0-3 x2, 0-4 x2, 1-2 x2, 1-3, 1-5 x2, 2-3 x2, 2-6, 3-7, 4-5, 4-6, 4-7 x2, 5-6 x2, 5-7, 6-7 x2]
      fabric: *fabric

mi250x:
  inside: the xGMI links of four MI250X
  most_gpus: 8
  shares: 8
  machine:
    <<: *cards
    constants: {<<: *constants, nics: {value: 4, source: per node}}
    levels:
      node:
        <<: *pcie
        latency: *latency
        link_bandwidth: xgmi_bandwidth
        links: {value: [0-1 x4, 2-3 x4, 4-5 x4, 6-7 x4, 0-6 x2, 2-4 x2, 0-2, 1-3, 1-5, 3-7, 4-6, 5-7], source: recalled from Frontier's guide}
      fabric: *fabric
