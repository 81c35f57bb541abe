format: 2
name: gcp-a4
description: Google A4, eight B200 on NVSwitch with a 400 Gb/s RoCE rail each
gpu: b200
stack: roce
pcie: {cpu: emerald-rapids, tree: 2*cpu(2*switch(2*gpu 2*nic))}
