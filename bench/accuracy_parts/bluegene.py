"""Allgather on the sub-communicators of a Blue Gene/P, against the times in a public log."""
from lib.ask import ask
from lib.measure import print_row

# The group, the gathered bytes, the options that pick the library's logged algorithm, and the logged seconds.
CASES = [("column", 327680, ["--algorithm", "direct"], 16.016e-3),
         ("row", 163840, ["--algorithm", "direct"], 1.921e-3),
         ("world", 327680, [], 1.707e-3)]


def main() -> None:
    print_row("Group", "Bytes", "Algorithm", "Predicted", "Measured", "Error", "Bottleneck")
    print_row(*["---"] * 7)
    for group, size, options, measured in CASES:
        row = ask("predict", "allgather", "--machine", "bluegene-p", "--grid", "128x64", "--group", group,
                  "--sizes", size, *options)["runs"][0]["rows"][0]
        print_row(group, f"{size:,}", row["algorithm"] + ("" if options else " (the default)"),
                  f"{row['seconds'] * 1e3:.3f} ms", f"{measured * 1e3:.3f} ms", f"{row['seconds'] / measured - 1:+.1%}",
                  row["bottleneck"])
