format: 2
name: aws-p5
description: AWS p5, p5e and p5en, eight H100 or H200 on NVSwitch, each with EFA devices of 400 Gb/s in all
gpu: h100
nic: efa-400
pcie: {cpu: amd, tree: 2*cpu(4*switch(gpu nic))}
