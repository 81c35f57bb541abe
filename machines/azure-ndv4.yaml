format: 2
name: azure-ndv4
description: Azure ND A100 v4 and NDm, eight A100 on NVSwitch with a 200 Gb/s rail each
gpu: a100
nic: connectx-6
pcie: {cpu: amd, tree: 4*cpu(switch(2*gpu 2*nic))}
