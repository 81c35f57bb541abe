format: 2
name: aws-p3dn
description: AWS p3dn, eight V100 in a hybrid cube mesh with 100 Gb/s of EFA
gpu: v100
host: {model: V100-32GB}
board: cube-mesh
nic: efa-100
constants:
  nics: {value: 1, source: recalled from the vendor's description}
pcie: {cpu: skylake, tree: cpu(8*gpu nic), gpudirect: false}
