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
    "MPI's `pairwise`": [f"alltoall {CPUS} --algorithm pairwise"],
    "MPI's `direct`": [f"alltoall {CPUS} --algorithm direct"],
}


def seconds_by(method: str, request: str) -> dict[tuple[str, int], float]:
    runs = ask("predict", *request.split(), "--method", method)["runs"]
    rows = [row for run in runs for row in run["rows"]]
    if any(row["method"] != method for row in rows):
        raise SystemExit(f"not all of `{request}` was {method}")
    return {(row["algorithm"], row["total_bytes"]): row["seconds"] for row in rows}


def worst_difference(requests: list[str], condition: str) -> float:
    differences = []
    for request in requests:
        exact, folded = (seconds_by(method, f"{request} {condition}") for method in ("exact", "folded"))
        differences += [folded[key] / exact[key] - 1 for key in exact]
    return max(differences, key=abs)


def main() -> None:
    print_row("Schedules", *CONDITIONS)
    print_row(*["---"] * (1 + len(CONDITIONS)))
    for title, requests in CASES.items():
        print_row(title, *(f"{worst_difference(requests, condition):+.2%}" for condition in CONDITIONS.values()))
