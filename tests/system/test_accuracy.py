"""The targets of docs/accuracy.md, held by the code that writes that page, and predictions at full scale."""
import importlib
import os
import resource
import statistics
import sys

import pytest

from commands import PROJECT, RINGSIDE, ringside_json

os.environ["RINGSIDE"] = str(RINGSIDE)
sys.path.append(str(PROJECT / "bench"))
accuracy = importlib.import_module("accuracy")
bluegene, calibration, decisions, folded_nccl, overlap, replay_on_gpus, seeded_faults, sites, v100 = (
    importlib.import_module(f"accuracy_parts.{name}") for name in
    "bluegene calibration decisions folded_nccl overlap replay_on_gpus seeded_faults sites v100".split())

needs_data = pytest.mark.skipif(not sites.REFERENCE_DATA.is_dir(),
                                reason="the reference data is absent; RINGSIDE_DATA names its folder")


@needs_data
def test_sites_that_the_fit_has_not_seen_are_predicted():
    whole, large = sites.errors_by_site(True), sites.errors_by_site(True, 32 << 20)
    assert len(whole) > 30
    assert statistics.median(whole.values()) < 0.1
    assert statistics.median(large.values()) < 0.05


@needs_data
def test_the_catalogue_has_todays_costs():
    spread = importlib.import_module("lib.spread")
    assert spread.FITTED.read_text() == spread.fitted_text(), "run ./dev bench constants"


@needs_data
def test_nccls_choices_follow_from_its_topology_file():
    calls = decisions.decided()
    right = [ours == [call["algorithm"], call["protocol"], call["channels"]] for call, ours, _ in calls]
    assert len(right) > 100000
    assert sum(right) >= 0.97 * len(right)


@needs_data
def test_the_median_error_on_forced_v100_curves_is_under_10_percent():
    errors = [abs(error) for name, _, forced in v100.CURVES if forced for error in v100.errors_in(name, forced)]
    assert len(errors) == 378
    assert statistics.median(errors) < 0.1


@needs_data
@pytest.mark.xdist_group("calibration")
def test_fitted_machines_predict_what_they_have_not_seen():
    trials = calibration.trials()
    for trial in trials:
        assert all(error <= most for error, most in zip(trial.errors("fitted"), trial.goal) if most), trial.unseen
    assert "add_bandwidth" in calibration.undetermined_in(trials[-1])


def test_seeded_faults_are_found_and_healthy_runs_get_no_cause(tmp_path):
    counts = [seeded_faults.tally(fault, 2, tmp_path) for fault in seeded_faults.FAULTS]
    assert sum(one["compare right"] for one in counts) >= 0.9 * 2 * len(counts)
    assert sum(one["check right"] for one in counts) >= 0.9 * sum(one["check slow"] for one in counts) > 0
    healthy = seeded_faults.tally(None, 10, tmp_path)
    assert healthy["compare blames"] == healthy["check blames"] == 0


WITHOUT_DATA = {"bluegene", "folded_mpi", "folded_nccl", "overlap", "recovery", "replay_on_gpus", "seeded_faults"}


def marks_of(part):
    """Tests in one group share a process, and so the figures that it has worked out."""
    return [pytest.mark.xdist_group(part), *([] if part in WITHOUT_DATA else [needs_data])]


@pytest.mark.parametrize("part", [pytest.param(part, marks=marks_of(part)) for part in accuracy.PARTS])
def test_the_page_has_todays_figures(part):
    assert accuracy.page_around(part)[1] == accuracy.measured(part), f"run ./dev bench accuracy {part}"


@pytest.mark.parametrize("machine", replay_on_gpus.GPUS_PER_NODE)
def test_a_trace_of_allreduces_takes_what_predict_says_within_3_percent(machine):
    for nodes in replay_on_gpus.NODES:
        assert replay_on_gpus.errors_on(machine, nodes) == pytest.approx([0] * 7, abs=0.03), nodes


@pytest.mark.xdist_group("overlap")
@pytest.mark.parametrize("case", overlap.CASES, ids=lambda case: case.title)
def test_overlapping_calls_in_fluid_form_are_within_5_percent(case):
    assert [case.error(size) for size in overlap.SIZES.values()] == pytest.approx([0] * len(overlap.SIZES), abs=0.05)


@pytest.mark.xdist_group("folded_nccl")
@pytest.mark.parametrize("case", folded_nccl.CASES)
def test_nccls_folded_run_is_within_3_percent_of_the_exact_one(case):
    worst = folded_nccl.worst_by_size(case)
    assert list(worst.values()) == pytest.approx([0] * len(folded_nccl.SIZES), abs=0.03)
    assert abs(worst["8"]) < 0.02


def test_blue_gene_columns_are_slow_and_the_world_has_the_tree():
    rows = {case.group: bluegene.predicted_row(case) for case in bluegene.CASES}
    for case in bluegene.CASES[:2]:
        assert rows[case.group]["seconds"] == pytest.approx(case.logged_seconds, rel=0.2)
    assert rows["world"]["algorithm"] == "in-network-tree"
    assert rows["world"]["seconds"] < rows["column"]["seconds"] / 4


@pytest.mark.parametrize("collective, busbw_gbs", [("allreduce", (200, 400)), ("alltoall", (40, 50))])
def test_a_sweep_on_131072_gpus_fits_in_2_gb(collective, busbw_gbs):
    run = ringside_json("predict", collective, "--machine", "dgx-h100", "--nodes", 16384, "--sizes", "8:16G:2",
                        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_DATA, (2 * 10**9,) * 2))["runs"][0]
    assert run["ranks"] == 131072
    assert [row["method"] for row in run["rows"]] == ["folded"] * 32
    assert busbw_gbs[0] < run["rows"][-1]["busbw_gbs"] < busbw_gbs[1]


@needs_data
def test_no_healthy_log_of_the_corpus_fails_and_no_degraded_one_passes():
    found = importlib.import_module("accuracy_parts.verdicts").verdicts()
    assert len(found["healthy", "guessed"]) > 30
    for (label, _), logs in found.items():
        wrong = {"healthy": ("fail", "invalid"), "degraded": ("pass",), "unknown": ()}[label]
        assert {name: verdict for name, verdict in logs.items() if verdict in wrong} == {}
