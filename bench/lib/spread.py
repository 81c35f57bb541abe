"""How far healthy sites lie from predictions that never saw them, and the file that keeps this with the costs."""
import bisect
import itertools
import math
import textwrap
from collections import Counter

from lib.measure import PROJECT
from lib.sites import Point, fit_sites

FITTED = PROJECT / "machines/parts/fitted.yaml"
KINDS = ("nvlink", "rdma", "rccl", "other-stacks", "pcie", "exchanges", "large")  # as in src/analysis/ranges.cpp


def size_class(point: Point) -> int:
    return (point.size > 4 << 20) + (point.size > 128 << 20)


def healthy_points() -> list[Point]:
    return [point for point in fit_sites().points if not point.site.endswith("?")]


def points_of_kind(kind: str) -> list[Point]:
    """No source states a PCIe server's lanes and sockets. The few known to be healthy would hide how far a description
    of one can be off, and so those of unknown health count too."""
    return [point for point in (fit_sites().points if kind == "pcie" else healthy_points()) if point.kind == kind]


def weighted_errors(points: list[Point], weight_of_site: float) -> list[tuple[float, float]]:
    counts = Counter(point.site for point in points)
    return [(abs(math.log(point.unseen / point.measured)), weight_of_site / counts[point.site]) for point in points]


def spread_factor(kind: str, sizes: int) -> float:
    """Holds nine points in ten, with equal weight for each site. All sites together count as one more."""
    points = [point for point in healthy_points() if size_class(point) == sizes]
    errors = sorted(weighted_errors([point for point in points_of_kind(kind) if size_class(point) == sizes], 1)
                    + weighted_errors(points, 1 / len({point.site for point in points})))
    totals = list(itertools.accumulate(weight for _, weight in errors))
    return round(math.exp(errors[bisect.bisect(totals, 0.9 * totals[-1])][0]), 2)


def fitted_text() -> str:
    lines = ["# Written by ./dev bench constants, from the logs of bench/sites.csv. Don't edit it.", "values:"]
    for part, values in fit_sites().values[""].items():
        entries = ", ".join(f"{key}:\0{value}" for key, value in values.items())
        lines += textwrap.wrap(f"{part}: {{{entries}}}", 120, initial_indent="  ", subsequent_indent="    ")
    lines += ["# The factor on either side of a prediction: up to 4 MiB, up to 128 MiB, and above.", "spread:"]
    lines += [f"  {kind}: {[spread_factor(kind, sizes) for sizes in range(3)]}" for kind in KINDS]
    return "\n".join(lines).replace("\0", " ") + "\n"
