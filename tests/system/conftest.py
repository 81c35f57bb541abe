"""Fixtures for the tests that start real programs."""
import contextlib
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


@pytest.fixture
def network(tmp_path_factory):
    """network(4) gives a Network of four nodes, which is removed after the test."""
    commands.require("ip", "tc", "unshare")
    if os.geteuid() != 0 or subprocess.run(["unshare", "--net", "--uts", "true"]).returncode != 0:
        pytest.skip("network namespaces need root")
    with contextlib.ExitStack() as stack:
        yield lambda count: stack.enter_context(Network(count, tmp_path_factory.mktemp("network")))
