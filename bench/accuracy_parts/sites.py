"""Whole curves of every public site, each predicted by costs that were fitted without it."""
import statistics
from collections import defaultdict
from typing import Optional

from lib.measure import REFERENCE_DATA, print_row
from lib.sites import Point, all_logs, fit_sites
from lib.spread import KINDS, points_of_kind, size_class, spread_factor


def errors_by_site(healthy: bool, above: int = 0, fitted: bool = False) -> dict[str, float]:
    errors = defaultdict(list)
    for point in fit_sites().points:
        if point.site.endswith("?") != healthy and point.size > above:
            errors[point.site].append(abs((point.fitted if fitted else point.unseen) / point.measured - 1))
    return {site: statistics.median(found) for site, found in errors.items()}


def percent(share: Optional[float]) -> str:
    return "-" if share is None else f"{share:.1%}"


def share_in_range(points: list[Point], factors: dict[tuple[str, int], float]) -> float:
    inside = defaultdict(list)
    for point in points:
        ratio = point.unseen / point.measured
        inside[point.site].append(max(ratio, 1 / ratio) <= factors[point.kind, size_class(point)])
    return statistics.fmean(statistics.fmean(found) for found in inside.values())


def print_summary() -> None:
    print_row("Sites", "Count", "Whole curves: median site", "Worst site", "Above 32 MiB: median site", "Worst site")
    print_row(*["---"] * 6)
    for title, groups in (("Healthy", [True]), ("Of unknown health", [False]), ("Both", [True, False])):
        whole, large = ([error for healthy in groups for error in errors_by_site(healthy, above).values()]
                        for above in (0, 32 << 20))
        print_row(title, len(whole), *(percent(error) for errors in (whole, large)
                                       for error in (statistics.median(errors), max(errors))))
    seen = statistics.median(errors_by_site(True, fitted=True).values())
    print(f"\nWith every site in the fit, as the catalogue has it, the median healthy site is {seen:.1%} off.\n")


def print_ranges() -> None:
    factors = {(kind, sizes): spread_factor(kind, sizes) for kind in KINDS for sizes in range(3)}
    print_row("Kind of job", "Sites", "Range up to 4 MiB", "Up to 128 MiB", "Above", "Points in range")
    print_row(*["---"] * 6)
    for kind in KINDS:
        points = points_of_kind(kind)
        print_row(f"`{kind}`", len({point.site for point in points}),
                  *(f"{factors[kind, sizes]}×" for sizes in range(3)),
                  f"{share_in_range(points, factors):.0%}")


def print_details() -> None:
    print("\n<details><summary>Each site. A question mark stands for runs of unknown health.</summary>\n")
    print_row("Site", "Points", "Whole curves", "Above 32 MiB")
    print_row(*["---"] * 4)
    for healthy in (True, False):
        for site, error in errors_by_site(healthy).items():
            print_row(site, sum(point.site == site for point in fit_sites().points), percent(error),
                      percent(errors_by_site(healthy, 32 << 20).get(site)))
    print("\n</details>\n\n<details><summary>The runs that are left out, and why.</summary>\n")
    print_row("Logs", "Reason")
    print_row("---", "---")
    for logs in all_logs():
        if logs.unfitted and not logs.left_out:
            print_row(f"`{logs.paths[0].relative_to(REFERENCE_DATA)}`",
                      f"Counted above, but not fitted. {logs.unfitted}")
        if logs.left_out:
            more = f" and {len(logs.paths) - 1} more" if len(logs.paths) > 1 else ""
            print_row(f"`{logs.paths[0].relative_to(REFERENCE_DATA)}`{more}", logs.left_out)
    print("\n</details>")


def main() -> None:
    print_summary()
    print_ranges()
    print_details()
