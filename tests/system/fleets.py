"""Writes the logs that nccl-tests would print on made-up fleets of DGX H100 nodes, from Ringside's own predictions."""
import functools
import json
import random

from commands import RINGSIDE, run

PROGRAMS = {"allreduce": "all_reduce", "allgather": "all_gather", "reduce_scatter": "reduce_scatter",
            "broadcast": "broadcast", "reduce": "reduce", "alltoall": "alltoall", "sendrecv": "sendrecv",
            "gather": "gather", "scatter": "scatter", "alltoallv": "alltoallv"}


def host(number):
    return f"gpu-{number:04}"


@functools.cache
def predicted_rows(collective, nodes):
    words = ["predict", collective.replace("alltoallv", "alltoall"), "--machine", "dgx-h100", "--nodes", nodes,
             "--sizes", "2M:8G:4", "--format", "json"]
    return json.loads(run([RINGSIDE, *words]).stdout)["runs"][0]["rows"]


def log_text(collective, hosts, share=1.0):
    """The run reaches `share` of the predicted bandwidth."""
    lines = ["# nccl-tests version 2.17.6 nccl-headers=22707 nccl-library=22707",
             f"# Collective test starting: {PROGRAMS[collective]}_perf",
             "# nThread 1 nGpus 1 minBytes 2097152 maxBytes 8589934592 step: 4(factor) warmup iters: 1 iters: 20 "
             "agg iters: 1 validation: 1 graph: 0", "#", "# Using devices"]
    lines += [f"#  Rank {rank} Group 0 Pid {4000 + rank} on {hosts[rank // 8]} device {rank % 8} "
              f"[0000:{24 + 16 * (rank % 8):02x}:00] NVIDIA H100 80GB HBM3" for rank in range(8 * len(hosts))]
    lines += ["#", "#       size count type redop root time algbw busbw #wrong time algbw busbw #wrong"]
    for row in predicted_rows(collective, len(hosts)):
        algbw, busbw = row["algbw_gbs"] * share, row["busbw_gbs"] * share
        cells = f"  {row['seconds'] * 1e6 / share:.1f}  {algbw:.2f}  {busbw:.2f}  0"
        lines.append(f"{row['total_bytes']:12}  {row['total_bytes'] // 4}  float  sum  -1{cells}{cells}")
    return "\n".join([*lines, "# Out of bounds values : 0 OK", "# Avg bus bandwidth    : 1", ""])


def write_pairs(folder, nodes, slow=(), slow_leaf=None):
    """Each node runs with two neighbours in its leaf of 16 and with two nodes of other leaves. Gives the options
    that tell `check` the leaves."""
    folder.mkdir()
    noise = random.Random(1)
    for first in range(1, nodes + 1):
        for second in first % nodes + 1, (first + 16) % nodes + 1:
            crosses = ((first - 1) // 16 == slow_leaf) != ((second - 1) // 16 == slow_leaf)
            share = (0.5 if first in slow or second in slow else 0.3 if crosses else 1) * noise.uniform(0.96, 1)
            pair = [host(first), host(second)]
            (folder / f"{'_'.join(pair)}.log").write_text(log_text("allreduce", pair, share))
    leaves = " ".join(f"gpu-[{first:04}-{first + 15:04}]" for first in range(1, nodes, 16))
    return ["--machine", "dgx-h100", "--set", f"hosts={leaves}"]


def write_ten_collectives(folder, shares):
    folder.mkdir()
    for collective in PROGRAMS:
        text = log_text(collective, [host(1), host(2)], shares.get(collective, 0.97))
        (folder / f"{collective}.log").write_text(text)
