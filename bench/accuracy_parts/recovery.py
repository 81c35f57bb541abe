"""Whether `ringside fit` finds the known constants of a simulated machine in noisy times."""
import random
import tempfile
from pathlib import Path

from lib.ask import ask
from lib.measure import print_row

NOISE = 0.03
MACHINES = {
    "cpu-cluster": {"nic_efficiency": 0.8, "nic_latency": 1.8e-6, "memory_bandwidth": 90e9, "copy_bandwidth": 6e9,
                    "memory_latency": 500e-9, "add_bandwidth": 4e9, "eager_efficiency": 0.7,
                    "rendezvous_latency": 5e-6},
    "dgx-a100": {"nccl.nvlink_efficiency": 0.65, "nccl.network_efficiency": 0.75, "nccl.ll_overhead": 12e-6,
                 "nccl.ll_hop_latency": 1.1e-6, "nccl.ll_network_latency": 6e-6, "nccl.p2p_overhead": 25e-6,
                 "nccl.p2p_nvlink_efficiency": 0.6},
}
# The largest size, and each job's nodes and ranks per node.
JOBS = {"cpu-cluster": ("16M", [(1, 2), (1, 32), (2, 1), (8, 4)]), "dgx-a100": ("4G", [(1, 2), (1, 8), (2, 1), (4, 8)])}
UNITS = {"latency": "s", "overhead": "s", "bandwidth": "B/s", "efficiency": ""}


def noisy_table(machine: str) -> list[str]:
    changes = [f"--set={key}={value}{UNITS[key.split('_')[-1]]}" for key, value in MACHINES[machine].items()]
    noise = random.Random(1)
    largest, jobs = JOBS[machine]
    lines = ["collective,ranks,nodes,total_bytes,seconds"]
    for collective in ("allreduce", "sendrecv"):
        for nodes, per_node in jobs:
            run = ask("predict", collective, "--machine", machine, *changes, "--nodes", nodes,
                      "--ranks-per-node", per_node, "--sizes", f"8:{largest}:2")["runs"][0]
            lines += [f"{collective},{run['ranks']},{nodes},{row['total_bytes']},"
                      f"{row['seconds'] * noise.gauss(1, NOISE)}" for row in run["rows"]]
    return lines


def main() -> None:
    print_row("Machine", "Constant", "Error of the start", "Error of the fit", "Stated uncertainty")
    print_row(*["---"] * 5)
    for machine, truth in MACHINES.items():
        with tempfile.TemporaryDirectory() as folder:
            noisy = Path(folder) / "noisy.csv"
            noisy.write_text("\n".join(noisy_table(machine)))
            result = ask("fit", noisy, "--machine", machine, "--from-datasheet")
        found = {one["key"]: one for one in result["constants"]}
        for key, value in truth.items():
            one = found[key]
            print_row(f"`{machine}`", f"`{key}`", f"{one['start'] / value - 1:+.0%}",
                      f"{one['value'] / value - 1:+.1%}",
                      f"{one['uncertainty_percent']:.1f}%" if one["determined"] else "undetermined")
