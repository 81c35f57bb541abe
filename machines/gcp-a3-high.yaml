format: 2
name: gcp-a3-high
description: Google A3 High, eight H100 on NVSwitch with 4 x 200 Gb/s under GPUDirect-TCPX
gpu: h100
nic: gvnic
stack: tcpx
constants:
  nics: {value: 4, source: recalled from the vendor's description}
pcie: {cpu: sapphire-rapids, tree: 2*cpu(2*switch(2*gpu nic))}
