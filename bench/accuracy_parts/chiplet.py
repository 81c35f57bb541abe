"""The chiplet machines against KernBench's results."""
import csv

from lib.ask import ask
from lib.measure import REFERENCE_DATA, print_row

TOPOLOGIES = {"ring": "ring_1d", "torus": "torus_2d", "mesh": "mesh_2d_no_wrap"}


def main() -> None:
    with open(REFERENCE_DATA / "chiplet/allreduce-latency.csv", newline="") as file:
        reference = {(row["sip_topology"], int(row["bytes_per_pe"])): float(row["latency_ns"]) * 1e-9
                     for row in csv.DictReader(file)}
    sizes = ",".join(map(str, sorted({size for _, size in reference})))
    runs = ask("predict", "allreduce", "--machine", "chiplet-ring", "--algorithm", "centre-root", "--sizes", sizes,
               "--sweep", "topology=" + ",".join(TOPOLOGIES))["runs"]
    print_row("Packages", "Sizes", "Predicted at 96 KiB", "KernBench", "Worst error over all sizes")
    print_row(*["---"] * 5)
    for run in runs:
        topology = run["labels"]["topology"]
        pairs = [(row["seconds"], reference[TOPOLOGIES[topology], row["total_bytes"]]) for row in run["rows"]]
        worst = max((predicted / wanted - 1 for predicted, wanted in pairs), key=abs)
        print_row(topology, len(pairs), *(f"{seconds * 1e6:.2f} us" for seconds in pairs[-1]), f"{worst:+.2%}")
