"""`ringside replay` on Chakra traces and GOAL schedules, beside ASTRA-sim's and LogGOPSim's results, and its speed.

--rows prints each comparison, in place of the summaries.
"""
import csv
import json
import re
import statistics
import sys
from collections import defaultdict
from pathlib import Path

from lib.ask import ask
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
    """ASTRA-sim's bandwidths are in GiB/s, and a reduction moves three times its bytes through memory."""
    lists = {key: re.split(r"\s*,\s*", values.strip())
             for key, values in re.findall(r"(\w+): *\[(.*)\]", network.read_text())}
    topologies = {"Ring": "ring", "Switch": "switch", "FullyConnected": "full"}
    levels: list[dict[str, object]] = [
        {"name": f"dimension{at}", "topology": topologies[topology], "size": int(lists["npus_count"][at]),
         "bandwidth": f"{float(lists['bandwidth'][at]) * 2**30 / 1e9}GB/s", "latency": f"{lists['latency'][at]}ns"}
        for at, topology in enumerate(lists["topology"])]
    if len(levels) == 2:
        # Each NPU has a link of its own in the outer dimension: here a ring of two, which a switch can stand for.
        levels[1].update(topology="switch", nics=levels[0]["size"], latency=f"{float(lists['latency'][1]) / 2}ns")
    return written({"host": {"name": "npu", "add_bandwidth": f"{memory_gbs / 3}GB/s"}, "levels": levels,
                    "software": {"send_overhead": f"{endpoint_ns}ns"}})


def print_differences(title: str, columns: list[str], differences: dict[tuple[str, ...], list[float]]) -> None:
    print_header(title, *columns, "Runs", "Within 5%", "Least", "Median", "Most")
    everything = [one for group in differences.values() for one in group]
    for key, group in [*sorted(differences.items()), (("All", *[""] * (len(columns) - 1)), everything)]:
        print_row(*key, len(group), sum(abs(one) <= 0.05 for one in group),
                  *map(percent, (min(group), statistics.median(group), max(group))))


def against_astra_sim() -> None:
    differences: dict[tuple[str, ...], list[float]] = defaultdict(list)
    with (CHAKRA / "expected.csv").open() as file:
        rows = [row for row in csv.DictReader(file) if "/ring-" in row["system"]]
    for row in rows:
        system = json.loads((CHAKRA / row["system"]).read_text())
        machine = astra_machine(CHAKRA / row["network"], system["local-mem-bw"], system["endpoint-delay"])
        nested = "2d" in row["system"]
        ring = "hierarchical-ring" if nested else "ring"
        rings = [f"--algorithm={name}={ring}" for name in COLLECTIVES]
        seconds = ask("replay", CHAKRA / row["trace"], "--machine", machine, *rings, "--gpu-flops",
                      system["peak-perf"] * 1e12, "--gpu-bandwidth", f"{system['local-mem-bw']}GB/s")["seconds"]
        name = Path(row["trace"]).name
        kind = {"all_to_all": "alltoall", "trace": "training step"}.get(name, "other collective")
        key = (kind, str(system["preferred-dataset-splits"]), row["backend"] + (", two dimensions" if nested else ""))
        if "--rows" in sys.argv:
            key = (row["trace"], f"{Path(row['system']).stem} {row['backend']}", Path(row["network"]).stem)
        differences[key].append(seconds * 1e9 / float(row["finish_ns"]) - 1)
    print_differences("Time beyond ASTRA-sim's, with rings", ["Trace", "Its chunks", "Its network"], differences)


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
