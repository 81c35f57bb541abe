"""Packages and installations, used from outside the checkout."""
import json
import tarfile

import pytest

import commands
from commands import PROJECT


def run(*command, cwd=None):
    return commands.run(command, timeout=1200, cwd=cwd).stdout


def assert_works(prefix):
    ringside = prefix / "bin/ringside"
    assert run(ringside, "--version").startswith("ringside 0.")
    assert "statically linked" in run("file", ringside)
    predicted = run(ringside, "predict", "allreduce", "--machine", "dgx-h100", "--sizes", "1G", "--format", "json",
                    cwd=prefix)
    assert json.loads(predicted)["runs"][0]["rows"][0]["busbw_gbs"] > 100
    replayed = run(ringside, "replay", "trace.txt", "--machine", "fat-tree.xml", "--format", "json",
                   cwd=prefix / "share/doc/ringside/examples/stencil")
    assert json.loads(replayed)["messages"] > 0


@pytest.fixture(scope="module")
def packages(tmp_path_factory):
    folder = tmp_path_factory.mktemp("packages")
    run("cpack", "--config", PROJECT / "build/CPackConfig.cmake", "-B", folder, cwd=folder)
    return folder


def test_the_deb_installs_and_runs(packages, tmp_path):
    (tmp_path / "var/lib/dpkg").mkdir(parents=True)
    run("dpkg", f"--root={tmp_path}", f"--log={tmp_path}/dpkg.log", "--force-not-root", "--force-bad-path", "--install",
        *packages.glob("*.deb"))
    assert_works(tmp_path / "usr")


def test_the_tarball_runs_and_a_program_links_its_library(packages, tmp_path):
    with tarfile.open(*packages.glob("*.tar.gz")) as tarball:
        tarball.extractall(tmp_path)
    (prefix,) = tmp_path.iterdir()
    assert_works(prefix)
    assert [path.name for path in prefix.glob("include/**/*.h")] == ["ringside.h"]
    build = tmp_path / "build"
    run("cmake", "-S", prefix / "share/doc/ringside/examples/library", "-B", build, f"-DCMAKE_PREFIX_PATH={prefix}")
    run("cmake", "--build", build)
    bandwidths = [float(line.split()[3]) for line in run(build / "nic_budget").splitlines()]
    assert len(bandwidths) == 4 and bandwidths == sorted(bandwidths)


def test_a_clone_builds_without_mpi_and_installs(tmp_path):
    if not (PROJECT / ".git").exists():
        pytest.skip("this is not a git checkout")
    clone, prefix = tmp_path / "clone", tmp_path / "prefix"
    run("git", "clone", "--quiet", PROJECT.as_uri(), clone)
    # ccache has the objects from the build of the checkout.
    run("cmake", "--preset", "release", "-DRINGSIDE_MPI=OFF", cwd=clone)
    run("cmake", "--build", "build", "--parallel", "2", cwd=clone)
    run("cmake", "--install", "build", "--prefix", prefix, cwd=clone)
    assert not (prefix / "bin/ringside-bench").exists()
    assert_works(prefix)
