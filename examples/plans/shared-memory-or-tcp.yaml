# An experiment that runs on any machine with Open MPI, in a few seconds.
format: 1
name: shared-memory-or-tcp
description: What does TCP cost two ranks of one machine?

launcher: openmpi
interface: lo
oversubscribe: true
timeout: 2min
env:
  OMPI_MCA_pml: ob1
  OMPI_MCA_mpi_yield_when_idle: 1  # so that it also works while other programs keep the cores busy

benchmark:
  tool: ringside-bench
  collectives: [allreduce]
  sizes: 8:256K:2
  iterations: 10

topologies:
  - {ranks_per_node: 2}

replicates: 3
compare: {unstable_above: 50%}  # a shared machine is far noisier than the default of 5% allows
variants:
  - name: shared-memory
    env: {OMPI_MCA_btl: ^tcp}
  - name: tcp
    reference: shared-memory
    env: {OMPI_MCA_btl: "self,tcp"}
