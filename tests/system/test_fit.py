"""`ringside fit` and diagnosis by simulation, on results that the simulator made from known values."""
import pytest

from commands import PROJECT, RINGSIDE, ringside_json, run

RESULTS, CLUSTER = PROJECT / "examples/fit/results.csv", PROJECT / "examples/fit/cluster.yaml"
TRUTH = {"levels.fabric.latency": 1.3e-6, "levels.fabric.efficiency": 0.85, "software.call_overhead": 900e-9,
         "host.add_bandwidth": 4e9, "host.memory_bandwidth": 35e9}


def fit(*words, machine=CLUSTER):
    result = ringside_json("fit", *words, "--machine", machine)
    return result, {one["key"]: one for one in result["constants"]}


def codes(result):
    return [finding["code"] for finding in result["findings"]]


def table(path, runs, columns=()):
    """Only what a benchmark would print, and the labels that are asked for."""
    rows = [[each["collective"], each["ranks"], each["nodes"], row["total_bytes"], row["seconds"],
             *(each["labels"][name] for name in columns)] for each in runs for row in each["rows"]]
    heading = ["collective", "ranks", "nodes", "total_bytes", "seconds", *columns]
    path.write_text("".join(",".join(map(str, row)) + "\n" for row in [heading, *rows]))
    return path


def test_constants_are_found_in_large_jobs_where_the_search_runs_on_estimates(tmp_path):
    truth = ["--set", "nic_latency=2us", "--set", "memory_bandwidth=90GB/s"]
    runs = [ringside_json("predict", collective, "--machine", "cpu-cluster", "--nodes", "8", *truth,
                          "--sizes", "1K:256M:4")["runs"][0] for collective in ("allgather", "allreduce")]
    result, constants = fit(table(tmp_path / "large.csv", runs), "--hold", "all", "--free", "nic_latency",
                            "--free", "memory_bandwidth", machine="cpu-cluster")
    assert constants["nic_latency"]["value"] == pytest.approx(2e-6, rel=0.02)
    assert constants["memory_bandwidth"]["value"] == pytest.approx(90e9, rel=0.02)
    assert result["errors"]["left_out"]["fitted"]["worst_percent"] < 2


def test_known_constants_are_found_in_noise_and_the_saved_machine_has_them(tmp_path):
    result, constants = fit(RESULTS, "--save", tmp_path / "m.yaml")
    assert {key: constants[key]["value"] for key in TRUTH} == pytest.approx(TRUTH, rel=0.06)
    errors = {name: error["median_percent"] for name, error in result["errors"]["left_out"].items()}
    assert errors["fitted"] < 4 < 20 < min(errors["unfitted"], errors["line"])
    assert "results.csv" in (tmp_path / "m.yaml").read_text()
    point = max(result["points"], key=lambda one: (one["nodes"], one["total_bytes"]))
    [row] = ringside_json("predict", point["collective"], "--machine", tmp_path / "m.yaml", "--nodes", point["nodes"],
                          "--ranks-per-node", point["ranks"] // point["nodes"],
                          "--sizes", point["total_bytes"])["runs"][0]["rows"]
    assert row["seconds"] == pytest.approx(point["measured_seconds"], rel=0.08)


def test_learning_a_fault_as_an_efficiency_is_a_warning(tmp_path):
    for efficiency, warns in ("0.45", True), ("0.85", False):
        runs = ringside_json("predict", "allgather", "--machine", "dgx-h100", "--nodes", "2", "--sizes", "64M:8G:2",
                             "--set", f"nccl.network_efficiency={efficiency}", "--set", "nics=4")["runs"]
        result, _ = fit(table(tmp_path / "r.csv", runs), "--set", "nics=4", "--hold", "all", "--free",
                        "nccl.network_efficiency", machine="dgx-h100")
        assert ("machine-differs" in codes(result)) == warns


def test_outliers_count_for_little(tmp_path):
    lines = RESULTS.read_text().splitlines()
    for at in range(5, len(lines), 10):
        start, _, time = lines[at].rpartition(",")
        lines[at] = f"{start},{10 * float(time)}"
    (tmp_path / "r.csv").write_text("\n".join(lines))
    result, constants = fit(tmp_path / "r.csv")
    assert "outliers" in codes(result)
    assert constants["host.add_bandwidth"]["value"] == pytest.approx(4e9, rel=0.1)


def test_one_node_says_nothing_of_the_network_and_the_fit_says_what_would():
    _, constants = fit(RESULTS, "--where", "nodes=1")
    efficiency = constants["levels.fabric.efficiency"]
    assert not efficiency["determined"] and "2 nodes" in efficiency["measurement"]


def test_a_constant_stays_within_its_bounds():
    result, constants = fit(RESULTS, "--free", "add_bandwidth=6GB/s:20GB/s")
    assert constants["host.add_bandwidth"]["value"] == pytest.approx(6e9) and "at-bound" in codes(result)


def test_a_column_sets_the_topology_of_its_rows(tmp_path):
    runs = ringside_json("predict", "allreduce", "--machine", "chiplet-ring", "--sizes", "64:64K:8",
                         "--sweep", "topology=ring,torus,mesh")["runs"]
    result, _ = fit(table(tmp_path / "t.csv", runs, ["topology"]), "--from-datasheet", "--test-where", "topology=mesh",
                    machine="chiplet-ring")
    errors = result["errors"]["left_out"]
    assert errors["fitted"]["worst_percent"] < 4 < errors["unfitted"]["median_percent"]


def test_failed_runs_and_unlike_repeats_are_used_with_a_warning(tmp_path):
    only = ["--hold", "all", "--free", "nvls_tree_efficiency"]
    log = (PROJECT / "examples/logs/healthy.log").read_text()
    (tmp_path / "wrong.log").write_text(log.replace(": 0 OK", ": 3 FAILED"))
    assert "failed-run-used" in codes(fit(tmp_path / "wrong.log", *only, machine="dgx-h100")[0])
    assert "mixed-runs" in codes(fit(PROJECT / "examples/logs/pairs", *only, machine="dgx-h100")[0])


def test_log_evidence_outranks_a_curve():
    printed = run([RINGSIDE, "check", PROJECT / "examples/logs/gdr-off.log", "--machine", "dgx-h100"], 1).stdout
    assert "The log and simulation point to 1 cause" in printed
    assert "without GPUDirect RDMA" in " ".join(printed.split())
