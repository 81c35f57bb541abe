"""How plans are judged, on the made-up clusters of programs/cluster_double.py. `check` must agree with every `run`."""
import json
import os
import shutil
import stat

import pytest

from commands import PROJECT, RINGSIDE, ringside_json, run
from plans import codes, column

H100 = "NVIDIA H100 80GB HBM3"
STATUS = {"pass": 0, "fail": 1, "invalid": 1, "unjudged": 3}
TOKEN = "hunter2-" + "0123456789" * 30


class Cluster:
    def __init__(self, folder):
        self.folder = folder
        shutil.copy(PROJECT / "tests/system/programs/cluster_double.py", folder / "mpirun")

    def behave(self, **behaviour):
        (self.folder / "cluster.json").write_text(json.dumps(behaviour))

    def write(self, nodes=2, **keys):
        plan = {"format": 1, "hosts": [f"gpu{n}" for n in range(1, nodes + 1)], "ssh": {"preflight": False},
                "launcher_path": "./mpirun",
                "benchmark": {"tool": "nccl-tests", "collectives": "allreduce", "sizes": "4G:8G"},
                "topologies": {"gpus_per_node": 8} | ({} if "scan" in keys else {"nodes": 2})}
        (self.folder / "plan.yaml").write_text(json.dumps(plan | keys, indent=1))

    def ringside(self, verdict, *words):
        result = ringside_json(*words, status=STATUS[verdict], cwd=self.folder)
        assert result["verdict"] == verdict, result["findings"]
        return result

    def run(self, verdict, behaviour, **keys):
        self.behave(**behaviour)
        self.write(**keys)
        result = self.ringside(verdict, "run", "plan.yaml")
        checked = self.ringside(verdict, "check", result["folder"])
        assert (checked["findings"], checked["blamed"]) == (result["findings"], result["blamed"])
        return result

    def make_early(self, folder):
        """Takes from a manifest the keys that the first ones lacked."""
        path = self.folder / folder / "manifest.json"
        manifest = json.loads(path.read_text())
        for key in "limits", "findings", "machine_text":
            del manifest[key]
        path.write_text(json.dumps(manifest))
        return path


@pytest.fixture
def cluster(tmp_path):
    return Cluster(tmp_path)


def test_a_case_needs_a_threshold_or_a_prediction(cluster):
    cluster.run("unjudged", {})
    cluster.run("unjudged", {}, min_busbw=0)
    cluster.run("pass", {}, min_busbw="400GB/s")
    cluster.run("pass", {"gpu": H100})


def test_a_folder_keeps_its_machine_and_options_replace_it(cluster):
    machine = cluster.folder / "mine.yaml"
    shutil.copy(PROJECT / "machines/dgx-h100.yaml", machine)
    folder = cluster.run("fail", {"gbs": 170, "gpu": H100}, machine="mine.yaml")["folder"]
    machine.unlink()
    (cluster.folder / folder / "plan.yaml").unlink()
    shutil.move(cluster.folder / folder, cluster.folder / "runs/moved")
    cluster.ringside("fail", "check", "runs/moved/")
    for options in ["--min-busbw", "150GB/s"], ["--set", "nics=2"], ["--machine", "dgx-h100", "--set", "nics=2"]:
        cluster.ringside("pass", "check", "runs/moved", *options)
    cluster.run("pass", {"gbs": 200}, min_busbw="150GB/s")
    assert [one["verdict"] for one in cluster.ringside("fail", "check", "runs")["runs"]] == ["fail", "pass"]


def test_a_prediction_allows_for_the_plans_variables(cluster):
    slow = {"gbs": 64, "gpu": H100}
    cluster.run("fail", slow, machine="dgx-h100")
    cluster.run("pass", slow, machine="dgx-h100", env={"NCCL_MAX_NCHANNELS": 1})
    cluster.run("pass", slow, machine="dgx-h100", env={"NCCL_PROTO": "LL"})
    cluster.run("unjudged", slow, machine="dgx-h100", env={"NCCL_P2P_DISABLE": 1})


@pytest.mark.parametrize("gbs, network, verdict",
                         [(85, "IB", "pass"), (85, "AWS Libfabric", "fail"), (150, None, "fail")])
def test_a_list_of_devices_lowers_a_share_only_under_verbs(cluster, gbs, network, verdict):
    lines = [f"gpu1:4000:4000 [0] NCCL INFO Using network {network}"] if network else []
    result = cluster.run(verdict, {"gbs": gbs, "gpu": H100, "lines": lines}, machine="dgx-h100", min_share="80%",
                         env={"NCCL_IB_HCA": "=mlx5_0"})
    assert (result["cases"][0]["threshold_gbs"] > 300) == (verdict == "fail")


