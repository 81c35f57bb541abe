format: 2
name: oci-h100
description: Oracle BM.GPU.H100.8, eight H100 on NVSwitch with 16 x 200 Gb/s of RoCE
gpu: h100
nic: connectx-6
stack: roce
constants:
  nics: {value: 16, source: recalled from the vendor's description}
pcie: {cpu: sapphire-rapids, tree: 2*cpu(4*switch(gpu card(2*nic)))}
