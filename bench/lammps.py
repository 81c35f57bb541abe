#!/usr/bin/env python3
"""Records LAMMPS' in.melt on 2 ranks, and predicts it from one recording and a fit to ringside-bench.
The targets: recording adds under 5%, and the predictions are within 15%."""
import argparse
import json
import os
import re
from pathlib import Path
from statistics import median
from typing import Optional, Sequence

from lib.ask import ask
from lib.measure import PROJECT, RINGSIDE, WORK, print_header, print_row
from lib.mpi import SHARED_MEMORY, Link, bench_program, compiled, link, output_of

LAMMPS = ("lmp", "-in", "/usr/share/lammps/examples/melt/in.melt", "-log", "none", "-screen", "none")
MPIRUN = SHARED_MEMORY["openmpi"]
MACHINE = PROJECT / "examples/small-cluster.yaml"
MOST_OVERHEAD_PERCENT = 5
MOST_ERROR_PERCENT = 15


def run_seconds(mpirun: Sequence[str], stopwatch: Path) -> float:
    """From MPI_Init to MPI_Finalize, on the slower rank."""
    printed = output_of(*mpirun, "-x", f"LD_PRELOAD={stopwatch}", *LAMMPS)
    return max(map(float, re.findall(r"stopwatch (\S+)", printed)))


def trace_path(number: int) -> Path:
    return WORK / f"melt-{number}.trace"


def recording_seconds(trace: Path) -> float:
    summary = output_of(RINGSIDE, "record", "-o", trace, "--format", "json", "--", *MPIRUN, *LAMMPS)
    return float(json.loads(summary)["seconds"])


def halve_the_speed(cable: Link, stopwatch: Path) -> int:
    """Throttles the link until the run takes about twice as long as over shared memory, and gives its rate in Mb/s."""
    megabits = 1000
    for _ in range(3):
        cable.throttle(megabits)
        slowdown = median(run_seconds(cable.mpirun, stopwatch) / run_seconds(MPIRUN, stopwatch) for _ in range(3))
        megabits = round(megabits * min(max(slowdown - 1, 0.5), 2))
    cable.throttle(megabits)
    return megabits


def with_range(times: list[float]) -> str:
    return f"{median(times):.3f} s ({min(times):.3f} to {max(times):.3f})"


def print_forecast(name: str, mpirun: Sequence[str], nodes: int, times: list[float], *known: str) -> None:
    log, fitted = WORK / f"calibration-{nodes}.log", WORK / f"fitted-{nodes}.yaml"
    log.write_text(output_of(*mpirun, bench_program("openmpi"), "pingpong,sendrecv,allreduce", "-e", "128K", "-n", 5,
                             "-w", 2, "-N", 9))
    ask("fit", log, "--machine", MACHINE, *known, "--save", fitted)
    predicted = [ask("replay", trace_path(number), "--machine", fitted, "--ranks-per-node", 2 // nodes)["seconds"]
                 for number in range(len(times))]
    error = 100 * (median(predicted) / median(times) - 1)
    print_row(name, with_range(times), with_range(predicted), f"{error:+.1f}%",
              "met" if abs(error) <= MOST_ERROR_PERCENT else "MISSED")


def report(runs: int, cable: Optional[Link]) -> None:
    stopwatch = compiled("openmpi", "stopwatch", "-shared", "-fPIC")
    megabits = halve_the_speed(cable, stopwatch) if cable else 0
    plain, recorded, throttled = [], [], []
    # In turn, because the speed of a shared machine drifts.
    for number in range(runs):
        plain.append(run_seconds(MPIRUN, stopwatch))
        recorded.append(recording_seconds(trace_path(number)))
        if cable:
            throttled.append(run_seconds(cable.mpirun, stopwatch))
    added = median(100 * (after / before - 1) for before, after in zip(plain, recorded))
    print_header(f"Recording LAMMPS' in.melt on 2 ranks: median (range) of {runs} runs", "Plain", "Recorded",
                 "Added, by pairs", "Target")
    print_row(with_range(plain), with_range(recorded), f"{added:+.1f}%",
              "met" if added < MOST_OVERHEAD_PERCENT else "MISSED")

    print_header("Predicting it from each recording alone, and a fit to ringside-bench", "Over", "Measured",
                 "Predicted", "Error of the median", "Target")
    print_forecast("shared memory", MPIRUN, 1, plain)
    if cable:
        print_forecast(f"TCP at {megabits} Mb/s", cable.mpirun, 2, throttled, "--set",
                       f"network.bandwidth={megabits}Mb/s")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--runs", type=int, default=21, help="of each kind")
    runs = parser.parse_args().runs
    if os.geteuid() == 0:
        with link() as cable:
            report(runs, cable)
    else:
        report(runs, None)
        print("\nThe throttled link is left out: network namespaces need root.")


if __name__ == "__main__":
    main()