@pytest.mark.parametrize("behaviour, env, words", [
    ({"names": {"gpu2": "gpu1"}}, {}, "16 ranks ran on gpu1"),
    ({"names": {"gpu2": "gpu7"}}, {}, "ran on gpu7"),
    ({"gpus": [0, 0, 2, 3, 4, 5, 6, 7]}, {}, "one GPU"),
    ({"split": 8}, {}, "2 groups"),
    ({}, {"NCCL_TESTS_SPLIT": "DIV 8"}, "16 ranks, where the plan has 8"),
    ({"split": 8}, {"NCCL_TESTS_SPLIT": "MOD 2"}, "group of rank 0"),
    ({"lines": ["gpu1:1:1 [0] NCCL INFO comm 0x1 rank 0 nranks 16 cudaDev 0 nvmlDev 0 busId 18000 - Init COMPLETE"]},
     {"CUDA_VISIBLE_DEVICES": "8,9,10,11,12,13,14,15"}, "used GPU 0")])
def test_a_case_that_ran_elsewhere_is_invalid(cluster, behaviour, env, words):
    first = cluster.run("invalid", behaviour, min_busbw="100GB/s", env=env)["findings"][0]
    assert first["code"] == "wrong-placement" and words in first["message"]


@pytest.mark.parametrize("behaviour, keys", [
    ({"names": {"gpu1": "rack-a", "gpu2": "rack-b"}}, {}),
    ({"names": {"gpu1": "GPU001", "gpu2": "gpu002"}}, {}),
    ({"names": {"gpu.a": "gpu", "gpu.b": "gpu"}}, {"hosts": ["gpu.a", "gpu.b"]}),
    ({"names": {"127.0.0.2": "box", "127.0.0.3": "box"}}, {"hosts": ["127.0.0.2", "127.0.0.3"]}),
    ({"split": 8}, {"env": {"NCCL_TESTS_SPLIT": "DIV 8"}}),
    ({"split": 8}, {"launcher_options": "-x NCCL_TESTS_SPLIT_MASK=0x8"})])
def test_aliases_short_names_and_planned_groups_are_valid(cluster, behaviour, keys):
    cluster.run("pass", behaviour, min_busbw="100GB/s", **keys)


@pytest.mark.parametrize("verdict, behaviour, keys, code, blamed", [
    ("pass", {"gpu": H100}, {}, "nodes-alike", []),
    ("pass", {}, {"min_busbw": "400GB/s"}, "nodes-alike", []),
    ("unjudged", {}, {}, "not-predicted", []),
    ("fail", {"gpu": H100, "gbs": 3}, {}, "no-good-pair", []),
    ("fail", {"gpu": H100, "gbs": 200}, {"machine": "dgx-h100"}, "no-good-pair", []),
    ("fail", {"slow": {"gpu3": 200}}, {}, "slow-node", ["gpu3"]),
    ("fail", {"gpu": H100, "leaf": ["gpu1", "gpu2", "gpu3"]}, {"machine": "dgx-h100"}, "slow-groups", [])])
def test_scans(cluster, verdict, behaviour, keys, code, blamed):
    result = cluster.run(verdict, behaviour, nodes=6, scan={"rounds": 1}, **keys)
    assert code in codes(result) and result["blamed"]["hosts"] == blamed
    cluster.make_early(result["folder"])
    assert cluster.ringside(verdict, "check", result["folder"])["blamed"] == result["blamed"]


@pytest.mark.parametrize("verdict, compared, behaviour, env", [
    ("pass", "same", {"gpu": H100, "gbs": 20}, {}), ("fail", "slower", {}, {"GBS": 300}),
    ("unjudged", "unstable", {"jitter": 0.2}, {})])
def test_an_experiment_is_judged_by_its_comparison(cluster, verdict, compared, behaviour, env):
    result = cluster.run(verdict, behaviour, debug=False, variants=[{"name": "a"}, {"name": "b", "env": env}])
    again = ringside_json("compare", result["folder"], status=STATUS[verdict], cwd=cluster.folder)
    assert (again["verdict"], again["comparisons"]) == (compared, result["comparisons"])


def outputs_about(cluster, folder):
    ended = [run([RINGSIDE, command, folder, "--format", name], None, cwd=cluster.folder)
             for command in ("read", "check", "compare") for name in ("table", "json")]
    return "".join(one.stdout + one.stderr for one in ended)


def test_a_token_reaches_the_ranks_and_no_output(cluster):
    cluster.behave(status=1, lines=["error: $HF was refused, and so was $OTHER",
                                    "gpu1:1:1 [0] init.cc:1 NCCL WARN no access with $HF"])
    cluster.write(env={"HF": TOKEN, "NCCL_DEBUG": "WARN"}, launcher_options="-x OTHER=hunter3",
                  replicates=1, debug=False,
                  variants=[{"name": "a"}, {"name": "b", "env": {"HF": "hunter4"}}])
    ended = run([RINGSIDE, "run", "plan.yaml", "--format", "json"], 1, cwd=cluster.folder)
    result = json.loads(ended.stdout)
    folder = cluster.folder / result["folder"]
    assert '-x HF="$HF" -x NCCL_DEBUG=WARN' in result["cases"][0]["command"] and "$HF was refused" in ended.stderr
    files = (folder / "manifest.json").read_text() + (folder / "report.md").read_text()
    assert "hunter" not in ended.stdout + ended.stderr + files + outputs_about(cluster, folder)
    assert stat.S_IMODE((folder / "plan.yaml").stat().st_mode) == 0o600

    (cluster.folder / "plan.yaml").unlink()
    cluster.behave(lines=["# $HF"])
    resumed = cluster.ringside("pass", "run", "--resume", folder)
    assert TOKEN in (folder / "logs/01_a_r1.log").read_text() and column(resumed, "state") == ["finished"] * 2
    assert "HF went from (hidden) to (hidden 2)" in json.dumps(resumed["findings"])


