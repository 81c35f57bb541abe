format: 2
name: mi355x
description: Eight MI350X or MI355X per node in a full xGMI mesh, with a 400 Gb/s RoCE rail each
gpu: mi355x
nic: pollara
pcie: {cpu: amd, tree: 2*cpu(4*switch(gpu nic))}
