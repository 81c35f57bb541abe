format: 2
name: pcie-server
description: Eight PCIe cards on two CPUs without switches, and one 100 Gb/s NIC
gpu: l40s
board: pcie
nic: connectx-5
pcie: {cpu: sapphire-rapids, tree: 2*cpu(4*gpu nic)}
