"""Opens each kind of report in Chromium. With RINGSIDE_SCREENSHOTS=FOLDER it saves pictures of them."""
import base64
import contextlib
import json
import os
import pty
import shutil
import subprocess
import termios
from pathlib import Path

import pytest

from browser import Browser
from commands import PROJECT, RINGSIDE, run
from fleets import write_pairs, write_ten_collectives
from test_run_verdicts import Cluster

STENCIL = "examples/stencil/trace.txt --machine examples/stencil/fat-tree.xml"
REPORTS = {
    "predict": "predict allreduce --machine dgx-h100 --nodes 8",
    "algorithms": "predict allreduce --machine cpu-cluster --algorithm all",
    "sweep": "predict allreduce --machine chiplet-ring --sizes 64:4M:4 --sweep topology=ring,mesh,torus",
    "replay": f"replay {STENCIL}",
    "read": "read examples/logs/healthy.log",
    "check": "check examples/logs/gdr-off.log --machine dgx-h100",
    "pairs": "check examples/logs/pairs",
    "compare": "compare examples/regression/before examples/regression/after",
    "history": "history examples/history",
    "tune": "tune --machine dgx-h100 --nodes 8 --sizes 64K:256M:4",
    "fit": "fit examples/logs/healthy.log --machine dgx-h100",
}
# Of each canvas, the share of its pixels that were drawn on.
INK = """[...document.querySelectorAll("canvas")].map((canvas) => {
  const {data} = canvas.getContext("2d").getImageData(0, 0, canvas.width, canvas.height);
  return data.filter((value, at) => at % 4 === 3 && value > 0).length / (data.length / 4);
})"""


@pytest.fixture(scope="module")
def browser(tmp_path_factory):
    if not shutil.which("chromium"):
        pytest.skip("chromium is not installed")
    opened = Browser(shutil.which("chromium"), tmp_path_factory.mktemp("profile"))
    yield opened
    opened.close()


def ringside(*arguments):
    done = run([RINGSIDE, *arguments], None, cwd=PROJECT)
    assert done.returncode in (0, 1), done.stderr
    return done.stdout


def assert_sound(browser, page, width):
    browser.open(page, width)
    assert browser.seen("Runtime.exceptionThrown", "Runtime.consoleAPICalled", "Log.entryAdded") == []
    requests = [event["request"]["url"] for event in browser.seen("Network.requestWillBeSent")]
    assert [url for url in requests if not url.startswith("data:")] == [page.as_uri()]
    assert browser.evaluate("document.documentElement.scrollWidth") <= width
    if folder := os.environ.get("RINGSIDE_SCREENSHOTS"):
        clip = dict(x=0, y=0, width=width, height=browser.evaluate("document.body.scrollHeight"), scale=1)
        picture = browser.call("Page.captureScreenshot", clip=clip, captureBeyondViewport=True)["data"]
        Path(folder, f"{page.stem}-{width}.png").write_bytes(base64.b64decode(picture))


@pytest.mark.parametrize("name", REPORTS)
def test_a_report_draws_its_charts_offline(name, browser, tmp_path):
    page = tmp_path / f"{name}.html"
    ringside(*REPORTS[name].split(), "-o", page)
    for width in 1100, 375:
        assert_sound(browser, page, width)
        ink = browser.evaluate(INK)
        assert ink and min(ink) > 0.02


def test_a_plan_shows_its_matrix(browser, tmp_path):
    ringside("run", "examples/plans/multinode.yaml", "--dry-run", "-o", tmp_path / "plan.html")
    for width in 1100, 375:
        assert_sound(browser, tmp_path / "plan.html", width)
    assert "allreduce" in browser.evaluate('document.querySelector("table").innerText')


def test_a_host_name_stays_text(browser, tmp_path):
    name = "<script>console.error(1)</script>"
    platform = (PROJECT / "examples/stencil/fat-tree.xml").read_text()
    (tmp_path / "p.xml").write_text(platform.replace('prefix="', 'prefix="' + name.replace("<", "&lt;")))
    ringside("replay", "examples/stencil/trace.txt", "--machine", tmp_path / "p.xml", "-o", tmp_path / "names.html")
    assert_sound(browser, tmp_path / "names.html", 1100)
    assert name in browser.evaluate("document.body.innerText")


