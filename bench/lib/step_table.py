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

# By the beginning of a GPU's name: NCCL's generation, and a GPU's NVLink or xGMI in GB/s each way.
FAMILIES = {"V100": ("volta", 150), "A100": ("ampere", 300), "A800": ("ampere", 200), "H100": ("hopper", 450),
            "H200": ("hopper", 450), "H20": ("hopper", 450), "H800": ("hopper", 200), "GH200": ("hopper", 450),
            "B200": ("blackwell", 900), "B300": ("blackwell", 900), "GB200": ("blackwell", 900),
            "GB300": ("blackwell", 900), "MI250X": ("cdna3", 150), "MI300A": ("cdna3", 384),
            "MI300X": ("cdna3", 448), "MI325X": ("cdna3", 448), "MI355X": ("cdna3", 537), "L40S": ("ampere", 25)}
# Versions whose rates differ from their family's. An H100 that is held to 500 W is taken to compute like an H100 NVL.
VERSIONS = {"A100-40GB": ["--gpu", "A100-40GB"], "V100-16GB": ["--gpu", "V100-16GB"],
            "H100-PCIE": ["--gpu", "H100-PCIe"], "H100-NVL": ["--gpu", "H100-NVL"],
            "H100-94GB": ["--gpu-bandwidth", "2400GB/s", "--gpu-memory", "93GiB"],
            "H100-500W": ["--gpu", "H100-NVL", "--gpu-bandwidth", "2400GB/s", "--gpu-memory", "95GiB"]}


class Refused(Exception):
    """The row can't be predicted."""


def read_table(path: Path) -> list[Row]:
    with path.open(newline="", encoding="utf-8-sig") as file:
        return [{key.strip(): (value or "").strip() for key, value in row.items() if key}
                for row in csv.DictReader(file)]


def number(row: Row, column: str, otherwise: int = 0) -> int:
    return int(float(row[column])) if row.get(column) else otherwise


def family_of(row: Row) -> str:
    for family in FAMILIES:
        if row["gpu"].upper().startswith(family):
            return family
    raise Refused(f"the GPU '{row['gpu']}' is unknown")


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
    generation, nvlink = FAMILIES[family_of(row)]
    domain = max(1, number(row, "nvlink_domain", 8))
    per_node = 4 if domain > 16 and domain % 4 == 0 else domain
    gigabits = float(row.get("net_gbps_per_gpu") or 0) or 200
    return {"name": row["gpu"], "host": {"name": "gpu", "model": family_of(row), "per_node": per_node},
            "levels": [{"name": "domain", "size": domain, "bandwidth": f"{nvlink}GB/s", "latency": "100ns",
                        "reduction": generation in ("hopper", "blackwell")},
                       {"name": "fabric", "size": 1, "topology": "rail", "nics": per_node,
                        "bandwidth": f"{gigabits}Gb/s", "latency": "700ns", "trunk_latency": "250ns"}],
            "nccl": {"generation": generation}}


def gpu_options(row: Row) -> list[str]:
    name = row["gpu"].upper()
    gigabytes = re.search(r"(\d+)GB", name)
    # The driver keeps about 1%.
    return VERSIONS.get(name, ["--gpu-memory", f"{round(int(gigabytes[1]) * 0.99 * 1024)}MiB"] if gigabytes else [])


def software_options(row: Row) -> dict[str, object]:
    """Which kernels and schedules a framework had in that year, where the table has no column for it. Recalled."""
    year = number(row, "year", 2025)

    def uses(*names: str) -> bool:
        return any(name in row.get("software", "").lower() for name in names)

    megatron = uses("megatron", "nemo", "mcore")
    transformer_engine = megatron and year >= 2024 and not uses("deepspeed")
    best_attention = transformer_engine or FAMILIES[family_of(row)][0] == "blackwell" or uses("cudnn", "fa3")
    blocking = uses("deepspeed") or megatron and year < 2024 or uses("nanotron") and number(row, "zero") > 0
    plain_loss = uses("nanotron", "eager", "transformers", "hugging") or uses("titan") and year < 2025
    options: dict[str, object] = {
        "attention": "unfused" if not number(row, "flash", 1) else "best" if best_attention else "flash2",
        "fused": int(not uses("eager")), "overlap": int(not blocking or number(row, "zero") >= 2),
        "loss": "fused" if uses("fsdp1") else "float32" if plain_loss else "fused" if uses("compile") else "megatron",
        "context": "allgather" if uses("titan") else "ulysses" if uses("deepspeed") else "ring",
        "deepep": int(year >= 2025 or uses("deepep", "deepseek")),
        "stages": "balanced" if uses("nanotron") else "even"}
    if uses("nemo", "bridge", "fsdp1"):
        options["gradient-bytes"] = 2
    if uses("nanotron"):
        options["gradient-bytes"] = 6
    return options


def run_step(row: Row, more: Sequence[str] = ()) -> Any:
    """What `ringside step` says of the row, as JSON."""
    options: dict[str, object] = {degree: number(row, degree, 1) for degree in ("dp", "tp", "pp", "cp", "ep", "vp")}
    ranks = number(row, "dp", 1) * number(row, "cp", 1)
    options.update({"sequence": number(row, "seq"), "global-batch": number(row, "global_batch"),
                    "micro-batch": number(row, "micro_batch", 1), "zero": number(row, "zero"),
                    "shard-group": min(ranks, number(row, "shard_group") or ranks), "sp": number(row, "sp"),
                    "tp-overlap": number(row, "tp_overlap"), "precision": row.get("precision") or "bf16",
                    "recompute": row.get("recompute") or "none", **software_options(row)})
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, "config.json").write_text(json.dumps(model_of(row)))
        Path(folder, "machine.yaml").write_text(json.dumps(machine_of(row)))
        ended = subprocess.run(
            [RINGSIDE, "step", folder, "--machine", f"{folder}/machine.yaml", "--format", "json", *gpu_options(row),
             *(f"--{name}={value}" for name, value in options.items()), *more], capture_output=True, text=True)
    if ended.returncode not in (0, 1):
        raise Refused(ended.stderr.strip())
    return json.loads(ended.stdout)


def on_all_cores(work: Callable[[Item], Result], items: Iterable[Item]) -> list[Result]:
    with ThreadPoolExecutor(len(os.sched_getaffinity(0))) as pool:
        return list(pool.map(work, items))
