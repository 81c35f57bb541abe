format: 2
name: dgx-2
description: DGX-2, sixteen V100 on NVSwitch with eight 100 Gb/s NICs
gpu: v100-sxm3
nic: connectx-5
constants:
  gpus: {value: 16, source: recalled from the vendor's description}
pcie: {cpu: skylake, tree: 2*cpu(2*switch(2*switch(2*gpu nic)))}
