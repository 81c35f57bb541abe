"""Where the programs under test are, and how a test says that it can't run."""
import functools
import json
import os
import re
import shutil
import subprocess
from pathlib import Path

import pytest

from schema import validated

PROJECT = Path(__file__).resolve().parents[2]
BIN = Path(os.environ.get("RINGSIDE_BIN", PROJECT / "build/bin")).resolve()
RINGSIDE = BIN / "ringside"
DATA = Path(os.environ.get("RINGSIDE_DATA", PROJECT.parent / "shared/data"))
needs_data = pytest.mark.skipif(not DATA.is_dir(),
                                reason="the reference data is absent; RINGSIDE_DATA names its folder")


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


def from_conda_forge(name, package):
    """The folder that $RINGSIDE_NAME gives, or else one in which the package is installed, once."""
    if given := os.environ.get(f"RINGSIDE_{name.upper()}"):
        return Path(given).resolve()
    prefix = PROJECT / "build" / name
    if not (prefix / "installed").exists():
        require("micromamba")
        shutil.rmtree(prefix, ignore_errors=True)
        run(["micromamba", "create", "-y", "-q", "-r", PROJECT / "build/micromamba" / name, "-p", prefix, "-c",
             "conda-forge", package], timeout=900)
        (prefix / "installed").touch()
    return prefix


def ringside_json(*words, status=0, **options):
    return validated(words[0], json.loads(run([RINGSIDE, *words, "--format", "json"], status, **options).stdout))


@functools.cache
def command_names():
    return re.findall(r"^  (\w+)  ", run([RINGSIDE, "--help"]).stdout, re.M)


def package(pattern):
    """One of those that `./dev package` made."""
    found = list((BIN.parent / "packages").glob(pattern))
    assert len(found) == 1, f"expected one {pattern} from ./dev package, which ./dev test --system runs first"
    return found[0]
