format: 2
name: aws-p6-b200
description: AWS p6-b200, eight B200 on NVSwitch, each with 400 Gb/s of EFA
gpu: b200
nic: efa-400
pcie: {cpu: emerald-rapids, tree: 2*cpu(4*switch(gpu nic))}
