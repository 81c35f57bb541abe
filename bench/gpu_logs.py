"""The GPU machines against each collective and scale of the public logs. docs/accuracy.md has the summary."""
import sys

from accuracy_parts.gpu import SYSTEMS, curve_cells, errors_on
from lib.measure import REFERENCE_DATA, print_header, print_row


def main() -> None:
    if not REFERENCE_DATA.is_dir():
        print("Skipping gpu_logs: the reference data is absent; RINGSIDE_DATA names its folder.", file=sys.stderr)
        return
    print_header("Each collective at each scale; of repeated runs, the worst", "Logs", "Nodes x GPUs", "Collective",
                 "Held to 10%", "Predicted GB/s", "Measured GB/s", "Busbw error", "Whole curve: median error",
                 "90th percentile")
    for system in SYSTEMS:
        found = errors_on(system)
        for held, nodes, gpus, collective in sorted(found, key=lambda key: key[1:]):
            errors = found[held, nodes, gpus, collective]
            predicted, measured, error = errors.worst_peak()
            print_row(system.logs, f"{nodes} x {gpus}", collective, "yes" if held else "", f"{predicted:.1f}",
                      f"{measured:.1f}", f"{error:+.1%}", *curve_cells(errors.times))


if __name__ == "__main__":
    main()
