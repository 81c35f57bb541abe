"""Runs ringside-bench on this host, under each library, and reads what it prints."""
import re

import pytest

from commands import ringside_json, run

COLLECTIVES = ("allreduce allgather reduce_scatter alltoall broadcast reduce gather scatter sendrecv barrier scan "
               "exscan allgatherv alltoallv gatherv scatterv").split()


@pytest.fixture
def bench(compiled, tmp_path):
    """Makes the fewest calls that show anything, and leaves the output in b.log. programs/faults.c has the faults."""
    def start(mpi, ranks, words, fault=None, **options):
        before = ["env", f"FAULT={fault}", f"LD_PRELOAD={compiled(mpi, 'faults', '-shared', '-fPIC')}"] if fault else []
        ended = mpi.run(ranks, *before, mpi.bench, "-n", 1, "-w", 0, *words.split(), **options)
        (tmp_path / "b.log").write_text(ended.stdout)
        return ended
    return start


def runs_in(folder):
    return ringside_json("read", folder / "b.log")["runs"]


def findings_in(folder, status=3):
    return {finding["code"]: finding for finding in ringside_json("check", folder / "b.log", status=status)["findings"]}


def test_a_loop_of_reduces_is_held_against_calls_back_to_back(tmp_path):
    (tmp_path / "b.log").write_text(
        "# ringside-bench 0.1.0 format=1\n# job: ranks=16 nodes=16 iters=10 warmup_iters=5 time=mean\n"
        "# run: collective=reduce group=world ranks=16 algorithm=default\n"
        "64 20 3 3 3 0 0.02 0.02 0 -\n# end: ok\n# finished\n")
    checked = ringside_json("check", tmp_path / "b.log", "--machine", "cpu-cluster", status=None)
    one, looped = (ringside_json("predict", "reduce", "--machine", "cpu-cluster", "--nodes", 16, "--ranks", 16,
                                 "--sizes", 64, "--calls", calls)["runs"][0]["rows"][0]["seconds"] for calls in (1, 10))
    assert checked["runs"][0]["predicted_rows"][0]["seconds"] == pytest.approx(looped)
    assert looped < one / 2


def test_every_collective_gives_the_right_data(mpi, bench, tmp_path):
    bench(mpi, 3, ",".join(COLLECTIVES) + " --sizes 3000 -r 1")
    runs = runs_in(tmp_path)
    assert [each["collective"] for each in runs] == COLLECTIVES
    for each in runs:
        assert (each["tool"], each["ranks"], each["nodes"], each["status"]) == ("ringside-bench", 3, 1, "ok")
        [row] = each["rows"]
        assert (row["total_bytes"], row["wrong_values"]) == (0 if each["collective"] == "barrier" else 3000, 0)
        assert 0 < row["min_seconds"] <= row["seconds"] <= row["max_seconds"]


@pytest.mark.parametrize("words", ["-d int8 -o prod", "-d double -o max", "-d uint64 -o min"])
def test_types_and_operations(openmpi4, bench, words, tmp_path):
    bench(openmpi4, 5, f"allreduce,reduce_scatter,scan --sizes 4000 {words}")
    assert [each["rows"][0]["wrong_values"] for each in runs_in(tmp_path)] == [0, 0, 0]


def test_one_rank_size_zero_and_the_flags_of_nccl_tests(mpi, bench, tmp_path):
    bench(mpi, 1, "all_reduce_perf -b 0 -e 16 -i 8 -g 1 -N 2")
    assert [row["bytes"] for row in runs_in(tmp_path)[0]["rows"]] == [0, 8, 16] * 2


def test_one_wrong_value_makes_the_run_invalid(mpi, bench, tmp_path):
    bench(mpi, 2, "allreduce,allgather,alltoall,broadcast,reduce_scatter --sizes 4K", fault="wrong", status=1)
    assert [(each["status"], each["rows"][0]["wrong_values"]) for each in runs_in(tmp_path)] == [("failed", 1)] * 5
    assert "wrong-data" in findings_in(tmp_path, status=1)


def test_the_timed_calls_are_validated_too(openmpi4, bench, tmp_path):
    bench(openmpi4, 2, "allreduce --sizes 40", fault="lazy", status=1)
    assert runs_in(tmp_path)[0]["rows"][0]["wrong_values"] == 20


def test_the_first_call_and_the_slowest_rank_stand_apart(openmpi4, bench, tmp_path):
    bench(openmpi4, 2, "allreduce --sizes 8", fault="cold")
    [row] = runs_in(tmp_path)[0]["rows"]
    assert row["max_seconds"] < 0.5 <= row["first_call_seconds"]
    bench(openmpi4, 3, "allreduce --sizes 8 -a 3", fault="straggler")
    [row] = runs_in(tmp_path)[0]["rows"]
    assert row["min_seconds"] < 0.5 <= row["max_seconds"] == row["seconds"]
    assert row["slowest_rank"] == 1


