format: 2
name: gh200
description: One GH200 per node with a 400 Gb/s NIC
gpu: gh200
board: quad
constants:
  gpus: {value: 1, source: recalled from the vendor's description}
  nics: {value: 1, source: recalled from the vendor's description}
pcie: {cpu: arm, tree: cpu(gpu nic)}
