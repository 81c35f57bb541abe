format: 2
name: azure-ncv4
description: Azure NC A100 v4, four A100 PCIe cards in bridged pairs, without RDMA
gpu: a100-pcie
host: {model: A100-80GB}
board: bridged
nic: ethernet
constants:
  gpus: {value: 4, source: recalled from the vendor's description}
pcie:
  cpu: amd
  tree: cpu(gpu nic) 3*cpu(gpu)
  p2p: {value: false, source: "recalled: the virtual machine passes no direct transfers over PCIe"}
# Azure's image gives NCCL a graph file, recalled to hold two opposite rings. These values lead to the same.
nccl:
  version: {value: 2.18.3, source: the last release whose search finds the rings of Azure's graph file}
  algo: {value: Ring, source: NCCL's choice on that graph}
