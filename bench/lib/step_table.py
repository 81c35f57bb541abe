"""Turns a row of a table of training runs into a call of `ringside step`. Only the run's configuration is read."""
import csv
import json
import os
import re
import subprocess
import tempfile
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any, Callable, Iterable, Sequence, TypeVar

from lib.measure import RINGSIDE

Row = dict[str, str]
Item = TypeVar("Item")
Result = TypeVar("Result")

# By a word of a GPU's name: NCCL's generation, and a GPU's NVLink or xGMI in GB/s each way.
FAMILIES = {"V100": ("volta", 150), "A100": ("ampere", 300), "A800": ("ampere", 200), "H100": ("hopper", 450),
            "H200": ("hopper", 450), "H20": ("hopper", 450), "H800": ("hopper", 200), "GH200": ("hopper", 450),
            "B200": ("blackwell", 900), "B300": ("blackwell", 900), "GB200": ("blackwell", 900),
            "GB300": ("blackwell", 900), "MI250": ("cdna3", 150), "MI250X": ("cdna3", 150), "MI300A": ("cdna3", 384),
            "MI300X": ("cdna3", 448), "MI325X": ("cdna3", 448), "MI350X": ("cdna3", 537), "MI355X": ("cdna3", 537)}
PCIE_CARD = ("ampere", 25)
# An H100 that is held to 500 W is taken to compute like an H100 NVL.
VERSIONS = {"H100-500W": ["--gpu", "H100-NVL", "--gpu-bandwidth", "2400GB/s", "--gpu-memory", "95GiB"]}
RECOMPUTE_NAMES = {"": "none", "no": "none", "selective": "attention"}


class Refused(Exception):
    """The row can't be predicted."""


def read_table(path: Path) -> list[Row]:
    lines = [line for line in path.read_text(encoding="utf-8-sig").splitlines() if line.strip(",;\t ")]
    separator = max(",;\t", key=lines[0].count) if lines else ","
    return [{key.strip().lower(): (value or "").strip() for key, value in row.items() if key}
            for row in csv.DictReader(lines, delimiter=separator)]


def number(row: Row, column: str, otherwise: int = 0) -> int:
    word = row.get(column, "").lower()
    if word in ("yes", "true", "no", "false"):
        return int(word in ("yes", "true"))
    return int(float(word)) if word else otherwise


def family_of(row: Row) -> tuple[str, int]:
    return next((FAMILIES[word] for word in re.split(r"[-_ ]", row["gpu"].upper()) if word in FAMILIES), PCIE_CARD)


def model_of(row: Row) -> dict[str, object]:
    columns = {"num_hidden_layers": "layers", "hidden_size": "hidden", "num_attention_heads": "heads",
               "num_key_value_heads": "kv_heads", "head_dim": "head_dim", "intermediate_size": "ffn",
               "vocab_size": "vocab", "num_experts": "experts", "num_experts_per_tok": "top_k",
               "moe_intermediate_size": "expert_ffn", "shared_expert_intermediate_size": "shared_ffn",
               "first_k_dense_replace": "dense_layers"}
    model: dict[str, object] = {key: number(row, column) for key, column in columns.items() if number(row, column)}
    model.update(model_type="llama" if number(row, "gated") else "gpt2", tie_word_embeddings=bool(number(row, "tied")))
    if number(row, "mla"):
        model.update(q_lora_rank=1536, kv_lora_rank=512, qk_nope_head_dim=128, qk_rope_head_dim=64, v_head_dim=128)
    return model


def machine_of(row: Row) -> dict[str, object]:
    """NVLink domains on a fabric of rails that doesn't block. Domains of more than 16 GPUs have nodes of four."""
    generation, nvlink = family_of(row)
    domain = max(1, number(row, "nvlink_domain", 8))
    per_node = 4 if domain > 16 and domain % 4 == 0 else domain
    gigabits = float(row.get("net_gbps_per_gpu") or 0) or 200
    return {"name": row["gpu"], "host": {"name": "gpu", "per_node": per_node},
            "levels": [{"name": "domain", "size": domain, "bandwidth": f"{nvlink}GB/s", "latency": "100ns",
                        "reduction": generation in ("hopper", "blackwell")},
                       {"name": "fabric", "size": 1, "topology": "rail", "nics": per_node,
                        "bandwidth": f"{gigabits}Gb/s", "latency": "700ns", "trunk_latency": "250ns"}],
            "nccl": {"generation": generation}}


