format: 2
name: azure-ndv5
description: Azure ND H100 v5, eight H100 on NVSwitch with a 400 Gb/s rail each
gpu: h100
pcie: {cpu: sapphire-rapids, tree: 2*cpu(4*switch(gpu nic))}
