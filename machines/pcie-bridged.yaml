format: 2
name: pcie-bridged
description: Eight PCIe cards on two CPUs, in pairs joined by NVLink bridges, and one 100 Gb/s NIC
gpu: a100-pcie
board: bridged
nic: connectx-5
pcie: {cpu: sapphire-rapids, tree: 2*cpu(4*gpu nic)}
