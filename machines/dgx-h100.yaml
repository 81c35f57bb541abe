format: 2
name: dgx-h100
description: DGX H100, eight GPUs on NVSwitch with a 400 Gb/s rail each
gpu: h100
pcie: {cpu: sapphire-rapids, tree: 2*cpu(4*switch(gpu nic))}
