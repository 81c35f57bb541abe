"""`ringside step`, and `replay` on graphs, as their users call them."""
import csv
import io
import json
import os
import sys

import pytest

from commands import DATA, PROJECT, RINGSIDE, needs_data, ringside_json, run
from schema import validated

JOB = "step llama3-8b --machine dgx-h100 --sequence 8192 --global-batch 32".split()
LAYOUT = "--tp 2 --pp 2 --cp 1 --vp 2 --micro-batch 1 --zero 1".split()
COLUMNS = ("id,layers,hidden,heads,ffn,gated,vocab,seq,global_batch,micro_batch,gpu,nvlink_domain,net_gbps_per_gpu,"
           "dp,tp,pp,zero,software,step_s")


def best(*words, status=0):
    return ringside_json(*JOB, *words, status=status)["layouts"][0]


def bench_steps(table):
    ended = run([sys.executable, "-B", PROJECT / "bench/steps.py", table], env={**os.environ, "RINGSIDE": RINGSIDE})
    return list(csv.DictReader(io.StringIO(ended.stdout)))


def test_a_search_keeps_what_is_given_and_its_winner_can_be_asked_for_again():
    layouts = ringside_json(*JOB, "--nodes", 2, "--tp", 2)["layouts"]
    assert len(layouts) > 1 and all(one["tp"] == 2 and one["dp"] * one["pp"] * one["cp"] == 8 for one in layouts)
    assert [one["seconds"] for one in layouts] == sorted(one["seconds"] for one in layouts)
    keys = ("dp", "tp", "pp", "cp", "vp", "micro_batch", "zero", "shard_group", "recompute")
    assert best(*(f"--{key.replace('_', '-')}={layouts[0][key]}" for key in keys)) == layouts[0]


def test_what_does_not_fit_says_so_in_its_status():
    needed = best(*LAYOUT, "--recompute", "none")["memory_bytes"]
    assert not best(*LAYOUT, "--recompute", "none", "--gpu-memory", int(needed) - 2, status=1)["fits"]


@pytest.mark.parametrize("machine, gpu, status", [
    ("dgx-a100", "A100-80GB", 0), ("oci-a100", "A100-40GB", 1), ("aws-p4d", "A100", 3),
    ("NVIDIA A100-SXM4-80GB", "A100-80GB", 0), ("NVIDIA A100-SXM4-40GB", "A100-40GB", 1), ("NVIDIA A100", "A100", 3),
    ("0x20b2", "A100-80GB", 0), ("0x20b0", "A100-40GB", 1)])
def test_a_layout_fits_only_if_the_machine_is_known_to_have_the_memory(machine, gpu, status, tmp_path):
    dump = tmp_path / "dump"
    dump.write_text(f'<system><cpu><pci class="0x030200" device="{machine}"><gpu sm="80"/></pci></cpu></system>'
                    if machine.startswith("0x") else f"GPU 0: {machine} (UUID: GPU-1)\n")
    result = ringside_json("step", "llama3-8b", "--machine", machine if machine[0].islower() else dump,
                           *JOB[4:], "--dp=8", "--zero=3", "--shard-group=8", "--micro-batch=1", "--recompute=none",
                           status=status)
    assert (result["gpu"]["name"], result["layouts"][0]["fits"]) == (gpu, status == 0)


def test_expert_traffic_hides_under_another_microbatch_and_shrinks_with_fp8():
    def exposed(*words):
        layouts = ringside_json("step", "mixtral-8x7b", *JOB[2:], "--nodes=4", "--tp=1", "--cp=1", "--pp=4", "--vp=1",
                                "--ep=8", "--micro-batch=1", "--recompute=full", *words)["layouts"]
        return [one["parts"]["expert_seconds"] for one in layouts]

    alone, beside = exposed("--sweep", "ep-overlap=no,yes")
    assert beside == pytest.approx(alone / 4)
    bf16, fp8 = exposed("--deepep=yes", "--sweep", "precision=bf16,fp8")
    assert 0.74 < fp8 / bf16 < 0.85


def test_a_sweep_goes_on_past_a_point_that_is_refused():
    words = [*JOB, "--nodes", 1, "--pp", 1, "--cp", 1, "--sweep"]
    result = ringside_json(*words, "tp=3,8,4")
    assert [layout["tp"] for layout in result["layouts"]] == [8, 4]
    assert [one["labels"] for one in result["refused"]] == [{"tp": "3"}]
    assert "Refused with tp=3: " in run([RINGSIDE, *words, "tp=3,8"]).stdout
    assert "with tp=3: " in run([RINGSIDE, *words, "tp=3,5"], 2).stderr


def test_a_sweep_shows_what_a_fault_costs():
    healthy, slow = ringside_json(*JOB, *LAYOUT, "--nodes", 2, "--sweep", "slow-node=none,1=2x")["layouts"]
    assert 1.5 < slow["seconds"] / healthy["seconds"] < 2.1
    assert healthy["notes"] == [] and "Rank 8, in stage 1, takes 2 times as long" in slow["notes"][0]


