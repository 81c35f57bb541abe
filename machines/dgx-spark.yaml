format: 2
name: dgx-spark
description: One GB10 per node, with a 200 Gb/s RoCE link whose NIC has eight PCIe lanes in all, and no GPUDirect RDMA
gpu: gb10
board: pcie
nic: connectx-6
stack: roce
constants:
  gpus: {value: 1, source: per node}
  nics: {value: 1, source: per node}
pcie: {cpu: arm, tree: cpu(gpu card@31.5GB/s(nic)), gpudirect: false}
