"""ASTRA-sim's timing of Chakra traces with ring collectives, restated so that each of its rules can be switched off.

This is a test of the reasons why Ringside's times differ from ASTRA-sim's, and no part of Ringside. With all the rules
it must give ASTRA-sim's results, and with none Ringside's. Each rank goes through its graph, and each collective is cut
into chunks, which pass through one ring for each dimension of the network, message by message. Times are nanoseconds.
"""
import heapq
import itertools
import json
import math
import re
from collections import defaultdict, deque
from dataclasses import dataclass
from enum import Enum
from functools import partial
from pathlib import Path
from typing import Any, Callable, Hashable, Iterator

from lib.chakra import ALLGATHER, ALLREDUCE, ALLTOALL, COLLECTIVE, COMPUTE, RECEIVE, REDUCE_SCATTER, SEND, Node, read_job

Action = Callable[[], None]
# A process yields what it waits for: a function that takes the action with which it goes on.
Process = Iterator[Callable[[Action], None]]


class Rule(Enum):
    CHUNKS = "It cuts a call into chunks, each of which pays every step's latency"
    LONG_ALLTOALL = "Its alltoall takes n(n - 1)/2 steps between neighbours, and not n - 1 to each peer"
    WHOLE_BUFFER = "Its `baseline` allreduce reduces the whole buffer in each dimension"
    STORE_AND_FORWARD = "Its `aware` network stores and forwards a whole message at each hop"
    NO_CONTENTION = "In its `unaware` network, messages never contend for a link"
    ONE_CALL = "A rank has one call or send under way at a time, even on different groups"


@dataclass
class Dimension:
    topology: str
    size: int
    bytes_per_ns: float
    latency: float


def read_dimensions(network: Path) -> list[Dimension]:
    """Its bandwidths are in GiB/s."""
    lists = {key: re.split(r"\s*,\s*", values.strip())
             for key, values in re.findall(r"(\w+): *\[(.*)\]", network.read_text())}
    return [Dimension(topology, int(size), float(rate) * 2**30 / 1e9, float(latency)) for topology, size, rate, latency
            in zip(lists["topology"], lists["npus_count"], lists["bandwidth"], lists["latency"])]


class Clock:
    def __init__(self) -> None:
        self.now = 0.0
        self.events: list[tuple[float, int, Action]] = []
        self.serial = itertools.count()

    def after(self, delay: float, action: Action) -> None:
        heapq.heappush(self.events, (self.now + delay, next(self.serial), action))

    def run(self) -> None:
        while self.events:
            self.now, _, action = heapq.heappop(self.events)
            action()


def advance(process: Process) -> None:
    if awaited := next(process, None):
        awaited(partial(advance, process))


class Tokens:
    """A semaphore, which serves both for slots and for arrived messages."""

    def __init__(self, count: int = 0) -> None:
        self.count = count
        self.waiting: deque[Action] = deque()

    def take(self, then: Action) -> None:
        if self.count == 0:
            self.waiting.append(then)
        else:
            self.count -= 1
            then()

    def give(self) -> None:
        if self.waiting:
            self.waiting.popleft()()
        else:
            self.count += 1


class Network:
    """Each directed link is a queue."""

    def __init__(self, clock: Clock, dimensions: list[Dimension], rules: set[Rule]) -> None:
        self.clock, self.dimensions, self.rules = clock, dimensions, rules
        self.free: dict[Hashable, float] = defaultdict(float)

    def route(self, source: int, destination: int) -> tuple[Dimension, list[Hashable]]:
        """Only the lowest dimension in which the two differ counts."""
        stride = 1
        for dimension in self.dimensions:
            size = dimension.size
            here, there = source // stride % size, destination // stride % size
            if here != there:
                break
            stride *= size
        if dimension.topology == "Switch":
            return dimension, [("up", source), ("down", destination)]
        if dimension.topology == "FullyConnected":
            return dimension, [(source, destination)]
        ahead = (there - here) % size
        way = 1 if 2 * ahead <= size else -1
        return dimension, [(stride, way, source + ((here + way * hop) % size - here) * stride)
                           for hop in range(min(ahead, size - ahead))]

    def send(self, source: int, destination: int, size: float, arrive: Action) -> None:
        self.carry(*self.route(source, destination), size, arrive)

    def carry(self, dimension: Dimension, links: list[Hashable], size: float, arrive: Action) -> None:
        if Rule.STORE_AND_FORWARD in self.rules and len(links) > 1:
            links, arrive = links[:1], partial(self.carry, dimension, links[1:], size, arrive)
        start = self.clock.now
        if Rule.NO_CONTENTION not in self.rules:
            start = max(start, *(self.free[link] for link in links))
        end = start + size / dimension.bytes_per_ns
        self.free.update(dict.fromkeys(links, end))
        self.clock.after(math.floor(end - self.clock.now + len(links) * dimension.latency), arrive)


