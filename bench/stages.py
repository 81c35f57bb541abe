"""How exactly the stages of `ringside run accept` locate seeded faults on a simulated cluster, and in how many rounds.

  stages [HOSTS...]   measures both sizes, or one
"""
import statistics
import subprocess
import sys
from pathlib import Path

from lib.measure import RINGSIDE, print_header, print_row

# By the hosts: those on a leaf, and the trials of each kind.
CLUSTERS = {64: (16, {"healthy": 500, "faults": 300, "large-jobs": 10}),
            1024: (32, {"healthy": 150, "faults": 90, "large-jobs": 3})}
TITLES = {"healthy": "Nothing", "faults": "One to three faults", "large-jobs": "A node that breaks only large jobs"}


def measure(hosts: int, per_leaf: int, what: str, count: int) -> None:
    program = Path(RINGSIDE).with_name("ringside-stages")
    output = subprocess.run([str(program), str(hosts), str(per_leaf), str(count), what], stdout=subprocess.PIPE,
                            text=True, check=True).stdout
    trials = [line.split() for line in output.splitlines()]
    rounds = [int(trial[4]) for trial in trials]
    print_row(f"{hosts:,}", TITLES[what], f"{len(trials):,}",
              f"{sum(trial[2] == '1' for trial in trials) / len(trials):.1%}",
              sum(trial[0] == "pass" for trial in trials), sum(trial[3] != "0" for trial in trials),
              f"{statistics.median_low(rounds)}, {max(rounds)}",
              f"{statistics.median_low(int(trial[5]) for trial in trials):,}")


def main() -> None:
    print_header("Stages on a stand-in cluster", "Hosts", "Seeded", "Trials", "Exact", "Passed", "Blamed a good host",
                 "Rounds: median, most", "Launches")
    for hosts in [int(word) for word in sys.argv[1:]] or CLUSTERS:
        per_leaf, counts = CLUSTERS[hosts]
        for what, count in counts.items():
            measure(hosts, per_leaf, what, count)


if __name__ == "__main__":
    main()
