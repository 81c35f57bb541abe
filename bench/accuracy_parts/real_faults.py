"""Diagnosis of measured slowdowns whose causes are known, from the curves alone and then with the debug lines."""
import re
import tempfile
from pathlib import Path

from lib.ask import ask
from lib.measure import REFERENCE_DATA, print_row
from lib.ranking import ranking_in

STUDY = REFERENCE_DATA / "v100-study/regression/logs"
SYSTEMS = REFERENCE_DATA / "systems"
# Each variant's reference, and the fault that stands for its known cause.
VARIANTS = {"channel1": ("baseline", "fewer-channels"), "no_p2p_numa0": ("baseline", "no-p2p"),
            "no_p2p_numa1": ("no_p2p_numa0", ""), "remote_numa": ("baseline", ""),
            "same_core_noise": ("single_core_idle", "")}
PAIRS = {"gdr/all_reduce": "slow-network", "gdr/sendrecv": "slow-network", "p2p/all_reduce": "no-p2p",
         "topology-file/all_reduce": "fewer-channels", "forced-ring/all_reduce": "other-algorithm",
         "forced-nvls/all_reduce": "other-algorithm"}


def without_debug_lines(log: Path, folder: Path) -> Path:
    """A debug line may begin in the middle of a row, and only its host's name shows where."""
    text = log.read_text(errors="replace")
    for host in set(re.findall(r"^(\S+):\d+:\d+ \[\d+\] NCCL ", text, re.MULTILINE)):
        text = re.sub(re.escape(host) + r":\d+:\d+ \[\d+\] .*\n", "", text)
    if "NCCL INFO" in text:
        raise SystemExit(f"{log} keeps debug lines")
    bare = folder / f"{log.parent.name}-{log.name}"
    bare.write_text(text)
    return bare


def outcome(cause: str, *arguments: object) -> str:
    result = ask("compare", *arguments)
    ranking = ranking_in(result)
    leaders, others = ([f"**{name}**" if name == cause else name for name in names]
                       for names in (ranking.leaders, ranking.others))
    if not leaders:
        return f"none leads; nearest {', '.join(others)}" if others else f"no cause ({result['verdict']})"
    return " = ".join(leaders) + (f"; then {', '.join(others)}" if others else "")


def report(name: str, cause: str, base: list[Path], new: list[Path], evidence: list[object]) -> None:
    with tempfile.TemporaryDirectory() as folder:
        bare_base, bare_new = ([without_debug_lines(log, Path(folder)) for log in side] for side in (base, new))
        blind = outcome(cause, "--base", *bare_base, "--new", *bare_new)
    print_row(name, cause or "none of them", blind, outcome(cause, "--base", *base, "--new", *new, *evidence))


def main() -> None:
    print_row("Slowdown", "True fault", "Without debug lines", "With them")
    print_row(*["---"] * 4)
    for variant, (reference, cause) in VARIANTS.items():
        base, new = (sorted(STUDY.glob(f"performance/*_{name}_r?.log")) for name in (reference, variant))
        report(f"V100 `{variant}`", cause, base, new, ["--base-evidence", STUDY / f"evidence/{reference}.log",
                                                       "--new-evidence", STUDY / f"evidence/{variant}.log"])
    for pair, cause in PAIRS.items():
        base, new = ([SYSTEMS / f"degraded-pairs/{pair}_{side}.log"] for side in ("healthy", "degraded"))
        report(f"`{pair}`", cause, base, new, [])
    for nodes in (2, 8):
        base, new = ([SYSTEMS / f"polaris-a100/{setup}/all_reduce_n00{nodes}.log"] for setup in ("ofi", "tcp"))
        report(f"Polaris over TCP, {nodes} nodes", "sockets", base, new, [])
