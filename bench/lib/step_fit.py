"""Fits the constants of `ringside step` to measured steps: one robust Gauss-Newton step from the program's own values.

The slopes come from the program, so the fit has no model of its own. Everything is in logarithms.
"""
import math
from dataclasses import dataclass

from lib.step_table import Row, family_of, number, on_all_cores, run_step, software_options

# Each constant's value without any measurement, and the standard deviation of its logarithm. The values are the middle
# of recalled ranges, or estimates; they were chosen with the table in view.
PRIORS = {"matmul_ampere": (0.85, 0.08), "matmul_hopper": (0.75, 0.08), "matmul_blackwell": (0.75, 0.08),
          "matmul_fp8": (0.95, 0.08), "matmul_fp4": (0.7, 0.15), "matmul_experts": (0.8, 0.2),
          "operand_passes": (0.5, 0.5), "cast_bytes": (3, 0.5), "kernel_seconds": (5e-6, 0.5),
          "attention_ampere": (0.58, 0.12), "attention_hopper": (0.58, 0.12), "attention_hopper_flash2": (0.34, 0.12),
          "attention_blackwell": (0.5, 0.15), "attention_ramp_tokens": (256, 0.7), "score_bytes": (8, 0.4),
          "fused_passes": (1.5, 0.4), "eager_passes": (2.5, 0.4), "routing_bytes": (8, 0.5), "loss_bytes": (10, 0.5),
          "accumulate_bytes": (8, 0.5), "unshard_bytes": (10, 0.5), "attention_flash1": (0.7, 0.2),
          "launch_seconds": (1.2e-3, 0.3), "launch_tensor_seconds": (1e-3, 0.3), "launch_expert_seconds": (2e-3, 0.4),
          "launch_each_expert_seconds": (6e-5, 0.5),  # five kernels in a pass, of 12 us each
          "tensor_overlap": (0.7, 0.2), "interference": (0.15, 0.5), "jitter": (0.004, 0.7)}
NAMES = list(PRIORS)
MOST_ROWS = 40  # of one source, which repeats itself
SOURCE_WEIGHT = 25  # a source counts as at most so many rows
USUAL_ERROR = 0.08
NUDGE = 0.95


@dataclass
class Sample:
    source: str
    error: float
    slopes: list[float]


def bears_on(name: str, row: Row) -> bool:
    """False only where the constant can't matter, to save time."""
    software = software_options(row)
    generation = family_of(row)[0].replace("volta", "ampere")
    needs = {"ampere": generation == "ampere", "hopper": generation == "hopper", "blackwell": generation == "blackwell",
             "fp8": "fp8" in row["precision"], "fp4": "fp4" in row["precision"], "cast": "16" not in row["precision"],
             "expert": number(row, "experts") > 0, "routing": number(row, "experts") > 0,
             "attention": software["attention"] != "unfused", "score": software["attention"] == "unfused",
             "flash1": software["attention"] == "flash1", "flash2": software["attention"] in ("flash1", "flash2"),
             "eager": not software["fused"],
             "unshard": number(row, "zero") >= 2, "tensor": number(row, "tp") > 1,
             "overlap": number(row, "tp_overlap") > 0}
    return all(holds for word, holds in needs.items() if word in name)


def sample_of(row: Row, constants: dict[str, float]) -> Sample:
    names = [name for name in NAMES if bears_on(name, row)]
    values = ["compute_scale=1", *(f"{name}={constants[name] * NUDGE}" for name in names)]
    base, *nudged = (one["seconds"] for one in run_step(row, ["--sweep", "constant=" + ",".join(values)])["layouts"])
    slopes = {name: math.log(seconds / base) / math.log(NUDGE) for name, seconds in zip(names, nudged)}
    return Sample(row["source"], math.log(base / float(row["step_s"])), [slopes.get(name, 0) for name in NAMES])


def solve(matrix: list[list[float]]) -> list[float]:
    """Of a positive definite system whose last column is its right side."""
    for at, pivot in enumerate(matrix):
        for row in matrix:
            if row is not pivot:
                factor = row[at] / pivot[at]
                row[:] = [own - factor * other for own, other in zip(row, pivot)]
    return [row[-1] / row[at] for at, row in enumerate(matrix)]


class Fit:
    def __init__(self, rows: list[Row]) -> None:
        self.start: dict[str, float] = run_step(rows[0])["constants"]
        chosen: list[Row] = []
        for source in dict.fromkeys(row["source"] for row in rows):
            own = [row for row in rows if row["source"] == source]
            count = min(len(own), MOST_ROWS)
            chosen += [own[at * len(own) // count] for at in range(count)]
        self.samples = on_all_cores(lambda row: sample_of(row, self.start), chosen)

    def constants(self, left_out: str = "") -> dict[str, float]:
        """A constant that only the source left out bears on returns to its prior."""
        samples = [sample for sample in self.samples if sample.source != left_out]
        sources = [sample.source for sample in samples]
        moves = [0.0] * len(NAMES)
        for _ in range(8):
            matrix = [[0.0] * (len(NAMES) + 1) for _ in NAMES]
            for at, (name, (prior, deviation)) in enumerate(PRIORS.items()):
                matrix[at][at] = deviation ** -2
                matrix[at][-1] = math.log(prior / self.start[name]) / deviation ** 2
            for sample in samples:
                error = sample.error + sum(slope * move for slope, move in zip(sample.slopes, moves))
                weight = min(1, SOURCE_WEIGHT / sources.count(sample.source)) / (USUAL_ERROR ** 2 + error ** 2)
                for row, slope in zip(matrix, sample.slopes):
                    row[:] = [cell + weight * slope * term for cell, term in zip(row, [*sample.slopes, -sample.error])]
            moves = solve(matrix)
        return {name: self.start[name] * math.exp(move) for name, move in zip(NAMES, moves)}
