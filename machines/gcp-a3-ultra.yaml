format: 2
name: gcp-a3-ultra
description: Google A3 Ultra, eight H200 on NVSwitch with a 400 Gb/s RoCE rail each
gpu: h200
stack: roce
pcie: {cpu: emerald-rapids, tree: 2*cpu(2*switch(2*gpu 2*nic))}
