#!/usr/bin/python3 -IS
"""Stands in for a program of nccl-tests, under srun or under the name mpirun, where it starts nothing.

Like the real one, it fails if it sees too few GPUs. Rank 0 prints what DGX H100 nodes would give, as ../fleet.json
changes it:
  nics    {HOST: [GPU]} whose NICs have half their speed       dead   hosts that fail every job across nodes
  hang    a program that hangs while the file ../faulty exists    share  of its speed that every NIC has
  gpu     the name that the GPUs print
  wrong   the number of wrong values in each row
  stall   the rows after which a burn-in hangs while ../faulty exists
  fall   the row from which it has half its speed"""
import getopt
import json
import os
import subprocess
import sys
import time
from pathlib import Path

HOME = Path(sys.argv[0]).absolute().parents[1]


def job_of_mpirun(words):
    if words == ["--version"]:
        print("mpirun (Open MPI) 4.1.4")
        sys.exit()
    hosts = [entry.split(":")[0] for entry in words[words.index("-H") + 1].split(",")]
    per_node = int(words[words.index("-np") + 1]) // len(hosts)
    variables = dict(value.split("=", 1) for flag, value in zip(words, words[1:]) if flag == "-x" and "=" in value)
    gpus = variables.get("CUDA_VISIBLE_DEVICES", ",".join(map(str, range(per_node)))).split(",")
    return hosts, gpus, words[next(i for i, word in enumerate(words) if word.endswith("_perf")):]


def job_of_srun():
    """Each rank leaves word of where it runs, and rank 0 waits for all."""
    gpus = os.environ.get("CUDA_VISIBLE_DEVICES", "").split(",")
    if gpus == [""] or int(os.environ["SLURM_LOCALID"]) >= len(gpus):
        sys.exit("Invalid number of GPUs: 1 requested but only 0 were found.")
    step = HOME / "records" / f"{os.environ['SLURM_JOB_ID']}.{os.environ['SLURM_STEP_ID']}"
    rank, ranks = int(os.environ["SLURM_PROCID"]), int(os.environ["SLURM_NTASKS"])
    os.symlink(os.environ["SLURMD_NODENAME"], f"{step}.{rank}")
    if rank > 0:
        sys.exit()
    while not all(os.path.islink(f"{step}.{other}") for other in range(ranks)):
        time.sleep(0.02)
    hosts = list(dict.fromkeys(os.readlink(f"{step}.{other}") for other in range(ranks)))
    return hosts, gpus[:ranks // len(hosts)], sys.argv


def size(word):
    return int(word.rstrip("KMG")) << {"K": 10, "M": 20, "G": 30}.get(word[-1], 0)


def bus_bandwidth(name, hosts, gpus, fleet):
    if len(hosts) == 1:
        return 470 if len(gpus) > 4 else 360
    slow = any(str(gpu) in gpus for host in hosts for gpu in fleet.get("nics", {}).get(host, []))
    ranks = len(hosts) * len(gpus)
    gbs = 45 * (ranks - 1) / (ranks - len(gpus)) if name == "alltoall_perf" else 46 * len(gpus)
    return gbs * fleet.get("share", 1) * (0.5 if slow else 1)


def main():
    hosts, gpus, words = job_of_mpirun(sys.argv[1:]) if sys.argv[0].endswith("mpirun") else job_of_srun()
    name, fleet = os.path.basename(words[0]), json.loads((HOME / "fleet.json").read_text())
    flags = {"-N": "1"} | dict(getopt.getopt(words[1:], "g:b:e:f:n:w:N:")[0])
    with open(HOME / "launches", "a") as launches:
        launches.write(f"{name} {','.join(hosts)} {','.join(gpus)}\n")
    ranks, first, last = len(hosts) * len(gpus), size(flags["-b"]), size(flags["-e"])
    print(f"# nccl-tests version 2.17.6 nccl-headers=22707 nccl-library=22707\n# Collective test starting: {name}\n"
          f"# nThread 1 nGpus 1 minBytes {first} maxBytes {last} step: {flags['-f']}(factor) warmup iters: 1 "
          f"iters: {flags['-n']} agg iters: 1 validation: 1 graph: 0\n#\n# Using devices")
    for rank in range(ranks):
        node, device = divmod(rank, len(gpus))
        print(f"#  Rank {rank} Group 0 Pid {4000 + rank} on {hosts[node]} device {device} "
              f"[0000:{24 + 16 * int(gpus[device]):02x}:00] {fleet.get('gpu', 'NVIDIA H100 80GB HBM3')}")
    print("#\n#       size count type redop root time algbw busbw #wrong time algbw busbw #wrong", flush=True)
    if len(hosts) > 1 and set(hosts) & set(fleet.get("dead", [])):
        sys.exit(f"{hosts[0]}: Test NCCL failure common.cu:1005 'unhandled system error'")
    if name == fleet.get("hang") and (HOME / "faulty").exists():
        (HOME / "hanging").touch()
        subprocess.run(["sleep", "300"])
    gbs = bus_bandwidth(name, hosts, gpus, fleet)
    algbw = gbs * ranks / max(ranks - 1, 1) / (2 if name == "all_reduce_perf" else 1)
    sizes = [first * int(flags["-f"]) ** step for step in range(40) if first * int(flags["-f"]) ** step <= last]
    wrong = fleet.get("wrong", 0)
    for row, total in enumerate(sizes * int(flags["-N"])):
        if row == fleet.get("fall"):
            gbs, algbw = gbs / 2, algbw / 2
        if row == fleet.get("stall") and (HOME / "faulty").exists():
            sys.stdout.flush()
            subprocess.run(["sleep", "300"])
        print(f"{total:12} {total // 4} float sum -1" + f" {total / algbw / 1e3:.2f} {algbw:.2f} {gbs:.2f} {wrong}" * 2)
    print(f"# Out of bounds values : 0 OK\n# Avg bus bandwidth    : {gbs:.2f}\n#\n# Collective test concluded: {name}")
    sys.exit(1 if wrong else 0)


main()
