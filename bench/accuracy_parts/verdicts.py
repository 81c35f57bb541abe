"""The verdicts of `check` on the public logs of the corpus, with the machine guessed and with it given."""
import collections
import csv

from lib.ask import ask
from lib.measure import REFERENCE_DATA, print_row

CORPUS = REFERENCE_DATA / "corpus"
VERDICTS = ("pass", "unjudged", "fail", "invalid")


def verdicts() -> dict[tuple[str, str], dict[str, str]]:
    """Each log's verdict, by its label and by whether its machine was given."""
    found: dict[tuple[str, str], dict[str, str]] = collections.defaultdict(dict)
    with (CORPUS / "index.csv").open() as index:
        for log in csv.DictReader(index):
            known: list[object] = ["--collective", log["collective"], "--nodes", log["nodes"], "--ranks",
                                   int(log["nodes"]) * int(log["gpus_per_node"])]
            for machine, options in (("guessed", []), ("given", log["machine_args"].split())):
                if options or machine == "guessed":
                    result = ask("check", CORPUS / log["file"], *known, *options)
                    found[log["state"].partition("(")[0], machine][log["file"]] = result["verdict"]
    return found


def main() -> None:
    print_row("Label", "Machine", "Logs", *(f"`{verdict}`" for verdict in VERDICTS))
    print_row(*["---"] * (3 + len(VERDICTS)))
    for key, logs in sorted(verdicts().items()):
        print_row(*key, len(logs), *(list(logs.values()).count(verdict) for verdict in VERDICTS))