class Job:
    def __init__(self, trace: Path, network: Path, system: dict[str, Any], rules: set[Rule]) -> None:
        self.system, self.rules = system, rules
        self.ranks = read_job(trace)
        groups = trace.parent / "groups.json"
        self.groups: dict[str, list[int]] = json.loads(groups.read_text()) if groups.exists() else {}
        self.clock = Clock()
        self.network = Network(self.clock, read_dimensions(network), rules)
        self.arrived: dict[Hashable, Tokens] = defaultdict(Tokens)
        active = system["active-chunks-per-dimension"] if Rule.CHUNKS in rules else 1
        self.slots: dict[Hashable, Tokens] = defaultdict(lambda: Tokens(active))
        self.calls: dict[Hashable, Iterator[int]] = defaultdict(itertools.count)
        self.busy: set[Hashable] = set()
        self.ready: list[list[Node]] = [[] for _ in self.ranks]
        self.awaited = {(rank, node.id): len(node.after) for rank, nodes in enumerate(self.ranks) for node in nodes}
        self.later: dict[tuple[int, int], list[Node]] = defaultdict(list)

    def nanoseconds(self) -> float:
        """Infinite after a deadlock."""
        for rank, nodes in enumerate(self.ranks):
            for node in nodes:
                for earlier in node.after:
                    self.later[rank, earlier].append(node)
            self.ready[rank] = [node for node in nodes if not node.after]
            self.start_ready(rank)
        self.clock.run()
        return math.inf if self.awaited else self.clock.now

    def start_ready(self, rank: int) -> None:
        ready, self.ready[rank] = sorted(self.ready[rank], key=lambda node: node.id), []
        for node in ready:
            slot: Hashable = rank, node.id
            if node.kind == COMPUTE:
                slot = rank, "compute"
            elif node.kind != RECEIVE and Rule.ONE_CALL in self.rules:
                slot = rank, "call"
            elif node.kind == COLLECTIVE:
                slot = rank, "group", node.attributes.get("pg_name")
            if slot in self.busy:
                self.ready[rank].append(node)
            else:
                self.busy.add(slot)
                advance(self.operation(rank, node, slot))

    def operation(self, rank: int, node: Node, slot: Hashable) -> Process:
        given = defaultdict(int, node.attributes)
        if node.kind == COMPUTE:
            yield partial(self.clock.after, math.floor(max(given["num_ops"] / self.system["peak-perf"] / 1e3,
                                                           given["tensor_size"] / self.system["local-mem-bw"])))
        elif node.kind == SEND:
            yield partial(self.network.send, rank, given["comm_dst"], given["comm_size"])
            self.arrived[rank, given["comm_dst"], given["comm_tag"]].give()
        elif node.kind == RECEIVE:
            yield self.arrived[given["comm_src"], rank, given["comm_tag"]].take
        else:
            group = given["pg_name"]
            call = next(self.calls[rank, group])
            chunks = self.system["preferred-dataset-splits"] if Rule.CHUNKS in self.rules else 1
            done = Tokens()
            for chunk in range(chunks):
                phases = self.phases(rank, group, given["comm_type"], given["comm_size"] / chunks)
                advance(self.chunk(rank, (group, call, chunk), phases, done))
            yield from [done.take] * chunks
        yield partial(self.clock.after, 0)
        self.busy.remove(slot)
        del self.awaited[rank, node.id]
        for later in self.later[rank, node.id]:
            self.awaited[rank, later.id] -= 1
            if self.awaited[rank, later.id] == 0:
                self.ready[rank].append(later)
        self.start_ready(rank)

    def phases(self, rank: int, group: str, kind: int, size: float) -> Iterator[tuple[int, list[int], float]]:
        """Each ring that a chunk passes: its collective, its members and the bytes of a message."""
        rings = [self.groups.get(group, [])]
        if len(rings[0]) in (0, len(self.ranks)):
            rings, stride = [], 1
            for dimension in self.network.dimensions:
                first = rank - rank // stride % dimension.size * stride
                rings.append(list(range(first, first + dimension.size * stride, stride)))
                stride *= dimension.size
        steps = [(kind, ring) for ring in (rings[::-1] if kind == ALLGATHER else rings)]
        whole = Rule.WHOLE_BUFFER in self.rules and self.system["collective-optimization"] == "baseline"
        if kind == ALLREDUCE and not whole:
            steps = [*((REDUCE_SCATTER, ring) for ring in rings[:-1]), steps[-1],
                     *((ALLGATHER, ring) for ring in rings[-2::-1])]
        for step, ring in steps:
            yield step, ring, size if step == ALLGATHER else size // len(ring)
            size *= {ALLGATHER: len(ring), REDUCE_SCATTER: 1 / len(ring)}.get(step, 1)

    def chunk(self, rank: int, name: tuple[str, int, int], phases: Iterator[tuple[int, list[int], float]],
              done: Tokens) -> Process:
        delay = self.system["endpoint-delay"]
        for phase, (kind, ring, size) in enumerate(phases):
            members, place = len(ring), ring.index(rank)
            direct = kind == ALLTOALL and Rule.LONG_ALLTOALL not in self.rules
            rounds = 2 if kind == ALLREDUCE else members / 2 if kind == ALLTOALL and not direct else 1
            slot = self.slots[rank, name[0], tuple(ring)]
            yield slot.take
            yield partial(self.clock.after, delay)
            for step in range(round(rounds * (members - 1))):
                peer = ring[(place + (step + 1 if direct else 1)) % members]
                self.network.send(rank, peer, size, self.arrived[name, phase, step, peer].give)
                yield self.arrived[name, phase, step, rank].take
                reduces = kind in (ALLREDUCE, REDUCE_SCATTER) and step < members - 1
                yield partial(self.clock.after, delay + reduces * 3 * (size // self.system["local-mem-bw"]))
            slot.give()
        done.give()
