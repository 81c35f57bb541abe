"""The folded driver against the exact one, on jobs that are small enough for both."""
from lib.ask import ask
from lib.measure import print_row

CONDITIONS = {"Healthy": "", "A slow link": "--slow-link node1.nic0=3x", "Hashed routing": "--set routing=hashed"}
GPUS = "--machine dgx-h100 --nodes 12 --set nodes_per_leaf=4 --sizes 8,64K,4M,256M"
CPUS = "--machine cpu-cluster --nodes 64 --ranks-per-node 4 --set routers_per_group=2 --sizes 256,256K,64M"
CASES = {
    "NCCL's ring, tree and NVLS tree": [f"allreduce {GPUS} --algorithm all"],
    "NCCL's other collectives": [f"{collective} {GPUS}" for collective in ("allgather", "broadcast", "sendrecv")],
    "NCCL's alltoall": [f"alltoall {GPUS} --algorithm all"],
    "MPI's `ring`": [f"{collective} {CPUS} --algorithm ring" for collective in ("allreduce", "allgather")],
    "MPI's `direct`": [f"alltoall {CPUS} --algorithm direct"],
    "MPI's `pairwise`, on 2,048 ranks": ["alltoall --machine cpu-cluster --nodes 512 --ranks-per-node 4 "
                                         "--set routers_per_group=8 --sizes 2M,512M --algorithm pairwise"],
}


def seconds_by(method: str, request: str) -> dict[tuple[str, int], float]:
    """Without the rows that the folded driver left to the exact one."""
    runs = ask("predict", *request.split(), "--method", method)["runs"]
    return {(row["algorithm"], row["total_bytes"]): row["seconds"]
            for run in runs for row in run["rows"] if row["method"] == method}


def worst_difference(requests: list[str], condition: str) -> str:
    differences = []
    for request in requests:
        if folded := seconds_by("folded", f"{request} {condition}"):
            exact = seconds_by("exact", f"{request} {condition}")
            differences += [folded[key] / exact[key] - 1 for key in folded]
    return f"{max(differences, key=abs):+.2%}" if differences else "not folded"


def main() -> None:
    print_row("Schedules", *CONDITIONS)
    print_row(*["---"] * (1 + len(CONDITIONS)))
    for title, requests in CASES.items():
        print_row(title, *(worst_difference(requests, condition) for condition in CONDITIONS.values()))
