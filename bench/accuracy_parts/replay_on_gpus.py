"""A trace of repeated allreduces against `predict`, which times one of them."""
import tempfile
from pathlib import Path

from lib.ask import ask
from lib.measure import print_row

CALLS = 20
GPUS_PER_NODE = {"dgx-h100": 8, "dgx-a100": 8, "gh200-quad": 4, "mi300x": 8, "gb200-nvl72": 4}
NODES = (1, 2, 8, 64)
SIZES = [4096 * 8**step for step in range(7)]  # up to 1 GiB


def errors_on(machine: str, nodes: int) -> list[float]:
    """By size."""
    place = ("--machine", machine, "--nodes", nodes)
    rows = ask("predict", "allreduce", *place, "--sizes", ",".join(map(str, SIZES)))["runs"][0]["rows"]
    errors = []
    with tempfile.TemporaryDirectory() as folder:
        trace = Path(folder, "trace.txt")
        for row in rows:
            trace.write_text("".join(f"{rank} allreduce {row['total_bytes']} 0\n" * CALLS
                                     for rank in range(nodes * GPUS_PER_NODE[machine])))
            errors.append(ask("replay", trace, *place)["seconds"] / (CALLS * row["seconds"]) - 1)
    return errors


def main() -> None:
    print_row("Nodes", *NODES)
    print_row(*["---"] * (1 + len(NODES)))
    for machine in GPUS_PER_NODE:
        worst = [max(abs(error) for error in errors_on(machine, nodes)) for nodes in NODES]
        print_row(f"`{machine}`", *(f"{error:.2%}" for error in worst))
