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
  sizes: 8:2M:64
  arguments: -N 5  # five samples of each size from each launch

topologies:
  - {ranks_per_node: 2}

replicates: 2
variants:
  - name: shared-memory
    env: {OMPI_MCA_btl: ^tcp}
  - name: tcp
    reference: shared-memory
    env: {OMPI_MCA_btl: "self,tcp"}
