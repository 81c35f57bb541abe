"""Records real MPI programs on this host, under each library, and replays them."""
import json
import os
import random
import re
import signal
import subprocess
from pathlib import Path

import pytest

from commands import BIN, PROJECT, RINGSIDE, require, ringside_json, run
from random_platforms import random_platform
from schema import validated
from test_against_simgrid import simgrid_seconds, write_case

MELT = Path("/usr/share/lammps/examples/melt/in.melt")
HPCC_INPUT = Path("/usr/share/doc/hpcc/examples/_hpccinf.txt")
ONE_THREAD = {"OMP_NUM_THREADS": "1", "OPENBLAS_NUM_THREADS": "1"}


def record_words(mpi, ranks, *program, options=()):
    require(BIN / f"libringside-record-{mpi.family}.so")
    return [RINGSIDE, "record", "-o", "t.list", *options, "--", *mpi.command(ranks, *program)]


def record(mpi, folder, ranks, *program, options=(), before=(), status=0):
    words = [*before, *record_words(mpi, ranks, *program, options=options)]
    return run(words, status, timeout=600, cwd=folder, env=mpi.environment | ONE_THREAD)


def summary(mpi, folder, ranks, *program):
    return validated("record", json.loads(record(mpi, folder, ranks, *program, options=["--format", "json"]).stdout))


def replay(folder, machine="cpu-cluster", *options):
    result = ringside_json("replay", "t.list", "--machine", machine, *options, cwd=folder, timeout=600)
    assert result["findings"] == []
    return result


def actions(folder, rank):
    """Without the rank, the computing, and the first and last lines."""
    lines = (folder / f"t.list_files/rank-{rank}.txt").read_text().splitlines()
    return [line.split(" ", 1)[1] for line in lines[2:-1] if " compute " not in line]


@pytest.fixture
def patterns(mpi, compiled):
    return compiled(mpi, "patterns")


def test_a_plain_program_gives_a_trace_for_simgrid_too(mpi, patterns, tmp_path):
    assert "SimGrid can replay" in record(mpi, tmp_path, 3, patterns, "plain").stderr
    assert actions(tmp_path, 1) == [
        "irecv 0 5 4800 6", "isend 2 5 4800 6", "waitall", "barrier", "irecv 0 6 120000 6", "isend 2 6 120000 6",
        "waitall", "irecv 0 7 4 6", "wait 0 1 7", "bcast 2400 1 6", "reduce 11 0 1 1", "allreduce 12 0 0",
        "scan 13 0 1", "exscan 14 0 1", "gather 8 8 1 6 6", "scatter 12 12 1 6 6", "gatherv 8 4 8 12 1 6 6",
        "scatterv 4 8 12 8 1 6 6", "allgather 16 16 6 6", "allgatherv 8 4 8 12 6 6", "alltoall 20 20 6 6",
        "alltoallv 24 4 8 12 24 8 8 8 6 6", "reducescatter 1 2 3 0 1", "reducescatter 6 6 6 0 1", "barrier"]
    replay(tmp_path)
    require("smpirun")
    write_case(tmp_path, *random_platform(random.Random(1), "FAT_TREE"), [])
    ours = replay(tmp_path, "platform.xml", "--hostfile", "hosts.txt", "--exact")["seconds"]
    assert simgrid_seconds(tmp_path, (tmp_path / "t.list").read_text().strip(), 3) == pytest.approx(ours, rel=1e-6)


def test_communicators_and_non_blocking_collectives(mpi, patterns, tmp_path):
    extensions = summary(mpi, tmp_path, 4, patterns, "communicators")["extensions"]
    assert extensions == ["communicators", "non-blocking collectives", "waits out of order"]
    assert actions(tmp_path, 0) == [
        "comm 2 2 0", "bcast 100 0 6 comm=2", "recv 2 0 1 6 comm=2", "comm 3 2 0", "recv 2 0 100000 6 comm=3",
        "iallreduce 1000 0 0", "ibarrier comm=2", "wait_collective skip=1", "wait_collective"]
    replay(tmp_path)


