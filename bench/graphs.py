"""`ringside replay` on Chakra traces and GOAL schedules, beside ASTRA-sim's and LogGOPSim's results, and its speed.

--rows prints each comparison, in place of the summaries.
"""
import csv
import json
import statistics
import sys
from collections import defaultdict
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from lib.ask import ask
from lib.astra_rules import Job, Rule, read_dimensions
from lib.chakra import write_job
from lib.measure import REFERENCE_DATA, RINGSIDE, WORK, median_run, percent, print_header, print_row

CHAKRA = REFERENCE_DATA / "training/chakra"
GOAL = REFERENCE_DATA / "training/goal"
FOLDER = WORK / "graphs"
COLLECTIVES = ("allreduce", "allgather", "reduce_scatter", "alltoall")


def written(machine: dict[str, object]) -> Path:
    path = FOLDER / "machine.yaml"
    path.write_text(json.dumps(machine))
    return path


def astra_machine(network: Path, memory_gbs: float, endpoint_ns: float) -> Path:
    """A reduction moves three times its bytes through memory."""
    dimensions = read_dimensions(network)
    topologies = {"Ring": "ring", "Switch": "switch", "FullyConnected": "full"}
    levels: list[dict[str, object]] = [
        {"name": f"dimension{at}", "topology": topologies[one.topology], "size": one.size,
         "bandwidth": f"{one.bytes_per_ns}GB/s", "latency": f"{one.latency}ns"} for at, one in enumerate(dimensions)]
    if len(levels) == 2:
        # Each NPU has a link of its own in the outer dimension: here a ring of two, which a switch can stand for.
        levels[1].update(topology="switch", nics=levels[0]["size"], latency=f"{dimensions[1].latency / 2}ns")
    return written({"host": {"name": "npu", "add_bandwidth": f"{memory_gbs / 3}GB/s"}, "levels": levels,
                    "software": {"send_overhead": f"{endpoint_ns}ns"}})


def print_differences(title: str, columns: list[str], differences: dict[tuple[str, ...], list[float]],
                      with_sum: bool = True) -> None:
    print_header(title, *columns, "Runs", "Within 5%", "Least", "Median", "Most")
    everything = [one for group in differences.values() for one in group]
    sums = [(("All", *[""] * (len(columns) - 1)), everything)] if with_sum else []
    for key, group in [*sorted(differences.items()), *sums]:
        print_row(*key, len(group), sum(abs(one) <= 0.05 for one in group),
                  *map(percent, (min(group), statistics.median(group), max(group))))


@dataclass
class RingRun:
    row: dict[str, str]
    system: dict[str, Any]
    difference: float  # Ringside's time over ASTRA-sim's, less 1

    def with_rules(self, rules: set[Rule]) -> float:
        """The time of the restated rules, over ASTRA-sim's."""
        job = Job(CHAKRA / self.row["trace"], CHAKRA / self.row["network"], self.system, rules)
        return job.nanoseconds() / float(self.row["finish_ns"])


def ring_run(row: dict[str, str]) -> RingRun:
    system = json.loads((CHAKRA / row["system"]).read_text())
    machine = astra_machine(CHAKRA / row["network"], system["local-mem-bw"], system["endpoint-delay"])
    ring = "hierarchical-ring" if "2d" in row["system"] else "ring"
    rings = [f"--algorithm={name}={ring}" for name in COLLECTIVES]
    seconds = ask("replay", CHAKRA / row["trace"], "--machine", machine, *rings, "--gpu-flops",
                  system["peak-perf"] * 1e12, "--gpu-bandwidth", f"{system['local-mem-bw']}GB/s")["seconds"]
    return RingRun(row, system, seconds * 1e9 / float(row["finish_ns"]) - 1)