def test_grids_and_emulations(mpi, bench, tmp_path):
    printed = bench(mpi, 6, "allgather,allreduce --sizes 2400 --grid 2x3 --group row,column --emulate").stdout
    runs = runs_in(tmp_path)
    assert [(each["group"], each["ranks"], each["labels"].get("emulation")) for each in runs] == [
        (group, ranks, way) for emulation in ("via-world", "reduce-broadcast")
        for group, ranks in (("row", 3), ("column", 2)) for way in (None, emulation)]
    assert {each["rows"][0]["wrong_values"] for each in runs} == {0}
    phases = re.findall(r"# +phase .* (\S+)", printed)
    assert phases == ["world-allgather", "local-copy"] * 2 + ["reduce", "broadcast"] * 2


def test_a_slow_group_is_flagged_with_its_remedy(openmpi4, bench, tmp_path):
    bench(openmpi4, 4, "allgather --sizes 1K --grid 2x2 --group column,world --emulate", fault="slow-groups")
    findings = findings_in(tmp_path)
    assert "MPI_Allgather on the world" in findings["slow-subcommunicator"]["next_step"]
    assert "via-world" in findings["slower-than-emulation"]["message"]


def test_each_algorithm_is_tried(mpi, bench, tmp_path):
    bench(mpi, 2, "allreduce --sizes 4K --algorithm all")
    ran = {each["labels"]["algorithm"]: each["rows"][0].get("algorithm") for each in runs_in(tmp_path)}
    expected = {"openmpi": ["recursive_doubling", "ring", "rabenseifner"],
                "mpich": ["recursive_doubling", "reduce_scatter_allgather"]}[mpi.family]
    assert [ran[name] for name in expected] == expected
    assert "default" in ran
    if mpi.family == "openmpi":
        assert ran["segmented_ring"] == "ring"  # it hands over when there is only one segment


def test_an_unsuitable_algorithm_fails_by_name_and_is_skipped_among_all(mpi, bench, tmp_path):
    """On MPICH this also shows that forcing takes effect: only that algorithm needs a power of two."""
    name = {"openmpi": "two_proc", "mpich": "recursive_doubling"}[mpi.family]
    assert f"# error: {name}" in bench(mpi, 3, f"allgather --sizes 12 --algorithm {name}", status=1).stdout
    assert name in findings_in(tmp_path, status=1)["run-failed"]["message"]
    assert f"# skipped: {name}" in bench(mpi, 3, "allgather --sizes 12 --algorithm all").stdout
    assert {each["status"] for each in runs_in(tmp_path)} == {"ok"}


def test_a_rules_file_that_overrides_forcing_is_caught(openmpi4, openmpi5, bench, tmp_path):
    (tmp_path / "rules").write_text("1\n2\n1\n2\n1\n0 3 0 0\n")  # allreduce always by recursive doubling
    settings = {"OMPI_MCA_coll_tuned_dynamic_rules_filename": str(tmp_path / "rules")}
    words = "allreduce --sizes 4K --algorithm default,ring"
    assert "recursive_doubling ran in its place" in bench(openmpi4, 2, words, status=1, settings=settings).stdout
    # In version 5, forcing wins.
    bench(openmpi5, 2, words, settings=settings)
    assert [each["rows"][0]["algorithm"] for each in runs_in(tmp_path)] == ["recursive_doubling", "ring"]


@pytest.mark.parametrize("words, message", [
    ("allreduce --grid 2x2", "--grid 2x2 needs 4 ranks, but the job has 2"),
    ("allreduce --algorithm rnig", "has no algorithm 'rnig' for allreduce that can be forced"),
    ("allreduce --gird 1x2", "did you mean '--grid'"),
    ("allgather --emulate", "--emulate needs"),
])
def test_bad_usage_is_refused_once_and_before_any_timing(mpich, bench, words, message):
    ended = bench(mpich, 2, words, status=2)
    assert (ended.stdout, ended.stderr.count(message)) == ("", 1)


def test_the_launcher_of_another_mpi_is_refused(openmpi4, mpich):
    ended = run(openmpi4.command(2, mpich.bench, "barrier"), 2, env=openmpi4.environment | mpich.settings)
    assert "this process is alone in its MPI job" in ended.stderr


def test_trying_all_algorithms_passes_over_those_that_cannot_be_forced(mpi, bench, tmp_path):
    bench(mpi, 3, "scan,allgatherv --sizes 1200 --algorithm all")
    assert {each["collective"] for each in runs_in(tmp_path)} == {"scan", "allgatherv"}
