format: 2
name: gh200
description: One GH200 per node with a 400 Gb/s NIC
gpu: gh200
board: quad
constants: {gpus: 1, nics: 1}
pcie: {cpu: arm, tree: cpu(gpu nic)}
