"""How often `ringside history` finds a drift in seeded fleets, and how often it raises a false alarm.

`./dev bench history [HOSTS[:TRIALS]...]` prints the table of docs/history.md. A false alarm on any host is one for its
fleet.
"""
import random
import sys
import tempfile
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Optional

from lib.ask import ask
from lib.measure import print_row
from lib.nights import LARGE, MICROSECONDS, WHOLE_SWEEP, host_names, write_nights

DRIFT = 0.02
SPIKE = 1.3
TRIALS = {1: 100, 4: 100, 16: 100, 64: 50, 1024: 10}


@dataclass(frozen=True)
class Scenario:
    title: str
    nights: int
    start: Optional[int] = None  # the first night that is slower; None for a steady fleet
    everybody: bool = False
    noise: float = 0.01
    shared_noise: float = 0
    spiky: float = 0  # the share of the rows that take SPIKE times as long
    step: bool = False  # by as much as a spike, in place of the drift
    whole_sweep: bool = False


SCENARIOS = [
    Scenario("Steady, 8 points", 8),
    Scenario("Steady, 20 points", 20),
    Scenario("Steady, 12 points, 2% noise and 2% more that a night's runs share", 12, noise=0.02, shared_noise=0.02),
    Scenario("One host drifts from the first of 8 points", 8, start=1),
    Scenario("One host drifts for 8 points after 6", 14, start=6),
    Scenario("The fleet drifts from the first of 8 points", 8, start=1, everybody=True),
    Scenario("Spikes, steady, 12 points", 12, spiky=0.02),
    Scenario("Spikes, steady, 12 points, 14 sizes", 12, spiky=0.02, whole_sweep=True),
    Scenario("Spikes, one host drifts for 8 points after 6", 14, start=6, spiky=0.02),
    Scenario("Spikes, one host steps by as much for the last 4 of 12 points", 12, start=8, spiky=0.02, step=True),
]


def trial(scenario: Scenario, count: int, seed: int, folder: Path) -> tuple[Any, list[str]]:
    """The result, and the hosts that it should blame."""
    rng = random.Random(f"{scenario.title} {count} {seed}")
    hosts = host_names(count)
    culprit = rng.choice(hosts)

    def slowdown(night: int, host: str, size: int) -> float:
        spike = SPIKE if scenario.spiky and rng.random() < scenario.spiky else 1.0
        if scenario.start is None or night < scenario.start or size != LARGE:
            return spike
        if not (scenario.everybody or host == culprit):
            return spike
        return spike * (SPIKE if scenario.step else (1 + DRIFT) ** (night - scenario.start + 1))

    paths = write_nights(folder, rng, hosts, scenario.nights, slowdown, scenario.noise, scenario.shared_noise,
                         WHOLE_SWEEP if scenario.whole_sweep else MICROSECONDS)
    return ask("history", *paths), [] if scenario.everybody or count == 1 else [culprit]


def share_of(scenario: Scenario, count: int, trials: int) -> float:
    """Of steady fleets, those that don't pass. Of the others, those that fail with exactly the right hosts blamed."""
    hits = 0
    with tempfile.TemporaryDirectory() as folder:
        for seed in range(trials):
            result, culprits = trial(scenario, count, seed, Path(folder))
            found = result["verdict"] == "fail" and result["blamed"]["hosts"] == culprits
            hits += result["verdict"] != "pass" if scenario.start is None else found
    return hits / trials


def main() -> None:
    asked = [word.partition(":") for word in sys.argv[1:]]
    trials = {int(count): int(number or TRIALS.get(int(count), 50)) for count, _, number in asked} or TRIALS
    counts = list(trials)
    print_row("Hosts (trials)", *(f"{count:,} ({trials[count]})" for count in counts))
    print_row(*["---"] * (len(counts) + 1))
    for scenario in SCENARIOS:
        print_row(f"{scenario.title}: {'false alarms' if scenario.start is None else 'found'}",
                  *(f"{share_of(scenario, count, trials[count]):.1%}" for count in counts))


if __name__ == "__main__":
    main()
