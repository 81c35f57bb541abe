#!/usr/bin/python3 -IS
"""Stands in for a program of nccl-tests, under that program's name. It refuses flags that the real one lacks, leaves a
record of what each rank was given in ../records, and prints a table at 100 GB/s of bus bandwidth.

With DOUBLE_FAULT, and for as long as the file ../faulty exists, it stops after its first row:
hang, deaf (hangs and ignores SIGTERM), fail, or flood (prints without end)."""
import getopt
import json
import os
import signal
import socket
import sys
import time

HOME = os.path.dirname(os.path.dirname(os.path.abspath(sys.argv[0])))
NAME = os.path.basename(sys.argv[0])


def number(default, *names):
    return int(next((os.environ[name] for name in names if name in os.environ), default))


def size(word):
    return int(word.rstrip("KMG")) << {"K": 10, "M": 20, "G": 30}.get(word[-1], 0)


def misbehave(fault):
    if fault == "fail":
        print("node1: Test NCCL failure common.cu:1005 'unhandled system error'", flush=True)
        sys.exit(3)
    if fault == "deaf":
        signal.signal(signal.SIGTERM, signal.SIG_IGN)
    while fault == "flood":
        print("node1:1:1 [0] NCCL INFO " + "x" * 200, flush=True)
        time.sleep(0.0002)
    open(f"{HOME}/hanging", "w").close()
    time.sleep(300)


def main():
    pairs, rest = getopt.getopt(sys.argv[1:], "t:g:b:e:i:f:n:m:w:N:p:c:o:d:r:z:y:T:G:C:a:R:I:")
    assert not rest, rest
    flags = {"-b": "32M", "-e": "32M", "-f": "2", "-g": "1", "-n": "20", "-w": "1"} | dict(pairs)
    rank = number(0, "OMPI_COMM_WORLD_RANK", "PMI_RANK", "SLURM_PROCID")
    processes = number(1, "OMPI_COMM_WORLD_SIZE", "PMI_SIZE", "SLURM_NTASKS")
    per_node = number(processes, "OMPI_COMM_WORLD_LOCAL_SIZE", "MPI_LOCALNRANKS")
    with open(f"{HOME}/records/{time.time_ns()}-{os.getpid()}.json", "w") as record:
        json.dump({"name": NAME, "arguments": sys.argv[1:], "env": dict(os.environ), "rank": rank, "pid": os.getpid(),
                   "processes": processes, "host": socket.gethostname(), "cpus": sorted(os.sched_getaffinity(0))},
                  record)
    fault = os.environ.get("DOUBLE_FAULT") if os.path.exists(f"{HOME}/faulty") else None
    if rank > 0:
        return misbehave(fault) if fault in ("hang", "deaf") else None

    gpus, first, last = int(flags["-g"]), size(flags["-b"]), size(flags["-e"])
    ranks = processes * gpus
    print(f"# nccl-tests version 2.17.6 nccl-headers=22707 nccl-library=22707\n# Collective test starting: {NAME}\n"
          f"# nThread 1 nGpus {gpus} minBytes {first} maxBytes {last} step: {flags['-f']}(factor) warmup iters: "
          f"{flags['-w']} iters: {flags['-n']} agg iters: 1 validation: 1 graph: 0\n#\n# Using devices")
    for gpu in range(ranks):
        node, device = divmod(gpu, per_node * gpus)
        host = f"node{node + 1}" if node > 0 else socket.gethostname()
        print(f"#  Rank {gpu} Group 0 Pid {4000 + gpu // gpus} on {host} device {device} [0x{24 + device:x}] Double")
    print("#\n#       size count type redop root time algbw busbw #wrong time algbw busbw #wrong")
    algbw = 100 / ((2 if NAME == "all_reduce_perf" else 1) * max(ranks - 1, 1) / ranks)
    while first <= last:
        print(f"{first:12} {first // 4} float sum -1" + f" {first / algbw / 1e3:.4f} {algbw:.2f} 100.00 0" * 2,
              flush=True)
        if fault:
            misbehave(fault)
        first *= int(flags["-f"])
    print(f"# Out of bounds values : 0 OK\n# Avg bus bandwidth    : 100\n#\n# Collective test concluded: {NAME}")


main()
