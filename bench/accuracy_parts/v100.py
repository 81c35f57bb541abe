"""`v100-quad`, as it is built in, against curves with forced algorithms, protocols and channels."""
import csv
import statistics
from collections import defaultdict

from lib.ask import ask
from lib.measure import REFERENCE_DATA, print_row

# The file, what it holds, and whether the study forced the choices in its columns or only logged them.
CURVES = [("ch12-ring-channels", "Ring on 1 to 12 channels", True),
          ("ch13-ring-vs-tree", "Ring and tree on 2 to 4 GPUs", True),
          ("ch14-protocols", "Ring and tree with each protocol", True),
          ("ch16-auto-float", "NCCL's own choice", False),
          ("ch10-auto-int8", "NCCL's own choice, on int8", False),
          ("ch08-collectives", "Six collectives on 2 to 4 GPUs", False)]
AS_MEASURED = ("--set", "gpus_per_thread=4", "--set", "nccl.version=2.22.3")


def errors_in(name: str, forced: bool) -> list[float]:
    curves: dict[tuple[str, ...], list[dict[str, str]]] = defaultdict(list)
    with open(REFERENCE_DATA / f"v100-study/curves/{name}.csv", newline="") as file:
        for row in csv.DictReader(file):
            choices = [f"--{key}={row[key]}" for key in ("algorithm", "protocol", "channels") if forced]
            curves[(row["collective"], f"--ranks-per-node={row['ranks']}", *choices)].append(row)
    errors = []
    for options, rows in curves.items():
        predicted = ask("predict", *options, "--machine", "v100-quad", *AS_MEASURED,
                        "--sizes", ",".join(row["size_bytes"] for row in rows))["runs"][0]["rows"]
        errors += [ours["seconds"] * 1e6 / float(theirs["time_us"]) - 1 for ours, theirs in zip(predicted, rows)]
    return errors


def print_errors(title: str, errors: list[float]) -> None:
    sizes = sorted(abs(error) for error in errors)
    print_row(title, len(sizes), f"{statistics.median(sizes):.1%}", f"{sizes[int(0.9 * len(sizes))]:.1%}",
              f"{max(errors, key=abs):+.0%}")


def main() -> None:
    print_row("Curves", "Points", "Median error", "90th percentile", "Worst")
    print_row(*["---"] * 5)
    all_forced = []
    for name, title, forced in CURVES:
        errors = errors_in(name, forced)
        print_errors(f"{title} ({name[:4]})", errors)
        all_forced += errors if forced else []
    print_errors("**All with forced choices**", all_forced)
