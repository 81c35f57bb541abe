"""Real profiler traces, which are too large to read quickly under the sanitizers."""
import collections
import csv
import gzip
import json
import statistics

import pytest

from commands import DATA, needs_data, ringside_json

pytestmark = needs_data
TRAINING = DATA / "training"
FIGURES = {"span_us": "span_seconds", "idle_us": "idle_seconds", "compute_us": "compute_seconds",
           "comm_us": "communication_seconds"}


def test_each_ranks_time_is_split_as_expected():
    rows = list(csv.DictReader((TRAINING / "kineto/expected.csv").open()))
    for name in sorted({row["set"] for row in rows}):
        ranks = {each["rank"]: each for each in
                 ringside_json("check", TRAINING / "kineto" / name, status=3)["job"]["ranks"]}
        for row in rows:
            if row["set"] != name:
                continue
            rank = ranks[int(row["rank"])]
            for column, key in FIGURES.items():
                assert 1e6 * rank[key] == pytest.approx(float(row[column]), abs=1), (name, column)
            assert rank["overlap_percent"] == (pytest.approx(float(row["overlap_pct"]), abs=0.01)
                                               if row["overlap_pct"] else None)


def call_of(name, replica, stage, replicas, stages):
    """The arguments that PyTorch's profiler would give an operation of the Megatron timelines."""
    def rank_at(other_stage, other_replica=replica):
        return other_stage * replicas + other_replica

    if name.endswith(("-send", "-recv")):
        sends = name.endswith("-send")
        way = 1 if name.startswith("forward") == sends else -1
        return {"Collective name": name[-4:], "Process Group Name": f"pipeline {replica}",
                "Dst Rank" if sends else "Src Rank": rank_at(stage + way)}
    group, ranks = {
        "embedding-grads-all-reduce": (f"embedding {replica}", [rank_at(0), rank_at(stages - 1)]),
        "optimizer-clip-main-grad": (f"model {replica}", [rank_at(each) for each in range(stages)]),
    }.get(name, (f"data {stage}", [rank_at(stage, each) for each in range(replicas)]))
    return {"Collective name": "allreduce", "Process Group Name": group, "Process Group Ranks": str(ranks)}


def as_profiler_events(operations, *place):
    """One step of one rank. The timelines show a send only from when both ends are there, so it is begun earlier."""
    operations.sort(key=lambda each: each["ts"])
    begin, end = operations[0]["ts"], max(each["ts"] + each["dur"] for each in operations)
    step = operations[0]["args"]["step"]

    def event(category, name, lane, start, stop, **arguments):
        return {"ph": "X", "cat": category, "name": name, "tid": lane, "ts": round(start, 3),
                "dur": round(stop - start, 3), "args": arguments}

    events = [event("user_annotation", f"ProfilerStep#{step}", 1, begin, end + 1),
              event("cuda_runtime", "cudaDeviceSynchronize", 1, begin, end + 1)]
    ends = [begin]
    for number, each in enumerate(operations, start=10000 * step + 1):
        name, start, stop = each["name"], each["ts"], each["ts"] + each["dur"]
        events.append(event("cuda_runtime", "cudaLaunchKernel", 1, begin, begin, correlation=number))
        if name.endswith("compute") or name in ("optimizer", "gc", "layernorm-grads-all-reduce"):
            events.append(event("kernel", name, 7, start, stop, correlation=number))
        else:
            lane = {"send": 8, "recv": 9}.get(name[-4:], 7)
            if lane != 7:
                # An operation may seem to end a little after the next has begun.
                start = min(start, max(earlier for earlier in ends if earlier <= start + 200))
            events.append(event("kernel", "ncclKernel", lane, start, stop, correlation=number, **call_of(name, *place)))
        ends.append(stop)
    return events


@pytest.mark.parametrize("name, code, culprits",
                         [("slow-stage", "slow-stage", [6, 7]), ("slow-worker", "straggler", [0])])
def test_the_slow_part_of_a_megatron_job_is_named(name, code, culprits, tmp_path):
    timeline, authors = (json.load(gzip.open(TRAINING / f"timelines/{name}{part}.json.gz")) for part in ("", ".result"))
    events = timeline["traceEvents"] if isinstance(timeline, dict) else timeline
    replicas, stages = authors["job_meta"]["dp_size"], authors["job_meta"]["pp_size"]
    stage_of = {(each["pid"], each["tid"]): int(each["args"]["name"].split()[2][:-1])
                for each in events if each["name"] == "thread_name"}
    steps = collections.defaultdict(lambda: collections.defaultdict(list))
    for each in events:
        if each["ph"] == "X":
            steps[each["pid"], stage_of[each["pid"], each["tid"]]][each["args"]["step"]].append(each)
    for (replica, stage), by_step in steps.items():
        rank = stage * replicas + replica
        converted = [each for step in by_step.values()
                     for each in as_profiler_events(step, replica, stage, replicas, stages)]
        (tmp_path / f"{rank}.json").write_text(json.dumps(
            {"distributedInfo": {"rank": rank, "world_size": len(steps)}, "traceEvents": converted}))

    result = ringside_json("check", tmp_path, status=1)
    assert result["findings"][0]["code"] == code
    assert result["blamed"]["ranks"] == culprits
    without_stragglers = statistics.mean(authors["step_t_noblk"].values())
    print(name, result["job"]["step_seconds"], result["job"]["mended_step_seconds"], without_stragglers)
    assert result["job"]["mended_step_seconds"] == pytest.approx(without_stragglers, rel=0.1)
