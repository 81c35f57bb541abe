# Finds a slow node or path. Put in your own hosts; ringside-bench must be at the same path on each.
format: 1
name: scan

hosts: [127.0.0.2, 127.0.0.3, 127.0.0.4, 127.0.0.5]
timeout: 2min

benchmark:
  tool: ringside-bench
  collectives: [alltoall]
  sizes: 64M

# Nodes are held against each other, and against this machine's prediction.
machine: cpu-cluster

topologies:
  - {ranks_per_node: 2}

scan:
  rounds: 3       # of disjoint pairs; 'all' tries every pair
  tolerance: 20%  # a result this far below the good ones is slow