def test_the_timeline_tiles_each_ranks_time(tmp_path):
    result = json.loads(ringside("replay", *STENCIL.split(), "--timeline", tmp_path / "t.json", "--format", "json"))
    events = json.loads((tmp_path / "t.json").read_text())["traceEvents"]
    for rank in result["ranks"]:
        thread = rank["rank"] + 1
        microseconds = sum(event["dur"] for event in events if event["ph"] == "X" and event["tid"] == thread)
        assert microseconds == pytest.approx(rank["seconds"] * 1e6, rel=1e-4)


def first_screen(browser):
    """The text of the parts that end within the window."""
    return browser.evaluate("""[...document.querySelectorAll("h1, dd")].filter(
        (part) => part.getBoundingClientRect().bottom <= innerHeight).map((part) => part.textContent).join("\\n")""")


def texts_of(browser, selector):
    return browser.evaluate(f"[...document.querySelectorAll({selector!r})].map((part) => part.textContent)")


def test_the_first_screen_of_a_fleet_says_who_and_what_to_do(browser, tmp_path):
    machine = write_pairs(tmp_path / "logs", 64, slow=[7, 41], slow_leaf=3)
    ringside("check", tmp_path / "logs", *machine, "-o", tmp_path / "fleet.html")
    for width in 375, 1100:
        assert_sound(browser, tmp_path / "fleet.html", width)
    for words in "FAIL", "gpu-0007, gpu-0041", "UTC", "H100", "NCCL 2.27.7", "NodeName='gpu-[0007,0041]'", "8589934592":
        assert words in first_screen(browser)
    assert texts_of(browser, ".node .bad") == ["gpu-0007", "gpu-0041"]
    assert texts_of(browser, ".leaf-affected strong") == ["leaf3"]
    assert browser.evaluate("document.body.scrollHeight") < 3500


def test_no_name_breaks_in_the_map_and_no_box_is_empty(browser, tmp_path):
    heights = "[...document.querySelectorAll('{}')].map((one) => one.offsetHeight)".format
    ringside(*REPORTS["check"].split(), "-o", tmp_path / "check.html")
    browser.open(tmp_path / "check.html", 1100)
    good, bad = browser.evaluate(heights(".node .chip"))
    assert good == bad
    ringside(*REPORTS["history"].split(), "-o", tmp_path / "history.html")
    browser.open(tmp_path / "history.html", 1100)
    assert browser.evaluate(heights(".facts")) == [0]


def test_the_first_screen_of_a_scan_names_the_node(browser, tmp_path):
    cluster = Cluster(tmp_path)
    result = cluster.run("fail", {"slow": {"gpu5": 100}}, nodes=6, scan={}, min_busbw="400GB/s",
                         report={"format": "html"})
    assert_sound(browser, tmp_path / result["folder"] / "report.html", 1100)
    assert "NodeName='gpu5'" in first_screen(browser) and texts_of(browser, ".node .bad") == ["gpu5"]
    assert "mpirun -" not in browser.evaluate("document.body.innerText")


def test_ten_collectives_fold_away_and_print_whole(browser, tmp_path):
    write_ten_collectives(tmp_path / "logs", {"alltoall": 0.4, "allgather": 0.6})
    ringside("check", tmp_path / "logs", "--machine", "dgx-h100", "-o", tmp_path / "ten.html")
    assert_sound(browser, tmp_path / "ten.html", 1100)
    assert "alltoall (fail, 40% of expected), allgather (fail, 60%" in first_screen(browser)
    assert len(texts_of(browser, "main > .charts figure")) == 3 < len(texts_of(browser, "details figure"))
    assert min(browser.evaluate(INK.replace('"canvas"', '"main > .charts canvas"'))) > 0.02
    assert browser.evaluate('dispatchEvent(new Event("beforeprint")), !document.querySelector("details:not([open])")')


def test_a_terminal_ends_with_the_verdict_and_its_cause():
    ours, its = pty.openpty()
    termios.tcsetwinsize(its, (24, 80))
    with subprocess.Popen([RINGSIDE, "check", "examples/logs/gdr-off.log"], cwd=PROJECT, stdout=its,
                          env={"TERM": "xterm"}):
        os.close(its)
        shown = b""
        with contextlib.suppress(OSError):  # which is how a terminal ends
            while more := os.read(ours, 1 << 16):
                shown += more
    os.close(ours)
    lines = shown.decode().splitlines()
    for screen in lines[:23], lines[-23:]:
        assert all(words in "\n".join(screen) for words in ("\033[1;31mFAIL:", "[gdr-off]", "NodeName='node02'"))
