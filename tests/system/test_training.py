"""Real PyTorch on Gloo writes its dumps and traces after seeded faults, and ringside names the rank."""
import json

import pytest

from commands import PROJECT, RINGSIDE, from_conda_forge, ringside_json, run

pytestmark = pytest.mark.xdist_group("pytorch")
HANGS = {"stall": ("rank-absent", 2), "death": ("rank-absent", 1),
         "skip": ("order-differs", 3), "swap": ("order-differs", 1)}


@pytest.fixture(scope="module")
def jobs(tmp_path_factory):
    prefix = from_conda_forge("pytorch", "pytorch-cpu")
    folder = tmp_path_factory.mktemp("jobs")
    run([prefix / "bin/python", PROJECT / "tests/system/programs/training_job.py", folder, *HANGS, "healthy",
         "even-input", "slow-input"], timeout=600)
    return folder


@pytest.mark.parametrize("scenario", HANGS)
def test_the_rank_behind_a_hang_is_named(jobs, scenario):
    code, culprit = HANGS[scenario]
    result = ringside_json("check", jobs / scenario, status=1)
    assert [finding["code"] for finding in result["findings"][:2]] == ["job-hung", code]
    assert result["blamed"]["ranks"] == [culprit]


def test_a_healthy_job_raises_no_alarm(jobs):
    assert ringside_json("check", jobs / "healthy")["verdict"] == "pass"
    # A busy machine may make the ranks too uneven to tell.
    assert ringside_json("check", jobs / "even-input", status=None)["verdict"] in ("pass", "unjudged")


def test_a_slow_data_loader_is_named_with_its_cost(jobs, tmp_path):
    result = ringside_json("check", jobs / "slow-input", "--timeline", tmp_path / "all.json", status=1)
    assert result["blamed"]["ranks"] == [2]
    assert "load_batch" in result["findings"][0]["message"]
    job = result["job"]
    assert job["replayed_step_seconds"] == pytest.approx(job["step_seconds"], rel=0.03)
    assert job["step_seconds"] - job["mended_step_seconds"] == pytest.approx(0.1, abs=0.04)
    waits = [event for event in json.loads((tmp_path / "all.json").read_text())["traceEvents"]
             if event["name"] == "waiting for other ranks" and event["dur"] > 50_000]
    assert {event["pid"] - 1 for event in waits} == {0, 1, 3}


def test_compare_says_where_the_time_went(jobs):
    result = ringside_json("compare", jobs / "even-input", jobs / "slow-input", status=1)
    assert result["job"]["parts"][0]["part"] == "'load_batch' on the host of rank 2"


def test_a_replay_keeps_the_straggler(jobs):
    result = ringside_json("replay", jobs / "slow-input", "--machine", "cpu-cluster")
    assert result["job"]["step_seconds"] > 0.25
    assert "hold no benchmark" in run([RINGSIDE, "read", jobs / "slow-input"], status=2).stderr


def test_replay_refuses_dumps_in_one_message():
    errors = run([RINGSIDE, "replay", PROJECT / "examples/training/hung", "--machine", "dgx-h100"], 2).stderr
    assert len(errors.splitlines()) == 1 and "ringside check" in errors
