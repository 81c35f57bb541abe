format: 2
name: mi300x
description: Eight MI300X or MI325X per node in a full xGMI mesh, with a 400 Gb/s RoCE rail each
gpu: mi300x
nic: thor-2
pcie: {cpu: amd, tree: 2*cpu(4*switch(gpu nic))}
