format: 2
name: rtx-pro-server
description: Eight RTX PRO cards, two on each of four ConnectX-8 that are their PCIe switches, as in NVIDIA's MGX design
gpu: rtx-pro-6000
board: pcie
nic: connectx-8
stack: roce
constants:
  nics: {value: 4, source: recalled from the vendor's description}
pcie: {cpu: amd, tree: 2*cpu(2*switch(2*gpu nic@126GB/s))}
