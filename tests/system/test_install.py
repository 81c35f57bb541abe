"""Packages and installations, used from outside the checkout."""
import json
import sys
import tarfile

import pytest

import commands
from commands import PROJECT, package


def run(*command, cwd=None):
    return commands.run(command, timeout=1200, cwd=cwd).stdout


def assert_predicts(prefix):
    ringside = prefix / "bin/ringside"
    assert run(ringside, "--version").startswith("ringside 0.")
    assert "statically linked" in run("file", ringside)
    predicted = run(ringside, "predict", "allreduce", "--machine", "dgx-h100", "--sizes", "1G", "--format", "json",
                    cwd=prefix)
    assert json.loads(predicted)["runs"][0]["rows"][0]["busbw_gbs"] > 100


def assert_works(prefix):
    assert_predicts(prefix)
    replayed = run(prefix / "bin/ringside", "replay", "trace.txt", "--machine", "fat-tree.xml", "--format", "json",
                   cwd=prefix / "share/doc/ringside/examples/stencil")
    assert json.loads(replayed)["messages"] > 0


def test_the_deb_installs_and_runs(tmp_path):
    (tmp_path / "var/lib/dpkg").mkdir(parents=True)
    run("dpkg", f"--root={tmp_path}", f"--log={tmp_path}/dpkg.log", "--force-not-root", "--force-bad-path", "--install",
        package("*.deb"))
    assert_works(tmp_path / "usr")


def test_the_tarball_runs_and_a_program_links_its_library(tmp_path):
    with tarfile.open(package("*.tar.gz")) as tarball:
        tarball.extractall(tmp_path)
    (prefix,) = tmp_path.iterdir()
    assert_works(prefix)
    assert [path.name for path in prefix.glob("include/**/*.h")] == ["ringside.h"]
    build = tmp_path / "build"
    run("cmake", "-S", prefix / "share/doc/ringside/examples/library", "-B", build, f"-DCMAKE_PREFIX_PATH={prefix}")
    run("cmake", "--build", build)
    bandwidths = [float(line.split()[3]) for line in run(build / "nic_budget").splitlines()]
    assert len(bandwidths) == 4 and bandwidths == sorted(bandwidths)


@pytest.fixture
def git_url():
    if not (PROJECT / ".git").exists():
        pytest.skip("this is not a git checkout")
    return PROJECT.as_uri()


def assert_pip_installs(source, prefix):
    """Into a new environment. pip takes the tools of the build from Debian's wheels, and contacts nothing."""
    run(sys.executable, "-m", "venv", "--without-pip", prefix)
    run(sys.executable, "-m", "pip", "--isolated", "--python", prefix / "bin/python", "install", "--no-index",
        "--find-links", "/usr/share/python-wheels", source)
    assert_predicts(prefix)
    call = 'ringside.predict("allreduce", machine="dgx-h100", nodes=4, sizes="1G")["runs"][0]["ranks"]'
    assert run(prefix / "bin/python", "-I", "-c", f"import ringside; print({call})", cwd=prefix) == "32\n"
    (module,) = prefix.glob("lib/*/site-packages/ringside/_core*.so")
    assert all((module.parent / name).exists() for name in ("py.typed", "__init__.pyi", "ringside.schema.json"))
    # The module loads nothing from the system but the C and C++ libraries and three compressors.
    outside = {line.split(".so")[0].strip() for line in run("ldd", module).splitlines()
               if "=>" in line and str(prefix) not in line}
    assert outside <= {"libc", "libm", "libstdc++", "libgcc_s", "libz", "libbz2", "libzstd"}


def test_the_wheel_installs_the_module_and_the_program(tmp_path):
    assert_pip_installs(package("*.whl"), tmp_path)


def test_pip_installs_from_a_git_url(git_url, tmp_path):
    # ccache has the objects from the build of the checkout.
    assert_pip_installs(f"git+{git_url}", tmp_path)


def test_a_clone_builds_without_mpi_and_python_and_installs(git_url, tmp_path):
    clone, prefix = tmp_path / "clone", tmp_path / "prefix"
    run("git", "clone", "--quiet", git_url, clone)
    run("cmake", "--preset", "release", "-DRINGSIDE_MPI=OFF", "-DCMAKE_DISABLE_FIND_PACKAGE_Python=ON", cwd=clone)
    run("cmake", "--build", "build", "--parallel", "2", cwd=clone)
    run("cmake", "--install", "build", "--prefix", prefix, cwd=clone)
    assert not (prefix / "bin/ringside-bench").exists()
    assert_works(prefix)


def test_the_manual_lists_every_package_that_the_build_needs():
    lines = [line.split() for line in (PROJECT / "packages.txt").read_text().splitlines()]
    needed = {name for group, *names in lines if group == "build" for name in names}
    assert "g++" in needed and needed <= set((PROJECT / "docs/install.md").read_text().split("`"))
