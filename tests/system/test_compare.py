"""`ringside compare` on the examples, and on measurements of real faults."""
import csv
import gzip
import io
import os
import subprocess
from pathlib import Path

import pytest

from commands import PROJECT, RINGSIDE, require, ringside_json, run

EXAMPLE = PROJECT / "examples/regression"
BEFORE, AFTER, FIXED, VARIANTS = (EXAMPLE / name for name in ("before", "after", "fixed", "variants.csv"))
EVIDENCE = ["--base-evidence", EXAMPLE / "debug/before.log", "--new-evidence", EXAMPLE / "debug/after.log"]
DATA = Path(os.environ.get("RINGSIDE_DATA", PROJECT.parent / "shared/data"))
STUDY = DATA / "v100-study/regression"


def codes(result):
    return [finding["code"] for finding in result["findings"]]


@pytest.mark.parametrize("base, new, verdict, status",
                         [(BEFORE, AFTER, "slower", 1), (AFTER, BEFORE, "faster", 0), (BEFORE, FIXED, "same", 0)])
def test_verdict_and_exit_status(base, new, verdict, status):
    assert ringside_json("compare", base, new, status=status)["verdict"] == verdict


def test_json_keys():
    result = ringside_json("compare", "--base", *BEFORE.iterdir(), PROJECT / "examples/logs/osu-allgather.log",
                           "--new", *AFTER.iterdir(), *EVIDENCE, status=1)
    assert result.keys() >= {"schema", "verdict", "blamed", "findings", "comparisons", "unmatched"}
    [comparison] = result["comparisons"]
    assert comparison.items() >= {"collective": "allreduce", "ranks": 16, "nodes": 2, "group": "world", "variant": None,
                                  "verdict": "slower", "shape": "bandwidth"}.items()
    for size in comparison["sizes"]:
        assert size["change_low_percent"] <= size["change_percent"] <= size["change_high_percent"]
        for side in size["base"], size["new"]:
            assert side.keys() >= {"samples", "median_seconds", "p95_seconds", "cv_percent"}
            assert side["samples"] == 6  # none from the debug runs
    assert result["findings"][0].keys() >= {"code", "severity", "message", "next_step", "evidence"}
    assert [(one["collective"], one["side"]) for one in result["unmatched"]] == [("allgather", "base")]


def test_evidence_names_the_layer_and_its_line():
    assert "no-debug-evidence" in codes(ringside_json("compare", BEFORE, AFTER, status=1))
    result = ringside_json("compare", BEFORE, AFTER, *EVIDENCE, status=1)
    assert result["comparisons"][0]["changed"] == ["gdr-off", "version-changed"]
    assert len(codes(result)) == len(set(codes(result)))
    places = result["findings"][codes(result).index("gdr-off")]["evidence"]
    lines = [Path(place["file"]).read_text().splitlines()[place["line"] - 1] for place in places]
    assert all("NET/IB" in line for line in lines)


def test_variants_of_one_table():
    result = ringside_json("compare", VARIANTS, "--by", "variant", "--reference", "default", status=1)
    assert [(one["variant"], one["verdict"], one["shape"]) for one in result["comparisons"]] == [
        ("two_channels", "slower", "bandwidth"), ("far_cores", "slower", "fixed-latency"),
        ("shared_core", "unstable", "tail-noise")]
    chosen = ["--where", "variant=default", "--where", "variant=shared_core"]
    assert ringside_json("compare", VARIANTS, "--reference", "default", *chosen, status=3)["verdict"] == "unstable"


def test_thresholds_are_adjustable():
    assert ringside_json("compare", BEFORE, AFTER, "--same-within", "200%")["verdict"] == "same"
    assert ringside_json("compare", BEFORE, FIXED, "--unstable-above", "0.01", status=3)["verdict"] == "unstable"
    assert ringside_json("compare", BEFORE, AFTER, "--unstable-above", "0.01", status=1)["verdict"] == "slower"


