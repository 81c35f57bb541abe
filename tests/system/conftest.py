"""Fixtures for the tests that start real programs."""
import contextlib
import functools
import os
import subprocess

import pytest

import commands
import mpis
from namespaces import Network


@pytest.fixture(scope="session")
def ringside():
    return commands.RINGSIDE


@pytest.fixture(scope="session")
def openmpi4():
    return mpis.open_mpi_4()


@pytest.fixture(scope="session")
def openmpi5(tmp_path_factory):
    return mpis.open_mpi_5(tmp_path_factory.mktemp("openmpi5"))


@pytest.fixture(scope="session")
def mpich():
    return mpis.mpich()


@pytest.fixture(scope="session", params=["openmpi4", "openmpi5", "mpich"])
def mpi(request):
    """Runs a test once with each library."""
    return request.getfixturevalue(request.param)


@pytest.fixture(scope="session")
def compiled(tmp_path_factory):
    """compiled(mpi, "patterns") builds programs/patterns.c for a library, once."""
    @functools.cache
    def build(family, prefix, name, options):
        commands.require(f"mpicc.{family}")
        output = tmp_path_factory.mktemp(name) / name
        # Versions 4 and 5 of Open MPI have one binary interface, so the search path chooses between them.
        commands.run([f"mpicc.{family}", "-w", commands.PROJECT / f"tests/system/programs/{name}.c", "-o", output,
                      f"-Wl,-rpath,{prefix}/lib", *options])
        return output
    return lambda mpi, name, *options: build(mpi.family, mpi.mpirun.parents[1], name, options)


@pytest.fixture
def network(tmp_path_factory):
    """network(4) gives a Network of four nodes, which is removed after the test."""
    commands.require("ip", "tc", "unshare")
    if os.geteuid() != 0 or subprocess.run(["unshare", "--net", "--uts", "true"]).returncode != 0:
        pytest.skip("network namespaces need root")
    with contextlib.ExitStack() as stack:
        yield lambda count: stack.enter_context(Network(count, tmp_path_factory.mktemp("network")))
