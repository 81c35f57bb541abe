"""`ringside replay` under a signal and under a limit on descriptors."""
import json
import resource
import signal
import subprocess
import time

from commands import RINGSIDE

PLATFORM = ('<platform version="4.1"><cluster id="c" prefix="n" suffix="" radical="0-65535" speed="1Gf" bw="1GBps" '
            'lat="1us"/></platform>')


def test_ctrl_c_stops_a_long_replay(tmp_path):
    (tmp_path / "p.xml").write_text(PLATFORM)
    (tmp_path / "t.txt").write_text("0 sleep 1e15\n0 send 1 0 1\n1 recv 0 0 -1\n")  # billions of polls
    with subprocess.Popen([RINGSIDE, "replay", "t.txt", "--machine", "p.xml"], cwd=tmp_path) as process:
        time.sleep(1)
        process.send_signal(signal.SIGINT)
        try:
            assert process.wait(10) == 130
        finally:
            process.kill()


def test_65536_rank_files_with_1024_descriptors(tmp_path):
    ranks = 65536
    (tmp_path / "p.xml").write_text(PLATFORM)
    for rank in range(ranks):
        (tmp_path / f"{rank}.txt").write_text(f"{rank} init\n{rank} bcast 8\n")
    (tmp_path / "t.list").write_text("".join(f"{rank}.txt\n" for rank in range(ranks)))
    done = subprocess.run([RINGSIDE, "replay", "t.list", "--machine", "p.xml", "--format", "json"], cwd=tmp_path,
                          capture_output=True, check=True,
                          preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_NOFILE, (1024, 1024)))
    assert json.loads(done.stdout)["messages"] == ranks - 1
