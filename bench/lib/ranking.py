"""Reads the ranking of simulated faults out of a result of `check` or `compare`."""
import re
from dataclasses import dataclass
from typing import Any

FAULT = re.compile(r"\(([a-z0-9-]+), \d+% off\)")


@dataclass
class Ranking:
    leaders: list[str]  # first, or tied for first
    others: list[str]


def ranking_in(result: Any) -> Ranking:
    for finding in result["findings"]:
        if finding["code"] == "simulated-cause":
            leaders, _, others = finding["message"].partition("Less likely")
            return Ranking(FAULT.findall(leaders), FAULT.findall(others))
        if finding["code"] == "no-simulated-cause":
            return Ranking([], FAULT.findall(finding["message"]))
    return Ranking([], [])
