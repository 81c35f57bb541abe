"""`ringside fit` on points that it didn't see, always starting from datasheet constants."""
import statistics
from pathlib import Path
from typing import Any, Callable

from lib.ask import ask
from lib.measure import REFERENCE_DATA, print_row

Point = dict[str, Any]
SYSTEMS = REFERENCE_DATA / "systems"


def fit(machine: str, *arguments: object) -> Any:
    return ask("fit", *arguments, "--machine", machine, "--from-datasheet")


def split_at(machine: str, folder: str, collectives: list[str], seen: list[int], unseen: list[int]) -> Any:
    def logs(counts: list[int]) -> list[Path]:
        return [path for name in collectives for nodes in counts
                for path in sorted((SYSTEMS / folder).glob(f"{name}_n{nodes:03}*.log"))]
    return fit(machine, *logs(seen), "--test", *logs(unseen))


def summary(points: list[Point], predictor: str) -> str:
    errors = [abs(point[f"{predictor}_seconds"] / point["measured_seconds"] - 1) for point in points]
    p90 = statistics.quantiles(errors, n=10, method="inclusive")[-1]
    return " / ".join(f"{100 * error:.1f}" for error in (statistics.median(errors), p90, max(errors)))


def report(result: Any, seen: str, unseen: str, target: str, keep: Callable[[Point], Any] = lambda _: True) -> None:
    points = [point for point in result["points"] if point["left_out"] and keep(point)]
    print_row(seen, unseen, len(points), target, f"**{summary(points, 'fitted')}**", summary(points, "unfitted"),
              summary(points, "line"))


def main() -> None:
    print_row("Fitted on", "Predicted", "Points", "Goal", "Fitted machine", "Unfitted machine", "Line")
    print_row(*["---"] * 7)
    curves = {path.name[:4]: path for path in (REFERENCE_DATA / "v100-study/curves").glob("ch*.csv")}
    v100 = fit("v100-quad", curves["ch12"], curves["ch16"], curves["ch14"], "--test-where", "algorithm=Tree",
               "--test", curves["ch13"], curves["ch10"])
    report(v100, "V100 ch12, ch16, rings of ch14", "ch13, ch10, trees of ch14", "6 / 20")
    report(v100, "", "the trees alone", "10", lambda point: point["algorithm"] == "tree")

    alps = split_at("gh200-quad", "alps-gh200/default-ofi1.13", ["all_reduce"], [1, 2, 4, 8], [16, 32, 64, 128])
    largest = max(point["total_bytes"] for point in alps["points"])
    report(alps, "Alps, 1 to 8 nodes", "16 to 128 nodes", "20")
    report(alps, "", "the largest size alone", "5", lambda point: point["total_bytes"] == largest)

    polaris = split_at("a100-quad", "polaris-a100/ofi-tuned", ["all_reduce", "all_gather"], [2, 8], [256, 540])
    report(polaris, "Polaris, 2 and 8 nodes", "256 and 540 nodes, allreduce and allgather", "25")

    archer = split_at("cpu-cluster", "archer2-cpu", ["allreduce"], [1, 2, 4], [8, 16, 32])
    report(archer, "ARCHER2 allreduce, 1 to 4 nodes", "8 to 32 nodes", "12 / 25")

    chiplet = fit("chiplet-ring", REFERENCE_DATA / "chiplet/allreduce-latency.csv", "--collective", "allreduce",
                  "--column", "bytes=bytes_per_pe", "--set-from", "topology=sip_topology",
                  "--test-where", "sip_topology=mesh_2d_no_wrap")
    report(chiplet, "Chiplet ring and torus", "the mesh", "worst 4")
    undetermined = ", ".join(f"`{one['key']}`" for one in chiplet["constants"] if not one["determined"])
    print(f"\nOn the chiplet rows, `fit` reports these as undetermined: {undetermined}.")
