#!/usr/bin/env python3
"""Records LAMMPS' in.melt on 2 ranks, and predicts it from one recording and a fit to ringside-bench.
The targets: recording adds under 5%, and the predictions are within 15%."""
import argparse
import json
import os
import re
from pathlib import Path
from statistics import median
from typing import Sequence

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


def record(number: int) -> tuple[float, Path]:
    trace = WORK / f"melt-{number}.trace"
    summary = output_of(RINGSIDE, "record", "-o", trace, "--format", "json", "--", *MPIRUN, *LAMMPS)
    return json.loads(summary)["seconds"], trace


def halve_the_speed(cable: Link, stopwatch: Path, seconds: float) -> int:
    """Throttles the link until the run takes about twice `seconds`, and gives its rate in Mb/s."""
    megabits = 500
    for _ in range(3):
        cable.throttle(megabits)
        added = min(run_seconds(cable.mpirun, stopwatch) for _ in range(2)) - seconds
        megabits = round(megabits * min(max(added / seconds, 0.5), 2))
    cable.throttle(megabits)
    return megabits


def print_forecast(name: str, trace: Path, mpirun: Sequence[str], nodes: int, times: list[float], *known: str) -> None:
    log, fitted = WORK / f"calibration-{nodes}.log", WORK / f"fitted-{nodes}.yaml"
    log.write_text(output_of(*mpirun, bench_program("openmpi"), "pingpong,sendrecv,allreduce", "-e", "256K", "-n", 10,
                             "-w", 2, "-N", 3))
    ask("fit", log, "--machine", MACHINE, *known, "--save", fitted)
    predicted = ask("replay", trace, "--machine", fitted, "--ranks-per-node", 2 // nodes)["seconds"]
    error = 100 * (predicted / median(times) - 1)
    print_row(name, f"{median(times):.3f} s ({min(times):.3f} to {max(times):.3f})", f"{predicted:.3f} s",
              f"{error:+.1f}%", "met" if abs(error) <= MOST_ERROR_PERCENT else "MISSED")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--runs", type=int, default=15, help="of each kind")
    runs = parser.parse_args().runs
    stopwatch = compiled("openmpi", "stopwatch", "-shared", "-fPIC")
    pairs = [(run_seconds(MPIRUN, stopwatch), record(number)) for number in range(runs)]
    plain = [seconds for seconds, _ in pairs]
    recorded, trace = sorted(recording for _, recording in pairs)[runs // 2]
    added = median(100 * (recording[0] / seconds - 1) for seconds, recording in pairs)
    print_header(f"Recording LAMMPS' in.melt on 2 ranks, medians of {runs} runs in turn", "Plain", "Recorded", "Added",
                 "Target")
    print_row(f"{median(plain):.3f} s", f"{recorded:.3f} s", f"{added:+.1f}%",
              "met" if added < MOST_OVERHEAD_PERCENT else "MISSED")

    print_header("Predicting it from the median recording and a fit to ringside-bench", "Over",
                 "Measured: median (range)", "Predicted", "Error", "Target")
    print_forecast("shared memory", trace, MPIRUN, 1, plain)
    if os.geteuid() != 0:
        print("\nThe throttled link is left out: network namespaces need root.")
        return
    with link() as cable:
        megabits = halve_the_speed(cable, stopwatch, median(plain))
        times = [run_seconds(cable.mpirun, stopwatch) for _ in range(runs)]
        print_forecast(f"TCP at {megabits} Mb/s", trace, cable.mpirun, 2, times, "--set",
                       f"network.bandwidth={megabits}Mb/s")


if __name__ == "__main__":
    main()
