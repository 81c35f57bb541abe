"""How well and how fast `ringside step` predicts training steps.

  steps TABLE.csv   prints id,step_s,memory_gib,fits for each run that the table configures
  steps --fit       prints the constants that fit the published steps best; put them in, and repeat until they stay
  steps [PART...]   measures accuracy, layouts (on the large sweep) and speed, or some of those
"""
import csv
import math
import statistics
import sys
from collections import defaultdict
from pathlib import Path
from typing import Any, Iterable

from lib.measure import REFERENCE_DATA, RINGSIDE, median_run, print_header, print_row
from lib.step_fit import Fit
from lib.step_table import Refused, Row, number, on_all_cores, read_table, run_step

PUBLISHED = REFERENCE_DATA / "training/published.csv"
SWEEP = REFERENCE_DATA / "training/layout-sweep.csv"
Predicted = list[tuple[Row, Any]]  # each row with its layout's JSON


def reported_gib(layout: Any) -> float:
    """The peak as frameworks report it: that of PyTorch's allocator, without what CUDA and NCCL take."""
    return float(layout["memory_bytes"] - layout["memory"]["runtime_bytes"]) / 2**30


def print_predictions(path: Path) -> None:
    def cells(row: Row) -> list[object]:
        try:
            layout = run_step(row)["layouts"][0]
        except (Refused, KeyError, ValueError) as refusal:
            print(f"{path}: {row.get('id')}: {refusal!r}", file=sys.stderr)
            return [row.get("id"), "", "", 0]
        return [row["id"], f"{layout['seconds']:.6g}", f"{reported_gib(layout):.2f}", int(layout["fits"])]

    writer = csv.writer(sys.stdout, lineterminator="\n")
    writer.writerows([["id", "step_s", "memory_gib", "fits"], *on_all_cores(cells, read_table(path))])


def predict(rows: list[Row], constants: dict[str, float]) -> Predicted:
    options = [f"--constant={name}={value}" for name, value in constants.items()]

    def layout_of(row: Row) -> Any:
        try:
            return run_step(row, options)["layouts"][0]
        except Refused:
            # Wrong on every count.
            return {"seconds": math.inf, "memory_bytes": math.inf, "memory": {"runtime_bytes": 0}, "fits": False}

    return list(zip(rows, on_all_cores(layout_of, rows)))


def median_error(predicted: Iterable[tuple[Row, Any]]) -> float:
    return statistics.median(abs(float(layout["seconds"]) / float(row["step_s"]) - 1) for row, layout in predicted)


def spread(predicted: Predicted) -> str:
    deciles = statistics.quantiles((float(row["step_s"]) / layout["seconds"] for row, layout in predicted), n=10)
    return f"{deciles[0]:.2f} to {deciles[-1]:.2f}"


def print_choices_and_memory(title: str, predicted: Predicted) -> None:
    sweeps: dict[tuple[str, ...], Predicted] = defaultdict(list)
    for row, layout in predicted:
        fixed = ("source", "model", "gpu", "gpus", "seq", "global_batch", "precision", "software")
        sweeps[tuple(row[column] for column in fixed)].append((row, layout))
    regrets = []
    for runs in sweeps.values():
        if len(runs) > 1:
            picked, _ = min(runs, key=lambda run: (not run[1]["fits"], run[1]["seconds"]))
            regrets.append(float(picked["step_s"]) / min(float(row["step_s"]) for row, _ in runs) - 1)
    peaks = [abs(reported_gib(layout) / float(row["memory_gib"]) - 1)
             for row, layout in predicted if row["memory_gib"]]
    fitting = sum(layout["fits"] for _, layout in predicted)
    print_header(title, "", "")
    print_row("Picks within 5% of the fastest", f"{sum(regret <= 0.05 for regret in regrets)} of {len(regrets)} sweeps")
    print_row("Median and worst loss by a pick", f"{statistics.median(regrets):.1%}, {max(regrets):.1%}")
    print_row("Median error of memory", f"{statistics.median(peaks):.1%} on {len(peaks)} runs")
    print_row("Finished runs that are said to fit", f"{fitting} of {len(predicted)} ({fitting / len(predicted):.1%})")
    print_row("Median error of time", f"{median_error(predicted):.1%}")


def accuracy() -> None:
    rows = read_table(PUBLISHED)
    fit = Fit(rows)
    fitted = predict(rows, {})
    unseen: Predicted = []
    errors = []
    print_header("Step time", "Source", "Runs", "Median error", "With its source left out", "Measured / that")
    for source in dict.fromkeys(row["source"] for row in rows):
        own = predict([row for row in rows if row["source"] == source], fit.constants(source))
        unseen += own
        errors.append((median_error(run for run in fitted if run[0]["source"] == source), median_error(own)))
        print_row(source, len(own), *(f"{error:.1%}" for error in errors[-1]), spread(own))
    print_row("Median over sources", "", *(f"{statistics.median(column):.1%}" for column in zip(*errors)), "")
    for name, kinds in (("Dense models", [False]), ("Expert models", [True]), ("All runs", [False, True])):
        seen, own = ([run for run in runs if (number(run[0], "experts") > 0) in kinds] for runs in (fitted, unseen))
        print_row(name, len(own), f"{median_error(seen):.1%}", f"{median_error(own):.1%}", spread(own))
    print_choices_and_memory("Published runs, each source left out of the fit", unseen)


def layouts() -> None:
    print_choices_and_memory("The sweep of layouts, which no fit sees", predict(read_table(SWEEP), {}))


def speed() -> None:
    print_header("Llama 3 405B on dgx-h100", "GPUs", "One layout", "Search")
    for gpus in (16384, 131072):
        job = f"{RINGSIDE} step llama3-405b --machine dgx-h100 --gpus {gpus} --sequence 8192 --global-batch {gpus // 8}"
        layout = "--tp 8 --pp 16 --cp 1 --vp 8 --micro-batch 1 --zero 1"
        print_row(f"{gpus:,}", *(f"{median_run(words.split(), runs=3, budget_seconds=3).cpu_seconds:.2f} s"
                                 for words in (f"{job} {layout}", job)))


def main() -> None:
    parts = {part.__name__: part for part in (accuracy, layouts, speed)}
    words = sys.argv[1:] or list(parts)
    if words == ["--fit"]:
        for name, value in Fit(read_table(PUBLISHED)).constants().items():
            print(f"{name} = {value:.3g}")
    elif all(word in parts for word in words):
        for word in words:
            if word == "speed" or PUBLISHED.exists():
                parts[word]()
            else:
                print(f"Skipping {word}: the reference data is absent; RINGSIDE_DATA names its folder.")
    elif len(words) == 1 and Path(words[0]).exists():
        print_predictions(Path(words[0]))
    else:
        raise SystemExit(f"{' '.join(words)}: no such table or part.\n\n{__doc__}")


if __name__ == "__main__":
    main()
