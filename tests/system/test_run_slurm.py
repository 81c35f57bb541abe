"""`ringside run` through srun, on a Slurm of one node."""
import pytest

from commands import run
from daemons import slurm_on, wait_until
from plans import Workplace, assert_nothing_is_left, codes, column


@pytest.fixture
def slurm(network, tmp_path, tmp_path_factory):
    [node] = network(1).nodes
    with slurm_on([node], tmp_path_factory.mktemp("slurm")) as environment:
        yield Workplace(tmp_path, node, environment)
        wait_until(lambda: not run(node.command("squeue", "-h"), env=environment).stdout, "an empty queue")
        assert_nothing_is_left(node)


def test_both_mpis_form_one_job_under_srun(slurm, openmpi4, mpich):
    for mpi in openmpi4, mpich:
        slurm.write({"format": 1, "launcher": "srun", "env": mpi.settings, "topologies": {"ranks_per_node": 2},
                     "timeout": "60s", "min_busbw": "1KB/s",
                     "benchmark": {"tool": "ringside-bench", "program": str(mpi.bench),
                                   "collectives": "allreduce", "sizes": "1K", "iterations": 2}})
        [measured] = slurm.ringside("read", slurm.run()["folder"])["runs"]
        assert (measured["ranks"], measured["status"]) == (2, "ok")


def test_values_arrive_whole_and_a_time_out_cancels_the_job(slurm):
    values = {"NCCL_IB_HCA": "=mlx5_0,mlx5_1", "SHELLISH": "$(touch expanded); 'a' \"b\""}
    slurm.write_for_double(launcher="srun", hosts=["node1", "node9"], env=values, timeout="6s", topologies=[
        {"gpus_per_node": 2, "env": {"DOUBLE_FAULT": "hang"}}, {"gpus_per_node": 1, "nodes": 2},
        {"gpus_per_node": 4, "min_busbw": "90GB/s"}])
    result = slurm.run(status=1)
    assert column(result, "state") == ["timed-out", "skipped", "finished", "skipped", "skipped"]
    assert column(result, "verdict")[2] == "pass" and "host-unreachable" in codes(result)
    assert [{name: one["env"][name] for name in values} for one in slurm.records()] == [values] * 6
