format: 2
name: gb200-nvl72
description: GB200 NVL72, racks of 18 nodes whose 72 GPUs share NVLink, with a 400 Gb/s rail per GPU
gpu: gb200
pcie: {cpu: arm, tree: 2*cpu(2*gpu 2*nic)}
