format: 2
name: dgx-b300
description: DGX B300, eight GPUs on NVSwitch with an 800 Gb/s rail each
gpu: b300
nic: connectx-8
pcie: {cpu: emerald-rapids, tree: 2*cpu(4*switch(gpu nic))}
