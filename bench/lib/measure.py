"""Runs a program and measures its whole process tree."""
import functools
import os
import resource
import subprocess
import tempfile
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Optional, Sequence

PROJECT = Path(__file__).resolve().parents[2]
RINGSIDE = os.environ.get("RINGSIDE", str(PROJECT / "build/bin/ringside"))
REFERENCE_DATA = Path(os.environ.get("RINGSIDE_DATA", PROJECT.parent / "shared/data"))
WORK = PROJECT / "build/bench"


@dataclass
class Measured:
    cpu_seconds: float  # user and system
    peak_bytes: int
    status: int
    output: str  # standard output, then standard error


def measure(command: Sequence[str], folder: Path = PROJECT, most_cpu_seconds: Optional[int] = None) -> Measured:
    def limit() -> None:
        if most_cpu_seconds is not None:
            resource.setrlimit(resource.RLIMIT_CPU, (most_cpu_seconds, most_cpu_seconds))

    # A child's peak includes that of the process that forked it, so the small GNU time stands between.
    with tempfile.NamedTemporaryFile("r") as peak:
        before = resource.getrusage(resource.RUSAGE_CHILDREN)
        ended = subprocess.run(["time", "-q", "-f", "%M", "-o", peak.name, *command], cwd=folder, preexec_fn=limit,
                               capture_output=True, text=True, check=False)
        after = resource.getrusage(resource.RUSAGE_CHILDREN)
        cpu_seconds = after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime
        return Measured(cpu_seconds, int(peak.read()) * 1024, ended.returncode, ended.stdout + ended.stderr)


@functools.cache
def seconds_of_measuring() -> float:
    """What forking Python and starting GNU time add, which matters for the shortest runs."""
    return min(measure(["true"]).cpu_seconds for _ in range(9))


def median_runs(commands: Sequence[Sequence[str]], folder: Path = PROJECT, runs: int = 21,
                budget_seconds: float = 10) -> list[Measured]:
    """Each command's median by CPU time of up to `runs` successful runs; fewer once one has used the budget.

    The commands take turns, so that a drift in the machine's speed affects all alike."""
    results: list[list[Measured]] = [[] for _ in commands]
    while all(len(own) < runs and sum(run.cpu_seconds for run in own) < budget_seconds for own in results):
        for command, own in zip(commands, results):
            own.append(measure(command, folder))
            if own[-1].status != 0:
                raise SystemExit(f"{' '.join(command)} failed:\n{own[-1].output}")
    medians = [sorted(own, key=lambda run: run.cpu_seconds)[len(own) // 2] for own in results]
    return [replace(median, cpu_seconds=median.cpu_seconds - seconds_of_measuring()) for median in medians]


def median_run(command: Sequence[str], folder: Path = PROJECT, runs: int = 21, budget_seconds: float = 10) -> Measured:
    return median_runs([command], folder, runs, budget_seconds)[0]


def percent(difference: float) -> str:
    """With a sign, except where rounding alone would decide it."""
    return f"{difference:+.1%}" if abs(difference) >= 5e-4 else "0.0%"


def print_row(*cells: object) -> None:
    """One row of a Markdown table, printed as soon as it is known."""
    print("| " + " | ".join(map(str, cells)) + " |", flush=True)


def print_header(title: str, *columns: str) -> None:
    print(f"\n## {title}\n")
    print_row(*columns)
    print_row(*["---"] * len(columns))
