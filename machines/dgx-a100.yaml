format: 2
name: dgx-a100
description: DGX A100 640GB, eight GPUs on NVSwitch with a 200 Gb/s rail each
gpu: a100
host: {model: A100-80GB}
nic: connectx-6
pcie: {cpu: amd, tree: 2*cpu(2*switch(2*gpu 2*nic))}
levels:
  fabric: {radix: {value: 40, source: the ports of a Quantum switch}}
