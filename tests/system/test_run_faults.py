"""Whatever stops a run, it leaves no process behind and loses nothing that was measured."""
import json
import os
import signal

import pytest

from commands import run
from daemons import sshd_on
from plans import Workplace, assert_nothing_is_left, codes, column, launcher_keys, processes_on

CPU = min(os.sched_getaffinity(0))


@pytest.fixture
def cluster(network, tmp_path):
    """The head is the plan's first host, so that a case has a local rank and a remote one."""
    net = network(2)
    with sshd_on(net.nodes[:1], tmp_path) as config:
        place = Workplace(tmp_path, net.head)
        place.net = net
        place.keys = {"hosts": ["localhost", net.nodes[0].address], "ssh": {"options": ["-F", str(config)]},
                      "min_busbw": "90GB/s"}
        yield place
        assert_nothing_is_left(net.head, *net.nodes)


def write_experiment(cluster, mpi, fault, **keys):
    cluster.write_for_double(
        **cluster.keys, **launcher_keys(mpi), topologies={"nodes": 2, "gpus_per_node": 1}, replicates=1, debug=False,
        variants=[{"name": "first"}, {"name": "stuck", "env": {"DOUBLE_FAULT": fault}, "busy_cpu": CPU},
                  {"name": "last", "cpus": CPU}], **keys)


def assert_resume_completes(cluster, launches):
    [folder] = cluster.folder.glob("runs/*")
    first = next(folder.glob("logs/01*"))
    before = first.stat().st_mtime_ns, first.read_text(), len(cluster.records())
    cluster.repair()
    result = cluster.run("--resume")
    assert column(result, "verdict") == ["pass"] * 3
    assert [one["verdict"] for one in result["comparisons"]] == ["same", "same"]
    assert (first.stat().st_mtime_ns, first.read_text(), len(cluster.records()) - 2 * launches) == before
    assert list(cluster.folder.glob("runs/*")) == [folder]
    [attempt] = folder.glob("attempts/*")
    assert "  1073741824 " in attempt.read_text()


def test_a_time_out_ends_one_case_and_the_rest_run(cluster, mpi):
    cluster.write_for_double(**cluster.keys, **launcher_keys(mpi), timeout="5s", topologies=[
        {"nodes": 2, "gpus_per_node": 1, "env": {"DOUBLE_FAULT": "deaf"}},
        {"gpus_per_node": 1, "env": {"DOUBLE_FAULT": "fail"}}, {"gpus_per_node": 2}])
    result = cluster.run(status=1)
    assert column(result, "state") == ["timed-out", "failed", "finished", "failed", "finished"]
    assert (result["verdict"], column(result, "verdict")) == ("invalid", ["invalid"] + ["invalid", "pass"] * 2)
    assert [len(one["rows"]) for one in cluster.ringside("read", result["folder"])["runs"]] == [1, 1, 2, 1, 2]
    assert cluster.ringside("check", result["folder"], status=1)["verdict"] == "invalid"


def test_ctrl_c(cluster, openmpi4):
    write_experiment(cluster, openmpi4, "hang")
    with cluster.start_until_it_hangs() as process:
        for node in cluster.net.head, cluster.net.nodes[0]:
            assert any(line.startswith("sh -c echo busy") for line in processes_on(node))
        os.killpg(process.pid, signal.SIGINT)
        result = json.loads(process.communicate(timeout=30)[0])
    assert process.returncode == 130
    assert processes_on(cluster.net.head) == []
    assert column(result, "state") == ["finished", "interrupted", "planned"]
    assert (cluster.folder / result["folder"] / "report.md").exists()
    judged = cluster.ringside("check", result["folder"], status=1)
    assert [one["verdict"] for one in judged["runs"]] == ["pass", "invalid", "invalid"]
    assert_resume_completes(cluster, launches=2)
    assert [one["cpus"] for one in cluster.records()[-2:]] == [[CPU], [CPU]]


def test_kill_9_and_resume(cluster, mpi):
    write_experiment(cluster, mpi, "hang")
    with cluster.start_until_it_hangs() as process:
        process.kill()
    assert_nothing_is_left(cluster.net.head, *cluster.net.nodes)
    assert_resume_completes(cluster, launches=2)


def test_an_unreachable_host_costs_only_its_own_cases(cluster, openmpi4, tmp_path_factory):
    silent = cluster.net.nodes[1]
    cluster.keys["hosts"][1] = {"name": "silent", "addr": silent.address}
    cluster.write_for_double(**cluster.keys, **launcher_keys(openmpi4),
                             topologies=[{"nodes": 2, "gpus_per_node": 1}, {"gpus_per_node": 2}])
    result = cluster.run(status=1)
    assert column(result, "state") == ["skipped", "finished", "skipped"]
    assert codes(result)[0] == "host-unreachable" and result["findings"][0]["message"].startswith("silent: ")

    with sshd_on([silent], tmp_path_factory.mktemp("late")) as config:
        copy = cluster.folder / result["folder"] / "plan.yaml"
        copy.write_text(copy.read_text().replace(cluster.keys["ssh"]["options"][1], str(config)))
        assert column(cluster.ringside("run", "--resume", result["folder"]), "verdict") == ["pass"] * 3
    assert len(cluster.records()) == 6


def test_a_full_disk(cluster, openmpi4):
    write_experiment(cluster, openmpi4, "flood")
    disk = cluster.folder / "runs"
    disk.mkdir()
    run(["mount", "-t", "tmpfs", "-o", "size=256k", "none", disk])
    try:
        ended = run(cluster.command("run", "plan.yaml"), 2, cwd=cluster.folder)
        assert "No space left on device" in ended.stderr and "--resume" in ended.stderr
        assert column(json.loads(ended.stdout), "state") == ["finished", "interrupted", "planned"]
        assert "first, replicate 1" in next(disk.glob("*/report.md")).read_text()
        assert_nothing_is_left(cluster.net.head, *cluster.net.nodes)
        run(["mount", "-o", "remount,size=1m", disk])
        assert_resume_completes(cluster, launches=2)
    finally:
        run(["umount", disk])
