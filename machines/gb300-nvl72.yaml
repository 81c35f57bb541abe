format: 2
name: gb300-nvl72
description: GB300 NVL72, racks of 18 nodes whose 72 GPUs share NVLink, with an 800 Gb/s rail per GPU
gpu: gb300
nic: connectx-8
pcie: {cpu: arm, tree: 2*cpu(2*switch(gpu nic))}
