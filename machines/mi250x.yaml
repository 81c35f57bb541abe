format: 2
name: mi250x
description: Four MI250X (eight GPUs) per node on Slingshot 11, like Frontier and LUMI
gpu: mi250x
nic: cassini
pcie: {cpu: amd, tree: 4*cpu(switch(2*gpu nic))}
levels:
  fabric: {topology: dragonfly}
