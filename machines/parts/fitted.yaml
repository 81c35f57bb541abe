values: {}
spread:
  nvlink: [1.5, 1.3, 1.1]
  rdma: [1.5, 1.3, 1.1]
  other-stacks: [1.5, 1.3, 1.1]
  rccl: [1.5, 1.3, 1.1]
  pcie: [1.5, 1.3, 1.1]
  exchanges: [1.5, 1.3, 1.1]
  large: [1.5, 1.3, 1.1]
