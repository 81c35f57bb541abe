"""The public logs of bench/sites.csv, and the catalogue's costs as fitted to all sites and to all but each."""
import csv
import functools
import subprocess
from collections import defaultdict
from dataclasses import dataclass, field
from pathlib import Path
from typing import Optional

from lib.measure import PROJECT, REFERENCE_DATA, RINGSIDE


@dataclass
class Logs:
    """Some logs of one site, and the machine that their source describes."""
    site: str
    paths: list[Path]
    collectives: list[str]
    nodes: Optional[int]
    ranks: Optional[int]
    machine: str
    settings: list[str]
    left_out: str  # the reason
    state: str = "healthy"
    unfitted: str = ""  # why no cost may learn from these logs, which are predicted and counted all the same


@dataclass
class Point:
    site: str
    curve: str
    kind: str
    size: int
    measured: float
    fitted: float
    unseen: float  # predicted with the site left out of the fit
    choice: str


@dataclass
class Fit:
    points: list[Point] = field(default_factory=list)
    # By the site that was left out, or "" for none; then by the generation or stack; then by key.
    values: dict[str, dict[str, dict[str, str]]] = field(default_factory=lambda: defaultdict(lambda: defaultdict(dict)))


@functools.cache
def all_logs() -> list[Logs]:
    with (REFERENCE_DATA / "corpus/index.csv").open() as file:
        index = {REFERENCE_DATA / "corpus" / row["file"]: row for row in csv.DictReader(file)}
    found = []
    with (PROJECT / "bench/sites.csv").open() as file:
        for row in csv.DictReader(file):
            paths = sorted(REFERENCE_DATA.glob(row["logs"]))
            machine, settings = row["machine"], row["settings"].split()
            for path in set(paths) & set(index):
                log = index[path]
                state = log["state"].partition("(")[0]
                found.append(Logs(row["site"], [path], [log["collective"]], int(log["nodes"]),
                                  int(log["nodes"]) * int(log["gpus_per_node"]), machine, settings,
                                  log["state"] if state == "degraded" else "", state, row["left_out"]))
            if row["collectives"]:
                nodes, _, gpus = row["scale"].partition("x")
                found.append(Logs(row["site"], paths, row["collectives"].split(), int(nodes) if nodes else None,
                                  int(nodes) * int(gpus) if gpus else None, machine, settings, row["left_out"]))
    return sorted(found, key=lambda logs: (logs.site, logs.paths))


@functools.cache
def fit_sites() -> Fit:
    """Logs of unknown health are predicted under the site's name and a question mark, and are never fitted."""
    lines = ["\t".join([logs.site + ("" if logs.state == "healthy" else "?"),
                        str(int(logs.state == "healthy" and not logs.unfitted)),
                        " ".join(map(str, logs.paths)), " ".join(logs.collectives), str(logs.nodes), str(logs.ranks),
                        logs.machine, " ".join(logs.settings)]) for logs in all_logs() if not logs.left_out]
    output = subprocess.run([Path(RINGSIDE).with_name("ringside-constants")], input="\n".join(lines), text=True,
                            stdout=subprocess.PIPE, check=True).stdout
    fit = Fit()
    for kind, site, *cells in (line.split("\t") for line in output.splitlines()):
        if kind == "value":
            fit.values[site][cells[0]][cells[1]] = cells[2]
        else:
            fit.points.append(Point(site, cells[0], cells[1], int(cells[2]), float(cells[3]), float(cells[4]),
                                    float(cells[5]), cells[6]))
    return fit
