"""Times `ringside predict` on GPU clusters of up to 131,072 GPUs."""
import json

from lib.ask import ask
from lib.measure import RINGSIDE, median_run, percent, print_header, print_row

SIZES = "8:16G:2"
GPUS = (2048, 16384, 131072)
# The machine, its GPUs per node, and the collective.
CASES = [("dgx-h100", 8, "allreduce"), ("dgx-h100", 8, "alltoall"), ("dgx-h100", 8, "allgather"),
         ("gh200-quad", 4, "allreduce"), ("gh200-quad", 4, "alltoall")]


def hashed_alltoall() -> None:
    """The exact run can be had up to about 1,500 GPUs. It is held against the same seed."""
    print_header("ringside predict alltoall --machine dgx-h100 --nodes N --set routing=hashed --set topology=T",
                 "Topology", "GPUs", "Seeds", "CPU time", "Peak memory", "Against the exact run at 1 GiB")
    for topology in ("rail", "fat-tree"):
        for gpus in (512, 1024, 4096, 32768):
            job = ["predict", "alltoall", "--machine", "dgx-h100", "--nodes", str(gpus // 8),
                   "--set", "routing=hashed", "--set", f"topology={topology}"]
            run = median_run([RINGSIDE, *job, "--format", "json"], runs=3)
            seeds = len(json.loads(run.output)["runs"][0].get("seeds", [0]))
            error = ""
            if gpus <= 1024:
                folded, exact = (ask(*job, "--sizes", "1G", "--seeds", "1", "--method", method)["runs"][0]["rows"][0]
                                 for method in ("folded", "exact"))
                error = percent(folded["seconds"] / exact["seconds"] - 1)
            print_row(topology, f"{gpus:,}", seeds, f"{run.cpu_seconds:.2f} s", f"{run.peak_bytes / 1e6:,.0f} MB",
                      error)


def main() -> None:
    print_header(f"ringside predict COLLECTIVE --machine M --nodes N --sizes {SIZES}",
                 "Machine", "Collective", "GPUs", "CPU time", "Growth", "Peak memory")
    for machine, gpus_per_node, collective in CASES:
        before = 0.0
        for gpus in GPUS:
            run = median_run([RINGSIDE, "predict", collective, "--machine", machine,
                              "--nodes", str(gpus // gpus_per_node), "--sizes", SIZES], runs=3)
            growth = f"{run.cpu_seconds / before:.1f}x" if before else ""
            print_row(machine, collective, f"{gpus:,}", f"{run.cpu_seconds:.2f} s", growth,
                      f"{run.peak_bytes / 1e6:,.0f} MB")
            before = run.cpu_seconds
    hashed_alltoall()


if __name__ == "__main__":
    main()