def print_reasons(runs: list[RingRun]) -> None:
    """Switches ASTRA-sim's rules off one after the other. A rule is a reason if that changes the time by over 2%."""
    changes: dict[Rule, list[float]] = {rule: [] for rule in Rule}
    with_all, with_none = [], []
    if "--rows" in sys.argv:
        print_header("Each run above 5%", "Run", "Difference", "All rules", "Reasons", "Left over")
    for run in runs:
        rules = set(Rule) - {Rule.NO_CONTENTION if run.row["backend"] == "aware" else Rule.STORE_AND_FORWARD}
        time = run.with_rules(rules)
        with_all.append(time - 1)
        reasons = []
        for rule in [rule for rule in Rule if rule in rules]:
            rules.remove(rule)
            before, time = time, run.with_rules(rules)
            if abs(time / before - 1) > 0.02:
                changes[rule].append(time / before - 1)
                reasons.append(f"{rule.name.lower()} {percent(time / before - 1)}")
        with_none.append((1 + run.difference) / time - 1)
        if "--rows" in sys.argv:
            name = " ".join(run.row[column] for column in ("trace", "network", "system", "backend"))
            print_row(name, percent(run.difference), percent(with_all[-1]), ", ".join(reasons), percent(with_none[-1]))
    print_differences("The restated rules, on the runs above 5%", ["Comparison"], {
        ("All rules, beside ASTRA-sim",): with_all, ("Ringside, beside no rule",): with_none}, with_sum=False)
    print_header("Change of time without a rule", "ASTRA-sim's rule", "Runs", "Least", "Most")
    for rule, own in changes.items():
        print_row(rule.value, len(own), percent(min(own, default=0)), percent(max(own, default=0)))


def against_astra_sim() -> None:
    with (CHAKRA / "expected.csv").open() as file:
        runs = [ring_run(row) for row in csv.DictReader(file) if "/ring-" in row["system"]]
    differences: dict[tuple[str, ...], list[float]] = defaultdict(list)
    for run in runs:
        row = run.row
        kind = {"all_to_all": "alltoall", "trace": "training step"}.get(Path(row["trace"]).name, "other collective")
        key = (kind, str(run.system["preferred-dataset-splits"]), row["backend"])
        if "--rows" in sys.argv:
            key = (row["trace"], f"{Path(row['system']).stem} {row['backend']}", Path(row["network"]).stem)
        differences[key].append(run.difference)
    print_differences("Time beyond ASTRA-sim's, with rings", ["Trace", "Its chunks", "Its network"], differences)
    print_reasons([run for run in runs if abs(run.difference) > 0.05])


def against_loggopsim() -> None:
    differences: dict[tuple[str, ...], list[float]] = defaultdict(list)
    with (GOAL / "expected.csv").open() as file:
        rows = [row for row in csv.DictReader(file) if row["simulator"] == "loggopsim"]
    for row in rows:
        machine = written({"levels": [{"name": "fabric", "size": 16, "bandwidth": f"{1 / float(row['G'])}GB/s",
                                       "latency": f"{float(row['L']) / 2}ns"}],
                           "software": {"send_overhead": f"{row['o']}ns", "receive_overhead": f"{row['o']}ns",
                                        "eager_limit": int(row["S"]) + 1}})
        seconds = ask("replay", GOAL / row["file"], "--machine", machine)["seconds"]
        key = row["file"] if "--rows" in sys.argv else "No" if row["O"] == "0" else "Yes"
        differences[key, ].append(seconds * 1e9 / float(row["finish_ns"]) - 1)
    print_differences("Time beyond LogGOPSim's", ["It charges the processor for each byte"], differences)


def speed() -> None:
    write_job(FOLDER / "job", tensor=8, data=64, layers=50)
    print_header("A Chakra job of 512 ranks with 350 operations each", "Machine", "CPU", "Memory")
    run = median_run([RINGSIDE, "replay", str(FOLDER / "job"), "--machine", "dgx-h100"], runs=5)
    print_row("dgx-h100", f"{run.cpu_seconds:.2f} s", f"{run.peak_bytes / 1e6:.0f} MB")


if __name__ == "__main__":
    FOLDER.mkdir(parents=True, exist_ok=True)
    if CHAKRA.is_dir():
        against_astra_sim()
        against_loggopsim()
    else:
        print("Skipping the comparisons: the reference data is absent; RINGSIDE_DATA names its folder.")
    speed()
