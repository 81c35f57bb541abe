"""NCCL's folded run against the exact one, which follows every message and leaves all sharing to the engine."""
import functools

from accuracy_parts.folded_mpi import CONDITIONS, differences
from lib.measure import percent, print_row

GPUS = "--machine dgx-h100 --nodes 4 --set nodes_per_leaf=2"
SIZES = ("8", "64K", "1M", "16M", "256M", "1G")
CASES = ["allreduce ring", "allreduce tree", "allreduce nvls-tree", "allgather ring", "broadcast ring", "alltoall pxn",
         "alltoall direct", "sendrecv pxn"]


@functools.cache
def worst_by_size(case: str) -> dict[str, float]:
    collective, algorithm = case.split()
    request = f"{collective} {GPUS} --algorithm {algorithm} --sizes {','.join(SIZES)}"
    by_condition = [differences(f"{request} {condition}") for condition in CONDITIONS.values()]
    return {size: max(found, key=abs) for size, *found in zip(SIZES, *by_condition, strict=True)}


def main() -> None:
    print_row("Collective", "Algorithm", *SIZES)
    print_row(*["---"] * (2 + len(SIZES)))
    for case in CASES:
        print_row(*case.split(), *(percent(difference) for difference in worst_by_size(case).values()))
