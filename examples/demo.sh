#!/usr/bin/env bash
# The tour that `./dev demo` gives. It leaves its files in build/demo.
set -euo pipefail
cd "$(dirname "$0")/.."
PATH=$PWD/build/bin:$PATH
out=build/demo
mkdir -p "$out"

step() { printf '\n== %s\n' "$1"; }

show() {
  printf '\n$ %s\n' "$*" >&2
  "$@"
}

step "How fast should allreduce be on 64 nodes of H100 with 4 NICs each? (simulated)"
show ringside predict allreduce --machine dgx-h100 --nodes 64 --set nics=4 --sizes 1K:16G:16

step "Which layout trains Llama 3 70B fastest on those nodes? (simulated)"
show ringside step llama3-70b --machine dgx-h100 --nodes 64 --set nics=4 --sequence 8192 --global-batch 1024

step "Where does this MPI program's time go on a fat tree? (simulated)"
show ringside replay examples/stencil/trace.txt --machine examples/stencil/fat-tree.xml

step "How fast is allreduce between two processes on this machine? (measured)"
if command -v mpirun >/dev/null && command -v ringside-bench >/dev/null; then
  # By default Open MPI refuses root, and more ranks than cores.
  export OMPI_ALLOW_RUN_AS_ROOT=1 OMPI_ALLOW_RUN_AS_ROOT_CONFIRM=1
  export OMPI_MCA_rmaps_base_oversubscribe=1 PRTE_MCA_rmaps_default_mapping_policy=:oversubscribe
  show mpirun -n 2 ringside-bench allreduce -b 8 -e 32M -f 8 | tee "$out/this-machine.log"
else
  echo "Skipped, as there is no MPI here. Install Open MPI or MPICH, and run ./dev demo again."
fi

step "Which rank hung this training job, and which slows that one? (real files of a small PyTorch job)"
show ringside check examples/training/hung || (($? == 1))
show ringside check examples/training/slow || (($? == 1))

step "Since when has this fleet been getting slower, and which node? (synthetic logs)"
show ringside history examples/history || (($? == 1))

step "Why is this nccl-tests run slow? (a synthetic log)"
# The run fails, so check exits with 1.
show ringside check examples/logs/gdr-off.log || (($? == 1))
show ringside check examples/logs/gdr-off.log -o "$out/report.html" || (($? == 1))
printf '\nOpen the report in a browser: %s\n' "$PWD/$out/report.html"
