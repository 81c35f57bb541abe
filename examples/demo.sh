#!/usr/bin/env bash
# The tour that `./dev demo` gives.
set -euo pipefail
cd "$(dirname "$0")/.."
PATH=$PWD/build/bin:$PATH

show() {
  printf '\n$ %s\n' "$*"
  "$@"
}

show ringside replay examples/stencil/trace.txt --machine examples/stencil/fat-tree.xml
