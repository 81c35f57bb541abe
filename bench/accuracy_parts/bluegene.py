"""Allgather on the sub-communicators of a Blue Gene/P, against the times in a public log."""
from typing import Any, NamedTuple

from lib.ask import ask
from lib.measure import print_row


class Case(NamedTuple):
    group: str
    gathered_bytes: int
    logged_seconds: float
    options: tuple[str, ...] = ("--algorithm", "direct")  # what the library chose, unless that is the default here


CASES = [Case("column", 327680, 16.016e-3), Case("row", 163840, 1.921e-3), Case("world", 327680, 1.707e-3, ())]


def predicted_row(case: Case) -> Any:
    return ask("predict", "allgather", "--machine", "bluegene-p", "--grid", "128x64", "--group", case.group,
               "--sizes", case.gathered_bytes, *case.options)["runs"][0]["rows"][0]


def main() -> None:
    print_row("Group", "Bytes", "Algorithm", "Predicted", "Measured", "Error", "Bottleneck")
    print_row(*["---"] * 7)
    for case in CASES:
        row = predicted_row(case)
        print_row(case.group, f"{case.gathered_bytes:,}", row["algorithm"] + ("" if case.options else " (the default)"),
                  f"{row['seconds'] * 1e3:.3f} ms", f"{case.logged_seconds * 1e3:.3f} ms",
                  f"{row['seconds'] / case.logged_seconds - 1:+.1%}", row["bottleneck"])
