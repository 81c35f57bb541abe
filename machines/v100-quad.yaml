format: 2
name: v100-quad
description: Four V100 SXM2 per node, each pair joined by two NVLinks
gpu: v100
board: quad
nic: connectx-5
constants:
  nics: {value: 1, source: a usual choice}
pcie: {cpu: skylake, tree: cpu(switch(4*gpu nic))}
levels:
  fabric: {topology: fat-tree}
