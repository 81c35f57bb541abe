format: 2
name: mi300a-quad
description: Four MI300A per node, each pair joined by two xGMI links, on Slingshot 11
gpu: mi300a
board: xgmi-quad
nic: cassini
pcie: {cpu: amd, tree: 4*cpu(switch(gpu nic))}
levels:
  fabric: {topology: dragonfly}