def software_options(row: Row) -> dict[str, object]:
    """Which kernels and schedules a framework had in that year, where the table has no column for it. Recalled."""
    year = number(row, "year", 2025)

    def uses(*names: str) -> bool:
        return any(name in row.get("software", "").lower() for name in names)

    megatron = uses("megatron", "nemo", "mcore", "primus")
    transformer_engine = megatron and year >= 2024 and not uses("deepspeed")
    best_attention = transformer_engine or family_of(row)[0] == "blackwell" or uses("cudnn", "fa3", "maxtext", "jax")
    flash = "flash2" if year >= 2024 or uses("fa2", "flash2", "flashattention 2", "flashattention-2") else "flash1"
    blocking = uses("deepspeed") or megatron and year < 2024 or uses("nanotron") and number(row, "zero") > 0
    plain_loss = uses("nanotron", "eager", "transformers", "hugging") or uses("titan") and year < 2025
    crosses_network = number(row, "ep") > number(row, "nvlink_domain", 8)
    options: dict[str, object] = {
        "attention": "unfused" if not number(row, "flash", 1) else "best" if best_attention else flash,
        "fused": int(not uses("eager", "nanotron")), "overlap": int(not blocking or number(row, "zero") >= 2),
        "loss": "fused" if uses("fsdp1") else "float32" if plain_loss else "fused" if uses("compile") else "megatron",
        "context": "allgather" if uses("titan") else "ulysses" if uses("deepspeed") else "ring",
        "deepep": int(year >= 2025 or uses("deepep", "deepseek")),
        "ep-overlap": int(uses("dualpipe", "deepseek") or transformer_engine and year >= 2026 and crosses_network),
        "stages": "balanced" if uses("nanotron") else "even"}
    if uses("nemo", "bridge", "fsdp1"):
        options["gradient-bytes"] = 2
    if uses("nanotron"):
        options["gradient-bytes"] = 6
    return options


def degrees_of(row: Row) -> dict[str, int]:
    """An empty or zero degree is 1, except that dp is then what is left of the GPUs."""
    degrees = {degree: number(row, degree) or 1 for degree in ("tp", "pp", "cp", "ep", "vp")}
    degrees["dp"] = number(row, "dp") or max(1, number(row, "gpus") // (degrees["tp"] * degrees["pp"] * degrees["cp"]))
    if degrees["pp"] == 1:
        degrees["vp"] = 1
    if number(row, "experts") < 2:
        degrees["ep"] = 1
    return degrees


def precision_of(row: Row) -> str:
    """Whatever its recipe: mxfp8, fp8-hybrid, bf16-mixed."""
    word = row.get("precision", "").lower()
    return next((name for name in ("fp4", "fp8", "bf16", "fp16") if name in word), word or "bf16")


def run_step(row: Row, more: Sequence[str] = ()) -> Any:
    """What `ringside step` says of the row, as JSON."""
    degrees = degrees_of(row)
    ranks = degrees["dp"] * degrees["cp"]
    recompute = row.get("recompute", "").lower()
    options: dict[str, object] = dict(degrees)
    options.update({"sequence": number(row, "seq"), "global-batch": number(row, "global_batch"),
                    "micro-batch": number(row, "micro_batch") or 1, "zero": number(row, "zero"),
                    "shard-group": min(ranks, number(row, "shard_group") or ranks), "sp": number(row, "sp"),
                    "tp-overlap": number(row, "tp_overlap"), "precision": precision_of(row),
                    "recompute": RECOMPUTE_NAMES.get(recompute, recompute), **software_options(row)})
    gpu = VERSIONS.get(row["gpu"].upper(), ["--gpu", row["gpu"]])
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, "config.json").write_text(json.dumps(model_of(row)))
        Path(folder, "machine.yaml").write_text(json.dumps(machine_of(row)))
        ended = subprocess.run(
            [RINGSIDE, "step", folder, "--machine", f"{folder}/machine.yaml", "--format", "json", *gpu,
             *(f"--{name}={value}" for name, value in options.items()), *more], capture_output=True, text=True)
    if ended.returncode not in (0, 1, 3):
        raise Refused(ended.stderr.strip())
    return json.loads(ended.stdout)


def on_all_cores(work: Callable[[Item], Result], items: Iterable[Item]) -> list[Result]:
    with ThreadPoolExecutor(len(os.sched_getaffinity(0))) as pool:
        return list(pool.map(work, items))
