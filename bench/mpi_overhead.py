#!/usr/bin/env python3
"""Compares ringside-bench with a bare loop around the same MPI call. The target: under 5% more."""
import argparse
import time
from statistics import median, quantiles

from lib.ask import ask
from lib.measure import WORK, print_header, print_row
from lib.mpi import SHARED_MEMORY, bench_program, compiled, output_of

# Each cycle takes about a millisecond, so that most cycles meet no interruption.
CASES = (("barrier", 0, 2000), ("allreduce", 8, 2000), ("allreduce", 16, 2000), ("allreduce", 65536, 50),
         ("allreduce", 1048576, 5))
CYCLES = 41
MOST_PERCENT = 5


def bench_seconds(family: str, call: str, size: int, calls: int) -> float:
    log = WORK / "overhead.log"
    log.write_text(output_of(*SHARED_MEMORY[family], bench_program(family), call, "--sizes", size, "-n", calls,
                             "-N", CYCLES))
    return median(float(row["seconds"]) for row in ask("read", log)["runs"][0]["rows"])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seconds", type=float, default=12, help="the time to spend on each row")
    budget = parser.parse_args().seconds
    print_header("ringside-bench against a bare loop, on 2 ranks over shared memory", "Library", "Call", "Pairs",
                 "Bare loop", "ringside-bench", "Added: median (quartiles)", "Target")
    for family, mpirun in SHARED_MEMORY.items():
        loop = compiled(family, "bare_loop")
        for call, size, calls in CASES:
            bare: list[float] = []
            ours: list[float] = []
            # In turn, because times also depend on where the system puts a process and its memory.
            end = time.monotonic() + budget
            while time.monotonic() < end or len(bare) < 2:
                bare.append(median(map(float, output_of(*mpirun, loop, call, size, calls, CYCLES).split())))
                ours.append(bench_seconds(family, call, size, calls))
            low, added, high = quantiles([100 * (b / a - 1) for a, b in zip(bare, ours)], method="inclusive")
            print_row(family, f"{call} of {size:,} B" if size else call, len(bare), f"{median(bare) * 1e6:.3f} us",
                      f"{median(ours) * 1e6:.3f} us", f"{added:+.1f}% ({low:+.1f} to {high:+.1f})",
                      "met" if added < MOST_PERCENT else "MISSED")


if __name__ == "__main__":
    main()
