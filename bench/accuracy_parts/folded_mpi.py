"""MPI's folded run against the exact one, on jobs that are small enough for both."""
from lib.ask import ask
from lib.measure import percent, print_row

CONDITIONS = {"Healthy": "", "A slow link": "--slow-link node1.nic0=3x",
              "Hashed routing": "--set routing=hashed --seeds 1"}
CPUS = "--machine cpu-cluster --nodes 64 --ranks-per-node 4 --set routers_per_group=2 --sizes 256,256K,64M"
CASES = {"`ring`": [f"{collective} {CPUS} --algorithm ring" for collective in ("allreduce", "allgather")],
         "`direct`": [f"alltoall {CPUS} --algorithm direct"]}
# With hashed routing no round stands for another, and this job is not folded.
LARGE = ("alltoall --machine cpu-cluster --nodes 512 --ranks-per-node 4 --set routers_per_group=8 --sizes 2M,512M "
         "--algorithm pairwise")


def differences(request: str) -> list[float]:
    """By size, without the rows that were left to the exact run."""
    folded, exact = (ask("predict", *request.split(), "--method", method)["runs"][0]["rows"]
                     for method in ("folded", "exact"))
    return [ours["seconds"] / oracle["seconds"] - 1 for ours, oracle in zip(folded, exact)
            if ours["method"] == "folded"]


def worst_difference(requests: list[str], condition: str) -> str:
    return percent(max((one for request in requests for one in differences(f"{request} {condition}")), key=abs))


def main() -> None:
    print_row("Algorithm", *CONDITIONS)
    print_row(*["---"] * (1 + len(CONDITIONS)))
    for title, requests in CASES.items():
        print_row(title, *(worst_difference(requests, condition) for condition in CONDITIONS.values()))
    print_row("`pairwise`, on 2,048 ranks",
              *(worst_difference([LARGE], CONDITIONS[name]) for name in ("Healthy", "A slow link")), "")
