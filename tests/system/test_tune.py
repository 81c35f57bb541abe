"""The whole loop of `ringside tune` on programs/cluster_double.py: propose, run the plan, and judge its folder."""
import json
import math
import random
import re
import shutil

import pytest

from commands import PROJECT, RINGSIDE, ringside_json, run
from plans import codes

MIB = 1 << 20
SIZES = [MIB * 4 ** power for power in range(5)]
COLLECTIVES = ["allreduce", "allgather", "reducescatter", "broadcast", "reduce"]


def measure(folder, settings):
    """Runs tune's own plan, and gives the run folder. `settings` says what the cluster does under some variables."""
    shutil.copy(PROJECT / "tests/system/programs/cluster_double.py", folder / "mpirun")
    (folder / "cluster.json").write_text(json.dumps({"gbs": 300, "sizes": SIZES, "noise": 0.01, "settings": settings}))
    run([RINGSIDE, "tune", "--machine", "dgx-h100", "--hosts", "gpu[1-4]", "--sizes", "1M:256M:4", "--replicates", 3,
         "--plan", "plan.yaml"], cwd=folder)
    with open(folder / "plan.yaml", "a") as plan:
        plan.write("launcher_path: ./mpirun\nssh: {preflight: false}\n")
    return folder / ringside_json("run", "plan.yaml", status=None, cwd=folder)["folder"]


@pytest.fixture(scope="module")
def tuned(tmp_path_factory):
    return measure(tmp_path_factory.mktemp("tuned"), {
        "NCCL_ALGO=Tree NCCL_PROTO=LL128": {"times": [1, 0.7, 0.8, 1.5, 2]},
        "NCCL_ALGO=Ring NCCL_PROTO=Simple": {"times": [1, 0.85, 1, 1, 1]},
        "NCCL_ALGO=Ring NCCL_PROTO=LL128": {"times": [0.5] * 5, "wrong": 7},
        "NCCL_MIN_NCHANNELS=32": {"status": 3}})


@pytest.fixture
def copy(tuned, tmp_path):
    return shutil.copytree(tuned, tmp_path / "run")


def plugin_answer(text, collective, size, nodes, ranks, lacking=()):
    """The algorithm, protocol and channels that NCCL's example plugin takes from a file; 0 leaves NCCL's own count."""
    for line in text.split("\n"):
        fields = line.split(",")
        if line.startswith("#") or len(fields) < 8:
            continue
        assert fields[0] in COLLECTIVES and len(line) < 256
        assert fields[3] in ("tree", "ring", "nvls", "nvls_tree", "pat") and fields[4] in ("ll", "ll128", "simple")
        if (fields[0] == collective and int(fields[1]) <= size <= int(fields[2]) and int(fields[6]) in (-1, nodes)
                and int(fields[7]) in (-1, ranks) and fields[3] not in lacking):
            return fields[3], fields[4], 1 if fields[5] == "-1" else int(fields[5])
    return None, None, 1


def states(result):
    return {setting["name"]: setting["state"] for setting in result["settings"]}


def test_a_proposal_is_short_and_only_predicted(tmp_path):
    result = ringside_json("tune", "--machine", "dgx-h100", "--nodes", 8, "--sizes", "1M:256M:4", "--tuner", "t.conf",
                           "--plan", "plan.yaml", cwd=tmp_path)
    assert (result["verdict"], result["source"]) == ("planned", "predicted")
    assert 0 < len(result["settings"]) <= 7
    assert {(gain["source"], gain["measured_percent"]) for gain in result["gains"]} == {("predicted", None)}
    assert "only predicted" in (tmp_path / "t.conf").read_text()
    commands = [case["command"] for case in ringside_json("run", "plan.yaml", "--dry-run", cwd=tmp_path)["cases"]]
    assert len(commands) == 6 * (1 + len(result["settings"]))


def test_several_collectives_never_force_an_algorithm_on_one_that_lacks_it():
    result = ringside_json("tune", "--machine", "dgx-h100", "--nodes", 2, "--collective", "allreduce,allgather",
                           "--sizes", "64K:64M:4")
    lists = [setting["env"]["NCCL_ALGO"] for setting in result["settings"] if "NCCL_ALGO" in setting["env"]]
    assert lists and all(re.fullmatch(r"allreduce:\w+|allgather:Ring", part) for part in ";".join(lists).split(";"))


def test_ll128_is_not_forced_where_nccl_holds_it_unsafe():
    result = ringside_json("tune", "--machine", "pcie-server", "--sizes", "4K:64M:4")
    assert result["settings"] and "LL128" not in json.dumps(result["settings"])


