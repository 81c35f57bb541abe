# Seven variants of an allreduce on four GPUs that one process drives. The design is that of a study by Cptz
# (github.com/Cptzzzzz/jekyll-theme-chirpy), on a host whose even CPUs are on the GPUs' NUMA node.
format: 1
name: v100-faults
launcher: local

benchmark:
  tool: nccl-tests
  folder: /opt/nccl-tests/build
  collectives: [allreduce]
  sizes: 1K:64M:256
  gpus_per_rank: 4
  warmup: 5
  iterations: 20
  arguments: -N 10 -c 1 -I 0 -z 0 -C 0 -a 3 -d float -o sum

topologies:
  - {gpus_per_node: 4}

replicates: 2
debug: {arguments: -N 1}
variants:
  - name: baseline
    cpus: 0,2,4,6
  - name: channel1
    cpus: 0,2,4,6
    env: {NCCL_MIN_NCHANNELS: 1, NCCL_MAX_NCHANNELS: 1}
  - name: no_p2p_numa0
    cpus: 0,2,4,6
    env: {NCCL_P2P_DISABLE: 1}
  - name: no_p2p_numa1
    reference: no_p2p_numa0
    cpus: 1,3,5,7
    env: {NCCL_P2P_DISABLE: 1}
  - name: remote_numa
    cpus: 1,3,5,7
  - name: single_core_idle
    reference: single_core_idle  # a control, compared with nothing
    cpus: 0
  - name: same_core_noise
    reference: single_core_idle
    cpus: 0
    busy_cpu: 0
