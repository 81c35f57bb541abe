"""The GPU machines, as they are built in, against published nccl-tests and rccl-tests logs."""
import functools
import re
import statistics
from collections import defaultdict
from dataclasses import dataclass, field
from typing import Any, Optional

from lib.ask import ask
from lib.measure import REFERENCE_DATA, print_row


@dataclass(frozen=True)
class System:
    machine: str
    logs: str
    # A pattern for "FILE COLLECTIVE": the runs that their source explains, held to 10% at their largest size.
    held_to_target: Optional[str] = None
    options: tuple[str, ...] = ()


SYSTEMS = [
    System("dgx-a100", "a100-nvswitch-1node", "_g8"),
    System("dgx-h100", "dgx-h100-2node", "."),
    System("dgx-h100", "h100-10node", r"^(n01|n10_g[124])\S* (?!sendrecv)|^(n10_g8|n02_g[248])\S* alltoall",
           ("--set", "gpus_per_thread=1")),
    System("gh200-quad", "alps-gh200/default-ofi1.13", "_n0"),
    System("mi300x", "mi325x-roce", ".", ("--algorithm", "ring")),
    System("gb200-nvl72", "gb200-nvl72", "r0072"),
    System("dgx-b200", "b200-2node", r"^n1\S* (allreduce|allgather|reduce_scatter|alltoall)"),
    System("a100-quad", "polaris-a100/ofi-tuned"),
    System("a100-quad", "polaris-a100/ofi"),
    System("gh200-quad", "alps-gh200/default-ofi1.9"),
]


@dataclass
class Errors:
    """Of all logs of one collective at one scale."""
    peaks: list[tuple[float, float]] = field(default_factory=list)  # predicted and measured busbw at the largest size
    times: list[float] = field(default_factory=list)

    def worst_peak(self) -> tuple[float, float, float]:
        predicted, measured = max(self.peaks, key=lambda pair: abs(pair[0] / pair[1] - 1))
        return predicted, measured, predicted / measured - 1


def scale_of(file: str, run: Any) -> tuple[int, int]:
    """Nodes and GPUs per node. Tables that were pasted without their lists of ranks have the scale in their names."""
    if named := re.search(r"_r(\d+)", file):
        return int(named[1]) // 4, 4
    if named := re.search(r"_n(\d)\.log", file):
        return int(named[1]), 8
    return run["nodes"], run["ranks"] // run["nodes"]


@functools.cache
def predicted_rows(system: System, collective: str, nodes: int, gpus: int, sizes: str) -> Any:
    return ask("predict", collective, "--machine", system.machine, "--nodes", nodes, "--ranks-per-node", gpus,
               "--sizes", sizes, *system.options)["runs"][0]["rows"]


def errors_on(system: System) -> dict[tuple[bool, int, int, str], Errors]:
    found: dict[tuple[bool, int, int, str], Errors] = defaultdict(Errors)
    for path in sorted((REFERENCE_DATA / "systems" / system.logs).glob("*.log")):
        for run in ask("read", path)["runs"]:
            rows = [row for row in run["rows"] if row["total_bytes"] > 0]
            collective = run["collective"] or "allreduce"
            if not rows or collective == "hypercube":
                continue
            nodes, gpus = scale_of(path.name, run)
            sizes = ",".join(str(row["total_bytes"]) for row in rows)
            pairs = list(zip(predicted_rows(system, collective, nodes, gpus, sizes), rows))
            held = bool(system.held_to_target and re.search(system.held_to_target, f"{path.name} {collective}"))
            errors = found[held, nodes, gpus, collective]
            errors.times += [ours["seconds"] / theirs["seconds"] - 1 for ours, theirs in pairs]
            ours, theirs = max(pairs, key=lambda pair: int(pair[1]["total_bytes"]))
            errors.peaks.append((ours["busbw_gbs"], theirs["busbw_gbs"]))
    return found


def curve_cells(errors: list[float]) -> list[str]:
    sizes = sorted(abs(error) for error in errors)
    return [f"{statistics.median(sizes):.1%}", f"{sizes[int(0.9 * len(sizes))]:.1%}"]


def print_summary(results: dict[System, dict[tuple[bool, int, int, str], Errors]], held: bool) -> None:
    print_row("Machine", "Logs", "Runs", "Worst busbw error at the largest size", "Whole curves: median error",
              "90th percentile")
    print_row(*["---"] * 6)
    for system, found in results.items():
        if chosen := [errors for key, errors in found.items() if key[0] == held]:
            worst = max((errors.worst_peak()[2] for errors in chosen), key=abs)
            print_row(f"`{system.machine}`", system.logs, sum(len(errors.peaks) for errors in chosen), f"{worst:+.1%}",
                      *curve_cells([error for errors in chosen for error in errors.times]))


def main() -> None:
    results = {system: errors_on(system) for system in SYSTEMS}
    print("Runs that are held to 10% at their largest size:\n")
    print_summary(results, True)
    print("\nThe other runs:\n")
    print_summary(results, False)
