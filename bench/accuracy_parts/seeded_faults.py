"""Diagnosis of faults that were put into Ringside's own simulator, with noise and without any debug lines."""
import random
import tempfile
from collections import Counter
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Iterator, Optional

from lib.ask import ask
from lib.measure import print_row
from lib.ranking import ranking_in

NOISE = 0.03
RUNS_PER_FAULT = 12
HEALTHY_RUNS = 60
LEAST_SLOWDOWN = 1.3  # at some size; a fault that costs less is drawn again
LONGEST_TIE = 3
# NICs per node, and the Gb/s of each; GB/s inside a node.
MACHINES = {"dgx-a100": (8, 200, 300), "dgx-h100": (8, 400, 450), "dgx-b200": (8, 400, 900),
            "a100-quad": (2, 200, 100), "gh200-quad": (4, 200, 150), "cpu-cluster": (2, 100, 0)}
ACROSS_NODES = ["nics-missing", "slow-network", "slow-node", "oversubscribed", "added-latency"]
ONLY_ON_GPUS = ["fewer-channels", "other-protocol", "slow-inner-links", "slow-gpu"]
FAULTS = [*ACROSS_NODES, *ONLY_ON_GPUS, "other-algorithm", "slow-calls"]


@dataclass
class Job:
    machine: str
    collective: str
    nodes: int

    def predict(self, fault: list[str]) -> Any:
        scale = ["--sizes=8:16M:2", "--ranks-per-node=8"] if self.machine == "cpu-cluster" else ["--sizes=1K:4G:2"]
        return ask("predict", self.collective, "--machine", self.machine, "--nodes", self.nodes, *scale,
                   *fault)["runs"][0]


def draw_job(fault: Optional[str], dice: random.Random) -> Job:
    machine = dice.choice([name for name in MACHINES if name != "cpu-cluster" or fault not in ONLY_ON_GPUS])
    collectives = ["allreduce", "allreduce", "allgather", "reduce_scatter", "alltoall"]
    if fault == "oversubscribed":  # it takes a job that spans leaf switches
        return Job(dice.choice(["dgx-a100", "dgx-h100"]), "alltoall", dice.choice([40, 48, 64]))
    if fault in ("other-algorithm", "other-protocol"):
        collectives = collectives[:1 if fault == "other-algorithm" else 4]
    nodes = [2, 4, 8] if fault in ACROSS_NODES else [1] if fault == "slow-gpu" else [1, 2, 4, 8]
    return Job(machine, dice.choice(collectives), dice.choice(nodes))


def draw_options(fault: str, job: Job, dice: random.Random) -> list[str]:
    nics, nic_gigabits, inner_gigabytes = MACHINES[job.machine]
    gpus = job.machine != "cpu-cluster"
    factor = dice.uniform(1.5, 5)
    node = dice.randrange(job.nodes)
    return {
        "nics-missing": [f"--set=nics={dice.randint(1, nics - 1)}"],
        "slow-network": [f"--set=nic_bandwidth={nic_gigabits / dice.choice([2, 4])}Gb/s"],
        "slow-node": [f"--slow-node={node}={factor}x"],
        "oversubscribed": [f"--set=oversubscription={dice.choice([2, 3, 4, 8])}"],
        "added-latency": [f"--set=nic_latency={4 * factor}us"],
        "fewer-channels": [f"--channels={dice.choice([1, 2, 3, 4, 8])}"],
        "other-protocol": [f"--protocol={dice.choice(['LL', 'LL128', 'Simple'])}"],
        "slow-inner-links": [f"--set=nvlink_bandwidth={inner_gigabytes / factor}GB/s"],
        "slow-gpu": [f"--slow-rank={dice.randrange(4)}={factor}x"],
        "other-algorithm": [f"--algorithm={dice.choice(['ring', 'tree' if gpus else 'recursive-doubling'])}"],
        "slow-calls": [f"--set={key}={15 * factor}us"
                       for key in (["launch_overhead", "p2p_launch_overhead"] if gpus else ["call_overhead"])],
    }[fault]


def draw_runs(fault: Optional[str], dice: random.Random) -> Iterator[tuple[Job, Any, Any]]:
    """A job, its healthy run, and its run with the fault."""
    while True:
        job = draw_job(fault, dice)
        healthy = job.predict([])
        faulty = job.predict(draw_options(fault, job, dice)) if fault else healthy
        ratios = [slow["seconds"] / fast["seconds"] for slow, fast in zip(faulty["rows"], healthy["rows"])]
        if not fault or max(ratios) >= LEAST_SLOWDOWN:
            yield job, healthy, faulty


def write_with_noise(run: Any, path: Path, dice: random.Random) -> Path:
    rows = [f"{run['collective']},{run['ranks']},{run['nodes']},{row['total_bytes']},"
            f"{row['seconds'] * dice.gauss(1, NOISE)}" for row in run["rows"]]
    path.write_text("\n".join(["collective,ranks,nodes,total_bytes,seconds", *rows]))
    return path


def tally(fault: Optional[str], count: int, folder: Path) -> Counter[str]:
    dice = random.Random(fault or "healthy")
    counts: Counter[str] = Counter(runs=count)
    for _, (job, healthy, faulty) in zip(range(count), draw_runs(fault, dice)):
        base = write_with_noise(healthy, folder / "base.csv", dice)
        new = write_with_noise(faulty, folder / "new.csv", dice)
        for command, logs in (("compare", [base, new]), ("check", [new])):
            result = ask(command, *logs, "--machine", job.machine)
            leaders = ranking_in(result).leaders
            counts[f"{command} slow"] += any(one["code"] in ("slower", "below-expected") for one in result["findings"])
            counts[f"{command} blames"] += bool(leaders)
            counts[f"{command} right"] += fault in leaders and len(leaders) <= LONGEST_TIE
            counts[f"{command} alone"] += leaders == [fault]
    return counts


def main() -> None:
    print_row("Fault", "Runs", "`compare`: right", "of those, alone", "`check`: below expectation", "`check`: right")
    print_row(*["---"] * 6)
    columns = ["runs", "compare right", "compare alone", "check slow", "check right"]
    total: Counter[str] = Counter()
    with tempfile.TemporaryDirectory() as folder:
        for fault in FAULTS:
            counts = tally(fault, RUNS_PER_FAULT, Path(folder))
            print_row(f"`{fault}`", *(counts[column] for column in columns))
            total += counts
        healthy = tally(None, HEALTHY_RUNS, Path(folder))
    print_row("All", total["runs"], f"**{total['compare right']} ({total['compare right'] / total['runs']:.0%})**",
              total["compare alone"], total["check slow"],
              f"**{total['check right']} ({total['check right'] / total['check slow']:.0%} of those)**")
    print(f"\nOf {HEALTHY_RUNS} healthy runs, `compare` gave {healthy['compare blames']} a cause, "
          f"and `check` {healthy['check blames']}.")
