format: 2
name: dgx-b200
description: DGX B200, eight GPUs on NVSwitch with a 400 Gb/s rail each
gpu: b200
pcie: {cpu: emerald-rapids, tree: 2*cpu(4*switch(gpu nic))}
