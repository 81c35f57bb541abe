#!/usr/bin/env python3
"""Measures `ringside read` on generated NCCL debug logs. The targets: 200 MB/s, and 200 MB of memory for 1 GB."""
import argparse
import json
from pathlib import Path
from typing import Callable, Iterator

from lib.measure import PROJECT, RINGSIDE, WORK, median_run, print_header, print_row

RANKS = 1024
GPUS_PER_NODE = 8
LEAST_MB_PER_SECOND = 200
MOST_MB = 200


def prefix(rank: int) -> str:
    device = rank % GPUS_PER_NODE
    return f"gpu-node{rank // GPUS_PER_NODE:04}:{4100 + device}:{4200 + device} [{device}] NCCL INFO "


def start_up() -> Iterator[str]:
    """Nearly every line is evidence, and each comes from another host than the last: the slowest kind."""
    ranks = sorted(range(RANKS), key=lambda rank: rank % GPUS_PER_NODE)
    for rank in ranks:
        yield f"{prefix(rank)}comm 0x55d0c8a0 rank {rank} nRanks {RANKS} nNodes {RANKS // GPUS_PER_NODE} localRanks 8\n"
    for channel in range(16):
        for rank in ranks:
            device = rank % GPUS_PER_NODE
            start = f"{prefix(rank)}Channel {channel:02}/0 : {rank}[{device}] -> "
            yield f"{start}{rank ^ 1}[{device ^ 1}] via P2P/CUMEM\n"
            yield f"{start}{(rank + GPUS_PER_NODE) % RANKS}[{device}] [send] via NET/IB/{device}/GDRDMA\n"


def calls() -> Iterator[str]:
    """What the COLL and TUNING subsystems print for each call, which is how real logs grow this large."""
    for call in range(16):
        size = 1024 << call
        for rank in range(RANKS):
            yield (f"{prefix(rank)}AllReduce: opCount {call:x} sendbuff 0x7f3a2c000000 recvbuff 0x7f3a4c000000 count "
                   f"{size // 4} datatype 7 op 0 root 0 comm 0x55d0c8a0 [nranks={RANKS}] stream 0x55d0c7f0\n")
            yield f"{prefix(rank)}AllReduce: {size} Bytes -> Algo RING proto SIMPLE channel{{Lo..Hi}}={{0..15}}\n"


def write_log(path: Path, lines: Callable[[], Iterator[str]], size: float) -> None:
    """The example log, with debug lines put before its table."""
    head, marker, table = (PROJECT / "examples/logs/healthy.log").read_text().partition("#       size")
    block = "".join(lines())
    with path.open("w") as log:
        log.write(head)
        while log.tell() < size:
            log.write(block)
        log.write(marker + table)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--megabytes", type=float, default=1000, help="the size of the larger logs")
    largest = parser.parse_args().megabytes
    WORK.mkdir(parents=True, exist_ok=True)
    path = WORK / "debug.log"
    print_header(f"Reading the debug log of {RANKS:,} ranks", "Lines", "Log", "CPU time", "Speed", "Peak", "Target")
    try:
        for name, lines in (("connections", start_up), ("calls and tuning", calls)):
            for wanted in (largest / 10, largest):
                write_log(path, lines, wanted * 1e6)
                megabytes = path.stat().st_size / 1e6
                run = median_run([RINGSIDE, "read", str(path), "--format", "json"], runs=3)
                if not json.loads(run.output)["runs"][0]["rows"]:
                    raise SystemExit("the table after the debug lines was not read")
                speed = megabytes / run.cpu_seconds
                met = speed >= LEAST_MB_PER_SECOND and run.peak_bytes <= MOST_MB * 1e6
                print_row(name, f"{megabytes:,.0f} MB", f"{run.cpu_seconds:.3g} s", f"{speed:,.0f} MB/s",
                          f"{run.peak_bytes / 1e6:.0f} MB", "met" if met else "MISSED")
    finally:
        path.unlink(missing_ok=True)


if __name__ == "__main__":
    main()
