"""`ringside fit` on points that it didn't see, always starting from datasheet constants."""
import functools
import statistics
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Callable, Optional

from accuracy_parts.v100 import AS_MEASURED
from lib.ask import ask
from lib.measure import REFERENCE_DATA, print_row

Point = dict[str, Any]
SYSTEMS = REFERENCE_DATA / "systems"


def fit(machine: str, *arguments: object) -> Any:
    return ask("fit", *arguments, "--machine", machine, "--from-datasheet")


def split_at(machine: str, folder: str, collectives: list[str], seen: list[int], unseen: list[int],
             *options: str) -> Any:
    def logs(counts: list[int]) -> list[Path]:
        return [path for name in collectives for nodes in counts
                for path in sorted((SYSTEMS / folder).glob(f"{name}_n{nodes:03}*.log"))]
    return fit(machine, *options, *logs(seen), "--test", *logs(unseen))


@dataclass
class Trial:
    seen: str
    unseen: str
    goal: tuple[Optional[float], ...]  # for the median, the 90th percentile and the worst error, in percent
    result: Any
    keep: Callable[[Point], Any] = lambda _: True

    def points(self) -> list[Point]:
        return [point for point in self.result["points"] if point["left_out"] and self.keep(point)]

    def errors(self, predictor: str) -> tuple[float, float, float]:
        errors = [100 * abs(point[f"{predictor}_seconds"] / point["measured_seconds"] - 1) for point in self.points()]
        return statistics.median(errors), statistics.quantiles(errors, n=10, method="inclusive")[-1], max(errors)


@functools.cache
def trials() -> list[Trial]:
    curves = {path.name[:4]: path for path in (REFERENCE_DATA / "v100-study/curves").glob("ch*.csv")}
    v100 = fit("v100-quad", *AS_MEASURED, curves["ch12"], curves["ch16"], curves["ch14"],
               "--test-where", "algorithm=Tree",
               "--test", curves["ch13"], curves["ch10"])
    alps = split_at("gh200-quad", "alps-gh200/default-ofi1.13", ["all_reduce"], [1, 2, 4, 8], [16, 32, 64, 128],
                    "--set", "nccl.version=2.23.4", "--set", "NCCL_CROSS_NIC=0")
    largest = max(point["total_bytes"] for point in alps["points"])
    polaris = split_at("a100-quad", "polaris-a100/ofi-tuned", ["all_reduce", "all_gather"], [2, 8], [256, 540],
                       "--set", "nccl.version=2.21.5")
    h100 = fit("dgx-h100", *sorted(SYSTEMS.glob("h100-10node/n0[12]_g?_*002*.log")),
               "--test", *sorted(SYSTEMS.glob("h100-10node/n10_*.log")))
    amd = REFERENCE_DATA / "corpus/mi355x-roce"
    mi355x = fit("mi355x", *sorted(amd.glob("*-n1-*.log")), *sorted(amd.glob("allreduce-n2-g[12].log")),
                 amd / "alltoall-n2-g2.log", "--test", *sorted(amd.glob("*-n2-g[48].log")))
    archer = split_at("cpu-cluster", "archer2-cpu", ["allreduce"], [1, 2, 4], [8, 16, 32])
    chiplet = fit("chiplet-ring", REFERENCE_DATA / "chiplet/allreduce-latency.csv", "--collective", "allreduce",
                  "--column", "bytes=bytes_per_pe", "--set-from", "topology=sip_topology",
                  "--test-where", "sip_topology=mesh_2d_no_wrap")
    return [Trial("V100 ch12, ch16, rings of ch14", "ch13, ch10, trees of ch14", (6, 20, None), v100),
            Trial("", "the trees alone", (10, None, None), v100, lambda point: point["algorithm"] == "tree"),
            Trial("Alps, 1 to 8 nodes", "16 to 128 nodes", (10, None, None), alps),
            Trial("", "the largest size alone", (None, None, 5), alps, lambda point: point["total_bytes"] == largest),
            Trial("Polaris, 2 and 8 nodes", "256 and 540 nodes, allreduce and allgather", (10, None, None), polaris),
            Trial("H100, 1 and 2 nodes", "10 nodes", (10, None, None), h100),
            Trial("MI355X, 1 node and up to 2 x 2", "2 x 4 and 2 x 8", (10, None, None), mi355x),
            Trial("ARCHER2 allreduce, 1 to 4 nodes", "8 to 32 nodes", (12, 25, None), archer),
            Trial("Chiplet ring and torus", "the mesh", (None, None, 4), chiplet)]


def undetermined_in(trial: Trial) -> list[str]:
    return [one["key"] for one in trial.result["constants"] if not one["determined"]]


def main() -> None:
    print_row("Fitted on", "Predicted", "Points", "Goal", "Fitted machine", "Unfitted machine", "Line")
    print_row(*["---"] * 7)
    done = trials()
    for trial in done:
        fitted, unfitted, line = (" / ".join(f"{error:.1f}" for error in trial.errors(predictor))
                                  for predictor in ("fitted", "unfitted", "line"))
        print_row(trial.seen, trial.unseen, len(trial.points()), " / ".join(str(most or "-") for most in trial.goal),
                  f"**{fitted}**", unfitted, line)
    undetermined = ", ".join(f"`{key}`" for key in undetermined_in(done[-1]))
    print(f"\nOn the chiplet rows, `fit` reports these as undetermined: {undetermined}.")
