"""`ringside run` with each real launcher, on two nodes that it reaches through a real sshd."""
import json
import os
import shutil

import pytest

from commands import PROJECT, run
from daemons import sshd_on
from plans import Workplace, assert_nothing_is_left, codes, column, launcher_keys

AWKWARD = {"SHELLISH": "$(touch expanded) `touch expanded`; 'a' \"b\" \\ * > expanded", "OPTION": "-np", "COLON": ":",
           "LIST": "a,b=c", "EMPTY": ""}


@pytest.fixture
def cluster(network, tmp_path):
    net = network(2)
    with sshd_on(net.nodes, tmp_path) as config:
        place = Workplace(tmp_path, net.head, os.environ | {"MY_TOKEN": "hunter2", "NCCL_INHERITED": "yes"})
        place.hosts = [{"name": node.name, "addr": node.address, "slots": 2} for node in net.nodes]
        place.ssh_options = f"-F {config}"
        yield place
        assert_nothing_is_left(net.head, *net.nodes)


def test_every_key_of_a_multinode_plan_reaches_the_ranks(cluster, mpi):
    cluster.write({
        "report": {"output_dir": "./reports", "format": "md"},
        "multinode_nccl": {
            "hosts": cluster.hosts, "ssh_user": "root", "ssh_preflight": True, "plm_rsh_args": cluster.ssh_options,
            "mpirun_path": str(mpi.mpirun), "oob_tcp_ifname": "eth0", "extra_ld_library_path": ["/opt/a", "/opt/b"],
            "nccl_tests_dir": str(cluster.programs), "tests": ["all_reduce_perf", "alltoall_perf"],
            "topologies": [{"nodes": 2, "gpus_per_node": 4, "cuda_visible_devices": "0,1,4,5",
                            "op_env": {"alltoall": {"NCCL_IB_TC": 8}},
                            "min_peak_busbw_gbps": {"allreduce": 99, "alltoall": 101}}],
            "begin_size": "1G", "end_size": "16G", "step_factor": 4, "warmup_iters": 10, "gpus_per_rank": 2,
            "timeout_sec": 60, "ib_hca": "=mlx5_0,mlx5_1", "ib_tc": 136, "ib_sl": 0, "min_nchannels": None,
            "extra_env": AWKWARD}})
    result = cluster.run(status=1)
    assert (result["verdict"], column(result, "verdict")) == ("fail", ["pass", "fail"])
    assert column(result, "peak_busbw_gbs") == pytest.approx([100, 100], 1e-3)
    assert "below-threshold" in codes(result)

    records = cluster.records()
    assert sorted((one["name"], one["rank"], one["host"]) for one in records) == [
        (name, rank, f"node{rank // 2 + 1}") for name in ("all_reduce_perf", "alltoall_perf") for rank in range(4)]
    for one in records:
        assert one["arguments"] == "-b 1G -e 16G -f 4 -g 2 -w 10".split()
        expected = AWKWARD | {"CUDA_VISIBLE_DEVICES": "0,1,4,5", "NCCL_IB_HCA": "=mlx5_0,mlx5_1", "NCCL_IB_SL": "0",
                              "NCCL_IB_TC": "8" if one["name"] == "alltoall_perf" else "136", "NCCL_INHERITED": "yes",
                              "NCCL_MIN_NCHANNELS": None}
        assert {name: one["env"].get(name) for name in expected} == expected
        assert "/opt/a:/opt/b" in one["env"]["LD_LIBRARY_PATH"]
    assert not list(cluster.folder.rglob("expanded"))

    folder = cluster.folder / result["folder"]
    assert folder.parent.name == "reports"
    assert "fail 100 / 101" in (folder / "report.md").read_text()
    assert not any("hunter2" in path.read_text() for path in folder.rglob("*") if path.is_file())
    versions = json.loads((folder / "manifest.json").read_text())["versions"]
    assert versions["launcher"].startswith({"openmpi4": "Open MPI 4", "openmpi5": "Open MPI 5"}.get(mpi.name, "MPICH"))
    assert versions["library"] == "2.27.7"

    # A dry run's command does the same in a shell that has the hidden variables.
    command = cluster.run("--dry-run")["cases"][0]["command"]
    assert command == result["cases"][0]["command"]
    run(cluster.node.command("sh", "-c", command), cwd=cluster.folder, env=cluster.environment | AWKWARD)
    pasted = cluster.records()[8:]
    assert [{name: one["env"][name] for name in AWKWARD} for one in pasted] == [AWKWARD] * 4


def test_ringside_bench_across_nodes(cluster, mpi):
    cluster.write({"format": 1, "hosts": cluster.hosts, "ssh": {"options": cluster.ssh_options}, **launcher_keys(mpi),
                   "env": {"OMPI_MCA_pml": "ob1", "OMPI_MCA_mpi_yield_when_idle": 1, "UCX_TLS": "self,sm"},
                   "benchmark": {"tool": "ringside-bench", "program": str(mpi.bench), "collectives": "allgather",
                                 "sizes": "64K", "iterations": 2, "warmup": 0},
                   "timeout": "60s", "min_busbw": "1KB/s", "topologies": {"nodes": 2, "ranks_per_node": 1}})
    result = cluster.run()
    assert result["verdict"] == "pass" and result["cases"][0]["peak_busbw_gbs"] > 0
    [measured] = cluster.ringside("read", result["folder"])["runs"]
    assert (measured["collective"], measured["ranks"], measured["nodes"]) == ("allgather", 2, 2)


def test_the_example_experiment_finds_tcp_slower_and_says_why(network, tmp_path):
    place = Workplace(tmp_path, network(0).head)
    shutil.copy(PROJECT / "examples/plans/shared-memory-or-tcp.yaml", tmp_path / "plan.yaml")
    result = place.run(status=1)
    forward = ["shared-memory", "tcp"]
    assert column(result, "variant") == forward + forward[::-1] + forward + forward
    assert column(result, "debug") == [False] * 6 + [True] * 2
    for judged in result, place.ringside("compare", result["folder"], "--unstable-above", "50", status=1):
        assert [(one["variant"], one["verdict"]) for one in judged["comparisons"]] == [("tcp", "slower")]
        [reason] = [one for one in judged["findings"] if one["code"] == "transport-changed"]
        assert "from shared memory to TCP" in reason["message"]
        assert "/debug/" in reason["evidence"][0]["file"]
