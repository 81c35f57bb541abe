#!/usr/bin/env python3
"""What recording costs a program that only polls, and how well Fortran and mixed programs replay.
The targets: under 1.2 times the CPU time, and within 10% of the run time. The second needs two idle cores."""
import argparse
import re
from pathlib import Path
from statistics import median

from lib.ask import ask
from lib.measure import PROJECT, RINGSIDE, WORK, print_header, print_row
from lib.mpi import SHARED_MEMORY, compiled, output_of

PROGRAMS = PROJECT / "tests/system/programs"
TRACE = WORK / "record.trace"
RECORD = (RINGSIDE, "record", "-o", TRACE, "--")
POLLS = 500_000
PAIRS = 5  # on each rank of a run
STEPS = 30
MAX_POLLING_RATIO = 1.2
MAX_ERROR_PERCENT = 10


def largest(name: str, *command: object) -> float:
    """Of the numbers that the ranks print after that word."""
    return max(map(float, re.findall(rf"{name} +(\S+)", output_of(*command))))


def report_polling(runs: int) -> None:
    print_header("CPU time of a poll that finds nothing, in a loop of nothing else, on 2 ranks", "Library", "Call",
                 "Plain", "Recorded", "Ratio, by pairs", "Target")
    for family, mpirun in SHARED_MEMORY.items():
        program = compiled(family, "polls")
        for call in "MPI_Test", "MPI_Testany", "MPI_Iprobe":
            output = "".join(output_of(*RECORD, *mpirun, program, call, POLLS, PAIRS) for _ in range(runs))
            pairs = [(float(plain), float(recorded)) for plain, recorded in re.findall(r"polls (\S+) (\S+)", output)]
            ratio = median(recorded / plain for plain, recorded in pairs)
            print_row(family, call, *(f"{median(side) / POLLS * 1e9:.1f} ns" for side in zip(*pairs)), f"{ratio:.2f}",
                      "met" if ratio < MAX_POLLING_RATIO else "MISSED")


def stencil(family: str, bindings: str, mixed: bool) -> Path:
    program = WORK / f"stencil-{family}"
    main: list[object] = []
    if mixed:
        main = ["-DMIXED", WORK / "mixed.o"]
        output_of(f"mpicc.{family}", "-O2", "-c", PROGRAMS / "mixed.c", "-o", main[1])
    output_of(f"mpif90.{family}", "-O2", "-w", "-fallow-argument-mismatch", f"-D{bindings}", PROGRAMS / "stencil.F90",
              *main, "-o", program)
    return program


def report_fortran(runs: int) -> None:
    print_header("A stencil on 2 ranks, of which one waits half the time: run without the recorder, and replayed",
                 "Library", "Program", "Measured", "Replayed", "Error", "Target")
    for family, mpirun in SHARED_MEMORY.items():
        for name, bindings in (("mpif.h", "MPIF_H"), ("mpi", "USE_MPI"), ("mpi_f08", "USE_MPI_F08"),
                               ("C with mpi", "USE_MPI")):
            command = (*mpirun, stencil(family, bindings, name.startswith("C")), STEPS)
            measured, replayed = [], []
            # In turn, because the speed of a shared machine drifts.
            for _ in range(runs):
                measured.append(largest("elapsed", *command))
                output_of(*RECORD, *command)
                replayed.append(ask("replay", TRACE, "--machine", "cpu-cluster")["seconds"])
            error = 100 * (median(replayed) / median(measured) - 1)
            print_row(family, name, f"{median(measured):.3f} s", f"{median(replayed):.3f} s", f"{error:+.1f}%",
                      "met" if abs(error) <= MAX_ERROR_PERCENT else "MISSED")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--runs", type=int, default=5, help="of each kind")
    runs = parser.parse_args().runs
    report_polling(runs)
    report_fortran(runs)


if __name__ == "__main__":
    main()
