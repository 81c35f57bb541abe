"""Times `ringside predict` on GPU clusters of up to 131,072 GPUs."""
from lib.measure import RINGSIDE, median_run, print_header, print_row

SIZES = "8:16G:2"
GPUS = (2048, 16384, 131072)
# The machine, its GPUs per node, and the collective.
CASES = [("dgx-h100", 8, "allreduce"), ("dgx-h100", 8, "alltoall"), ("dgx-h100", 8, "allgather"),
         ("gh200-quad", 4, "allreduce"), ("gh200-quad", 4, "alltoall")]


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


if __name__ == "__main__":
    main()
