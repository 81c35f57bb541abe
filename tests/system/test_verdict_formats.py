"""Hands JUnit, metrics and the list of hosts to drain to the programs that are meant to read them."""
import csv
import io
import shutil
import subprocess
import tarfile

import pytest

from commands import PROJECT, RINGSIDE, require, ringside_json, run
from daemons import slurm_on
from fleets import log_text, write_pairs
from test_run_verdicts import TOKEN, Cluster

junitparser = pytest.importorskip("junitparser")
PROMTOOL = shutil.which("promtool") or PROJECT / "build/debian/usr/bin/promtool"
VERDICTS = {
    "pass": ("check examples/logs/healthy.log", 0),
    "fail": ("check examples/logs/pairs", 1),
    "unjudged": ("check examples/logs/osu-allgather.log --ranks 8", 3),
    "invalid": ("check examples/training/hung", 1),
    "slower": ("compare examples/regression/variants.csv --by variant --reference default", 1),
    "same": ("compare examples/regression/before examples/regression/before", 0),
    "drifted": ("history examples/history", 1),
    "planned": ("run examples/plans/acceptance.yaml --dry-run", 0),
    "impossible": ("run examples/plans/multinode.yaml --dry-run --machine dgx-h100", 1),
    "replayed": ("replay examples/stencil/trace.txt --machine examples/stencil/fat-tree.xml", 0),
}


def output(*words, status=1, cwd=PROJECT):
    return run([RINGSIDE, *words], status, cwd=cwd).stdout


def junit_cases(path):
    """By their names, after making sure that the file's totals are those of its cases."""
    [suite] = junitparser.JUnitXml.fromfile(str(path))
    stated = suite.tests, suite.failures, suite.errors, suite.skipped
    suite.update_statistics()
    assert stated == (suite.tests, suite.failures, suite.errors, suite.skipped)
    cases = {(case.classname, case.name): [type(one).__name__ for one in case.result] for case in suite}
    assert len(cases) == suite.tests
    return cases


def metrics(path):
    require(PROMTOOL)
    done = subprocess.run([PROMTOOL, "check", "metrics"], input=path.read_bytes(), capture_output=True)
    assert (done.returncode, done.stdout, done.stderr) == (0, b"", b"")
    samples = [line.rsplit(" ", 1) for line in path.read_text().split("\n") if line and not line.startswith("#")]
    assert all(name.startswith("ringside_") for name, _ in samples) and len(dict(samples)) == len(samples)
    return {name: float(value) for name, value in samples}


def rows(text):
    return list(csv.DictReader(io.StringIO(text)))


@pytest.mark.parametrize("verdict", VERDICTS)
def test_both_formats_agree_with_the_exit_status(verdict, tmp_path):
    command, status = VERDICTS[verdict]
    for name in "r.xml", "r.prom":
        output(*command.split(), "-o", tmp_path / name, status=status)
    results = {kind for kinds in junit_cases(tmp_path / "r.xml").values() for kind in kinds} - {"Skipped"}
    assert bool(results) == (status != 0) and ("Failure" in results) == (status == 1)
    whole = {name.split("{")[0]: value for name, value in metrics(tmp_path / "r.prom").items()}
    assert whole["ringside_status"] == status
    assert whole["ringside_pass"] == (status == 0 and verdict != "planned")


def test_no_csv_looks_good_where_the_whole_is_not(tmp_path):
    for folder in "abcd":
        (tmp_path / folder).mkdir()
        for host in "n1", "n2":
            text = log_text("allreduce", [host])
            wrong = (folder, host) == ("d", "n2")
            (tmp_path / folder / f"{host}.log").write_text(text.replace("  0\n", "  5\n") if wrong else text)
    for words in ["compare", "a", "d"], ["history", *"abcd"], ["check", PROJECT / "examples/training/hung"]:
        table = rows(output(*words, "--format", "csv", cwd=tmp_path))
        assert {row["overall_verdict"] for row in table} == {"invalid"}
        assert words[0] != "compare" or {(row["hosts"], row["valid"]) for row in table} == {
            ("n1", "true"), ("n2", "false")}
    output("history", *"abcd", "-o", "r.prom", cwd=tmp_path)
    assert metrics(tmp_path / "r.prom")['ringside_host_drain{command="history",host="n1"}'] == 0


def test_bad_input_takes_the_place_of_an_earlier_pass_and_of_nothing_else(tmp_path):
    (tmp_path / "empty").mkdir()
    (tmp_path / "other.xml").write_text("<mine/>")
    for name in "r.xml", "r.prom":
        output("check", "examples/logs/healthy.log", "-o", tmp_path / name, status=0)
    for name in "r.xml", "r.prom", "other.xml", "new.prom":
        output("check", tmp_path / "empty", "-o", tmp_path / name, status=2)
    assert junit_cases(tmp_path / "r.xml") == {("ringside.check", "verdict"): ["Error"]}
    values = metrics(tmp_path / "r.prom")
    assert (values['ringside_pass{command="check"}'], values['ringside_status{command="check"}']) == (0, 2)
    assert (tmp_path / "other.xml").read_text() == "<mine/>" and not (tmp_path / "new.prom").exists()


