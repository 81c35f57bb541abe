"""Compares `ringside replay --exact` and `ringside convert` with the real SimGrid.

RINGSIDE_SEEDS=FIRST:END chooses other or more random cases.
"""
import json
import os
import random
import re
import shutil
import subprocess

import pytest

from commands import RINGSIDE
from random_platforms import KINDS, random_options, random_platform
from random_traces import random_trace

SEEDS = range(*map(int, os.environ.get("RINGSIDE_SEEDS", "0:90").split(":")))

pytestmark = pytest.mark.skipif(not shutil.which("smpirun"), reason="SimGrid's smpirun is not installed")


def write_case(folder, platform, hosts, lines):
    (folder / "platform.xml").write_text(platform)
    (folder / "hosts.txt").write_text("".join(f"{host}\n" for host in hosts))
    (folder / "trace.txt").write_text("".join(lines))


def simgrid_seconds(folder, trace, ranks, options=()):
    """None if SimGrid crashes."""
    (folder / "trace.list").write_text(f"{trace}\n")
    done = subprocess.run(
        ["smpirun", "-no-privatize", "-np", str(ranks), "-platform", "platform.xml", "-hostfile", "hosts.txt",
         "-replay", "trace.list", "--cfg=network/optim:Full", "--log=smpi_replay.fmt:%.15r%e%m%n",
         *(f"--cfg={option}" for option in options)],
        cwd=folder, capture_output=True, text=True, errors="replace", timeout=120)
    (folder / "simgrid.log").write_text(done.stderr)
    found = re.search(r"^(\S+) Simulation time", done.stderr, re.MULTILINE)
    # With eager sends it lets a small message overtake a large one, and then deadlocks.
    assert found or done.returncode != 0 or "async-small-thresh" in done.stderr, done.stderr
    return float(found[1]) if found else None


def ringside_seconds(folder, options=()):
    done = subprocess.run(
        [RINGSIDE, "replay", "trace.txt", "--machine", "platform.xml", "--hostfile", "hosts.txt", "--exact",
         "--format", "json", *(f"--cfg={option}" for option in options)],
        cwd=folder, capture_output=True, text=True, timeout=120)
    assert done.returncode == 0, done.stderr + done.stdout
    return json.loads(done.stdout)["seconds"]


@pytest.mark.parametrize("seed", SEEDS)
def test_random_case_takes_simgrids_time(seed, tmp_path):
    rng = random.Random(seed)
    platform, hosts = random_platform(rng, KINDS[seed % len(KINDS)])
    ranks = rng.choice([2, 3, 4, 5, 7, 8, 12, 16, 19])
    programs = random_trace(rng, ranks)
    write_case(tmp_path, platform, rng.sample(hosts, min(ranks, len(hosts))), sum(programs, []))
    options = random_options(rng, ranks)
    (tmp_path / "options.txt").write_text("\n".join(options))
    expected = simgrid_seconds(tmp_path, "trace.txt", ranks, options)
    if expected is None:
        pytest.skip("SimGrid crashes on this case")
    assert ringside_seconds(tmp_path, options) == pytest.approx(expected, rel=1e-6)


OLD_TRACES = {
    "displacements and types": """
        0 init 1;1 init 1;2 init 1
        0 allToAllV 3e5 0 1e5 2e5 0 0 100000 7000 0 3000 4000 0 0 3000
        1 allToAllV 8000 3000 0 5000 0 3000 3000 106000 1e5 0 6000 0 1e5 1e5
        2 allToAllV 1e4 4000 6000 0 0 4000 10000 205000 2e5 5000 0 0 2e5 205000
        0 allGatherV 700 700 800 900 0 700 1500 1 1;1 allGatherV 800 700 800 900 0 700 1500 1 1
        2 allGatherV 900 700 800 900 0 700 1500 1 1
        0 allReduce 5e4 1e6 40;1 allReduce 5e4 1e6 40;2 allReduce 5e4 1e6 40""",
    "wait for the newest of one pair, without init": """
        0 Isend 1 1e7;0 Isend 1 1e5;0 wait;0 compute 1e9;0 wait;0 wait
        1 Irecv 0 1e7;1 Irecv 0 1e5;1 test;1 waitAll;1 send 2 300 1;2 recv 1 300 1
        0 barrier;1 barrier;2 barrier""",
}


@pytest.mark.parametrize("name", OLD_TRACES)
def test_simgrid_replays_a_converted_trace_to_the_same_time(name, tmp_path):
    platform, hosts = random_platform(random.Random(1), "FLAT")
    write_case(tmp_path, platform, hosts, OLD_TRACES[name].replace(";", "\n"))
    subprocess.run([RINGSIDE, "convert", "trace.txt", "-o", "new.txt"], cwd=tmp_path, check=True)
    assert simgrid_seconds(tmp_path, "new.txt", 3) == pytest.approx(ringside_seconds(tmp_path), rel=1e-6)
