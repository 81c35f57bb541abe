#!/usr/bin/env bash
# Runs the fuzzer on each named parser, or on all. Corpora, logs and failing inputs stay in build/fuzz/PARSER.
set -euo pipefail
project=$(cd "$(dirname "$0")/.." && pwd)
cd "$project/fuzz/seeds"
(($#)) || set -- *
status=0
for parser in "$@"; do
  work=$project/build/fuzz/$parser
  mkdir -p "$work/corpus" "$work/folder"
  # Seeds may be links to the project's examples. Lists name files, so the seeds are the working folder too.
  cp -RL "$project/fuzz/seeds/$parser/." "$work/folder"
  cd "$work/folder"
  if RINGSIDE_PARSER=$parser "$project/build/fuzz/bin/ringside-fuzz" ../corpus . -artifact_prefix=../ -max_len=8192 \
    -max_total_time="${FUZZ_SECONDS:-600}" -timeout=25 -rss_limit_mb=3000 -print_funcs=0 </dev/null >../log 2>&1; then
    echo "$parser: $(tail -n 1 ../log)"
  else
    echo "$parser: FAILED; see $work/log"
    status=1
  fi
done
exit $status
