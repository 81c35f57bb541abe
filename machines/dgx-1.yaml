format: 2
name: dgx-1
description: DGX-1, eight V100 in a hybrid cube mesh with four 100 Gb/s NICs
gpu: v100
board: cube-mesh
nic: connectx-5
constants:
  nics: {value: 4, source: recalled from the vendor's description}
pcie: {cpu: broadwell, tree: 2*cpu(2*switch(2*gpu nic))}
