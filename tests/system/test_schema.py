"""docs/ringside.schema.json describes every command. commands.ringside_json holds the other tests' output to it too."""
import json

import jsonschema
import pytest

from commands import PROJECT, RINGSIDE, command_names, ringside_json, run
from schema import SCHEMA, validated, validator

REPLAY = "replay stencil/trace.txt --machine"
STEP = "step step/config.json --machine dgx-h100 --sequence 4096 --global-batch 64"
EXAMPLES = [
    "predict allreduce --machine dgx-h100 --nodes 2 --sizes 1K,1G --algorithm all",
    "predict alltoall --machine cpu-cluster --ranks-per-node 1 --grid 2x2 --group row --sizes 1M --seeds 3 "
    "--sweep routing=hashed,none", "machines dgx-h100 --nodes 64",
    "predict barrier --machine cpu-cluster --ranks-per-node 2 --sweep nodes=1,2",
    f"{REPLAY} stencil/fat-tree.xml", f"{REPLAY} cpu-cluster --sweep ranks-per-node=1,2",
    STEP, f"{STEP} --sweep nodes=1,2", "replay graphs/chakra --machine dgx-h100",
    "machines", "machines dgx-h100", "machines stencil/fat-tree.xml",
    "read logs regression", "check logs", "check logs/pairs", "check logs/gdr-off.log --machine dgx-h100",
    "compare regression/before regression/after", "compare regression/variants.csv --reference default",
    "compare logs/healthy.log logs", "fit fit/results.csv --machine fit/cluster.yaml",
    "history history", "tune --machine dgx-h100 --nodes 2 --sizes 256K:4M:4",
    *(f"run plans/{plan.name} --dry-run" for plan in sorted(PROJECT.glob("examples/plans/*.yaml")))]


def test_the_schema_is_valid_and_has_every_command():
    jsonschema.Draft202012Validator.check_schema(SCHEMA)
    described = [entry["$ref"].removeprefix("#/$defs/") for entry in SCHEMA["anyOf"]]
    assert described == [*command_names(), "timeline"]
    # record's output is held to it in test_record.py, and convert's below.
    assert {example.split()[0] for example in EXAMPLES} | {"record", "convert"} == set(command_names())


@pytest.mark.parametrize("example", EXAMPLES)
def test_an_example_matches_its_command_and_no_other(example):
    result = ringside_json(*example.split(), status=None, cwd=PROJECT / "examples")
    assert [name for name in command_names() if validator(name).is_valid(result)] == example.split()[:1]


def test_a_conversion_and_a_timeline_match(tmp_path):
    result = ringside_json("convert", PROJECT / "examples/old-trace.txt", "-o", "t.txt", cwd=tmp_path)
    assert result["trace"] == "t.txt"
    run([RINGSIDE, "replay", "t.txt", "--machine", "cpu-cluster", "--timeline", "t.json"], cwd=tmp_path)
    events = validated("timeline", json.loads((tmp_path / "t.json").read_text()))["traceEvents"]
    assert len({event["tid"] for event in events}) == result["ranks"]


@pytest.mark.parametrize("example, filled", [
    ("check hung", "waits"), ("check slow", "steps"), ("check healthy", "collectives"),
    ("replay healthy --machine cpu-cluster", "ranks"), ("compare healthy slow", "parts")])
def test_a_training_job_matches(example, filled):
    assert ringside_json(*example.split(), status=None, cwd=PROJECT / "examples/training")["job"][filled]


def test_a_training_jobs_timeline_matches(tmp_path):
    ringside_json("check", PROJECT / "examples/training/slow", "--timeline", tmp_path / "t.json", status=None)
    assert validated("timeline", json.loads((tmp_path / "t.json").read_text()))["traceEvents"]


@pytest.mark.parametrize("spoil", [lambda row: row.pop("seconds"), lambda row: row.update(seconds="1"),
                                   lambda row: row.update(undescribed=1)])
def test_a_missing_key_a_wrong_type_and_an_undescribed_key_are_caught(spoil):
    result = ringside_json("read", PROJECT / "examples/logs/healthy.log")
    spoil(result["runs"][0]["rows"][-1])
    with pytest.raises(jsonschema.ValidationError):
        validated("read", result)


def test_a_predictions_range_is_read_back(tmp_path):
    predicted = ringside_json("predict", "allreduce", "--machine", "dgx-h100", "--sizes", "1M")
    (tmp_path / "p.json").write_text(json.dumps(predicted))
    [row] = ringside_json("read", tmp_path / "p.json")["runs"][0]["rows"]
    assert row["range_seconds"] == predicted["runs"][0]["rows"][0]["range_seconds"]
