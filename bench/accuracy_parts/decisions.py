"""NCCL's algorithm, protocol and channels for each call, from a node's topology file, against NCCL's own logic."""
import csv
import gzip
import subprocess
from collections import Counter, defaultdict
from pathlib import Path

from lib.measure import REFERENCE_DATA, RINGSIDE, print_row

FOLDER = REFERENCE_DATA / "nccl-decisions"
Call = dict[str, str]


def decided() -> list[tuple[Call, list[str], str]]:
    """Each call, with Ringside's algorithm, protocol and channels for it, and the graphs that it found."""
    sweeps: dict[str, list[Call]] = defaultdict(list)
    with gzip.open(FOLDER / "choices.csv.gz", "rt") as file:
        for call in csv.DictReader(file):
            settings = (f"nccl.version={call['version']} nodes={call['nodes']} ranks_per_node={call['gpus']} "
                        + call["settings"].replace("no-p2p", "p2p=false"))
            sweeps[f"{FOLDER}/topologies/{call['topology']}.xml\t{settings}\t{call['collective']}"].append(call)
    questions = "".join(f"{job}\t{' '.join(call['bytes'] for call in calls)}\n" for job, calls in sweeps.items())
    answers = subprocess.run([Path(RINGSIDE).with_name("ringside-decisions")], input=questions, text=True,
                             stdout=subprocess.PIPE, check=True).stdout.splitlines()
    return [(call, choice.split(), answer.split("\t")[1]) for calls, answer in zip(sweeps.values(), answers)
            for call, choice in zip(calls, answer.split("\t")[0].split(","))]


def main() -> None:
    counts: dict[str, Counter[str]] = defaultdict(Counter)
    for call, ours, _ in decided():
        theirs = [call["algorithm"], call["protocol"], call["channels"]]
        for group in ("Other settings" if call["settings"] else call["version"], "**All**"):
            counts[group].update(calls=1, choice=ours[:2] == theirs[:2], channels=ours == theirs)
    print_row("NCCL", "Calls", "Algorithm and protocol", "And channels")
    print_row(*["---"] * 4)
    for group in sorted(counts, key=lambda name: (name.startswith("*"), name)):
        count = counts[group]
        print_row(group, f"{count['calls']:,}",
                  *(f"{count[key] / count['calls']:.1%}" for key in ("choice", "channels")))
