format: 2
name: oci-a100
description: Oracle BM.GPU4.8, eight A100 on NVSwitch with 16 x 100 Gb/s of RoCE
gpu: a100
host: {model: A100-40GB}
nic: connectx-5
stack: roce
constants:
  nics: {value: 16, source: recalled from the vendor's description}
pcie: {cpu: amd, tree: 4*cpu(switch(2*gpu 2*card(2*nic)))}
