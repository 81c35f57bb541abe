format: 2
name: pcie-switched
description: Eight PCIe cards, two to each PCIe switch, and a 200 Gb/s NIC on each switch
gpu: l40s
board: pcie
nic: connectx-6
constants:
  nics: {value: 4, source: a usual choice}
pcie: {cpu: sapphire-rapids, tree: 2*cpu(2*switch(2*gpu nic))}