def test_the_tokens_in_an_early_manifest_are_not_shown(cluster):
    folder = cluster.run("invalid", {"status": 1}, env={"HF": "it's hunter2"}, min_busbw="1GB/s")["folder"]
    path = cluster.make_early(folder)
    manifest = json.loads(path.read_text())
    [case] = manifest["cases"]
    case |= {"env": {"HF": "it's hunter2"}, "command": "mpirun -x 'HF=it'\\''s hunter2' -x B=hunter3 all_reduce_perf",
             "reason": "exit status 1 (hunter3 and it's hunter2)"}
    path.write_text(json.dumps(manifest))
    assert "hunter" not in outputs_about(cluster, folder)
    cluster.behave()
    assert "hunter" not in json.dumps(cluster.ringside("pass", "run", "--resume", folder)) + path.read_text()


def test_resuming_a_plain_plan_does_not_make_up_for_wrong_data(tmp_path):
    cluster = Cluster(tmp_path)
    folder = cluster.run("invalid", {"wrong": 3, "last_status": 1})["folder"]
    cluster.behave()
    assert cluster.ringside("invalid", "run", "--resume", folder)["findings"][0]["code"] == "wrong-data"


def test_a_plan_does_not_pass_hosts_that_no_case_ran_on(tmp_path):
    cluster = Cluster(tmp_path)
    cluster.behave()
    cluster.write(nodes=3, min_busbw="100GB/s")
    result = cluster.ringside("unjudged", "run", "plan.yaml")
    assert [one["hosts"] for one in result["findings"] if one["code"] == "hosts-untested"] == [["gpu3"]]
    cluster.ringside("unjudged", "check", result["folder"])


ALONE_AND_TOGETHER = {"topologies": [{"nodes": 1, "gpus_per_node": 8}, {"nodes": 2, "gpus_per_node": 8}],
                      "min_busbw": "400GB/s"}


def test_a_topology_of_one_node_runs_on_each_host(cluster):
    result = cluster.run("fail", {"slow_alone": {"gpu2": 200}}, **ALONE_AND_TOGETHER)
    assert [(case["hosts"], case["verdict"]) for case in result["cases"]] == [
        (["gpu1"], "pass"), (["gpu1", "gpu2"], "pass"), (["gpu2"], "fail")]
    assert "the worst host | fail 200 / 400 |" in (cluster.folder / result["folder"] / "report.md").read_text()
    assert len(cluster.run("pass", {}, nodes=3, topologies={"gpus_per_node": 8}, min_busbw="400GB/s")["cases"]) == 3
    cluster.run("unjudged", {}, nodes=3, **ALONE_AND_TOGETHER)


def test_a_run_that_tested_only_its_first_host_alone_is_unjudged_until_it_is_resumed(cluster):
    folder = cluster.run("pass", {}, **ALONE_AND_TOGETHER)["folder"]
    path = cluster.make_early(folder)
    manifest = json.loads(path.read_text())
    (cluster.folder / folder / "logs" / (manifest["cases"].pop()["id"] + ".log")).unlink()
    path.write_text(json.dumps(manifest))
    first = cluster.ringside("unjudged", "check", folder)["findings"][0]
    assert (first["code"], first["hosts"]) == ("hosts-untested", ["gpu2"])
    assert "| can't tell | gpu2 |" in run([RINGSIDE, "check", folder, "--format", "md"], 3, cwd=cluster.folder).stdout
    launches = (cluster.folder / "launches").read_text()
    assert column(cluster.ringside("pass", "run", "--resume", folder), "hosts")[-1] == ["gpu2"]
    assert (cluster.folder / "launches").read_text() == launches + "."


def test_one_node_of_an_allocation_does_not_stand_for_the_others(cluster):
    cluster.write(hosts=None, **ALONE_AND_TOGETHER)
    job = os.environ | {"SLURM_JOB_ID": "1", "SLURM_JOB_NODELIST": "gpu[1-2]"}
    for words, untested in ([], True), (["--hosts", "gpu[1-2]"], False):
        result = ringside_json("run", "plan.yaml", "--dry-run", *words, cwd=cluster.folder, env=job)
        assert ("hosts-untested" in codes(result)) == untested