def test_odd_names_stay_text_and_reports_are_not_read_as_logs(tmp_path):
    (tmp_path / "logs").mkdir()
    for copy in b"a\xff<&\x01\xef\xbf\xbe.log", b"b.log":
        text = log_text("allreduce", ['a"\\<b>', "]]>&c"], 0.2)
        (tmp_path / "logs" / copy.decode(errors="surrogateescape")).write_text(text)
    for name in ["r.xml", "r.prom", "r.drain"] * 2:
        output("check", "logs", "--machine", "dgx-h100", "-o", f"logs/{name}", cwd=tmp_path)
    assert sum('a"\\<b>' in name for _, name in junit_cases(tmp_path / "logs/r.xml")) == 2
    assert 'ringside_host_blamed{command="check",host="a\\"\\\\<b>"}' in metrics(tmp_path / "logs/r.prom")


def test_slurm_takes_the_hosts_to_drain(network, tmp_path, tmp_path_factory):
    [node] = network(1).nodes
    shutil.copytree(PROJECT / "examples/logs/pairs", tmp_path / "pairs")
    for log in (tmp_path / "pairs").iterdir():
        log.write_text(log.read_text().replace("node03", node.name))
    one = output("check", tmp_path / "pairs", "--format", "drain").strip()
    write_pairs(tmp_path / "fleet", 32, slow=[3, 9, 30])
    three = output("check", tmp_path / "fleet", "--format", "drain").strip()
    assert three == "gpu-[0003,0009,0030]"
    with slurm_on([node], tmp_path_factory.mktemp("slurm")) as environment:
        def slurm(*words, status=0):
            return run(node.command(*words), status, env=environment)
        assert slurm("scontrol", "show", "hostnames", three).stdout.split() == ["gpu-0003", "gpu-0009", "gpu-0030"]
        nobody = output("check", "examples/logs/healthy.log", "--format", "drain", status=0)
        slurm("srun", "--test-only", f"--exclude={nobody}", "true")
        assert "not available" in slurm("srun", "--test-only", f"--exclude={one}", "true", status=1).stderr
        slurm("scontrol", "update", f"NodeName={one}", "State=DRAIN", "Reason=ringside")
        assert slurm("sinfo", "-h", "-o", "%T").stdout.strip() == "drained"


def test_a_scan_has_hosts_and_dates_in_every_form(tmp_path):
    cluster = Cluster(tmp_path)
    result = cluster.run("fail", {"slow": {"gpu3": 100}}, nodes=4, scan={}, min_busbw="400GB/s",
                         report={"format": "junit"})
    folder = tmp_path / result["folder"]
    assert junit_cases(folder / "report.xml")["ringside.run.plan.blamed", "gpu3"] == ["Failure"]
    dates = {case["date"] for case in result["cases"]}
    for command in ["run", "--resume"], ["check"], ["read"]:
        table = rows(output(*command, folder, "--format", "csv", status=None))
        assert {row["date"] for row in table} == dates and all("gpu" in row["hosts"] for row in table)
    table = rows(output("compare", folder, folder, "--format", "csv", status=None))
    assert table and all("gpu" in row["hosts"] and row["base_date"] in dates for row in table)
    output("run", "--resume", folder, "-o", tmp_path / "r.prom")
    assert metrics(tmp_path / "r.prom")['ringside_host_drain{command="run",plan="plan",host="gpu3"}'] == 1


def test_a_logs_own_date_is_shown(tmp_path):
    log = tmp_path / "a.log"
    log.write_text("Sun Mar  1 02:00:00 UTC 2026\n" + (PROJECT / "examples/logs/healthy.log").read_text())
    for *command, column in ("check", log, "date"), ("read", log, "date"), ("compare", log, log, "new_date"):
        assert {row[column] for row in rows(output(*command, "--format", "csv", status=0))} == {"2026-03-01T02:00:00"}
    assert "**Date:** 2026-03-01 02:00\n" in output("check", log, "--format", "md", status=0)


def test_hosts_survive_a_table(tmp_path):
    output("read", "examples/logs/pairs", "-o", tmp_path / "pairs.csv", status=0)
    result = ringside_json("check", tmp_path / "pairs.csv", "--machine", "dgx-h100", status=1)
    assert result["blamed"]["hosts"] == ["node03"] and "hosts" not in result["runs"][0]["labels"]


def test_quoted_lines_hide_a_plans_secrets(tmp_path):
    cluster = Cluster(tmp_path)
    behaviour = {"lines": ["gpu1:1:1 [0] misc/a.cc:1 NCCL WARN refused $SITE here"], "status": 1}
    folder = cluster.run("invalid", behaviour, env={"SITE": TOKEN})["folder"]
    with tarfile.open(tmp_path / "run.tar", "w") as archive:
        archive.add(tmp_path / folder, "run")
    for page in (tmp_path / folder / "report.md").read_text(), output("check", "runs", "--format", "md", cwd=tmp_path):
        assert "NCCL WARN refused $SITE here" in page and "hunter2" not in page
    archived = output("check", "run.tar", "--format", "md", cwd=tmp_path)
    assert "```" not in archived and "$SITE here" in archived and "hunter2" not in archived


def test_lines_are_quoted_from_archives(tmp_path):
    with tarfile.open(tmp_path / "logs.tgz", "w:gz") as archive:
        archive.add(PROJECT / "examples/logs/gdr-off.log", "in/a.log")
    assert "a.log:54: node02:4100:4200 [0] NCCL INFO" in output("check", tmp_path / "logs.tgz", "--format", "md")
