"""Times `ringside predict`, and `check` and `fit` on large MPI jobs, beside an earlier release if one is given."""
import argparse
import hashlib
import json
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any, Iterator, Optional

from lib.ask import ask
from lib.measure import (REFERENCE_DATA, RINGSIDE, WORK, measure, median_run, percent, print_header, print_row,
                         seconds_of_measuring)

COLLECTIVES = ("allreduce allgather reduce_scatter alltoall broadcast reduce gather scatter sendrecv barrier scan "
               "hypercube pingpong").split()
ARCHER2 = REFERENCE_DATA / "systems/archer2-cpu"
REFUSED = 2
COLUMNS = ("CPU time", "Peak", "Release", "Times faster", "Largest difference")


@dataclass
class Timed:
    cpu_seconds: float
    peak_bytes: int
    status: int
    answers: Optional[list[float]]  # the predicted times; none if the command was refused or stopped


def answers_in(result: Any) -> list[float]:
    if "points" in result:
        return [point["fitted_seconds"] for point in result["points"]]
    return [row["seconds"] for run in result["runs"] for row in run.get("predicted_rows", run["rows"]) or []]


def timed(program: str, words: list[str], limit: int) -> Timed:
    ended = measure([program, *words, "--format", "json"], most_cpu_seconds=limit)
    result = json.JSONDecoder().raw_decode(ended.output)[0] if ended.output.startswith("{") else None
    return Timed(ended.cpu_seconds - seconds_of_measuring(), ended.peak_bytes, ended.status,
                 answers_in(result) if result else None)


def kept_path(program: Path, words: list[str]) -> Path:
    return WORK / "predict" / (hashlib.sha256(program.read_bytes() + " ".join(words).encode()).hexdigest() + ".json")


class Bench:
    def __init__(self, release: Optional[Path], limit: int, runs: int) -> None:
        self.release, self.limit, self.runs = release, limit, runs

    def ours(self, words: list[str]) -> Timed:
        runs = sorted((timed(RINGSIDE, words, self.limit) for _ in range(self.runs)), key=lambda one: one.cpu_seconds)
        return runs[len(runs) // 2]

    def theirs(self, words: list[str]) -> Optional[Timed]:
        """Run once and kept, since the release takes minutes."""
        if self.release is None:
            return None
        program = self.release / "ringside"
        path = kept_path(program, words)
        if not path.exists():
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_text(json.dumps(asdict(timed(str(program), words, self.limit))))
        return Timed(**json.loads(path.read_text()))

    def cells(self, command: str) -> Iterator[str]:
        ours, theirs = self.ours(command.split()), self.theirs(command.split())
        if ours.answers is None:
            raise SystemExit(f"ringside {command} gave no answer")
        yield from (f"{ours.cpu_seconds:.2f} s", f"{ours.peak_bytes / 1e6:,.0f} MB")
        if theirs is None or theirs.status == REFUSED:
            yield from ("refused" if theirs else "", "", "")
            return
        over = "over " if theirs.answers is None else ""
        yield from (f"{over}{theirs.cpu_seconds:.2f} s", f"{over}{theirs.cpu_seconds / ours.cpu_seconds:.1f}")
        differences = [new / old - 1 for new, old in zip(ours.answers, theirs.answers or []) if old > 0]
        yield percent(max(differences, key=abs)) if differences else ""


def sweeps(bench: Bench) -> None:
    print_header("ringside predict COLLECTIVE --machine bluegene-p", "Collective", *COLUMNS)
    for collective in COLLECTIVES:
        print_row(collective, *bench.cells(f"predict {collective} --machine bluegene-p"))


def others(bench: Bench) -> None:
    print_header("The slowest default sweeps on all other machines", "Machine", "Collective", "CPU time")
    machines = [machine["name"] for machine in ask("machines")["machines"] if machine["name"] != "bluegene-p"]
    times = [(timed(RINGSIDE, ["predict", collective, "--machine", machine], bench.limit).cpu_seconds, machine,
              collective) for machine in machines for collective in COLLECTIVES]
    for seconds, machine, collective in sorted(times, reverse=True)[:3]:
        print_row(machine, collective, f"{seconds:.2f} s")


def ranks(bench: Bench) -> None:
    print_header("ringside predict COLLECTIVE --machine cpu-cluster --nodes N", "Collective", "Ranks", *COLUMNS)
    for collective in ("allgather", "alltoall"):
        for nodes in (8, 32, 79, 782):
            print_row(collective, f"{128 * nodes:,}",
                      *bench.cells(f"predict {collective} --machine cpu-cluster --nodes {nodes}"))


def archer2(bench: Bench) -> None:
    if not ARCHER2.exists():
        print("\nThe logs of ARCHER2 are absent; RINGSIDE_DATA names the reference data's folder.")
        return
    print_header("ringside COMMAND systems/archer2-cpu --machine cpu-cluster", "Command", *COLUMNS)
    for command in ("check", "fit"):
        print_row(command, *bench.cells(f"{command} {ARCHER2} --machine cpu-cluster"))


def gpus(bench: Bench) -> None:
    print_header("ringside predict COLLECTIVE --machine dgx-h100 --nodes N --sizes 8:16G:2", "Collective", "GPUs",
                 *COLUMNS)
    for collective in ("allreduce", "alltoall", "allgather"):
        for nodes in (256, 2048, 16384):
            print_row(collective, f"{8 * nodes:,}",
                      *bench.cells(f"predict {collective} --machine dgx-h100 --nodes {nodes} --sizes 8:16G:2"))


def hashed(bench: Bench) -> None:
    """The exact run can be had up to about 1,500 GPUs. It is held against the same seed."""
    print_header("ringside predict alltoall --machine dgx-h100 --nodes N --set routing=hashed --set topology=T",
                 "Topology", "GPUs", "Seeds", "CPU time", "Peak memory", "Against the exact run at 1 GiB")
    for topology in ("rail", "fat-tree"):
        for gpus in (512, 1024, 4096, 32768):
            job = ["predict", "alltoall", "--machine", "dgx-h100", "--nodes", str(gpus // 8),
                   "--set", "routing=hashed", "--set", f"topology={topology}"]
            run = median_run([RINGSIDE, *job, "--format", "json"], runs=bench.runs)
            seeds = len(json.loads(run.output)["runs"][0].get("seeds", [0]))
            error = ""
            if gpus <= 1024:
                folded, exact = (ask(*job, "--sizes", "1G", "--seeds", "1", "--method", method)["runs"][0]["rows"][0]
                                 for method in ("folded", "exact"))
                error = percent(folded["seconds"] / exact["seconds"] - 1)
            print_row(topology, f"{gpus:,}", seeds, f"{run.cpu_seconds:.2f} s", f"{run.peak_bytes / 1e6:,.0f} MB",
                      error)


def main() -> None:
    sections = {section.__name__: section for section in (sweeps, others, ranks, archer2, gpus, hashed)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--release", type=Path, metavar="FOLDER", help="the programs of the release to compare with")
    parser.add_argument("--only", choices=sections, nargs="+", default=list(sections))
    parser.add_argument("--limit", type=int, default=120, metavar="SECONDS", help="of CPU time, for one run")
    parser.add_argument("--runs", type=int, default=3, help="of which the median counts; the release runs once")
    options = parser.parse_args()
    for name in options.only:
        sections[name](Bench(options.release, options.limit, options.runs))


if __name__ == "__main__":
    main()
