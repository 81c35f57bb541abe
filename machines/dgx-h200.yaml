format: 2
name: dgx-h200
description: DGX H200, eight GPUs on NVSwitch with a 400 Gb/s rail each
gpu: h200
pcie: {cpu: sapphire-rapids, tree: 2*cpu(4*switch(gpu nic))}
