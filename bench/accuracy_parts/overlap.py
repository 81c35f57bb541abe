"""Two collectives at once in fluid form, against the run that follows their messages."""
import functools
import tempfile
from dataclasses import dataclass
from pathlib import Path

from lib.ask import ask
from lib.measure import percent, print_row

SIZES = {"64 KiB": 1 << 16, "1 MiB": 1 << 20, "16 MiB": 1 << 24, "256 MiB": 1 << 28, "1 GiB": 1 << 30}


@dataclass(frozen=True)
class Case:
    title: str
    options: str
    collectives: tuple[str, str]
    groups: tuple[range, range]

    def trace(self, total_bytes: int, calls: int = 2) -> str:
        lines = ["# ringside-trace 1"]
        for name, collective, group in list(zip("ab", self.collectives, self.groups))[:calls]:
            block = total_bytes // len(group)
            arguments = f"{total_bytes} 0" if collective == "allreduce" else f"{block} {block}"
            lines.append(f"{group[0]} comm {name} {' '.join(map(str, group))}")
            lines += [f"{rank} i{collective} {arguments} comm={name}" for rank in group]
        ranks = 1 + max(group[-1] for group in self.groups)
        return "\n".join(lines + [f"{rank} waitall" for rank in range(ranks)]) + "\n"

    @functools.cache
    def seconds(self, total_bytes: int, method: str, calls: int = 2) -> float:
        with tempfile.TemporaryDirectory() as folder:
            trace = Path(folder, "trace.txt")
            trace.write_text(self.trace(total_bytes, calls))
            return float(ask("replay", trace, *self.options.split(), "--method", method)["seconds"])

    def error(self, total_bytes: int) -> float:
        return self.seconds(total_bytes, "folded") / self.seconds(total_bytes, "exact") - 1


H100 = "--machine dgx-h100 --nodes 4"
CPUS = "--machine cpu-cluster --nodes 16 --ranks-per-node 2 --set nics=1"
ALLREDUCES = ("allreduce", "allreduce")
CASES = [
    Case("Separate nodes", H100, ALLREDUCES, (range(16), range(16, 32))),
    Case("Separate rails", H100, ALLREDUCES, (range(0, 32, 8), range(1, 32, 8))),
    Case("One node's GPUs", "--machine dgx-h100 --nodes 1", ALLREDUCES, (range(8), range(8))),
    Case("The same 32 GPUs", H100, ALLREDUCES, (range(32), range(32))),
    Case("The same 32 GPUs, rings", H100 + " --algorithm allreduce=ring", ALLREDUCES, (range(32), range(32))),
    Case("Other GPUs, one NIC", H100 + " --set nics=1", ALLREDUCES, (range(0, 32, 2), range(1, 32, 2))),
    Case("Allreduce beside allgather", H100, ("allreduce", "allgather"), (range(32), range(32))),
    Case("Allreduce beside alltoall", H100, ("allreduce", "alltoall"), (range(32), range(32))),
    Case("Two alltoalls", H100, ("alltoall", "alltoall"), (range(32), range(32))),
    Case("MPI, separate nodes", CPUS, ALLREDUCES, (range(16), range(16, 32))),
    Case("MPI, one NIC", CPUS, ALLREDUCES, (range(0, 32, 2), range(1, 32, 2))),
]


def main() -> None:
    print_row("Two allreduces, unless named", "Slowdown at 1 GiB", *SIZES)
    print_row(*["---"] * (2 + len(SIZES)))
    largest = max(SIZES.values())
    for case in CASES:
        slowdown = case.seconds(largest, "exact") / case.seconds(largest, "exact", calls=1)
        print_row(case.title, f"{slowdown:.2f}x", *(percent(case.error(size)) for size in SIZES.values()))