def test_only_measured_gains_of_valid_settings_are_kept(tuned, tmp_path):
    result = ringside_json("tune", tuned, "--env", tmp_path / "nccl.env", "--tuner", tmp_path / "t.conf")
    assert (result["verdict"], result["source"]) == ("faster", "measured")
    measured = [(one["setting"], one["min_bytes"], one["max_bytes"], one["measured_percent"])
                for one in result["gains"] if one["source"] == "measured"]
    assert sorted(measured) == [("ring-simple", 4 * MIB, 4 * MIB, pytest.approx(-15, abs=3)),
                                ("tree-ll128", 4 * MIB, 16 * MIB, pytest.approx(-30, abs=3))]
    assert states(result) == {"tree-ll128": "valid", "tree-ll": "valid", "ring-simple": "kept",
                              "ring-ll128": "rejected", "32-channels": "rejected"}
    assert run(["sh", "-c", ". ./nccl.env; echo $NCCL_ALGO"], cwd=tmp_path).stdout == "allreduce:Ring\n"
    text = (tmp_path / "t.conf").read_text()
    assert text == result["tuner_file"]
    answers = [plugin_answer(text, "allreduce", size, 4, 32)[:2] for size in SIZES]
    assert answers[1:3] == [("tree", "ll128")] * 2 and answers[4] != ("tree", "ll128")
    assert text.count("measured gain") == 1 and "ring,ll128" not in text


def test_the_tuners_file_leaves_no_call_on_one_channel(tuned):
    text = ringside_json("tune", tuned)["tuner_file"]
    edges = {int(field) for line in text.splitlines() if line[:1].isalpha() for field in line.split(",")[1:3]}
    for collective in COLLECTIVES:
        for nodes, ranks in (4, 32), (1, 8), (3, 6):
            for size in edges:
                assert plugin_answer(text, collective, size, nodes, ranks, ["nvls", "nvls_tree", "tree"])[2] == 0
                assert plugin_answer(text, collective, size, nodes, ranks)[2] == 0


def rewrite_times(folder, factor):
    """Gives each launch's rows the time of 300 GB/s, times what `factor` says."""
    def row(match):
        algbw = 300 * 32 / 62 / factor()
        size = int(match[1])
        return f"{size} {size // 4} float sum -1" + f" {size / algbw / 1e3:.2f} {algbw:.2f} {algbw * 62 / 32:.2f} 0" * 2
    for log in sorted(folder.glob("logs/*")):
        log.write_text(re.sub(r"^ *(\d+) \d+ float .* 0$", row, log.read_text(), flags=re.M))


def test_pure_noise_yields_no_gain(tmp_path):
    folder = measure(tmp_path, {})
    rng = random.Random(1)
    for noise in [0.01, 0.02, 0.03] * 2:
        result = ringside_json("tune", folder, status=None)
        assert result["verdict"] in ("same", "unjudged")
        assert (result["env"], result["tuner_file"]) == ({}, None)
        assert {gain["source"] for gain in result["gains"]} == {"predicted"}
        rewrite_times(folder, lambda: rng.gauss(1, noise))
    rewrite_times(folder, lambda: rng.gauss(1, 0.005))
    assert "no-gain" in codes(ringside_json("tune", folder))
    rewrite_times(folder, lambda: math.exp(rng.gauss(0, 0.2)))
    assert "gain-unsettled" in codes(ringside_json("tune", folder, status=3))


@pytest.mark.parametrize("log", ["logs/*tree-ll128_r2.log", "debug/*tree-ll128_debug.log"])
def test_one_wrong_launch_rejects_a_setting(copy, log):
    (path,) = copy.glob(log)
    path.write_text(path.read_text().replace("0 OK", "2 FAILED"))
    result = ringside_json("tune", copy)
    assert states(result)["tree-ll128"] == "rejected"
    assert "tree-ll128" not in [gain["setting"] for gain in result["gains"]]


def test_a_setting_that_collapses_in_place_is_not_kept(copy):
    def slower(row):
        return f"{3 * float(row[1]):.2f} {float(row[2]) / 3:.2f} {float(row[3]) / 3:.2f} 0"
    for log in copy.glob("logs/*ring-simple*"):
        log.write_text(re.sub(r"([\d.]+) +([\d.]+) +([\d.]+) +0$", slower, log.read_text(), flags=re.M))
    result = ringside_json("tune", copy)
    assert (states(result)["ring-simple"], result["env"]) == ("valid", {})


def test_nothing_is_kept_without_a_valid_default_or_checked_data(copy):
    for log in copy.glob("logs/*"):
        log.write_text(log.read_text().replace("validation: 1", "validation: 0"))
    assert ringside_json("tune", copy, status=3)["gains"] == []
    next(copy.glob("logs/*default_r1.log")).write_text("")
    result = ringside_json("tune", copy, status=1)
    assert (result["verdict"], result["gains"], result["env"]) == ("invalid", [], {})


def test_a_setting_with_launches_to_come_is_not_kept(copy):
    manifest = json.loads((copy / "manifest.json").read_text())
    next(case for case in manifest["cases"] if case["id"].endswith("ring-simple_r3"))["state"] = "planned"
    (copy / "manifest.json").write_text(json.dumps(manifest, indent=1))
    result = ringside_json("tune", copy, status=3)
    assert (states(result)["ring-simple"], result["env"]) == ("unfinished", {})


@pytest.mark.parametrize("words, message", [
    ([], "expected --machine"), (["--machine", "cpu-cluster"], "no NCCL"),
    ([PROJECT / "examples/logs"], "no run folder"),
    (["--machine", "dgx-h100", "--sizes", "1M,2M"], "FIRST:LAST:FACTOR"),
    (["--machine", "dgx-h100", "--collective", "barrier"], "has no barrier")])
def test_bad_input_is_refused(words, message):
    assert message in run([RINGSIDE, "tune", *words], 2).stderr
