"""Times `ringside replay` beside SimGrid's `smpirun -replay` and an earlier release, and then at larger scales."""
import argparse
import json
import re
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Optional

from lib.measure import REFERENCE_DATA, RINGSIDE, WORK, Measured, measure, median_runs, print_header, print_row
from lib.workloads import Workload

SIMGRID_CPU_LIMIT_SECONDS = 1800
EXACT = ("--exact",)
DEFAULT = ()
MAX_EXACT_DIFFERENCE = 1e-6


@dataclass(frozen=True)
class Case:
    name: str
    folder: Path
    ranks: int
    files: tuple[str, str, str] = ("trace.list", "platform.xml", "hosts.txt")
    slow: bool = False  # SimGrid needs over ten seconds
    long: bool = False  # over ten minutes

    def ringside(self, precision: tuple[str, ...], options: argparse.Namespace) -> list[Measured]:
        """This build's run, and then the release's if there is one."""
        trace, platform, hosts = self.files
        programs = [RINGSIDE, *([str(options.release.resolve() / "ringside")] if options.release else [])]
        runs = median_runs([[program, "replay", trace, "--machine", platform, "--hostfile", hosts, *precision]
                            for program in programs], self.folder, options.runs)
        if precision == EXACT and difference(runs[0], ringside_answer(runs[-1])) > MAX_EXACT_DIFFERENCE:
            raise SystemExit(f"{self.name}: the release gives another answer:\n{runs[0].output}\n{runs[-1].output}")
        return runs

    def simgrid(self, optim: str, options: argparse.Namespace) -> Optional[Measured]:
        saved = WORK / f"simgrid {optim} {self.name}.json"
        left_out = self.long and not options.long or self.slow and options.quick
        if left_out or options.reuse and saved.exists():
            return Measured(**json.loads(saved.read_text())) if saved.exists() else None
        trace, platform, hosts = self.files
        result = measure(["smpirun", "-no-privatize", "-np", str(self.ranks), "-platform", platform, "-hostfile", hosts,
                          "-replay", trace, f"--cfg=network/optim:{optim}", "--log=smpi_replay.fmt:%.12r%e%m%n"],
                         self.folder, SIMGRID_CPU_LIMIT_SECONDS)
        if simgrid_answer(result) is None and result.cpu_seconds < 0.99 * SIMGRID_CPU_LIMIT_SECONDS:
            raise SystemExit(f"smpirun failed on {self.name}:\n{result.output}")
        saved.write_text(json.dumps(asdict(result)))
        return result


def synthetic(workload: Workload, slow: bool = False, long: bool = False) -> Case:
    return Case(str(workload), workload.folder(), workload.ranks, slow=slow, long=long)


def simgrid_answer(run: Measured) -> Optional[float]:
    found = re.search(r"([\d.]+) Simulation time", run.output)
    return float(found[1]) if found else None


def ringside_answer(run: Measured) -> float:
    return float(run.output.split()[2])


def difference(run: Measured, answer: float) -> float:
    return abs(ringside_answer(run) / answer - 1)


def release_columns(options: argparse.Namespace) -> list[str]:
    return ["Release", "Peak", "Times faster", "Difference"] if options.release else []


def release_cells(ours: Measured, releases: list[Measured]) -> list[str]:
    return [cell for release in releases
            for cell in (f"{release.cpu_seconds:.3g} s", mebibytes(release),
                         f"{release.cpu_seconds / ours.cpu_seconds:.1f}",
                         f"{difference(ours, ringside_answer(release)):.0e}")]


def mebibytes(run: Measured) -> str:
    return f"{run.peak_bytes / 2**20:.0f} MiB"


