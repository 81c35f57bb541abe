"""How fast `ringside check` reads a training job's files, and in how much memory. --long adds the largest inputs."""
import gzip
import json
import os
import pickle
import shutil
import statistics
import sys
import time
from pathlib import Path
from typing import Any

from lib.measure import REFERENCE_DATA, RINGSIDE, WORK, measure, print_header, print_row

FOLDER = WORK / "training"
SAMPLE = REFERENCE_DATA / "training/kineto/ddp-v100-rank1of2/rank-1.json.gz"


def print_check(name: str, path: Path, status: int, runs: int = 1) -> None:
    began = time.monotonic()
    results = [measure([RINGSIDE, "check", str(path)]) for _ in range(runs)]
    wall = (time.monotonic() - began) / runs
    if results[0].status != status:
        raise SystemExit(results[0].output)
    print_row(name, f"{statistics.median(one.cpu_seconds for one in results):.2f} s", f"{wall:.2f} s",
              f"{results[0].peak_bytes / 1e6:.0f} MB")


def time_sample() -> None:
    trace = FOLDER / "sample.json"
    trace.write_bytes(gzip.decompress(SAMPLE.read_bytes()))
    print_check(f"A real trace of {trace.stat().st_size / 1e6:.0f} MB", trace, 3, 9)
    print_check("The same, gzipped", SAMPLE, 3, 9)
    words = trace.read_text()
    seconds = []
    for _ in range(5):
        began = time.process_time()
        json.loads(words)
        seconds.append(time.process_time() - began)
    print_row("Python's `json.loads` on its text", f"{statistics.median(seconds):.2f} s", "", "")


def write_long_trace(path: Path, size: int) -> None:
    """Each step has 500 operators, each with an inner one, a launch and a kernel; every 25th is an allreduce."""
    def event(category: str, name: str, thread: int, begin: int, length: int, arguments: str) -> str:
        return (f'  {{\n    "ph": "X", "cat": "{category}", "name": "{name}", "pid": 4242, "tid": {thread},\n'
                f'    "ts": {begin}.125, "dur": {length}.5,\n    "args": {{\n      {arguments}\n    }}\n  }},\n')

    shapes = '"External id": 1, "Input Dims": [[4096, 4096], [4096]], "Input type": ["float", "float"]'
    call = ', "Collective name": "allreduce", "In msg nelems": 65536, "dtype": "Float", "Process Group Name": "0"'
    with path.open("w") as file:
        file.write('{"distributedInfo": {"rank": 0, "world_size": 2}, "traceEvents": [\n')
        step = 0
        while file.tell() < size:
            step += 1
            events = [event("user_annotation", f"ProfilerStep#{step}", 1, 50000 * step, 49999, shapes)]
            for number in range(500 * step, 500 * step + 500):
                launch = f'"External id": {number}, "cbid": 211, "correlation": {number}'
                kernel = f'{launch}, "stream": 7, "grid": [8, 1, 1], "block": [256, 1, 1], "registers per thread": 96'
                reduces = number % 25 == 0
                events += [event("cpu_op", "aten::linear", 1, 100 * number, 40, shapes),
                           event("cpu_op", "aten::addmm", 1, 100 * number + 1, 30, shapes),
                           event("cuda_runtime", "cudaLaunchKernel", 1, 100 * number + 10, 5, launch),
                           event("kernel", "ncclDevKernel_AllReduce" if reduces else f"gemm_{number % 40}", 7,
                                 100 * number + 20, 60, kernel + call if reduces else kernel)]
            file.write("".join(events))
        file.write("{}]}\n")


def write_dumps(folder: Path, ranks: int, entries: int) -> None:
    """All wait in the last call, which the last rank never made. The dumps that are alike are links to one file."""
    def dump(count: int) -> bytes:
        calls: list[dict[str, Any]] = [
            {"record_id": number, "pg_id": 0, "process_group": ("0", "default_pg"), "collective_seq_id": number + 1,
             "p2p_seq_id": 0, "op_id": number, "profiling_name": "nccl:all_reduce",
             "time_created_ns": 10 ** 18 + number, "input_sizes": [[1024, 1 + number % 7]], "input_dtypes": ["Float"],
             "output_sizes": [[1024, 1 + number % 7]],
             "output_dtypes": ["Float"], "state": "completed" if number + 1 < entries else "scheduled",
             "retired": number + 1 < entries, "timeout_ms": 600000, "is_p2p": False} for number in range(count)]
        return pickle.dumps({"pg_config": {"0": {"ranks": str(list(range(ranks)))}}, "entries": calls}, 2)

    folder.mkdir()
    (folder / "rank_0").write_bytes(dump(entries))
    for rank in range(1, ranks - 1):
        os.link(folder / "rank_0", folder / f"rank_{rank}")
    (folder / f"rank_{ranks - 1}").write_bytes(dump(entries - 1))


def main() -> None:
    shutil.rmtree(FOLDER, ignore_errors=True)
    FOLDER.mkdir(parents=True)
    print_header("Training jobs", "Input", "CPU time", "Wall clock", "Peak")
    if SAMPLE.exists():
        time_sample()
    megabytes, ranks = (2000, 16384) if "--long" in sys.argv else (200, 1024)
    write_long_trace(FOLDER / "long.json", megabytes * 10 ** 6)
    print_check(f"A generated trace of {megabytes:,} MB", FOLDER / "long.json", 3)
    write_dumps(FOLDER / "dumps", ranks, 2000)
    print_check(f"Generated dumps of {ranks:,} ranks, with 2,000 entries each", FOLDER / "dumps", 1)
    shutil.rmtree(FOLDER)


if __name__ == "__main__":
    main()
