format: 2
name: gh200-quad
description: Four directly linked GH200 per node on Slingshot 11, like Alps
gpu: gh200
board: quad
nic: cassini
constants:
  switch_latency: {value: 350ns, source: an estimate}
pcie: {cpu: arm, tree: 4*cpu(gpu nic)}
levels:
  fabric: {topology: dragonfly, nodes_per_router: 4, routers_per_group: 32}
