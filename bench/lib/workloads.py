"""Synthetic traces and platforms in SimGrid's formats, which both simulators read."""
import math
import random
from dataclasses import dataclass
from pathlib import Path
from typing import Iterator

from lib.measure import WORK

SEED = 1


def box_of(ranks: int) -> list[int]:
    """A power of two as three sides that are as equal as possible, the longest first."""
    bits = ranks.bit_length() - 1
    return [1 << (bits + extra) // 3 for extra in (2, 1, 0)]


@dataclass(frozen=True)
class Workload:
    kind: str
    ranks: int
    topology: str = "fat tree"
    rounds: int = 10  # of halo and allreduce

    def __str__(self) -> str:
        return f"{self.kind}, {self.ranks:,} ranks, {self.topology}"

    def folder(self) -> Path:
        """Writes the files, unless they are there already."""
        folder = WORK / f"{self.kind}-{self.ranks}-{self.topology.replace(' ', '-')}-{self.rounds}"
        if not (folder / "trace.list").exists():
            folder.mkdir(parents=True, exist_ok=True)
            with open(folder / "trace.txt", "w") as trace:
                for rank, actions in enumerate(self.programs()):
                    trace.write("".join(f"{rank} {action}\n" for action in ("init", *actions, "finalize")))
            (folder / "platform.xml").write_text(self.platform())
            (folder / "hosts.txt").write_text("".join(f"node-{host}\n" for host in range(self.ranks)))
            (folder / "trace.list").write_text("trace.txt\n")
        return folder

    def programs(self) -> Iterator[list[str]]:
        dice = random.Random(SEED)
        everyone = range(self.ranks)
        sizes = [dice.randrange(1 << 10, 1 << 17) for _ in range(self.ranks**2 if self.kind == "alltoallv" else 0)]
        for rank in everyone:
            if self.kind == "halo":
                yield self.halo(rank, dice)
            elif self.kind == "allreduce":
                yield ["compute 1e6", "allreduce 8192 0 0"] * self.rounds
            elif self.kind == "alltoall":
                yield ["alltoall 16384 16384"]
            else:
                row, column = sizes[rank * self.ranks:(rank + 1) * self.ranks], sizes[rank::self.ranks]
                yield ["alltoallv " + " ".join(str(count) for part in (row, column) for count in (sum(part), *part))]

    def halo(self, rank: int, dice: random.Random) -> list[str]:
        """Each round computes for about 1 ms, then swaps 128 KiB with six neighbours on a periodic grid."""
        sides = box_of(self.ranks)
        neighbours = []
        for axis, side in enumerate(sides):
            unit = math.prod(sides[:axis])
            line_start = rank - rank % (unit * side)
            neighbours += [line_start + (rank + shift) % (unit * side) for shift in (unit, -unit)]
        swap = [f"{verb} {peer} {face ^ flip} 131072"
                for verb, flip in (("irecv", 1), ("isend", 0)) for face, peer in enumerate(neighbours)]
        actions = []
        for _ in range(self.rounds):
            actions += [f"compute {dice.randrange(900_000, 1_100_000)}", *swap, "waitall"]
        return actions

    def platform(self) -> str:
        leaves = math.isqrt(self.ranks)
        if self.topology == "fat tree":  # two levels, oversubscribed 2:1
            wiring = f'topology="FAT_TREE" topo_parameters="2;{leaves},{leaves};1,{leaves // 2};1,1"'
        elif self.topology == "torus":
            wiring = f'topology="TORUS" topo_parameters="{",".join(map(str, box_of(self.ranks)))}"'
        else:
            wiring = 'bb_bw="2.25GBps" bb_lat="500us"'
        hosts = f'id="c" prefix="node-" suffix="" radical="0-{self.ranks - 1}" speed="1Gf"'
        return "\n".join(["<?xml version='1.0'?>", '<!DOCTYPE platform SYSTEM "https://simgrid.org/simgrid.dtd">',
                          '<platform version="4.1">', '  <zone id="world" routing="Full">',
                          f'    <cluster {hosts} bw="125MBps" lat="50us" {wiring}/>', "  </zone>", "</platform>", ""])
