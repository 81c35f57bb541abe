"""A small PyTorch job on Gloo over loopback, with a seeded fault: training_job.py FOLDER SCENARIO...

Each scenario leaves its four ranks' flight-recorder dumps or profiler traces in FOLDER/SCENARIO.
"""
import os
import signal
import sys
import tempfile
import threading
import time
from pathlib import Path

os.environ.update(GLOO_SOCKET_IFNAME="lo", TORCH_FR_BUFFER_SIZE="2000", OMP_NUM_THREADS="1")

import torch  # noqa: E402
import torch.distributed as dist  # noqa: E402

RANKS = 4
FAULTY_STEP = 5
PATIENCE = 3


def dump(folder, rank):
    """Even ranks write pickles, and odd ones JSON."""
    recorder = torch._C._distributed_c10d
    data = recorder._dump_fr_trace_json() if rank % 2 else recorder._dump_fr_trace()
    (folder / f"trace_rank_{rank}").write_bytes(data)


def hang(scenario, folder, rank):
    tensor = [dist.new_group(ranks, group_desc="tensor") for ranks in ([0, 1], [2, 3])][rank // 2]
    data = [dist.new_group(ranks, group_desc="data") for ranks in ([0, 2], [1, 3])][rank % 2]

    def forward():
        dist.all_reduce(torch.ones(256), group=tensor)

    def reduce_gradients():
        dist.all_reduce(torch.ones(1024), group=data)

    def log_loss():
        dist.all_reduce(torch.ones(1))

    def train():
        for step in range(8):
            calls = [forward, reduce_gradients, log_loss]
            if step == FAULTY_STEP:
                reached.set()
                if (scenario, rank) in (("stall", 2), ("death", 1)):
                    time.sleep(100)
                if (scenario, rank) == ("skip", 3):
                    calls.remove(reduce_gradients)
                if (scenario, rank) == ("swap", 1):
                    calls = [log_loss, forward, reduce_gradients]
            for call in calls:
                call()

    reached = threading.Event()
    threading.Thread(target=train, daemon=True).start()
    reached.wait()
    time.sleep(PATIENCE)
    if (scenario, rank) != ("death", 1):
        dump(folder, rank)


def profile(scenario, folder, rank):
    model = torch.nn.parallel.DistributedDataParallel(torch.nn.Linear(64, 64))
    optimizer = torch.optim.SGD(model.parameters(), lr=0.1)
    schedule = torch.profiler.schedule(wait=1, warmup=1, active=6)
    with torch.profiler.profile(schedule=schedule, record_shapes=True) as profiler:
        for _ in range(8):
            with torch.profiler.record_function("load_batch"):
                time.sleep(0.25 if (scenario, rank) == ("slow-input", 2) else 0.15)
            model(torch.ones(8, 64)).sum().backward()
            optimizer.step()
            profiler.step()
    profiler.export_chrome_trace(str(folder / f"rank{rank}.json"))


def run_scenario(scenario, folder):
    folder.mkdir(parents=True)
    done, say_done = os.pipe()
    children = []
    with tempfile.TemporaryDirectory() as meeting_place:
        try:
            for rank in range(RANKS):
                children.append(os.fork())
                if children[-1] != 0:
                    continue
                # A rank that left would end the others' waits with an error, so it stays until all are done.
                signal.alarm(120)
                try:
                    dist.init_process_group("gloo", f"file://{meeting_place}/store", rank=rank, world_size=RANKS)
                    (profile if scenario.endswith("-input") else hang)(scenario, folder, rank)
                except BaseException as error:
                    print(repr(error), file=sys.stderr)
                os.write(say_done, b".")
                signal.pause()
            os.close(say_done)
            for _ in children:
                os.read(done, 1)
        finally:
            for child in children:
                os.kill(child, signal.SIGKILL)
                os.waitpid(child, 0)


if __name__ == "__main__":
    # The optimiser imports much, which the ranks then needn't each.
    torch.optim.SGD([torch.ones(1, requires_grad=True)], lr=0.1)
    for name in sys.argv[2:]:
        run_scenario(name, Path(sys.argv[1]) / name)
