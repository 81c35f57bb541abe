format: 2
name: azure-ndv2
description: Azure ND v2, eight V100 in a hybrid cube mesh with one 100 Gb/s NIC
gpu: v100
host: {model: V100-32GB}
board: cube-mesh
nic: connectx-5
constants:
  nics: {value: 1, source: recalled from the vendor's description}
pcie: {cpu: skylake, tree: cpu(switch(4*gpu nic)) cpu(switch(4*gpu))}
