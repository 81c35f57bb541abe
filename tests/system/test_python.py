"""`import ringside`, from the wheel that `./dev package` left in build/packages."""
import importlib
import inspect
import os
import re
import signal
import subprocess
import sys
import textwrap
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest

from commands import PROJECT, RINGSIDE, command_names, package, ringside_json, run

pytestmark = [pytest.mark.xdist_group("python"), pytest.mark.filterwarnings("error")]
LAUNCHERS = {"run", "record"}
HEALTHY = "logs/healthy.log"


@pytest.fixture(scope="module")
def site(tmp_path_factory):
    folder = tmp_path_factory.mktemp("site")
    run([sys.executable, "-m", "pip", "install", "--no-index", "--target", folder, package("*.whl")])
    return folder


@pytest.fixture
def ringside(site, monkeypatch):
    monkeypatch.syspath_prepend(site)
    monkeypatch.chdir(PROJECT / "examples")
    return importlib.import_module("ringside")


def test_every_command_that_launches_nothing_is_there_with_every_option(ringside, site):
    assert set(ringside.__all__) == set(command_names()) - LAUNCHERS | {"InputError"}
    stubs = (site / "ringside/__init__.pyi").read_text()
    for name in set(command_names()) - LAUNCHERS:
        options = set(re.findall(r"^  (?:-\w,)?--([\w-]+)", run([RINGSIDE, name, "--help"]).stdout, re.M)) - {"help"}
        parameters = inspect.signature(getattr(ringside, name)).parameters.values()
        keywords = {one.name for one in parameters if one.kind == one.KEYWORD_ONLY}
        assert keywords == {option.replace("-", "_") for option in options} | {"progress"}
        assert keywords <= set(re.findall(r"(\w+): ", re.search(rf"^def {name}\(.*", stubs, re.M)[0]))
    assert run([RINGSIDE, "--version"]).stdout.split() == ["ringside", ringside.__version__]


CALLS = {
    "predict allreduce --machine dgx-h100 --nodes 4 --sizes 1G":
        lambda r: r.predict("allreduce", machine="dgx-h100", nodes=4, sizes="1G"),
    "predict alltoall --machine dgx-a100 --sizes 1024,1M,1000000 --set nics=4 --sweep nodes=2,4 --slow-node 1=2x":
        lambda r: r.predict("alltoall", machine="dgx-a100", sizes=[1024, "1M", 1e6], set={"nics": 4},
                            sweep={"nodes": range(2, 5, 2)}, slow_node="1=2x", algorithm=None),
    "replay stencil/trace.txt --machine stencil/fat-tree.xml --exact --cfg network/model:CM02":
        lambda r: r.replay(trace="stencil/trace.txt", machine=Path("stencil/fat-tree.xml"),
                           exact=True, cfg={"network/model": "CM02"}),
    "step step/config.json --machine dgx-h100 --sequence 4096 --global-batch 64 --tp 4 --sp no --constant jitter=0":
        lambda r: r.step("step/config.json", machine="dgx-h100", sequence=4096, global_batch=64, tp=4, sp=False,
                         constant={"jitter": 0}),
    "machines": lambda r: r.machines(),
    "machines dgx-h100 --ranks-per-node 4": lambda r: r.machines(machine="dgx-h100", ranks_per_node=4),
    f"read {HEALTHY} logs/sockets.log": lambda r: r.read([HEALTHY, "logs/sockets.log"]),
    f"check {HEALTHY} logs/gdr-off.log --min-busbw 400GB/s":
        lambda r: r.check(HEALTHY, "logs/gdr-off.log", min_busbw="400GB/s"),
    "compare regression/before regression/after --new-evidence regression/debug/after.log --same-within 2.5":
        lambda r: r.compare("regression/before", "regression/after", new_evidence=["regression/debug/after.log"],
                            same_within=2.5, format="json"),
    "compare --base regression/before/run1.log regression/before/run2.log --new regression/fixed":
        lambda r: r.compare(base=["regression/before/run1.log", "regression/before/run2.log"], new="regression/fixed"),
    "history history --last 8": lambda r: r.history("history", last=8),
    "tune --machine dgx-h100 --collective allreduce,allgather --sizes 1M:4M:4":
        lambda r: r.tune(machine="dgx-h100", collective=["allreduce", "allgather"], sizes="1M:4M:4"),
    "fit fit/results.csv --machine fit/cluster.yaml --hold all --free call_overhead":
        lambda r: r.fit("fit/results.csv", machine="fit/cluster.yaml", hold="all", free=["call_overhead"])}


@pytest.mark.parametrize("line", CALLS)
def test_the_result_is_the_commands_json(ringside, line):
    assert CALLS[line](ringside) == ringside_json(*line.split(), status=None)


