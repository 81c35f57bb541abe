format: 2
name: hgx-h100-quad
description: HGX H100, four directly linked GPUs with a 400 Gb/s rail each
gpu: h100
board: quad
pcie: {cpu: sapphire-rapids, tree: 2*cpu(2*switch(gpu nic))}