def test_polls_probes_and_cancellations(mpi, patterns, tmp_path):
    assert summary(mpi, tmp_path, 2, patterns, "requests")["failed_polls"] > 0
    assert actions(tmp_path, 0)[:2] == ["ssend 1 1 1 6", "bsend 1 2 2 6"]
    assert actions(tmp_path, 1) == [
        "irecv 0 1 1 6", "wait 0 1 1", "probe 0 2", "recv 0 2 2 6", "probe 0 3", "recv 0 3 3 6", "irecv 0 4 4 6",
        "irecv 0 4 5 6", "wait 0 1 4 skip=1", "wait 0 1 4"] + ["irecv 0 6 6 6", "wait 0 1 6"] * 2
    # Rank 1 polled for 0.2 s, which is no computing.
    assert replay(tmp_path)["ranks"][1]["compute_seconds"] < 0.05


def test_computing_is_cpu_time(mpi, patterns, tmp_path):
    """Four ranks share a core. Each works for 0.2 s by its own CPU clock, and sleeps for 0.5 s."""
    record(mpi, tmp_path, 4, patterns, "work", before=["taskset", "-c", min(os.sched_getaffinity(0))])
    assert replay(tmp_path)["seconds"] == pytest.approx(0.2, rel=0.2)


def test_flops_scale_with_the_machine(openmpi4, compiled, tmp_path):
    record(openmpi4, tmp_path, 2, compiled(openmpi4, "patterns"), "work", options=["--flops", "18e9"])
    assert replay(tmp_path)["seconds"] == pytest.approx(0.1, rel=0.2)  # cpu-cluster does 36e9


def test_unrecorded_calls_are_counted(mpi, patterns, tmp_path):
    result = summary(mpi, tmp_path, 2, patterns, "one-sided")
    assert result["unrecorded_calls"] == {"MPI_Put": 2, "MPI_Win_allocate": 2, "MPI_Win_fence": 4, "MPI_Win_free": 2}
    assert [finding["code"] for finding in result["findings"]] == ["unrecorded-calls"]
    assert "10 communication calls were not recorded" in result["findings"][0]["message"]


def test_every_program_of_a_job_is_recorded(mpi, patterns, tmp_path):
    assert summary(mpi, tmp_path, 1, patterns, "plain", ":", "-np", 2, patterns, "plain")["ranks"] == 3


def test_a_failed_run_keeps_the_old_trace(mpi, patterns, tmp_path):
    (tmp_path / "t.list").write_text("old")
    assert "no trace was written" in record(mpi, tmp_path, 2, patterns, "abort", status=1).stderr
    assert [(path.name, path.read_text()) for path in tmp_path.iterdir()] == [("t.list", "old")]


def test_a_new_recording_replaces_a_larger_one(openmpi4, compiled, tmp_path):
    for ranks in 3, 2:
        record(openmpi4, tmp_path, ranks, compiled(openmpi4, "patterns"), "plain")
    assert sorted(path.name for path in tmp_path.rglob("*")) == ["rank-0.txt", "rank-1.txt", "t.list", "t.list_files"]


def test_ctrl_c_stops_the_program_and_leaves_nothing(mpi, patterns, tmp_path):
    with subprocess.Popen(record_words(mpi, 2, patterns, "hang"), cwd=tmp_path, env=mpi.environment,
                          stdin=subprocess.DEVNULL, stdout=subprocess.PIPE) as process:
        process.stdout.readline()
        process.send_signal(signal.SIGINT)
        process.communicate(timeout=30)  # it returns once no rank holds the pipe
    assert process.returncode == 130
    assert list(tmp_path.iterdir()) == []


def test_ranks_on_other_nodes_are_recorded(openmpi4, compiled, network, tmp_path):
    cluster = network(2)
    settings = {"OMPI_MCA_plm_rsh_agent": str(cluster.agent), "OMPI_MCA_btl": "self,tcp",
                "OMPI_MCA_oob_tcp_if_include": "eth0", "OMPI_MCA_btl_tcp_if_include": "eth0"}
    hosts = ",".join(node.address for node in cluster.nodes)
    words = record_words(openmpi4, 2, "-H", hosts, compiled(openmpi4, "patterns"), "plain")
    run(cluster.head.command(*words), cwd=tmp_path, env=openmpi4.environment | settings)
    assert len(replay(tmp_path)["ranks"]) == 2


def test_a_program_without_mpi_is_refused(openmpi4, tmp_path):
    assert "nothing was recorded" in record(openmpi4, tmp_path, 1, "true", status=2).stderr


def test_a_program_of_the_other_mpi_is_refused(openmpi4, mpich, compiled, tmp_path):
    program = compiled(mpich, "patterns")
    assert "expected one MPI for both" in record(openmpi4, tmp_path, 2, program, "plain", status=2).stderr
    wrong = record(mpich, tmp_path, 1, program, "plain", options=["--mpi", "openmpi"], status=1)
    assert "give --mpi mpich" in wrong.stderr