def test_files_are_written_as_by_the_program_and_never_over_an_input(ringside, tmp_path):
    assert ringside.convert("old-trace.txt", output=tmp_path / "t.txt")["trace"] == str(tmp_path / "t.txt")
    assert (tmp_path / "t.txt").read_text() == run([RINGSIDE, "convert", "old-trace.txt"]).stdout
    assert ringside.check(HEALTHY, output=tmp_path / "r.html")["verdict"] == "pass"
    assert "<canvas" in (tmp_path / "r.html").read_text()
    with pytest.raises(ringside.InputError, match="also an input"):
        ringside.convert(tmp_path / "t.txt", output=tmp_path / "t.txt")


def test_bad_input_raises_with_its_file_and_line(ringside, tmp_path):
    path = tmp_path / os.fsdecode(b"m\xff.yaml")
    path.write_text("format: 1\nname: m\nlevles: []\n")
    with pytest.raises(ringside.InputError, match="yaml:3: .*did you mean 'levels'") as raised:
        ringside.machines(path)
    assert (raised.value.file, raised.value.line) == (str(path), 3)
    with pytest.raises(ringside.InputError, match="cannot be opened") as raised:
        ringside.read("--help")
    assert (raised.value.file, raised.value.line) == ("--help", None)
    with pytest.raises(ValueError, match="--nodes is '-1'; expected a whole number") as raised:
        ringside.machines("dgx-h100", nodes=-1)
    assert raised.value.file is None


@pytest.mark.parametrize("keywords", [{"node": 4}, {"exact": "no"}, {"nodes": {"a": 1}}, {"format": "html"}])
def test_a_bad_keyword_is_a_type_error(ringside, keywords):
    with pytest.raises(TypeError):
        ringside.replay("stencil/trace.txt", machine="cpu-cluster", **keywords)


def test_two_lists_are_not_joined_and_an_empty_machine_is_not_guessed(ringside):
    with pytest.raises(TypeError, match="not several lists"):
        ringside.compare(["regression/before/run1.log", "regression/before/run2.log"], [])
    with pytest.raises(ringside.InputError, match="--machine is ''"):
        ringside.check(HEALTHY, machine="")


def test_a_warning_is_pythons(ringside):
    with pytest.warns(UserWarning, match="the sweep changes nothing") as caught:
        ringside.replay("stencil/trace.txt", machine="cpu-cluster", sweep="nics=1,2")
    assert caught[0].filename == __file__


def test_calls_run_in_threads_and_report_their_progress(ringside):
    def call(nodes):
        fractions = []
        result = ringside.predict("allreduce", machine="dgx-h100", nodes=nodes, progress=fractions.append)
        assert fractions == sorted(fractions) and fractions[-1] == 1
        return result["runs"][0]["ranks"]
    with ThreadPoolExecutor(4) as pool:
        assert list(pool.map(call, range(1, 9))) == list(range(8, 72, 8))


# Each would go on for hours, or for ever: standard input stays open.
@pytest.mark.parametrize("call", [
    'predict("alltoall", machine="cpu-cluster", nodes=16, method="exact", sizes="1K:1G:1.01")', 'read("-")',
    'check("/dev/stdin")'])
def test_ctrl_c_stops_a_call_and_the_module_goes_on_working(site, call):
    program = textwrap.dedent(f"""
        import ringside, signal, threading
        signal.signal(signal.SIGINT, signal.default_int_handler)
        threading.Timer(0.5, print, ["started"]).start()
        try:
            ringside.{call}
        except KeyboardInterrupt:
            print(ringside.machines("dgx-h100")["name"])""")
    with subprocess.Popen([sys.executable, "-uc", program], cwd=site, stdin=subprocess.PIPE, stdout=subprocess.PIPE,
                          text=True) as process:
        try:
            assert process.stdout.readline() == "started\n"
            process.send_signal(signal.SIGINT)
            assert process.wait(120) == 0 and process.stdout.read() == "dgx-h100\n"
        finally:
            process.kill()


def test_the_manuals_examples_run_and_have_the_right_types(site, tmp_path):
    blocks = re.findall(r"^```python\n(.*?)^```", (PROJECT / "docs/python.md").read_text(), re.M | re.S)
    (tmp_path / "examples").symlink_to(PROJECT / "examples")
    (tmp_path / "good.py").write_text("".join(blocks))
    (tmp_path / "bad.py").write_text('import ringside\nringside.predict("allreduce", node=4)\n')
    environment = {**os.environ, "PYTHONPATH": str(site)}
    assert "GB/s" in run([sys.executable, "good.py"], cwd=tmp_path, env=environment).stdout
    said = run([sys.executable, "-m", "mypy", "--strict", "good.py", "bad.py"], 1, cwd=tmp_path, env=environment).stdout
    assert re.findall(r"^(\S+):\d+: error: (\w+ \w+)", said, re.M) == [("bad.py", "Unexpected keyword")], said