def test_a_measured_step_calibrates_other_sizes():
    measured = 1.4 * best(*LAYOUT)["seconds"]
    one, two = ringside_json(*JOB, *LAYOUT, "--measured", f"{measured}s", "--measured-at", "nodes=1",
                             "--sweep", "nodes=1,2")["layouts"]
    assert one["seconds"] == pytest.approx(measured, rel=1e-3)
    assert two["seconds"] == pytest.approx(1.4 * best(*LAYOUT, "--nodes", 2)["seconds"], rel=0.05)


@pytest.mark.parametrize("words, message", [
    ("--tp 3", "must divide the 32 attention heads"), ("--tp 0", "--tp: '0' is not a whole number"),
    ("--gpu a100 --precision fp8", "has no fp8"), ("--gpu h1000", "unknown GPU"), ("--constant jiter=1", "jitter"),
    ("--pp 2 --stages 1,2", "adds up to 3"), ("--nodes 1 --gpus 16", "needs 16 GPUs"),
    ("--sweep machine=cpu-cluster", "has no GPUs")])
def test_a_bad_request_is_named(words, message):
    assert message in run([RINGSIDE, *JOB, *words.split()], status=2).stderr


@pytest.mark.parametrize("words", [[*JOB, *LAYOUT], ["replay", "graphs/chakra", "--machine", "dgx-h100"]])
def test_a_timeline_ends_with_the_run_and_no_thread_overlaps_itself(words, tmp_path):
    result = ringside_json(*words, "--timeline", tmp_path / "t.json", cwd=PROJECT / "examples")
    events = validated("timeline", json.loads((tmp_path / "t.json").read_text()))["traceEvents"]
    ends = {}
    for event in (event for event in events if event["ph"] == "X"):
        assert event["ts"] >= ends.get((event["pid"], event["tid"]), 0) - 1e-3
        ends[event["pid"], event["tid"]] = event["ts"] + event["dur"]
    assert max(ends.values()) / 1e6 == pytest.approx(result.get("layouts", [result])[0]["seconds"], rel=2e-3)


def test_a_models_name_stays_text_in_a_page(tmp_path):
    model = tmp_path / "<img src=x>.json"
    model.write_text((PROJECT / "examples/step/config.json").read_text())
    page = run([RINGSIDE, "step", model, *JOB[2:], "--format", "html"]).stdout
    assert "<canvas" in page and "<img src=x>" not in page


def test_the_benchmark_predicts_any_table_without_reading_its_results(tmp_path):
    row = "32,4096,32,11008,1,32000,2048,64,1,{},8,200,8,{},1,1,Megatron-LM,{}"
    rows = {"a": ("A100-80GB", 2, 1), "b": ("A100-80GB", 2, 99), "c": ("A100-40GB", 1, ""), "d": ("A100-80GB", 3, "")}
    (tmp_path / "t.csv").write_text("\n".join([COLUMNS, *(f"{name},{row.format(*rows[name])}" for name in rows)]))
    predicted = bench_steps(tmp_path / "t.csv")
    assert [(one["id"], one["fits"]) for one in predicted] == [("a", "1"), ("b", "1"), ("c", "0"), ("d", "0")]
    assert predicted[0]["step_s"] == predicted[1]["step_s"] != ""


def test_the_benchmark_reads_other_spellings_alike(tmp_path):
    header = "id,layers,hidden,heads,vocab,seq,global_batch,gpus,gpu,dp,tp,pp,vp,sp,precision,recompute"
    model = "4,1024,8,1000,2048,16,8"
    (tmp_path / "plain.csv").write_text(f"{header}\na,{model},H100,4,2,1,1,1,fp8,attention\n")
    other = f"\ufeff{header.upper()}\r\n\r\na,{model},NVIDIA H100 80GB,,2.0,0,2,True,FP8-hybrid,Selective\r\n"
    (tmp_path / "other.csv").write_text(other.replace(",", ";"))
    plain = bench_steps(tmp_path / "plain.csv")
    assert plain[0]["fits"] == "1" and bench_steps(tmp_path / "other.csv") == plain


@needs_data
def test_a_sample_of_the_published_steps_is_predicted(tmp_path):
    header, *lines = (DATA / "training/published.csv").read_text().splitlines()
    (tmp_path / "t.csv").write_text("\n".join([header, *lines[::8]]))
    errors = sorted(abs(float(one["step_s"]) / float(row["step_s"]) - 1)
                    for one, row in zip(bench_steps(tmp_path / "t.csv"), csv.DictReader([header, *lines[::8]])))
    assert errors[len(errors) // 2] < 0.08


@needs_data
@pytest.mark.parametrize("trace", ["chakra/traces/pytorch-converted", "chakra/traces/tp2pp2dp2",
                                   "goal/sweep3d-4.goal.gz", "goal/random-streams-8.goal.gz"])
def test_other_peoples_graphs_replay(trace):
    result = ringside_json("replay", DATA / "training" / trace, "--machine", "dgx-h100")
    assert result["seconds"] == pytest.approx(max(rank["span_seconds"] for rank in result["job"]["ranks"]))
    assert all(rank["compute_seconds"] > 0 for rank in result["ranks"])
