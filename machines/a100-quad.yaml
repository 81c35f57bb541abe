format: 2
name: a100-quad
description: Four directly linked A100 per node on Slingshot 11, like Polaris
gpu: a100
host: {model: A100-40GB}
board: quad
nic: cassini
constants:
  nics: {value: 2, source: recalled from the vendor's description}
  switch_latency: {value: 350ns, source: an estimate}
pcie: {cpu: amd, tree: cpu(gpu nic0) cpu(gpu nic2) cpu(gpu nic1) cpu(gpu nic3)}
levels:
  fabric: {topology: dragonfly, nodes_per_router: 8, routers_per_group: 8}
