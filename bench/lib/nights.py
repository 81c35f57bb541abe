"""Writes the logs of nccl-tests that a made-up fleet leaves night after night."""
import random
from pathlib import Path
from typing import Callable, Mapping, Sequence

# One size in each of history's three bands, and its usual time. The largest is that of two healthy H100s.
MICROSECONDS = {1 << 10: 20.0, 1 << 20: 60.0, 1 << 30: 3300.0}
WHOLE_SWEEP = {1 << power: 20 + (1 << power) / 330e3 for power in range(17, 31)}
LARGE = 1 << 30
# From a night, a host and a size to a factor on the time.
Slowdown = Callable[[int, str, int], float]


def steady(night: int, host: str, size: int) -> float:
    return 1.0


def host_names(count: int) -> list[str]:
    return [f"gpu{number:02}" for number in range(1, count + 1)]


def log_text(hosts: Sequence[str], microseconds: Mapping[int, float], version: int = 22707, wrong: int = 0) -> str:
    """An allreduce with two GPUs on each host."""
    ranks = 2 * len(hosts)
    factor = 2 if 2 * min(microseconds) in microseconds else 1024
    lines = [f"# nccl-tests version 2.17.6 nccl-headers={version} nccl-library={version}",
             "# Collective test starting: all_reduce_perf",
             f"# nThread 1 nGpus 1 minBytes {min(microseconds)} maxBytes {max(microseconds)} "
             f"step: {factor}(factor) warmup iters: 5 iters: 20 agg iters: 1 validation: 1 graph: 0",
             "# Using devices"]
    lines += [f"#  Rank {rank} Group 0 Pid {4000 + rank} on {hosts[rank // 2]} device {rank % 2} "
              f"[0000:{18 + 10 * (rank % 2)}:00] NVIDIA H100 80GB HBM3" for rank in range(ranks)]
    lines.append("#       size count type redop root time algbw busbw #wrong time algbw busbw #wrong")
    for size, time in microseconds.items():
        algbw = size / time / 1e3
        lines.append(f"{size:12} {size // 4:10} float sum -1" +
                     f" {time:8.2f} {algbw:7.2f} {algbw * 2 * (ranks - 1) / ranks:7.2f} {wrong}" * 2)
    lines += [f"# Out of bounds values : {wrong} {'FAILED' if wrong else 'OK'}",
              "# Collective test concluded: all_reduce_perf"]
    return "\n".join(lines) + "\n"


def noisy_times(rng: random.Random, noise: float, night: int, hosts: Sequence[str], slowdown: Slowdown,
                sweep: Mapping[int, float] = MICROSECONDS) -> dict[int, float]:
    """A job is as slow as its slowest host. Each host is also up to 2% off the others for good."""
    level = max(random.Random(host).uniform(0.98, 1.02) for host in hosts)
    return {size: usual * level * max(slowdown(night, host, size) for host in hosts) * rng.gauss(1, noise)
            for size, usual in sweep.items()}


def write_nights(folder: Path, rng: random.Random, hosts: Sequence[str], nights: int, slowdown: Slowdown = steady,
                 noise: float = 0.01, shared_noise: float = 0, sweep: Mapping[int, float] = MICROSECONDS) -> list[Path]:
    """One file for each night, in which each host runs alone. `shared_noise` is the same for all of a night's runs."""
    paths = [folder / f"night{night:02}.log" for night in range(nights)]
    for night, path in enumerate(paths):
        shared = rng.gauss(1, shared_noise)
        runs = [noisy_times(rng, noise, night, [host], slowdown, sweep) for host in hosts]
        path.write_text("".join(log_text([host], {size: shared * time for size, time in times.items()})
                                for host, times in zip(hosts, runs)))
    return paths
