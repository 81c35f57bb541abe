format: 2
name: aws-p4d
description: AWS p4d and p4de, eight A100 on NVSwitch with 4 x 100 Gb/s of EFA
gpu: a100
nic: efa-100
constants:
  nics: {value: 4, source: recalled from the vendor's description}
pcie: {cpu: skylake, tree: 2*cpu(2*switch(2*gpu nic))}
