format: 2
name: gcp-a3-mega
description: Google A3 Mega, eight H100 on NVSwitch with 8 x 200 Gb/s under GPUDirect-TCPXO
gpu: h100
nic: gvnic
pcie: {cpu: sapphire-rapids, tree: 2*cpu(2*switch(2*gpu 2*nic))}
