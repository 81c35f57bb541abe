format: 2
name: hgx-a100-quad
description: HGX A100, four directly linked GPUs with a 200 Gb/s rail each
gpu: a100
board: quad
nic: connectx-6
pcie: {cpu: amd, tree: 2*cpu(2*switch(gpu nic))}
