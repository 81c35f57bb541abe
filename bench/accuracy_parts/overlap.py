"""Two collectives at once in fluid form, against the run that follows their messages."""
import functools
import random
import statistics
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
    second_size: float = 1  # over the first
    second_delay_seconds: float = 0

    def trace(self, total_bytes: int, calls: int = 2) -> str:
        lines = ["# ringside-trace 1"]
        for second, (collective, group) in enumerate(list(zip(self.collectives, self.groups))[:calls]):
            name = "ab"[second]
            size = int(total_bytes * self.second_size) if second else total_bytes
            block = size // len(group)
            arguments = {"allreduce": f"{size} 0", "bcast": f"{size} 0",
                         "reducescatter": f"{block} " * len(group) + "0"}.get(collective, f"{block} {block}")
            lines.append(f"{group[0]} comm {name} {' '.join(map(str, group))}")
            if second and self.second_delay_seconds:
                lines += [f"{rank} sleep {self.second_delay_seconds}" for rank in group]
            lines += [f"{rank} i{collective} {arguments} comm={name}" for rank in group]
        ranks = 1 + max(group[-1] for group in self.groups)
        return "\n".join(lines + [f"{rank} waitall" for rank in range(ranks)]) + "\n"

    @functools.cache
    def seconds(self, total_bytes: int, method: str, calls: int = 2) -> float:
        with tempfile.TemporaryDirectory() as folder:
            trace = Path(folder, "trace.txt")
            trace.write_text(self.trace(total_bytes, calls))
            choice = ["--method", method] if method else []
            return float(ask("replay", trace, *self.options.split(), *choice)["seconds"])

    def error(self, total_bytes: int, method: str = "folded") -> float:
        return self.seconds(total_bytes, method) / self.seconds(total_bytes, "exact") - 1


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

GPUS_PER_NODE = {"dgx-h100": 8, "dgx-a100": 8, "gh200-quad": 4, "mi300x": 8, "gb200-nvl72": 4}
JOINING = ["allreduce"] * 3 + ["allgather", "reducescatter", "alltoall"]


def random_pair(seed: int, firsts: list[str]) -> tuple[Case, int]:
    """Two calls on any machine, and the size of the first."""
    draw = random.Random(seed)
    machine, gpus = draw.choice(list(GPUS_PER_NODE.items()))
    nodes = draw.choice([1, 2, 2, 3, 4, 5, 6])
    has_network = nodes > 1 and machine != "gb200-nvl72"
    change = draw.choice(["", "", "", "--slow-link node1.nic0=3x", "--set nics=2"]) if has_network else ""
    world = range(nodes * gpus)
    groups = draw.choice([(world, world), (world, world), (world[::2], world[1::2]), (world, world[:gpus]),
                          (world, world[::gpus if nodes > 1 else 2]),
                          (world[:len(world) // 2], world[len(world) // 2:])])
    size = int(2 ** draw.uniform(14, 25))
    delay = draw.choice([0, draw.random() * (20e-6 + size / 1e11)])
    return Case("", f"--machine {machine} --nodes {nodes} {change}", (draw.choice(firsts), draw.choice(JOINING)),
                groups, 2 ** draw.uniform(-2, 2), delay), size


def print_random_pairs() -> None:
    print()
    print_row("Random pairs", "`--method`", "Count", "Within 5%", "Median", "Worst")
    print_row(*["---"] * 6)
    for title, firsts, count, method in (("Without a broadcast", JOINING, 100, "folded"),
                                         ("With one", ["bcast"], 30, "folded"), ("With one", ["bcast"], 30, "")):
        errors = [case.error(size, method) for case, size in (random_pair(seed, firsts) for seed in range(count))]
        print_row(title, f"`{method}`" if method else "The default", count, sum(abs(one) <= 0.05 for one in errors),
                  f"{statistics.median(abs(one) for one in errors):.1%}", percent(max(errors, key=abs)))


def main() -> None:
    print_row("Two allreduces, unless named", "Slowdown at 1 GiB", *SIZES)
    print_row(*["---"] * (2 + len(SIZES)))
    largest = max(SIZES.values())
    for case in CASES:
        slowdown = case.seconds(largest, "exact") / case.seconds(largest, "exact", calls=1)
        print_row(case.title, f"{slowdown:.2f}x", *(percent(case.error(size)) for size in SIZES.values()))
    print_random_pairs()
