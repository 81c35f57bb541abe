"""The MPI libraries, set up to run more ranks than cores on loopback alone."""
import os
import shlex
import shutil
from dataclasses import dataclass
from pathlib import Path

import pytest

from commands import BIN, from_conda_forge, require, run

OPEN_MPI = {
    "OMPI_ALLOW_RUN_AS_ROOT": "1", "OMPI_ALLOW_RUN_AS_ROOT_CONFIRM": "1", "OMPI_MCA_pml": "ob1",
    "OMPI_MCA_mpi_yield_when_idle": "1", "OMPI_MCA_btl_tcp_if_include": "lo"}


@dataclass(frozen=True)
class Mpi:
    name: str  # openmpi4, openmpi5 or mpich
    family: str  # openmpi or mpich
    mpirun: Path
    options: tuple  # for mpirun
    bench: Path  # a ringside-bench that runs with this library
    settings: dict  # environment variables

    @property
    def environment(self):
        return os.environ | self.settings

    def command(self, ranks, *words):
        return [str(word) for word in (self.mpirun, *self.options, "-np", ranks, *words)]

    def run(self, ranks, *words, settings=None, **options):
        return run(self.command(ranks, *words), env=self.environment | (settings or {}), **options)


def bench_for(family):
    """The default MPI's program has no suffix."""
    suffixed = BIN / f"ringside-bench-{family}"
    program = suffixed if suffixed.exists() else BIN / "ringside-bench"
    require(program)
    return program


def open_mpi_4():
    require("mpirun.openmpi")
    settings = {"OMPI_MCA_btl": "self,vader", "OMPI_MCA_oob_tcp_if_include": "lo"}
    return Mpi("openmpi4", "openmpi", Path(shutil.which("mpirun.openmpi")), ("--oversubscribe", "--bind-to", "none"),
               bench_for("openmpi"), OPEN_MPI | settings)


def open_mpi_5(folder):
    """From $RINGSIDE_OPENMPI5, or else from conda-forge, once. `folder` receives a ringside-bench for it."""
    prefix = from_conda_forge("openmpi5", "openmpi=5")
    if not (prefix / "bin/mpirun").exists():
        pytest.fail(f"{prefix} holds no bin/mpirun")
    # Versions 4 and 5 have one binary interface.
    bench = folder / "ringside-bench"
    bench.write_text(f'#!/bin/sh\nLD_LIBRARY_PATH={shlex.quote(str(prefix / "lib"))} '
                     f'exec {shlex.quote(str(bench_for("openmpi")))} "$@"\n')
    bench.chmod(0o755)
    return Mpi("openmpi5", "openmpi", prefix / "bin/mpirun", ("--oversubscribe", "--bind-to", "none"), bench,
               OPEN_MPI | {"OMPI_MCA_btl": "self,sm"})


def mpich():
    require("mpirun.mpich")
    return Mpi("mpich", "mpich", Path(shutil.which("mpirun.mpich")), ("-hosts", "127.0.0.1", "-localhost", "127.0.0.1"),
               bench_for("mpich"), {"UCX_TLS": "self,sm"})
