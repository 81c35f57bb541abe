format: 2
name: azure-ncv4
description: Azure NC A100 v4, four A100 PCIe cards in bridged pairs, without RDMA
gpu: a100-pcie
host: {model: A100-80GB}
board: bridged
nic: ethernet
constants:
  gpus: {value: 4, source: recalled from the vendor's description}
pcie: {cpu: amd, tree: cpu(gpu nic) 3*cpu(gpu)}