def test_two_debug_logs_without_timings_give_the_layers(tmp_path):
    for name in "before.log", "after.log":
        lines = (EXAMPLE / "debug" / name).read_text().splitlines(keepends=True)
        (tmp_path / name).write_text("".join(line for line in lines if "NCCL INFO" in line))
    result = ringside_json("compare", "before.log", "after.log", status=3, cwd=tmp_path)
    assert result["verdict"] == "unjudged" and {"gdr-off", "no-timings"} <= set(codes(result))


def test_standard_input_gzip_and_our_own_json(tmp_path):
    (tmp_path / "base.json").write_text(run([RINGSIDE, "read", BEFORE, "--format", "json"]).stdout)
    done = subprocess.run([RINGSIDE, "compare", tmp_path / "base.json", "-"], capture_output=True,
                          input=gzip.compress((AFTER / "run1.log").read_bytes()))
    assert done.returncode == 1 and done.stdout.startswith(b"Slower: allreduce on 16 ranks")


def test_formats():
    def output(name):
        return run([RINGSIDE, "compare", BEFORE, AFTER, *EVIDENCE, "--format", name], 1).stdout
    rows = list(csv.DictReader(io.StringIO(output("csv"))))
    assert [row["verdict"] for row in rows] == ["same"] * 3 + ["slower"] * 5
    assert float(rows[-1]["new_median_seconds"]) == pytest.approx(0.06317, rel=1e-3)
    assert "| 2 GiB | slower | +183% |" in output("md")
    page = output("html")
    assert page.index("Slower: allreduce") < page.index("nvidia-peermem") < page.index("Before and after")


def test_a_long_sweep_is_thinned_in_the_table_alone(tmp_path):
    for name, factor in ("a.csv", 1), ("b.csv", 2):
        (tmp_path / name).write_text("bytes,time_us\n" + "".join(f"{n << 20},{n * factor}\n" for n in range(1, 201)))
    table = run([RINGSIDE, "compare", "a.csv", "b.csv"], 1, cwd=tmp_path).stdout
    assert "41 of 200 sizes are shown" in table and "200 MiB  slower" in table
    assert len(ringside_json("compare", "a.csv", "b.csv", status=1, cwd=tmp_path)["comparisons"][0]["sizes"]) == 200


@pytest.mark.parametrize("words, message", [
    ([], "expected BASE NEW"),
    ([BEFORE, AFTER, FIXED], "expected BASE NEW"),
    (["--base", BEFORE], "expected BASE NEW"),
    ([BEFORE], "give both"),
    (["-", "-"], "only one log"),
    ([VARIANTS], "--reference must name"),
    ([VARIANTS, "--reference", "defualt"], "did you mean 'default'"),
    ([BEFORE, AFTER, "--same-within", "-1"], "expected a percentage"),
    ([BEFORE, PROJECT / "examples/logs/osu-allgather.log"], "nothing to compare")])
def test_bad_usage(words, message):
    done = run([RINGSIDE, "compare", *words], 2)
    assert message in done.stderr and done.stdout == ""


def compare_study_logs(reference, variant):
    logs = STUDY / "logs"
    return ringside_json(
        "compare", "--base", *logs.glob(f"performance/*_{reference}_r?.log"),
        "--new", *logs.glob(f"performance/*_{variant}_r?.log"), "--base-evidence", logs / f"evidence/{reference}.log",
        "--new-evidence", logs / f"evidence/{variant}.log", status=None)


def compare_study_table(reference, variant):
    """The variant's own comparison, or for a reference, one in which it is the base."""
    result = ringside_json("compare", STUDY / "measurements.csv", "--by", "variant", "--reference", reference,
                           "--new-evidence", STUDY / "logs/evidence", status=None)
    return next(one for one in result["comparisons"] if variant in (one["variant"], reference))


@pytest.fixture(params=["logs", "table"])
def study(request):
    require(STUDY)
    if request.param == "table":
        return compare_study_table
    return lambda reference, variant: compare_study_logs(reference, variant)["comparisons"][0]


