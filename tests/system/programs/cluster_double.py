#!/usr/bin/python3 -IS
"""Stands in for Open MPI's mpirun and a cluster. It starts nothing, and prints what all_reduce_perf would.

cluster.json, beside it, says how the cluster behaves:
  gbs     the bus bandwidth          slow    {HOST: the bus bandwidth of any job across nodes that has it}
  gpu     the GPUs' name             leaf    the hosts behind bad uplinks, which give a fifth
  names   {HOST: what it prints}     gpus    the device numbers of a node's ranks
  split   a divisor of the ranks     lines   further lines, in which $NAME is a variable's value
  status  the exit status            jitter  by how much each launch is slower than the one before
  sizes   those of the table         noise   the relative scatter of each row
  settings  {"A=1 B=2": keys that hold under those variables}
  times   a factor for each size     wrong   the wrong values in each row
  last_status   the exit status after a whole table
  slow_alone    {HOST: its bus bandwidth in a job of one node}"""
import json
import os
import random
import string
import sys
from pathlib import Path

words = sys.argv[1:]
if words == ["--version"]:
    print("mpirun (Open MPI) 4.1.4")
    sys.exit()
home = Path(sys.argv[0]).parent
cluster = json.loads((home / "cluster.json").read_text())
variables = dict(os.environ) | dict(value.split("=", 1) for flag, value in zip(words, words[1:])
                                    if flag == "-x" and "=" in value)
for setting, behaviour in cluster.get("settings", {}).items():
    if all(variables.get(name) == value for name, value in (word.split("=") for word in setting.split())):
        cluster = cluster | behaviour
hosts = [entry.split(":")[0] for entry in words[words.index("-H") + 1].split(",")]
per_node = int(words[words.index("-np") + 1]) // len(hosts)
ranks = per_node * len(hosts)
group = cluster.get("split", ranks)

gbs = float(variables.get("GBS", cluster.get("gbs", 470)))
if len(hosts) > 1:
    gbs = min(gbs, *(cluster.get("slow", {}).get(host, gbs) for host in hosts))
    gbs /= 5 if len({host in cluster.get("leaf", []) for host in hosts}) > 1 else 1
else:
    gbs = cluster.get("slow_alone", {}).get(hosts[0], gbs)
with open(home / "launches", "a") as launches:
    gbs /= 1 + cluster.get("jitter", 0) * launches.tell()
    scatter = random.Random(launches.tell())
    launches.write(".")

sizes = cluster.get("sizes", [4 << 30, 8 << 30])
print("# nccl-tests version 2.17.6 nccl-headers=22707 nccl-library=22707\n# Collective test starting: all_reduce_perf\n"
      f"# nThread 1 nGpus 1 minBytes {sizes[0]} maxBytes {sizes[-1]} step: {sizes[1] // sizes[0]}(factor) "
      "warmup iters: 1 iters: 20 agg iters: 1 validation: 1 graph: 0\n#\n# Using devices")
for rank in range(ranks):
    host, device = hosts[rank // per_node], cluster.get("gpus", range(per_node))[rank % per_node]
    print(f"#  Rank {rank} Group {rank // group} Pid {4000 + rank} on {cluster.get('names', {}).get(host, host)} "
          f"device {device} [0000:{24 + 16 * device:02x}:00] {cluster.get('gpu', 'Double')}")
for line in cluster.get("lines", []):
    print(string.Template(line).substitute(variables))
if cluster.get("status"):
    sys.exit(cluster["status"])
print("#\n#       size count type redop root time algbw busbw #wrong time algbw busbw #wrong")
for size, factor in zip(sizes, cluster.get("times", [1] * len(sizes))):
    busbw = gbs / factor / scatter.gauss(1, cluster.get("noise", 0))
    algbw = busbw * group / (2 * (group - 1))
    print(f"{size:12} {size // 4} float sum -1" +
          f" {size / algbw / 1e3:.2f} {algbw:.2f} {busbw:.2f} {cluster.get('wrong', 0)}" * 2)
print(f"# Out of bounds values : 0 OK\n# Avg bus bandwidth    : {gbs:.2f}\n#")
print("# Collective test concluded: all_reduce_perf")
sys.exit(cluster.get("last_status", 0))
