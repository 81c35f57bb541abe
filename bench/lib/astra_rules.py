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
from collections import Counter, defaultdict, deque
from dataclasses import dataclass
from enum import Enum
from functools import partial
from graphlib import TopologicalSorter
from pathlib import Path
from typing import Any, Callable, Hashable, Iterator

from lib.chakra import (ALLGATHER, ALLREDUCE, ALLTOALL, COLLECTIVE, COMPUTE, RECEIVE, REDUCE_SCATTER, SEND, Node,
                        read_job)

ROUNDING = 1e-3
Action = Callable[[], None]
# A process yields what it waits for: a function that takes the action with which it goes on.
Process = Iterator[Callable[[Action], None]]


class Rule(Enum):
    CHUNKS = "It cuts a call into chunks, which each pay every step's latency, and of which two may run at once"
    LONG_ALLTOALL = "Its alltoall passes one block in each of n(n - 1)/2 steps, and not all that are under way in n - 1"
    RING_ALLTOALL = "In two dimensions its alltoall goes round rings, and not to all peers of a dimension at once"
    FLAT_GROUP = "A group is one ring, whose messages across both dimensions pay only for the inner one"
    WHOLE_BUFFER = "Its `baseline` allreduce reduces the whole buffer in each dimension"
    STORE_AND_FORWARD = "Its `aware` network stores and forwards a whole message at each hop"
    NO_CONTENTION = "In its `unaware` network, messages never contend for a link"
    ONE_CALL = "A rank has one call or send under way at a time, in any order; not one on each group, in a fixed order"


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


@dataclass
class Flow:
    links: list[Hashable]
    left: float  # the time that it would still need alone
    latency: float
    arrive: Action
    sharers: int = 1


class Network:
    """In ASTRA-sim a directed link is a queue, or has no limit. Without either rule, messages share it equally."""

    def __init__(self, clock: Clock, dimensions: list[Dimension], rules: set[Rule]) -> None:
        self.clock, self.dimensions, self.rules = clock, dimensions, rules
        self.free: dict[Hashable, float] = defaultdict(float)
        self.flows: list[Flow] = []
        self.shared_at = 0.0
        self.sharings = 0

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
        dimension, links = self.route(source, destination)
        duration = size / dimension.bytes_per_ns
        if Rule.NO_CONTENTION in self.rules:
            self.clock.after(math.floor(duration + len(links) * dimension.latency), arrive)
        elif Rule.STORE_AND_FORWARD in self.rules:
            advance(self.forward(links, duration, dimension.latency, arrive))
        else:
            self.share([Flow(links, duration, len(links) * dimension.latency, arrive)])

    def forward(self, links: list[Hashable], duration: float, latency: float, arrive: Action) -> Process:
        for link in links:
            self.free[link] = max(self.free[link], self.clock.now) + duration
            yield partial(self.clock.after, math.floor(self.free[link] - self.clock.now + latency))
        arrive()

    def share(self, new: list[Flow]) -> None:
        """Brings the flows up to now, and waits for the next one to end."""
        for flow in self.flows:
            flow.left -= (self.clock.now - self.shared_at) / flow.sharers
            if flow.left <= ROUNDING:
                self.clock.after(flow.latency, flow.arrive)
        self.flows = [flow for flow in self.flows if flow.left > ROUNDING] + new
        self.shared_at = self.clock.now
        users = Counter(link for flow in self.flows for link in flow.links)
        for flow in self.flows:
            flow.sharers = max(users[link] for link in flow.links)
        self.sharings += 1
        if self.flows:
            self.clock.after(min(flow.left * flow.sharers for flow in self.flows), partial(self.wake, self.sharings))

    def wake(self, sharing: int) -> None:
        if sharing == self.sharings:
            self.share([])


def previous_calls(nodes: list[Node]) -> dict[int, set[int]]:
    """As on a communicator, a group's calls keep one order: that of the graph, with receives as late as may be."""
    by_id = {node.id: node for node in nodes}
    graph = TopologicalSorter({node.id: node.after for node in nodes})
    graph.prepare()
    ready: list[int] = []
    turns = {COMPUTE: 1, RECEIVE: 2}
    last: dict[str, set[int]] = defaultdict(set)
    previous = {}
    while graph.is_active():
        ready = sorted([*ready, *graph.get_ready()], key=lambda at: (turns.get(by_id[at].kind, 0), at))
        node = by_id[ready.pop(0)]
        graph.done(node.id)
        if node.kind == COLLECTIVE:
            group = node.attributes.get("pg_name", "")
            previous[node.id], last[group] = last[group], {node.id}
    return previous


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
        self.awaited: dict[tuple[int, int], int] = {}
        self.later: dict[tuple[int, int], list[Node]] = defaultdict(list)

    def nanoseconds(self) -> float:
        """Infinite after a deadlock."""
        for rank, nodes in enumerate(self.ranks):
            previous = {} if Rule.ONE_CALL in self.rules else previous_calls(nodes)
            for node in nodes:
                after = node.after | previous.get(node.id, set())
                self.awaited[rank, node.id] = len(after)
                for earlier in after:
                    self.later[rank, earlier].append(node)
                if not after:
                    self.ready[rank].append(node)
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
        members = self.groups.get(group, list(range(len(self.ranks))))
        rings = [members]
        if len(members) == len(self.ranks) or Rule.FLAT_GROUP not in self.rules:
            inner = self.network.dimensions[0].size
            rings = [[member for member in members if member // inner == rank // inner],
                     [member for member in members if member % inner == rank % inner]]
            rings = [ring for ring in rings if len(ring) > 1] or [members]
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
        for phase, (kind, ring, size) in enumerate(phases):
            slot = self.slots[rank, name[0], tuple(ring)]
            yield slot.take
            yield partial(self.clock.after, self.system["endpoint-delay"])
            if kind == ALLTOALL and len(self.network.dimensions) > 1 and Rule.RING_ALLTOALL not in self.rules:
                yield from self.exchange(rank, (name, phase), ring, size)
            else:
                yield from self.go_round(kind, rank, (name, phase), ring, size)
            slot.give()
        done.give()

    def go_round(self, kind: int, rank: int, name: Hashable, ring: list[int], size: float) -> Process:
        members, peer = len(ring), ring[(ring.index(rank) + 1) % len(ring)]
        bundles = kind == ALLTOALL and Rule.LONG_ALLTOALL not in self.rules
        rounds = 2 if kind == ALLREDUCE else members / 2 if kind == ALLTOALL and not bundles else 1
        for step in range(round(rounds * (members - 1))):
            blocks = members - 1 - step if bundles else 1
            self.network.send(rank, peer, blocks * size, self.arrived[name, step, peer].give)
            yield self.arrived[name, step, rank].take
            reduces = kind in (ALLREDUCE, REDUCE_SCATTER) and step < members - 1
            yield partial(self.clock.after,
                          self.system["endpoint-delay"] + reduces * 3 * (size // self.system["local-mem-bw"]))

    def exchange(self, rank: int, name: Hashable, ring: list[int], size: float) -> Process:
        for distance in range(1, len(ring)):
            peer = ring[(ring.index(rank) + distance) % len(ring)]
            self.clock.after(distance * self.system["endpoint-delay"],
                             partial(self.network.send, rank, peer, size, self.arrived[name, peer].give))
        yield from [self.arrived[name, rank].take] * (len(ring) - 1)