def test_v100_published_summary(study):
    rows = list(csv.DictReader((STUDY / "published-summary.csv").read_text().splitlines()))
    assert len(rows) == 21
    comparisons = {pair: study(*pair) for pair in {(row["reference"], row["variant"]) for row in rows}}
    for row in rows:
        sizes = comparisons[row["reference"], row["variant"]]["sizes"]
        size = next(size for size in sizes if size["total_bytes"] == int(row["size_bytes"]))
        itself = row["variant"] == row["reference"]
        ours = size["base" if itself else "new"]
        figures = [ours["samples"], ours["median_seconds"] * 1e6, ours["p95_seconds"] * 1e6, ours["cv_percent"],
                   ours["median_busbw_gbs"], 0 if itself else size["change_percent"],
                   100 * ours["median_busbw_gbs"] / size["base"]["median_busbw_gbs"]]
        assert figures == pytest.approx([float(cell) for cell in list(row.values())[3:]], rel=1e-9), row


def test_v100_conclusions(study):
    one_channel = study("baseline", "channel1")
    assert (one_channel["verdict"], one_channel["changed"]) == ("slower", ["fewer-channels"])
    no_p2p = study("baseline", "no_p2p_numa0")
    assert no_p2p["verdict"] == "slower" and {"p2p-off", "fewer-channels", "algorithm-changed"} <= {*no_p2p["changed"]}
    noise = study("single_core_idle", "same_core_noise")
    assert (noise["verdict"], noise["shape"]) == ("unstable", "tail-noise")
    for pair in ("baseline", "remote_numa"), ("no_p2p_numa0", "no_p2p_numa1"), ("baseline", "single_core_idle"):
        assert study(*pair)["verdict"] in ("same", "unstable")


def test_v100_only_the_shared_core_has_tail_noise():
    require(STUDY)
    result = ringside_json("compare", STUDY / "measurements.csv", "--reference", "baseline", status=1)
    [noise] = [finding for finding in result["findings"] if finding["code"] == "tail-noise"]
    assert noise["message"].startswith("same_core_noise: ")


def test_v100_two_processes_of_one_variant_never_differ():
    require(STUDY)
    for first in (STUDY / "logs/performance").glob("*_r1.log"):
        [second] = first.parent.glob("*" + first.name[2:].replace("_r1", "_r2"))
        for pair in (first, second), (second, first):
            assert ringside_json("compare", *pair, status=None)["verdict"] in ("same", "unstable"), pair


@pytest.mark.parametrize("pair, expected", [
    ("gdr/all_reduce", {"gdr-off"}), ("gdr/sendrecv", {"gdr-off"}), ("p2p/all_reduce", {"p2p-off"}),
    ("topology-file/all_reduce", {"fewer-channels", "override-changed"}),
    ("forced-ring/all_reduce", {"algorithm-changed"}), ("forced-nvls/all_reduce", {"algorithm-changed"})])
def test_degraded_pairs(pair, expected):
    pairs = DATA / "systems/degraded-pairs"
    require(pairs)
    result = ringside_json("compare", pairs / f"{pair}_healthy.log", pairs / f"{pair}_degraded.log", status=1)
    assert result["verdict"] == "slower"
    assert expected <= set(codes(result))
    assert {"gdr-off", "p2p-off", "socket-fallback"} & set(codes(result)) <= expected


def test_a_bandwidth_printed_as_zero_is_only_a_bound(tmp_path):
    for name, rate in ("base", "9000.00"), ("new", "0.00"):
        (tmp_path / name).write_text(f"# OSU MPI Bandwidth Test v7.4\n# Size Bandwidth (MB/s)\n65536 {rate}\n")
    report = " ".join(run([RINGSIDE, "compare", tmp_path / "base", tmp_path / "new"], 1).stdout.split())
    assert "takes at least 13.11 s instead of" in report and "(over 100x)" in report and "00%" not in report