@pytest.mark.parametrize("ranks", [2, 4])
def test_lammps(openmpi4, ranks, tmp_path):
    require("lmp", MELT)
    assert summary(openmpi4, tmp_path, ranks, "lmp", "-in", MELT)["findings"] == []
    assert replay(tmp_path)["messages"] > 1000


@pytest.mark.parametrize("ranks", [2, 4])
def test_hpcc(openmpi4, ranks, tmp_path):
    require("hpcc", HPCC_INPUT)
    grid = re.sub(r"\d+(\s+Ps)", rf"{ranks // 2}\1", HPCC_INPUT.read_text())
    # A smaller matrix makes the same calls in less time.
    (tmp_path / "hpccinf.txt").write_text(re.sub(r"\d+(\s+Ns)", r"256\1", grid))
    assert summary(openmpi4, tmp_path, ranks, "hpcc")["findings"] == []
    assert "Success=1" in (tmp_path / "hpccoutf.txt").read_text()
    assert replay(tmp_path)["messages"] > 1000
    write_case(tmp_path, *random_platform(random.Random(1), "FLAT"), [])
    replay(tmp_path, "platform.xml")


def test_work_between_polls_is_computing(mpich, compiled, tmp_path):
    assert summary(mpich, tmp_path, 1, compiled(mpich, "patterns"), "polls")["compute_seconds"] > 0.04


def test_work_among_long_runs_of_polls_is_computing(mpich, compiled, tmp_path):
    result = summary(mpich, tmp_path, 1, compiled(mpich, "patterns"), "spins")
    assert (result["failed_polls"], result["compute_seconds"]) == (303000, pytest.approx(0.2, rel=0.1))


def test_a_skimmed_test_records_what_it_finds(mpi, patterns, tmp_path):
    assert summary(mpi, tmp_path, 1, patterns, "tests")["failed_polls"] >= 28 * 3002
    assert actions(tmp_path, 0) == [line for tag in range(28) for line in (
        f"irecv 0 {tag} {tag + 1} 6", f"send 0 {tag} {tag + 1} 6", f"wait 0 0 {tag}")]


def test_waiting_is_no_computing(mpi, patterns, tmp_path):
    record(mpi, tmp_path, 2, patterns, "waits")
    assert replay(tmp_path)["ranks"][1]["compute_seconds"] < 0.01


@pytest.mark.parametrize("library, bindings, mixed", [
    *((library, bindings, False) for library in ("openmpi4", "mpich")
      for bindings in ("MPIF_H", "USE_MPI", "USE_MPI_F08")),
    ("openmpi4", "USE_MPI", True), ("openmpi5", "MPIF_H", True), ("mpich", "USE_MPI_F08", True)])
def test_fortran(library, bindings, mixed, request, tmp_path):
    mpi = request.getfixturevalue(library)
    require(f"mpif90.{mpi.family}", "gfortran")
    programs = PROJECT / "tests/system/programs"
    if mixed:
        run([f"mpicc.{mpi.family}", "-c", programs / "mixed.c"], cwd=tmp_path)
    run([f"mpif90.{mpi.family}", "-O1", "-w", "-fallow-argument-mismatch", f"-D{bindings}", programs / "stencil.F90",
         *(["-DMIXED", "mixed.o"] if mixed else []), "-o", "stencil", f"-Wl,-rpath,{mpi.mpirun.parents[1]}/lib"],
        cwd=tmp_path)
    printed = record(mpi, tmp_path, 2, "./stencil", 3).stdout
    step = ["irecv 1 1 800 6", "isend 1 1 800 6", "waitall", "irecv 1 2 800 6", "isend 1 2 800 6", "waitall",
            "allreduce 1 0 0"] + ["bcast 4 0 6"] * mixed
    assert [line.split(" comm=")[0] for line in actions(tmp_path, 0) if not line.startswith("comm ")] == 3 * step
    # Rank 0 has half the work of rank 1, and polls for the rest of the time.
    work = [float(seconds) for _, seconds in sorted(re.findall(r"rank (\d) work +(\S+)", printed))]
    assert [rank["compute_seconds"] for rank in replay(tmp_path)["ranks"]] == pytest.approx(work, rel=0.1, abs=0.002)
