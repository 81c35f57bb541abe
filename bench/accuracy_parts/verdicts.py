"""`check` on the labelled logs of the corpus, with costs that were fitted without the log's site."""
import collections
import functools
import re
import statistics
from typing import Any

from lib.ask import ask
from lib.measure import REFERENCE_DATA, print_row
from lib.sites import Logs, all_logs, fit_sites

VERDICTS = ("pass", "unjudged", "fail", "invalid")
MODES = ("guessed", "given", "guessed, else given")


def as_options(settings: list[str]) -> list[str]:
    return [word for setting in settings for word in ("--set", setting)]


@functools.cache
def parts_of(options: tuple[str, ...]) -> list[str]:
    values = {value["key"]: value["value"] for value in ask("machines", *options)["values"]}
    return [values["nccl.generation"], values["stack"]]


def check(logs: Logs, given: bool) -> Any:
    known = [logs.paths[0], "--collective", logs.collectives[0], "--nodes", logs.nodes, "--ranks", logs.ranks]
    machine = options = ["--machine", logs.machine, *as_options(logs.settings)]
    if not given:
        result = ask("check", *known)
        guesses = [one["next_step"] for one in result["findings"] if one["code"] == "machine-guessed"]
        if not guesses:
            return result
        machine, options = re.split("give |;", guesses[0])[1].split(), []
    values = fit_sites().values.get(logs.site, fit_sites().values[""])
    unseen = [f"nccl.{key}={value}" for part in parts_of(tuple(machine)) for key, value in values[part].items()]
    return ask("check", *known, *options, *as_options(unseen))


@functools.cache
def results() -> list[tuple[Logs, dict[str, Any]]]:
    """Each log's result in each mode."""
    found = []
    for logs in all_logs():
        if logs.paths[0].is_relative_to(REFERENCE_DATA / "corpus"):
            guessed, given = check(logs, False), check(logs, True)
            found.append((logs, dict(zip(MODES, (guessed, given,
                                                 given if guessed["verdict"] == "unjudged" else guessed)))))
    return found


def verdicts() -> dict[tuple[str, str], dict[str, str]]:
    """Each log's verdict, by its label and by how its machine was found."""
    found: dict[tuple[str, str], dict[str, str]] = collections.defaultdict(dict)
    for logs, by_mode in results():
        for mode, result in by_mode.items():
            found[logs.state, mode][str(logs.paths[0])] = result["verdict"]
    return found


def errors_from_logs_alone(state: str, above: int) -> list[float]:
    """Of each site whose logs name their GPU."""
    errors = collections.defaultdict(list)
    for logs, by_mode in results():
        for run in by_mode["guessed"]["runs"] if logs.state == state else []:
            measured = {row["total_bytes"]: row["seconds"] for row in run["rows"]}
            for row in run["predicted_rows"] or []:
                if row["total_bytes"] > above:
                    errors[logs.site].append(abs(row["seconds"] / measured[row["total_bytes"]] - 1))
    return [statistics.median(found) for found in errors.values()]


def main() -> None:
    print_row("Label", "Machine", "Logs", *(f"`{verdict}`" for verdict in VERDICTS))
    print_row(*["---"] * (3 + len(VERDICTS)))
    for key, logs in sorted(verdicts().items()):
        print_row(*key, len(logs), *(list(logs.values()).count(verdict) for verdict in VERDICTS))
    print()
    print_row("Predicted from the log alone", "Sites", "Whole curves: median site", "Above 32 MiB")
    print_row(*["---"] * 4)
    for state in ("healthy", "unknown"):
        whole, large = errors_from_logs_alone(state, 0), errors_from_logs_alone(state, 32 << 20)
        print_row(state, len(whole), f"{statistics.median(whole):.1%}", f"{statistics.median(large):.1%}")