def compare(case: Case, precisions: list[tuple[str, ...]], options: argparse.Namespace) -> None:
    """Errors are against SimGrid's exact setting or, where that gave no answer, against `--exact`."""
    full = case.simgrid("Full", options)
    lazy = None if case.long else case.simgrid("Lazy", options)
    theirs = min(filter(None, (full, lazy)), key=lambda run: run.cpu_seconds, default=None)
    reference = simgrid_answer(full) if full else None
    for precision in precisions:
        ours, *releases = case.ringside(precision, options)
        error = f"{difference(ours, reference):.0e}" if reference else "-"
        if precision == EXACT and reference and difference(ours, reference) > MAX_EXACT_DIFFERENCE:
            raise SystemExit(f"{case.name}: SimGrid gives {reference} s, which differs by {error}")
        reference = reference or ringside_answer(ours)
        cells = ["not run", "-", "-", "-"]
        if theirs:
            bound = "" if simgrid_answer(theirs) else "over "
            cells = [f"{bound}{theirs.cpu_seconds:.4g} s ({'Full' if theirs is full else 'default'})",
                     mebibytes(theirs), f"{bound}{theirs.cpu_seconds / ours.cpu_seconds:,.0f}",
                     f"{ours.peak_bytes / theirs.peak_bytes:.0%}"]
        label = " ".join(precision) or "default"
        print_row(case.name, label, f"{ours.cpu_seconds:.3g} s", mebibytes(ours), *cells, error,
                  *release_cells(ours, releases))


def against_simgrid(options: argparse.Namespace) -> None:
    print_header("Replay against SimGrid", "Workload", "Precision", "Ringside", "Peak", "SimGrid", "Peak",
                 "Times faster", "Memory share", "Error", *release_columns(options))
    cases = [synthetic(Workload("halo", 1024), slow=True), synthetic(Workload("alltoall", 256), long=True),
             synthetic(Workload("alltoall", 256, "flat"), slow=True), synthetic(Workload("allreduce", 4096)),
             synthetic(Workload("alltoallv", 64))]
    if (REFERENCE_DATA / "simgrid").is_dir():
        cases.append(Case("trace32, 32 ranks, torus", REFERENCE_DATA / "simgrid", 32,
                          ("trace32-current.list", "platforms/torus32_fastcpu.xml", "hostfiles/nodes32.txt")))
    else:
        print_row("trace32: skipped, as the reference data is absent")
    for case in cases:
        compare(case, [EXACT, DEFAULT], options)
    compare(synthetic(Workload("alltoallv", 256), long=True), [EXACT, DEFAULT, ("--tolerance", "0.01")], options)
    for topology in ("torus", "flat"):
        for kind, ranks in (("halo", 256), ("alltoall", 64), ("allreduce", 1024), ("alltoallv", 64)):
            compare(synthetic(Workload(kind, ranks, topology)), [EXACT, DEFAULT], options)


def at_scale(options: argparse.Namespace) -> None:
    print_header("Replay at scale, with --exact", "Workload", "Trace", "CPU time", "For each rank and round", "Peak",
                 *release_columns(options))
    for workload in (Workload("halo", 1024), Workload("halo", 65536), Workload("halo", 1024, rounds=100),
                     Workload("halo", 256, "torus", rounds=14_000)):
        case = synthetic(workload)
        ours, *releases = case.ringside(EXACT, options)
        print_row(f"{workload}, {workload.rounds:,} rounds",
                  f"{(case.folder / 'trace.txt').stat().st_size / 1e6:,.2f} MB", f"{ours.cpu_seconds:.3g} s",
                  f"{ours.cpu_seconds / workload.ranks / workload.rounds * 1e6:.3g} us", mebibytes(ours),
                  *release_cells(ours, releases))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--long", action="store_true",
                        help="also run SimGrid on the two 256-rank fat trees, for up to 30 minutes each")
    parser.add_argument("--quick", action="store_true", help="run SimGrid only where it needs under ten seconds")
    parser.add_argument("--release", type=Path, metavar="FOLDER",
                        help="also time the ringside in this folder, and compare its answers")
    parser.add_argument("--runs", type=int, default=21, help="the most runs of which a time is the median")
    parser.add_argument("--reuse", action="store_true", help="take SimGrid's figures from the last run of this script")
    parser.add_argument("--only", choices=["simgrid", "scale"], help="print just one of the two tables")
    options = parser.parse_args()
    if options.only != "scale":
        against_simgrid(options)
    if options.only != "simgrid":
        at_scale(options)


if __name__ == "__main__":
    main()
