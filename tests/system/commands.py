"""Where the programs under test are, and how a test says that it can't run."""
import json
import os
import shutil
import subprocess
from pathlib import Path

import pytest

PROJECT = Path(__file__).resolve().parents[2]
BIN = Path(os.environ.get("RINGSIDE_BIN", PROJECT / "build/bin")).resolve()
RINGSIDE = BIN / "ringside"


def require(*things):
    """Skips the test unless each is a program on the PATH or a file."""
    for thing in things:
        if not (shutil.which(thing) or Path(thing).exists()):
            pytest.skip(f"{thing} is absent")


def run(words, status=0, timeout=120, **options):
    """Runs a command to its end, and checks its exit status unless that is None."""
    with subprocess.Popen([str(word) for word in words], stdin=subprocess.DEVNULL, stdout=subprocess.PIPE,
                          stderr=subprocess.PIPE, text=True, **options) as process:
        try:
            output, errors = process.communicate(timeout=timeout)
        except subprocess.TimeoutExpired:
            process.terminate()  # a launcher that is killed outright leaves its ranks behind
            raise
    assert status in (None, process.returncode), f"exit status {process.returncode}\n{output[-4000:]}{errors[-4000:]}"
    return subprocess.CompletedProcess(words, process.returncode, output, errors)


def ringside_json(*words, status=0, **options):
    return json.loads(run([RINGSIDE, *words, "--format", "json"], status, **options).stdout)
