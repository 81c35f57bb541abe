#!/usr/bin/env python3
"""Synthesised schedules against the torus algorithm and the bound, and the cost of alltoall on a list of links.
The targets: within 15% on a torus, no slower on a twisted one, and at most twice the built-in time and memory."""
import itertools
import json
import math
import random
from pathlib import Path
from typing import Iterable, Iterator, Sequence

from lib.ask import ask
from lib.measure import RINGSIDE, WORK, measure, median_run, print_header, print_row

SIZES = "64K,16M,1G"


def cables_of(shape: Sequence[int], twisted: bool = False, wraps: bool = True) -> Iterator[tuple[int, int]]:
    """In a twisted torus, wrapping around a short dimension also leads half-way along the last one."""
    def number(place: Sequence[int]) -> int:
        return sum(at % size * math.prod(shape[:axis]) for axis, (at, size) in enumerate(zip(place, shape)))

    for place in itertools.product(*map(range, shape)):
        for axis, size in enumerate(shape):
            far = [at + (other == axis) for other, at in enumerate(place)]
            if far[axis] == size and not wraps:
                continue
            if far[axis] == size and twisted and axis < len(shape) - 1:
                far[-1] += shape[-1] // 2
            yield number(place), number(far)


def shuffled(cables: Iterable[tuple[int, int]]) -> list[tuple[int, int]]:
    """In another order of lines, and with the members numbered at random."""
    pairs = list(cables)
    members = max(max(pair) for pair in pairs) + 1
    chance = random.Random(1)
    numbers = chance.sample(range(members), members)
    return [(numbers[a], numbers[b]) for a, b in chance.sample(pairs, len(pairs))]


def machine(name: str, level: str) -> Path:
    WORK.mkdir(parents=True, exist_ok=True)
    path = WORK / f"{name}.yaml"
    path.write_text(f"levels: [{{name: fabric, bandwidth: 50GB/s, latency: 500ns, {level}}}]\n")
    return path


def name_of(shape: Sequence[int]) -> str:
    return "x".join(map(str, shape))


def built_in(shape: Sequence[int]) -> Path:
    return machine("torus", f"topology: torus, size: {name_of(shape)}")


def listed(cables: Iterable[tuple[int, int]]) -> Path:
    pairs = list(cables)
    links = ", ".join(f"{a}-{b}" for a, b in pairs)
    return machine("list", f"topology: links, size: {max(max(pair) for pair in pairs) + 1}, links: [{links}]")


def report_tori() -> None:
    print_header(f"Allreduce of {SIZES}, as a multiple of the `torus` algorithm's time on the built-in torus", "Torus",
                 "As a list", "Twisted", "CPU time of the list")
    for shape in (4, 8), (4, 4, 8), (32, 32), (8, 8, 16):
        rows = ask("predict", "allreduce", "--machine", built_in(shape), "--algorithm", "torus", "--sizes", SIZES)
        usual = [row["seconds"] for row in rows["runs"][0]["rows"]]
        runs = [measure([RINGSIDE, "predict", "allreduce", "--machine", str(listed(cables_of(shape, twisted))),
                         "--sizes", SIZES, "--format", "json"]) for twisted in (False, True)]
        cells = [", ".join(f"{row['seconds'] / seconds:.2f}"
                           for row, seconds in zip(json.loads(run.output)["runs"][0]["rows"], usual)) for run in runs]
        print_row(name_of(shape), *cells, f"{runs[0].cpu_seconds:.1f} s")


def report_irregular() -> None:
    print_header("At 1 GiB, as a multiple of the bound", "Graph", "Allgather", "Allreduce",
                 "Allreduce by the best other algorithm")
    torus = list(cables_of((8, 8)))
    rings = [random.Random(seed).sample(range(64), 64) for seed in (1, 2)]
    cliques = [(first + a, first + b) for first in (0, 8) for a, b in itertools.combinations(range(8), 2)]
    graphs: tuple[tuple[str, list[tuple[int, int]], str], ...] = (
            ("8x8 torus", torus, ""), ("8x8 torus, one link dead", torus, "--dead-link 0-1"),
            ("8x8 torus, one link at a tenth", torus, "--slow-link 0-1=10x"),
            ("8x8 mesh", list(cables_of((8, 8), wraps=False)), ""),
            ("Two random rings through 64 members",
             [(ring[at - 1], ring[at]) for ring in rings for at in range(64)], ""),
            ("Two cliques of 8, joined by two links", cliques + [(0, 8), (3, 12)], ""))
    for name, cables, fault in graphs:
        ratios = [{run["labels"]["algorithm"]: run["graph_bound"]["ratios"][0]
                   for run in ask("predict", collective, "--machine", listed(cables), "--sizes", "1G", "--algorithm",
                                  "all", *fault.split())["runs"]} for collective in ("allgather", "allreduce")]
        ours = [f"{by_name.pop('synthesised'):.2f}" for by_name in ratios]
        print_row(name, *ours, f"{min(ratios[1].values()):.2f}")


def report_alltoall() -> None:
    print_header("Predicting an alltoall of 1 MiB on 1,024 members", "Torus", "Built in", "As a list",
                 "Shuffled", "Twisted", "Ratio of the first two predictions")
    for shape in (32, 32), (8, 8, 16):
        lists = cables_of(shape), shuffled(cables_of(shape)), cables_of(shape, twisted=True)
        runs = [median_run([RINGSIDE, "predict", "alltoall", "--machine", str(path), "--sizes", "1M", "--format",
                            "json"], runs=5) for path in itertools.chain([built_in(shape)], map(listed, lists))]
        first, second = (json.loads(run.output)["runs"][0]["rows"][0]["seconds"] for run in runs[:2])
        print_row(name_of(shape), *(f"{run.cpu_seconds:.2f} s, {run.peak_bytes / 1e6:.0f} MB" for run in runs),
                  f"{second / first:.3f}")


if __name__ == "__main__":
    report_tori()
    report_irregular()
    report_alltoall()
