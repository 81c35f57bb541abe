"""Starts two ranks on this host, through shared memory or over a link between two network namespaces."""
import contextlib
import os
import subprocess
from pathlib import Path
from typing import Iterator, Sequence

from lib.measure import PROJECT, RINGSIDE, WORK

ENVIRONMENT = os.environ | {"OMPI_ALLOW_RUN_AS_ROOT": "1", "OMPI_ALLOW_RUN_AS_ROOT_CONFIRM": "1",
                            "OMPI_MCA_pml": "ob1", "UCX_TLS": "self,sm", "OMP_NUM_THREADS": "1"}
SHARED_MEMORY = {
    "openmpi": "mpirun.openmpi -np 2 --bind-to core --mca btl self,vader --mca oob_tcp_if_include lo".split(),
    "mpich": "mpirun.mpich -np 2 -bind-to core -hosts 127.0.0.1 -localhost 127.0.0.1".split()}
PACKET_BYTES = 4096  # with 1,500, the kernel's work on each packet limits a link before its throttle does


def output_of(*words: object) -> str:
    command = [str(word) for word in words]
    WORK.mkdir(parents=True, exist_ok=True)
    ended = subprocess.run(command, cwd=WORK, env=ENVIRONMENT, stdin=subprocess.DEVNULL, capture_output=True,
                           text=True, check=False)
    if ended.returncode != 0:
        raise SystemExit(f"{' '.join(command)} failed:\n{ended.stdout}{ended.stderr}")
    return ended.stdout


def bench_program(family: str) -> Path:
    """The default MPI's program has no suffix."""
    suffixed = Path(RINGSIDE).resolve().with_name(f"ringside-bench-{family}")
    return suffixed if suffixed.exists() else suffixed.with_name("ringside-bench")


def compiled(family: str, name: str, *options: str) -> Path:
    program = WORK / f"{name}-{family}"
    output_of(f"mpicc.{family}", "-O2", *options, PROJECT / f"bench/programs/{name}.c", "-o", program)
    return program


class Link:
    """A cable between two namespaces, which have no other route."""

    def __init__(self, namespaces: Sequence[str]) -> None:
        self.namespaces = namespaces
        # Takes the place of ssh. Each rank is given a core of its own, as it would have on a node of its own.
        cores = sorted(os.sched_getaffinity(0))
        agent = WORK / "agent"
        agent.write_text(f'#!/bin/sh\nshift\nexec ip netns exec {namespaces[1]} taskset -c {cores[-1]} '
                         'unshare --uts sh -c "hostname far && $*"\n')
        agent.chmod(0o755)
        self.mpirun = ["ip", "netns", "exec", namespaces[0], "taskset", "-c", str(cores[0]), "mpirun.openmpi", "-H",
                       "10.78.0.1,10.78.0.2", "--bind-to", "none", "--mca", "btl", "self,tcp", "--mca",
                       "plm_rsh_agent", str(agent)]

    def throttle(self, megabits: int) -> None:
        # A bucket of two packets: with a larger one, a message after a pause would beat the rate.
        for namespace in self.namespaces:
            output_of("tc", "-n", namespace, *"qdisc replace dev eth0 root tbf latency 500ms".split(),
                      "burst", 2 * PACKET_BYTES + 100, "rate", f"{megabits}mbit")


@contextlib.contextmanager
def link() -> Iterator[Link]:
    """Needs root."""
    names = [f"ringside-bench-{os.getpid()}-{end}" for end in (1, 2)]
    with contextlib.ExitStack() as stack:
        for name in names:
            output_of("ip", "netns", "add", name)
            stack.callback(output_of, "ip", "netns", "delete", name)
        output_of("ip", "-n", names[0], *"link add eth0 type veth peer name eth0 netns".split(), names[1])
        for end, name in enumerate(names, 1):
            for words in (f"addr add 10.78.0.{end}/24 dev eth0", f"link set eth0 mtu {PACKET_BYTES} up",
                          "link set lo up"):
                output_of("ip", "-n", name, *words.split())
        yield Link(names)
