"""How far healthy sites lie from predictions that never saw them, and the file that keeps this with the costs."""
import math
import statistics
import textwrap
from collections import defaultdict

from lib.measure import PROJECT
from lib.sites import Point, fit_sites

FITTED = PROJECT / "machines/parts/fitted.yaml"
KINDS = ("nvlink", "rdma", "rccl", "other-stacks", "pcie", "exchanges", "large")  # as in src/analysis/ranges.cpp


def size_class(point: Point) -> int:
    return (point.size > 4 << 20) + (point.size > 128 << 20)


def healthy_points() -> list[Point]:
    return [point for point in fit_sites().points if not point.site.endswith("?")]


def mean_squares(points: list[Point]) -> list[float]:
    """For each site: the mean over its curves of the squared logarithm of their typical error."""
    curves: dict[str, dict[str, list[float]]] = defaultdict(lambda: defaultdict(list))
    for point in points:
        curves[point.site][point.curve].append(abs(math.log(point.unseen / point.measured)))
    return [statistics.fmean(statistics.median_high(errors) ** 2 for errors in site.values())
            for site in curves.values()]


def spread_factor(kind: str, sizes: int) -> float:
    """Holds nine new sites in ten, by Student's t. All kinds together count as one more site, for kinds with few."""
    points = [point for point in healthy_points() if size_class(point) == sizes]
    squares = mean_squares([point for point in points if point.kind == kind])
    squares.append(statistics.fmean(mean_squares(points)))
    quantile = 1.645 + 1.52 / len(squares) + 2 / len(squares) ** 2
    return round(math.exp(quantile * math.sqrt(statistics.fmean(squares))), 2)


def fitted_text() -> str:
    lines = ["# Written by ./dev bench constants, from the logs of bench/sites.csv. Don't edit it.", "values:"]
    for part, values in fit_sites().values[""].items():
        entries = ", ".join(f"{key}:\0{value}" for key, value in values.items())
        lines += textwrap.wrap(f"{part}: {{{entries}}}", 120, initial_indent="  ", subsequent_indent="    ")
    lines += ["# The factor on either side of a prediction: up to 4 MiB, up to 128 MiB, and above.", "spread:"]
    lines += [f"  {kind}: {[spread_factor(kind, sizes) for sizes in range(3)]}" for kind in KINDS]
    return "\n".join(lines).replace("\0", " ") + "\n"
